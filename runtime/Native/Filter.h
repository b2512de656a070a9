//===- Filter.h - A convolution's weights and geometry --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_RUNTIME_NATIVE_FILTER_H
#define NNOPT_RUNTIME_NATIVE_FILTER_H

#include "Native/Loader.h"
#include "Native/PackedMatrix.h"

#include <array>

namespace nnopt::runtime {

/// How a window moves along one dimension.
struct Axis {
  /// Returns where a tap of the window for `position` lies in the input.
  int64_t locate(int64_t position, int64_t tap = 0) const {
    return position * stride + tap * dilation - padBegin;
  }
  /// Returns the taps of that window which miss the padding.
  Range getTapsInside(int64_t position) const {
    int64_t first = locate(position);
    if (first >= 0 && first + getSpan() <= inputs)
      return {0, taps};
    auto countBelow = [&](int64_t limit) {
      return std::clamp<int64_t>(divideUp(limit - first, dilation), 0, taps);
    };
    return {countBelow(0), countBelow(inputs)};
  }
  /// Returns the positions whose windows have this tap inside the input.
  Range getPositionsInside(int64_t tap) const {
    auto countBelow = [&](int64_t limit) {
      return std::clamp<int64_t>(divideUp(limit - locate(0, tap), stride), 0,
                                 outputs);
    };
    return {countBelow(0), countBelow(inputs)};
  }
  int64_t getSpan() const { return (taps - 1) * dilation + 1; }
  /// Returns how much of the padded input the windows cover.
  int64_t getReach() const { return (outputs - 1) * stride + getSpan(); }
  bool isPadded() const {
    return padBegin > 0 || getReach() > inputs + padBegin;
  }

  int64_t inputs, outputs, taps, stride, dilation, padBegin;
};

/// Reads the window of `taps` that leads from `src` to `dst`, down and across.
std::pair<Axis, Axis> getAxes(const Loader &loader, const Shape &src,
                              const Shape &dst, std::array<int64_t, 2> taps);

/// Constant weights as a description gives them. `name` must outlive this.
struct Filter {
  Filter(const Loader &loader, std::string_view name);

  int64_t getTaps() const { return height * width; }
  bool isDepthwise() const { return groups > 1 && inputs == 1 && outputs == 1; }
  /// Returns where a weight lies. `output` counts through all groups, and
  /// `input` within one.
  int64_t locate(int64_t output, int64_t input, int64_t tap) const {
    return output * outputStride + input * inputStride + tap;
  }

  /// Returns the best layout for a convolution that is a kernel of its own. It
  /// is the same at all sizes.
  PackedLayout chooseLayout(const Loader &loader) const;
  /// Returns a matrix with a row for each tap and input.
  const float *pack(Loader &loader, const PackedLayout &layout) const;

  std::string_view name;
  /// `inputs` and `outputs` are those of one group.
  int64_t groups = 1, outputs, inputs, height, width;
  int64_t outputStride, inputStride;
};

/// What all native convolutions know of their operands.
struct Geometry {
  /// `filter` leads from `src`'s shape to `dst`'s.
  Geometry(const Loader &loader, const Filter &filter, const Shape &src,
           const Shape &dst);

  Shape src, dst;
  Axis down, across;
};

} // namespace nnopt::runtime

#endif // NNOPT_RUNTIME_NATIVE_FILTER_H

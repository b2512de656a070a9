//===- Filter.cpp - A convolution's weights and geometry ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Native/Filter.h"

#include "Core/Window.h"

#include <tuple>

using namespace nnopt::runtime;

std::pair<Axis, Axis> nnopt::runtime::getAxes(const Loader &loader,
                                              const Shape &src,
                                              const Shape &dst,
                                              std::array<int64_t, 2> taps) {
  Window window(loader.description, "src");
  auto getAxis = [&](size_t dim, int64_t inputs, int64_t outputs) {
    Axis axis{inputs,
              outputs,
              taps[dim],
              window.strides[dim],
              window.dilations[dim],
              window.padBegin[dim]};
    int64_t room = inputs + axis.padBegin + window.padEnd[dim] - axis.getSpan();
    loader.requireOfSizes(room >= 0 && outputs == room / axis.stride + 1 &&
                              src.images == dst.images,
                          "the window to lead from 'src' to 'dst'");
    // With one output the stride has no effect and may be huge. It is capped,
    // since the tables of offsets grow with it.
    if (outputs == 1)
      axis.stride = std::min(axis.stride, std::max<int64_t>(axis.getSpan(), 1));
    return axis;
  };
  return {getAxis(0, src.height, dst.height), getAxis(1, src.width, dst.width)};
}

Filter::Filter(const Loader &loader, std::string_view name) : name(name) {
  const Description::Tensor &tensor = loader.description.getTensor(name);
  const int64_t *dims = tensor.dims.data();
  bool isTransposed = tensor.order == "bacd";
  Loader::require(
      loader.isConstant(name) && !tensor.isPitched &&
          (tensor.order == "abcd" || tensor.order == "abcde" || isTransposed),
      "constant weights in the order abcd, bacd or abcde");
  if (tensor.dims.size() == 5)
    groups = *dims++;
  std::tie(outputs, inputs, height, width) =
      std::tie(dims[0], dims[1], dims[2], dims[3]);
  outputStride = getTaps() * (isTransposed ? 1 : inputs);
  inputStride = getTaps() * (isTransposed ? outputs : 1);
}

static std::string_view getForm(Storage storage) {
  return storage == Storage::F16    ? "f16 panels"
         : storage == Storage::BF16 ? "bf16 panels"
                                    : "panels";
}

PackedLayout Filter::chooseLayout(const Loader &loader) const {
  int64_t size = inputs * outputs;
  if (groups > 1 || getTaps() > 1 || size < kMinStreamedFloats)
    return {loader.routines, getTaps() * inputs, outputs, groups};
  // Weights that were trained or stored in 16 bits lose nothing in 16 bits.
  const float *given = loader.getGiven(name);
  auto fits = [&](Storage storage) {
    return given ? loader.routines.fits(storage, given, size)
                 : loader.isPacked(name, getForm(storage));
  };
  return {loader.routines,
          inputs,
          outputs,
          groups,
          loader.threads,
          fits(Storage::F16)    ? Storage::F16
          : fits(Storage::BF16) ? Storage::BF16
                                : Storage::F32};
}

const float *Filter::pack(Loader &loader, const PackedLayout &layout) const {
  auto fill = [&](const float *given, float *matrix) {
    std::vector<int64_t> rowOffsets;
    for (int64_t tap = 0; tap < getTaps(); ++tap)
      for (int64_t input = 0; input < inputs; ++input)
        rowOffsets.push_back(locate(0, input, tap));
    runTasks(layout.getPanels(), [&](int64_t panel) {
      if (getTaps() == 1)
        return layout.pack(matrix, panel, given, inputStride, outputStride);
      layout.pack(matrix, panel, [&](int64_t row, int64_t output) {
        return given[output * outputStride + rowOffsets[row]];
      });
    });
  };
  return loader.pack(name, getForm(layout.getStorage()), layout.getSize(),
                     fill);
}

Geometry::Geometry(const Loader &loader, const Filter &filter, const Shape &src,
                   const Shape &dst)
    : src(src), dst(dst) {
  Loader::require(src.channels == filter.groups * filter.inputs &&
                      dst.channels == filter.groups * filter.outputs,
                  "the weights to match the channels");
  std::tie(down, across) =
      getAxes(loader, src, dst, {filter.height, filter.width});
}

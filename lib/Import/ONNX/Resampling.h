//===- Resampling.h - Resizes by gathers ----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// What `nn.resize` cannot do is done a dimension at a time, by a gather of the
// elements around each position and a sum with constant weights.
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_IMPORT_ONNX_RESAMPLING_H
#define NNOPT_LIB_IMPORT_ONNX_RESAMPLING_H

#include "Import/ONNX/Stretches.h"

namespace mlir::nnopt {

struct Filter {
  /// The filter is linear without one.
  std::optional<double> cubicCoefficient;
  /// Whether it widens as far as the tensor shrinks.
  bool antialiases = false;
  /// Whether it ignores what lies outside the input, or else repeats the edge.
  bool excludesOutside = false;
};

/// Maps an element of the result to where it lies in the input.
using Positions = function_ref<double(int64_t)>;

Value interpolate(Node &node, Value input, const Stretch &stretch,
                  Positions getPosition, const Filter &filter);

Value takeNearest(Node &node, Value input, const Stretch &stretch,
                  Positions getPosition, nn::Interpolation rounding);

/// Creates bools that tell which positions lie within the input, and that
/// broadcast to the result.
Value createInsideMask(Node &node, const Stretch &stretch,
                       Positions getPosition);

} // namespace mlir::nnopt

#endif // NNOPT_LIB_IMPORT_ONNX_RESAMPLING_H

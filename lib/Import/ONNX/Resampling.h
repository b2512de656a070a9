//===- Resampling.h - Resizes by gathers ----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// What `nn.resize` cannot do is done a dimension at a time, by a gather of the
// elements around each position and a weighted sum. The indices and weights are
// constants if the sizes are static.
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_IMPORT_ONNX_RESAMPLING_H
#define NNOPT_LIB_IMPORT_ONNX_RESAMPLING_H

#include "Import/ONNX/Formula.h"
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

/// Maps the numbers of elements of the result to where those lie in the input.
/// Both are f64.
using Positions = function_ref<Formula(const Formula &)>;

Value interpolate(Node &node, Value input, const Stretch &stretch,
                  Positions getPositions, const Filter &filter);

Value takeNearest(Node &node, Value input, const Stretch &stretch,
                  Positions getPositions, nn::Interpolation rounding);

/// Creates bools that tell which positions lie within the input, and that
/// broadcast to the result.
Value createInsideMask(Node &node, const Stretch &stretch,
                       Positions getPositions);

} // namespace mlir::nnopt

#endif // NNOPT_LIB_IMPORT_ONNX_RESAMPLING_H

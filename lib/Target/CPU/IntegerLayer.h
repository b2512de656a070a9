//===- IntegerLayer.h - Layers that can run on bytes ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_TARGET_CPU_INTEGERLAYER_H
#define NNOPT_LIB_TARGET_CPU_INTEGERLAYER_H

#include "Target/Target.h"
#include "nnopt/Dialect/NN/NNOps.h"

namespace mlir::nn {

/// A convolution or a matmul, fused or not, with the dequantisations that give
/// its two operands.
struct IntegerLayer {
  /// Returns nothing for any other op, or if neither operand is dequantised.
  static std::optional<IntegerLayer> match(Operation *op);
  /// Returns whether `op` is such a layer, and passes `check`.
  static bool isOne(Operation *op);

  /// Says why no integer kernel can run it, in any format.
  Obstacle check() const;

  /// Returns the dimension of the weights that has the result's channels.
  int64_t getWeightAxis() const;

  /// Returns the cast that gives its sums in i32, if the layer is in f64 only
  /// to make those exact.
  CastOp getExactSums() const;

  Operation *op;
  /// Either may be null. Open padding may lie between `input` and the layer.
  DequantizeOp input, weights;
};

} // namespace mlir::nn

#endif // NNOPT_LIB_TARGET_CPU_INTEGERLAYER_H

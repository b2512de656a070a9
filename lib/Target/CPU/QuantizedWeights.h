//===- QuantizedWeights.h - Matrices that stay integers -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_TARGET_CPU_QUANTIZEDWEIGHTS_H
#define NNOPT_LIB_TARGET_CPU_QUANTIZEDWEIGHTS_H

#include "nnopt/Dialect/NN/NNOps.h"

namespace mlir::nn {

/// The right operand of a matmul, in the form that a kernel can multiply floats
/// by: a row of unsigned integers for each column of the result, in blocks.
struct QuantizedWeights {
  /// `op` may be any op.
  static std::optional<QuantizedWeights> match(Operation *op);

  /// Its parameters are constants, and its scales a matrix.
  DequantizeOp scaling;
  /// The constant that holds the integers.
  Value bytes;
  int64_t bits;
};

/// Returns whether `op` is a matmul, fused or not, whose right operand is
/// transposed. Returns nothing for any other op.
std::optional<bool> transposesRhs(Operation *op);

} // namespace mlir::nn

#endif // NNOPT_LIB_TARGET_CPU_QUANTIZEDWEIGHTS_H

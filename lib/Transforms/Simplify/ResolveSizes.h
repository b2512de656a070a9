//===- ResolveSizes.h - Checks and simplifies dynamic sizes ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_TRANSFORMS_SIMPLIFY_RESOLVESIZES_H
#define NNOPT_LIB_TRANSFORMS_SIMPLIFY_RESOLVESIZES_H

#include "Dialect/NN/Sizes/SizeAnalysis.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::nn {

/// Does what the pass nn-resolve-sizes does.
LogicalResult resolveSizes(func::FuncOp func);

/// Erases the arithmetic on sizes, and the casts, that nothing uses.
void eraseDeadSizes(func::FuncOp func);

/// Gives an `nn.typical_shape` to each dynamic argument that has none.
void chooseTypicalShapes(func::FuncOp func);

} // namespace mlir::nn

#endif // NNOPT_LIB_TRANSFORMS_SIMPLIFY_RESOLVESIZES_H

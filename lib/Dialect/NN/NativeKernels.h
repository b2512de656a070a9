//===- NativeKernels.h - When nnopt's own CPU kernels serve ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Like a blocked format, a native convolution is a note on an op that is valid
// without it, and only convert-nn-to-dnnl acts on it.
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_DIALECT_NN_NATIVEKERNELS_H
#define NNOPT_LIB_DIALECT_NN_NATIVEKERNELS_H

#include "nnopt/Dialect/NN/NNOps.h"

#include <array>

namespace mlir::nn {

/// The attribute that has a convolution run natively, and holds its tile.
inline constexpr StringLiteral kTileAttrName = "dnnl.tile";

/// The rows and columns that Winograd's algorithm computes at once. A tile of
/// one pixel stands for the direct algorithm.
using Tile = std::array<int64_t, 2>;
inline constexpr Tile kDirect = {1, 1};

/// Return whether oneDNN's chains of post-ops have `fn`, and whether native
/// ones do.
bool isPrimitiveStep(ScalarFnAttr fn);
bool isNativeStep(ScalarFnAttr fn);

/// Returns whether oneDNN's form of `fn` turns NaN into a number.
bool primitiveDropsNaN(ScalarFnAttr fn);
/// Returns the same for the primitive of an op that is not fused.
bool primitiveDropsNaN(Operation *op);

/// Returns whether a native chain on a tensor of type `full` can read
/// `operand`: a constant scalar, or a tensor that has all the channels, and all
/// pixels or one.
bool isNativeOperand(Value operand, RankedTensorType full, int64_t channelDim);

/// Returns whether all the tensors of `op` are f32, static and not empty.
bool hasPlainF32Types(Operation *op);

/// Returns whether native kernels take the types, weights and post-ops of a
/// convolution or matmul.
bool hasNativeOperands(Operation *op);

/// Returns whether a convolution's results may not share rounding errors with
/// their neighbours, as they do in a Winograd tile. That holds if it is marked
/// so, and for a mask, a blur or a count, whose filter of one sign promises
/// results of that sign and exact zeros.
bool needsLocalBound(Operation *op);

/// Returns the tiles with which `op` could run natively, if it is a
/// convolution.
SmallVector<Tile> getNativeTiles(Operation *op, bool allowsWinograd);

} // namespace mlir::nn

#endif // NNOPT_LIB_DIALECT_NN_NATIVEKERNELS_H

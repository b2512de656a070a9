//===- NativeKernels.h - When nnopt's own CPU kernels serve ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Like a blocked format, the choice of a native convolution is an attribute on
// an op that is valid without it. Only convert-nn-to-dnnl acts on it.
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_TARGET_CPU_NATIVEKERNELS_H
#define NNOPT_LIB_TARGET_CPU_NATIVEKERNELS_H

#include "Target/Kernel.h"

namespace mlir::nn {

/// Returns whether a native chain on a tensor of type `full` can read
/// `operand`: a constant scalar, or a tensor that has all the channels, and all
/// pixels or one.
bool isNativeOperand(Value operand, RankedTensorType full, int64_t channelDim);

/// Returns whether all the tensors of `op` are f32, and none is always empty.
bool hasPlainF32Types(Operation *op);

/// Returns whether a tensor of `op` has a dynamic size.
bool hasOpenSizes(Operation *op);

/// Returns the tiles with which `op` could run natively, if it is a
/// convolution or a matmul.
SmallVector<Tile> getNativeTiles(Operation *op, bool allowsWinograd);

/// A pointwise convolution with this tile may use Strassen's algorithm.
inline constexpr Tile kStrassen = {1, 2};

/// Returns whether Strassen's algorithm can speed up a native convolution or
/// matmul. Its weights take more room, so no size may be open.
bool suitsStrassen(Operation *op);

} // namespace mlir::nn

#endif // NNOPT_LIB_TARGET_CPU_NATIVEKERNELS_H

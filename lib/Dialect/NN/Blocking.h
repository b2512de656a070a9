//===- Blocking.h - Channel-blocked formats -------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A blocked format is a note on an op that is otherwise valid NCHW. Only
// convert-nn-to-dnnl acts on it, so a note can cost time but never correctness.
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_DIALECT_NN_BLOCKING_H
#define NNOPT_LIB_DIALECT_NN_BLOCKING_H

#include "nnopt/Dialect/NN/NNOps.h"

namespace mlir::nn {

/// The attribute that holds an op's number of channels per block.
inline constexpr StringLiteral kBlockAttrName = "dnnl.block";

/// Returns the block that `op` is noted with, or 0.
int64_t getBlock(Operation *op);

/// Returns the block that oneDNN's direct kernels use on `devices`, or 0.
int64_t getNativeBlock(const Devices &devices);

/// Returns whether an op that has no format of its own can work on blocks, once
/// its tensors are transposed by `permutation` into NCHW.
bool canFollowBlocks(Operation *op, ArrayRef<int64_t> permutation,
                     int64_t block);

/// Returns whether a blocked op reads this image operand as plain NCHW.
bool staysPlain(OpOperand &operand, int64_t block);

} // namespace mlir::nn

#endif // NNOPT_LIB_DIALECT_NN_BLOCKING_H

//===- Blocking.h - Channel-blocked formats -------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A blocked format is recorded as an attribute on an op that is otherwise valid
// NCHW. Only convert-nn-to-dnnl acts on it, so a bad choice can cost time but
// cannot make the result wrong.
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_TARGET_CPU_BLOCKING_H
#define NNOPT_LIB_TARGET_CPU_BLOCKING_H

#include "Target/Kernel.h"

namespace mlir::nn {

/// Blocks are only for what convert-nn-to-dnnl will take, and for types whose
/// fast kernels are blocked. Those are oneDNN's, so the sizes must be static.
bool hasBlockableTypes(Operation *op);

/// Returns whether an op that has no format of its own can work on blocks, once
/// its tensors are transposed by `permutation` into NCHW.
bool canFollowBlocks(Operation *op, ArrayRef<int64_t> permutation,
                     int64_t block);

/// Returns whether a blocked op reads this image operand as plain NCHW.
bool staysPlain(OpOperand &operand, int64_t block);

} // namespace mlir::nn

#endif // NNOPT_LIB_TARGET_CPU_BLOCKING_H

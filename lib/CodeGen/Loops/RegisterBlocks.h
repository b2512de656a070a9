//===- RegisterBlocks.h - Keeps blocks of sums in registers ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_CODEGEN_LOOPS_REGISTERBLOCKS_H
#define NNOPT_LIB_CODEGEN_LOOPS_REGISTERBLOCKS_H

#include "CodeGen/Loops/BlockShape.h"

namespace mlir::nn {

/// Replaces `op` with loops over blocks of `shape`.
void buildRegisterBlocks(linalg::LinalgOp op, const LoopNest &nest,
                         const BlockShape &shape, SizeAnalysis &sizes);

} // namespace mlir::nn

#endif // NNOPT_LIB_CODEGEN_LOOPS_REGISTERBLOCKS_H

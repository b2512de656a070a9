//===- SpareCapacity.h - Reading a tensor within a longer one -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_CODEGEN_KERNELS_SPARECAPACITY_H
#define NNOPT_LIB_CODEGEN_KERNELS_SPARECAPACITY_H

#include "Dialect/NN/Sizes/SizeAnalysis.h"

namespace mlir::nn {

/// Returns whether the owner of `use` could read that operand in place if it
/// were the start, along `axis`, of a longer tensor. Attention can.
bool canReadWithin(OpOperand &use, int64_t axis, SizeAnalysis &sizes);

/// Replaces the owner of such a `use` by an op that reads `whole`, which is the
/// longer tensor or a contiguous memref of it. Returns the new op.
Operation *readWithin(RewriterBase &rewriter, OpOperand &use, Value whole,
                      int64_t axis, SizeAnalysis &sizes);

} // namespace mlir::nn

#endif // NNOPT_LIB_CODEGEN_KERNELS_SPARECAPACITY_H

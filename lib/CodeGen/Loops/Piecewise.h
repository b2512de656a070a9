//===- Piecewise.h - Pads and concatenations in one pass ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_CODEGEN_LOOPS_PIECEWISE_H
#define NNOPT_LIB_CODEGEN_LOOPS_PIECEWISE_H

#include "mlir/IR/PatternMatch.h"

namespace mlir::nn {

/// Makes one `linalg.generic` of each pad of static shape, and of each such
/// concatenation of a few rows.
void generalizePiecewiseOps(Operation *root, RewriterBase &rewriter);

} // namespace mlir::nn

#endif // NNOPT_LIB_CODEGEN_LOOPS_PIECEWISE_H

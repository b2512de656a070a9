//===- ForeignOps.h - Prepares TOSA and linalg for running ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_EXECUTION_FOREIGNOPS_H
#define NNOPT_LIB_EXECUTION_FOREIGNOPS_H

#include "nnopt/Compiler/Model.h"

namespace mlir::nnopt {

/// Returns whether `module` computes with other dialects than nn.
bool hasForeignOps(ModuleOp module);

/// Infers shapes, and leaves only ops that `nn-lower-to-llvm` takes. A bad
/// index or divisor in those becomes an error of the run.
LogicalResult lowerForeignOps(ModuleOp module, const LoadOptions &options);

} // namespace mlir::nnopt

#endif // NNOPT_LIB_EXECUTION_FOREIGNOPS_H

//===- ForeignOps.h - The passes for other compilers' IR ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_PIPELINES_FOREIGNOPS_H
#define NNOPT_LIB_PIPELINES_FOREIGNOPS_H

#include "mlir/Pass/PassManager.h"

namespace mlir::nnopt {

/// Infers shapes, and leaves only ops that `nn-lower-to-llvm` takes. A bad
/// index or divisor in those becomes an error of the run.
void addForeignLowering(OpPassManager &pm, bool convertToNN, bool explain);

/// Registers those passes as `nn-lower-foreign-ops`.
void registerForeignPipeline();

} // namespace mlir::nnopt

#endif // NNOPT_LIB_PIPELINES_FOREIGNOPS_H

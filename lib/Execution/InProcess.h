//===- InProcess.h - Loads a lowered model into this process --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_EXECUTION_INPROCESS_H
#define NNOPT_LIB_EXECUTION_INPROCESS_H

#include "Core/Program/Program.h"
#include "Execution/Lower.h"

namespace mlir::nnopt {

/// Compiles the module's code and packs its weights. Fails after a diagnostic.
FailureOr<runtime::Program> compileInProcess(OwningOpRef<ModuleOp> module,
                                             const CompileOptions &options);

} // namespace mlir::nnopt

#endif // NNOPT_LIB_EXECUTION_INPROCESS_H

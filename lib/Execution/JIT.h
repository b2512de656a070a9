//===- JIT.h - From the LLVM dialect to code in memory --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_EXECUTION_JIT_H
#define NNOPT_LIB_EXECUTION_JIT_H

#include "mlir/ExecutionEngine/ExecutionEngine.h"
#include "mlir/IR/BuiltinOps.h"

namespace mlir::nnopt {

/// Optimises and compiles `module` for the host, linked with the runtime.
/// Vectorising is most of the time that a loop takes to compile.
llvm::Expected<std::unique_ptr<ExecutionEngine>> createJIT(ModuleOp module,
                                                           bool vectorize);

} // namespace mlir::nnopt

#endif // NNOPT_LIB_EXECUTION_JIT_H

//===- JIT.h - Machine code for this process ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_EXECUTION_JIT_H
#define NNOPT_LIB_EXECUTION_JIT_H

#include "Core/Program/Program.h"

#include "mlir/IR/BuiltinOps.h"
#include "llvm/Support/Error.h"

namespace mlir::nnopt {

/// Optimises `module`, and writes it as an object file for exactly this CPU.
/// Vectorising is most of the time that a loop takes to compile.
llvm::Error emitHostObject(ModuleOp module, bool vectorize,
                           llvm::raw_pwrite_stream &os);

/// Links such an object with the runtime, in memory, and makes it the next
/// variant of `program`. Returns the variant's load function.
llvm::Expected<void *> linkVariant(StringRef object,
                                   ::nnopt::runtime::Program &program);

} // namespace mlir::nnopt

#endif // NNOPT_LIB_EXECUTION_JIT_H

//===- Tune.h - Timing kernels on this machine ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_COMPILER_TUNE_H
#define NNOPT_COMPILER_TUNE_H

#include "nnopt/Compiler/Executable.h"

namespace mlir::nnopt {

/// Times each kernel that could run each of the module's convolutions, and adds
/// the times to the file `options.tuning`, which need not exist. What the file
/// already has is not timed again. `reportProgress` is told how many times have
/// been taken, and how many are wanted. Fails after a diagnostic.
LogicalResult tune(ModuleOp module, const CompileOptions &options,
                   function_ref<void(size_t, size_t)> reportProgress);

} // namespace mlir::nnopt

#endif // NNOPT_COMPILER_TUNE_H

//===- KernelTimer.h - Times kernels within a model -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_EXECUTION_KERNELTIMER_H
#define NNOPT_LIB_EXECUTION_KERNELTIMER_H

#include "Target/CPU/KernelTimes.h"
#include "Target/Kernel.h"
#include "nnopt/Compiler/Executable.h"

namespace mlir::nnopt {

/// The kernels that have yet to be timed, by the key of their layer.
using PendingKernels = std::map<std::string, SmallVector<nn::Kernel>>;

/// Times the kernels of convolutions and matmuls as they run in the model, so
/// that caches are as warm as they will be. Before each trial and after the
/// last, `report` is told how many kernels are left. Fails after a diagnostic.
LogicalResult timeKernels(ModuleOp optimized, PendingKernels pending,
                          nn::KernelTimes &times,
                          function_ref<LogicalResult(size_t)> report);

} // namespace mlir::nnopt

#endif // NNOPT_LIB_EXECUTION_KERNELTIMER_H

//===- Optimize.h - LLVM's optimisation of generated code -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_EXECUTION_LLVM_OPTIMIZE_H
#define NNOPT_LIB_EXECUTION_LLVM_OPTIMIZE_H

#include "llvm/Support/Error.h"

namespace llvm {
class Module;
class TargetMachine;
} // namespace llvm

namespace mlir::nnopt {

/// Optimises the loops in `module`, and marks the code that only calls them and
/// the runtime to be compiled quickly.
llvm::Error optimizeModule(llvm::Module &module, llvm::TargetMachine &target,
                           bool vectorize);

} // namespace mlir::nnopt

#endif // NNOPT_LIB_EXECUTION_LLVM_OPTIMIZE_H

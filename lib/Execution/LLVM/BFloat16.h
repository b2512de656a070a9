//===- BFloat16.h - Rounding to bf16 in generated code --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_EXECUTION_LLVM_BFLOAT16_H
#define NNOPT_LIB_EXECUTION_LLVM_BFLOAT16_H

#include "llvm/Support/Error.h"

namespace llvm {
class Module;
} // namespace llvm

namespace mlir::nnopt {

/// Defines the functions that LLVM's back end calls to round to bf16, if
/// `module` has that type. A system's libgcc has them only from GCC 13 on.
llvm::Error defineBFloat16Rounding(llvm::Module &module);

} // namespace mlir::nnopt

#endif // NNOPT_LIB_EXECUTION_LLVM_BFLOAT16_H

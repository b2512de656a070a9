//===- VectorMath.h - The C library's vector functions --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_EXECUTION_LLVM_VECTORMATH_H
#define NNOPT_LIB_EXECUTION_LLVM_VECTORMATH_H

#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/Support/StringSaver.h"

namespace llvm {
class TargetMachine;
} // namespace llvm

namespace mlir::nnopt {

/// Loads glibc's libmvec, and returns those of its functions that `host` can
/// call. Without them, a loop calls libm for each element. LLVM's own list
/// lacks newer functions, and assumes that all of its entries exist.
std::vector<llvm::VecDesc> findVectorMath(const llvm::TargetMachine &host,
                                          llvm::StringSaver &names);

} // namespace mlir::nnopt

#endif // NNOPT_LIB_EXECUTION_LLVM_VECTORMATH_H

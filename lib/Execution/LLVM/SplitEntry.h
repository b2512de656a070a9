//===- SplitEntry.h - Cuts a long entry point into parts ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_EXECUTION_LLVM_SPLITENTRY_H
#define NNOPT_LIB_EXECUTION_LLVM_SPLITENTRY_H

namespace llvm {
class Module;
} // namespace llvm

namespace mlir::nnopt {

/// Moves the code of each long entry point without branches to short functions,
/// which it calls in turn. Register allocation is quadratic in a block's calls.
void splitEntryPoints(llvm::Module &module);

} // namespace mlir::nnopt

#endif // NNOPT_LIB_EXECUTION_LLVM_SPLITENTRY_H

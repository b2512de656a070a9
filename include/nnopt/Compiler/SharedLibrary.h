//===- SharedLibrary.h - Ahead-of-time compilation ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_COMPILER_SHAREDLIBRARY_H
#define NNOPT_COMPILER_SHAREDLIBRARY_H

#include "nnopt/Compiler/Executable.h"

namespace mlir::nnopt {

struct SharedLibraryOptions {
  /// An instruction set such as `x86-64-v3`, or a CPU such as `znver4`.
  std::string targetCPU = "native";
  /// A name or path. By default, `ld.lld` or `ld`.
  std::string linker;
};

/// Compiles `module` as Executable::compile does, into the files `NAME.so`,
/// which is `path`, `NAME.weights` and `NAME.h`. Fails after a diagnostic, and
/// then leaves any earlier files as they were.
LogicalResult compileToSharedLibrary(OwningOpRef<ModuleOp> module,
                                     StringRef path,
                                     const CompileOptions &options = {},
                                     const SharedLibraryOptions &library = {});

} // namespace mlir::nnopt

#endif // NNOPT_COMPILER_SHAREDLIBRARY_H

//===- ModelFlags.h - The flags that say how to compile -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_TOOLS_COMMON_MODELFLAGS_H
#define NNOPT_TOOLS_COMMON_MODELFLAGS_H

#include "nnopt/Compiler/Executable.h"
#include "nnopt/Compiler/Model.h"

#include "llvm/Support/CommandLine.h"

namespace mlir::nnopt {

/// What nnopt-run and nnopt-compile have in common.
struct ModelFlags {
  /// Also parses the tool's own options, which are those in `category`. Ends
  /// the process on `--help` or an unknown flag.
  static llvm::Expected<ModelFlags> parse(int argc, char **argv,
                                          llvm::cl::OptionCategory &category,
                                          StringRef overview);

  /// Returns whether the model is one that nnopt-compile wrote.
  bool isCompiled() const { return StringRef(model).ends_with(".so"); }

  /// Reads the model and, with `--tune`, times its kernels. `files` are as in
  /// LoadOptions. Returns null after a diagnostic.
  OwningOpRef<ModuleOp>
  prepareModule(MLIRContext &context, InputRefiner refineInputs,
                const FileContents *files = nullptr) const;

  std::string model;
  std::vector<std::string> inputShapes;
  CompileOptions compile;
  bool tune;
  bool dynamic;
};

} // namespace mlir::nnopt

#endif // NNOPT_TOOLS_COMMON_MODELFLAGS_H

//===- ModelFiles.h - A model's files, for the compile cache --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_TOOLS_NNOPT_RUN_MODELFILES_H
#define NNOPT_TOOLS_NNOPT_RUN_MODELFILES_H

#include "nnopt/Compiler/Executable.h"
#include "nnopt/Import/ONNX.h"

#include "llvm/Support/MemoryBuffer.h"

namespace mlir::nnopt {

/// Maps a model's files, so that the import and the cache see the same bytes.
/// It must outlive the executable, which reads its tables there.
class ModelFiles {
public:
  /// Maps nothing if the folder is empty, or if a file cannot be mapped. The
  /// import then reads the disk, and reports any fault.
  ModelFiles(const std::string &path, const std::string &cacheFolder);

  /// As LoadOptions takes them.
  const FileContents *getContents() const {
    return cache.folder.empty() ? nullptr : &contents;
  }

  /// Compiles what was imported from these files, unless the cache has it.
  std::unique_ptr<Executable> compile(OwningOpRef<ModuleOp> module,
                                      const CompileOptions &options) const;

private:
  bool add(StringRef name, StringRef path);

  std::vector<std::shared_ptr<llvm::MemoryBuffer>> mappings;
  FileContents contents;
  CacheOptions cache;
};

} // namespace mlir::nnopt

#endif // NNOPT_TOOLS_NNOPT_RUN_MODELFILES_H

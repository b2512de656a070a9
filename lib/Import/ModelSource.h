//===- ModelSource.h - Where a model's files are --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_IMPORT_MODELSOURCE_H
#define NNOPT_LIB_IMPORT_MODELSOURCE_H

#include "nnopt/Import/ONNX.h"

#include "llvm/Support/MemoryBuffer.h"

namespace mlir::nnopt {

struct ModelSource {
  /// Returns the model's own file.
  llvm::ErrorOr<std::unique_ptr<llvm::MemoryBuffer>> read() const {
    return files
               ? readFromMemory(path)
               : llvm::MemoryBuffer::getFile(path, /*IsText=*/false,
                                             /*RequiresNullTerminator=*/false);
  }

  /// Returns a view of one of `files`.
  llvm::ErrorOr<std::unique_ptr<llvm::MemoryBuffer>>
  readFromMemory(StringRef name) const {
    if (!files->contains(name))
      return std::make_error_code(std::errc::no_such_file_or_directory);
    return llvm::MemoryBuffer::getMemBuffer(files->at(name), name,
                                            /*RequiresNullTerminator=*/false);
  }

  StringRef path;
  /// Null if the files are on disk.
  const FileContents *files = nullptr;
};

} // namespace mlir::nnopt

#endif // NNOPT_LIB_IMPORT_MODELSOURCE_H

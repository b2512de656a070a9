//===- ModelSource.h - Where a model's files are --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_IMPORT_MODELSOURCE_H
#define NNOPT_LIB_IMPORT_MODELSOURCE_H

#include "Support/MappedFiles.h"
#include "nnopt/Import/ONNX.h"

#include "llvm/Support/MemoryBuffer.h"

namespace mlir::nnopt {

/// The files that an import has opened, by their names in FileContents.
using OpenFiles = llvm::StringMap<std::shared_ptr<llvm::MemoryBuffer>>;

struct ModelSource {
  using File = llvm::ErrorOr<std::shared_ptr<llvm::MemoryBuffer>>;

  /// Returns the model's own file.
  File read() const { return files ? readFromMemory(path) : mapFile(path); }

  /// Returns a view of one of `files`.
  File readFromMemory(StringRef name) const {
    if (!files->contains(name))
      return std::make_error_code(std::errc::no_such_file_or_directory);
    return std::shared_ptr(llvm::MemoryBuffer::getMemBuffer(
        files->at(name), name, /*RequiresNullTerminator=*/false));
  }

  StringRef path;
  /// Null if the files are on disk.
  const FileContents *files = nullptr;
  /// As in LoadOptions.
  bool borrowsWeights = false;
  /// The model's own file has the empty name. This is null if no tensor will be
  /// read.
  OpenFiles *opened = nullptr;
};

/// What the public importONNX functions call.
OwningOpRef<ModuleOp> importONNXSource(ModelSource source, MLIRContext &context,
                                       InputRefiner refineInputs);

/// Returns the outputs as an ONNX file declares them, which may be wrongly. The
/// type is null if it declares none. Fails after a diagnostic.
FailureOr<SmallVector<ModelInput>> readONNXOutputs(ModelSource source,
                                                   MLIRContext &context);

} // namespace mlir::nnopt

#endif // NNOPT_LIB_IMPORT_MODELSOURCE_H

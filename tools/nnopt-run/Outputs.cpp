//===- Outputs.cpp - Saves a model's results ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Outputs.h"

#include "Npy.h"

#include "llvm/Support/FileSystem.h"

using namespace mlir;
using namespace mlir::nnopt;
namespace fs = llvm::sys::fs;

static llvm::Error writeTemporary(const Twine &path, const Array &array,
                                  std::vector<fs::TempFile> &files) {
  llvm::Expected<fs::TempFile> file =
      fs::TempFile::create(path + ".%%%%%%.tmp");
  if (!file)
    return file.takeError();
  llvm::raw_fd_ostream os(files.emplace_back(std::move(*file)).FD,
                          /*shouldClose=*/false);
  llvm::Error error = writeNpy(os, array);
  os.flush();
  error =
      llvm::joinErrors(std::move(error), llvm::errorCodeToError(os.error()));
  // The stream would otherwise end the process.
  os.clear_error();
  return error;
}

llvm::Error nnopt::saveOutputs(StringRef folder, ArrayRef<Array> outputs) {
  auto getPath = [&](size_t index) {
    return (folder + "/output_" + Twine(index) + ".npy").str();
  };
  llvm::Error error = llvm::errorCodeToError(fs::create_directories(folder));
  std::vector<fs::TempFile> files;
  for (auto [index, array] : llvm::enumerate(outputs))
    if (!error)
      error = writeTemporary(getPath(index), array, files);
  for (auto [index, file] : llvm::enumerate(files)) {
    if (error)
      llvm::consumeError(file.discard());
    else
      error = file.keep(getPath(index));
  }
  return error ? llvm::createFileError(folder, std::move(error))
               : llvm::Error::success();
}

//===- ModelFiles.cpp - A model's files, for the compile cache ------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "ModelFiles.h"

#include "Execution/Diagnostics.h"
#include "Import/MLIR/Reader.h"
#include "Support/MappedFiles.h"

#include "mlir/Interfaces/FunctionInterfaces.h"
#include "llvm/Support/FileSystem.h"

using namespace mlir;
using namespace mlir::nnopt;

bool ModelFiles::add(StringRef name, StringRef path) {
  // A pipe can be read only once.
  if (!llvm::sys::fs::is_regular_file(path))
    return false;
  auto file = mapFile(path);
  if (!file)
    return false;
  mappings.push_back(*file);
  cache.files.push_back(contents[name] = (*file)->getBuffer());
  return true;
}

ModelFiles::ModelFiles(const std::string &path,
                       const std::string &cacheFolder) {
  if (cacheFolder.empty() || !add(path, path))
    return;
  if (!isIRPath(path)) {
    auto external =
        findExternalFiles(path, *createToolContext(path, llvm::nulls()));
    if (failed(external))
      return;
    for (const auto &[location, file] : *external)
      if (!add(location, file))
        return;
  }
  cache.folder = cacheFolder;
}

std::unique_ptr<Executable>
ModelFiles::compile(OwningOpRef<ModuleOp> module,
                    const CompileOptions &options) const {
  CacheOptions own = cache;
  // The type has the shapes that the flags and the input files have chosen.
  for (auto function : module->getOps<FunctionOpInterface>())
    llvm::raw_string_ostream(own.request) << function.getFunctionType();
  return Executable::compileCached(
      *module->getContext(), [&] { return std::move(module); }, options, own);
}

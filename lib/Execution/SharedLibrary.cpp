//===- SharedLibrary.cpp - Ahead-of-time compilation ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "nnopt/Compiler/SharedLibrary.h"

#include "Core/Program/Files.h"
#include "Execution/Blobs.h"
#include "Execution/Lower.h"
#include "Execution/Output/CHeader.h"
#include "Execution/Output/Linker.h"
#include "Execution/Output/Staging.h"
#include "Execution/Output/WeightFile.h"
#include "Execution/Processor.h"

#include "llvm/ADT/SmallString.h"
#include "llvm/Support/Path.h"

using namespace mlir;
using namespace mlir::nnopt;
using llvm::Error;
using runtime::Manifest;

namespace {
class LibraryWriter {
public:
  /// Finds the mistakes that need not wait for the model to be compiled.
  Error prepare(StringRef path, const SharedLibraryOptions &options);
  Error write(LoweredModel &model, const CompileOptions &options);

  Processor target;

private:
  Error writeWeights(LoweredModel &model, bool ownsContext);
  Error writeLibrary(ArrayRef<SmallString<0>> objects,
                     const Manifest &manifest);

  std::string folder, stem, libraryName, weightsName, linker;
  Staging staging;
};
} // namespace

Error LibraryWriter::prepare(StringRef path,
                             const SharedLibraryOptions &options) {
  folder = llvm::sys::path::parent_path(path);
  libraryName = llvm::sys::path::filename(path);
  stem = llvm::sys::path::stem(path);
  weightsName = runtime::getWeightsPath(libraryName);
  if (stem.empty() || !path.ends_with(".so") || path.contains('\0'))
    return llvm::createStringError("expected the output to be NAME.so, not '" +
                                   path + "'");
  if (Error error = Processor::get(options.targetCPU).moveInto(target))
    return error;
  if (Error error = findLinker(options.linker).moveInto(linker))
    return error;
  // Only a trial, since an interrupted compilation would leave it behind.
  return Staging().create(folder);
}

Error LibraryWriter::writeWeights(LoweredModel &model, bool ownsContext) {
  auto produce = [&](raw_ostream &os) {
    writeWeightFile(os, model);
    return Error::success();
  };
  if (Error error = staging.write(weightsName, produce))
    return error;
  // The weights in the file need the room, to be checked and then loaded.
  if (ownsContext) {
    model.variants.front()->getBody()->clear();
    freeUnusedBlobs(model.variants.front()->getOperation());
  }

  auto file = staging.read(weightsName);
  if (!file)
    return file.takeError();
  StringRef bytes = (*file)->getBuffer();
  Manifest::Weights &weights = model.manifest.weights;
  weights.checksum = runtime::getWeightsChecksum(
      bytes.take_front(weights.keptBytes), bytes.drop_front(weights.keptBytes));
  return Error::success();
}

Error LibraryWriter::writeLibrary(ArrayRef<SmallString<0>> objects,
                                  const Manifest &manifest) {
  // lld cannot write to a folder with '%' in its path.
  SmallString<128> temporary(folder);
  if (temporary.str().contains('%'))
    llvm::sys::path::system_temp_directory(/*erasedOnReboot=*/true, temporary);
  Staging work;
  if (Error error = work.create(temporary))
    return error;
  std::vector<std::string> paths;
  for (StringRef object : objects) {
    std::string name = "object" + std::to_string(paths.size());
    paths.push_back(work.getPath(name));
    if (Error error = work.write(name, [&](raw_ostream &os) {
          os << object;
          return Error::success();
        }))
      return error;
  }
  if (Error error = linkLibrary(linker, paths, work.getPath("library"),
                                work.getPath("log")))
    return error;
  auto linked = work.read("library");
  if (!linked)
    return linked.takeError();
  std::string bytes = (*linked)->getBuffer().str();
  runtime::appendManifest(bytes, manifest);
  return staging.write(libraryName, [&](raw_ostream &os) {
    os << bytes;
    return Error::success();
  });
}

Error LibraryWriter::write(LoweredModel &model, const CompileOptions &options) {
  Manifest &manifest = model.manifest;
  bool vectorize = options.level != CompileOptions::Level::Reference;
  manifest.isa = target.isa;
  // LLVM ends the process if it runs out of memory, so no folder exists yet.
  SmallVector<SmallString<0>> objects;
  for (OwningOpRef<ModuleOp> &module : model.variants) {
    llvm::raw_svector_ostream stream(objects.emplace_back());
    if (Error error = target.emitObject(*module, vectorize, stream))
      return error;
    if (Error error = checkCancelled(options))
      return error;
  }
  if (Error error = staging.create(folder))
    return error;
  if (Error error = writeWeights(model, options.ownsContext))
    return error;
  if (Error error = writeLibrary(objects, manifest))
    return error;
  std::string headerName = stem + ".h";
  if (Error error = staging.write(headerName, [&](raw_ostream &os) {
        writeCHeader(os, stem, manifest);
        return Error::success();
      }))
    return error;
  // Only loading shows whether oneDNN takes every kernel.
  if (runtime::supportsIsa(target.isa))
    if (Error error = catchErrors([&] {
          runtime::loadProgram(staging.getPath(libraryName), /*threads=*/1);
        }))
      return error;
  if (Error error = checkCancelled(options))
    return error;
  // The library goes last, so that whoever waits for it finds the rest.
  return staging.publish({headerName, weightsName, libraryName});
}

LogicalResult mlir::nnopt::compileToSharedLibrary(
    OwningOpRef<ModuleOp> module, StringRef path, const CompileOptions &options,
    const SharedLibraryOptions &library) {
  Location loc = UnknownLoc::get(module->getContext());
  auto report = [&](Error error) -> LogicalResult {
    if (!error)
      return success();
    return emitError(loc, toString(std::move(error)));
  };
  LibraryWriter writer;
  if (failed(report(writer.prepare(path, library))))
    return failure();
  CompileOptions forTarget = writer.target.fitPrecision(
      options, UnknownLoc::get(module->getContext()));
  if (options.devices.empty() && library.targetCPU != "native")
    forTarget.devices = {writer.target.device};
  // Whoever loads a library cannot compile what it lacks.
  if (options.variants == CompileOptions::Variants::Usual)
    forTarget.variants = CompileOptions::Variants::Both;
  FailureOr<LoweredModel> lowered = lowerModel(std::move(module), forTarget);
  if (failed(lowered))
    return failure();
  return report(writer.write(*lowered, options));
}

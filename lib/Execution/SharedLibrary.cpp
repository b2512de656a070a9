//===- SharedLibrary.cpp - Ahead-of-time compilation ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "nnopt/Compiler/SharedLibrary.h"

#include "Core/Program/Files.h"
#include "Execution/Lower.h"
#include "Execution/Output/CHeader.h"
#include "Execution/Output/Linker.h"
#include "Execution/Output/Staging.h"
#include "Execution/Processor.h"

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
  Error write(ModuleOp module, Manifest manifest,
              const CompileOptions &options);

  Processor target;

private:
  Error writeWeights(ModuleOp module, Manifest::Weights &weights);
  Error writeLibrary(StringRef object, const Manifest &manifest);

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

Error LibraryWriter::writeWeights(ModuleOp module, Manifest::Weights &weights) {
  auto produce = [&](raw_ostream &os) {
    auto append = [&](StringRef function, ArrayRef<uint64_t> offsets) {
      for (auto [weight, offset] :
           llvm::zip_equal(getWeights(module, function), offsets)) {
        // A weight that is listed twice is stored once.
        if (offset < os.tell())
          continue;
        os.write_zeros(offset - os.tell());
        writeElements(weight, [&](ArrayRef<char> bytes) {
          os.write(bytes.data(), bytes.size());
        });
      }
    };
    append(runtime::kRunSymbol, weights.runOffsets);
    append(runtime::kLoadSymbol, weights.loadOffsets);
    os.write_zeros(weights.totalBytes - os.tell());
    return Error::success();
  };
  if (Error error = staging.write(weightsName, produce))
    return error;
  auto file = staging.read(weightsName);
  if (!file)
    return file.takeError();
  StringRef bytes = (*file)->getBuffer();
  weights.checksum = runtime::getWeightsChecksum(
      bytes.take_front(weights.keptBytes), bytes.drop_front(weights.keptBytes));
  return Error::success();
}

Error LibraryWriter::writeLibrary(StringRef object, const Manifest &manifest) {
  // lld cannot write to a folder with '%' in its path.
  SmallString<128> temporary(folder);
  if (temporary.str().contains('%'))
    llvm::sys::path::system_temp_directory(/*erasedOnReboot=*/true, temporary);
  Staging work;
  if (Error error = work.create(temporary))
    return error;
  if (Error error = work.write("object", [&](raw_ostream &os) {
        os << object;
        return Error::success();
      }))
    return error;
  if (Error error = linkLibrary(linker, work.getPath("object"),
                                work.getPath("library"), work.getPath("log")))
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

Error LibraryWriter::write(ModuleOp module, Manifest manifest,
                           const CompileOptions &options) {
  bool vectorize = options.level != CompileOptions::Level::Reference;
  manifest.isa = target.isa;
  // LLVM ends the process if it runs out of memory, so no folder exists yet.
  SmallString<0> object;
  llvm::raw_svector_ostream stream(object);
  if (Error error = target.emitObject(module, vectorize, stream))
    return error;
  if (Error error = checkCancelled(options))
    return error;
  if (Error error = staging.create(folder))
    return error;
  if (Error error = writeWeights(module, manifest.weights))
    return error;
  if (Error error = writeLibrary(object, manifest))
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
  auto report = [&](Error error) -> LogicalResult {
    if (!error)
      return success();
    return emitError(UnknownLoc::get(module->getContext()),
                     toString(std::move(error)));
  };
  LibraryWriter writer;
  if (failed(report(writer.prepare(path, library))))
    return failure();
  CompileOptions forTarget = options;
  if (options.devices.empty() && library.targetCPU != "native")
    forTarget.devices = {writer.target.device};
  FailureOr<Manifest> manifest = lowerModel(*module, forTarget);
  if (failed(manifest))
    return failure();
  return report(writer.write(*module, std::move(*manifest), options));
}

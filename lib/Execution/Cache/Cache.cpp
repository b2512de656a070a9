//===- Cache.cpp - Compiling once for many processes ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Execution/Cache/Cache.h"

#include "Execution/Cache/Entry.h"
#include "Execution/Cache/Folder.h"
#include "Execution/Cache/Key.h"
#include "Execution/Processor.h"

using namespace mlir;
using namespace mlir::nnopt;

FailureOr<runtime::Program> mlir::nnopt::compileThroughCache(
    MLIRContext &context, function_ref<OwningOpRef<ModuleOp>()> readModel,
    const CompileOptions &requested, const CacheOptions &cache) {
  Location loc = UnknownLoc::get(&context);
  CompileOptions options =
      llvm::cantFail(Processor::get("native")).fitPrecision(requested, loc);
  auto warn = [&](llvm::Error error) {
    if (error)
      emitWarning(loc) << "the compilation is not cached: "
                       << toString(std::move(error));
  };
  // Remarks and drawings come only from passes that run.
  std::string key;
  if (!cache.folder.empty() && !options.explain && options.graphviz.empty())
    warn(getCacheKey(cache, options).moveInto(key));

  CacheFolder folder{cache.folder};
  if (auto entry = key.empty() ? nullptr : folder.read(key)) {
    llvm::Expected<runtime::Program> program = loadCacheEntry(
        entry->getBuffer(), key, cache.files, options.getThreads());
    if (program)
      return std::move(*program);
    // If the fault is not the entry's, compiling will report it.
    llvm::consumeError(program.takeError());
  }

  OwningOpRef<ModuleOp> module = readModel();
  if (!module)
    return failure();
  auto store = [&](const LoweredModel &model, ArrayRef<SmallString<0>> objects,
                   const DenseSet<Attribute> &borrowed) {
    if (key.empty())
      return;
    CacheEntryWriter entry(key, cache.files, model, objects, borrowed);
    warn(folder.write(key, entry.getSize(),
                      [&](raw_ostream &os) { entry.write(os); }));
  };
  return compileInProcess(std::move(module), options, store);
}

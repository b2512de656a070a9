//===- ToONNX.cpp - From a model's file to an ONNX file -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Execution/Export/ToONNX.h"

#include "Execution/Blobs.h"
#include "Execution/Output/Staging.h"
#include "Import/MLIR/Reader.h"
#include "Import/ONNX/Schemas.h"
#include "Pipelines/Export/ONNXPipeline.h"
#include "Support/OutputFile.h"
#include "nnopt/Compiler/Model.h"
#include "nnopt/Transforms/Passes.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace mlir;
using namespace mlir::nnopt;

std::string nnopt::getDataLocation(StringRef output) {
  bool isFile = !output.empty() && output != "-" && output != "/dev/stdout" &&
                (!llvm::sys::fs::exists(output) ||
                 llvm::sys::fs::is_regular_file(output));
  return isFile ? (llvm::sys::path::filename(output) + ".data").str() : "";
}

FailureOr<ONNXFiles> nnopt::convertToONNX(ModelSource source,
                                          MLIRContext &context,
                                          InputRefiner refineInputs,
                                          const ConversionOptions &options) {
  int newest = getKnownOpsets().second;
  if (options.opset != 0 &&
      (options.opset < kOldestExportedOpset || options.opset > newest))
    return emitError(UnknownLoc::get(&context))
           << "cannot export to opset " << options.opset << "; choose one from "
           << kOldestExportedOpset << " to " << newest;

  Keeping keeping{options.opset, kOldestExportedOpset, options.contrib};
  LoadOptions loading;
  loading.files = source.files;
  source.borrowsWeights = true;
  OwningOpRef<ModuleOp> module =
      isIRPath(source.path)
          ? loadModel(source.path, context, refineInputs, loading)
          : importONNXKeeping(source, context, refineInputs, keeping);
  if (!module)
    return failure();

  PassManager pm(&context);
  pm.addInstrumentation(
      std::make_unique<FreeUnusedBlobs>(ArrayRef(module->getOperation())));
  if (options.optimizes)
    addONNXOptimization(pm);
  else
    pm.addPass(nn::createResolveSizesPass());
  if (failed(pm.run(*module)))
    return failure();
  return exportONNX(*module,
                    {keeping.opset ? keeping.opset : kDefaultExportedOpset,
                     std::move(keeping.header), getDataLocation(options.output),
                     options.forcesExternalData});
}

/// Returns the real path of `file`, except that it may itself be a link.
static SmallString<128> resolveFolderOf(StringRef file) {
  StringRef folder = llvm::sys::path::parent_path(file);
  SmallString<128> resolved;
  if (llvm::sys::fs::real_path(folder.empty() ? "." : folder, resolved))
    return file;
  llvm::sys::path::append(resolved, llvm::sys::path::filename(file));
  return resolved;
}

/// Fails if the model at `original` has weights in `target`.
static llvm::Error verifyHoldsNoWeights(StringRef target, StringRef original) {
  if (!llvm::sys::fs::exists(target) || isIRPath(original) ||
      !llvm::sys::fs::is_regular_file(original))
    return llvm::Error::success();
  MLIRContext context(MLIRContext::Threading::DISABLED);
  ScopedDiagnosticHandler silence(&context, [](Diagnostic &) {});
  auto needed = findExternalFiles(original, context);
  if (failed(needed))
    return llvm::Error::success();
  for (const auto &[location, file] : *needed)
    if (llvm::sys::fs::equivalent(file, target))
      return llvm::createStringError("cannot replace '" + target +
                                     "', which holds the weights of '" +
                                     original + "'; choose another output");
  return llvm::Error::success();
}

llvm::Error nnopt::saveONNX(const ONNXFiles &files, StringRef output,
                            StringRef original) {
  if (llvm::Error error = verifyHoldsNoWeights(output, original))
    return error;
  auto produce = [](StringRef bytes) {
    return [bytes](raw_ostream &os) {
      os << bytes;
      return llvm::Error::success();
    };
  };
  if (files.data.empty())
    return writeFile(output, produce(files.model));
  if (resolveFolderOf(output) != resolveFolderOf(original))
    if (llvm::Error error =
            verifyHoldsNoWeights((output + ".data").str(), original))
      return error;
  std::string names[] = {getDataLocation(output),
                         llvm::sys::path::filename(output).str()};
  Staging staging;
  if (llvm::Error error = staging.create(llvm::sys::path::parent_path(output)))
    return error;
  if (llvm::Error error = staging.write(names[0], produce(files.data)))
    return error;
  if (llvm::Error error = staging.write(names[1], produce(files.model)))
    return error;
  return staging.publish(names);
}

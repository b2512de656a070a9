//===- Lower.cpp - From a model to the LLVM dialect -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Execution/Lower.h"

#include "Core/Program/Caller.h"
#include "Execution/Blobs.h"
#include "Execution/Describe.h"
#include "Execution/MemoryLimit.h"
#include "Execution/RemarkSorter.h"
#include "Pipelines/Stages.h"
#include "nnopt/Transforms/ArgumentRoles.h"
#include "nnopt/Transforms/Passes.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassManager.h"

#include <new>

using namespace mlir;
using namespace mlir::nnopt;
using runtime::Manifest;

namespace {
/// Ends a pipeline whose result is no longer wanted.
struct StopIfCancelled : PassWrapper<StopIfCancelled, OperationPass<>> {
  explicit StopIfCancelled(const CompileOptions &options) : options(options) {}

  void runOnOperation() override {
    markAllAnalysesPreserved();
    if (llvm::Error error = checkCancelled(options)) {
      emitError(UnknownLoc::get(&getContext()), toString(std::move(error)));
      signalPassFailure();
    }
  }

  const CompileOptions &options;
};
} // namespace

/// `modules` are all those of the compilation.
static LogicalResult runPasses(ModuleOp module, ArrayRef<Operation *> modules,
                               const CompileOptions &options) {
  Settings settings(options);
  if (failed(settings.verify(module.getContext())))
    return failure();
  std::optional<RemarkSorter> sorter;
  if (options.explain && !options.explainAll)
    sorter.emplace(module.getContext());

  PassManager pm(module.getContext());
  pm.enableVerifier(options.verifyEach);
  if (options.ownsContext)
    pm.addInstrumentation(std::make_unique<FreeUnusedBlobs>(modules));
  auto addCheckpoint = [&] {
    if (options.isCancelled)
      pm.addPass(std::make_unique<StopIfCancelled>(options));
  };
  addCheckpoint();
  if (options.level == CompileOptions::Level::Optimized) {
    addOptimization(pm, settings);
    addCheckpoint();
  }
  addLowering(pm, settings);
  addCheckpoint();
  return pm.run(module);
}

std::vector<nn::ConstantData> mlir::nnopt::getWeights(ModuleOp module,
                                                      StringRef function) {
  std::vector<nn::ConstantData> weights;
  for (DictionaryAttr buffer :
       getEntries(module.lookupSymbol(function), nn::kBuffersAttrName))
    if (auto data = nn::ConstantData::get(buffer.get(nn::kWeightAttrName)))
      weights.push_back(*data);
  return weights;
}

/// Returns whether anything was assumed.
static FailureOr<bool> assumeSizes(ModuleOp module) {
  PassManager pm(module.getContext());
  pm.addPass(nn::createAssumeSizesPass());
  if (failed(pm.run(module)))
    return failure();
  auto findAssumption = [](Operation *op) {
    return WalkResult(failure(op->hasAttr(nn::kAssumptionAttrName)));
  };
  return module.walk(findAssumption).wasInterrupted();
}

/// Makes `model`, which has one module, have one for each variant that
/// `options` ask for. Returns whether the first makes assumptions.
static FailureOr<bool> splitVariants(LoweredModel &model,
                                     const CompileOptions &options) {
  using Variants = CompileOptions::Variants;
  auto isOpen = [](const Manifest::Tensor &input) {
    return runtime::isOpen(input.shape);
  };
  if (options.level != CompileOptions::Level::Optimized ||
      options.variants == Variants::General ||
      llvm::none_of(model.manifest.inputs, isOpen))
    return false;

  OwningOpRef<ModuleOp> general;
  if (options.variants == Variants::Both)
    general = model.variants.front()->clone();
  FailureOr<bool> assumes = assumeSizes(*model.variants.front());
  if (general && assumes.value_or(false))
    model.variants.push_back(std::move(general));
  return assumes;
}

FailureOr<LoweredModel> mlir::nnopt::lowerModel(OwningOpRef<ModuleOp> module,
                                                const CompileOptions &options) {
  auto funcs = module->getOps<func::FuncOp>();
  if (!llvm::hasSingleElement(funcs) || !(*funcs.begin()).isPublic() ||
      !(*funcs.begin()).symbolKnownUseEmpty(*module))
    return emitError(module->getLoc())
           << "expected one public function, with all its calls inlined";

  LoweredModel model;
  Manifest &manifest = model.manifest;
  if (failed(takeSignature(*funcs.begin(), manifest)))
    return failure();
  model.variants.push_back(std::move(module));
  FailureOr<bool> assumes = splitVariants(model, options);
  if (failed(assumes))
    return failure();

  SmallVector<Operation *> modules;
  for (OwningOpRef<ModuleOp> &variant : model.variants)
    modules.push_back(*variant);
  CompileOptions own = options;
  for (auto [variant, name] : llvm::zip(model.variants, runtime::kRunSymbols)) {
    (*variant->getOps<func::FuncOp>().begin()).setName(name);
    if (failed(runPasses(*variant, modules, own)) ||
        failed(verifyFitsInMemory(*variant)))
      return failure();
    manifest.variants.push_back(describeVariant(variant->lookupSymbol(name)));
    // Only the variant that usually runs is reported on.
    own.explain = false;
    own.graphviz.clear();
  }

  // What the passes have proved holds for every call, unless it was assumed.
  if (!*assumes)
    for (auto [output, shape] : llvm::zip_equal(
             manifest.outputs, manifest.variants.front().outputShapes))
      narrowTensor(output, shape);
  return model;
}

llvm::Error mlir::nnopt::checkCancelled(const CompileOptions &options) {
  if (options.isCancelled && options.isCancelled())
    return llvm::createStringError("the compilation was cancelled");
  return llvm::Error::success();
}

llvm::Error mlir::nnopt::catchErrors(function_ref<void()> action) {
  try {
    action();
    return llvm::Error::success();
  } catch (const runtime::BrokenAssumption &error) {
    return llvm::make_error<AssumptionError>(error.what(),
                                             llvm::inconvertibleErrorCode());
  } catch (const std::bad_alloc &) {
    return llvm::createStringError("out of memory");
  } catch (const std::exception &error) {
    return llvm::createStringError(Twine(error.what()));
  }
}

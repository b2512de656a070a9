//===- Lower.cpp - From a model to the LLVM dialect -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Execution/Lower.h"

#include "Execution/Blobs.h"
#include "Execution/MemoryLimit.h"
#include "Execution/RemarkSorter.h"
#include "Pipelines/Stages.h"
#include "Support/ElementTypes.h"
#include "nnopt/Transforms/ArgumentRoles.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassManager.h"

#include <new>

using namespace mlir;
using namespace mlir::nnopt;
using runtime::Manifest;

/// Each weight starts on a cache line.
static constexpr uint64_t kWeightAlignment = 64;

static LogicalResult readSignature(func::FuncOp entry, Manifest &manifest) {
  auto add = [&](std::vector<Manifest::Tensor> &specs, StringRef prefix,
                 Type type, Attribute nameAttr) -> LogicalResult {
    auto given = dyn_cast_if_present<StringAttr>(nameAttr);
    std::string name =
        given ? given.str() : (prefix + Twine(specs.size())).str();
    auto tensor = dyn_cast<RankedTensorType>(type);
    const ElementInfo *element =
        tensor ? findElementInfo(tensor.getElementType()) : nullptr;
    if (!element || !tensor.hasStaticShape())
      return emitError(entry.getLoc())
             << "'" << name << "' must be a tensor of static shape with a "
             << "supported element type, but is " << type;
    if (failed(nn::detail::verifyLimits(type, [&] {
          return emitError(entry.getLoc()) << "'" << name << "' ";
        })))
      return failure();
    specs.push_back({name, element->code, tensor.getShape().vec(),
                     nn::getSizeInBytes(tensor)});
    return success();
  };
  for (auto [number, type] : llvm::enumerate(entry.getArgumentTypes()))
    if (failed(add(manifest.inputs, "arg", type,
                   entry.getArgAttr(number, nn::kNameAttrName))))
      return failure();
  for (auto [number, type] : llvm::enumerate(entry.getResultTypes()))
    if (failed(add(manifest.outputs, "result", type,
                   entry.getResultAttr(number, nn::kNameAttrName))))
      return failure();
  // The lowering marks arguments with attributes, and none may be there
  // already.
  entry.removeArgAttrsAttr();
  entry.removeResAttrsAttr();
  return success();
}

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

static LogicalResult runPasses(ModuleOp module, const CompileOptions &options) {
  Settings settings(options);
  if (failed(settings.verify(module.getContext())))
    return failure();
  std::optional<RemarkSorter> sorter;
  if (options.explain && !options.explainAll)
    sorter.emplace(module.getContext());

  PassManager pm(module.getContext());
  pm.enableVerifier(options.verifyEach);
  if (options.ownsContext)
    pm.addInstrumentation(std::make_unique<FreeUnusedBlobs>());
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

static auto getEntries(ModuleOp module, StringRef function, StringRef table) {
  return module.lookupSymbol(function)
      ->getAttrOfType<ArrayAttr>(table)
      .getAsRange<DictionaryAttr>();
}

std::vector<nn::ConstantData> mlir::nnopt::getWeights(ModuleOp module,
                                                      StringRef function) {
  std::vector<nn::ConstantData> weights;
  for (DictionaryAttr buffer :
       getEntries(module, function, nn::kBuffersAttrName))
    if (auto data = nn::ConstantData::get(buffer.get(nn::kWeightAttrName)))
      weights.push_back(*data);
  return weights;
}

static Manifest::Weights placeWeights(ModuleOp module) {
  Manifest::Weights weights;
  DenseMap<Attribute, uint64_t> placed;
  auto place = [&](StringRef function, std::vector<uint64_t> &offsets) {
    for (const nn::ConstantData &weight : getWeights(module, function)) {
      auto [entry, isNew] =
          placed.try_emplace(weight.getAttribute(), weights.totalBytes);
      offsets.push_back(entry->second);
      if (isNew)
        weights.totalBytes += llvm::alignTo(
            nn::getSizeInBytes(weight.getType()), kWeightAlignment);
    }
  };
  place(runtime::kRunSymbol, weights.runOffsets);
  weights.keptBytes = weights.totalBytes;
  place(runtime::kLoadSymbol, weights.loadOffsets);
  return weights;
}

static uint64_t getArenaBytes(ModuleOp module) {
  for (DictionaryAttr buffer :
       getEntries(module, runtime::kRunSymbol, nn::kBuffersAttrName))
    if (buffer.contains(nn::kArenaAttrName))
      return cast<MemRefType>(
                 buffer.getAs<TypeAttr>(nn::kBufferTypeKey).getValue())
          .getNumElements();
  return 0;
}

static std::vector<Manifest::Layer> readLayers(ModuleOp module) {
  std::vector<Manifest::Layer> layers;
  for (DictionaryAttr entry :
       getEntries(module, runtime::kRunSymbol, nn::kLayersAttrName)) {
    Manifest::Layer &layer = layers.emplace_back();
    for (Attribute node : entry.getAs<ArrayAttr>(nn::kLayerNodesKey))
      layer.nodes.push_back(cast<StringAttr>(node).str());
    layer.op = entry.getAs<StringAttr>(nn::kLayerOpKey).str();
    auto kernel = entry.getAs<IntegerAttr>(nn::kLayerKernelKey);
    layer.kernel = kernel ? kernel.getInt() : -1;
    layer.format = entry.getAs<StringAttr>(nn::kLayerFormatKey).str();
    layer.shapes = entry.getAs<StringAttr>(nn::kLayerShapesKey).str();
    layer.flops = entry.getAs<IntegerAttr>(nn::kLayerFlopsKey).getInt();
    layer.bytes = entry.getAs<IntegerAttr>(nn::kLayerBytesKey).getInt();
  }
  return layers;
}

FailureOr<Manifest> mlir::nnopt::lowerModel(ModuleOp module,
                                            const CompileOptions &options) {
  auto funcs = module.getOps<func::FuncOp>();
  if (!llvm::hasSingleElement(funcs) || !(*funcs.begin()).isPublic() ||
      !(*funcs.begin()).symbolKnownUseEmpty(module))
    return emitError(module.getLoc())
           << "expected one public function, with all its calls inlined";
  func::FuncOp entry = *funcs.begin();
  entry.setName(runtime::kRunSymbol);

  Manifest manifest;
  if (failed(readSignature(entry, manifest)) ||
      failed(runPasses(module, options)) || failed(verifyFitsInMemory(module)))
    return failure();
  manifest.layers = readLayers(module);
  manifest.weights = placeWeights(module);
  manifest.arenaBytes = getArenaBytes(module);
  return manifest;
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
  } catch (const std::bad_alloc &) {
    return llvm::createStringError("out of memory");
  } catch (const std::exception &error) {
    return llvm::createStringError(Twine(error.what()));
  }
}

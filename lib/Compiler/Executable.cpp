//===- Executable.cpp - A model compiled for this machine -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "nnopt/Compiler/Executable.h"

#include "Compiler/Blobs.h"
#include "Compiler/JIT.h"
#include "Compiler/MemoryLimit.h"
#include "Dialect/NN/ConstantData.h"
#include "nnopt/Compiler/Pipelines.h"
#include "nnopt/Runtime/Runtime.h"
#include "nnopt/Transforms/ArgumentRoles.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Pass/PassManager.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Threading.h"

using namespace mlir;
using namespace mlir::nnopt;

/// The user's own name for the function might be one that libc has.
static constexpr StringLiteral kEntryName = "nnopt.model";

int64_t TensorSpec::getNumElements() const {
  return ShapedType::getNumElements(shape);
}

size_t TensorSpec::getElementBytes() const {
  switch (type) {
  case ElementType::Bool:
  case ElementType::I8:
  case ElementType::U8:
    return 1;
  case ElementType::I16:
  case ElementType::U16:
  case ElementType::F16:
  case ElementType::BF16:
    return 2;
  case ElementType::I32:
  case ElementType::U32:
  case ElementType::F32:
    return 4;
  case ElementType::I64:
  case ElementType::U64:
  case ElementType::F64:
    return 8;
  }
  llvm_unreachable("unknown element type");
}

int CompileOptions::getThreads() const {
  return threads != 0
             ? threads
             : static_cast<int>(llvm::heavyweight_hardware_concurrency()
                                    .compute_thread_count());
}

using Buffers = std::vector<std::unique_ptr<llvm::WritableMemoryBuffer>>;

struct Executable::Impl {
  LogicalResult readSignature(func::FuncOp entry);
  llvm::Error load(ModuleOp module, const CompileOptions &options);
  llvm::Error createModel(ModuleOp module, const CompileOptions &options);
  llvm::Error readBuffers(ModuleOp module);
  void readLayers(ModuleOp module);

  std::vector<TensorSpec> inputs, outputs;
  std::vector<Layer> layers;
  /// The weights that generated code reads, as opposed to oneDNN.
  Buffers weights;
  size_t arenaBytes = 0;
  std::unique_ptr<ExecutionEngine> engine;
  std::unique_ptr<NNOptRtModel, void (*)(NNOptRtModel *)> model{
      nullptr, nnoptRtDestroyModel};
  /// Its table holds the inputs, outputs, weights and arena, in that order.
  NNOptRtStatus (*run)(NNOptRtContext *, void *const *) = nullptr;
};

static llvm::Error toError(NNOptRtStatus status) {
  if (status == NNOptRtSuccess)
    return llvm::Error::success();
  return llvm::createStringError(nnoptRtGetLastError());
}

static std::optional<ElementType> getElementType(Type type) {
  Builder builder(type.getContext());
  std::pair<Type, ElementType> table[] = {
      {builder.getI1Type(), ElementType::Bool},
      {builder.getI8Type(), ElementType::I8},
      {builder.getI16Type(), ElementType::I16},
      {builder.getI32Type(), ElementType::I32},
      {builder.getI64Type(), ElementType::I64},
      {builder.getIntegerType(8, /*isSigned=*/false), ElementType::U8},
      {builder.getIntegerType(16, /*isSigned=*/false), ElementType::U16},
      {builder.getIntegerType(32, /*isSigned=*/false), ElementType::U32},
      {builder.getIntegerType(64, /*isSigned=*/false), ElementType::U64},
      {builder.getF16Type(), ElementType::F16},
      {builder.getBF16Type(), ElementType::BF16},
      {builder.getF32Type(), ElementType::F32},
      {builder.getF64Type(), ElementType::F64}};
  for (auto [known, element] : table)
    if (known == type)
      return element;
  return std::nullopt;
}

LogicalResult Executable::Impl::readSignature(func::FuncOp entry) {
  auto add = [&](std::vector<TensorSpec> &specs, StringRef prefix, Type type,
                 Attribute nameAttr) -> LogicalResult {
    auto given = dyn_cast_if_present<StringAttr>(nameAttr);
    std::string name =
        given ? given.str() : (prefix + Twine(specs.size())).str();
    auto tensor = dyn_cast<RankedTensorType>(type);
    std::optional<ElementType> element =
        tensor ? getElementType(tensor.getElementType()) : std::nullopt;
    if (!element || !tensor.hasStaticShape())
      return emitError(entry.getLoc())
             << "'" << name << "' must be a tensor of static shape with a "
             << "supported element type, but is " << type;
    specs.push_back({name, *element, tensor.getShape().vec()});
    return nn::detail::verifyLimits(
        type, [&] { return emitError(entry.getLoc()) << "'" << name << "' "; });
  };
  for (auto [number, type] : llvm::enumerate(entry.getArgumentTypes()))
    if (failed(add(inputs, "arg", type,
                   entry.getArgAttr(number, nn::kNameAttrName))))
      return failure();
  for (auto [number, type] : llvm::enumerate(entry.getResultTypes()))
    if (failed(add(outputs, "result", type,
                   entry.getResultAttr(number, nn::kNameAttrName))))
      return failure();
  // The lowering marks arguments with attributes, and none may be there
  // already.
  entry.removeArgAttrsAttr();
  entry.removeResAttrsAttr();
  return success();
}

/// Appends a copy of all of `data`'s elements, even if it is a splat.
static llvm::Error appendCopy(Buffers &buffers, const nn::ConstantData &data) {
  size_t size = nn::getSizeInBytes(data.getType());
  auto buffer = llvm::WritableMemoryBuffer::getNewUninitMemBuffer(size);
  if (!buffer)
    return llvm::createStringError("out of memory for a weight of %zu bytes",
                                   size);
  for (char *next = buffer->getBufferStart(); next != buffer->getBufferEnd();)
    next = llvm::copy(data.getBytes(), next);
  buffers.push_back(std::move(buffer));
  return llvm::Error::success();
}

static auto getBuffers(ModuleOp module, const Twine &function) {
  return module.lookupSymbol(function.str())
      ->getAttrOfType<ArrayAttr>(nn::kBuffersAttrName)
      .getAsRange<DictionaryAttr>();
}

llvm::Error Executable::Impl::createModel(ModuleOp module,
                                          const CompileOptions &options) {
  std::string loadName = (kEntryName + nn::kLoadSuffix).str();
  void *loadAddress = nullptr;
  if (llvm::Error error = engine->lookup(loadName).moveInto(loadAddress))
    return error;
  Buffers splats;
  std::vector<const void *> constants;
  for (DictionaryAttr buffer : getBuffers(module, loadName)) {
    auto data = nn::ConstantData::get(buffer.get(nn::kWeightAttrName));
    if (data->isSplat())
      if (llvm::Error error = appendCopy(splats, *data))
        return error;
    constants.push_back(data->isSplat() ? splats.back()->getBufferStart()
                                        : data->getBytes().data());
  }
  int threads = options.getThreads();
  NNOptRtModel *created = nullptr;
  if (llvm::Error error = toError(nnoptRtCreateModel(threads, &created)))
    return error;
  model.reset(created);
  using Load = NNOptRtStatus (*)(NNOptRtModel *, const void *const *);
  return toError(
      reinterpret_cast<Load>(loadAddress)(created, constants.data()));
}

llvm::Error Executable::Impl::readBuffers(ModuleOp module) {
  for (DictionaryAttr buffer : getBuffers(module, kEntryName)) {
    if (auto data = nn::ConstantData::get(buffer.get(nn::kWeightAttrName)))
      if (llvm::Error error = appendCopy(weights, *data))
        return error;
    if (buffer.contains(nn::kArenaAttrName))
      arenaBytes = cast<MemRefType>(
                       buffer.getAs<TypeAttr>(nn::kBufferTypeKey).getValue())
                       .getNumElements();
  }
  return llvm::Error::success();
}

void Executable::Impl::readLayers(ModuleOp module) {
  auto entries = module.lookupSymbol(kEntryName)
                     ->getAttrOfType<ArrayAttr>(nn::kLayersAttrName);
  for (auto entry : entries.getAsRange<DictionaryAttr>()) {
    Layer &layer = layers.emplace_back();
    for (Attribute node : entry.getAs<ArrayAttr>(nn::kLayerNodesKey))
      layer.nodes.push_back(cast<StringAttr>(node).str());
    layer.op = entry.getAs<StringAttr>(nn::kLayerOpKey).str();
    if (auto kernel = entry.getAs<IntegerAttr>(nn::kLayerKernelKey))
      layer.implementation =
          nnoptRtGetImplementation(model.get(), kernel.getInt());
    layer.format = entry.getAs<StringAttr>(nn::kLayerFormatKey).str();
    layer.shapes = entry.getAs<StringAttr>(nn::kLayerShapesKey).str();
    layer.flops = entry.getAs<IntegerAttr>(nn::kLayerFlopsKey).getInt();
    layer.bytes = entry.getAs<IntegerAttr>(nn::kLayerBytesKey).getInt();
  }
}

llvm::Error Executable::Impl::load(ModuleOp module,
                                   const CompileOptions &options) {
  bool vectorize = options.level != CompileOptions::Level::Reference;
  if (llvm::Error error = createJIT(module, vectorize).moveInto(engine))
    return error;
  void *runAddress = nullptr;
  if (llvm::Error error = engine->lookup(kEntryName).moveInto(runAddress))
    return error;
  run = reinterpret_cast<decltype(run)>(runAddress);
  if (llvm::Error error = createModel(module, options))
    return error;
  readLayers(module);
  // The weights that have been packed make room for copies of the others.
  module.lookupSymbol((kEntryName + nn::kLoadSuffix).str())->erase();
  if (options.ownsContext)
    freeUnusedBlobs(module);
  return readBuffers(module);
}

static LogicalResult lower(ModuleOp module, const CompileOptions &options) {
  using Level = CompileOptions::Level;
  static constexpr StringLiteral kTechniques[] = {
      "native-kernels", "prologues", "depthwise-blocks", "concat-in-place"};
  for (const std::string &name : options.disabled)
    if (!llvm::is_contained(kTechniques, name))
      return emitError(UnknownLoc::get(module.getContext()))
             << "cannot disable '" << name << "'; expected one of "
             << llvm::join(std::begin(kTechniques), std::end(kTechniques),
                           ", ");
  auto uses = [&](StringRef technique) {
    return options.level == Level::Optimized &&
           !llvm::is_contained(options.disabled, technique);
  };

  PassManager pm(module.getContext());
  pm.enableVerifier(options.verifyEach);
  if (options.ownsContext)
    pm.addInstrumentation(std::make_unique<FreeUnusedBlobs>());
  if (options.level == Level::Optimized) {
    OptimizeOptions optimize;
    optimize.forceDataFormat = options.forceDataFormat;
    optimize.devices = ArrayRef(options.devices);
    optimize.strategy = options.strategy;
    optimize.graphviz = options.graphviz;
    optimize.target = "dnnl";
    optimize.nativeKernels = uses("native-kernels");
    optimize.strictMath = options.strictMath;
    optimize.tuning = options.tuning;
    optimize.explain = options.explain;
    buildOptimizePipeline(pm, optimize);
  }
  LowerOptions lowering;
  lowering.useDNNL = options.level != Level::Reference;
  lowering.vectorize = options.level != Level::Reference;
  lowering.fuseElementwise = options.level == Level::Optimized;
  lowering.nativeKernels = uses("native-kernels");
  lowering.prologues = uses("prologues");
  lowering.depthwiseBlocks = uses("depthwise-blocks");
  lowering.concatInPlace = uses("concat-in-place");
  buildLowerToLLVMPipeline(pm, lowering);
  return pm.run(module);
}

Executable::Executable() : impl(std::make_unique<Impl>()) {}
Executable::~Executable() = default;

std::unique_ptr<Executable> Executable::compile(OwningOpRef<ModuleOp> module,
                                                const CompileOptions &options) {
  auto funcs = module->getOps<func::FuncOp>();
  if (!llvm::hasSingleElement(funcs) || !(*funcs.begin()).isPublic() ||
      !(*funcs.begin()).symbolKnownUseEmpty(*module)) {
    emitError(module->getLoc())
        << "expected one public function, with all its calls inlined";
    return nullptr;
  }
  func::FuncOp entry = *funcs.begin();
  entry.setName(kEntryName);

  std::unique_ptr<Executable> executable(new Executable);
  if (failed(executable->impl->readSignature(entry)) ||
      failed(lower(*module, options)) || failed(verifyFitsInMemory(*module)))
    return nullptr;
  if (llvm::Error error = executable->impl->load(*module, options)) {
    emitError(UnknownLoc::get(module->getContext()))
        << toString(std::move(error));
    return nullptr;
  }
  return executable;
}

ArrayRef<TensorSpec> Executable::getInputs() const { return impl->inputs; }
ArrayRef<TensorSpec> Executable::getOutputs() const { return impl->outputs; }
ArrayRef<Layer> Executable::getLayers() const { return impl->layers; }

llvm::Expected<Executable::Context> Executable::createContext() const {
  NNOptRtContext *runtime = nullptr;
  if (llvm::Error error = toError(
          nnoptRtCreateContext(impl->model.get(), impl->arenaBytes, &runtime)))
    return error;
  return Context(*this, runtime);
}

Executable::Context::Context(const Executable &executable,
                             NNOptRtContext *runtime)
    : executable(&executable), runtime(runtime, nnoptRtDestroyContext),
      buffers(executable.getInputs().size() + executable.getOutputs().size()) {
  for (const auto &weight : executable.impl->weights)
    buffers.push_back(weight->getBufferStart());
  buffers.push_back(nnoptRtGetArena(runtime));
}

llvm::Error Executable::Context::bind(ArrayRef<const void *> inputs,
                                      ArrayRef<void *> outputs) {
  const Impl &impl = *executable->impl;
  if (inputs.size() != impl.inputs.size() ||
      outputs.size() != impl.outputs.size())
    return llvm::createStringError("expected %zu inputs and %zu outputs",
                                   impl.inputs.size(), impl.outputs.size());
  auto next = llvm::transform(inputs, buffers.begin(), [](const void *input) {
    return const_cast<void *>(input);
  });
  llvm::copy(outputs, next);
  return llvm::Error::success();
}

llvm::Error Executable::Context::run(ArrayRef<const void *> inputs,
                                     ArrayRef<void *> outputs) {
  if (llvm::Error error = bind(inputs, outputs))
    return error;
  return toError(executable->impl->run(runtime.get(), buffers.data()));
}

llvm::Expected<std::vector<double>>
Executable::Context::profile(ArrayRef<const void *> inputs,
                             ArrayRef<void *> outputs) {
  if (llvm::Error error = bind(inputs, outputs))
    return error;
  std::vector<double> seconds(executable->getLayers().size());
  nnoptRtProfileNextRun(runtime.get(), seconds.data());
  if (llvm::Error error =
          toError(executable->impl->run(runtime.get(), buffers.data())))
    return error;
  return seconds;
}

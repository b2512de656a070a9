//===- Executable.cpp - A model compiled for this machine -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "nnopt/Compiler/Executable.h"

#include "Compiler/Blobs.h"
#include "Compiler/JIT.h"
#include "Dialect/NN/ConstantData.h"
#include "nnopt/Compiler/Pipelines.h"
#include "nnopt/Runtime/Runtime.h"
#include "nnopt/Transforms/ArgumentRoles.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Pass/PassManager.h"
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
    return 1;
  case ElementType::I16:
  case ElementType::F16:
  case ElementType::BF16:
    return 2;
  case ElementType::I32:
  case ElementType::F32:
    return 4;
  case ElementType::I64:
  case ElementType::F64:
    return 8;
  }
  llvm_unreachable("unknown element type");
}

using Buffers = std::vector<std::unique_ptr<llvm::WritableMemoryBuffer>>;

struct Executable::Impl {
  LogicalResult readSignature(func::FuncOp entry);
  llvm::Error load(ModuleOp module, int threads, bool vectorize);

  std::vector<TensorSpec> inputs, outputs;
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

llvm::Error Executable::Impl::load(ModuleOp module, int threads,
                                   bool vectorize) {
  std::string loadName = (kEntryName + nn::kLoadSuffix).str();
  if (llvm::Error error = createJIT(module, vectorize).moveInto(engine))
    return error;
  void *loadAddress = nullptr, *runAddress = nullptr;
  if (llvm::Error error = engine->lookup(loadName).moveInto(loadAddress))
    return error;
  if (llvm::Error error = engine->lookup(kEntryName).moveInto(runAddress))
    return error;
  run = reinterpret_cast<decltype(run)>(runAddress);

  for (DictionaryAttr buffer : getBuffers(module, kEntryName)) {
    if (auto data = nn::ConstantData::get(buffer.get(nn::kWeightAttrName)))
      if (llvm::Error error = appendCopy(weights, *data))
        return error;
    if (buffer.contains(nn::kArenaAttrName))
      arenaBytes = cast<MemRefType>(
                       buffer.getAs<TypeAttr>(nn::kBufferTypeKey).getValue())
                       .getNumElements();
  }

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
  NNOptRtModel *created = nullptr;
  if (llvm::Error error = toError(nnoptRtCreateModel(threads, &created)))
    return error;
  model.reset(created);
  using Load = NNOptRtStatus (*)(NNOptRtModel *, const void *const *);
  return toError(
      reinterpret_cast<Load>(loadAddress)(created, constants.data()));
}

static LogicalResult lower(ModuleOp module, const CompileOptions &options) {
  using Level = CompileOptions::Level;
  PassManager pm(module.getContext());
  if (options.ownsContext)
    pm.addInstrumentation(std::make_unique<FreeUnusedBlobs>());
  if (options.level == Level::Optimized) {
    OptimizeOptions optimize;
    optimize.forceDataFormat = options.forceDataFormat;
    optimize.devices = ArrayRef(options.devices);
    optimize.strategy = options.strategy;
    optimize.graphviz = options.graphviz;
    optimize.target = "dnnl";
    optimize.explain = options.explain;
    buildOptimizePipeline(pm, optimize);
  }
  LowerOptions lowering;
  lowering.useDNNL = options.level != Level::Reference;
  lowering.fuseElementwise = options.level == Level::Optimized;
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
      failed(lower(*module, options)))
    return nullptr;
  int threads = options.threads != 0
                    ? options.threads
                    : static_cast<int>(llvm::heavyweight_hardware_concurrency()
                                           .compute_thread_count());
  bool vectorize = options.level != CompileOptions::Level::Reference;
  if (llvm::Error error = executable->impl->load(*module, threads, vectorize)) {
    emitError(UnknownLoc::get(module->getContext()))
        << toString(std::move(error));
    return nullptr;
  }
  return executable;
}

ArrayRef<TensorSpec> Executable::getInputs() const { return impl->inputs; }
ArrayRef<TensorSpec> Executable::getOutputs() const { return impl->outputs; }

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

llvm::Error Executable::Context::run(ArrayRef<const void *> inputs,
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
  return toError(impl.run(runtime.get(), buffers.data()));
}

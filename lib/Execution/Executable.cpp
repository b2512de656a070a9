//===- Executable.cpp - A model compiled for this machine -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "nnopt/Compiler/Executable.h"

#include "Core/Pages.h"
#include "Core/Program/Files.h"
#include "Core/Resources.h"
#include "Execution/Blobs.h"
#include "Execution/JIT.h"
#include "Execution/Lower.h"
#include "Support/ElementTypes.h"

#include "llvm/Support/Threading.h"

using namespace mlir;
using namespace mlir::nnopt;
using runtime::Manifest;

int64_t TensorSpec::getNumElements() const {
  return ShapedType::getNumElements(shape);
}

size_t TensorSpec::getElementBytes() const {
  return getElementInfo(type).bytes;
}

int CompileOptions::getThreads() const {
  if (threads != 0)
    return threads;
  return runtime::getDefaultThreads(static_cast<int>(
      llvm::heavyweight_hardware_concurrency().compute_thread_count()));
}

static std::vector<TensorSpec> getSpecs(ArrayRef<Manifest::Tensor> tensors) {
  static_assert(static_cast<int>(ElementType::F64) == NNOptRtF64,
                "both enums list the same types, in the same order");
  std::vector<TensorSpec> specs;
  for (const Manifest::Tensor &tensor : tensors)
    specs.push_back(
        {tensor.name, static_cast<ElementType>(tensor.type), tensor.shape});
  return specs;
}

struct Executable::Impl {
  explicit Impl(runtime::Program loaded)
      : program(std::move(loaded)), inputs(getSpecs(program.manifest.inputs)),
        outputs(getSpecs(program.manifest.outputs)) {
    for (const Manifest::Layer &layer : program.manifest.layers) {
      const char *implementation =
          nnoptRtGetImplementation(program.kernels.get(), layer.kernel);
      layers.push_back({layer.nodes, layer.op,
                        implementation ? implementation : "", layer.format,
                        layer.shapes, layer.flops, layer.bytes});
    }
  }

  runtime::Program program;
  std::vector<TensorSpec> inputs, outputs;
  std::vector<Layer> layers;
};

static void copyElements(const nn::ConstantData &weight, char *next) {
  writeElements(weight,
                [&](ArrayRef<char> bytes) { next = llvm::copy(bytes, next); });
}

/// Has the kernels read their weights straight from the module.
static void createKernels(runtime::Program &program, void *loadFunction,
                          ModuleOp module, int threads) {
  std::vector<nn::ConstantData> weights =
      getWeights(module, runtime::kLoadSymbol);
  std::vector<runtime::Pages> splats;
  std::vector<const void *> constants;
  for (const nn::ConstantData &weight : weights) {
    if (weight.isSplat()) {
      splats.push_back(
          runtime::allocatePages(nn::getSizeInBytes(weight.getType())));
      copyElements(weight, splats.back().get());
    }
    constants.push_back(weight.isSplat() ? splats.back().get()
                                         : weight.getBytes().data());
  }
  program.createKernels(loadFunction, constants, threads);
}

static void copyKeptWeights(runtime::Program &program, ModuleOp module) {
  runtime::WeightPool pool;
  for (const nn::ConstantData &weight : getWeights(module, runtime::kRunSymbol))
    program.weights.push_back(
        pool.add(nn::getSizeInBytes(weight.getType()),
                 [&](char *bytes) { copyElements(weight, bytes); }));
}

static llvm::Error loadInProcess(runtime::Program &program, ModuleOp module,
                                 const CompileOptions &options) {
  bool vectorize = options.level != CompileOptions::Level::Reference;
  std::unique_ptr<ExecutionEngine> engine;
  void *loadFunction = nullptr;
  if (llvm::Error error = createJIT(module, vectorize).moveInto(engine))
    return error;
  if (llvm::Error error =
          engine->lookup(runtime::kRunSymbol).moveInto(program.runFunction))
    return error;
  if (llvm::Error error =
          engine->lookup(runtime::kLoadSymbol).moveInto(loadFunction))
    return error;
  if (llvm::Error error = checkCancelled(options))
    return error;
  program.code = std::move(engine);
  return catchErrors([&] {
    createKernels(program, loadFunction, module, options.getThreads());
    // The weights that have been packed make room for copies of the others.
    module.lookupSymbol(runtime::kLoadSymbol)->erase();
    if (options.ownsContext)
      freeUnusedBlobs(module);
    copyKeptWeights(program, module);
  });
}

Executable::Executable(std::unique_ptr<Impl> impl) : impl(std::move(impl)) {}
Executable::~Executable() = default;

std::unique_ptr<Executable> Executable::compile(OwningOpRef<ModuleOp> module,
                                                const CompileOptions &options) {
  FailureOr<Manifest> manifest = lowerModel(*module, options);
  if (failed(manifest))
    return nullptr;
  runtime::Program program;
  program.manifest = std::move(*manifest);
  if (llvm::Error error = loadInProcess(program, *module, options)) {
    emitError(UnknownLoc::get(module->getContext()))
        << toString(std::move(error));
    return nullptr;
  }
  return std::unique_ptr<Executable>(
      new Executable(std::make_unique<Impl>(std::move(program))));
}

template <typename... Source>
llvm::Expected<std::unique_ptr<Executable>>
Executable::loadProgram(int threads, const Source &...source) {
  CompileOptions options;
  options.threads = threads;
  std::unique_ptr<Impl> impl;
  if (llvm::Error error = catchErrors([&] {
        impl = std::make_unique<Impl>(
            runtime::loadProgram(source..., options.getThreads()));
      }))
    return error;
  return std::unique_ptr<Executable>(new Executable(std::move(impl)));
}

llvm::Expected<std::unique_ptr<Executable>> Executable::load(StringRef path,
                                                             int threads) {
  return loadProgram(threads, path.str());
}

llvm::Expected<std::unique_ptr<Executable>>
Executable::loadFromMemory(StringRef library, StringRef weights, int threads) {
  return loadProgram(threads, library, weights);
}

ArrayRef<TensorSpec> Executable::getInputs() const { return impl->inputs; }
ArrayRef<TensorSpec> Executable::getOutputs() const { return impl->outputs; }
ArrayRef<Layer> Executable::getLayers() const { return impl->layers; }

struct Executable::Context::Impl {
  runtime::Caller caller;
  size_t numLayers;
};

llvm::Expected<Executable::Context> Executable::createContext() const {
  Context context;
  if (llvm::Error error = catchErrors([&] {
        context.impl = std::make_unique<Context::Impl>(
            Context::Impl{runtime::Caller(impl->program), impl->layers.size()});
      }))
    return error;
  return context;
}

Executable::Context::Context() = default;
Executable::Context::Context(Context &&) noexcept = default;
Executable::Context &
Executable::Context::operator=(Context &&) noexcept = default;
Executable::Context::~Context() = default;

llvm::Error Executable::Context::run(ArrayRef<const void *> inputs,
                                     ArrayRef<void *> outputs) {
  return catchErrors([&] {
    impl->caller.run(inputs.data(), inputs.size(), outputs.data(),
                     outputs.size());
  });
}

llvm::Expected<std::vector<double>>
Executable::Context::profile(ArrayRef<const void *> inputs,
                             ArrayRef<void *> outputs) {
  std::vector<double> seconds(impl->numLayers);
  if (llvm::Error error = catchErrors([&] {
        impl->caller.run(inputs.data(), inputs.size(), outputs.data(),
                         outputs.size(), seconds.data());
      }))
    return error;
  return seconds;
}

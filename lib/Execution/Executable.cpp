//===- Executable.cpp - A model compiled for this machine -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "nnopt/Compiler/Executable.h"

#include "Core/Program/Caller.h"
#include "Core/Program/Files.h"
#include "Core/Resources.h"
#include "Execution/Cache/Cache.h"
#include "Support/ElementTypes.h"

#include "llvm/Support/Threading.h"

using namespace mlir;
using namespace mlir::nnopt;
using runtime::Manifest;

char AssumptionError::ID;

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
    specs.push_back({tensor.name, static_cast<ElementType>(tensor.type),
                     tensor.shape, tensor.symbols});
  return specs;
}

/// With no `noted` sizes, the layers have typical ones.
static std::vector<Layer> getLayersOf(const runtime::Program &program,
                                      size_t variant,
                                      const std::vector<int64_t> &noted = {}) {
  const Manifest::Variant &described = program.manifest.variants[variant];
  std::vector<Layer> layers;
  for (Manifest::Layer layer : described.layers) {
    if (!noted.empty())
      layer = layer.resize(described.typicalSizes, noted);
    const NNOptRtModel *model = program.variants[variant].kernels.get();
    const char *implementation = nnoptRtGetImplementation(model, layer.kernel);
    layers.push_back(
        {layer.nodes, layer.op, implementation ? implementation : "",
         layer.format, layer.shapes, layer.flops, layer.bytes,
         static_cast<int64_t>(nnoptRtGetWeightBytes(model, layer.kernel))});
  }
  return layers;
}

struct Executable::Impl {
  explicit Impl(runtime::Program loaded) : program(std::move(loaded)) {
    for (const Manifest::Extension &extension :
         program.manifest.variants.front().extensions)
      outputs[extension.output].extension = extension.of;
  }

  runtime::Program program;
  std::vector<TensorSpec> inputs = getSpecs(program.manifest.inputs);
  std::vector<TensorSpec> outputs = getSpecs(program.manifest.outputs);
  std::vector<Layer> layers = getLayersOf(program, /*variant=*/0);
};

Executable::Executable(std::unique_ptr<Impl> impl) : impl(std::move(impl)) {}
Executable::~Executable() = default;

std::unique_ptr<Executable> Executable::compile(OwningOpRef<ModuleOp> module,
                                                const CompileOptions &options) {
  return compileCached(*module->getContext(), [&] { return std::move(module); },
                       options, {});
}

std::unique_ptr<Executable> Executable::compileCached(
    MLIRContext &context, function_ref<OwningOpRef<ModuleOp>()> readModel,
    const CompileOptions &options, const CacheOptions &cache) {
  FailureOr<runtime::Program> program =
      compileThroughCache(context, readModel, options, cache);
  if (failed(program))
    return nullptr;
  return std::unique_ptr<Executable>(
      new Executable(std::make_unique<Impl>(std::move(*program))));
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
  explicit Impl(const runtime::Program &program) : program(program) {}

  const runtime::Program &program;
  runtime::Caller caller{program};
};

llvm::Expected<Executable::Context> Executable::createContext() const {
  Context context;
  if (llvm::Error error = catchErrors([&] {
        context.impl = std::make_unique<Context::Impl>(impl->program);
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
  std::vector<double> seconds;
  if (llvm::Error error = catchErrors([&] {
        impl->caller.run(inputs.data(), inputs.size(), outputs.data(),
                         outputs.size(), &seconds);
      }))
    return error;
  return seconds;
}

llvm::Error Executable::Context::runSized(
    ArrayRef<NNOptRtTensor> inputs, MutableArrayRef<NNOptRtTensor> outputs,
    Allocator allocate, std::vector<double> *layerSeconds,
    function_ref<bool()> shouldStop) {
  struct Callbacks {
    Allocator allocate;
    function_ref<bool()> shouldStop;
  } callbacks = {allocate, shouldStop};
  NNOptRtRunOptions options = {sizeof(options), nullptr, &callbacks, nullptr};
  if (allocate)
    options.allocate = [](void *state, size_t output,
                          const NNOptRtTensor *tensor, size_t bytes) {
      return static_cast<Callbacks *>(state)->allocate(output, *tensor, bytes);
    };
  if (shouldStop)
    options.shouldStop = [](void *state) -> int32_t {
      return static_cast<Callbacks *>(state)->shouldStop();
    };
  return catchErrors([&] {
    impl->caller.run(inputs.data(), inputs.size(), outputs.data(),
                     outputs.size(), options, layerSeconds);
  });
}

std::vector<Layer> Executable::Context::getLayers() const {
  return getLayersOf(impl->program, impl->caller.profiledVariant,
                     impl->caller.notedSizes);
}

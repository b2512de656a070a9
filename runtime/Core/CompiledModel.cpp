//===- CompiledModel.cpp - Runs a model from nnopt-compile ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "nnopt/Runtime/CompiledModel.h"

#include "Core/Errors.h"
#include "Core/OpenMP.h"
#include "Core/Program/Caller.h"
#include "Core/Program/Files.h"
#include "Core/Resources.h"

#include <algorithm>
#include <list>
#include <mutex>

using namespace nnopt::runtime;

namespace {
/// Tensors as the C API shows them.
struct Specs {
  explicit Specs(const std::vector<Manifest::Tensor> &tensors) {
    for (const Manifest::Tensor &tensor : tensors) {
      std::vector<const char *> &names = symbols.emplace_back();
      for (const std::string &symbol : tensor.symbols)
        names.push_back(symbol.c_str());
      specs.push_back({tensor.name.c_str(), tensor.type, tensor.shape.size(),
                       tensor.shape.data(), tensor.bytes, names.data()});
    }
  }

  const NNOptRtTensorSpec *find(size_t index) const {
    return index < specs.size() ? &specs[index] : nullptr;
  }

  std::list<std::vector<const char *>> symbols;
  std::vector<NNOptRtTensorSpec> specs;
};
} // namespace

struct NNOptRtCompiledModel {
  explicit NNOptRtCompiledModel(Program loaded) : program(std::move(loaded)) {
    idle.emplace_back(program);
  }

  const Program program;
  const Specs inputs{program.manifest.inputs};
  const Specs outputs{program.manifest.outputs};

  /// There come to be as many callers as have ever run at once. A list hands
  /// them over without allocating.
  mutable std::list<Caller> idle;
  mutable std::mutex idleMutex;
};

/// Makes a model of what `read` returns for a number of threads.
template <typename Read>
static NNOptRtStatus
loadCompiledModel(const char *subject, bool hasSource, int32_t threads,
                  NNOptRtCompiledModel **model, Read read) {
  if (model)
    *model = nullptr;
  return guard(subject ? subject : "loading a model", [&] {
    if (!hasSource || !model)
      throw std::invalid_argument("an argument is null");
    if (threads == 0) {
      // OpenMP's default follows OMP_NUM_THREADS, but not a quota.
      threads = OpenMP::get().getMaxThreads();
      threads = std::min(threads, getDefaultThreads(threads));
    }
    *model = new NNOptRtCompiledModel(read(threads));
  });
}

NNOptRtStatus nnoptRtLoad(const char *path, int32_t threads,
                          NNOptRtCompiledModel **model) {
  return loadCompiledModel(path, path != nullptr, threads, model,
                           [&](int count) { return loadProgram(path, count); });
}

NNOptRtStatus nnoptRtLoadFromMemory(const void *library, size_t libraryBytes,
                                    const void *weights, size_t weightBytes,
                                    int32_t threads,
                                    NNOptRtCompiledModel **model) {
  bool hasSource = library && (weights || weightBytes == 0);
  return loadCompiledModel(nullptr, hasSource, threads, model, [&](int count) {
    return loadProgram({static_cast<const char *>(library), libraryBytes},
                       {static_cast<const char *>(weights), weightBytes},
                       count);
  });
}

void nnoptRtUnload(NNOptRtCompiledModel *model) { delete model; }

size_t nnoptRtGetNumInputs(const NNOptRtCompiledModel *model) {
  return model ? model->inputs.specs.size() : 0;
}

size_t nnoptRtGetNumOutputs(const NNOptRtCompiledModel *model) {
  return model ? model->outputs.specs.size() : 0;
}

const NNOptRtTensorSpec *nnoptRtGetInput(const NNOptRtCompiledModel *model,
                                         size_t index) {
  return model ? model->inputs.find(index) : nullptr;
}

const NNOptRtTensorSpec *nnoptRtGetOutput(const NNOptRtCompiledModel *model,
                                          size_t index) {
  return model ? model->outputs.find(index) : nullptr;
}

const NNOptRtExtension *nnoptRtGetExtension(const NNOptRtCompiledModel *model,
                                            size_t output) {
  return model ? model->program.manifest.variants.front().findExtension(output)
               : nullptr;
}

/// Has `use` run the model with a caller that no other thread is using.
template <typename Use>
static NNOptRtStatus withCaller(const NNOptRtCompiledModel *model, Use use) {
  std::list<Caller> taken;
  NNOptRtStatus status = guard("running a model", [&] {
    if (!model)
      throw std::invalid_argument("the model is null");
    if (std::lock_guard lock(model->idleMutex); !model->idle.empty())
      taken.splice(taken.begin(), model->idle, model->idle.begin());
    if (taken.empty())
      taken.emplace_back(model->program);
    use(taken.front());
  });
  if (!taken.empty()) {
    std::lock_guard lock(model->idleMutex);
    model->idle.splice(model->idle.begin(), taken);
  }
  return status;
}

NNOptRtStatus nnoptRtRun(const NNOptRtCompiledModel *model,
                         const void *const *inputs, size_t numInputs,
                         void *const *outputs, size_t numOutputs) {
  return withCaller(model, [&](Caller &caller) {
    caller.run(inputs, numInputs, outputs, numOutputs);
  });
}

/// A program may have been built against a later header than this one.
static NNOptRtRunOptions readRunOptions(const NNOptRtRunOptions *options) {
  if (!options)
    return {};
  if (options->size < sizeof(*options))
    throw std::invalid_argument("the options do not give their size");
  const char *bytes = reinterpret_cast<const char *>(options);
  if (std::any_of(bytes + sizeof(*options), bytes + options->size,
                  [](char byte) { return byte != 0; }))
    throw Failure(NNOptRtUnsupported, "an option needs a newer runtime");
  return *options;
}

NNOptRtStatus nnoptRtRunSized(const NNOptRtCompiledModel *model,
                              const NNOptRtTensor *inputs, size_t numInputs,
                              NNOptRtTensor *outputs, size_t numOutputs,
                              const NNOptRtRunOptions *options) {
  return withCaller(model, [&](Caller &caller) {
    caller.run(inputs, numInputs, outputs, numOutputs, readRunOptions(options));
  });
}

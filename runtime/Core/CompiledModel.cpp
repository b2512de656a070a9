//===- CompiledModel.cpp - Runs a model from nnopt-compile ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "nnopt/Runtime/CompiledModel.h"

#include "Core/Errors.h"
#include "Core/OpenMP.h"
#include "Core/Program/Files.h"
#include "Core/Resources.h"

#include <list>
#include <mutex>

using namespace nnopt::runtime;

static std::vector<NNOptRtTensorSpec>
getSpecs(const std::vector<Manifest::Tensor> &tensors) {
  std::vector<NNOptRtTensorSpec> specs;
  specs.reserve(tensors.size());
  for (const Manifest::Tensor &tensor : tensors)
    specs.push_back({tensor.name.c_str(), tensor.type, tensor.shape.size(),
                     tensor.shape.data(), tensor.bytes});
  return specs;
}

struct NNOptRtCompiledModel {
  explicit NNOptRtCompiledModel(Program loaded) : program(std::move(loaded)) {
    idle.emplace_back(program);
  }

  const Program program;
  const std::vector<NNOptRtTensorSpec> inputs =
      getSpecs(program.manifest.inputs);
  const std::vector<NNOptRtTensorSpec> outputs =
      getSpecs(program.manifest.outputs);
  /// There come to be as many callers as have ever run at once. A list hands
  /// them over without allocating.
  mutable std::list<Caller> idle;
  mutable std::mutex idleMutex;
};

NNOptRtStatus nnoptRtLoad(const char *path, int32_t threads,
                          NNOptRtCompiledModel **model) {
  if (model)
    *model = nullptr;
  return guard(path ? path : "loading a model", [&] {
    if (!path || !model)
      throw std::invalid_argument("an argument is null");
    if (threads == 0) {
      // OpenMP's default follows OMP_NUM_THREADS, but not a quota.
      threads = OpenMP::get().getMaxThreads();
      threads = std::min(threads, getDefaultThreads(threads));
    }
    *model = new NNOptRtCompiledModel(loadProgram(path, threads));
  });
}

void nnoptRtUnload(NNOptRtCompiledModel *model) { delete model; }

size_t nnoptRtGetNumInputs(const NNOptRtCompiledModel *model) {
  return model ? model->inputs.size() : 0;
}

size_t nnoptRtGetNumOutputs(const NNOptRtCompiledModel *model) {
  return model ? model->outputs.size() : 0;
}

const NNOptRtTensorSpec *nnoptRtGetInput(const NNOptRtCompiledModel *model,
                                         size_t index) {
  return index < nnoptRtGetNumInputs(model) ? &model->inputs[index] : nullptr;
}

const NNOptRtTensorSpec *nnoptRtGetOutput(const NNOptRtCompiledModel *model,
                                          size_t index) {
  return index < nnoptRtGetNumOutputs(model) ? &model->outputs[index] : nullptr;
}

NNOptRtStatus nnoptRtRun(const NNOptRtCompiledModel *model,
                         const void *const *inputs, size_t numInputs,
                         void *const *outputs, size_t numOutputs) {
  std::list<Caller> taken;
  NNOptRtStatus status = guard("running a model", [&] {
    if (!model)
      throw std::invalid_argument("the model is null");
    if (std::lock_guard lock(model->idleMutex); !model->idle.empty())
      taken.splice(taken.begin(), model->idle, model->idle.begin());
    if (taken.empty())
      taken.emplace_back(model->program);
    taken.front().run(inputs, numInputs, outputs, numOutputs);
  });
  if (!taken.empty()) {
    std::lock_guard lock(model->idleMutex);
    model->idle.splice(model->idle.begin(), taken);
  }
  return status;
}

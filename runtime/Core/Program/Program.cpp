//===- Program.cpp - A model that is ready to run -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Core/Program/Program.h"

#include "Core/Errors.h"

using namespace nnopt::runtime;

template <typename Handle>
using EntryPoint = NNOptRtStatus (*)(Handle *, const void *const *);

static void check(NNOptRtStatus status) {
  if (status != NNOptRtSuccess)
    throw Failure(status, nnoptRtGetLastError());
}

void Program::createKernels(void *loadFunction,
                            const std::vector<const void *> &constants,
                            int threads) {
  NNOptRtModel *created = nullptr;
  check(nnoptRtCreateModel(threads, &created));
  kernels.reset(created);
  check(reinterpret_cast<EntryPoint<NNOptRtModel>>(loadFunction)(
      created, constants.data()));
}

Caller::Caller(const Program &program) : program(program) {
  const Manifest &manifest = program.manifest;
  NNOptRtContext *created = nullptr;
  check(nnoptRtCreateContext(program.kernels.get(), manifest.arenaBytes,
                             &created));
  context.reset(created);
  buffers.resize(manifest.inputs.size() + manifest.outputs.size());
  for (const Weight &weight : program.weights)
    buffers.push_back(weight.get());
  buffers.push_back(nnoptRtGetArena(created));
}

void Caller::run(const void *const *inputs, size_t numInputs,
                 void *const *outputs, size_t numOutputs,
                 double *layerSeconds) {
  const Manifest &manifest = program.manifest;
  if (numInputs != manifest.inputs.size() ||
      numOutputs != manifest.outputs.size())
    throw std::invalid_argument(
        "expected " + std::to_string(manifest.inputs.size()) + " inputs and " +
        std::to_string(manifest.outputs.size()) + " outputs");
  auto next = buffers.begin();
  auto bind = [&](const std::vector<Manifest::Tensor> &tensors,
                  const void *const *given) {
    for (size_t i = 0; i < tensors.size(); ++i, ++next) {
      *next = given ? given[i] : nullptr;
      if (!*next && tensors[i].bytes != 0)
        throw std::invalid_argument("the buffer of '" + tensors[i].name +
                                    "' is null");
    }
  };
  bind(manifest.inputs, inputs);
  bind(manifest.outputs, outputs);
  if (layerSeconds)
    nnoptRtProfileNextRun(context.get(), layerSeconds);
  check(reinterpret_cast<EntryPoint<NNOptRtContext>>(program.runFunction)(
      context.get(), buffers.data()));
}

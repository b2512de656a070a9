//===- Harness.cpp - Drives the runtime through its C ABI -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Harness.h"

#include <stdexcept>

using namespace nnopt::test;

static void require(NNOptRtStatus status) {
  if (status != NNOptRtSuccess)
    throw std::runtime_error(nnoptRtGetLastError());
}

Model nnopt::test::createModel(int threads) {
  NNOptRtModel *model = nullptr;
  require(nnoptRtCreateModel(threads, &model));
  return {model, nnoptRtDestroyModel};
}

Context nnopt::test::createContext(const Model &model, size_t arenaBytes) {
  require(nnoptRtFinishLoad(model.get()));
  NNOptRtContext *context = nullptr;
  require(nnoptRtCreateContext(model.get(), arenaBytes, &context));
  return {context, nnoptRtDestroyContext};
}

static std::string describe(const Operand &operand) {
  std::string text = "%" + operand.role + "=f32:";
  for (int64_t size : operand.tensor.dims)
    text += std::to_string(size) + "x";
  text.back() = ':';
  return text + operand.tensor.order;
}

LoadedKernel::LoadedKernel(const std::string &primitive,
                           const std::vector<Operand> &operands,
                           const std::string &options) {
  std::string description = primitive + " ";
  std::vector<const void *> constants;
  for (const Operand &operand : operands) {
    description += describe(operand) + " ";
    void *data = operand.tensor.data.data();
    constants.push_back(operand.given == Given::AtLoad ? data : nullptr);
    buffers.push_back(operand.given == Given::AtRun ? data : nullptr);
  }
  nnoptRtAddKernel(model.get(), (description + options).c_str(),
                   constants.data());
  context = createContext(model);
}

void LoadedKernel::run() {
  nnoptRtExecute(context.get(), 0, buffers.data());
  require(nnoptRtFinishRun(context.get()));
}

std::string nnopt::test::run(const std::string &primitive,
                             const std::vector<Operand> &operands,
                             const std::string &options) {
  LoadedKernel kernel(primitive, operands, options);
  kernel.run();
  return kernel.getImplementation();
}

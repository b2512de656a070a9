//===- PrimitiveKernel.cpp - Primitives that are ready to run -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "OneDNN/PrimitiveKernel.h"

#include "OneDNN/Translation.h"

#include <algorithm>

using namespace nnopt::runtime;

namespace {
class BoundPrimitives : public BoundKernel {
public:
  explicit BoundPrimitives(const PrimitiveKernel &kernel);

  void run(void *const *buffers, char *scratch) override {
    translateErrors([&] { execute(buffers, scratch); });
  }

private:
  struct Step {
    dnnl_primitive_t primitive;
    std::vector<dnnl_exec_arg_t> arguments;
  };

  void execute(void *const *buffers, char *scratch);

  const PrimitiveKernel &kernel;
  dnnl::stream stream;
  std::vector<Step> steps;
  /// The memory objects to point into the scratch memory, by offset.
  std::vector<std::pair<size_t, dnnl::memory>> scratchMemory;
  /// The memory objects to point at the caller's buffers, by buffer number.
  std::vector<std::pair<size_t, dnnl::memory>> callerMemory;
};
} // namespace

BoundPrimitives::BoundPrimitives(const PrimitiveKernel &kernel)
    : kernel(kernel), stream(kernel.engine) {
  const dnnl::engine &engine = kernel.engine;
  auto createMemory = [&](const Binding &binding) -> dnnl::memory {
    if (binding.kind == Binding::Kind::Constant)
      return binding.constant;
    dnnl::memory memory(binding.desc, engine, DNNL_MEMORY_NONE);
    (binding.kind == Binding::Kind::Scratch ? scratchMemory : callerMemory)
        .emplace_back(binding.position, memory);
    return memory;
  };
  for (const PrimitiveKernel::Step &step : kernel.steps) {
    Step &bound = steps.emplace_back(Step{step.primitive.get(), {}});
    for (const auto &[number, binding] : step.bindings)
      bound.arguments.push_back({number, createMemory(binding).get()});
  }
}

void BoundPrimitives::execute(void *const *buffers, char *scratch) {
  for (const auto &[position, count, value] : kernel.fills)
    std::fill_n(reinterpret_cast<float *>(scratch + position), count, value);
  for (auto &[position, memory] : scratchMemory)
    memory.set_data_handle(scratch + position);
  for (auto &[position, memory] : callerMemory)
    memory.set_data_handle(getBuffer(buffers, position));
  // The C++ API would build a map and a vector on each call.
  for (const Step &step : steps)
    dnnl::error::wrap_c_api(
        dnnl_primitive_execute(step.primitive, stream.get(),
                               static_cast<int>(step.arguments.size()),
                               step.arguments.data()),
        "could not execute a primitive");
}

std::unique_ptr<BoundKernel> PrimitiveKernel::bind() const {
  return translateErrors(
      [&] { return std::make_unique<BoundPrimitives>(*this); });
}

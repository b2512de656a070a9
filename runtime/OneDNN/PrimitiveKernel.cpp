//===- PrimitiveKernel.cpp - Primitives that are ready to run -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "OneDNN/PrimitiveKernel.h"

#include "OneDNN/Translation.h"

using namespace nnopt::runtime;

namespace {
class BoundPrimitives : public BoundKernel {
public:
  BoundPrimitives(const PrimitiveKernel &kernel, char *scratch);

  void run(void *const *buffers) override {
    translateErrors([&] { execute(buffers); });
  }

private:
  struct Step {
    dnnl_primitive_t primitive;
    std::vector<dnnl_exec_arg_t> arguments;
  };

  void execute(void *const *buffers);

  dnnl::stream stream;
  std::vector<Step> steps;
  std::vector<dnnl::memory> fixedMemory;
  /// The memory objects to point at the caller's buffers, by buffer number.
  std::vector<std::pair<size_t, dnnl::memory>> callerMemory;
};
} // namespace

BoundPrimitives::BoundPrimitives(const PrimitiveKernel &kernel, char *scratch)
    : stream(kernel.engine) {
  const dnnl::engine &engine = kernel.engine;
  auto createMemory = [&](const Binding &binding) -> dnnl::memory {
    if (binding.kind == Binding::Kind::Constant)
      return binding.constant;
    if (binding.kind == Binding::Kind::Scratch)
      return fixedMemory.emplace_back(binding.desc, engine,
                                      scratch + binding.position);
    dnnl::memory memory(binding.desc, engine, DNNL_MEMORY_NONE);
    callerMemory.emplace_back(binding.position, memory);
    return memory;
  };
  for (const PrimitiveKernel::Step &step : kernel.steps) {
    Step &bound = steps.emplace_back(Step{step.primitive.get(), {}});
    for (const auto &[number, binding] : step.bindings)
      bound.arguments.push_back({number, createMemory(binding).get()});
  }
}

void BoundPrimitives::execute(void *const *buffers) {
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

std::unique_ptr<BoundKernel> PrimitiveKernel::bind(char *scratch) const {
  return translateErrors(
      [&] { return std::make_unique<BoundPrimitives>(*this, scratch); });
}

//===- Kernel.cpp - Primitives that are ready to run ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Kernel.h"

#include <algorithm>
#include <stdexcept>

using namespace nnopt::runtime;

BoundKernel::BoundKernel(const Kernel &kernel, const dnnl::engine &engine,
                         char *scratch)
    : native(kernel.native.get()), nativeBuffers(kernel.nativeBuffers),
      scratch(scratch) {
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
  for (const Kernel::Step &step : kernel.steps) {
    Step &bound = steps.emplace_back(Step{step.primitive.get(), {}});
    for (const auto &[number, binding] : step.bindings)
      bound.arguments.push_back({number, createMemory(binding).get()});
  }
}

void BoundKernel::execute(const dnnl::stream &stream, void *const *buffers) {
  auto getBuffer = [&](size_t position) {
    if (!buffers || !buffers[position])
      throw std::invalid_argument("buffer " + std::to_string(position) +
                                  " is null");
    return buffers[position];
  };
  if (native) {
    std::for_each(nativeBuffers.begin(), nativeBuffers.end(), getBuffer);
    return native->run({buffers, scratch});
  }
  for (auto &[position, memory] : callerMemory)
    memory.set_data_handle(getBuffer(position));
  // The C++ API would build a map and a vector on each call.
  for (const Step &step : steps)
    dnnl::error::wrap_c_api(
        dnnl_primitive_execute(step.primitive, stream.get(),
                               static_cast<int>(step.arguments.size()),
                               step.arguments.data()),
        "could not execute a primitive");
}

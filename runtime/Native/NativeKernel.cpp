//===- NativeKernel.cpp - Creates and runs nnopt's own kernels ------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Native/NativeKernel.h"

#include "Native/Factories.h"

#include <stdexcept>

using namespace nnopt::runtime;

namespace {
class BoundNativeKernel : public BoundKernel {
public:
  BoundNativeKernel(const NativeKernel &kernel, char *scratch)
      : kernel(kernel), scratch(scratch) {}

  void run(void *const *buffers) override {
    // A task may not throw, so the buffers are checked first.
    for (size_t position : kernel.usedBuffers)
      getBuffer(buffers, position);
    kernel.run({buffers, scratch});
  }

private:
  const NativeKernel &kernel;
  char *scratch;
};
} // namespace

std::unique_ptr<BoundKernel> NativeKernel::bind(char *scratch) const {
  return std::make_unique<BoundNativeKernel>(*this, scratch);
}

std::unique_ptr<Kernel>
nnopt::runtime::createNativeKernel(const KernelSource &source) {
  for (const NativeFactory &factory : kNativeFactories) {
    if (factory.name == source.description.getSchema().name) {
      Loader loader(source);
      return factory.build(loader);
    }
  }
  throw std::logic_error("the kernel has a schema, but no factory");
}

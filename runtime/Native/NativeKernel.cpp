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
  explicit BoundNativeKernel(const NativeKernel &kernel) : kernel(kernel) {}

  void precede(const Kernel &given) override { next = &given; }
  void run(void *const *buffers, char *scratch) override {
    // A task may not throw, so the buffers are checked first.
    for (size_t position : kernel.usedBuffers)
      getBuffer(buffers, position);
    kernel.run({buffers, scratch, next});
  }

private:
  const NativeKernel &kernel;
  const Kernel *next = nullptr;
};
} // namespace

std::unique_ptr<BoundKernel> NativeKernel::bind() const {
  return std::make_unique<BoundNativeKernel>(*this);
}

const float *NativeKernel::getNextWeights(const Memory &memory, int64_t task,
                                          int64_t count, const float *own) {
  if (!memory.next)
    return own;
  const std::vector<const float *> &starts = memory.next->firstWeights;
  Partition shares{count, std::min<int64_t>(count, starts.size())};
  int64_t thread = OpenMP::get().getThreadNum();
  return thread < shares.parts && task + 1 == shares[thread].end
             ? starts[thread]
             : own;
}

std::unique_ptr<Kernel>
nnopt::runtime::createNativeKernel(const KernelSource &source) {
  for (const NativeFactory &factory : kNativeFactories) {
    if (factory.name == source.description.getSchema().name) {
      Loader::require(factory.takesIntegers || source.description.isOrdinary(),
                      "f32 tensors without blocks");
      Loader loader(source);
      return factory.build(loader);
    }
  }
  throw std::logic_error("the kernel has a schema, but no factory");
}

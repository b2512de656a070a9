//===- NativeKernel.h - The base of nnopt's own kernels -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_RUNTIME_NATIVE_NATIVEKERNEL_H
#define NNOPT_RUNTIME_NATIVE_NATIVEKERNEL_H

#include "Core/Kernel.h"

namespace nnopt::runtime {

/// What a run gives to a native kernel.
struct Memory {
  void *const *buffers;
  char *scratch;
  /// The next kernel with `firstWeights`, if that is known.
  const Kernel *next = nullptr;
};

class NativeKernel : public Kernel {
public:
  virtual void run(const Memory &memory) const = 0;
  std::unique_ptr<BoundKernel> bind() const final;

  /// The numbers of the caller's buffers that `run` uses.
  std::vector<size_t> usedBuffers;
  /// Constants that depend on the sizes.
  std::vector<std::vector<float>> ownConstants;

protected:
  /// Returns what to fetch at the end of one of `count` tasks: the next
  /// kernel's weights if it ends a thread's share, and else `own`.
  static const float *getNextWeights(const Memory &memory, int64_t task,
                                     int64_t count, const float *own);
};

} // namespace nnopt::runtime

#endif // NNOPT_RUNTIME_NATIVE_NATIVEKERNEL_H

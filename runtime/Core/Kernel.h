//===- Kernel.h - The interface of oneDNN's kernels and ours --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_RUNTIME_CORE_KERNEL_H
#define NNOPT_RUNTIME_CORE_KERNEL_H

#include "Core/Description.h"
#include "Core/WeightPool.h"

#include <memory>
#include <string>
#include <vector>

namespace nnopt::runtime {

/// One context's state for a kernel, so that a run need create nothing.
class BoundKernel {
public:
  virtual ~BoundKernel() = default;
  virtual void run(void *const *buffers) = 0;

protected:
  /// Throws if the caller's buffer number `position` is null.
  static void *getBuffer(void *const *buffers, size_t position);
};

/// What one description turns into. It is immutable once it is loaded, so
/// callers can share it.
class Kernel {
public:
  virtual ~Kernel() = default;
  /// `scratch` has at least `scratchBytes`.
  virtual std::unique_ptr<BoundKernel> bind(char *scratch) const = 0;

  /// Keeps alive the constants that the kernel points into.
  std::vector<Weight> keptWeights;
  size_t scratchBytes = 0;
  /// Whether it would leave undone the share of a thread that OpenMP withheld.
  bool needsAllThreads = false;
  /// Whether its threads wait for each other, as those of training kernels do.
  bool hasBarriers = false;
  bool flushesDenormals = false;
  std::string implementation;
};

/// What a kernel is made from. None of it outlasts the loading.
struct KernelSource {
  /// Returns a tensor's data, or null if it is given at run time.
  const void *getConstant(const std::string &role) const {
    size_t index = description.getTensor(role).index;
    return constants ? constants[index] : nullptr;
  }

  const Description &description;
  const void *const *constants;
  WeightPool &pool;
};

/// Creates a kernel and packs its constants. Throws on failure.
std::unique_ptr<Kernel> createKernel(const KernelSource &source);

// These are all that Core knows of the folders Native and OneDNN.

std::unique_ptr<Kernel> createNativeKernel(const KernelSource &source);
std::unique_ptr<Kernel> createOneDNNKernel(const KernelSource &source);
/// Has oneDNN call its OpenMP runtime, and returns an address in oneDNN.
const void *wakeOneDNN();

} // namespace nnopt::runtime

#endif // NNOPT_RUNTIME_CORE_KERNEL_H

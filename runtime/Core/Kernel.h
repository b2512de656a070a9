//===- Kernel.h - The interface of oneDNN's kernels and ours --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_RUNTIME_CORE_KERNEL_H
#define NNOPT_RUNTIME_CORE_KERNEL_H

#include "Core/Constants.h"

#include <memory>
#include <string>
#include <vector>

namespace nnopt::runtime {

class Kernel;

/// One context's state for a kernel, so that a run need create nothing.
class BoundKernel {
public:
  virtual ~BoundKernel() = default;
  /// Says which kernel will probably be the next to read weights.
  virtual void precede(const Kernel &) {}
  /// `scratch` has at least the kernel's `scratchBytes`.
  virtual void run(void *const *buffers, char *scratch) = 0;

protected:
  /// Throws if the caller's buffer number `position` is null.
  static void *getBuffer(void *const *buffers, size_t position);
};

/// What one description turns into at one set of sizes. It is immutable, so
/// callers can share it.
class Kernel {
public:
  virtual ~Kernel() = default;
  virtual std::unique_ptr<BoundKernel> bind() const = 0;

  /// About how much memory it holds, besides its constants.
  size_t planBytes = 1 << 10;
  size_t scratchBytes = 0;
  /// Whether it would leave undone the share of a thread that OpenMP withheld.
  bool needsAllThreads = false;
  /// Whether its threads wait for each other, as those of training kernels do.
  bool hasBarriers = false;
  bool flushesDenormals = false;
  /// Where each thread starts to read weights, if that is worth fetching ahead.
  std::vector<const float *> firstWeights;
  std::string implementation;
};

/// What a kernel is made from. It points into the constants, but keeps nothing
/// of the description.
struct KernelSource {
  bool isConstant(std::string_view role) const {
    return constants.has(description.getTensor(role).index);
  }
  /// Returns whether the kernel is made only to pack the constants. The sizes
  /// are then typical ones, which need not fit each other.
  bool isTrial() const {
    return constants.isLoading() && description.getSizeCount() > 0;
  }

  const Description &description;
  Constants &constants;
};

/// Creates a kernel, and packs any constants that it lacks. Throws on failure.
std::unique_ptr<Kernel> createKernel(const KernelSource &source);

/// What nnoptRtAddKernel makes of a description.
struct LoadedKernel {
  LoadedKernel(std::string_view text, const void *const *given,
               WeightPool &pool);

  /// Names it in messages.
  std::string text;
  /// Null unless it is open.
  std::unique_ptr<const Description> description;
  mutable Constants constants;
  /// Null if it is open.
  std::unique_ptr<const Kernel> fixed;
  /// For an open description, that at its typical sizes.
  std::string implementation;
};

// These are all that Core knows of the folders Native and OneDNN.

std::unique_ptr<Kernel> createNativeKernel(const KernelSource &source);
std::unique_ptr<Kernel> createOneDNNKernel(const KernelSource &source);
/// Has oneDNN call its OpenMP runtime, and returns an address in oneDNN.
const void *wakeOneDNN();

} // namespace nnopt::runtime

#endif // NNOPT_RUNTIME_CORE_KERNEL_H

//===- Kernel.h - Primitives that are ready to run ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_RUNTIME_KERNEL_H
#define NNOPT_RUNTIME_KERNEL_H

#include "WeightPool.h"

#include "oneapi/dnnl/dnnl.hpp"

#include <memory>
#include <string>
#include <vector>

namespace nnopt::runtime {

/// Says where the data of a primitive's argument is found during a run.
struct Binding {
  enum class Kind {
    /// The caller's buffer number `position`.
    Argument,
    /// `constant`, which was packed at load.
    Constant,
    /// The context's scratch memory, from byte `position`.
    Scratch,
  };
  Kind kind;
  dnnl::memory::desc desc;
  size_t position = 0;
  dnnl::memory constant = {};
};

/// Bindings by DNNL_ARG_* number.
using Bindings = std::vector<std::pair<int, Binding>>;

/// What a run gives to a native kernel.
struct Memory {
  void *const *buffers;
  char *scratch;
};

/// A kernel of nnopt's own. It is immutable, so callers can share it.
class NativeKernel {
public:
  virtual ~NativeKernel() = default;
  virtual void run(const Memory &memory) const = 0;
};

/// What one description turns into: a native kernel or one primitive, but more
/// where a chain was split or an operand must be reordered on every run.
struct Kernel {
  struct Step {
    dnnl::primitive primitive;
    Bindings bindings;
  };
  std::vector<Step> steps;
  std::unique_ptr<const NativeKernel> native;
  /// The numbers of the caller's buffers that `native` uses.
  std::vector<size_t> nativeBuffers;
  /// Keeps alive what `steps` and `native` point into.
  std::vector<Weight> weights;
  size_t scratchBytes = 0;
  /// Whether its threads wait for each other, as those of training kernels do.
  bool hasBarriers = false;
  bool flushesDenormals = false;
  std::string implementation;
};

/// One context's memory objects for a kernel, so that a run creates none.
class BoundKernel {
public:
  BoundKernel(const Kernel &kernel, const dnnl::engine &engine, char *scratch);

  void execute(const dnnl::stream &stream, void *const *buffers);

private:
  struct Step {
    dnnl_primitive_t primitive;
    std::vector<dnnl_exec_arg_t> arguments;
  };
  const NativeKernel *native;
  std::vector<size_t> nativeBuffers;
  char *scratch;
  std::vector<Step> steps;
  std::vector<dnnl::memory> fixedMemory;
  /// The memory objects to point at the caller's buffers, by buffer number.
  std::vector<std::pair<size_t, dnnl::memory>> callerMemory;
};

} // namespace nnopt::runtime

#endif // NNOPT_RUNTIME_KERNEL_H

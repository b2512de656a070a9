//===- Program.h - A model that is ready to run ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The JIT and a compiled library differ only in how they fill in a Program.
// This folder is built on the runtime's C ABI alone, and is linked into both
// the runtime and the compiler. Failures are exceptions.
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_RUNTIME_CORE_PROGRAM_PROGRAM_H
#define NNOPT_RUNTIME_CORE_PROGRAM_PROGRAM_H

#include "Core/Program/Manifest.h"
#include "Core/WeightPool.h"
#include "nnopt/Runtime/Runtime.h"

#include <functional>
#include <memory>

namespace nnopt::runtime {

struct Program {
  struct Variant {
    /// Its table holds the inputs, outputs, weights and arena, in that order.
    void *runFunction = nullptr;
    /// Those that generated code reads, in the order of its table.
    std::vector<Weight> weights;
    std::unique_ptr<NNOptRtModel, void (*)(NNOptRtModel *)> kernels{
        nullptr, nnoptRtDestroyModel};
  };

  /// A variant's load function, and the weights in that function's table.
  struct Loading {
    void *function;
    std::vector<std::string_view> weights;
  };

  /// Creates the kernels of each variant, one at a time. The weights need not
  /// be aligned. Each is passed to `release` once no kernel needs it any more.
  void createKernels(const std::vector<Loading> &loadings, int threads,
                     const std::function<void(std::string_view)> &release);

  Manifest manifest;
  /// Owns the machine code.
  std::vector<std::shared_ptr<void>> code;
  /// As in the manifest.
  std::vector<Variant> variants;
};

/// Throws the last error, unless `status` is success.
void checkStatus(NNOptRtStatus status);

/// Gives the whole pages of `bytes`, which are private, back to the system.
/// Freeing alone would often leave them resident.
void discardPages(std::string_view bytes);

} // namespace nnopt::runtime

#endif // NNOPT_RUNTIME_CORE_PROGRAM_PROGRAM_H

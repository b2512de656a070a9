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

#include <memory>

namespace nnopt::runtime {

struct Program {
  /// Calls the function kLoadSymbol with its table of weights.
  void createKernels(void *loadFunction,
                     const std::vector<const void *> &constants, int threads);

  Manifest manifest;
  /// Owns the machine code.
  std::shared_ptr<void> code;
  /// Its table holds the inputs, outputs, weights and arena, in that order.
  void *runFunction = nullptr;
  /// Those that generated code reads, in the order of its table.
  std::vector<Weight> weights;
  std::unique_ptr<NNOptRtModel, void (*)(NNOptRtModel *)> kernels{
      nullptr, nnoptRtDestroyModel};
};

/// What one thread needs to run a program, which must outlive it.
class Caller {
public:
  explicit Caller(const Program &program);

  /// Stores the time of each layer in `layerSeconds`, unless that is null.
  void run(const void *const *inputs, size_t numInputs, void *const *outputs,
           size_t numOutputs, double *layerSeconds = nullptr);

private:
  const Program &program;
  std::unique_ptr<NNOptRtContext, void (*)(NNOptRtContext *)> context{
      nullptr, nnoptRtDestroyContext};
  std::vector<const void *> buffers;
};

} // namespace nnopt::runtime

#endif // NNOPT_RUNTIME_CORE_PROGRAM_PROGRAM_H

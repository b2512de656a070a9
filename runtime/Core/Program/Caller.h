//===- Caller.h - Runs a program ------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_RUNTIME_CORE_PROGRAM_CALLER_H
#define NNOPT_RUNTIME_CORE_PROGRAM_CALLER_H

#include "Core/Errors.h"
#include "Core/Pages.h"
#include "Core/Program/Program.h"

#include <optional>

namespace nnopt::runtime {

/// Thrown if a call needs a variant that the program lacks.
struct BrokenAssumption : Failure {
  using Failure::Failure;
};

/// What one thread needs to run a program, which must outlive it.
class Caller {
public:
  explicit Caller(const Program &program);

  /// As nnoptRtRun. Stores the time of each layer in `layerSeconds`, unless
  /// that is null.
  void run(const void *const *inputs, size_t numInputs, void *const *outputs,
           size_t numOutputs, std::vector<double> *layerSeconds = nullptr);

  /// As nnoptRtRunSized.
  void run(const NNOptRtTensor *inputs, size_t numInputs,
           NNOptRtTensor *outputs, size_t numOutputs,
           const NNOptRtRunOptions &options,
           std::vector<double> *layerSeconds = nullptr);

  /// Which variant served the latest profiled run, and the sizes that it noted.
  size_t profiledVariant = 0;
  std::vector<int64_t> notedSizes;

private:
  /// The state for one variant, which is made when it first runs.
  struct Instance {
    std::unique_ptr<NNOptRtContext, void (*)(NNOptRtContext *)> context{
        nullptr, nnoptRtDestroyContext};
    std::vector<void *> buffers;
    /// For each output, or null.
    std::vector<const NNOptRtExtension *> extensions;
    std::vector<bool> isInputExtended;
  };

  Instance &getInstance();
  void checkCounts(size_t numInputs, size_t numOutputs) const;
  void checkCapacity(size_t input) const;
  void runVariants(std::vector<double> *layerSeconds);
  /// Returns false if the variant's assumptions do not hold.
  bool tryVariant(std::vector<double> *layerSeconds);
  void *getDenseInput(size_t input, std::vector<Pages> &temporaries);

  /// These return false if there is no memory.
  bool allocate(size_t output, size_t bytes);
  bool allocateDense(size_t output, const int64_t *shape, size_t bytes);
  bool extend(size_t output, const int64_t *shape, NNOptRtExtension extension);
  std::string describeShortage(size_t output) const;
  std::string describeFailure() const;
  static NNOptRtStatus provideOutput(void *self, int64_t output,
                                     const int64_t *shape, size_t bytes,
                                     NNOptRtAllocation *allocation) noexcept;

  const Program &program;
  const Manifest &manifest = program.manifest;
  std::vector<Instance> instances;
  std::vector<NNOptRtOutputType> outputTypes;
  /// For each input, how an output extends it, or null.
  std::vector<const NNOptRtExtension *> inputExtensions;
  /// The tensors of a run that is given only buffers.
  std::vector<NNOptRtTensor> fixedInputs, fixedOutputs;

  // These describe the run that is in progress.
  size_t variant = 0;
  const NNOptRtTensor *inputs = nullptr;
  NNOptRtTensor *outputs = nullptr;
  NNOptRtRunOptions options = {};
  std::vector<const int64_t *> inputShapes;
  std::vector<void *> allocated;
  /// The output that the allocator has refused.
  std::optional<size_t> refused;
};

} // namespace nnopt::runtime

#endif // NNOPT_RUNTIME_CORE_PROGRAM_CALLER_H

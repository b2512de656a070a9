//===- Call.h - Runs a model on arrays ------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_TOOLS_NNOPT_RUN_CALL_H
#define NNOPT_TOOLS_NNOPT_RUN_CALL_H

#include "Array.h"

namespace mlir::nnopt {

/// A model with its inputs, which can be run again and again.
class Call {
public:
  /// `executable` and `inputs` must outlive the call.
  static llvm::Expected<Call> create(const Executable &executable,
                                     ArrayRef<Array> inputs);

  /// Stores the time of each layer in `layerSeconds`, unless that is null.
  llvm::Error run(std::vector<double> *layerSeconds = nullptr);

  /// Returns those of the latest profiled run.
  std::vector<Layer> getLayers() const { return context.getLayers(); }

  /// Returns those of the latest run, which must have succeeded.
  std::vector<Array> takeOutputs();

private:
  Call(const Executable &executable, Executable::Context context)
      : specs(executable.getOutputs()), context(std::move(context)),
        outputs(specs.size()), arrays(specs.size()) {}

  ArrayRef<TensorSpec> specs;
  Executable::Context context;
  std::vector<NNOptRtTensor> inputs, outputs;
  std::vector<std::optional<Array>> arrays;
};

} // namespace mlir::nnopt

#endif // NNOPT_TOOLS_NNOPT_RUN_CALL_H

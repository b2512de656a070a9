//===- Stages.h - The order of the passes ---------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_PIPELINES_STAGES_H
#define NNOPT_LIB_PIPELINES_STAGES_H

#include "nnopt/Compiler/Options.h"

#include "mlir/Pass/PassManager.h"

namespace mlir::nnopt {

/// A compilation's options, with the switches that its level implies. The
/// textual pipelines can set those one by one.
struct Settings : CompileOptions {
  explicit Settings(const CompileOptions &options = {});

  /// Checks the names in `kernels`, `precision` and `disabled`.
  LogicalResult verify(MLIRContext *context) const;
  bool uses(StringRef optimization) const;

  std::string target = "dnnl";
  bool allowTF32 = false;
  bool useDNNL, vectorize, fuseElementwise;
  /// Whether native kernels compete with oneDNN's on cost.
  bool comparesKernels;
};

/// From `nn` to `nn`.
void addOptimization(OpPassManager &pm, const Settings &settings);
/// From statically shaped `nn` to the LLVM dialect.
void addLowering(OpPassManager &pm, const Settings &settings);

} // namespace mlir::nnopt

#endif // NNOPT_LIB_PIPELINES_STAGES_H

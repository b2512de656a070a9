//===- ONNXPipeline.h - The rewrites that suit an export ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_PIPELINES_EXPORT_ONNXPIPELINE_H
#define NNOPT_LIB_PIPELINES_EXPORT_ONNXPIPELINE_H

#include "mlir/Pass/PassManager.h"

namespace mlir::nnopt {

/// Adds `nn-optimize-for-onnx`: the rewrites that leave a graph shorter in any
/// runtime, and that keep its types and its quantisation.
void addONNXOptimization(OpPassManager &pm);

void registerONNXPipeline();

} // namespace mlir::nnopt

#endif // NNOPT_LIB_PIPELINES_EXPORT_ONNXPIPELINE_H

//===- ONNXPipeline.cpp - The rewrites that suit an export ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Pipelines/Export/ONNXPipeline.h"

#include "Transforms/Export/PinFormats.h"
#include "nnopt/Transforms/Passes.h"

#include "mlir/Pass/PassRegistry.h"

using namespace mlir;
using namespace mlir::nn;

void mlir::nnopt::addONNXOptimization(OpPassManager &pm) {
  pm.addPass(createResolveSizesPass());
  pm.addPass(createPinChannelsFirstPass());
  pm.addPass(createRemoveIdentitiesPass());
  pm.addPass(createRaisePass());
  pm.addPass(createFoldConstantsPass());
  pm.addPass(createFoldAffinePass());
  // Moving the transposes leaves reshapes that may merge or change nothing.
  pm.addPass(createFoldConstantsPass());
  pm.addPass(createRemoveIdentitiesPass());
}

void mlir::nnopt::registerONNXPipeline() {
  registerPass(createPinChannelsFirstPass);
  PassPipelineRegistration<>("nn-optimize-for-onnx",
                             "Simplifies a graph for an export to ONNX",
                             addONNXOptimization);
}

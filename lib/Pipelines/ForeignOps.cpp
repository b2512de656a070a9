//===- ForeignOps.cpp - The passes for other compilers' IR ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Pipelines/ForeignOps.h"

#include "nnopt/Conversion/Passes.h"
#include "nnopt/Transforms/Passes.h"

#include "mlir/Dialect/Linalg/Passes.h"
#include "mlir/Dialect/Tosa/Transforms/Passes.h"
#include "mlir/Pass/PassRegistry.h"

using namespace mlir;
using namespace mlir::nn;

void mlir::nnopt::addForeignLowering(OpPassManager &pm, bool convertToNN,
                                     bool explain) {
  pm.addNestedPass<func::FuncOp>(tosa::createTosaInferShapesPass());
  if (convertToNN)
    pm.addPass(createConvertTosaToNNPass({explain}));
  pm.addPass(createLowerTosaPass());
  pm.addPass(createPropagateShapesPass());
  pm.addPass(createConvertElementwiseToLinalgPass());
  if (convertToNN)
    pm.addPass(createConvertLinalgToNNPass({explain}));
  pm.addPass(createDecomposeLinalgPass());
  pm.addPass(createPrepareControlFlowPass());
  pm.addPass(createInferShapesPass());
  pm.addPass(createCheckOperandsPass());
  pm.addPass(createVerifyStagePass({"imported"}));
}

namespace {
struct ForeignOptions : PassPipelineOptions<ForeignOptions> {
  Option<bool> convertToNN{
      *this, "convert-to-nn",
      llvm::cl::desc("Make nn ops of those that nn can express"),
      llvm::cl::init(true)};
  Option<bool> explain{
      *this, "explain",
      llvm::cl::desc("Say why each op that does not become one stays")};
};
} // namespace

void mlir::nnopt::registerForeignPipeline() {
  PassPipelineRegistration<ForeignOptions>(
      "nn-lower-foreign-ops",
      "Prepares TOSA, linalg and scf for nn-lower-to-llvm",
      [](OpPassManager &pm, const ForeignOptions &options) {
        addForeignLowering(pm, options.convertToNN, options.explain);
      });
}

//===- PropagateShapes.cpp - Static sizes through any dialect -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "nnopt/Transforms/Passes.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/Passes.h"

namespace mlir::nn {
#define GEN_PASS_DEF_PROPAGATESHAPESPASS
#include "nnopt/Transforms/Passes.h.inc"
} // namespace mlir::nn

using namespace mlir;

static int64_t countDynamicResults(ModuleOp module) {
  int64_t count = 0;
  module.walk([&](Operation *op) {
    count += llvm::count_if(op->getResultTypes(), [](Type type) {
      return isa<TensorType>(type) && !cast<TensorType>(type).hasStaticShape();
    });
  });
  return count;
}

namespace {
struct PropagateShapes : nn::impl::PropagateShapesPassBase<PropagateShapes> {
  void runOnOperation() override {
    OpPassManager round(ModuleOp::getOperationName());
    // Inference alone may only swap a dynamic result for a cast, which the
    // canonicaliser must see within the same round.
    round.addPass(nn::createInferShapesPass());
    round.addPass(createCanonicalizerPass());
    round.addPass(nn::createInferShapesPass());
    // This ends, since it goes on only while the count falls.
    int64_t before = INT64_MAX, left = countDynamicResults(getOperation());
    while (left > 0 && left < before) {
      if (failed(runPipeline(round, getOperation())))
        return signalPassFailure();
      before = std::exchange(left, countDynamicResults(getOperation()));
    }
  }
};
} // namespace

//===- AssumeSizes.cpp - Removes broadcasts that rarely repeat ------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Dialect/NN/Inference.h"
#include "Transforms/Simplify/ResolveSizes.h"
#include "nnopt/Transforms/Passes.h"

namespace mlir::nn {
#define GEN_PASS_DEF_ASSUMESIZESPASS
#include "nnopt/Transforms/Passes.h.inc"
} // namespace mlir::nn

using namespace mlir;
using namespace mlir::nn;

/// An outer product, as of positions and frequencies, is as cheap as the inputs
/// that it is made from, and as likely to be shared by a whole batch.
static bool isLayer(Operation *op) {
  if (auto matmul = dyn_cast<MatmulOp>(op))
    return matmul.getLhs()
               .getType()
               .getShape()
               .end()[matmul.getTransposeLhs() ? -2 : -1] != 1;
  return isa<AttentionOp, ConvOp, ConvTransposeOp, FusedConvOp, FusedMatmulOp>(
      op);
}

static void assumeSizes(func::FuncOp func) {
  SizeAnalysis sizes(func);
  DenseSet<Operation *> afterLayers;
  auto followsLayer = [&](Value value) {
    return afterLayers.contains(value.getDefiningOp());
  };
  for (Operation &op : func.front()) {
    if (!isSizeOp(&op) &&
        (isLayer(&op) || llvm::any_of(op.getOperands(), followsLayer)))
      afterLayers.insert(&op);
    auto broadcast = dyn_cast<BroadcastOp>(op);
    if (!broadcast || !followsLayer(broadcast.getInput()))
      continue;
    OpBuilder builder(broadcast);
    SizeVector input = sizes.getShape(broadcast.getInput());
    SizeVector output = sizes.getShape(broadcast);
    for (auto [given, size] :
         llvm::zip(llvm::reverse(input), llvm::reverse(output)))
      if (!given.simplify().isStatic())
        sizes.assume(builder, op.getLoc(), Demand::equal(given, size));
  }
}

namespace {
struct AssumeSizes : nn::impl::AssumeSizesPassBase<AssumeSizes> {
  void runOnOperation() override {
    getOperation()->walk([&](func::FuncOp func) {
      if (func.isExternal())
        return;
      // What every call must meet comes first, so that it is not assumed.
      if (failed(checkSizes(func)))
        return signalPassFailure();
      assumeSizes(func);
      if (failed(resolveSizes(func)))
        signalPassFailure();
    });
  }
};
} // namespace

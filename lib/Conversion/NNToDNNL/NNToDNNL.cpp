//===- NNToDNNL.cpp - The convert-nn-to-dnnl pass -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/NNToDNNL/Patterns.h"
#include "nnopt/Conversion/Passes.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

namespace mlir::nn {
#define GEN_PASS_DEF_CONVERTNNTODNNLPASS
#include "nnopt/Conversion/Passes.h.inc"
} // namespace mlir::nn

using namespace mlir;
using namespace mlir::nn;

namespace {
struct ConvertNNToDNNL : nn::impl::ConvertNNToDNNLPassBase<ConvertNNToDNNL> {
  using Base::Base;

  void runOnOperation() override {
    if (strictMath)
      getOperation()->walk([&](FunctionOpInterface function) {
        function->setDiscardableAttr(kKeepNaNAttrName,
                                     UnitAttr::get(&getContext()));
      });
    // These look at their neighbours, or leave pieces that can join a chain, so
    // they go first.
    PatternRewriter rewriter(&getContext());
    SmallVector<Operation *> ops;
    getOperation()->walk([&](Operation *op) {
      if (isa<AttentionOp, BatchNormOp, LayerNormOp, RmsNormOp>(op))
        ops.push_back(op);
    });
    for (Operation *op : ops) {
      auto batchNorm = dyn_cast<BatchNormOp>(op);
      if (!batchNorm)
        to_dnnl::convertTransformerOp(op, rewriter);
      else if (!batchNorm.isTraining() && hasF32Types(op))
        to_dnnl::expandBatchNorm(batchNorm, rewriter);
    }
    if (nativeKernels)
      to_dnnl::shareConcatPrefixes(getOperation());

    RewritePatternSet patterns(&getContext());
    to_dnnl::populateNativePatterns(patterns, nativeKernels);
    to_dnnl::populateWeightedPatterns(patterns);
    to_dnnl::populateReductionPatterns(patterns, nativeKernels);
    to_dnnl::populateNormalizationPatterns(patterns);
    to_dnnl::populateMovementPatterns(patterns);
    to_dnnl::populateElementwisePatterns(patterns, chainElementwise);
    // Top down, so that a chain is met at its head.
    GreedyRewriteConfig config;
    config.setUseTopDownTraversal()
        .setRegionSimplificationLevel(GreedySimplifyRegionLevel::Disabled)
        .enableFolding(false)
        .enableConstantCSE(false);
    if (failed(
            applyPatternsGreedily(getOperation(), std::move(patterns), config)))
      signalPassFailure();
  }
};
} // namespace

//===- NNToDNNL.cpp - The convert-nn-to-dnnl pass -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/NNToDNNL/Patterns.h"
#include "nnopt/Conversion/Passes.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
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
    // First, so that the pieces can join the chains around them.
    IRRewriter rewriter(&getContext());
    getOperation()->walk([&](BatchNormOp op) {
      if (!op.isTraining() && hasF32Types(op))
        to_dnnl::expandBatchNorm(op, rewriter);
    });

    RewritePatternSet patterns(&getContext());
    to_dnnl::populateWeightedPatterns(patterns);
    to_dnnl::populateReductionPatterns(patterns);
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

//===- Raise.cpp - Reassembles ops that came in pieces --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Transforms/Raise/Patterns.h"
#include "Transforms/Simplify/Patterns.h"
#include "nnopt/Dialect/NN/NNDialect.h"
#include "nnopt/Transforms/Passes.h"

namespace mlir::nn {
#define GEN_PASS_DEF_RAISEPASS
#include "nnopt/Transforms/Passes.h.inc"
} // namespace mlir::nn

using namespace mlir;
using namespace mlir::nn;

namespace {
struct RaisePass : nn::impl::RaisePassBase<RaisePass> {
  using Base::Base;

  void runOnOperation() override {
    Explainer explainer(explain);
    RewritePatternSet patterns(&getContext());
    populateRaisePatterns(patterns, explainer);
    if (failed(applyAndExplain(getOperation(), std::move(patterns), explainer)))
      signalPassFailure();
  }
};
} // namespace

void nn::populateRaisePatterns(RewritePatternSet &patterns,
                               Explainer &explainer) {
  populateActivationPatterns(patterns, explainer);
  populateAttentionPatterns(patterns, explainer);
  populateBatchNormPatterns(patterns, explainer);
  populateLayerNormPatterns(patterns, explainer);
  populateSoftmaxPatterns(patterns, explainer);
}

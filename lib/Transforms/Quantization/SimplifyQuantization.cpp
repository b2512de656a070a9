//===- SimplifyQuantization.cpp - The pass --------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Transforms/Simplify/Patterns.h"
#include "nnopt/Dialect/NN/NNDialect.h"
#include "nnopt/Transforms/Passes.h"

namespace mlir::nn {
#define GEN_PASS_DEF_SIMPLIFYQUANTIZATIONPASS
#include "nnopt/Transforms/Passes.h.inc"
} // namespace mlir::nn

using namespace mlir;
using namespace mlir::nn;

namespace {
struct SimplifyQuantizationPass
    : nn::impl::SimplifyQuantizationPassBase<SimplifyQuantizationPass> {
  using Base::Base;

  void runOnOperation() override {
    Explainer explainer(explain);
    RewritePatternSet patterns(&getContext());
    populateFoldConstantsPatterns(patterns, explainer);
    if (failed(applyAndExplain(getOperation(), std::move(patterns), explainer)))
      signalPassFailure();
  }
};
} // namespace

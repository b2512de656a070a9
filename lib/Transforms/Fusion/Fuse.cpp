//===- Fuse.cpp - The nn-fuse pass ----------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Transforms/Fusion/Patterns.h"
#include "nnopt/Dialect/NN/NNDialect.h"
#include "nnopt/Transforms/Passes.h"

namespace mlir::nn {
#define GEN_PASS_DEF_FUSEPASS
#include "nnopt/Transforms/Passes.h.inc"
} // namespace mlir::nn

using namespace mlir;
using namespace mlir::nn;

namespace {
struct FusePass : nn::impl::FusePassBase<FusePass> {
  using Base::Base;

  void runOnOperation() override {
    FailureOr<Devices> listed =
        Devices::parseOrInherit(*devices, getOperation());
    if (failed(listed))
      return signalPassFailure();
    std::unique_ptr<Target> target = Target::create(*listed);
    Explainer explainer(explain, explainDeclined);
    RewritePatternSet patterns(&getContext());
    populateEpiloguePatterns(patterns, getOperation(), *target, explainer);
    populateEarlyPoolingPatterns(patterns, explainer);
    populateEarlySlicingPatterns(patterns, explainer);
    populateBiasGradPatterns(patterns, explainer);
    populateProjectionPatterns(patterns, explainer);
    populateReshapeHoistingPatterns(patterns, *target, explainer);
    populateGroupedQueryPatterns(patterns, explainer);
    populateRoundTripPatterns(patterns, explainer);
    if (!listed->hasGPU()) {
      populateIdleTapPatterns(patterns, explainer);
      populateImageNormPatterns(patterns, explainer);
      populateRotaryPatterns(patterns, explainer);
      populateUpsamplingPatterns(patterns, explainer);
    }
    if (failed(applyAndExplain(getOperation(), std::move(patterns), explainer)))
      return signalPassFailure();

    Explainer sharing(explain);
    sharing.count("repeated ops shared", shareEqualOps(getOperation()));
    sharing.report(getOperation());
  }
};
} // namespace

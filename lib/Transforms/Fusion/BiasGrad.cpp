//===- BiasGrad.cpp - Merges bias and filter gradients --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Transforms/Fusion/Patterns.h"
#include "Transforms/Simplify/Merging.h"

using namespace mlir;
using namespace mlir::nn;

/// Returns the last op in front of which both gradients can be delivered.
static Operation *findDeadline(ConvFilterGradOp filterGrad,
                               BiasGradOp biasGrad) {
  Operation *deadline = filterGrad;
  for (Operation *user : biasGrad->getUsers()) {
    Operation *local = biasGrad->getBlock()->findAncestorOpInBlock(*user);
    if (local && local->isBeforeInBlock(deadline))
      deadline = local;
  }
  return deadline;
}

static Obstacle checkGradients(ConvFilterGradOp filterGrad,
                               BiasGradOp biasGrad) {
  if (filterGrad.getDataFormat() != biasGrad.getDataFormat())
    return "their data formats differ";
  if (Obstacle obstacle = checkSamePlace(filterGrad, biasGrad))
    return obstacle;
  Operation *source = filterGrad.getInput().getDefiningOp();
  if (source && source->getBlock() == filterGrad->getBlock() &&
      !source->isBeforeInBlock(findDeadline(filterGrad, biasGrad)))
    return "its result is needed before the convolution's input exists";
  return std::nullopt;
}

static void merge(RewriterBase &rewriter, ConvFilterGradOp filterGrad,
                  BiasGradOp biasGrad) {
  ConvFilterGradOp::Properties properties = filterGrad.getProperties();
  properties.with_bias = rewriter.getUnitAttr();
  OperationState state(fuseLocations({biasGrad, filterGrad}),
                       filterGrad->getName(), filterGrad->getOperands(),
                       {filterGrad.getOutput().getType(), biasGrad.getType()},
                       filterGrad->getDiscardableAttrDictionary().getValue());
  if (filterGrad->isBeforeInBlock(biasGrad))
    state.location = fuseLocations({filterGrad, biasGrad});
  state.useProperties(properties);
  rewriter.setInsertionPoint(findDeadline(filterGrad, biasGrad));
  Operation *merged = rewriter.create(state);
  rewriter.replaceOp(filterGrad, merged->getResult(0));
  rewriter.replaceOp(biasGrad, merged->getResult(1));
}

namespace {
struct MergeBiasGrad : ExplainedPattern<BiasGradOp> {
  using ExplainedPattern::ExplainedPattern;

  LogicalResult rewrite(BiasGradOp op,
                        PatternRewriter &rewriter) const override {
    explainer.forget(op);
    std::string miss;
    for (Operation *user : op.getGrad().getUsers()) {
      auto filterGrad = dyn_cast<ConvFilterGradOp>(user);
      if (!filterGrad || filterGrad.getGrad() != op.getGrad() ||
          filterGrad.getWithBias())
        continue;
      if (Obstacle obstacle = checkGradients(filterGrad, op)) {
        miss = describeMiss(op, "merged with", filterGrad, *obstacle);
        continue;
      }
      merge(rewriter, filterGrad, op);
      explainer.count("bias gradients merged");
      return success();
    }
    return miss.empty() ? failure() : explainer.decline(op, miss);
  }
};
} // namespace

void nn::populateBiasGradPatterns(RewritePatternSet &patterns,
                                  Explainer &explainer) {
  patterns.add<MergeBiasGrad>(patterns.getContext(), explainer);
}

//===- SetInferenceMode.cpp - Leaves training mode ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Transforms/Simplify/Merging.h"
#include "nnopt/Transforms/Passes.h"

#include "llvm/ADT/TypeSwitch.h"

namespace mlir::nn {
#define GEN_PASS_DEF_SETINFERENCEMODEPASS
#include "nnopt/Transforms/Passes.h.inc"
} // namespace mlir::nn

using namespace mlir;
using namespace mlir::nn;

static bool isInTrainingMode(Operation *op) {
  return TypeSwitch<Operation *, bool>(op)
      .Case<BatchNormOp, DropoutOp, LrnOp>(
          [](auto op) { return op.getMode() == Mode::Training; })
      .Default(false);
}

static bool isGradient(Operation *op) {
  return isa<AvgPoolGradOp, BatchNormGradOp, BiasGradOp, ConvFilterGradOp,
             ConvInputGradOp, LrnGradOp, MaxPoolGradOp, ReluGradOp>(op);
}

/// Fails if the result of an op in training mode reaches a gradient op, which
/// would then no longer be the gradient of what the function computes.
static LogicalResult verifyNoGradientDepends(Operation *root) {
  // Pairs of an op and the training op that it depends on.
  SmallVector<std::pair<Operation *, Operation *>> reached;
  DenseSet<Operation *> seen;
  auto reach = [&](Operation *op, Operation *source) {
    if (seen.insert(op).second)
      reached.emplace_back(op, source);
  };
  root->walk([&](Operation *op) {
    if (isInTrainingMode(op))
      reach(op, op);
  });
  for (size_t next = 0; next < reached.size(); ++next) {
    auto [op, source] = reached[next];
    if (isGradient(op))
      return emitError(op->getLoc()) << "cannot switch " << getNodeName(source)
                                     << " to inference: the gradient "
                                     << getNodeName(op) << " depends on it";
    for (Operation *user : op->getUsers())
      reach(user->hasTrait<OpTrait::IsTerminator>() ? user->getParentOp()
                                                    : user,
            source);
  }
  return success();
}

namespace {
template <typename Op>
struct SwitchMode : ExplainedPattern<Op> {
  using ExplainedPattern<Op>::ExplainedPattern;

  LogicalResult rewrite(Op op, PatternRewriter &rewriter) const override {
    if (op.getMode() == Mode::Always)
      return this->explainer.decline(
          op, getNodeName(op) + " not switched: its mode is 'always'");
    if (op.getMode() != Mode::Training)
      return failure();
    rewriter.modifyOpInPlace(op, [&] { op.setMode(Mode::Inference); });
    this->explainer.count("ops switched to inference");
    return success();
  }
};

struct SwitchBatchNorm : ExplainedPattern<BatchNormOp> {
  using ExplainedPattern::ExplainedPattern;

  LogicalResult rewrite(BatchNormOp op,
                        PatternRewriter &rewriter) const override {
    if (!op.isTraining())
      return failure();
    Value given[] = {op.getMean(), op.getVariance()};
    for (auto [index, statistic] : llvm::enumerate(op.getStatistics()))
      forwardValue(rewriter, statistic, given[index % 2]);

    BatchNormOp::Properties properties = op.getProperties();
    properties.mode = ModeAttr::get(getContext(), Mode::Inference);
    OperationState state(op.getLoc(), op->getName(), op->getOperands(),
                         op.getOutput().getType(),
                         op->getDiscardableAttrDictionary().getValue());
    state.useProperties(properties);
    rewriter.replaceAllUsesWith(op.getOutput(),
                                rewriter.create(state)->getResult(0));
    rewriter.eraseOp(op);
    explainer.count("ops switched to inference");
    return success();
  }
};

struct SetInferenceModePass
    : nn::impl::SetInferenceModePassBase<SetInferenceModePass> {
  using Base::Base;

  void runOnOperation() override {
    Explainer explainer(explain);
    RewritePatternSet patterns(&getContext());
    patterns.add<SwitchBatchNorm, SwitchMode<DropoutOp>, SwitchMode<LrnOp>>(
        &getContext(), explainer);
    if (failed(verifyNoGradientDepends(getOperation())) ||
        failed(applyAndExplain(getOperation(), std::move(patterns), explainer)))
      signalPassFailure();
  }
};
} // namespace

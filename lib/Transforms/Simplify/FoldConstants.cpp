//===- FoldConstants.cpp - Evaluates ops on constants ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Dialect/NN/Evaluate.h"
#include "Dialect/NN/Inference.h"
#include "Transforms/Simplify/Merging.h"
#include "Transforms/Simplify/Patterns.h"
#include "nnopt/Transforms/Passes.h"

namespace mlir::nn {
#define GEN_PASS_DEF_FOLDCONSTANTSPASS
#include "nnopt/Transforms/Passes.h.inc"
} // namespace mlir::nn

using namespace mlir;
using namespace mlir::nn;

/// Returns what is amiss with the results of an op that has only constant
/// operands and yet was not evaluated.
static Obstacle checkResults(Operation *op) {
  // Quantised weights are meant to stay as they are.
  if (isa<DequantizeOp, UnpackOp>(op))
    return std::nullopt;
  size_t storedBytes = 0;
  for (Value operand : op->getOperands()) {
    std::optional<ConstantData> data = ConstantData::match(operand);
    if (!data)
      return std::nullopt;
    storedBytes += data->getBytes().size();
  }
  for (Value result : op->getResults()) {
    RankedTensorType type = getTensorType(result);
    if (!type.hasStaticShape())
      return "its result is declared with a dynamic shape";
    if (getSizeInBytes(type) > std::max(storedBytes, kMinBlobBytes))
      return "it would grow " + std::to_string(storedBytes) +
             " bytes of constants to " + std::to_string(getSizeInBytes(type));
  }
  return std::nullopt;
}

namespace {
struct EvaluateOp : ExplainedPattern<Operation *> {
  using ExplainedPattern::ExplainedPattern;

  LogicalResult rewrite(Operation *op,
                        PatternRewriter &rewriter) const override {
    if (!isa_and_present<NNDialect>(op->getDialect()) || isa<ConstantOp>(op))
      return failure();
    FailureOr<SmallVector<ElementsAttr>> values = evaluate(op);
    if (failed(values)) {
      if (Obstacle obstacle = checkResults(op))
        return explainer.decline(op,
                                 getNodeName(op) + " not folded: " + *obstacle);
      return failure();
    }
    rewriter.replaceOp(
        op, llvm::map_to_vector(*values, [&](ElementsAttr value) {
          return Value(ConstantOp::create(rewriter, op->getLoc(), value));
        }));
    explainer.count("ops folded into constants");
    return success();
  }
};

/// Makes one op of two reshapes, or of two transposes.
template <typename Op>
struct ComposePair : ExplainedPattern<Op> {
  using ExplainedPattern<Op>::ExplainedPattern;

  LogicalResult rewrite(Op op, PatternRewriter &rewriter) const override {
    auto producer = op.getInput().template getDefiningOp<Op>();
    if (!producer)
      return failure();
    if (Obstacle obstacle = checkSamePlace(producer, op))
      return this->explainer.decline(
          op, describeMiss(producer, "merged with", op, *obstacle));
    if (failed(Op::canonicalize(op, rewriter)))
      return failure();
    this->explainer.count("pairs of reshapes or transposes merged");
    return success();
  }
};

struct FoldConstantsPass : nn::impl::FoldConstantsPassBase<FoldConstantsPass> {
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

void nn::populateFoldConstantsPatterns(RewritePatternSet &patterns,
                                       Explainer &explainer) {
  patterns.add<EvaluateOp, ComposePair<ReshapeOp>, ComposePair<TransposeOp>>(
      patterns.getContext(), explainer);
}

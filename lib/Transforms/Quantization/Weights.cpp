//===- Weights.cpp - Which weights stay integers --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Dialect/NN/Quantization.h"
#include "Target/CPU/IntegerLayer.h"
#include "Target/CPU/QuantizedWeights.h"
#include "Transforms/Quantization/Patterns.h"

using namespace mlir;
using namespace mlir::nn;

/// Returns whether the op that has this use of a dequantised constant is better
/// off with the integers.
static bool readsIntegers(OpOperand &use) {
  Operation *user = use.getOwner();
  return IntegerLayer::isOne(user) ||
         (use.getOperandNumber() == 1 && QuantizedWeights::match(user));
}

namespace {
struct ExpandWeights : ExplainedPattern<DequantizeOp> {
  using ExplainedPattern::ExplainedPattern;

  LogicalResult rewrite(DequantizeOp op,
                        PatternRewriter &rewriter) const override {
    ElementsAttr floats = llvm::all_of(op->getUses(), readsIntegers)
                              ? ElementsAttr()
                              : evaluateDequantize(op);
    if (!floats)
      return failure();
    Value constant = ConstantOp::create(rewriter, op.getLoc(), floats);
    if (constant.getType() != op.getType())
      constant =
          IdentityOp::create(rewriter, op.getLoc(), op.getType(), constant);
    rewriter.replaceUsesWithIf(op, constant, std::not_fn(readsIntegers));
    explainer.count("quantised constants made floats");
    return success();
  }
};
} // namespace

void nn::populateQuantizedWeightPatterns(RewritePatternSet &patterns,
                                         Explainer &explainer) {
  patterns.add<ExpandWeights>(patterns.getContext(), explainer);
}

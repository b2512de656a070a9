//===- Softmax.cpp - Raises softmax ---------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Dialect/NN/Inference.h"
#include "Transforms/Raise/Formula.h"
#include "Transforms/Raise/Patterns.h"

using namespace mlir;
using namespace mlir::nn;

static constexpr Symbol kExponential = Symbol::A;
static constexpr Symbol kSum = Symbol::B;
static constexpr Symbol kMaximum = Symbol::C;

static bool isReduction(Operation *op, ReduceKind kind) {
  auto reduce = dyn_cast_if_present<ReduceOp>(op);
  return reduce && reduce.getKind() == kind;
}

/// Starts a formula whose input is the operand of `exp`, less the subtraction
/// of its maximum along `axes`. That changes no softmax, and the op has its
/// own.
static Formula startBeforeMaximum(ExpOp exp, ArrayRef<int64_t> axes,
                                  SizeAnalysis &sizes) {
  for (Value value : getArithmeticBefore(exp.getInput())) {
    if (!isReduction(value.getDefiningOp(), ReduceKind::Max))
      continue;
    auto maximum = value.getDefiningOp<ReduceOp>();
    Formula formula(maximum.getInput(), sizes);
    formula.define(maximum, kMaximum);
    if (maximum.getAxes() == axes &&
        maximum.getInput().getType() == exp.getType() &&
        formula.areClose(formula.expand(exp.getInput()),
                         Polynomial(Symbol::Input) - kMaximum))
      return formula;
  }
  return {exp.getInput(), sizes};
}

namespace {
struct RaiseSoftmax : SizedPattern<ReduceOp> {
  using SizedPattern::SizedPattern;

  LogicalResult rewriteSized(ReduceOp sum, PatternRewriter &rewriter,
                             SizeAnalysis &sizes) const override {
    auto exp = sum.getInput().getDefiningOp<ExpOp>();
    if (!exp || sum.getKind() != ReduceKind::Sum)
      return failure();
    auto decline = [&](const Twine &reason) {
      return declineRaising(explainer, sum, "a softmax", reason);
    };
    Formula formula = startBeforeMaximum(exp, sum.getAxes(), sizes);
    formula.define(exp, kExponential);
    formula.define(sum, kSum);
    for (Operation *root : getArithmeticAfter(sum)) {
      if (!formula.areClose(formula.expand(root->getResult(0)),
                            Polynomial(kExponential) / kSum))
        continue;
      if (sum.getAxes().size() != 1)
        return decline("it does not sum along exactly one axis");
      if (Obstacle obstacle = formula.checkReplaceable(root))
        return decline(*obstacle);
      replacePieces(rewriter, formula.getPieces(root), [&](Location loc) {
        return SoftmaxOp::create(rewriter, loc, exp.getType(),
                                 formula.getInput(), sum.getAxes().front(),
                                 /*log=*/false)
            .getOutput();
      });
      explainer.count("softmaxes raised");
      return success();
    }
    return decline("the exponentials are not divided by their sum");
  }
};
} // namespace

void nn::populateSoftmaxPatterns(RewritePatternSet &patterns,
                                 Explainer &explainer) {
  patterns.add<RaiseSoftmax>(patterns.getContext(), explainer);
}

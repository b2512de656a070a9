//===- LayerNorm.cpp - Raises layer and RMS norms -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The match starts at the square root. Means are taken symbolically, so that
// mean((x - m)^2) and mean(x^2) - m^2 come to the same polynomial.
//
//===----------------------------------------------------------------------===//

#include "Dialect/NN/Builders.h"
#include "Dialect/NN/Inference.h"
#include "Transforms/Raise/Formula.h"
#include "Transforms/Raise/Patterns.h"
#include "Transforms/Simplify/Broadcast.h"

using namespace mlir;
using namespace mlir::nn;

static constexpr Symbol kMean = Symbol::A;
static constexpr Symbol kMeanSquare = Symbol::B;
static constexpr Symbol kDeviation = Symbol::C;

static Polynomial getVariance() {
  return kMeanSquare - Polynomial(kMean).pow(2);
}

//===----------------------------------------------------------------------===//
// Statistics
//===----------------------------------------------------------------------===//

/// Returns 1 for a square root, -1 for its reciprocal, and 0 for any other op.
static int getPowerOfRoot(Operation *op) {
  if (auto pow = dyn_cast<PowOp>(op)) {
    std::optional<double> exponent = matchUniformConstant(pow.getRhs());
    return (exponent == 0.5) - (exponent == -0.5);
  }
  return isa<SqrtOp>(op) - isa<RsqrtOp>(op);
}

/// Returns the value that `op` bounds below by zero, or null.
static Value matchClampAtZero(Operation *op) {
  if (isa<ReluOp>(op))
    return op->getOperand(0);
  if (isa<MaxOp>(op))
    for (Value bound : op->getOperands())
      if (matchUniformConstant(bound) == 0.0)
        return getOtherOperand(op, bound);
  return {};
}

static Polynomial takeMean(const Polynomial &polynomial) {
  Polynomial mean = polynomial.isKnown() ? 0.0 : polynomial;
  for (Polynomial::Term term : polynomial.getTerms()) {
    int power = std::exchange(term[Symbol::Input], 0);
    if (term.parameter || power < 0 || power > 2)
      return Polynomial::getUnknown();
    if (power > 0)
      ++term[power == 1 ? kMean : kMeanSquare];
    mean = mean + term;
  }
  return mean;
}

/// Extends a formula to the statistics of a tensor of `rank` along `axes`.
static Formula::Extension getStatistics(ArrayRef<int64_t> axes, int64_t rank) {
  return [axes, rank](Operation *op, const Polynomial &operand) {
    // Only rounding makes a variance negative, and the raised op has no need.
    if (matchClampAtZero(op) && operand.isCloseTo(getVariance(), 1e-6))
      return operand;
    auto reduce = dyn_cast<ReduceOp>(op);
    if (!reduce || reduce.getAxes() != axes ||
        reduce.getType().getRank() != rank)
      return Polynomial::getUnknown();
    if (reduce.getKind() == ReduceKind::Mean)
      return takeMean(operand);
    RankedTensorType type = reduce.getInput().getType();
    double count = 1;
    for (int64_t axis : axes)
      count *= type.isDynamicDim(axis)
                   ? NAN
                   : static_cast<double>(type.getDimSize(axis));
    return reduce.getKind() == ReduceKind::Sum ? count * takeMean(operand)
                                               : Polynomial::getUnknown();
  };
}

/// Returns the values that `reduce` may take the spread of, likeliest first.
static SmallVector<Value, 2> getSquaredValues(ReduceOp reduce) {
  Operation *square = reduce.getInput().getDefiningOp();
  if (!isa_and_present<MulOp, PowOp>(square) ||
      (square->getOperand(0) != square->getOperand(1) &&
       matchUniformConstant(square->getOperand(1)) != 2.0))
    return {};
  Value base = square->getOperand(0);
  if (auto centered = base.getDefiningOp<SubOp>())
    return {centered.getLhs(), base};
  return {base};
}

//===----------------------------------------------------------------------===//
// The whole formula
//===----------------------------------------------------------------------===//

/// Returns whether `value` varies only along the dimensions of `input` from
/// `axis` on.
static bool isParameterOf(Value input, int64_t axis, Value value) {
  return !broadcastsUp(input, value) &&
         llvm::all_of(getVaryingAxes(value, getTensorType(input).getRank()),
                      [&](int64_t varying) { return varying >= axis; });
}

static Value dropLeadingDims(RewriterBase &rewriter, Location loc, Value value,
                             int64_t rank) {
  int64_t present = getTensorType(value).getRank();
  return createUnitReshape(rewriter, loc, value,
                           llvm::to_vector(llvm::seq(
                               std::max<int64_t>(present - rank, 0), present)));
}

namespace {
/// A square root of a tensor's statistics, which may be part of a norm.
class LayerNormMatch {
public:
  LayerNormMatch(Value input, ArrayRef<int64_t> axes, SizeAnalysis &sizes)
      : formula(input, sizes,
                getStatistics(axes, getTensorType(input).getRank())),
        axes(axes) {}

  /// Returns whether `radical` takes the root of a variance or a mean square.
  bool matchRadicand(Operation *radical);
  /// Finds the op that completes the norm, and checks all of it.
  Obstacle analyze(Operation *radical);
  void replace(RewriterBase &rewriter);

  bool isCentered() const { return centered; }

private:
  bool matchRoot(Operation *op);
  Obstacle checkParameter(const Polynomial &parameter) const;
  Value createParameter(RewriterBase &rewriter, Location loc,
                        const Polynomial &parameter, double neutral) const;

  Formula formula;
  ArrayRef<int64_t> axes;
  bool centered = false;
  Polynomial epsilon, gamma, beta;
  Operation *root = nullptr;
};
} // namespace

bool LayerNormMatch::matchRadicand(Operation *radical) {
  Polynomial radicand = formula.expand(radical->getOperand(0));
  epsilon = radicand.getFactorOf(1.0);
  centered = formula.areClose(radicand, getVariance() + epsilon);
  return centered || formula.areClose(radicand, kMeanSquare + epsilon);
}

bool LayerNormMatch::matchRoot(Operation *op) {
  Polynomial x = Symbol::Input;
  Polynomial result = formula.expand(op->getResult(0));
  gamma = result.getFactorOf(x / kDeviation);
  beta = centered ? result.getFactorOf(1.0) : 0.0;
  return gamma.getTerms().size() == 1 &&
         formula.areClose(
             result, (centered ? x - kMean : x) / kDeviation * gamma + beta);
}

Obstacle LayerNormMatch::checkParameter(const Polynomial &parameter) const {
  if (parameter.getNumber())
    return std::nullopt;
  Value value = parameter.getTerms().front().parameter;
  if (!formula.areClose(parameter, Polynomial::getParameter(value)) ||
      !isParameterOf(formula.getInput(), axes.front(), value))
    return "its scale or bias is not one tensor along the normalised axes";
  return std::nullopt;
}

Obstacle LayerNormMatch::analyze(Operation *radical) {
  formula.define(radical->getResult(0),
                 Polynomial(kDeviation).pow(getPowerOfRoot(radical)));
  SmallVector<Operation *> roots = getArithmeticAfter(radical);
  auto *found =
      llvm::find_if(roots, [&](Operation *op) { return matchRoot(op); });
  if (found == roots.end())
    return centered ? "it does not divide its input less the mean"
                    : "it does not divide its input";
  root = *found;

  Value input = formula.getInput();
  if (axes.front() + static_cast<int64_t>(axes.size()) !=
      getTensorType(input).getRank())
    return "its axes are not the last ones";
  std::optional<double> number = epsilon.getNumber();
  if (!number || !fitsF32Attribute(*number, input))
    return "its epsilon is not one f32 constant";
  for (const Polynomial &parameter : {gamma, beta})
    if (Obstacle obstacle = checkParameter(parameter))
      return obstacle;
  return formula.checkReplaceable(root);
}

Value LayerNormMatch::createParameter(RewriterBase &rewriter, Location loc,
                                      const Polynomial &parameter,
                                      double neutral) const {
  std::optional<double> number = parameter.getNumber();
  if (!number)
    return dropLeadingDims(rewriter, loc,
                           parameter.getTerms().front().parameter,
                           static_cast<int64_t>(axes.size()));
  if (*number == neutral)
    return {};
  RankedTensorType type = getTensorType(formula.getInput());
  ArrayRef<int64_t> shape = type.getShape().take_back(axes.size());
  if (ShapedType::isDynamicShape(shape))
    shape = {};
  return createFloats(rewriter, loc, type.clone(shape), *number);
}

void LayerNormMatch::replace(RewriterBase &rewriter) {
  replacePieces(rewriter, formula.getPieces(root), [&](Location loc) -> Value {
    Value input = formula.getInput();
    Value scale = createParameter(rewriter, loc, gamma, 1);
    APFloat added(static_cast<float>(epsilon.getNumber().value_or(0)));
    if (!centered)
      return RmsNormOp::create(rewriter, loc, input.getType(), input, scale,
                               axes.front(), added);
    return LayerNormOp::create(rewriter, loc, input.getType(), input, scale,
                               createParameter(rewriter, loc, beta, 0),
                               axes.front(), added);
  });
}

//===----------------------------------------------------------------------===//
// Patterns
//===----------------------------------------------------------------------===//

namespace {
struct RaiseNorm : SizedPattern<Operation *> {
  using SizedPattern::SizedPattern;

  LogicalResult rewriteSized(Operation *radical, PatternRewriter &rewriter,
                             SizeAnalysis &sizes) const override {
    if (getPowerOfRoot(radical) == 0)
      return failure();
    bool hasSquares = false;
    for (Value value :
         getArithmeticBefore(radical->getOperand(0), [](Operation *op) {
           return static_cast<bool>(matchClampAtZero(op));
         })) {
      auto reduce = value.getDefiningOp<ReduceOp>();
      if (!reduce || reduce.getAxes().empty())
        continue;
      for (Value input : getSquaredValues(reduce)) {
        hasSquares = true;
        LayerNormMatch candidate(input, reduce.getAxes(), sizes);
        if (candidate.matchRadicand(radical))
          return raise(candidate, radical, rewriter);
      }
    }
    if (!hasSquares)
      return failure();
    return declineRaising(explainer, radical, "a norm",
                          "it is not the root of a variance or a mean square");
  }

  LogicalResult raise(LayerNormMatch &candidate, Operation *radical,
                      PatternRewriter &rewriter) const {
    bool centered = candidate.isCentered();
    if (Obstacle obstacle = candidate.analyze(radical))
      return declineRaising(explainer, radical,
                            centered ? "a layer norm" : "an RMS norm",
                            *obstacle);
    candidate.replace(rewriter);
    explainer.count(centered ? StringLiteral("layer norms raised")
                             : StringLiteral("RMS norms raised"));
    return success();
  }
};

/// Takes the multiplication or addition after a norm for a parameter it lacks.
template <typename Op>
struct AbsorbParameter : ExplainedPattern<Op> {
  using ExplainedPattern<Op>::ExplainedPattern;

  /// Returns the operand of `norm` that can do the work of `user`, if any.
  static std::optional<MutableOperandRange> getVacancy(Op norm,
                                                       Operation *user) {
    if constexpr (std::is_same_v<Op, LayerNormOp>) {
      if (norm.getBias())
        return std::nullopt;
      if (isa<AddOp>(user))
        return norm.getBiasMutable();
    }
    if (isa<MulOp>(user) && !norm.getScale())
      return norm.getScaleMutable();
    return std::nullopt;
  }

  LogicalResult rewrite(Op norm, PatternRewriter &rewriter) const override {
    if (!norm->hasOneUse())
      return failure();
    Operation *user = *norm->user_begin();
    if (!getVacancy(norm, user) || checkSamePlace(norm, user) ||
        user->getResult(0).getType() != norm.getType())
      return failure();
    Value parameter = getOtherOperand(user, norm);
    int64_t axis = norm.getAxis(), rank = norm.getType().getRank() - axis;
    // With a single row, a residual has the shape of a bias but for its rank.
    if (!isParameterOf(norm, axis, parameter) ||
        (getTensorType(parameter).getRank() > rank &&
         !ConstantData::match(parameter)))
      return failure();
    replaceChain(rewriter, {norm, user}, [&](Location loc) {
      Value operand = dropLeadingDims(rewriter, loc, parameter, rank);
      auto copy = cast<Op>(rewriter.clone(*norm));
      copy->setLoc(loc);
      if (std::optional<MutableOperandRange> vacancy = getVacancy(copy, user))
        vacancy->assign(operand);
      return copy.getOutput();
    });
    return success();
  }
};
} // namespace

void nn::populateLayerNormPatterns(RewritePatternSet &patterns,
                                   Explainer &explainer) {
  patterns
      .add<AbsorbParameter<LayerNormOp>, AbsorbParameter<RmsNormOp>, RaiseNorm>(
          patterns.getContext(), explainer);
}

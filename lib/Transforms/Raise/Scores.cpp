//===- Scores.cpp - What precedes attention's softmax ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Transforms/Raise/Scores.h"

#include "Dialect/NN/Builders.h"
#include "Dialect/NN/Inference.h"
#include "Transforms/Simplify/Broadcast.h"
#include "Transforms/Simplify/Reshapes.h"

#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

#include <cmath>

using namespace mlir;
using namespace mlir::nn;

/// Adding a score to a value this low leaves the value as it is, so adding the
/// value is the same as selecting it.
static constexpr double kAbsorbing = -1e30;
/// Beside any real score, one this low gets a weight of exactly zero.
static constexpr double kNegligible = -1e9;

//===----------------------------------------------------------------------===//
// Single ops
//===----------------------------------------------------------------------===//

std::optional<Scaling> Scaling::match(Operation *op) {
  if (!isa_and_present<DivOp, MulOp>(op))
    return std::nullopt;
  for (Value operand : op->getOperands().drop_front(isa<DivOp>(op))) {
    std::optional<double> number = matchUniformConstant(operand);
    Value data = getOtherOperand(op, operand);
    if (number && std::isnormal(*number) &&
        data.getType() == op->getResult(0).getType())
      return Scaling{data, isa<DivOp>(op) ? 1 / *number : *number};
  }
  return std::nullopt;
}

SizeVector nn::getBatch(Value value, SizeAnalysis &sizes) {
  SizeVector shape = sizes.getShape(value);
  shape.pop_back_n(2);
  return shape;
}

bool nn::keepsMatrices(Value from, Value to, SizeAnalysis &sizes) {
  SizeVector before = sizes.getShape(from), after = sizes.getShape(to);
  // Empty matrices could be reshaped into any number of them.
  return before.size() >= 2 &&
         ArrayRef(before).take_back(2) == ArrayRef(after).take_back(2) &&
         Size::product(getBatch(from, sizes)) ==
             Size::product(getBatch(to, sizes));
}

Value nn::createRebatched(RewriterBase &rewriter, SizeAnalysis &sizes,
                          Location loc, Value value, ArrayRef<Size> batch) {
  SizeVector own = sizes.getShape(value), shape(batch);
  shape.append(own.end() - 2, own.end());
  return createReshape(rewriter, sizes, loc, value, shape);
}

static Value stripBroadcasts(Value value) {
  while (auto broadcast = value.getDefiningOp<BroadcastOp>())
    value = broadcast.getInput();
  return value;
}

/// Returns whether `value` is a constant, or a choice of constants, with only
/// finite elements.
static bool isFinite(Value value) {
  value = stripBroadcasts(value);
  SmallVector<Value, 2> choices = {value};
  if (auto select = value.getDefiningOp<SelectOp>())
    choices = {select.getIfTrue(), select.getIfFalse()};
  return llvm::all_of(choices, [](Value choice) {
    if (std::optional<double> number = matchUniformConstant(choice))
      return std::isfinite(*number);
    std::optional<ConstantData> data = ConstantData::match(choice);
    return data && llvm::all_of(llvm::seq(data->size()), [&](int64_t i) {
             return std::isfinite(data->getFloat(i));
           });
  });
}

/// Returns the booleans that `value` holds as zeros and ones, or null.
static Value matchIndicator(Value value) {
  auto cast = stripBroadcasts(value).getDefiningOp<CastOp>();
  return cast && getElementTypeOrSelf(cast.getInput()).isInteger(1)
             ? cast.getInput()
             : Value();
}

bool nn::isZero(Value value) {
  auto product = stripBroadcasts(value).getDefiningOp<MulOp>();
  if (!product)
    return matchUniformConstant(value) == 0.0;
  return llvm::any_of(product->getOperands(), [&](Value operand) {
    Value other = getOtherOperand(product, operand);
    return matchUniformConstant(operand) == 0.0 &&
           (matchIndicator(other) || isFinite(other));
  });
}

static bool isNegationOf(Value negation, Value condition) {
  auto compare = negation.getDefiningOp<CompareOp>();
  return compare && compare.getLhs() == condition &&
         compare.getPredicate() == Predicate::Eq &&
         matchPattern(compare.getRhs(), m_Zero());
}

/// Returns `fill` if `x * factor + addend` selects between `x` and that one
/// number. tf2onnx spells a select in this way.
static std::optional<double> matchFill(Value factor, Value addend) {
  constexpr int64_t kMaxMaskElements = 1 << 20;
  addend = stripBroadcasts(addend);
  std::optional<Scaling> scaling = Scaling::match(addend.getDefiningOp());
  Value negation = scaling ? matchIndicator(scaling->data) : Value();
  if (scaling && negation && isNegationOf(negation, matchIndicator(factor)))
    return scaling->factor;

  std::optional<ConstantData> factors =
      evaluateExpression(stripBroadcasts(factor), kMaxMaskElements);
  std::optional<ConstantData> addends =
      evaluateExpression(addend, kMaxMaskElements);
  if (!factors || !addends || factors->getType() != addends->getType())
    return std::nullopt;
  std::optional<double> fill;
  for (int64_t i : llvm::seq(factors->size())) {
    double added = addends->getFloat(i);
    if (factors->getFloat(i) == 1 && added == 0)
      continue;
    if (factors->getFloat(i) != 0 || added != fill.value_or(added))
      return std::nullopt;
    fill = added;
  }
  return fill.value_or(kAbsorbing);
}

//===----------------------------------------------------------------------===//
// Matching
//===----------------------------------------------------------------------===//

/// Returns the ways in which `op` could be a step, by which operand is the
/// data.
SmallVector<Scores::Step, 2> Scores::getReadings(Operation *op) {
  if (std::optional<Scaling> scaling = Scaling::match(op))
    return {{Kind::Scale, op, scaling->data, {}, scaling->factor}};
  if (isa<ReshapeOp, TransposeOp>(op))
    return {{isa<ReshapeOp>(op) ? Kind::Reshape : Kind::Transpose, op,
             op->getOperand(0)}};
  if (!isa<AddOp, MulOp, SelectOp, SubOp>(op))
    return {};
  Value lhs = op->getOperands().drop_back().back(),
        rhs = op->getOperands().back();
  if (isa<SubOp>(op))
    return {{Kind::Add, op, lhs, rhs, -1}};
  Kind kind = isa<AddOp>(op)   ? Kind::Add
              : isa<MulOp>(op) ? Kind::Zero
                               : Kind::Select;
  return {{kind, op, lhs, rhs}, {kind, op, rhs, lhs}};
}

bool Scores::extend(Value value, int depth) {
  product = value.getDefiningOp<MatmulOp>();
  if (product || depth == 0 || !value.getDefiningOp())
    return product;
  for (const Step &step : getReadings(value.getDefiningOp())) {
    if (extend(step.data, depth - 1)) {
      steps.push_back(step);
      return true;
    }
  }
  return false;
}

std::optional<Scores> Scores::match(Value value) {
  constexpr int kMaxSteps = 8;
  Scores scores;
  if (!scores.extend(value, kMaxSteps))
    return std::nullopt;
  scores.findFills();
  return scores;
}

void Scores::findFills() {
  for (Step *step = steps.begin(), *end = steps.end(); step != end; ++step) {
    Step *next = step + 1;
    if (step->kind == Kind::Select)
      step->fill = matchUniformConstant(step->other);
    if (step->kind != Kind::Zero || next == end || !isa<AddOp>(next->op))
      continue;
    step->fill = matchFill(step->other, next->other);
    // The addend alone then does the select's work.
    if (step->fill && *step->fill <= kNegligible)
      next->factor = std::max(1.0, kAbsorbing / *step->fill);
  }
}

bool Scores::isTransposed() const {
  return llvm::count_if(
             steps,
             [](const Step &step) { return step.kind == Kind::Transpose; }) %
             2 ==
         1;
}

SmallVector<Operation *> Scores::getPieces() const {
  SmallVector<Operation *> pieces = {product};
  for (const Step &step : steps)
    pieces.push_back(step.op);
  return pieces;
}

double Scores::getScale() const {
  double scale = 1;
  for (const Step &step : steps)
    if (step.kind == Kind::Scale)
      scale *= step.factor;
  return scale;
}

bool Scores::isReshaped() const {
  return llvm::any_of(
      steps, [](const Step &step) { return step.kind == Kind::Reshape; });
}

Value Scores::getMasked() const {
  for (const Step &step : llvm::reverse(steps))
    if (step.masks())
      return step.data;
  return getPieces().back()->getResult(0);
}

bool Scores::isMaskedBy(Value factor) const {
  if (steps.size() < 2 || steps.end()[-2].kind != Kind::Zero)
    return false;
  Value first = steps.end()[-2].other;
  if (Value condition = matchIndicator(first))
    return condition == matchIndicator(factor);
  std::optional<ConstantData> before = ConstantData::match(first);
  std::optional<ConstantData> after = ConstantData::match(factor);
  return before && after && before->getType() == after->getType() &&
         before->getBytes() == after->getBytes();
}

bool Scores::hasFiniteMask() const {
  // Two finite masks may add up to an infinite one, and so may a scaled one.
  const auto *first = llvm::find_if(steps, std::mem_fn(&Step::masks));
  return first == steps.end() ||
         (isFinite(first->other) &&
          std::all_of(first + 1, steps.end(), [](const Step &step) {
            return step.kind == Kind::Reshape;
          }));
}

//===----------------------------------------------------------------------===//
// Checking
//===----------------------------------------------------------------------===//

Obstacle Scores::checkSelect(const Step &step) const {
  // Other masks could compete with a fill that has to be lowered.
  bool isOnlyMask = llvm::count_if(steps, std::mem_fn(&Step::masks)) == 1;
  if (!step.fill || *step.fill > (isOnlyMask ? kNegligible : kAbsorbing))
    return "it selects a value that is too high to be added instead";
  if (std::any_of(&step, steps.end(),
                  [](const Step &later) { return later.kind == Kind::Scale; }))
    return "it scales the value that it selects";
  return std::nullopt;
}

Obstacle Scores::check(SizeAnalysis &sizes) const {
  bool isMasked = false;
  Value beforeReshapes = product->getResult(0);
  for (const Step &step : steps) {
    Value result = step.op->getResult(0);
    const Step *next = &step + 1;
    if (step.kind != Kind::Reshape)
      beforeReshapes = result;
    if (step.kind == Kind::Reshape) {
      bool isLast = next == steps.end() || next->kind != Kind::Reshape;
      if (isLast && !keepsMatrices(beforeReshapes, result, sizes))
        return "it reshapes the rows or columns of the scores";
    } else if (step.kind == Kind::Transpose) {
      if (isMasked || !nn::detail::isMatrixTranspose(
                          cast<TransposeOp>(step.op).getPermutation()))
        return "it transposes the scores";
    } else if (result.getType() != step.data.getType()) {
      return "its mask broadcasts the scores to a larger shape";
    } else if (step.kind == Kind::Select) {
      if (Obstacle obstacle = checkSelect(step))
        return obstacle;
    } else if (step.kind == Kind::Zero) {
      if (isMasked || !step.fill)
        return "it multiplies the scores by a tensor";
      if (Obstacle obstacle = checkSelect(step))
        return obstacle;
    }
    isMasked |= step.masks();
  }
  return std::nullopt;
}

//===----------------------------------------------------------------------===//
// Building
//===----------------------------------------------------------------------===//

static Value createScalar(OpBuilder &builder, Location loc, Value like,
                          double number) {
  return createFloats(builder, loc,
                      getTensorType(like).clone(ArrayRef<int64_t>()), number);
}

Value Scores::createSelect(RewriterBase &rewriter, Location loc,
                           const Step &step, Value mask) const {
  // A row that is masked entirely must stay uniform, whatever its scores.
  double fill = std::min(step.fill.value_or(0), kAbsorbing);
  Value kept = mask ? mask : createScalar(rewriter, loc, step.data, 0);
  Value dropped = createScalar(rewriter, loc, step.data, fill);
  auto select = cast<SelectOp>(step.op);
  if (select.getIfTrue() != step.data)
    std::swap(kept, dropped);
  return createOrEvaluate<SelectOp>(rewriter, loc, select.getCondition(), kept,
                                    dropped);
}

Value Scores::createMask(RewriterBase &rewriter, SizeAnalysis &sizes,
                         Location loc) const {
  Value mask;
  Value masked;
  bool isRebatched = false;
  auto scaleBy = [&](Value value, double factor) {
    if (!value || factor == 1)
      return value;
    return createOrEvaluate<MulOp>(rewriter, loc, value,
                                   createScalar(rewriter, loc, value, factor));
  };
  for (const Step &step : steps) {
    if (step.kind == Kind::Scale)
      mask = scaleBy(mask, step.factor);
    isRebatched |= step.kind == Kind::Reshape;
    if (!step.masks())
      continue;

    if (mask && isRebatched && !sizes.haveSameShape(masked, step.data)) {
      MixedSizes full = sizes.split(rewriter, loc, sizes.getShape(masked));
      mask = createOrEvaluate<BroadcastOp>(rewriter, loc, mask, full.values,
                                           full.entries);
      mask = createRebatched(rewriter, sizes, loc, mask,
                             getBatch(step.data, sizes));
    }
    masked = step.data;
    isRebatched = false;
    if (step.kind == Kind::Select) {
      mask = createSelect(rewriter, loc, step, mask);
      continue;
    }
    Value addend = scaleBy(step.other, step.factor);
    mask = mask ? createOrEvaluate<AddOp>(rewriter, loc, mask, addend) : addend;
  }
  return mask;
}

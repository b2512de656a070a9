//===- SymbolicElements.cpp - Scalar functions of sizes -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Import/ONNX/Symbolic.h"

#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nnopt;

using MaybeNumber = std::optional<Number>;

std::optional<Number> nnopt::restrictTo(Type element, Number number) {
  // A run that breaks a condition is refused, so a float is symbolic only if
  // dimensions of this size break none.
  constexpr int64_t kLongDimension = 1 << 16;
  constexpr size_t kMaxConditions = 32;
  const Size &value = number.numerator;
  // Sizes know nothing of overflow, on which a hash would rely.
  if (llvm::any_of(value.getTerms(), [](const Size::Term &term) {
        return !llvm::isInt<24>(term.coefficient);
      }))
    return std::nullopt;
  if (element.isInteger(64) || element.isInteger(1))
    return number;
  // Below this limit, rounding never takes a quotient to the next integer.
  Size most = INT32_MAX;
  if (auto real = dyn_cast<FloatType>(element))
    most = (int64_t(1) << real.getFPMantissaWidth()) - number.denominator;
  auto getLong = [](const SizeAtom &) { return kLongDimension; };
  for (const Demand &demand :
       {Demand::atMost(value, most), Demand::atMost(0 - most, value)}) {
    if (demand.lhs.isAtMost(demand.rhs))
      continue;
    if ((demand.rhs + 1).isAtMost(demand.lhs) ||
        (!element.isInteger() &&
         demand.lhs.evaluate(getLong) > demand.rhs.evaluate(getLong)))
      return std::nullopt;
    number.conditions.push_back(demand);
  }
  return number.conditions.size() <= kMaxConditions ? MaybeNumber(number)
                                                    : std::nullopt;
}

static Size getMagnitude(const Size &size) {
  return Size::ifNegative(size, 0 - size, size);
}

/// Rounds towards zero. ONNX does not define a division by 0. It gives 0 here,
/// as in `nn.div`, unless the divisor cancels.
static Size divideTruncating(const Size &dividend, const Size &divisor) {
  if (std::optional<Size> quotient = dividend.divideExactly(divisor))
    return *quotient;
  Size quotient =
      getMagnitude(dividend).floorDiv(Size::max(getMagnitude(divisor), 1));
  quotient = Size::ifNegative(dividend, 0 - quotient, quotient);
  return Size::ifZero(divisor, 0,
                      Size::ifNegative(divisor, 0 - quotient, quotient));
}

static Size compareSizes(Predicate predicate, const Size &lhs,
                         const Size &rhs) {
  switch (predicate) {
  case Predicate::Eq:
    return Size::ifZero(lhs - rhs, 1, 0);
  case Predicate::Ne:
    return Size::ifZero(lhs - rhs, 0, 1);
  case Predicate::Lt:
    return Size::ifNegative(lhs - rhs, 1, 0);
  case Predicate::Ge:
    return Size::ifNegative(lhs - rhs, 0, 1);
  case Predicate::Gt:
    return Size::ifNegative(rhs - lhs, 1, 0);
  case Predicate::Le:
    return Size::ifNegative(rhs - lhs, 0, 1);
  }
  llvm_unreachable("unknown predicate");
}

/// Where the condition is a comparison, this makes that comparison the test.
static Size chooseSize(const Size &condition, const Size &then,
                       const Size &otherwise) {
  SizeAtom *atom = condition.getAtom();
  if (!atom ||
      (atom->kind != SizeAtom::Kind::IfZero &&
       atom->kind != SizeAtom::Kind::IfNegative) ||
      !atom->operands[1].isStatic() || !atom->operands[2].isStatic())
    return Size::ifZero(condition, otherwise, then);
  return SizeAtom::apply(
      atom->kind, {atom->operands[0], atom->operands[1] == 0 ? otherwise : then,
                   atom->operands[2] == 0 ? otherwise : then});
}

/// Returns whether no rounding has taken the float away from its fraction.
static bool isExactFraction(const Number &number) {
  constexpr int64_t kMaxDenominator = 1 << 16;
  int64_t denominator = number.denominator.getStatic();
  return denominator > 0 && denominator <= kMaxDenominator &&
         llvm::isPowerOf2_64(denominator);
}

/// For an op that rounds to an integer, which it may do even to a quotient.
static MaybeNumber evaluateRounding(Operation *op, const Number &input) {
  const Size &numerator = input.numerator, &denominator = input.denominator;
  if (isa<FloorOp>(op))
    return Number{numerator.floorDiv(denominator)};
  if (isa<CeilOp>(op))
    return Number{numerator.ceilDiv(denominator)};
  Type element = getElementTypeOrSelf(op->getResult(0));
  if (!isa<CastOp>(op) || !element.isInteger())
    return std::nullopt;
  return Number{element.isInteger(1)
                    ? Size::ifZero(numerator, 0, 1)
                    : divideTruncating(numerator, denominator)};
}

static MaybeNumber evaluateExact(Operation *op, ArrayRef<Number> operands) {
  const Number &first = operands.take_back(2).front(), &last = operands.back();
  int64_t common =
      std::max(first.denominator.getStatic(), last.denominator.getStatic());
  Size lhs = first.numerator * (common / first.denominator.getStatic());
  Size rhs = last.numerator * (common / last.denominator.getStatic());
  bool isInteger = getElementTypeOrSelf(op->getResult(0)).isInteger();
  auto over = [&](const Size &size) { return Number{size, common}; };
  // Exporters write "no bound" as a huge number, and a difference with that
  // would wrap around.
  if (!isa<MaxOp, MinOp, SelectOp>(op) &&
      (!llvm::isInt<62>(lhs.getConstantTerm()) ||
       !llvm::isInt<62>(rhs.getConstantTerm())))
    return std::nullopt;
  return TypeSwitch<Operation *, MaybeNumber>(op)
      .Case([&](CastOp) { return over(lhs); })
      .Case([&](AbsOp) { return over(getMagnitude(lhs)); })
      .Case([&](NegOp) { return over(0 - lhs); })
      .Case([&](ReluOp) { return over(Size::max(lhs, 0)); })
      .Case([&](AddOp) { return over(lhs + rhs); })
      .Case([&](SubOp) { return over(lhs - rhs); })
      .Case([&](MaxOp) { return over(Size::max(lhs, rhs)); })
      .Case([&](MinOp) { return over(Size::min(lhs, rhs)); })
      .Case([&](MulOp) {
        return Number{first.numerator * last.numerator,
                      first.denominator * last.denominator};
      })
      .Case([&](DivOp) -> MaybeNumber {
        if (isInteger)
          return Number{divideTruncating(lhs, rhs)};
        if (!Size(1).isAtMost(rhs))
          return std::nullopt;
        std::optional<Size> quotient = lhs.divideExactly(rhs);
        return quotient ? Number{*quotient} : Number{lhs, rhs};
      })
      .Case([&](RemOp) -> MaybeNumber {
        if (!isInteger && !rhs.cannotBe(0))
          return std::nullopt;
        return over(
            Size::ifZero(rhs, 0, lhs - divideTruncating(lhs, rhs) * rhs));
      })
      .Case([&](PowOp) -> MaybeNumber {
        if (!isInteger || rhs != 2)
          return std::nullopt;
        return Number{lhs * lhs};
      })
      .Case([&](CompareOp compare) {
        return Number{compareSizes(compare.getPredicate(), lhs, rhs)};
      })
      .Case([&](SelectOp) {
        return over(chooseSize(operands.front().numerator, lhs, rhs));
      })
      .Default([](Operation *) { return std::nullopt; });
}

std::optional<Number> nnopt::evaluateElement(Operation *op,
                                             ArrayRef<Number> operands) {
  MaybeNumber number = evaluateRounding(op, operands.front());
  if (!number && llvm::all_of(operands, isExactFraction))
    number = evaluateExact(op, operands);
  if (!number)
    return std::nullopt;
  for (const Number &operand : operands) {
    llvm::append_range(number->conditions, operand.conditions);
    number->depth = std::max(number->depth, operand.depth + 1);
  }
  // Sizes are simplified and built by recursion.
  constexpr int kMaxDepth = 128;
  if (number->depth > kMaxDepth && !number->numerator.isStatic())
    return std::nullopt;
  return restrictTo(getElementTypeOrSelf(op->getResult(0)), *number);
}

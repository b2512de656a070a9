//===- Elementwise.cpp - TOSA's elementwise ops ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/TosaToNN/Conversions.h"

#include "llvm/ADT/StringSwitch.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::from_tosa;

/// TOSA repeats a dynamic dimension whose size turns out to be 1, and nn does
/// not. Returns whether that could happen among `operands`.
static bool mayBroadcastAtRunTime(ValueRange operands) {
  for (Value dynamic : operands)
    for (Value other : operands)
      for (auto [size, otherSize] :
           llvm::zip(llvm::reverse(getTensorType(dynamic).getShape()),
                     llvm::reverse(getTensorType(other).getShape())))
        if (other != dynamic && ShapedType::isDynamic(size) && otherSize != 1)
          return true;
  return false;
}

/// Returns the nn op that means the same as `op` on elements of `type`, if
/// neither has attributes.
static StringRef getCounterpart(Operation *op, Type type) {
  StringRef name = op->getName().stripDialect();
  if (type.isInteger(1))
    return llvm::StringSwitch<StringRef>(name)
        .Case("logical_and", "min")
        .Case("logical_or", "max")
        .Default("");
  bool takesIntegers = llvm::is_contained({"abs", "add", "sub"}, name);
  bool takesFloats =
      llvm::is_contained({"ceil", "cos", "erf", "exp", "floor", "log", "pow",
                          "reciprocal", "rsqrt", "sigmoid", "sin", "tanh"},
                         name);
  return takesIntegers || (takesFloats && isa<FloatType>(type)) ? name : "";
}

static Value convertClamp(NNBuilder &b, tosa::ClampOp op) {
  auto low = dyn_cast<FloatAttr>(op.getMinVal());
  auto high = dyn_cast<FloatAttr>(op.getMaxVal());
  if (!low || !high || !(low.getValueAsDouble() <= high.getValueAsDouble()))
    return b.refuse("its bounds are not an interval of floats");
  if (!checkKeepsNaN(b, op))
    return {};
  return createClamp(b, op.getInput(), low.getValueAsDouble(),
                     high.getValueAsDouble());
}

static Value convertMul(NNBuilder &b, tosa::MulOp op) {
  Type element = getElementTypeOrSelf(op.getInput1());
  if (!isZero(op.getShift()) || element.isInteger(1) ||
      element != getElementTypeOrSelf(op.getType()))
    return b.refuse("it shifts or widens its product");
  return createMul(b, op.getInput1(), op.getInput2());
}

static Value convertNegate(NNBuilder &b, tosa::NegateOp op) {
  if (!isa<FloatType>(getElementTypeOrSelf(op.getType())))
    return b.refuse("it saturates");
  if (!isZero(op.getInput1Zp()) || !isZero(op.getOutputZp()))
    return b.refuse("its zero points are not known to be 0");
  return b.make<NegOp>(op.getInput1());
}

static Value convertCast(NNBuilder &b, tosa::CastOp op) {
  Type to = getElementTypeOrSelf(op.getType());
  if (isa<FloatType>(getElementTypeOrSelf(op.getInput())) &&
      !isa<FloatType>(to))
    return b.refuse("it rounds to the nearest integer");
  return b.make<CastOp>(op.getInput(), to);
}

static Value convert(NNBuilder &b, Operation *op) {
  Value lhs = op->getOperand(0), rhs = op->getOperands().back();
  auto compare = [&](Predicate predicate) {
    return b.make<CompareOp>(lhs, rhs, predicate);
  };
  return TypeSwitch<Operation *, Value>(op)
      .Case([&](tosa::ClampOp op) { return convertClamp(b, op); })
      .Case([&](tosa::MulOp op) { return convertMul(b, op); })
      .Case([&](tosa::NegateOp op) { return convertNegate(b, op); })
      .Case([&](tosa::CastOp op) { return convertCast(b, op); })
      .Case([&](tosa::MaximumOp op) {
        return checkKeepsNaN(b, op) ? createMax(b, lhs, rhs) : Value();
      })
      .Case([&](tosa::MinimumOp op) {
        return checkKeepsNaN(b, op) ? createMin(b, lhs, rhs) : Value();
      })
      .Case([&](tosa::EqualOp) { return compare(Predicate::Eq); })
      .Case([&](tosa::GreaterOp) { return compare(Predicate::Gt); })
      .Case([&](tosa::GreaterEqualOp) { return compare(Predicate::Ge); })
      .Case([&](tosa::SelectOp) {
        return b.make<SelectOp>(lhs, op->getOperand(1), rhs);
      })
      .Default([&](Operation *) {
        StringRef name = getCounterpart(op, getElementTypeOrSelf(lhs));
        if (name.empty())
          return b.refuse("nn has no such op");
        return b.make(("nn." + name).str(),
                      SmallVector<Value>(op->getOperands()));
      });
}

std::optional<Value> from_tosa::convertElementwise(NNBuilder &b,
                                                   Operation *op) {
  if (!op->hasTrait<OpTrait::tosa::TosaElementwiseOperator>() &&
      !isa<tosa::CastOp, tosa::MulOp, tosa::NegateOp>(op))
    return std::nullopt;
  if (getElementTypeOrSelf(op->getOperand(0)).isUnsignedInteger() ||
      getElementTypeOrSelf(op->getResult(0)).isUnsignedInteger())
    return b.refuse("TOSA defines no arithmetic on unsigned types");
  if (mayBroadcastAtRunTime(op->getOperands()))
    return b.refuse("a dynamic dimension may broadcast at run time");
  return convert(b, op);
}

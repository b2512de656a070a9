//===- ScalarBuilder.cpp - Shorthands for scalar arithmetic ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Each function here must agree with the constant folder, in Evaluate.cpp.
//
//===----------------------------------------------------------------------===//

#include "Conversion/NNToLinalg/ScalarBuilder.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Math/IR/Math.h"

#include <cmath>

using namespace mlir;
using namespace mlir::nn;

static bool isFloat(Value value) { return isa<FloatType>(value.getType()); }

Value ScalarBuilder::constant(Type type, double number) {
  if (isa<FloatType>(type))
    return create<arith::ConstantOp>(rewriter.getFloatAttr(type, number));
  return create<arith::ConstantOp>(
      rewriter.getIntegerAttr(type, static_cast<int64_t>(number)));
}

Value ScalarBuilder::constant(Type type, const APInt &bits) {
  return create<arith::ConstantOp>(rewriter.getIntegerAttr(type, bits));
}

Value ScalarBuilder::lowest(Type type) {
  if (isa<FloatType>(type))
    return constant(type, -HUGE_VAL);
  return constant(type, APInt::getSignedMinValue(type.getIntOrFloatBitWidth()));
}

Value ScalarBuilder::materialize(OpFoldResult size) {
  return getValueOrCreateConstantIndexOp(rewriter, loc, size);
}

std::pair<Value, Value> ScalarBuilder::resolve(Operand lhs, Operand rhs) {
  if (!lhs.value)
    return {constant(rhs.value.getType(), lhs.number), rhs.value};
  if (!rhs.value)
    return {lhs.value, constant(lhs.value.getType(), rhs.number)};
  return {lhs.value, rhs.value};
}

template <typename FloatOp, typename IntegerOp>
Value ScalarBuilder::createBinary(Operand lhs, Operand rhs) {
  auto [x, y] = resolve(lhs, rhs);
  if (isFloat(x))
    return create<FloatOp>(x, y);
  return create<IntegerOp>(x, y);
}

Value ScalarBuilder::add(Operand lhs, Operand rhs) {
  return createBinary<arith::AddFOp, arith::AddIOp>(lhs, rhs);
}

Value ScalarBuilder::sub(Operand lhs, Operand rhs) {
  return createBinary<arith::SubFOp, arith::SubIOp>(lhs, rhs);
}

Value ScalarBuilder::mul(Operand lhs, Operand rhs) {
  return createBinary<arith::MulFOp, arith::MulIOp>(lhs, rhs);
}

Value ScalarBuilder::div(Operand lhs, Operand rhs) {
  auto [x, y] = resolve(lhs, rhs);
  if (isFloat(x))
    return create<arith::DivFOp>(x, y);
  // Only 0 and -1 can trap, and for both the product is the wanted result.
  Value isZero = isEqual(y, 0);
  Value mayTrap = create<arith::OrIOp>(isZero, isEqual(y, -1));
  Value quotient = create<arith::DivSIOp>(x, select(mayTrap, 1, y));
  return select(mayTrap, mul(x, y), quotient);
}

Value ScalarBuilder::pow(Operand lhs, Operand rhs) {
  auto [x, y] = resolve(lhs, rhs);
  return create<math::PowFOp>(x, y);
}

Value ScalarBuilder::max(Operand lhs, Operand rhs) {
  return createBinary<arith::MaximumFOp, arith::MaxSIOp>(lhs, rhs);
}

Value ScalarBuilder::min(Operand lhs, Operand rhs) {
  return createBinary<arith::MinimumFOp, arith::MinSIOp>(lhs, rhs);
}

Value ScalarBuilder::compare(arith::CmpFPredicate onFloats,
                             arith::CmpIPredicate onIntegers, Operand lhs,
                             Operand rhs) {
  auto [x, y] = resolve(lhs, rhs);
  if (isFloat(x))
    return create<arith::CmpFOp>(onFloats, x, y);
  return create<arith::CmpIOp>(onIntegers, x, y);
}

Value ScalarBuilder::isEqual(Operand lhs, Operand rhs) {
  return compare(arith::CmpFPredicate::OEQ, arith::CmpIPredicate::eq, lhs, rhs);
}

Value ScalarBuilder::isLess(Operand lhs, Operand rhs) {
  return compare(arith::CmpFPredicate::OLT, arith::CmpIPredicate::slt, lhs,
                 rhs);
}

Value ScalarBuilder::isNaN(Value value) {
  return create<arith::CmpFOp>(arith::CmpFPredicate::UNO, value, value);
}

Value ScalarBuilder::select(Value condition, Operand ifTrue, Operand ifFalse) {
  auto [x, y] = resolve(ifTrue, ifFalse);
  return create<arith::SelectOp>(condition, x, y);
}

Value ScalarBuilder::saturate(Value value, IntegerType type) {
  // A power of two is exact as a float, which the largest integer is not.
  unsigned width = type.getWidth();
  double limit = std::ldexp(1.0, static_cast<int>(width) - 1);
  Value bounded = max(select(isNaN(value), 0, value), -limit);
  Value fits = isLess(bounded, limit);
  Value result = create<arith::FPToSIOp>(type, select(fits, bounded, 0));
  return select(fits, result, constant(type, APInt::getSignedMaxValue(width)));
}

Value ScalarBuilder::convert(Value value, Type type) {
  if (value.getType().isIndex())
    value = create<arith::IndexCastOp>(rewriter.getI64Type(), value);
  if (value.getType() == type)
    return value;
  if (type.isInteger(1))
    return compare(arith::CmpFPredicate::UNE, arith::CmpIPredicate::ne, value,
                   0);
  // This step is exact, and no single op converts between f16 and bf16.
  Type computeType = getComputeType(value.getType());
  if (computeType != value.getType())
    value = create<arith::ExtFOp>(computeType, value);
  if (isFloat(value) && isa<IntegerType>(type))
    return saturate(value, cast<IntegerType>(type));
  return convertScalarToDtype(rewriter, loc, value, type,
                              /*isUnsignedCast=*/value.getType().isInteger(1));
}

Value ScalarBuilder::apply(ScalarFnAttr fn, Value x, Value y) {
  auto clip = [&](Value value, double low, double high) {
    return min(max(value, low), high);
  };
  auto ifPositive = [&](Value ifTrue, Operand ifFalse) {
    return select(isLess(0, x), ifTrue, ifFalse);
  };
  auto gelu = [&](Value curve) {
    Value gate = add(curve, 1);
    return mul(mul(x, 0.5), gate);
  };
  switch (fn.getKind()) {
  case ScalarKind::Add:
    return add(x, y);
  case ScalarKind::Sub:
    return sub(x, y);
  case ScalarKind::Mul:
    return mul(x, y);
  case ScalarKind::Div:
    return div(x, y);
  case ScalarKind::Pow:
    return pow(x, y);
  case ScalarKind::Max:
    return max(x, y);
  case ScalarKind::Min:
    return min(x, y);
  case ScalarKind::ReluGrad:
    return ifPositive(y, 0);
  case ScalarKind::Abs:
    if (isFloat(x))
      return create<math::AbsFOp>(x);
    return create<math::AbsIOp>(x);
  case ScalarKind::Neg:
    if (isFloat(x))
      return create<arith::NegFOp>(x);
    return sub(0, x);
  case ScalarKind::Reciprocal:
    return div(1, x);
  case ScalarKind::Sqrt:
    return create<math::SqrtOp>(x);
  case ScalarKind::Rsqrt:
    return create<math::RsqrtOp>(x);
  case ScalarKind::Exp:
    return create<math::ExpOp>(x);
  case ScalarKind::Log:
    return create<math::LogOp>(x);
  case ScalarKind::Erf:
    return create<math::ErfOp>(x);
  case ScalarKind::Tanh:
    return create<math::TanhOp>(x);
  case ScalarKind::Sigmoid: {
    Value negated = create<arith::NegFOp>(x);
    return div(1, add(create<math::ExpOp>(negated).getResult(), 1));
  }
  case ScalarKind::Relu:
    return max(x, 0);
  case ScalarKind::LeakyRelu:
    return ifPositive(x, mul(x, fn.getParameter(0)));
  case ScalarKind::Elu:
    return ifPositive(
        x, mul(create<math::ExpM1Op>(x).getResult(), fn.getParameter(0)));
  case ScalarKind::Clip:
    return clip(x, fn.getParameter(0), fn.getParameter(1));
  case ScalarKind::HardSigmoid:
    return clip(add(mul(x, fn.getParameter(0)), fn.getParameter(1)), 0, 1);
  case ScalarKind::HardSwish:
    return mul(x, clip(add(div(x, 6), 0.5), 0, 1));
  case ScalarKind::Gelu:
    return gelu(create<math::ErfOp>(mul(x, llvm::numbers::inv_sqrt2)));
  case ScalarKind::GeluTanh: {
    Value cubic = add(x, mul(mul(mul(x, x), x), 0.044715));
    return gelu(
        create<math::TanhOp>(mul(cubic, std::sqrt(2 * llvm::numbers::inv_pi))));
  }
  }
  llvm_unreachable("unknown scalar function");
}

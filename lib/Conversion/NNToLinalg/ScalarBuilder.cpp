//===- ScalarBuilder.cpp - Shorthands for scalar arithmetic ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Each function here must agree with the constant folder, nn::evaluate.
//
//===----------------------------------------------------------------------===//

#include "Conversion/NNToLinalg/ScalarBuilder.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/APSInt.h"

#include <cmath>

using namespace mlir;
using namespace mlir::nn;

static bool isFloat(Value value) { return isa<FloatType>(value.getType()); }

static bool isUnsigned(Type type) {
  return type.isUnsignedInteger() || type.isInteger(1);
}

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
  return constant(type, llvm::APSInt::getMinValue(type.getIntOrFloatBitWidth(),
                                                  isUnsigned(type)));
}

Value ScalarBuilder::highest(Type type) {
  if (isa<FloatType>(type))
    return constant(type, HUGE_VAL);
  return constant(type, llvm::APSInt::getMaxValue(type.getIntOrFloatBitWidth(),
                                                  isUnsigned(type)));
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

template <typename FloatOp, typename SignedOp, typename UnsignedOp>
Value ScalarBuilder::createBinary(Operand lhs, Operand rhs) {
  auto [x, y] = resolve(lhs, rhs);
  if (isFloat(x))
    return create<FloatOp>(x, y);
  if (isUnsigned(x.getType()))
    return create<UnsignedOp>(x, y);
  return create<SignedOp>(x, y);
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

Value ScalarBuilder::mayTrap(Value divisor) {
  Value isZero = isEqual(divisor, 0);
  if (isUnsigned(divisor.getType()))
    return isZero;
  return create<arith::OrIOp>(isZero, isEqual(divisor, -1));
}

Value ScalarBuilder::div(Operand lhs, Operand rhs) {
  auto [x, y] = resolve(lhs, rhs);
  if (isFloat(x))
    return create<arith::DivFOp>(x, y);
  // For both 0 and -1, the product is the wanted result.
  Value isUnsafe = mayTrap(y);
  Value quotient = createBinary<arith::DivFOp, arith::DivSIOp, arith::DivUIOp>(
      x, select(isUnsafe, 1, y));
  return select(isUnsafe, mul(x, y), quotient);
}

Value ScalarBuilder::rem(Operand lhs, Operand rhs) {
  auto [x, y] = resolve(lhs, rhs);
  return createBinary<arith::RemFOp, arith::RemSIOp, arith::RemUIOp>(
      x, isFloat(x) ? y : select(mayTrap(y), 1, y));
}

/// Multiplies the squares of `base` that the bits of `exponent` select.
Value ScalarBuilder::integerPow(Value base, Value exponent) {
  Type type = base.getType();
  Value one = constant(type, 1);
  auto takeBit = [&](OpBuilder &, Location, Value, ValueRange args) {
    Value product = args[0], square = args[1], bits = args[2];
    Value isClear = isEqual(create<arith::AndIOp>(bits, one).getResult(), 0);
    create<scf::YieldOp>(
        ValueRange{select(isClear, product, mul(product, square)),
                   mul(square, square), create<arith::ShRUIOp>(bits, one)});
  };
  Value first = indexConstant(0), step = indexConstant(1);
  Value power =
      create<scf::ForOp>(first, indexConstant(type.getIntOrFloatBitWidth()),
                         step, ValueRange{one, base, exponent}, takeBit)
          .getResult(0);
  if (isUnsigned(type))
    return power;
  // With a negative exponent only the bases 1 and -1 give more than a fraction.
  Value isUnit = isEqual(create<math::AbsIOp>(base).getResult(), one);
  Value inverse = select(isUnit, power, 0);
  return select(isLess(exponent, 0), inverse, power);
}

Value ScalarBuilder::pow(Operand lhs, Operand rhs) {
  auto [x, y] = resolve(lhs, rhs);
  if (isFloat(x))
    return create<math::PowFOp>(x, y);
  return integerPow(x, y);
}

Value ScalarBuilder::max(Operand lhs, Operand rhs) {
  return createBinary<arith::MaximumFOp, arith::MaxSIOp, arith::MaxUIOp>(lhs,
                                                                         rhs);
}

Value ScalarBuilder::min(Operand lhs, Operand rhs) {
  return createBinary<arith::MinimumFOp, arith::MinSIOp, arith::MinUIOp>(lhs,
                                                                         rhs);
}

Value ScalarBuilder::compare(Predicate predicate, Operand lhs, Operand rhs) {
  using Float = arith::CmpFPredicate;
  using Integer = arith::CmpIPredicate;
  std::pair<Value, Value> operands = resolve(lhs, rhs);
  auto choose = [&](Float onFloats, Integer onSigned,
                    Integer onUnsigned) -> Value {
    auto [x, y] = operands;
    if (isFloat(x))
      return create<arith::CmpFOp>(onFloats, x, y);
    return create<arith::CmpIOp>(
        isUnsigned(x.getType()) ? onUnsigned : onSigned, x, y);
  };
  switch (predicate) {
  case Predicate::Eq:
    return choose(Float::OEQ, Integer::eq, Integer::eq);
  case Predicate::Ne:
    return choose(Float::UNE, Integer::ne, Integer::ne);
  case Predicate::Lt:
    return choose(Float::OLT, Integer::slt, Integer::ult);
  case Predicate::Le:
    return choose(Float::OLE, Integer::sle, Integer::ule);
  case Predicate::Gt:
    return choose(Float::OGT, Integer::sgt, Integer::ugt);
  case Predicate::Ge:
    return choose(Float::OGE, Integer::sge, Integer::uge);
  }
  llvm_unreachable("unknown predicate");
}

Value ScalarBuilder::isNaN(Value value) {
  return create<arith::CmpFOp>(arith::CmpFPredicate::UNO, value, value);
}

Value ScalarBuilder::isWinner(Value element, Value winner) {
  Value matches = isEqual(element, winner);
  if (!isFloat(element))
    return matches;
  return create<arith::OrIOp>(matches, isNaN(element));
}

Value ScalarBuilder::isInRange(Value index, Value size) {
  // As an unsigned number, a negative index is too large.
  return create<arith::CmpIOp>(arith::CmpIPredicate::ult, index, size);
}

void ScalarBuilder::require(Value condition, const Twine &message) {
  create<cf::AssertOp>(condition, rewriter.getStringAttr(message));
}

Value ScalarBuilder::select(Value condition, Operand ifTrue, Operand ifFalse) {
  auto [x, y] = resolve(ifTrue, ifFalse);
  return create<arith::SelectOp>(condition, x, y);
}

Value ScalarBuilder::saturate(Value value, IntegerType type) {
  // A power of two is exact as a float, which the largest integer is not.
  bool hasSign = !type.isUnsigned();
  double limit =
      std::ldexp(1.0, static_cast<int>(type.getWidth()) - (hasSign ? 1 : 0));
  Value bounded = max(select(isNaN(value), 0, value), hasSign ? -limit : 0);
  Value fits = isLess(bounded, limit);
  Value result = convertScalarToDtype(rewriter, loc, select(fits, bounded, 0),
                                      type, /*isUnsignedCast=*/!hasSign);
  return select(fits, result, highest(type));
}

Value ScalarBuilder::convert(Value value, Type type) {
  if (value.getType().isIndex())
    value = create<arith::IndexCastOp>(rewriter.getI64Type(), value);
  if (value.getType() == type)
    return value;
  if (type.isInteger(1))
    return compare(Predicate::Ne, value, 0);
  // This step is exact, and no single op converts between f16 and bf16.
  Type computeType = getComputeType(value.getType());
  if (computeType != value.getType())
    value = create<arith::ExtFOp>(computeType, value);
  if (isFloat(value) && isa<IntegerType>(type))
    return saturate(value, cast<IntegerType>(type));
  if (isa<IntegerType>(type) &&
      value.getType().isInteger(type.getIntOrFloatBitWidth()))
    return create<arith::BitcastOp>(type, value);
  return convertScalarToDtype(rewriter, loc, value, type,
                              isUnsigned(value.getType()));
}

Value ScalarBuilder::shift(Value bits, Value amount, bool isLeft) {
  Type type = bits.getType();
  int64_t width = type.getIntOrFloatBitWidth();
  Value isValid = isInRange(amount, constant(type, width));
  amount = select(isValid, amount, width - 1);
  if (isLeft)
    return select(isValid, create<arith::ShLIOp>(bits, amount).getResult(), 0);
  if (isUnsigned(type))
    return select(isValid, create<arith::ShRUIOp>(bits, amount).getResult(), 0);
  return create<arith::ShRSIOp>(bits, amount);
}

Value ScalarBuilder::splitMix(Value seed, Value position) {
  Type type = seed.getType();
  auto shuffle = [&](Value bits, int amount) -> Value {
    Value shifted = create<arith::ShRUIOp>(bits, constant(type, amount));
    return create<arith::XOrIOp>(bits, shifted);
  };
  auto multiply = [&](Value bits, uint64_t factor) {
    return mul(bits, constant(type, APInt(64, factor)));
  };
  Value bits = add(seed, multiply(add(position, 1), 0x9e3779b97f4a7c15));
  bits = multiply(shuffle(bits, 30), 0xbf58476d1ce4e5b9);
  bits = multiply(shuffle(bits, 27), 0x94d049bb133111eb);
  return shuffle(bits, 31);
}

Value ScalarBuilder::apply(ScalarFnAttr fn, Value x, Value y) {
  auto clip = [&](Value value, double low, double high) {
    return min(max(value, low), high);
  };
  auto ifPositive = [&](Value ifTrue, Operand ifFalse) {
    return select(isLess(0, x), ifTrue, ifFalse);
  };
  auto expOfNegated = [&](Value value) -> Value {
    return create<math::ExpOp>(create<arith::NegFOp>(value));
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
  case ScalarKind::Rem:
    return rem(x, y);
  case ScalarKind::Pow:
    return pow(x, y);
  case ScalarKind::Max:
    return max(x, y);
  case ScalarKind::Min:
    return min(x, y);
  case ScalarKind::ReluGrad:
    return ifPositive(y, 0);
  case ScalarKind::BitwiseAnd:
    return create<arith::AndIOp>(x, y);
  case ScalarKind::BitwiseOr:
    return create<arith::OrIOp>(x, y);
  case ScalarKind::BitwiseXor:
    return create<arith::XOrIOp>(x, y);
  case ScalarKind::ShiftLeft:
  case ScalarKind::ShiftRight:
    return shift(x, y, fn.getKind() == ScalarKind::ShiftLeft);
  case ScalarKind::SplitMix:
    return splitMix(x, y);
  case ScalarKind::Abs:
    if (isFloat(x))
      return create<math::AbsFOp>(x);
    if (isUnsigned(x.getType()))
      return x;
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
  case ScalarKind::Floor:
    return create<math::FloorOp>(x);
  case ScalarKind::Ceil:
    return create<math::CeilOp>(x);
  case ScalarKind::Round:
    return create<math::RoundEvenOp>(x);
  case ScalarKind::Sin:
    return create<math::SinOp>(x);
  case ScalarKind::Cos:
    return create<math::CosOp>(x);
  case ScalarKind::Tan:
    return create<math::TanOp>(x);
  case ScalarKind::Asin:
    return create<math::AsinOp>(x);
  case ScalarKind::Acos:
    return create<math::AcosOp>(x);
  case ScalarKind::Atan:
    return create<math::AtanOp>(x);
  case ScalarKind::Sinh:
    return create<math::SinhOp>(x);
  case ScalarKind::Cosh:
    return create<math::CoshOp>(x);
  case ScalarKind::Asinh:
    return create<math::AsinhOp>(x);
  case ScalarKind::Acosh:
    return create<math::AcoshOp>(x);
  case ScalarKind::Atanh:
    return create<math::AtanhOp>(x);
  case ScalarKind::Expm1:
    return create<math::ExpM1Op>(x);
  case ScalarKind::Log1p:
    return create<math::Log1pOp>(x);
  case ScalarKind::Softplus: {
    // In this form the exponential cannot overflow.
    Value magnitude = create<math::AbsFOp>(x);
    Value excess = create<math::Log1pOp>(expOfNegated(magnitude));
    return add(max(x, 0), excess);
  }
  case ScalarKind::Mish: {
    // Where the exponential overflows, the gate is rightly 1.
    Value softplus = create<math::Log1pOp>(create<math::ExpOp>(x));
    Value gate = create<math::TanhOp>(softplus);
    return mul(x, gate);
  }
  case ScalarKind::Silu:
    return div(x, add(expOfNegated(x), 1));
  case ScalarKind::Erf:
    return create<math::ErfOp>(x);
  case ScalarKind::Tanh:
    return create<math::TanhOp>(x);
  case ScalarKind::Sigmoid:
    return div(1, add(expOfNegated(x), 1));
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

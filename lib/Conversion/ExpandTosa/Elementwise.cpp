//===- Elementwise.cpp - TOSA's elementwise ops ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/ExpandTosa/Expansions.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::from_tosa;

static Value expandRescale(TosaBuilder &b, tosa::RescaleOp op) {
  bool fromUnsigned = op.getInputUnsigned(),
       toUnsigned = op.getOutputUnsigned();
  Value inputZero = b.extend(b.getScalar(op.getInputZp()), fromUnsigned);
  Value outputZero = b.extend(b.getScalar(op.getOutputZp()), toUnsigned);
  Indices channel = {op.getPerChannel()
                         ? b.loop(getRank(op.getInput()) - 1)
                         : b.getRewriter().getAffineConstantExpr(0)};
  SmallVector<Access> inputs = {Access(op.getInput()),
                                Access(op.getMultiplier(), channel),
                                Access(op.getShift(), channel)};
  return b.mapResult(inputs, [&](ValueRange args) {
    Value value = b.sub(b.extend(args[0], fromUnsigned), inputZero);
    Value product = b.mul(value, b.extend(args[1], /*isUnsigned=*/false));
    Value shift = b.extend(args[2], /*isUnsigned=*/false);
    // One exact rounding is among the results that INEXACT_ROUND allows.
    if (op.getScale32() &&
        getModeName(op.getRoundingMode()) == "DOUBLE_ROUND") {
      Value half = b.constant(value.getType(), 1 << 30);
      Value nudge = b.select(b.isLess(value, 0), -(1 << 30), half);
      product = b.add(product, b.select(b.isLess(31, shift), nudge, 0));
    }
    return b.clip(b.add(b.shiftRounding(product, shift), outputZero),
                  b.getResultElement(), toUnsigned);
  });
}

/// MLIR folds `x * 0` to 0 for any float, and narrow constants before it widens
/// them.
static Value expandMul(TosaBuilder &b, tosa::MulOp op) {
  Type type = getComputeType(b.getResultElement());
  Value shift;
  if (isa<IntegerType>(type) && !matchPattern(op.getShift(), m_Zero())) {
    shift = b.extend(b.getScalar(op.getShift()), /*isUnsigned=*/false);
    type = shift.getType();
  }
  return b.mapResult({b.broadcast(op.getInput1()), b.broadcast(op.getInput2())},
                     [&](ValueRange args) {
                       Value lhs = b.convert(args[0], type);
                       Value product = b.mul(lhs, b.convert(args[1], type));
                       return shift ? b.shiftRounding(product, shift) : product;
                     });
}

/// MLIR does not saturate without zero points, and folds two negations away.
static Value expandNegate(TosaBuilder &b, tosa::NegateOp op) {
  Type type = b.getResultElement();
  if (isa<FloatType>(type))
    return {};
  Type wide = b.getRewriter().getIntegerType(
      type.getIntOrFloatBitWidth() < 32 ? 32 : 64);
  Value zeros = b.convert(b.getScalar(op.getInput1Zp()), wide);
  zeros = b.add(zeros, b.convert(b.getScalar(op.getOutputZp()), wide));
  return b.mapResult(Access(op.getInput1()), [&](ValueRange args) {
    return b.clip(b.sub(zeros, b.convert(args[0], wide)), type,
                  /*isUnsigned=*/false);
  });
}

/// MLIR folds booleans as signed numbers, and cannot cast between f16 and bf16.
static Value expandCast(TosaBuilder &b, tosa::CastOp op) {
  Type type = b.getResultElement();
  return b.mapResult(Access(op.getInput()), [&](ValueRange args) {
    Value value = args[0];
    if (value.getType().isUnsignedInteger())
      value = b.extend(value, /*isUnsigned=*/true);
    if (isa<FloatType>(type) || type.isInteger(1))
      return value;
    if (!isa<FloatType>(value.getType()))
      return b.truncate(value, type);
    value = b.create<math::RoundEvenOp>(value);
    if (!type.isUnsignedInteger())
      return value;
    return b.clip(b.convert(value, b.getRewriter().getI64Type()), type,
                  /*isUnsigned=*/true);
  });
}

/// MLIR folds a choice to one of the operands, even if that is to be broadcast.
static Value expandSelect(TosaBuilder &b, tosa::SelectOp op) {
  if (llvm::all_equal({op->getOperand(1).getType(), op->getOperand(2).getType(),
                       Type(op.getType())}))
    return {};
  SmallVector<Access> inputs;
  for (Value operand : op->getOperands())
    inputs.push_back(b.broadcast(operand));
  return b.mapResult(inputs, [&](ValueRange args) {
    return b.select(args[0], args[1], args[2]);
  });
}

/// MLIR folds `exp(log(x))` and `log(exp(x))` to `x`, whatever its range.
template <typename MathOp>
static Value expandFunction(TosaBuilder &b, Operation *op) {
  if (!isa<FloatType>(b.getResultElement()))
    return {};
  return b.mapResult(Access(op->getOperand(0)), [&](ValueRange args) -> Value {
    return b.create<MathOp>(args[0]);
  });
}

Value from_tosa::expandElementwise(TosaBuilder &b, Operation *op) {
  return TypeSwitch<Operation *, Value>(op)
      .Case([&](tosa::RescaleOp op) { return expandRescale(b, op); })
      .Case([&](tosa::MulOp op) { return expandMul(b, op); })
      .Case([&](tosa::NegateOp op) { return expandNegate(b, op); })
      .Case([&](tosa::CastOp op) { return expandCast(b, op); })
      .Case([&](tosa::SelectOp op) { return expandSelect(b, op); })
      .Case([&](tosa::ExpOp) { return expandFunction<math::ExpOp>(b, op); })
      .Case([&](tosa::LogOp) { return expandFunction<math::LogOp>(b, op); })
      .Default([](Operation *) { return Value(); });
}

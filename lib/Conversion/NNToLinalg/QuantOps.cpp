//===- QuantOps.cpp - Lowers quantisation ---------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/NNToLinalg/Lowering.h"
#include "Dialect/NN/Quantization.h"

#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace mlir::nn;

/// Rounds and saturates `steps + zero`, where `zero` is an integer or null.
static Value roundToRange(LinalgBuilder &b, Value steps, Value zero,
                          QuantizedRange range, Type type) {
  Type i32 = b.getRewriter().getI32Type();
  // The bounds of an i32 are not exact in f32.
  if (type == i32)
    steps = b.convert(steps, b.getRewriter().getF64Type());
  Value value = b.create<math::RoundEvenOp>(steps);
  if (zero)
    value = b.add(value, b.convert(zero, value.getType()));
  // In this order the comparisons also drop NaN, and each is one instruction.
  value = b.select(b.isLess(range.low, value), value, range.low);
  value = b.select(b.isLess(value, range.high), value, range.high);
  return b.convert(b.create<arith::FPToSIOp>(i32, value), type);
}

/// Maps each element of the input, with its scale and its zero point or null.
template <typename Op>
static Value mapScaled(LinalgBuilder &b, Op op,
                       function_ref<Value(Value, Value, Value)> body) {
  Value input = op.getInput();
  auto axis = static_cast<int64_t>(op.getAxis().value_or(0));
  SmallVector<Access, 3> inputs = {input};
  // A loop takes its range from indices that are plain, so those of blocks are
  // computed in the body.
  auto isBlocked = [&](Value parameter) {
    return op.getBlock() && getRank(parameter) > 0;
  };
  for (Value parameter : op->getOperands().drop_front())
    if (!isBlocked(parameter))
      inputs.push_back({parameter, b.loops(axis, getRank(parameter))});

  return b.map(
      b.getSizes(input), getElementType(op), inputs, [&](ValueRange args) {
        auto next = args.begin() + 1;
        auto read = [&](Value parameter) -> Value {
          if (!parameter)
            return {};
          if (!isBlocked(parameter))
            return *next++;
          SmallVector<Value> indices = b.indices(0, getRank(input));
          indices[axis] = b.create<arith::DivUIOp>(
              indices[axis], b.indexConstant(op.getBlockAttr().getInt()));
          return b.extract(parameter, indices);
        };
        Value scale = read(op.getScale());
        return body(args[0], scale, read(op.getZeroPoint()));
      });
}

static Value lowerQuantize(LinalgBuilder &b, QuantizeOp op) {
  return mapScaled(b, op, [&](Value element, Value scale, Value zero) {
    return roundToRange(b, b.div(element, scale), zero, QuantizedRange::get(op),
                        op.getTo());
  });
}

static Value lowerDequantize(LinalgBuilder &b, DequantizeOp op) {
  return mapScaled(b, op, [&](Value element, Value scale, Value zero) {
    if (zero) {
      Type wide = b.getRewriter().getIntegerType(
          zero.getType().isInteger(32) ? 64 : 32);
      element = b.convert(element, wide);
      element = b.sub(element, b.convert(zero, wide));
    }
    return b.mul(b.convert(element, scale.getType()), scale);
  });
}

static SmallVector<Value> lowerDynamicQuantize(LinalgBuilder &b,
                                               DynamicQuantizeOp op) {
  Value input = op.getInput();
  Type f32 = getElementType(input), byte = getElementType(op.getOutput());
  QuantizedRange range = QuantizedRange::get(byte);
  // As integers, floats that are not negative have the same order, and their
  // maximum vectorises.
  auto findGreatest = [&](double sign) {
    Type i32 = b.getRewriter().getI32Type();
    return b.reduce(b.zeros({}, i32), {input}, [&](ValueRange args) {
      Value value = b.mul(args[0], sign);
      value = b.select(b.isLess(0, value), value, 0);
      return b.max(args[1], b.create<arith::BitcastOp>(i32, value).getResult());
    });
  };
  auto toFloat = [&](Value bits) -> Value {
    return b.create<arith::BitcastOp>(f32, bits);
  };
  Value below = findGreatest(-1), above = findGreatest(1);
  Value scale = b.map({}, f32, {below, above}, [&](ValueRange args) {
    Value low = toFloat(args[0]);
    Value width = b.add(low, toFloat(args[1]));
    Value step = b.div(width, range.high);
    return b.select(b.isEqual(width, 0), 1, step);
  });
  Value zero = b.map({}, byte, {below, scale}, [&](ValueRange args) {
    return roundToRange(b, b.div(toFloat(args[0]), args[1]), {}, range, byte);
  });
  Value output = b.map(
      b.getSizes(input), byte, {input, scale, zero}, [&](ValueRange args) {
        return roundToRange(b, b.div(args[0], args[1]), args[2], range, byte);
      });
  return {output, scale, zero};
}

static Value lowerUnpack(LinalgBuilder &b, UnpackOp op) {
  Value input = op.getInput();
  Type type = getElementType(input);
  int64_t bits = op.getBitsAttr().getInt();
  Sizes sizes = b.getSizes(input);
  sizes.back() = b.getRewriter().getIndexAttr(op.getSizeAttr().getInt());
  return b.map(sizes, type, {}, [&](ValueRange) -> Value {
    SmallVector<Value> indices = b.indices(0, getRank(input));
    Value perByte = b.indexConstant(8 / bits);
    Value field = b.create<arith::RemUIOp>(indices.back(), perByte);
    indices.back() = b.create<arith::DivUIOp>(indices.back(), perByte);
    // The field goes to the top of the byte, and from there to its bottom.
    Value up = b.convert(b.sub(8 - bits, b.mul(field, bits)), type);
    Value top = b.create<arith::ShLIOp>(b.extract(input, indices), up);
    Value down = b.constant(type, static_cast<double>(8 - bits));
    if (type.isUnsignedInteger())
      return b.create<arith::ShRUIOp>(top, down);
    return b.create<arith::ShRSIOp>(top, down);
  });
}

void nn::populateQuantLowerings(RewritePatternSet &patterns) {
  addLowerings(patterns, lowerQuantize, lowerDequantize, lowerDynamicQuantize,
               lowerUnpack);
}

//===- ElementwiseOps.cpp - Lowers the ops that map elements --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/NNToLinalg/Lowering.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"

#include <cmath>

using namespace mlir;
using namespace mlir::nn;

/// Maps the broadcast operands of `op` to its result.
static Value mapOperands(LinalgBuilder &b, Operation *op,
                         LinalgBuilder::Body body) {
  Sizes sizes;
  for (Value operand : op->getOperands())
    sizes = b.broadcastSizes({sizes, b.getSizes(operand)});
  SmallVector<int64_t> shape = decomposeMixedValues(sizes).first;
  SmallVector<Access, 3> inputs;
  for (Value operand : op->getOperands())
    inputs.push_back(Access::broadcast(operand, shape));
  return b.map(sizes, getElementType(op->getResult(0)), inputs, body);
}

static Value lowerElementwise(LinalgBuilder &b, ElementwiseOpInterface op) {
  return mapOperands(b, op, [&](ValueRange args) {
    return b.apply(op.getScalarFn(), args.front(), args.back());
  });
}

static Value lowerCompare(LinalgBuilder &b, CompareOp op) {
  return mapOperands(b, op, [&](ValueRange args) {
    return b.compare(op.getPredicate(), args[0], args[1]);
  });
}

static Value lowerSelect(LinalgBuilder &b, SelectOp op) {
  return mapOperands(b, op, [&](ValueRange args) {
    return b.select(args[0], args[1], args[2]);
  });
}

static Value lowerCast(LinalgBuilder &b, CastOp op) {
  return b.castElements(op.getInput(), op.getTo());
}

Value nn::lowerEpilogue(LinalgBuilder &b, Value product, Type type, Value bias,
                        int64_t channelDim, ArrayAttr postOps,
                        ValueRange postOperands) {
  if (!bias && postOps.empty())
    return product;
  SmallVector<Access, 4> inputs = {product};
  if (bias)
    inputs.push_back({bias, {b.loop(channelDim)}});
  for (Value operand : postOperands)
    inputs.push_back(
        Access::broadcast(operand, getTensorType(product).getShape()));
  return b.map(b.getSizes(product), type, inputs, [&](ValueRange args) {
    auto next = args.begin();
    Value value = *next++;
    if (bias)
      value = b.add(value, *next++);
    for (ScalarFnAttr fn : postOps.getAsRange<ScalarFnAttr>())
      value = b.apply(fn, value, fn.isBinary() ? *next++ : Value());
    return value;
  });
}

static Value createBits(LinalgBuilder &b, uint64_t bits) {
  return b.constant(b.getRewriter().getI64Type(), APInt(64, bits));
}

/// Returns the number at `position` in the SplitMix64 sequence from `seed`.
static Value splitMix64(LinalgBuilder &b, Value seed, Value position) {
  auto shuffle = [&](Value bits, uint64_t shift) -> Value {
    Value shifted = b.create<arith::ShRUIOp>(bits, createBits(b, shift));
    return b.create<arith::XOrIOp>(bits, shifted);
  };
  auto multiply = [&](Value bits, uint64_t factor) {
    return b.mul(bits, createBits(b, factor));
  };
  Value bits = b.add(seed, multiply(b.add(position, 1), 0x9e3779b97f4a7c15));
  bits = multiply(shuffle(bits, 30), 0xbf58476d1ce4e5b9);
  bits = multiply(shuffle(bits, 27), 0x94d049bb133111eb);
  return shuffle(bits, 31);
}

static SmallVector<Value> lowerDropout(LinalgBuilder &b, DropoutOp op) {
  Value input = op.getInput();
  Sizes sizes = b.getSizes(input);
  Type boolean = getElementType(op.getMask());
  if (!op.isActive())
    return {input, b.fill(sizes, b.constant(boolean, APInt(1, 1)))};

  double ratio = op.getRatioAttr().getValueAsDouble();
  auto threshold = static_cast<uint64_t>(std::ldexp(ratio, 64));
  Value seed = op.getSeed();
  Value mask = b.map(sizes, boolean, {seed}, [&](ValueRange args) -> Value {
    // Without this step, some pairs of seeds would give shifted masks.
    Value key = splitMix64(b, args[0], createBits(b, 0));
    Value bits = splitMix64(b, key, b.linearIndex(0, sizes));
    return b.create<arith::CmpIOp>(arith::CmpIPredicate::uge, bits,
                                   createBits(b, threshold));
  });
  Value output =
      b.map(sizes, getElementType(input), {input, mask}, [&](ValueRange args) {
        return b.select(args[1], b.mul(args[0], 1 / (1 - ratio)), 0);
      });
  return {output, mask};
}

void nn::populateElementwiseLowerings(RewritePatternSet &patterns) {
  addLowerings(patterns, lowerElementwise, lowerCompare, lowerSelect, lowerCast,
               lowerDropout);
}

//===- ElementwiseOps.cpp - Lowers the ops that map elements --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/NNToLinalg/Lowering.h"
#include "nnopt/Dialect/RT/RTOps.h"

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

/// Widening a narrow float could change the bits of a NaN, so the op has no
/// compute type.
static Value lowerBitcast(LinalgBuilder &b, BitcastOp op) {
  Value input = op.getInput(), init = b.empty(b.getSizes(input), op.getTo());
  auto buildRegion = [&](OpBuilder &, Location, ValueRange args) {
    Value bits = b.create<arith::BitcastOp>(op.getTo(), args[0]);
    b.create<linalg::YieldOp>(bits);
  };
  SmallVector<utils::IteratorType> iterators(getRank(input),
                                             utils::IteratorType::parallel);
  return b
      .create<linalg::GenericOp>(init.getType(), input, init,
                                 b.getMaps({input}, getRank(input)), iterators,
                                 buildRegion)
      .getResult(0);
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
    Value key = b.splitMix(args[0], createBits(b, 0));
    Value bits = b.splitMix(key, b.linearIndex(0, sizes));
    return b.create<arith::CmpIOp>(arith::CmpIPredicate::uge, bits,
                                   createBits(b, threshold));
  });
  Value output =
      b.map(sizes, getElementType(input), {input, mask}, [&](ValueRange args) {
        return b.select(args[1], b.mul(args[0], 1 / (1 - ratio)), 0);
      });
  return {output, mask};
}

static Value lowerRandomKey(LinalgBuilder &b, RandomKeyOp) {
  return b.fill({}, b.create<rt::DrawKeyOp>(b.getRewriter().getI64Type()));
}

void nn::populateElementwiseLowerings(RewritePatternSet &patterns) {
  addLowerings(patterns, lowerElementwise, lowerCompare, lowerSelect, lowerCast,
               lowerBitcast, lowerDropout, lowerRandomKey);
}

//===- ResizeOps.cpp - Lowers resampling ----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/NNToLinalg/Lowering.h"

using namespace mlir;
using namespace mlir::nn;

namespace {
/// Finds, in a body, where the current element samples one dimension.
class Position {
public:
  /// `last` is the dimension's last index in the input.
  Position(LinalgBuilder &b, ResizeOp op, int64_t dim, Value last)
      : b(b), last(last) {
    Value index = b.index(dim);
    Value scaled = b.mul(index, b.indexConstant(op.getSteps()[dim]));
    Value dividend =
        b.max(b.add(scaled, b.indexConstant(op.getOffsets()[dim])), 0);
    divisor = b.indexConstant(op.getDivisors()[dim]);
    quotient = b.create<arith::DivUIOp>(dividend, divisor);
    remainder = b.create<arith::RemUIOp>(dividend, divisor);
  }

  /// Returns an index within the input.
  Value round(Interpolation kind) {
    if (kind == Interpolation::Floor)
      return b.min(quotient, last);
    Value next = b.add(quotient, 1);
    if (kind == Interpolation::Ceil)
      return b.min(b.select(b.isEqual(remainder, 0), quotient, next), last);
    Value toNext = b.sub(divisor, remainder);
    return b.min(kind == Interpolation::RoundHalfUp
                     ? b.select(b.isLess(remainder, toNext), quotient, next)
                     : b.select(b.isLess(toNext, remainder), next, quotient),
                 last);
  }

  Value getFraction(Type type) {
    Value numerator = b.convert(remainder, type);
    return b.div(numerator, b.convert(divisor, type));
  }

private:
  LinalgBuilder &b;
  Value last, divisor, quotient, remainder;
};
} // namespace

/// Resamples one dimension of `input`, and leaves the result unrounded.
static Value interpolate(LinalgBuilder &b, ResizeOp op, Value input,
                         int64_t dim, Value last) {
  Sizes sizes = b.getSizes(input);
  sizes[dim] = b.getRewriter().getIndexAttr(op.getSizes()[dim]);
  Type type = getComputeType(input);
  return b.map(sizes, type, {}, [&](ValueRange) {
    SmallVector<Value> indices = b.indices(0, getRank(input));
    Position position(b, op, dim, last);
    Value below = indices[dim] = position.round(Interpolation::Floor);
    Value low = b.extract(input, indices);
    Value above = indices[dim] = position.round(Interpolation::Ceil);
    Value high = b.extract(input, indices);
    Value fraction = position.getFraction(type);
    Value lowPart = b.mul(low, b.sub(1, fraction));
    Value blend = b.add(lowPart, b.mul(high, fraction));
    // A weight of 0 would turn an infinity into NaN.
    return b.select(b.isEqual(below, above), low, blend);
  });
}

static Value lowerResize(LinalgBuilder &b, ResizeOp op) {
  Value value = op.getInput();
  int64_t rank = getRank(value);
  Sizes sizes = b.getSizes(value);
  // Each resized dimension, and its last index.
  SmallVector<std::pair<int64_t, Value>> resized;
  // A dynamic dimension may turn out empty, so it gets a spare element to read.
  SmallVector<int64_t> spare(rank, 0);
  for (auto [dim, size] : llvm::enumerate(op.getSizes())) {
    if (size == ResizeOp::kUnchanged)
      continue;
    resized.emplace_back(dim, b.max(b.sub(b.materialize(sizes[dim]), 1), 0));
    spare[dim] = isa<Value>(sizes[dim]);
    sizes[dim] = b.getRewriter().getIndexAttr(size);
  }
  if (resized.empty())
    return value;
  value = b.pad(value, SmallVector<int64_t>(rank, 0), spare,
                b.constant(getElementType(value), 0));

  if (op.getInterpolation() == Interpolation::Linear) {
    for (auto [dim, last] : resized)
      value = interpolate(b, op, value, dim, last);
    return value;
  }
  return b.map(sizes, getElementType(value), {}, [&](ValueRange) -> Value {
    SmallVector<Value> indices = b.indices(0, rank);
    for (auto [dim, last] : resized)
      indices[dim] = Position(b, op, dim, last).round(op.getInterpolation());
    return b.create<tensor::ExtractOp>(value, indices);
  });
}

void nn::populateResizeLowerings(RewritePatternSet &patterns) {
  addLowerings(patterns, lowerResize);
}

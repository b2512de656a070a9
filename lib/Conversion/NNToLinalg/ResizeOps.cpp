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
  Position(LinalgBuilder &b, ResizeOp op, int64_t dim, Value index, Value last)
      : b(b), last(last) {
    auto get = [&](StringRef list) {
      return b.materialize(getList(op, list)[dim]);
    };
    Value scaled = b.mul(index, get("steps"));
    Value dividend = b.max(b.add(scaled, get("offsets")), 0);
    divisor = get("divisors");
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

namespace {
/// One thing to know of the position for each index of a dimension.
class Samples {
public:
  using Question = std::function<Value(Position &)>;

  /// An answer of `type` goes into a table, which is added to `inputs`, unless
  /// the divisor is a constant. Dividing for each element would be slow.
  Samples(LinalgBuilder &b, ResizeOp op, int64_t dim, Type type,
          Question question, SmallVectorImpl<Access> &inputs)
      : b(b), op(op), dim(dim), question(std::move(question)),
        last(b.sub(b.materialize(b.getSizes(op.getInput())[dim]), 1)) {
    if (ShapedType::isStatic(op.getDivisors()[dim]))
      return;
    table = inputs.size();
    inputs.emplace_back(b.map(getList(op, "sizes")[dim], type, {},
                              [&](ValueRange) { return ask(b.index(0)); }),
                        b.loops(dim, 1));
  }

  /// Returns the answer in a body that receives `args` from those inputs.
  Value get(ValueRange args) {
    if (!table)
      return ask(b.index(dim));
    Value answer = args[*table];
    return isa<IntegerType>(answer.getType()) ? b.toIndex(answer) : answer;
  }

private:
  Value ask(Value index) {
    Position position(b, op, dim, index, last);
    return question(position);
  }

  LinalgBuilder &b;
  ResizeOp op;
  int64_t dim;
  Question question;
  Value last;
  std::optional<size_t> table;
};
} // namespace

static Samples sampleIndices(LinalgBuilder &b, ResizeOp op, int64_t dim,
                             Interpolation kind,
                             SmallVectorImpl<Access> &inputs) {
  return {b,
          op,
          dim,
          b.getRewriter().getI64Type(),
          [kind](Position &position) { return position.round(kind); },
          inputs};
}

/// Resamples one dimension of `input`, and leaves the result unrounded.
static Value interpolate(LinalgBuilder &b, ResizeOp op, Value input,
                         int64_t dim) {
  Sizes sizes = b.getSizes(input);
  sizes[dim] = getList(op, "sizes")[dim];
  Type type = getComputeType(input);
  SmallVector<Access> tables;
  Samples floors = sampleIndices(b, op, dim, Interpolation::Floor, tables);
  Samples ceilings = sampleIndices(b, op, dim, Interpolation::Ceil, tables);
  Samples fractions(
      b, op, dim, type,
      [type](Position &position) { return position.getFraction(type); },
      tables);
  return b.map(sizes, type, tables, [&](ValueRange args) {
    SmallVector<Value> indices = b.indices(0, getRank(input));
    Value below = indices[dim] = floors.get(args);
    Value low = b.extract(input, indices);
    Value above = indices[dim] = ceilings.get(args);
    Value high = b.extract(input, indices);
    Value fraction = fractions.get(args);
    Value lowPart = b.mul(low, b.sub(1, fraction));
    Value blend = b.add(lowPart, b.mul(high, fraction));
    // A weight of 0 would turn an infinity into NaN.
    return b.select(b.isEqual(below, above), low, blend);
  });
}

static Value lowerResize(LinalgBuilder &b, ResizeOp op) {
  Value value = op.getInput();
  SmallVector<int64_t> resized;
  for (int64_t dim : llvm::seq(getRank(value)))
    if (op.getSizes()[dim] != ResizeOp::kUnchanged)
      resized.push_back(dim);
  if (resized.empty() || op.getInterpolation() == Interpolation::Linear) {
    for (int64_t dim : resized)
      value = interpolate(b, op, value, dim);
    return value;
  }

  Sizes sizes = b.getSizes(value);
  SmallVector<Access> tables;
  SmallVector<Samples, 2> nearest;
  for (int64_t dim : resized) {
    sizes[dim] = getList(op, "sizes")[dim];
    nearest.push_back(sampleIndices(b, op, dim, op.getInterpolation(), tables));
  }
  return b.map(sizes, getElementType(value), tables,
               [&](ValueRange args) -> Value {
                 SmallVector<Value> indices = b.indices(0, getRank(value));
                 for (auto [dim, samples] : llvm::zip_equal(resized, nearest))
                   indices[dim] = samples.get(args);
                 return b.create<tensor::ExtractOp>(value, indices);
               });
}

void nn::populateResizeLowerings(RewritePatternSet &patterns) {
  addLowerings(patterns, lowerResize);
}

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
  /// one division by a constant serves a long row. Dividing for each element
  /// would be slow.
  Samples(LinalgBuilder &b, ResizeOp op, int64_t dim, Type type,
          Question question, SmallVectorImpl<Access> &inputs)
      : b(b), op(op), dim(dim), question(std::move(question)),
        last(b.sub(b.materialize(b.getSizes(op.getInput())[dim]), 1)) {
    constexpr int64_t kLongRow = 16;
    ArrayRef<int64_t> row = op.getType().getShape().drop_front(dim + 1);
    if (ShapedType::isStatic(op.getDivisors()[dim]) &&
        (ShapedType::isDynamicShape(row) ||
         ShapedType::getNumElements(row) >= kLongRow))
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
  // A vector holds twice as many narrow indices.
  int64_t size = op.getInput().getType().getDimSize(dim);
  bool isNarrow = ShapedType::isStatic(size) && size <= INT32_MAX;
  return {b,
          op,
          dim,
          b.getRewriter().getIntegerType(isNarrow ? 32 : 64),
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

/// Returns how often each element is repeated along the last dimension, or 0 if
/// that is not all that happens there.
static int64_t countRepeats(ResizeOp op) {
  constexpr int64_t kMaxNumber = 1 << 30;
  int64_t length = op.getInput().getType().getShape().back();
  int64_t size = op.getSizes().back(), step = op.getSteps().back();
  int64_t offset = op.getOffsets().back(), divisor = op.getDivisors().back();
  if (ShapedType::isDynamicShape({length, size, step, offset, divisor}) ||
      length < 1 || size <= length || size % length != 0 ||
      divisor != size / length * step || divisor > kMaxNumber ||
      std::abs(offset) > kMaxNumber)
    return 0;
  // Positions repeat every `divisor`, so it is enough that those of the second
  // period round to 1. These are the least and the greatest, doubled.
  int64_t first = 2 * (divisor + offset), last = first + 2 * (divisor - step);
  Interpolation kind = op.getInterpolation();
  int64_t low = kind == Interpolation::Floor  ? 2 * divisor
                : kind == Interpolation::Ceil ? 0
                                              : divisor;
  bool includesLow =
      kind == Interpolation::Floor || kind == Interpolation::RoundHalfUp;
  low += includesLow ? 0 : 1;
  return first >= low && last < low + 2 * divisor ? size / length : 0;
}

static Value pickNearest(LinalgBuilder &b, ResizeOp op,
                         ArrayRef<int64_t> resized) {
  Value input = op.getInput();
  int64_t rank = getRank(input), repeats = countRepeats(op);
  Sizes sizes = b.getSizes(input);
  // The repeats get a loop of their own, so that a row is read as it lies.
  if (repeats) {
    resized = resized.drop_back();
    sizes.push_back(b.getRewriter().getIndexAttr(repeats));
  }
  SmallVector<Access> tables;
  SmallVector<Samples, 2> nearest;
  for (int64_t dim : resized) {
    sizes[dim] = getList(op, "sizes")[dim];
    nearest.push_back(sampleIndices(b, op, dim, op.getInterpolation(), tables));
  }
  Value result = b.map(
      sizes, getElementType(input), tables, [&](ValueRange args) -> Value {
        SmallVector<Value> indices = b.indices(0, rank);
        for (auto [dim, samples] : llvm::zip_equal(resized, nearest))
          indices[dim] = samples.get(args);
        return b.create<tensor::ExtractOp>(input, indices);
      });
  if (!repeats)
    return result;
  SmallVector<ReassociationIndices> groups;
  for (int64_t dim : llvm::seq(rank))
    groups.push_back({dim});
  groups.back().push_back(rank);
  return b.create<tensor::CollapseShapeOp>(result, groups);
}

static Value lowerResize(LinalgBuilder &b, ResizeOp op) {
  Value value = op.getInput();
  SmallVector<int64_t> resized;
  for (int64_t dim : llvm::seq(getRank(value)))
    if (op.getSizes()[dim] != ResizeOp::kUnchanged)
      resized.push_back(dim);
  if (!resized.empty() && op.getInterpolation() != Interpolation::Linear)
    return pickNearest(b, op, resized);

  // An inner dimension costs the most, so its turn comes when the tensor is
  // smallest: after the others have shrunk, and before they grow.
  auto *growing =
      std::stable_partition(resized.begin(), resized.end(), [&](int64_t dim) {
        int64_t size = op.getSizes()[dim];
        return ShapedType::isStatic(size) &&
               size < getTensorType(value).getDimSize(dim);
      });
  std::reverse(growing, resized.end());
  for (int64_t dim : resized)
    value = interpolate(b, op, value, dim);
  return value;
}

void nn::populateResizeLowerings(RewritePatternSet &patterns) {
  addLowerings(patterns, lowerResize);
}

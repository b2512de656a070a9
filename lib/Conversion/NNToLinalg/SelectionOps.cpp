//===- SelectionOps.cpp - Lowers the ops on masks and boxes ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/NNToLinalg/Lowering.h"

#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace mlir::nn;

/// Each step writes at the end of the list, and only a true element moves that
/// end, so the loop has no branch to mispredict. It stores the count itself,
/// since only a loop whose results are all in memory gets a function of its
/// own.
static SmallVector<Value> lowerNonZero(LinalgBuilder &b, NonZeroOp op) {
  Sizes sizes = b.getSizes(op.getMask());
  Type i64 = getElementType(op.getCount());
  auto step = [&](ValueRange index, ValueRange state) -> SmallVector<Value> {
    Value isTrue = b.extract(op.getMask(), index), count = state[1];
    Value positions = b.insert(b.select(isTrue, index[0], 0), state[0], count);
    count = b.select(isTrue, b.add(count, 1), count);
    return {positions, count, b.insert(count, state[2], {})};
  };
  Value zeros = b.zeros(sizes, i64), none = b.zeros({}, i64);
  SmallVector<Value> found =
      b.iterateMany(sizes, {zeros, b.indexConstant(0), none}, step);
  return {found[0], found[2]};
}

using Box = std::array<Value, 4>;

static Box readBox(LinalgBuilder &b, Value boxes, Value number) {
  Box box;
  for (int64_t side : llvm::seq(4))
    box[side] = b.extract(boxes, {number, b.indexConstant(side)});
  return box;
}

static Value getArea(LinalgBuilder &b, const Box &box) {
  Value height = b.sub(box[2], box[0]);
  return b.mul(height, b.sub(box[3], box[1]));
}

static Value overlaps(LinalgBuilder &b, const Box &lhs, const Box &rhs,
                      Value threshold) {
  // `max` and `min` would spend most of their time on NaN.
  Box shared;
  for (size_t side : llvm::seq(shared.size())) {
    Value isBelow = b.isLess(lhs[side], rhs[side]);
    shared[side] = side < 2 ? b.select(isBelow, rhs[side], lhs[side])
                            : b.select(isBelow, lhs[side], rhs[side]);
  }
  Value area = getArea(b, shared), both = getArea(b, lhs);
  both = b.add(both, getArea(b, rhs));
  Value result = b.isLess(threshold, b.div(area, b.sub(both, area)));
  for (size_t side : {0, 1})
    result = b.create<arith::AndIOp>(result,
                                     b.isLess(shared[side], shared[side + 2]));
  return result;
}

/// The boxes that a group has kept so far are the columns of a matrix, so that
/// a new one is compared with a vector of them at a time.
static Value lowerSuppressOverlaps(LinalgBuilder &b, SuppressOverlapsOp op) {
  Value boxes = op.getBoxes(), groups = op.getGroups();
  OpFoldResult total = b.getSizes(boxes).front();
  Value limit = b.toIndex(b.extract(op.getLimit(), {}));
  Value threshold = b.extract(op.getThreshold(), {});
  Type boolean = getElementType(op.getKept());
  auto step = [&](ValueRange index, ValueRange state) -> SmallVector<Value> {
    Value kept = state[1], group = b.extract(groups, index);
    Value previous = b.extract(groups, b.max(b.sub(index[0], 1), 0));
    Value count = b.select(b.isEqual(group, previous), state[2], 0);
    Value hasRoom = b.isLess(count, limit);
    Box box = readBox(b, boxes, index[0]);
    OpFoldResult rivals = b.select(hasRoom, count, 0);
    Value isHidden = b.iterate(
        rivals, b.lowest(boolean), [&](ValueRange rival, Value soFar) {
          Box other;
          for (int64_t side : llvm::seq(4))
            other[side] = b.extract(kept, {b.indexConstant(side), rival[0]});
          return b.create<arith::OrIOp>(soFar,
                                        overlaps(b, box, other, threshold));
        });
    Value isKept = b.isLess(isHidden, hasRoom);
    for (int64_t side : llvm::seq(4))
      kept = b.insert(box[side], kept, {b.indexConstant(side), count});
    Value mask = b.insert(isKept, state[0], index);
    return {mask, kept, b.select(isKept, b.add(count, 1), count)};
  };
  Value mask = b.empty(total, boolean);
  Value kept =
      b.empty({b.getRewriter().getIndexAttr(4), total}, getComputeType(boxes));
  return b.iterateMany(total, {mask, kept, b.indexConstant(0)}, step).front();
}

namespace {
/// One axis of a box of an `nn.roi_pool`.
class BoxAxis {
public:
  /// The pixels that a sample reads along the axis, and their weights.
  struct Sample {
    SmallVector<std::pair<Value, Value>, 2> taps;
    Value isInside;
  };

  BoxAxis(LinalgBuilder &b, RoiPoolOp op, const Box &box, int64_t axis)
      : b(b), op(op), start(box[axis]),
        step(b.div(box[axis + 2], op.getBins()[axis])),
        size(b.materialize(b.getSizes(op.getImages())[axis + 1])) {}

  /// Returns the number of samples in `bin`.
  Value count(Value bin);
  Sample locate(Value bin, Value sample, Value count);

private:
  Value toFloat(Value index) { return b.convert(index, start.getType()); }
  /// Rounds towards zero, and saturates.
  Value toIndex(Value number) {
    return b.toIndex(b.convert(number, b.getRewriter().getI64Type()));
  }
  /// Returns the pixel at which `Round` puts the start of `bin`.
  template <typename Round>
  Value getEdge(Value bin) {
    Value offset = b.create<Round>(b.mul(toFloat(bin), step));
    return b.min(b.max(toIndex(b.add(start, offset)), 0), size);
  }

  LinalgBuilder &b;
  RoiPoolOp op;
  Value start, step, size;
};
} // namespace

Value BoxAxis::count(Value bin) {
  if (op.getKind() == RoiPoolKind::Max) {
    Value end = getEdge<math::CeilOp>(b.add(bin, 1));
    return b.sub(end, getEdge<math::FloorOp>(bin));
  }
  Value samples = op.getSamples() > 0
                      ? b.indexConstant(op.getSamplesAttr().getInt())
                      : toIndex(b.create<math::CeilOp>(step));
  Value isSane = b.isLess(samples, RoiPoolOp::kMaxCount + 1);
  b.require(isSane, "a bin of a box needs more than 2^14 samples along a side");
  Value hasPixels = b.isLess(0, size);
  return b.select(b.create<arith::AndIOp>(isSane, hasPixels), samples, 0);
}

BoxAxis::Sample BoxAxis::locate(Value bin, Value sample, Value count) {
  if (op.getKind() == RoiPoolKind::Max) {
    Value pixel = b.add(getEdge<math::FloorOp>(bin), sample);
    return {{{pixel, b.constant(start.getType(), 1)}}, b.isLess(pixel, size)};
  }
  Value corner = b.add(start, b.mul(toFloat(bin), step));
  Value offset = b.mul(b.add(toFloat(sample), 0.5), step);
  Value position = b.add(corner, b.div(offset, toFloat(count)));
  Value isAfterStart = b.compare(Predicate::Ge, position, -1);
  Value isBeforeEnd = b.compare(Predicate::Le, position, toFloat(size));
  Value last = b.sub(size, 1);
  position = b.max(position, 0);
  Value low = b.min(toIndex(position), last), high = b.min(b.add(low, 1), last);
  Value share = b.sub(position, toFloat(low));
  share = b.select(b.isEqual(low, last), 0, share);
  return {{{low, b.sub(1, share)}, {high, share}},
          b.create<arith::AndIOp>(isAfterStart, isBeforeEnd)};
}

/// The channels are the innermost loop, and share each sample's weights.
static Value lowerRoiPool(LinalgBuilder &b, RoiPoolOp op) {
  Value images = op.getImages();
  Sizes imageSizes = b.getSizes(images), bins = b.getSizes(op.getBins());
  OpFoldResult numBoxes = b.getSizes(op.getBoxes()).front();
  bool isMean = op.getKind() == RoiPoolKind::AlignMean;
  Type type = getComputeType(images);
  Value zeros = b.zeros({numBoxes, bins[0], bins[1], imageSizes[3]}, type);

  return b.iterate(
      {numBoxes, bins[0], bins[1]}, zeros, [&](ValueRange bin, Value result) {
        Value image = b.toIndex(b.extract(op.getBatch(), bin[0]));
        Value exists = b.isInRange(image, b.materialize(imageSizes[0]));
        b.require(exists,
                  "a box lies in an image that the batch does not have");
        Box box = readBox(b, op.getBoxes(), bin[0]);
        BoxAxis rows(b, op, box, 0), columns(b, op, box, 1);
        Value height = b.select(exists, rows.count(bin[1]), 0);
        Value width = columns.count(bin[2]);
        Value share = b.div(1, b.convert(b.mul(height, width), type));

        return b.iterate(
            {height, width}, result, [&](ValueRange sample, Value result) {
              BoxAxis::Sample y = rows.locate(bin[1], sample[0], height);
              BoxAxis::Sample x = columns.locate(bin[2], sample[1], width);
              Value isInside = b.create<arith::AndIOp>(y.isInside, x.isInside);
              Value isFirst = b.isEqual(b.add(sample[0], sample[1]), 0);

              return b.iterate(
                  imageSizes[3], result, [&](ValueRange channel, Value result) {
                    Value value;
                    for (auto [row, rowWeight] : y.taps) {
                      for (auto [column, columnWeight] : x.taps) {
                        Value pixel =
                            b.extract(images, {image, row, column, channel[0]});
                        Value term =
                            b.mul(b.mul(rowWeight, columnWeight), pixel);
                        if (!value)
                          value = term;
                        else
                          value =
                              isMean ? b.add(value, term) : b.max(value, term);
                      }
                    }
                    value = b.select(isInside, value, 0);
                    SmallVector<Value> position = join(bin, channel);
                    Value soFar = b.extract(result, position);
                    return b.insert(
                        isMean ? b.add(soFar, b.mul(value, share))
                               : b.select(isFirst, value, b.max(soFar, value)),
                        result, position);
                  });
            });
      });
}

void nn::populateSelectionLowerings(RewritePatternSet &patterns) {
  addLowerings(patterns, lowerNonZero, lowerSuppressOverlaps, lowerRoiPool);
}

//===- TopK.cpp - Lowers nn.top_k and nn.sort_rows ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Each row of the result is first a heap of the k best indices so far, with the
// worst at its root, and is then sorted in place. That takes O(n log k) steps
// and no further memory. Of equal elements the earlier is better, so the order
// is total and the sort is stable. An element of up to 32 bits is packed with
// its index into a key, and then each comparison is one of integers.
//
//===----------------------------------------------------------------------===//

#include "Conversion/NNToLinalg/Lowering.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace mlir::nn;

static SmallVector<Value> locate(ValueRange row, int64_t axis, Value index) {
  SmallVector<Value> position(row);
  position.insert(position.begin() + axis, index);
  return position;
}

namespace {
/// Builds the selection in one row. `heap` is always the whole tensor of
/// indices, and a method that changes it returns the new one.
class RowSorter {
public:
  /// Returns what the heap holds for the element at an index.
  using Entry = function_ref<Value(Value index)>;
  /// Returns whether the entry `lhs` belongs before `rhs`.
  using Order = function_ref<Value(Value lhs, Value rhs)>;

  /// `row` has an index for every dimension but `axis`.
  RowSorter(LinalgBuilder &b, ValueRange row, int64_t axis, Entry getEntry,
            Order isBetter)
      : b(b), row(row), axis(axis), getEntry(getEntry), isBetter(isBetter) {}

  /// Takes a heap of `size` that holds the first entries, of `length` in all.
  Value sort(Value heap, Value size, Value length);

private:
  Value load(Value heap, Value slot) {
    return b.toIndex(b.extract(heap, locate(row, axis, slot)));
  }
  Value store(Value heap, Value slot, Value entry) {
    return b.insert(entry, heap, locate(row, axis, slot));
  }

  /// Puts `entry` in the vacant `slot` of a heap of `size`, or further down.
  Value siftDown(Value heap, Value size, Value slot, Value entry);
  /// Offers the heap of `size` the `count` elements from `first` on.
  Value offer(Value heap, Value size, Value first, Value count);

  LinalgBuilder &b;
  ValueRange row;
  int64_t axis;
  Entry getEntry;
  Order isBetter;
};
} // namespace

static Value isAbove(LinalgBuilder &b, Value x, Value y) {
  Value isGreater = b.isLess(y, x);
  if (!isa<FloatType>(x.getType()))
    return isGreater;
  Value isNaN = b.isNaN(x);
  Value isOnlyNaN = b.isLess(b.isNaN(y), isNaN);
  return b.create<arith::OrIOp>(isGreater, isOnlyNaN);
}

/// Returns whether `x` is above `y`, or `onTie` if neither is above the other.
static Value isAboveOr(LinalgBuilder &b, Value x, Value y, Value onTie) {
  Value wins = isAbove(b, x, y);
  Value loses = isAbove(b, y, x);
  return b.select(b.isEqual(wins, loses), onTie, wins);
}

Value RowSorter::siftDown(Value heap, Value size, Value slot, Value entry) {
  Value last = b.sub(size, 1);
  auto findWorseChild = [&](OpBuilder &, Location, ValueRange args) {
    Value heap = args[0], slot = args[1];
    Value first = b.add(b.mul(slot, 2), 1);
    Value left = b.min(first, last);
    Value right = b.min(b.add(first, 1), last);
    Value inLeft = load(heap, left);
    Value inRight = load(heap, right);
    Value isRightWorse = isBetter(inLeft, inRight);
    Value child = b.select(isRightWorse, right, left);
    Value inChild = b.select(isRightWorse, inRight, inLeft);
    Value exists = b.isLess(first, size);
    Value sinks = b.create<arith::AndIOp>(exists, isBetter(entry, inChild));
    b.create<scf::ConditionOp>(sinks, ValueRange{heap, slot, child, inChild});
  };
  auto raiseChild = [&](OpBuilder &, Location, ValueRange args) {
    Value heap = args[0], slot = args[1], child = args[2], inChild = args[3];
    b.create<scf::YieldOp>(ValueRange{store(heap, slot, inChild), child});
  };
  Type indexType = slot.getType();
  auto loop = b.create<scf::WhileOp>(
      TypeRange{heap.getType(), indexType, indexType, indexType},
      ValueRange{heap, slot}, findWorseChild, raiseChild);
  return store(loop.getResult(0), loop.getResult(1), entry);
}

Value RowSorter::offer(Value heap, Value size, Value first, Value count) {
  Value root = b.indexConstant(0);
  return b.iterate(OpFoldResult(count), heap, [&](ValueRange step, Value heap) {
    Value entry = getEntry(b.add(first, step[0]));
    auto replaceRoot = [&](OpBuilder &, Location) {
      b.create<scf::YieldOp>(siftDown(heap, size, root, entry));
    };
    auto skip = [&](OpBuilder &, Location) { b.create<scf::YieldOp>(heap); };
    return b
        .create<scf::IfOp>(isBetter(entry, load(heap, root)), replaceRoot, skip)
        .getResult(0);
  });
}

Value RowSorter::sort(Value heap, Value size, Value length) {
  Value root = b.indexConstant(0), last = b.sub(size, 1);
  Value numParents = b.div(size, 2);
  heap = b.iterate(OpFoldResult(numParents), heap,
                   [&](ValueRange step, Value heap) {
                     Value slot = b.sub(b.sub(numParents, 1), step[0]);
                     return siftDown(heap, size, slot, load(heap, slot));
                   });

  // An empty heap has no root to compare with.
  Value numOthers = b.select(b.isEqual(size, 0), 0, b.sub(length, size));
  // Few of the later elements enter, so a loop on vectors first looks for one.
  constexpr int64_t kRun = 32;
  OpFoldResult numRuns = b.div(numOthers, kRun);
  heap = b.iterate(numRuns, heap, [&](ValueRange run, Value heap) {
    Value first = b.add(size, b.mul(run[0], kRun)),
          count = b.indexConstant(kRun);
    Value worst = load(heap, root);
    Value enters = b.iterate(
        OpFoldResult(count), b.lowest(b.getRewriter().getI1Type()),
        [&](ValueRange step, Value soFar) {
          return b.create<arith::OrIOp>(
              soFar, isBetter(getEntry(b.add(first, step[0])), worst));
        });
    return offer(heap, size, first, b.select(enters, count, 0));
  });
  Value numLeft = b.rem(numOthers, kRun);
  heap = offer(heap, size, b.sub(length, numLeft), numLeft);

  return b.iterate(OpFoldResult(last), heap, [&](ValueRange step, Value heap) {
    Value end = b.sub(last, step[0]);
    Value displaced = load(heap, end);
    return siftDown(store(heap, end, load(heap, root)), end, root, displaced);
  });
}

/// The lower half of a key is this minus the index.
static constexpr int64_t kLastKeyIndex = UINT32_MAX;

/// Returns an index that is greater for a better element.
static Value createKey(LinalgBuilder &b, Value element, Value index,
                       bool smallest) {
  Type i32 = b.getRewriter().getI32Type(), i64 = b.getRewriter().getI64Type();
  Value rank;
  if (isa<FloatType>(element.getType())) {
    // The bits of a magnitude are in its order, and -0 must tie with +0.
    Value bits = b.create<arith::BitcastOp>(i32, element);
    Value magnitude = b.create<arith::AndIOp>(bits, b.highest(i32));
    rank = b.select(b.isLess(bits, 0), b.sub(0, magnitude), magnitude);
    rank = b.convert(b.select(b.isNaN(element), b.highest(i32), rank), i64);
  } else {
    rank = b.convert(element, i64);
    if (element.getType().isUnsignedInteger())
      rank = b.add(rank, INT32_MIN);
  }
  if (smallest)
    rank = b.sub(-1, rank);
  return b.add(b.mul(b.toIndex(rank), kLastKeyIndex + 1),
               b.sub(kLastKeyIndex, index));
}

static SmallVector<Value> lowerTopK(LinalgBuilder &b, TopKOp op) {
  Value input = op.getInput();
  int64_t axis = op.getAxisAttr().getInt();
  Sizes sizes = b.getSizes(input);
  Value length = b.materialize(sizes[axis]);
  sizes[axis] = getList(op, "k").front();
  Value count = b.materialize(sizes[axis]);
  int64_t declared = getTensorType(input).getDimSize(axis);
  bool hasKeys = getComputeType(input).getIntOrFloatBitWidth() <= 32 &&
                 declared <= kLastKeyIndex;
  if (hasKeys && ShapedType::isDynamic(declared))
    b.require(b.isLess(length, kLastKeyIndex + 1),
              "a row to sort has 2^32 elements or more");
  auto getEntry = [&](ValueRange position) {
    return hasKeys ? createKey(b, b.extract(input, position), position[axis],
                               op.getSmallest())
                   : position[axis];
  };
  Value indices =
      b.map(sizes, getElementType(op.getIndices()), {},
            [&](ValueRange) { return getEntry(b.indices(0, getRank(input))); });
  indices = b.iterate(Reduction(b, input, axis).keptSizes, indices,
                      [&](ValueRange row, Value heap) {
                        auto getEntryAt = [&](Value index) {
                          return getEntry(locate(row, axis, index));
                        };
                        auto isBetter = [&](Value lhs, Value rhs) {
                          if (hasKeys)
                            return b.isLess(rhs, lhs);
                          Value x = b.extract(input, locate(row, axis, lhs));
                          Value y = b.extract(input, locate(row, axis, rhs));
                          if (op.getSmallest())
                            std::swap(x, y);
                          return isAboveOr(b, x, y, b.isLess(lhs, rhs));
                        };
                        return RowSorter(b, row, axis, getEntryAt, isBetter)
                            .sort(heap, count, length);
                      });
  if (hasKeys)
    indices = b.map({indices}, [&](ValueRange args) {
      Value mask = b.constant(args[0].getType(), kLastKeyIndex);
      return b.sub(mask, b.create<arith::AndIOp>(args[0], mask).getResult());
    });
  Value values = b.map(
      sizes, getElementType(input), {indices}, [&](ValueRange args) -> Value {
        SmallVector<Value> position = b.indices(0, getRank(input));
        position[axis] = b.toIndex(args[0]);
        return b.create<tensor::ExtractOp>(input, position);
      });
  return {values, indices};
}

static Value lowerSortRows(LinalgBuilder &b, SortRowsOp op) {
  Value input = op.getInput();
  Sizes sizes = b.getSizes(input);
  Value count = b.materialize(sizes[0]),
        last = b.sub(b.materialize(sizes[1]), 1);
  // The first column that differs decides, so it is looked at last.
  auto isBetter = [&](Value lhs, Value rhs) {
    return b.iterate(sizes[1], b.isLess(lhs, rhs),
                     [&](ValueRange step, Value onTie) {
                       Value column = b.sub(last, step[0]);
                       Value x = b.extract(input, {lhs, column});
                       Value y = b.extract(input, {rhs, column});
                       return isAboveOr(b, y, x, onTie);
                     });
  };
  Value order = b.map(sizes[0], getElementType(op.getOrder()), {},
                      [&](ValueRange) { return b.index(0); });
  return RowSorter(
             b, {}, 0, [](Value index) { return index; }, isBetter)
      .sort(order, count, count);
}

void nn::populateTopKLowerings(RewritePatternSet &patterns) {
  addLowerings(patterns, lowerTopK, lowerSortRows);
}

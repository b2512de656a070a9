//===- TopK.cpp - Lowers nn.top_k and nn.sort_rows ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Each row of the result is first a heap of the k best indices so far, with the
// worst at its root, and is then sorted in place. That takes O(n log k) steps
// and no further memory. Of equal elements the earlier is better, so the order
// is total and the sort is stable.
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
  /// Returns whether the element at `lhs` belongs before the one at `rhs`.
  using Order = function_ref<Value(Value lhs, Value rhs)>;

  /// `row` has an index for every dimension but `axis`.
  RowSorter(LinalgBuilder &b, ValueRange row, int64_t axis, Order isBetter)
      : b(b), row(row), axis(axis), isBetter(isBetter) {}

  /// Takes a heap of `size` that holds the first indices, of `length` in all.
  Value sort(Value heap, Value size, Value length);

private:
  Value load(Value heap, Value slot) {
    return b.toIndex(b.extract(heap, locate(row, axis, slot)));
  }
  Value store(Value heap, Value slot, Value index) {
    return b.insert(index, heap, locate(row, axis, slot));
  }

  /// Puts `index` in the vacant `slot` of a heap of `size`, or further down.
  Value siftDown(Value heap, Value size, Value slot, Value index);

  LinalgBuilder &b;
  ValueRange row;
  int64_t axis;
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

Value RowSorter::siftDown(Value heap, Value size, Value slot, Value index) {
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
    Value sinks = b.create<arith::AndIOp>(exists, isBetter(index, inChild));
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
  return store(loop.getResult(0), loop.getResult(1), index);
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
  OpFoldResult numOthers = b.select(b.isEqual(size, 0), 0, b.sub(length, size));
  heap = b.iterate(numOthers, heap, [&](ValueRange step, Value heap) {
    Value index = b.add(size, step[0]);
    auto replaceRoot = [&](OpBuilder &, Location) {
      b.create<scf::YieldOp>(siftDown(heap, size, root, index));
    };
    auto skip = [&](OpBuilder &, Location) { b.create<scf::YieldOp>(heap); };
    return b
        .create<scf::IfOp>(isBetter(index, load(heap, root)), replaceRoot, skip)
        .getResult(0);
  });

  return b.iterate(OpFoldResult(last), heap, [&](ValueRange step, Value heap) {
    Value end = b.sub(last, step[0]);
    Value displaced = load(heap, end);
    return siftDown(store(heap, end, load(heap, root)), end, root, displaced);
  });
}

static SmallVector<Value> lowerTopK(LinalgBuilder &b, TopKOp op) {
  Value input = op.getInput();
  int64_t axis = op.getAxisAttr().getInt();
  Sizes sizes = b.getSizes(input);
  Value length = b.materialize(sizes[axis]);
  sizes[axis] = getList(op, "k").front();
  Value count = b.materialize(sizes[axis]);
  Value indices = b.map(sizes, getElementType(op.getIndices()), {},
                        [&](ValueRange) { return b.index(axis); });
  indices = b.iterate(
      Reduction(b, input, axis).keptSizes, indices,
      [&](ValueRange row, Value heap) {
        auto isBetter = [&](Value lhs, Value rhs) {
          Value x = b.extract(input, locate(row, axis, lhs));
          Value y = b.extract(input, locate(row, axis, rhs));
          if (op.getSmallest())
            std::swap(x, y);
          return isAboveOr(b, x, y, b.isLess(lhs, rhs));
        };
        return RowSorter(b, row, axis, isBetter).sort(heap, count, length);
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
  return RowSorter(b, {}, 0, isBetter).sort(order, count, count);
}

void nn::populateTopKLowerings(RewritePatternSet &patterns) {
  addLowerings(patterns, lowerTopK, lowerSortRows);
}

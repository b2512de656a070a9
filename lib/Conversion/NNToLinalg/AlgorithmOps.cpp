//===- AlgorithmOps.cpp - Lowers determinants and linear attention --------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/NNToLinalg/Lowering.h"

#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace mlir::nn;

/// Clears the part of `column` below the diagonal, with the largest element as
/// the pivot. Returns the matrix, and the pivot's factor in the determinant.
static std::pair<Value, Value> eliminateColumn(LinalgBuilder &b, Value matrix,
                                               Value size, Value column) {
  Value next = b.add(column, 1);
  OpFoldResult numLater = b.sub(size, next);
  auto getMagnitude = [&](Value row) -> Value {
    return b.create<math::AbsFOp>(b.extract(matrix, {row, column}));
  };
  Value best = b.iterate(numLater, column, [&](ValueRange step, Value best) {
    Value row = b.add(next, step[0]), held = getMagnitude(best);
    return b.select(b.isLess(held, getMagnitude(row)), row, best);
  });
  matrix =
      b.iterate(OpFoldResult(size), matrix, [&](ValueRange at, Value matrix) {
        Value upper = b.extract(matrix, {column, at[0]});
        Value lower = b.extract(matrix, {best, at[0]});
        return b.insert(upper, b.insert(lower, matrix, {column, at[0]}),
                        {best, at[0]});
      });
  Value pivot = b.extract(matrix, {column, column});
  Value divisor = b.select(b.isEqual(pivot, 0), 1, pivot);
  matrix = b.iterate(numLater, matrix, [&](ValueRange down, Value matrix) {
    Value row = b.add(next, down[0]);
    Value ratio = b.div(b.extract(matrix, {row, column}), divisor);
    return b.iterate(numLater, matrix, [&](ValueRange along, Value matrix) {
      Value at = b.add(next, along[0]);
      Value excess = b.mul(ratio, b.extract(matrix, {column, at}));
      return b.insert(b.sub(b.extract(matrix, {row, at}), excess), matrix,
                      {row, at});
    });
  });
  Value negated = b.sub(0, pivot);
  return {matrix, b.select(b.isEqual(best, column), pivot, negated)};
}

/// Eliminates in f64, on a copy of one matrix at a time.
static Value lowerDet(LinalgBuilder &b, DetOp op) {
  Value input = op.getInput();
  Sizes sizes = b.getSizes(input);
  ArrayRef<OpFoldResult> batch = ArrayRef(sizes).drop_back(2);
  ArrayRef<OpFoldResult> square = ArrayRef(sizes).take_back(2);
  Value size = b.materialize(sizes.back());
  Type f64 = b.getRewriter().getF64Type();
  auto eliminate = [&](ValueRange column,
                       ValueRange state) -> SmallVector<Value> {
    auto [matrix, factor] = eliminateColumn(b, state[0], size, column[0]);
    return {matrix, b.mul(state[1], factor)};
  };
  auto step = [&](ValueRange number, ValueRange state) -> SmallVector<Value> {
    Value matrix =
        b.iterate(square, state[1], [&](ValueRange at, Value matrix) {
          return b.insert(b.extract(input, join(number, at)), matrix, at);
        });
    SmallVector<Value> done =
        b.iterateMany(sizes.back(), {matrix, b.constant(f64, 1)}, eliminate);
    return {b.insert(done[1], state[0], number), done[0]};
  };
  Value output = b.empty(batch, getElementType(input));
  return b.iterateMany(batch, {output, b.empty(square, f64)}, step).front();
}

/// A head sees all its tokens before the next one does, so its matrix stays in
/// the cache. Each innermost loop runs along a row of that matrix.
static SmallVector<Value> lowerLinearAttention(LinalgBuilder &b,
                                               LinearAttentionOp op) {
  Sizes sizes = b.getSizes(op.getQuery());
  OpFoldResult batch = sizes[0], tokens = sizes[1], heads = sizes[2];
  OpFoldResult group = sizes[3], rows = sizes[4];
  OpFoldResult columns = b.getSizes(op.getValue()).back();
  Type type = getComputeType(op.getQuery());

  auto step = [&](ValueRange indices, ValueRange carried) {
    SmallVector<Value> head(indices.take_front(2));
    SmallVector<Value> token = {indices[0], indices[2], indices[1]};
    Value output = carried[1], matrix = carried[2];
    auto read = [&](Value tensor, ValueRange at) {
      return b.extract(tensor, join(token, at));
    };
    auto decay = [&](Value matrix, ValueRange at) {
      Value element = b.extract(matrix, join(head, at));
      return b.mul(element, read(op.getDecay(), at[0]));
    };

    Value update =
        b.iterate(columns, carried[0], [&](ValueRange at, Value update) {
          return b.insert(read(op.getValue(), at), update, at);
        });
    Value rate = b.constant(type, 1);
    if (op.getRate()) {
      rate = read(op.getRate(), {});
      update =
          b.iterate({rows, columns}, update, [&](ValueRange at, Value update) {
            Value key = read(op.getKey(), at[0]);
            Value recalled = b.mul(key, decay(matrix, at));
            return b.insert(b.sub(b.extract(update, at[1]), recalled), update,
                            at[1]);
          });
    }
    matrix =
        b.iterate({rows, columns}, matrix, [&](ValueRange at, Value matrix) {
          Value key = read(op.getKey(), at[0]);
          Value added = b.mul(key, b.mul(rate, b.extract(update, at[1])));
          return b.insert(b.add(decay(matrix, at), added), matrix,
                          join(head, at));
        });
    output = b.iterate(
        {group, rows, columns}, output, [&](ValueRange at, Value output) {
          Value query = read(op.getQuery(), at.take_front(2));
          Value term =
              b.mul(query, b.extract(matrix, join(head, at.drop_front())));
          SmallVector<Value> position = join(token, {at[0], at[2]});
          return b.insert(b.add(b.extract(output, position), term), output,
                          position);
        });

    SmallVector<Value> results = {update, output, matrix};
    if (op.getTrajectory())
      results.push_back(b.iterate(
          {rows, columns}, carried[3], [&](ValueRange at, Value states) {
            return b.insert(b.extract(matrix, join(head, at)), states,
                            join(token, at));
          }));
    return results;
  };
  SmallVector<Value> carried = {
      b.empty(columns, type),
      b.zeros({batch, tokens, heads, group, columns}, type),
      b.castElements(op.getState(), type)};
  if (op.getTrajectory())
    carried.push_back(b.empty({batch, tokens, heads, rows, columns}, type));
  carried = b.iterateMany({batch, heads, tokens}, carried, step);
  return llvm::to_vector(llvm::drop_begin(carried));
}

void nn::populateAlgorithmLowerings(RewritePatternSet &patterns) {
  addLowerings(patterns, lowerDet, lowerLinearAttention);
}

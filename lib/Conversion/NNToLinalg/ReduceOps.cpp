//===- ReduceOps.cpp - Lowers reductions and scans ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/NNToLinalg/Lowering.h"

#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace mlir::nn;

/// Gives `tensor` dimensions of size 1, which end up at `axes`.
static Value insertUnitDims(LinalgBuilder &b, Value tensor,
                            ArrayRef<int64_t> axes) {
  if (axes.empty())
    return tensor;
  SmallVector<int64_t> shape(getTensorType(tensor).getShape());
  for (int64_t axis : axes)
    shape.insert(shape.begin() + axis, 1);
  // Each new dimension joins the next old one or, failing that, the last.
  SmallVector<ReassociationIndices> reassociation(getRank(tensor));
  size_t source = 0;
  for (int64_t dim = 0;
       !reassociation.empty() && dim < static_cast<int64_t>(shape.size());
       ++dim) {
    reassociation[source].push_back(dim);
    if (!llvm::is_contained(axes, dim) && source + 1 < reassociation.size())
      ++source;
  }
  return b.create<tensor::ExpandShapeOp>(getTensorType(tensor).clone(shape),
                                         tensor, reassociation);
}

static Value getIdentity(LinalgBuilder &b, ReduceKind kind, Type type) {
  if (kind == ReduceKind::Max)
    return b.lowest(type);
  if (kind == ReduceKind::Min)
    return b.highest(type);
  return b.constant(type, kind == ReduceKind::Prod ? 1 : 0);
}

Value nn::reduce(LinalgBuilder &b, ReduceKind kind, const Reduction &reduction,
                 ArrayRef<Access> inputs, LinalgBuilder::Body term) {
  // The error of a sum in f32 grows with its length, until it ignores its
  // terms.
  constexpr int64_t kMaxTermsInF32 = 1 << 16;
  Type resultType = getComputeType(inputs.front().tensor);
  Type type = resultType;
  bool isMean = kind == ReduceKind::Mean;
  std::optional<SmallVector<int64_t>> counts =
      getConstantIntValues(reduction.reducedSizes);
  if ((isMean || kind == ReduceKind::Sum) && type.isF32() &&
      (!counts || ShapedType::getNumElements(*counts) > kMaxTermsInF32))
    type = b.getRewriter().getF64Type();
  // The mean of narrow integers fits in their type even if their sum does not.
  if (auto integer = dyn_cast<IntegerType>(type); integer && isMean)
    type = IntegerType::get(type.getContext(), 64, integer.getSignedness());

  Value init = b.fill(reduction.keptSizes, getIdentity(b, kind, type));
  Value result = b.reduce(init, inputs, [&](ValueRange args) {
    Value element = term ? term(args.drop_back()) : args[0];
    return b.apply(getCombiner(type.getContext(), kind), args.back(),
                   b.convert(element, type));
  });
  if (!isMean)
    return b.castElements(result, resultType);
  Value count = b.countElements(reduction.reducedSizes, type);
  return b.map(reduction.keptSizes, resultType, {result},
               [&](ValueRange args) { return b.div(args[0], count); });
}

static Value lowerReduce(LinalgBuilder &b, ReduceOp op) {
  Value input = op.getInput();
  Reduction reduction(b, input, op.getAxes());
  Value result =
      reduce(b, op.getKind(), reduction, {Access(input, reduction.indices)});
  return insertUnitDims(b, b.castElements(result, getElementType(input)),
                        op.getAxes());
}

/// Finds the winning value and then its index. Unlike a search for both at
/// once, each step is a plain reduction.
static Value lowerArgReduce(LinalgBuilder &b, ArgReduceOp op) {
  int64_t axis = op.getAxisAttr().getInt();
  Reduction rows(b, op.getInput(), axis);
  Access elements(op.getInput(), rows.indices);
  Value winners = reduce(b, op.getKind(), rows, {elements});

  Type type = getElementType(op.getOutput());
  Value none = op.getLast() ? b.lowest(type) : b.highest(type);
  Value init = b.fill(rows.keptSizes, none);
  Value indices = b.reduce(init, {elements, winners}, [&](ValueRange args) {
    Value wins = b.isWinner(args[0], args[1]);
    Value index = b.select(wins, b.convert(b.index(getRank(init)), type), none);
    return op.getLast() ? b.max(args.back(), index) : b.min(args.back(), index);
  });
  return insertUnitDims(b, indices, axis);
}

/// Visits the elements in the order of memory, with a running total for each
/// row.
template <typename Op>
static Value scan(LinalgBuilder &b, Op op, double identity,
                  function_ref<Value(Value, Value)> combine) {
  Value input = op.getInput();
  int64_t axis = op.getAxisAttr().getInt();
  Sizes sizes = b.getSizes(input);
  Value last = b.sub(b.materialize(sizes[axis]), 1);
  Sizes rows = Reduction(b, input, axis).keptSizes;
  Value totals = b.fill(rows, b.constant(getComputeType(input), identity));
  Value output = b.empty(sizes, getElementType(input));
  auto step = [&](ValueRange indices, ValueRange state) -> SmallVector<Value> {
    SmallVector<Value> position(indices), row(indices);
    row.erase(row.begin() + axis);
    if (op.getReverse())
      position[axis] = b.sub(last, position[axis]);
    Value before = b.extract(state[1], row);
    Value after = combine(before, b.extract(input, position));
    return {b.insert(op.getExclusive() ? before : after, state[0], position),
            b.insert(after, state[1], row)};
  };
  return b.iterateMany(sizes, {output, totals}, step).front();
}

static Value lowerCumSum(LinalgBuilder &b, CumSumOp op) {
  return scan(b, op, 0, [&](Value x, Value y) { return b.add(x, y); });
}

static Value lowerCumProd(LinalgBuilder &b, CumProdOp op) {
  return scan(b, op, 1, [&](Value x, Value y) { return b.mul(x, y); });
}

static Value lowerLogCumSumExp(LinalgBuilder &b, LogCumSumExpOp op) {
  return scan(b, op, -HUGE_VAL, [&](Value x, Value y) {
    Value high = b.max(x, y), low = b.min(x, y);
    // Equal infinities have no difference.
    Value areEqual = b.isEqual(x, y);
    Value ratio =
        b.create<math::ExpOp>(b.select(areEqual, 0, b.sub(low, high)));
    return b.add(high, b.create<math::Log1pOp>(ratio).getResult());
  });
}

void nn::populateReduceLowerings(RewritePatternSet &patterns) {
  addLowerings(patterns, lowerReduce, lowerArgReduce, lowerCumSum, lowerCumProd,
               lowerLogCumSumExp);
}

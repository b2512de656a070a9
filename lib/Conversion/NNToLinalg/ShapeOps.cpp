//===- ShapeOps.cpp - Lowers the ops that only move data ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/NNToLinalg/Lowering.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/Dialect/Utils/ReshapeOpsUtils.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;
using namespace mlir::nn;

static Value lowerConstant(LinalgBuilder &b, ConstantOp op) {
  return b.create<arith::ConstantOp>(cast<TypedAttr>(op.getValue()));
}

static Value lowerIota(LinalgBuilder &b, IotaOp op) {
  return b.map(getList(op, "size"), getElementType(op.getOutput()), {},
               [&](ValueRange) { return b.index(0); });
}

static Value lowerIdentity(LinalgBuilder &, IdentityOp op) {
  return op.getInput();
}

/// Returns the result's sizes, static wherever the op allows.
static Sizes getTargetSizes(LinalgBuilder &b, ReshapeOp op) {
  // The op has been verified, so this succeeds.
  SmallVector<Type> inferred;
  (void)ReshapeOp::inferTypes(
      ReshapeOp::Adaptor(op), [&] { return op.emitOpError(); }, inferred);
  Sizes inputSizes = b.getSizes(op.getInput());
  Sizes sizes;
  std::optional<size_t> rest;
  for (auto [dim, entry, given, size] :
       llvm::enumerate(op.getShape(), getList(op, "shape"),
                       cast<ShapedType>(inferred.front()).getShape())) {
    if (!ShapedType::isDynamic(size)) {
      sizes.push_back(b.getRewriter().getIndexAttr(size));
    } else if (ShapedType::isDynamic(entry)) {
      sizes.push_back(given);
    } else if (ReshapeOp::isCopy(entry)) {
      sizes.push_back(inputSizes[ReshapeOp::flipCopy(entry)]);
    } else {
      rest = dim;
      sizes.push_back(b.getRewriter().getIndexAttr(1));
    }
  }
  if (rest) {
    Type index = b.getRewriter().getIndexType();
    Value total = b.countElements(inputSizes, index);
    sizes[*rest] = b.div(total, b.countElements(sizes, index));
  }
  return sizes;
}

/// Returns the reassociation between `rank` dimensions and one.
static SmallVector<ReassociationIndices> joinAll(int64_t rank) {
  return {ReassociationIndices(llvm::seq(rank).begin(), llvm::seq(rank).end())};
}

/// Reshapes with one op, where `reassociation` relates the two shapes.
static Value regroup(LinalgBuilder &b, Value tensor, RankedTensorType type,
                     ArrayRef<ReassociationIndices> reassociation) {
  if (type.getRank() < getRank(tensor))
    return b.create<tensor::CollapseShapeOp>(type, tensor, reassociation);
  return b.create<tensor::ExpandShapeOp>(type, tensor, reassociation);
}

static Value lowerReshape(LinalgBuilder &b, ReshapeOp op) {
  Value value = op.getInput();
  RankedTensorType from = getTensorType(value);
  Sizes sizes = getTargetSizes(b, op);
  RankedTensorType to = from.clone(decomposeMixedValues(sizes).first);
  if (isEmpty(from) || isEmpty(to))
    return b.empty(sizes, to.getElementType());
  if (from.getRank() == 0 || to.getRank() == 0) {
    value = b.castShape(value, SmallVector<int64_t>(from.getRank(), 1));
    to = to.clone(SmallVector<int64_t>(to.getRank(), 1));
    return value.getType() == to ? value : regroup(b, value, to, {});
  }
  if (from.hasStaticShape() && to.hasStaticShape()) {
    if (from == to)
      return value;
    if (auto reassociation = getReassociationIndicesForReshape(from, to))
      return regroup(b, value, to, *reassociation);
  }
  // Upstream cannot tell several dynamic sizes in one group apart.
  if (from.getNumDynamicDims() > 1 || to.getNumDynamicDims() > 1) {
    SmallVector<Value> entries = llvm::map_to_vector(
        sizes, [&](OpFoldResult size) { return b.materialize(size); });
    Value shape = b.create<tensor::FromElementsOp>(ValueRange(entries));
    return b.create<tensor::ReshapeOp>(to, value, shape);
  }

  if (from.getRank() > 1)
    value = b.create<tensor::CollapseShapeOp>(value, joinAll(from.getRank()));
  value = b.castShape(value, to.hasStaticShape() ? to.getNumElements()
                                                 : ShapedType::kDynamic);
  if (to.getRank() == 1)
    return value;
  return b.create<tensor::ExpandShapeOp>(to, value, joinAll(to.getRank()),
                                         sizes);
}

static Value lowerTranspose(LinalgBuilder &b, TransposeOp op) {
  Value input = op.getInput();
  ArrayRef<int64_t> permutation = op.getPermutation();
  if (isIdentityPermutation(permutation))
    return input;
  Value init = b.empty(applyPermutation(b.getSizes(input), permutation),
                       getElementType(input));
  return b.create<linalg::TransposeOp>(input, init, permutation)->getResult(0);
}

static Value lowerBroadcast(LinalgBuilder &b, BroadcastOp op) {
  Value input = op.getInput();
  Sizes sizes = getList(op, "shape");
  int64_t added = getRank(op.getOutput()) - getRank(input);
  // For each dynamic dimension that may be 1, the step that it takes.
  SmallVector<Value> steps(getRank(input));
  for (auto [dim, given] : llvm::enumerate(b.getSizes(input))) {
    if (op.getShape()[added + dim] == BroadcastOp::kUnchanged)
      sizes[added + dim] = given;
    else if (auto size = dyn_cast<Value>(given))
      steps[dim] = b.select(b.isEqual(size, 1), b.indexConstant(0), 1);
  }
  if (llvm::all_of(steps, std::logical_not()))
    return b.map(sizes, getElementType(input),
                 {Access::broadcast(input, decomposeMixedValues(sizes).first)},
                 [](ValueRange args) { return args[0]; });

  return b.map(sizes, getElementType(input), {}, [&](ValueRange) -> Value {
    SmallVector<Value> indices = b.indices(added, getRank(input));
    for (auto [index, step, size] :
         llvm::zip_equal(indices, steps, getTensorType(input).getShape()))
      if (step || size == 1)
        index = step ? b.mul(index, step) : b.indexConstant(0);
    return b.create<tensor::ExtractOp>(input, indices);
  });
}

/// Returns the index within a dimension of `size` that `index` stands for.
/// `isNear` promises that it is less than `size` outside.
static Value foldIndex(LinalgBuilder &b, PadMode mode, Value index, Value size,
                       bool isNear) {
  Value last = b.sub(size, 1);
  if (mode == PadMode::Edge)
    return b.min(b.max(index, 0), last);
  if (mode == PadMode::Wrap) {
    Value rest = b.rem(index, size);
    Value isNegative = b.isLess(rest, 0);
    return b.select(isNegative, b.add(rest, size), rest);
  }
  Value period = b.mul(last, 2);
  Value distance = b.max(index, b.sub(0, index));
  if (!isNear)
    distance = b.rem(distance, period);
  return b.min(distance, b.sub(period, distance));
}

static Value lowerPad(LinalgBuilder &b, PadOp op) {
  Value input = op.getInput();
  Sizes low = getList(op, "low"), high = getList(op, "high");
  if (op.getMode() == PadMode::Constant)
    return b.pad(input, low, high,
                 b.create<arith::ConstantOp>(op.getValueAttr()));

  struct Padded {
    size_t dim;
    /// The input's size, and where it starts and ends in the result.
    Value length, begin, end;
  };
  SmallVector<Padded> padded;
  for (auto [dim, size] : llvm::enumerate(b.getSizes(input))) {
    if (isZeroInteger(low[dim]) && isZeroInteger(high[dim]))
      continue;
    Value length = b.materialize(size), begin = b.materialize(low[dim]);
    padded.push_back({dim, length, begin, b.add(begin, length)});
  }
  Sizes sizes = b.getPaddedSizes(input, low, high);
  return b.map(sizes, getElementType(input), {}, [&](ValueRange) -> Value {
    SmallVector<Value> indices = b.indices(0, getRank(input));
    for (auto [dim, length, begin, end] : padded) {
      int64_t size = getTensorType(input).getDimSize(dim);
      int64_t before = op.getLow()[dim], after = op.getHigh()[dim];
      bool isNear = ShapedType::isStaticShape({size, before, after}) &&
                    std::max(before, after) < size;
      Value index = b.sub(indices[dim], begin);
      Value folded = foldIndex(b, op.getMode(), index, length, isNear);
      // These change nothing, but show a scheduler where the loop only copies.
      Value inner = b.select(b.isLess(indices[dim], end), index, folded);
      indices[dim] = b.select(b.isLess(indices[dim], begin), folded, inner);
    }
    return b.create<tensor::ExtractOp>(input, indices);
  });
}

static Value slice(LinalgBuilder &b, Value input, ArrayRef<OpFoldResult> starts,
                   ArrayRef<OpFoldResult> sizes, ArrayRef<OpFoldResult> steps) {
  // The start of an empty slice need not be within the input.
  for (auto [start, size, full] :
       llvm::zip_equal(starts, sizes, getTensorType(input).getShape())) {
    int64_t first = getConstantIntValue(start).value_or(0);
    if (isZeroInteger(size) || first < 0 ||
        (ShapedType::isStatic(full) && first >= full))
      return b.empty(sizes, getElementType(input));
  }
  if (llvm::all_of(steps, [](OpFoldResult step) {
        return getConstantIntValue(step) > 0;
      }))
    return b.create<tensor::ExtractSliceOp>(input, starts, sizes, steps);
  return b.map(sizes, getElementType(input), {}, [&](ValueRange) -> Value {
    SmallVector<Value> indices;
    for (int64_t dim : llvm::seq(getRank(input))) {
      Value index = b.index(dim);
      index = b.mul(index, b.materialize(steps[dim]));
      indices.push_back(b.add(index, b.materialize(starts[dim])));
    }
    return b.create<tensor::ExtractOp>(input, indices);
  });
}

static Value lowerSlice(LinalgBuilder &b, SliceOp op) {
  Sizes sizes = b.getSizes(op.getInput());
  if (sizes.empty())
    return op.getInput();
  for (auto [size, entry, taken] :
       llvm::zip(sizes, op.getSizes(), getList(op, "sizes")))
    if (entry != SliceOp::kWhole)
      size = taken;
  return slice(b, op.getInput(), getList(op, "starts"), sizes,
               getList(op, "steps"));
}

static SmallVector<Value> lowerSplit(LinalgBuilder &b, SplitOp op) {
  Sizes sizes = b.getSizes(op.getInput());
  SmallVector<int64_t> starts(sizes.size(), 0), steps(sizes.size(), 1);
  SmallVector<Value> parts;
  for (int64_t size : op.getSizes()) {
    sizes[op.getAxis()] = b.getRewriter().getIndexAttr(size);
    parts.push_back(
        slice(b, op.getInput(), b.getSizes(starts), sizes, b.getSizes(steps)));
    starts[op.getAxis()] += size;
  }
  return parts;
}

static Value lowerConcat(LinalgBuilder &b, ConcatOp op) {
  int64_t axis = op.getAxisAttr().getInt();
  // An empty part could bufferize to a subview that starts beyond the result.
  SmallVector<Value> parts;
  for (Value input : op.getInputs())
    if (getTensorType(input).getDimSize(axis) != 0)
      parts.push_back(input);
  if (parts.size() < 2)
    return parts.empty() ? op.getInputs().front() : parts.front();
  return b.create<tensor::ConcatOp>(axis, ValueRange(parts));
}

void nn::populateShapeLowerings(RewritePatternSet &patterns) {
  addLowerings(patterns, lowerConstant, lowerIota, lowerIdentity, lowerReshape,
               lowerTranspose, lowerBroadcast, lowerPad, lowerSlice, lowerSplit,
               lowerConcat);
}

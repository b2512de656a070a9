//===- LinalgBuilder.cpp - Shorthands for linalg on tensors ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/NNToLinalg/LinalgBuilder.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;
using namespace mlir::nn;

Access::Access(Value tensor) : tensor(tensor) {
  for (int64_t dim : llvm::seq(getRank(tensor)))
    indices.push_back(getAffineDimExpr(dim, tensor.getContext()));
}

Access Access::broadcast(Value tensor, ArrayRef<int64_t> shape) {
  MLIRContext *context = tensor.getContext();
  Indices indices;
  size_t loop = shape.size() - getRank(tensor);
  for (int64_t size : getTensorType(tensor).getShape()) {
    indices.push_back(size == 1 && shape[loop] != 1
                          ? getAffineConstantExpr(0, context)
                          : getAffineDimExpr(loop, context));
    ++loop;
  }
  return {tensor, indices};
}

Indices LinalgBuilder::loops(int64_t first, int64_t count) {
  Indices indices;
  for (int64_t number : llvm::seq(first, first + count))
    indices.push_back(loop(number));
  return indices;
}

SmallVector<Value> LinalgBuilder::indices(int64_t first, int64_t count) {
  return llvm::map_to_vector(llvm::seq(first, first + count),
                             [&](int64_t loop) { return index(loop); });
}

Value LinalgBuilder::linearIndex(int64_t first, ArrayRef<OpFoldResult> sizes) {
  Value position = constant(rewriter.getIndexType(), 0);
  for (OpFoldResult size : sizes) {
    position = mul(position, materialize(size));
    position = add(position, index(first++));
  }
  return convert(position, rewriter.getI64Type());
}

Value LinalgBuilder::extract(Value tensor, ValueRange indices) {
  return widen(create<tensor::ExtractOp>(tensor, indices));
}

Value LinalgBuilder::insert(Value scalar, Value tensor, ValueRange indices) {
  return create<tensor::InsertOp>(convert(scalar, getElementType(tensor)),
                                  tensor, indices);
}

Sizes LinalgBuilder::getSizes(Value tensor) {
  return tensor::getMixedSizes(rewriter, loc, tensor);
}

Sizes LinalgBuilder::getSizes(ArrayRef<int64_t> shape) {
  return getAsIndexOpFoldResult(rewriter.getContext(), shape);
}

Sizes LinalgBuilder::broadcastSizes(ArrayRef<ArrayRef<OpFoldResult>> lists) {
  OpFoldResult one = rewriter.getIndexAttr(1);
  Sizes result;
  for (ArrayRef<OpFoldResult> sizes : lists) {
    if (sizes.size() > result.size())
      result.insert(result.begin(), sizes.size() - result.size(), one);
    for (auto [known, size] :
         llvm::zip(llvm::reverse(result), llvm::reverse(sizes)))
      if (known == one || (size != one && isa<Attribute>(size)))
        known = size;
  }
  return result;
}

Value LinalgBuilder::countElements(ArrayRef<OpFoldResult> sizes, Type type) {
  Value count = constant(rewriter.getIndexType(), 1);
  for (OpFoldResult size : sizes)
    count = mul(count, materialize(size));
  return type.isIndex() ? count : convert(count, type);
}

Value LinalgBuilder::empty(ArrayRef<OpFoldResult> sizes, Type type) {
  return create<tensor::EmptyOp>(sizes, type);
}

Value LinalgBuilder::fill(ArrayRef<OpFoldResult> sizes, Value scalar) {
  Value init = empty(sizes, scalar.getType());
  return create<linalg::FillOp>(ValueRange(scalar), ValueRange(init))
      .getResult(0);
}

Sizes LinalgBuilder::getPaddedSizes(Value tensor, ArrayRef<OpFoldResult> low,
                                    ArrayRef<OpFoldResult> high) {
  AffineExpr size, before, after;
  bindSymbols(rewriter.getContext(), size, before, after);
  Sizes sizes = getSizes(tensor);
  for (auto [total, first, last] : llvm::zip_equal(sizes, low, high))
    total = affine::makeComposedFoldedAffineApply(
        rewriter, loc, size + before + after, {total, first, last});
  return sizes;
}

Value LinalgBuilder::pad(Value tensor, ArrayRef<OpFoldResult> low,
                         ArrayRef<OpFoldResult> high, Value scalar) {
  if (areAllConstantIntValue(low, 0) && areAllConstantIntValue(high, 0))
    return tensor;
  // A pad bufferizes to a subview, which has no valid offset in an empty
  // tensor.
  if (isEmpty(tensor.getType()))
    return fill(getPaddedSizes(tensor, low, high), scalar);
  return create<tensor::PadOp>(Type(), tensor, low, high, scalar);
}

Value LinalgBuilder::castShape(Value tensor, ArrayRef<int64_t> shape) {
  RankedTensorType type = getTensorType(tensor);
  if (type.getShape() == shape)
    return tensor;
  return create<tensor::CastOp>(type.clone(shape), tensor);
}

Value LinalgBuilder::castElements(Value tensor, Type type) {
  if (getElementType(tensor) == type)
    return tensor;
  return map(getSizes(tensor), type, {tensor},
             [](ValueRange args) { return args[0]; });
}

SmallVector<AffineMap> LinalgBuilder::getMaps(ArrayRef<Access> inputs,
                                              int64_t rank) {
  SmallVector<SmallVector<AffineExpr, 4>> lists;
  for (const Access &input : inputs)
    lists.emplace_back(ArrayRef(input.indices));
  lists.emplace_back(loops(0, rank));
  return AffineMap::inferFromExprList(lists, rewriter.getContext());
}

Access LinalgBuilder::getLoopRanges(int64_t first, ArrayRef<int64_t> ranges,
                                    Type type) {
  return {empty(getSizes(ranges), type),
          loops(first, static_cast<int64_t>(ranges.size()))};
}

Value LinalgBuilder::createGeneric(Value init, ArrayRef<Access> inputs,
                                   bool readsInit, Body body) {
  SmallVector<AffineMap> maps = getMaps(inputs, getRank(init));
  SmallVector<utils::IteratorType> iterators(getRank(init),
                                             utils::IteratorType::parallel);
  iterators.resize(maps.back().getNumDims(), utils::IteratorType::reduction);
  SmallVector<Value> tensors;
  for (const Access &input : inputs)
    tensors.push_back(input.tensor);

  // The builder that this receives is `rewriter`, moved into the region.
  auto buildRegion = [&](OpBuilder &, Location, ValueRange args) {
    SmallVector<Value> widened;
    for (Value arg : args.drop_back(readsInit ? 0 : 1))
      widened.push_back(widen(arg));
    create<linalg::YieldOp>(convert(body(widened), getElementType(init)));
  };
  return create<linalg::GenericOp>(init.getType(), tensors, init, maps,
                                   iterators, buildRegion)
      .getResult(0);
}

Value LinalgBuilder::map(ArrayRef<OpFoldResult> sizes, Type type,
                         ArrayRef<Access> inputs, Body body) {
  return createGeneric(empty(sizes, type), inputs, /*readsInit=*/false, body);
}

Value LinalgBuilder::map(ArrayRef<Access> inputs, Body body) {
  Value first = inputs.front().tensor;
  return map(getSizes(first), getComputeType(first), inputs, body);
}

Value LinalgBuilder::reduce(Value init, ArrayRef<Access> inputs, Body body) {
  if (llvm::any_of(inputs, [](const Access &input) {
        return isEmpty(input.tensor.getType());
      }))
    return init;
  return createGeneric(init, inputs, /*readsInit=*/true, body);
}

Value LinalgBuilder::sum(ArrayRef<OpFoldResult> sizes, ArrayRef<Access> inputs,
                         Body term) {
  Value init = zeros(sizes, getComputeType(inputs.front().tensor));
  return reduce(init, inputs, [&](ValueRange args) {
    return add(args.back(), term(args.drop_back()));
  });
}

Value LinalgBuilder::contract(ArrayRef<OpFoldResult> sizes, const Access &lhs,
                              const Access &rhs) {
  return sum(sizes, {lhs, rhs},
             [&](ValueRange args) { return mul(args[0], args[1]); });
}

SmallVector<Value> LinalgBuilder::iterateMany(
    ArrayRef<OpFoldResult> sizes, ValueRange tensors,
    function_ref<SmallVector<Value>(ValueRange, ValueRange)> step) {
  SmallVector<Value> starts(sizes.size(), indexConstant(0));
  SmallVector<Value> steps(sizes.size(), indexConstant(1));
  SmallVector<Value> ends = llvm::map_to_vector(
      sizes, [&](OpFoldResult size) { return materialize(size); });
  return scf::buildLoopNest(
             rewriter, loc, starts, ends, steps, tensors,
             [&](OpBuilder &, Location, ValueRange indices, ValueRange state) {
               return step(indices, state);
             })
      .results;
}

Value LinalgBuilder::iterate(ArrayRef<OpFoldResult> sizes, Value tensor,
                             function_ref<Value(ValueRange, Value)> step) {
  return iterateMany(sizes, tensor,
                     [&](ValueRange indices, ValueRange state) {
                       return SmallVector<Value>{step(indices, state.front())};
                     })
      .front();
}

Reduction::Reduction(LinalgBuilder &b, Value tensor, ArrayRef<int64_t> axes) {
  Sizes sizes = b.getSizes(tensor);
  int64_t nextKept = 0;
  int64_t nextReduced = getRank(tensor) - static_cast<int64_t>(axes.size());
  for (int64_t dim : llvm::seq(getRank(tensor))) {
    if (llvm::is_contained(axes, dim)) {
      indices.push_back(b.loop(nextReduced++));
      reducedSizes.push_back(sizes[dim]);

    } else {
      indices.push_back(b.loop(nextKept++));
      keptLoops.push_back(b.loop(dim));
      keptSizes.push_back(sizes[dim]);
    }
  }
}

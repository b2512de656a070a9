//===- IndexOps.cpp - Lowers the ops that take indices --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// An op's indices are checked all at once, before it runs. Its own loops only
// clamp them, and so are free of side effects and can be fused.
//
//===----------------------------------------------------------------------===//

#include "Conversion/NNToLinalg/Lowering.h"
#include "Dialect/NN/ConstantData.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

using namespace mlir;
using namespace mlir::nn;

namespace {
/// Indices into the consecutive dimensions of `input` from `firstDim` on.
class IndexList {
public:
  /// Each element of `indices` is an index into `axis`.
  static IndexList forAxis(LinalgBuilder &b, Value input, Value indices,
                           int64_t axis) {
    return {b, input, indices, axis, /*count=*/1, /*hasTuples=*/false};
  }
  /// The last dimension of `indices` holds an index for each dimension.
  static IndexList forTuples(LinalgBuilder &b, Value input, Value indices,
                             int64_t firstDim) {
    int64_t count = getTensorType(indices).getShape().back();
    return {b, input, indices, firstDim, count, /*hasTuples=*/true};
  }

  /// Returns how many dimensions of `indices` enumerate slices.
  int64_t getListRank() const { return getRank(indices) - (hasTuples ? 1 : 0); }

  /// Returns an input for each indexed dimension, given the list's first loop.
  SmallVector<Access> access(int64_t firstLoop) const;
  /// Turns what those inputs hold into positions within the dimensions.
  SmallVector<Value> clamp(ValueRange given) const;
  /// Asserts that every index is in range.
  void check() const;

private:
  IndexList(LinalgBuilder &b, Value input, Value indices, int64_t firstDim,
            int64_t count, bool hasTuples)
      : b(b), indices(indices), firstDim(firstDim), hasTuples(hasTuples),
        shape(getTensorType(input).getShape().slice(firstDim, count)) {
    Sizes all = b.getSizes(input);
    for (OpFoldResult size : ArrayRef(all).slice(firstDim, count))
      sizes.push_back(b.materialize(size));
  }

  /// Counts a negative index from the end.
  Value wrap(Value given, Value size) const;
  bool isKnownInRange() const;
  std::string describeFailure() const;

  LinalgBuilder &b;
  Value indices;
  int64_t firstDim;
  bool hasTuples;
  ArrayRef<int64_t> shape;
  SmallVector<Value> sizes;
};
} // namespace

SmallVector<Access> IndexList::access(int64_t firstLoop) const {
  SmallVector<Access> inputs;
  for (int64_t entry : llvm::seq<int64_t>(0, shape.size())) {
    inputs.emplace_back(indices, b.loops(firstLoop, getListRank()));
    if (hasTuples)
      inputs.back().indices.push_back(
          b.getRewriter().getAffineConstantExpr(entry));
  }
  return inputs;
}

Value IndexList::wrap(Value given, Value size) const {
  Value index = b.toIndex(given);
  Value isNegative = b.isLess(index, 0);
  return b.select(isNegative, b.add(index, size), index);
}

SmallVector<Value> IndexList::clamp(ValueRange given) const {
  SmallVector<Value> positions;
  for (auto [index, size] : llvm::zip_equal(given, sizes)) {
    Value position = wrap(index, size);
    positions.push_back(b.select(b.isInRange(position, size), position, 0));
  }
  return positions;
}

/// Returns whether `indices` are positions in a mask of at most `size`
/// elements.
static bool arePositionsWithin(Value indices, int64_t size) {
  while (
      isa_and_present<ReshapeOp, SliceOp, TransposeOp>(indices.getDefiningOp()))
    indices = indices.getDefiningOp()->getOperand(0);
  auto search = indices.getDefiningOp<NonZeroOp>();
  return search && indices == search.getPositions() &&
         search.getMask().getType().hasStaticShape() &&
         search.getMask().getType().getNumElements() <= size;
}

bool IndexList::isKnownInRange() const {
  if (isEmpty(indices.getType()) ||
      (shape.size() == 1 && arePositionsWithin(indices, shape.front())))
    return true;
  std::optional<ConstantData> data = ConstantData::match(indices);
  if (!data || ShapedType::isDynamicShape(shape))
    return false;
  auto count = static_cast<int64_t>(shape.size());
  return llvm::all_of(
      llvm::seq(data->isSplat() ? count : data->size()), [&](int64_t i) {
        int64_t index = data->getInteger(i), size = shape[i % count];
        return index >= -size && index < size;
      });
}

std::string IndexList::describeFailure() const {
  std::string message = "an index is out of range for ";
  llvm::raw_string_ostream os(message);
  llvm::ListSeparator separator(", or ");
  for (auto [offset, size] : llvm::enumerate(shape)) {
    os << separator << "axis " << firstDim + offset;
    if (!ShapedType::isDynamic(size))
      os << " of size " << size;
  }
  return message;
}

void IndexList::check() const {
  if (isKnownInRange())
    return;
  Value init = b.fill({}, b.highest(b.getRewriter().getI1Type()));
  Value areValid = b.reduce(init, access(0), [&](ValueRange args) {
    Value soFar = args.back();
    for (auto [index, size] : llvm::zip_equal(args.drop_back(), sizes))
      soFar =
          b.create<arith::AndIOp>(soFar, b.isInRange(wrap(index, size), size));
    return soFar;
  });
  b.require(b.extract(areValid, {}), describeFailure());
}

/// Builds a result of `sizes`. The list's loops start at `firstLoop`. The
/// input's first dimensions follow `numBefore` loops from 0 on, and those after
/// the indexed ones follow the last loops.
static Value gather(LinalgBuilder &b, Value input, const IndexList &list,
                    const Sizes &sizes, int64_t firstLoop, int64_t numBefore) {
  list.check();
  // An empty input has no element to clamp an index to.
  if (isEmpty(input.getType()) || llvm::any_of(sizes, isZeroInteger))
    return b.zeros(sizes, getElementType(input));
  return b.map(sizes, getElementType(input), list.access(firstLoop),
               [&](ValueRange args) -> Value {
                 SmallVector<Value> position = b.indices(0, numBefore);
                 position.append(list.clamp(args));
                 int64_t numAfter =
                     getRank(input) - static_cast<int64_t>(position.size());
                 position.append(b.indices(
                     static_cast<int64_t>(sizes.size()) - numAfter, numAfter));
                 return b.create<tensor::ExtractOp>(input, position);
               });
}

static Value lowerGather(LinalgBuilder &b, GatherOp op) {
  Value input = op.getInput();
  int64_t axis = op.getAxisAttr().getInt();
  Sizes sizes = b.getSizes(input);
  Sizes listSizes = b.getSizes(op.getIndices());
  sizes.insert(sizes.erase(sizes.begin() + axis), listSizes.begin(),
               listSizes.end());
  return gather(b, input, IndexList::forAxis(b, input, op.getIndices(), axis),
                sizes, /*firstLoop=*/axis, /*numBefore=*/axis);
}

static Value lowerGatherElements(LinalgBuilder &b, GatherElementsOp op) {
  Value input = op.getInput();
  int64_t axis = op.getAxisAttr().getInt();
  Sizes sizes = b.getSizes(op.getIndices());
  return gather(b, input, IndexList::forAxis(b, input, op.getIndices(), axis),
                sizes, /*firstLoop=*/0, /*numBefore=*/axis);
}

static Value lowerGatherND(LinalgBuilder &b, GatherNDOp op) {
  Value input = op.getInput();
  int64_t batchDims = op.getBatchDimsAttr().getInt();
  int64_t numTaken = batchDims + op.getIndices().getType().getShape().back();
  Sizes sizes = b.getSizes(op.getIndices());
  sizes.pop_back();
  Sizes inputSizes = b.getSizes(input);
  llvm::append_range(sizes, llvm::drop_begin(inputSizes, numTaken));
  return gather(b, input,
                IndexList::forTuples(b, input, op.getIndices(), batchDims),
                sizes, /*firstLoop=*/0, /*numBefore=*/batchDims);
}

/// Two tuples may name the same slice, so these loops are not parallel.
static Value lowerScatterND(LinalgBuilder &b, ScatterNDOp op) {
  Value input = op.getInput(), indices = op.getIndices();
  IndexList list = IndexList::forTuples(b, input, indices, /*firstDim=*/0);
  list.check();
  if (isEmpty(input.getType()) || isEmpty(op.getUpdates().getType()))
    return input;
  Sizes sizes = b.getSizes(op.getUpdates());
  ArrayRef<OpFoldResult> listSizes =
      ArrayRef(sizes).take_front(list.getListRank());
  ArrayRef<OpFoldResult> sliceSizes =
      ArrayRef(sizes).drop_front(list.getListRank());

  auto update = [&](Value result, ValueRange from, ValueRange to) {
    Value element = b.extract(op.getUpdates(), from);
    if (std::optional<ReduceKind> kind = op.getReduction())
      element = b.apply(getCombiner(op.getContext(), *kind),
                        b.extract(result, to), element);
    return b.insert(element, result, to);
  };
  // An argument must be copied anyway. A copy that is seen can be made in the
  // buffer of an output.
  if (auto argument = dyn_cast<BlockArgument>(input);
      argument && isa<FunctionOpInterface>(argument.getOwner()->getParentOp()))
    input = b.create<linalg::CopyOp>(
                 input, b.empty(b.getSizes(input), getElementType(input)))
                .getResult(0);
  return b.iterate(listSizes, input, [&](ValueRange entry, Value result) {
    SmallVector<Value> tuple;
    for (int64_t i : llvm::seq(getTensorType(indices).getShape().back()))
      tuple.push_back(b.extract(indices, join(entry, b.indexConstant(i))));
    SmallVector<Value> slice = list.clamp(tuple);
    return b.iterate(sliceSizes, result, [&](ValueRange within, Value result) {
      return update(result, join(entry, within), join(slice, within));
    });
  });
}

void nn::populateIndexLowerings(RewritePatternSet &patterns) {
  addLowerings(patterns, lowerGather, lowerGatherElements, lowerGatherND,
               lowerScatterND);
}

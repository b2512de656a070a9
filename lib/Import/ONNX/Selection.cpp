//===- Selection.cpp - Operators whose sizes depend on data ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Import/ONNX/Formula.h"
#include "Import/ONNX/Handlers.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nnopt;

/// Exporters repeat NonZero for each tensor that a mask indexes. Sharing one op
/// shows that all those selections have one size.
static NonZeroOp getOrCreateNonZero(Node &node, Value mask) {
  if (!mask)
    return {};
  for (Operation *user : mask.getUsers())
    if (isa<ReshapeOp>(user) &&
        user->getBlock() == node.getGraph().builder.getBlock())
      for (Operation *reader : user->getUsers())
        if (isa<NonZeroOp>(reader) && reader->getBlock() == user->getBlock())
          return cast<NonZeroOp>(reader);
  return node.createOp<NonZeroOp>(Type(), Type(), node.flattenFrom(mask, 0));
}

/// Returns the positions of the true elements of `mask`, once it is flattened,
/// and their number.
static std::pair<Formula, Size> findTrue(Node &node, const Formula &mask) {
  NonZeroOp op = getOrCreateNonZero(node, mask.getValue());
  FailureOr<Size> given = Formula(node, op ? op.getCount() : Value()).toSize();
  if (failed(given))
    return {Formula(node, {}), 0};
  // The bounds change nothing, but spare the later ops their checks.
  Size count =
      Size::min(Size::max(*given, 0), node.getShape(op.getMask()).front());
  return {Formula(node, op.getPositions()).slice(0, 0, count), count};
}

static LogicalResult importNonZero(Node &node) {
  Formula mask =
      Formula(node, node.getInput(0)).to(node.getBuilder().getI1Type());
  auto [positions, count] = findTrue(node, mask);
  SizeVector shape = node.getInputShape(0), strides;
  int64_t rank = llvm::size(shape);
  if (rank == 1)
    return node.setOutputs(positions.reshape({1, count}).getValue());
  for (int64_t dim : llvm::seq(rank))
    strides.push_back(Size::product(ArrayRef(shape).drop_front(dim + 1)));
  Formula steps =
      positions / Formula(node, node.createSizes(strides, {rank, 1}));
  return node.setOutputs(
      steps.apply<RemOp>(Formula(node, node.createSizes(shape, {rank, 1})))
          .getValue());
}

/// Returns the first input and its `axis`. Without that attribute, the input is
/// flattened.
static FailureOr<std::pair<Value, int64_t>> getInputAlongAxis(Node &node) {
  Value input = node.hasAttribute("axis")
                    ? node.getInput(0)
                    : node.flattenFrom(node.getInput(0), 0);
  if (!input)
    return failure();
  FailureOr<int64_t> axis =
      node.resolveAxis(node.getInt("axis"), getTensorType(input).getRank());
  if (failed(axis))
    return failure();
  return std::pair(input, *axis);
}

static LogicalResult importCompress(Node &node) {
  FailureOr<std::pair<Value, int64_t>> along = getInputAlongAxis(node);
  if (failed(along) || failed(verifyInputRank(node, 1, "condition", 1, 1)))
    return failure();
  Formula positions = findTrue(node, {node, node.getInput(1)}).first;
  return node.setOutputs(
      Formula(node, along->first).gather(positions, along->second).getValue());
}

/// Returns a vector of `size` that has each of `values` at its `places`, which
/// are a permutation.
static Formula placeAt(Node &node, const Formula &values, const Formula &places,
                       const Size &size) {
  return {node, node.create<ScatterNDOp>(values.getValue(),
                                         places.reshape({size, 1}).getValue(),
                                         values.getValue(), ReduceKindAttr())};
}

/// Sorting brings equal slices together, with the earliest one first. As in
/// NumPy, all NaNs count as one value.
static LogicalResult importUnique(Node &node) {
  FailureOr<std::pair<Value, int64_t>> along = getInputAlongAxis(node);
  if (failed(along))
    return failure();
  auto [input, axis] = *along;
  SizeVector shape = node.getShape(input);
  Size total = shape[axis];
  Node::List axisFirst = getOtherDims(axis, llvm::size(shape));
  axisFirst.insert(axisFirst.begin(), axis);
  Formula rows(node, node.flattenFrom(transposeBy(node, input, axisFirst), 1));
  Formula order = rows.apply<SortRowsOp>(),
          numbers = Formula::iota(node, total);
  Formula own = rows.gather(order);
  Formula previous = own.gather((numbers - 1).apply<MaxOp>(0));
  Formula hasNumber = own.is(Predicate::Eq, own)
                          .apply<MaxOp>(previous.is(Predicate::Eq, previous));
  Formula differs = own.is(Predicate::Ne, previous).apply<MinOp>(hasNumber);
  Formula isFirst = differs.reduce(ReduceKind::Max, 1)
                        .reshape(total)
                        .apply<MaxOp>(numbers.is(Predicate::Eq, 0));

  auto [starts, count] = findTrue(node, isFirst);
  Formula bounds(
      node,
      node.create<ConcatOp>(
          ValueRange{starts.getValue(), node.createSizes(total, {1})}, 0));
  Formula counts = bounds.slice(0, 1, count) - starts,
          firsts = order.gather(starts);
  Formula runs =
      Formula(node, node.create<CumSumOp>(isFirst.toI64().getValue(), 0)) - 1;
  if (!node.getFlag("sorted", true)) {
    Formula byPosition = firsts.reshape({count, 1}).apply<SortRowsOp>();
    firsts = firsts.gather(byPosition);
    counts = counts.gather(byPosition);
    runs = placeAt(node, Formula::iota(node, count), byPosition, count)
               .gather(runs);
  }
  Value inverse = node.hasOutput(2)
                      ? placeAt(node, runs, order, total).getValue()
                      : Value();
  return node.setOutputs({Formula(node, input).gather(firsts, axis).getValue(),
                          firsts.getValue(), inverse, counts.getValue()});
}

/// Returns the positions of the `count` elements of `keys`, in their order.
static Formula sortStably(Node &node, const Formula &keys, const Size &count,
                          bool ascends) {
  SmallVector<Value> operands;
  int64_t entry = node.split(count, operands).front();
  auto op = node.createOp<TopKOp>(Type(), Type(), keys.getValue(), operands, 0,
                                  entry, ascends);
  return {node, op ? op.getIndices() : Value()};
}

/// Returns each box as its least and its greatest coordinates.
static Value getCorners(Node &node, const Formula &boxes) {
  Formula first = boxes.slice(1, 0, 2), second = boxes.slice(1, 2, 2);
  bool isCentred = node.getFlag("center_point_box");
  Formula low = isCentred ? first - second / 2 : first.apply<MinOp>(second);
  Formula high = isCentred ? first + second / 2 : first.apply<MaxOp>(second);
  return node.create<ConcatOp>(ValueRange{low.getValue(), high.getValue()}, 1);
}

/// A candidate is a position among the scores. Most fall short of the
/// threshold, so they are dropped before the others are sorted.
static LogicalResult importNonMaxSuppression(Node &node) {
  if (failed(verifyInputRank(node, 1, "scores", 3, 3)))
    return failure();
  SizeVector shape = node.getInputShape(1);
  Size images = shape[0], classes = shape[1], boxes = shape[2];
  if (failed(requireInputShape(node, 0, "boxes", {images, boxes, 4})))
    return failure();
  auto isGiven = [&](size_t index) {
    return node.getInput(index) &&
           !llvm::is_contained(node.getType(index).getShape(), 0);
  };
  auto getSetting = [&](size_t index, StringRef name, Type element) {
    return isGiven(index) ? getScalarInput(node, index, name)
                          : node.createScalar(element, 0);
  };
  Type element = node.getType(0).getElementType();

  Size count = Size::product(shape);
  Formula scores = Formula(node, node.getInput(1)).reshape(count);
  Formula candidates = Formula::iota(node, count);
  if (isGiven(4)) {
    Formula least(node, getScalarInput(node, 4, "score_threshold"));
    std::tie(candidates, count) =
        findTrue(node, scores.is(Predicate::Gt, least));
    candidates = candidates.gather(
        sortStably(node, scores.gather(candidates), count, /*ascends=*/false));
  } else {
    candidates = sortStably(node, scores, count, /*ascends=*/false);
  }
  if (images * classes != 1)
    candidates = candidates.gather(
        sortStably(node, candidates / boxes, count, /*ascends=*/true));

  Formula groups = candidates / boxes;
  Formula image = groups / classes, box = candidates - groups * boxes;
  Formula chosen = Formula(node, node.getInput(0))
                       .reshape({images * boxes, 4})
                       .gather(image * boxes + box);
  Value limit = getSetting(2, "max_output_boxes_per_class",
                           node.getBuilder().getI64Type());
  Value overlap = getSetting(3, "iou_threshold", element);
  Value isKept = node.create<SuppressOverlapsOp>(
      getCorners(node, chosen), groups.getValue(), limit, overlap);

  Formula kept =
      candidates.gather(findTrue(node, {node, isKept}).first).align(0, 2);
  Formula strides(node, node.createSizes({classes * boxes, boxes, 1}, {3}));
  return node.setOutputs(
      (kept / strides)
          .apply<RemOp>(Formula(node, node.createSizes(shape, {3})))
          .getValue());
}

void nnopt::addSelectionHandlers(HandlerTable &table) {
  table["Compress"] = {9, importCompress};
  table["NonMaxSuppression"] = {10, importNonMaxSuppression};
  table["NonZero"] = {9, importNonZero};
  table["Unique"] = {11, importUnique, "All NaNs count as one value."};
}

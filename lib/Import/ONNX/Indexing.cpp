//===- Indexing.cpp - Operators that take indices -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Import/ONNX/Formula.h"
#include "Import/ONNX/Handlers.h"

#include "Dialect/NN/Builders.h"

#include "llvm/ADT/StringSwitch.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nnopt;

/// Returns how many of the elements of `data` need a look.
static int64_t countDistinct(const ConstantData &data) {
  return data.isSplat() ? std::min<int64_t>(data.size(), 1) : data.size();
}

/// Returns the indices, if they are known and of a type that indices have.
static std::optional<ConstantData> getKnownIndices(Node &node) {
  Type element = node.getType(1).getElementType();
  if (!element.isSignlessInteger(32) && !element.isSignlessInteger(64))
    return std::nullopt;
  return node.getKnown(node.getInput(1));
}

/// Reads the axis, and reports at once a known index that is outside it.
static FailureOr<int64_t> getIndexedAxis(Node &node) {
  RankedTensorType type = node.getType(0);
  FailureOr<int64_t> axis =
      node.resolveAxis(node.getInt("axis"), type.getRank());
  std::optional<ConstantData> indices = getKnownIndices(node);
  if (failed(axis) || !indices || type.isDynamicDim(*axis))
    return axis;
  int64_t size = type.getDimSize(*axis);
  for (int64_t i : llvm::seq(countDistinct(*indices)))
    if (int64_t index = indices->getInteger(i); index < -size || index >= size)
      return node.emitError()
             << "has index " << index << ", which is outside dimension "
             << *axis << " of " << type;
  return axis;
}

/// Returns the first index, if they are known to be consecutive along `axis`.
static std::optional<Size> getFirstOfRun(Node &node, int64_t axis) {
  Size full = node.getInputShape(0)[axis];
  auto resolve = [&](const Size &index) {
    return Size::ifNegative(index, index + full, index);
  };
  std::optional<ConstantData> indices = getKnownIndices(node);
  if (!indices) {
    Type element = node.getType(1).getElementType();
    if (!node.isSymbolic(node.getInput(1)) || !element.isSignlessInteger(64) ||
        node.getType(1).getNumElements() != 1)
      return std::nullopt;
    return resolve(node.readSizes(node.getInput(1), "indices")->front());
  }
  if (indices->size() == 0 || !llvm::isInt<41>(indices->getInteger(0)))
    return std::nullopt;
  Size first = resolve(indices->getInteger(0));
  for (int64_t i : llvm::seq(indices->size()))
    if (resolve(indices->getInteger(i)) != first + i)
      return std::nullopt;
  return first;
}

static LogicalResult importGather(Node &node) {
  FailureOr<int64_t> axis = getIndexedAxis(node);
  if (failed(axis))
    return failure();
  Value input = node.getInput(0);
  std::optional<Size> first = getFirstOfRun(node, *axis);
  if (!first)
    return node.setOutputs(
        node.create<GatherOp>(input, node.getInput(1), *axis));

  // A slice may need no copy.
  RankedTensorType type = node.getType(0), indices = node.getType(1);
  SizeVector shape = node.getInputShape(0);
  for (const Demand &demand :
       {Demand::atMost(0, *first),
        Demand::atMost(*first + indices.getNumElements(), shape[*axis])})
    if (failed(node.require(demand,
                            "has an index outside dimension " + Twine(*axis))))
      return failure();
  Slice slice(type);
  slice.take(*axis, *first, indices.getNumElements());
  Value part = slice.create(node, input);
  if (indices.getRank() == 1)
    return node.setOutputs(part);
  shape.insert(shape.erase(shape.begin() + *axis), indices.getShape().begin(),
               indices.getShape().end());
  return node.setOutputs(node.reshape(part, shape));
}

static LogicalResult importGatherElements(Node &node) {
  FailureOr<int64_t> axis = getIndexedAxis(node);
  if (failed(axis))
    return failure();
  return node.setOutputs(
      node.create<GatherElementsOp>(node.getInput(0), node.getInput(1), *axis));
}

/// The length of the index tuples decides a rank.
static LogicalResult verifyStaticTuples(Node &node) {
  ArrayRef<int64_t> shape = node.getType(1).getShape();
  if (ShapedType::isDynamicShape(shape.take_back()))
    return node.emitNeedsStaticShape();
  return success();
}

static LogicalResult importGatherND(Node &node) {
  if (failed(verifyStaticTuples(node)))
    return failure();
  return node.setOutputs(node.create<GatherNDOp>(
      node.getInput(0), node.getInput(1), node.getInt("batch_dims")));
}

/// Averages each element with its updates. Integers round down.
static Value createScatteredMean(Node &node, Value input, Value tuples,
                                 Value given) {
  Type element = node.getType(0).getElementType();
  // The sums must not overflow where the means do not.
  Builder &builder = node.getBuilder();
  Type wide = element.isInteger() ? Type(builder.getI64Type())
                                  : Type(builder.getF64Type());
  if (element.isUnsignedInteger(64))
    wide = element;
  auto addUp = [&](Value data, Value updates) {
    return node.create<ScatterNDOp>(
        data, tuples, updates,
        builder.getAttr<ReduceKindAttr>(ReduceKind::Sum));
  };
  auto createOnes = [&](Value like) {
    return node.broadcastTo(node.createScalar(wide, 1), node.getShape(like));
  };
  Value data = node.convert(input, wide);
  Value updates = node.convert(given, wide);
  Value counts = addUp(createOnes(input), createOnes(given));
  if (!element.isInteger())
    return node.convert(node.create<DivOp>(addUp(data, updates), counts),
                        element);

  // Even i64 could overflow, so quotients and remainders are summed apart.
  Value ownCounts = node.create<GatherNDOp>(counts, tuples, 0);
  Value quotient = addUp(node.create<DivOp>(data, counts),
                         node.create<DivOp>(updates, ownCounts));
  Value rest = addUp(node.create<RemOp>(data, counts),
                     node.create<RemOp>(updates, ownCounts));
  Value isRoundedUp =
      createCompare(node, Predicate::Lt, node.create<RemOp>(rest, counts), 0);
  Value mean = node.create<AddOp>(quotient, node.create<DivOp>(rest, counts));
  return node.convert(node.create<SubOp>(mean, node.convert(isRoundedUp, wide)),
                      element);
}

/// Creates an `nn.scatter_nd` with the node's `reduction`.
static FailureOr<Value> createScatter(Node &node, Value input, Value tuples,
                                      Value updates) {
  StringRef name = node.getString("reduction", "none");
  if (name == "mean" && node.getOpset() >= 29) {
    if (node.getType(0).getElementType().isInteger(1))
      return node.emitError() << "cannot average bools";
    return createScatteredMean(node, input, tuples, updates);
  }
  auto kind = llvm::StringSwitch<std::optional<ReduceKind>>(name)
                  .Case("add", ReduceKind::Sum)
                  .Case("mul", ReduceKind::Prod)
                  .Case("max", ReduceKind::Max)
                  .Case("min", ReduceKind::Min)
                  .Default(std::nullopt);
  if (!kind && name != "none")
    return node.emitError() << "has the unknown reduction '" << name << "'";
  // The sum of bools is their `or`, and the product their `and`.
  if (node.getType(0).getElementType().isInteger(1)) {
    if (kind == ReduceKind::Sum)
      kind = ReduceKind::Max;
    if (kind == ReduceKind::Prod)
      kind = ReduceKind::Min;
  }
  return node.create<ScatterNDOp>(
      input, tuples, updates,
      kind ? node.getBuilder().getAttr<ReduceKindAttr>(*kind)
           : ReduceKindAttr());
}

static LogicalResult importScatterND(Node &node) {
  if (failed(verifyStaticTuples(node)))
    return failure();
  FailureOr<Value> result =
      createScatter(node, node.getInput(0), node.getInput(1), node.getInput(2));
  return failed(result) ? failure() : node.setOutputs(*result);
}

/// Scatters single elements into the flattened input.
static LogicalResult importScatterElements(Node &node) {
  FailureOr<int64_t> axis = getIndexedAxis(node);
  SizeVector shape = node.getInputShape(0), list = node.getInputShape(1);
  int64_t rank = llvm::size(shape);
  if (failed(axis) || failed(verifyInputRank(node, 1, "indices", rank, rank)) ||
      failed(requireInputShape(node, 2, "updates", list)))
    return failure();
  Formula indices = Formula(node, node.getInput(1)).toI64();
  Size full = shape[*axis];
  (void)requireAll(node, indices.isWithin(0 - full, full - 1).getValue(),
                   "has an index outside dimension " + Twine(*axis));
  Formula positions =
      (indices + full).where(indices.is(Predicate::Lt, 0), indices);
  auto getStride = [&](int64_t dim) {
    return Size::product(ArrayRef(shape).drop_front(dim + 1));
  };
  positions = positions * getStride(*axis);
  for (int64_t dim : getOtherDims(*axis, rank)) {
    (void)node.require(Demand::atMost(list[dim], shape[dim]),
                       "has indices that reach outside dimension " +
                           Twine(dim));
    positions =
        positions +
        (Formula::iota(node, list[dim]) * getStride(dim)).align(dim, rank);
  }
  Value tuples = positions.reshape({Size::product(list), 1}).getValue();
  Value input = node.flattenFrom(node.getInput(0), 0);
  Value updates = node.flattenFrom(node.getInput(2), 0);
  if (!updates)
    return failure();
  FailureOr<Value> result = createScatter(node, input, tuples, updates);
  return failed(result) ? failure()
                        : node.setOutputs(node.reshape(*result, shape));
}

static LogicalResult importReverseSequence(Node &node) {
  int64_t batchAxis = node.getInt("batch_axis", 1),
          timeAxis = node.getInt("time_axis");
  if (std::min(batchAxis, timeAxis) != 0 || std::max(batchAxis, timeAxis) != 1)
    return node.emitError() << "expects 0 and 1 as its two axes";
  SizeVector shape = node.getInputShape(0), merged = shape;
  if (failed(verifyInputRank(node, 0, "input", 2)) ||
      failed(requireInputShape(node, 1, "sequence_lens", shape[batchAxis])))
    return failure();
  Formula lengths = Formula(node, node.getInput(1)).toI64().align(batchAxis, 2);
  (void)requireAll(node, lengths.isWithin(0, shape[timeAxis]).getValue(),
                   "has a length that is negative, or beyond the time axis");
  Formula batch = Formula::iota(node, shape[batchAxis]).align(batchAxis, 2);
  Formula time = Formula::iota(node, shape[timeAxis]).align(timeAxis, 2);
  time = (lengths - time - 1).where(time.is(Predicate::Lt, lengths), time);
  Formula rows =
      timeAxis == 0 ? time * shape[1] + batch : batch * shape[1] + time;
  merged.erase(merged.begin());
  merged.front() *= shape.front();
  return node.setOutputs(
      Formula(node, node.getInput(0)).reshape(merged).gather(rows).getValue());
}

void nnopt::addIndexingHandlers(HandlerTable &table) {
  table["Gather"] = {1, importGather};
  table["GatherElements"] = {11, importGatherElements};
  table["GatherND"] = {11, importGatherND};
  table["ReverseSequence"] = {10, importReverseSequence};
  table["Scatter"] = {9, importScatterElements};
  table["ScatterElements"] = {11, importScatterElements};
  table["ScatterND"] = {11, importScatterND};
}

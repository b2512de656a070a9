//===- Reductions.cpp - Operators that work along axes --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Import/ONNX/Axes.h"
#include "Import/ONNX/Handlers.h"
#include "Import/ONNX/Shorthands.h"
#include "Import/ONNX/Windows.h"

#include "mlir/IR/TypeUtilities.h"

#include <cmath>

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nnopt;

//===----------------------------------------------------------------------===//
// Reductions
//===----------------------------------------------------------------------===//

/// Combines the elements of `input` along `axes`, which keep size 1. With no
/// axes, each element is combined on its own.
using Reducer = Value (*)(Node &node, Value input, ArrayRef<int64_t> axes);

template <ReduceKind Kind>
static Value reduce(Node &node, Value input, ArrayRef<int64_t> axes) {
  return axes.empty() ? node.create<IdentityOp>(input)
                      : node.create<ReduceOp>(input, Kind, axes);
}

static constexpr Reducer sum = reduce<ReduceKind::Sum>;

static Value convertToFloat(Node &node, Value input) {
  return getElementTypeOrSelf(input).isInteger()
             ? node.convert(input, node.getBuilder().getF64Type())
             : widen(node, input);
}

static Value reduceL1(Node &node, Value input, ArrayRef<int64_t> axes) {
  return sum(node, node.create<AbsOp>(input), axes);
}

static Value reduceSumSquare(Node &node, Value input, ArrayRef<int64_t> axes) {
  input = widen(node, input);
  return sum(node, node.create<MulOp>(input, input), axes);
}

static Value reduceL2(Node &node, Value input, ArrayRef<int64_t> axes) {
  return node.create<SqrtOp>(
      reduceSumSquare(node, convertToFloat(node, input), axes));
}

static Value reduceLogSum(Node &node, Value input, ArrayRef<int64_t> axes) {
  return node.create<LogOp>(sum(node, convertToFloat(node, input), axes));
}

/// Shifts by the maximum, so that no exponential overflows. An infinite maximum
/// would give NaN, and needs no shift.
static Value reduceLogSumExp(Node &node, Value input, ArrayRef<int64_t> axes) {
  input = convertToFloat(node, input);
  Value maximum = reduce<ReduceKind::Max>(node, input, axes);
  Value isFinite =
      createCompare(node, Predicate::Lt, node.create<AbsOp>(maximum), HUGE_VAL);
  Value shift = node.create<SelectOp>(isFinite, maximum,
                                      createScalarLike(node, input, 0));
  Value terms = node.create<ExpOp>(node.create<SubOp>(input, shift));
  return node.create<AddOp>(node.create<LogOp>(sum(node, terms, axes)), shift);
}

/// Drops the reduced `axes` of `result`, unless the node keeps them.
static Value applyKeepDims(Node &node, Value result, ArrayRef<int64_t> axes) {
  if (node.getFlag("keepdims", true) || axes.empty())
    return result;
  return node.selectDims(result, getOtherDims(axes, node.getType(0).getRank()));
}

/// Splits each dimension into a part that is reduced and one that is kept, of
/// which one has size 1.
static Value reduceAtRunTime(Node &node, Reducer reducer, const Axes &axes) {
  SizeVector shape = node.getInputShape(0), split, kept;
  Node::List reduced;
  for (int64_t dim : llvm::seq(llvm::size(shape))) {
    reduced.push_back(2 * dim);
    kept.push_back(axes.ifListed(dim, 1, shape[dim]));
    split.append({axes.ifListed(dim, shape[dim], 1), kept.back()});
  }
  Value input = node.reshape(node.getInput(0), split);
  if (!input)
    return {};
  Value result = node.convert(reducer(node, input, reduced),
                              node.getType(0).getElementType());
  return node.reshape(result,
                      node.getFlag("keepdims", true) ? kept : axes.drop(shape));
}

template <Reducer Reduce>
static LogicalResult importReduce(Node &node) {
  RankedTensorType type = node.getType(0);
  bool emptyMeansAll = !node.getFlag("noop_with_empty_axes");
  FailureOr<Axes> given = Axes::read(node, 1);
  if (failed(given))
    return failure();
  if (!given->isStatic())
    return node.setOutputs(reduceAtRunTime(node, Reduce, *given));
  Node::List axes = given->getStatic();
  if (axes.empty() && emptyMeansAll)
    llvm::append_range(axes, llvm::seq(type.getRank()));
  llvm::sort(axes);
  Value result =
      node.convert(Reduce(node, node.getInput(0), axes), type.getElementType());
  return node.setOutputs(applyKeepDims(node, result, axes));
}

template <ReduceKind Kind>
static LogicalResult importGlobalPool(Node &node) {
  int64_t rank = node.getType(0).getRank();
  if (rank < 3)
    return node.emitError() << "expects rank 3 or more, but got " << rank;
  return node.setOutputs(reduce<Kind>(
      node, node.getInput(0), llvm::to_vector(llvm::seq<int64_t>(2, rank))));
}

static LogicalResult importGlobalLpPool(Node &node) {
  if (failed(verifyInputRank(node, 0, "X", 3)))
    return failure();
  auto axes = llvm::to_vector(llvm::seq<int64_t>(2, node.getType(0).getRank()));
  return node.setOutputs(createLpNorm(
      node, [&](Value powers) { return sum(node, powers, axes); }));
}

/// A vector of zeros stays as it is.
static LogicalResult importLpNormalization(Node &node) {
  RankedTensorType type = node.getType(0);
  FailureOr<int64_t> axis =
      node.resolveAxis(node.getInt("axis", -1), type.getRank());
  if (failed(axis))
    return failure();
  int64_t order = node.getInt("p", 2);
  if (order != 1 && order != 2)
    return node.emitError() << "expects 'p' to be 1 or 2, but got " << order;
  Value input = widen(node, node.getInput(0));
  Value norm = (order == 1 ? reduceL1 : reduceL2)(node, input, *axis);
  Value isZero = createCompare(node, Predicate::Eq, norm, 0);
  norm = node.create<SelectOp>(isZero, createScalarLike(node, norm, 1), norm);
  return node.setOutputs(
      node.convert(node.create<DivOp>(input, norm), type.getElementType()));
}

/// ONNX's function body has f32 constants whatever the type, and takes the
/// variance as a difference that cancels.
static LogicalResult importMeanVarianceNormalization(Node &node) {
  RankedTensorType type = node.getType(0);
  FailureOr<Node::List> axes = node.resolveAxes(
      node.hasAttribute("axes") ? node.getInts("axes") : Node::List{0, 2, 3},
      type.getRank());
  if (failed(axes))
    return failure();
  if (axes->empty())
    llvm::append_range(*axes, llvm::seq(type.getRank()));
  llvm::sort(*axes);
  Reducer mean = reduce<ReduceKind::Mean>;
  Value input = widen(node, node.getInput(0));
  Value centred = node.create<SubOp>(input, mean(node, input, *axes));
  Value deviation = node.create<SqrtOp>(
      mean(node, node.create<MulOp>(centred, centred), *axes));
  Value epsilon =
      createScalarLike(node, input, node.getFloat("epsilon", 1e-9F));
  return node.setOutputs(node.convert(
      node.create<DivOp>(centred, node.create<AddOp>(deviation, epsilon)),
      type.getElementType()));
}

//===----------------------------------------------------------------------===//
// Searches and scans
//===----------------------------------------------------------------------===//

template <ReduceKind Kind>
static LogicalResult importArgReduce(Node &node) {
  FailureOr<int64_t> axis =
      node.resolveAxis(node.getInt("axis"), node.getType(0).getRank());
  if (failed(axis))
    return failure();
  Value indices = node.create<ArgReduceOp>(node.getInput(0), Kind, *axis,
                                           node.getFlag("select_last_index"));
  return node.setOutputs(applyKeepDims(node, indices, *axis));
}

static LogicalResult importTopK(Node &node) {
  FailureOr<int64_t> axis =
      node.resolveAxis(node.getInt("axis", -1), node.getType(0).getRank());
  if (failed(axis))
    return failure();
  FailureOr<SizeVector> count =
      node.getInput(1) ? node.readSizes(getScalarInput(node, 1, "K"), "K")
                       : SizeVector{node.getInt("k")};
  if (failed(count))
    return failure();
  SmallVector<Value> operands;
  int64_t entry = node.split(*count, operands).front();
  // Without `sorted` any order will do, including that one.
  node.ignore("sorted");
  auto op = node.createOp<TopKOp>(Type(), Type(), node.getInput(0), operands,
                                  *axis, entry, !node.getFlag("largest", true));
  return op ? node.setOutputs(op->getResults()) : failure();
}

template <typename Op>
static LogicalResult importScan(Node &node) {
  int64_t rank = node.getType(0).getRank();
  auto scanAlong = [&](int64_t axis) {
    return node.create<Op>(node.getInput(0), axis, node.getFlag("exclusive"),
                           node.getFlag("reverse"));
  };
  Value axisInput = getScalarInput(node, 1, "axis");
  FailureOr<SizeVector> given = node.readSizes(axisInput, "axis");
  if (failed(given))
    return failure();
  FailureOr<Axes> axes = Axes::resolve(node, *given, rank);
  if (failed(axes))
    return failure();
  if (axes->isStatic())
    return node.setOutputs(scanAlong(axes->getStatic().front()));

  // An axis that is known only at run time picks among the scans along all.
  Node::List stacked = llvm::to_vector(llvm::seq<int64_t>(-1, rank));
  SmallVector<Value> scans;
  for (int64_t axis : llvm::seq(rank))
    scans.push_back(node.selectDims(scanAlong(axis), stacked));
  Value all = node.create<ConcatOp>(scans, 0);
  return node.setOutputs(node.create<GatherOp>(all, axisInput, 0));
}

static LogicalResult importLogCumSumExp(Node &node) {
  FailureOr<int64_t> axis =
      node.resolveAxis(node.getInt("axis"), node.getType(0).getRank());
  if (failed(axis))
    return failure();
  return node.setOutputs(node.create<LogCumSumExpOp>(node.getInput(0), *axis));
}

void nnopt::addReductionHandlers(HandlerTable &table) {
  table["ArgMax"] = {1, importArgReduce<ReduceKind::Max>};
  table["ArgMin"] = {1, importArgReduce<ReduceKind::Min>};
  table["CumProd"] = {26, importScan<CumProdOp>};
  table["CumSum"] = {11, importScan<CumSumOp>};
  table["GlobalAveragePool"] = {1, importGlobalPool<ReduceKind::Mean>};
  table["GlobalLpPool"] = {2, importGlobalLpPool};
  table["GlobalMaxPool"] = {1, importGlobalPool<ReduceKind::Max>};
  table["LogCumSumExp"] = {29, importLogCumSumExp, "", "X"};
  table["LpNormalization"] = {1, importLpNormalization};
  table["MeanVarianceNormalization"] = {9, importMeanVarianceNormalization};
  table["ReduceL1"] = {1, importReduce<reduceL1>};
  table["ReduceL2"] = {1, importReduce<reduceL2>};
  table["ReduceLogSum"] = {1, importReduce<reduceLogSum>};
  table["ReduceLogSumExp"] = {1, importReduce<reduceLogSumExp>};
  table["ReduceMax"] = {1, importReduce<reduce<ReduceKind::Max>>};
  table["ReduceMean"] = {1, importReduce<reduce<ReduceKind::Mean>>};
  table["ReduceMin"] = {1, importReduce<reduce<ReduceKind::Min>>};
  table["ReduceProd"] = {1, importReduce<reduce<ReduceKind::Prod>>};
  table["ReduceSum"] = {1, importReduce<reduce<ReduceKind::Sum>>};
  table["ReduceSumSquare"] = {1, importReduce<reduceSumSquare>};
  table["TopK"] = {1, importTopK};
}

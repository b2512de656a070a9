//===- Logic.cpp - Comparisons and selections -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Import/ONNX/Formula.h"
#include "Import/ONNX/Handlers.h"

#include <cmath>

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nnopt;

template <Predicate Test>
static LogicalResult importCompare(Node &node) {
  return node.setOutputs(
      createCompare(node, Test, node.getInput(0), getAlignedRhs(node)));
}

static LogicalResult importNot(Node &node) {
  Value no = node.createScalar(node.getBuilder().getI1Type(), 0);
  return node.setOutputs(
      createCompare(node, Predicate::Eq, node.getInput(0), no));
}

static LogicalResult importIsNaN(Node &node) {
  Value input = node.getInput(0);
  return node.setOutputs(createCompare(node, Predicate::Ne, input, input));
}

static LogicalResult importIsInf(Node &node) {
  bool negative = node.getFlag("detect_negative", true);
  bool positive = node.getFlag("detect_positive", true);
  Value input = node.getInput(0);
  if (negative && positive)
    input = node.create<AbsOp>(input);
  // To detect neither, ask for what is below all numbers.
  Predicate test = negative || positive ? Predicate::Eq : Predicate::Lt;
  return node.setOutputs(
      createCompare(node, test, input, positive ? HUGE_VAL : -HUGE_VAL));
}

static LogicalResult importWhere(Node &node) {
  return node.setOutputs(node.create<SelectOp>(
      node.getInput(0), node.getInput(1), node.getInput(2)));
}

static LogicalResult importTrilu(Node &node) {
  RankedTensorType type = node.getType(0);
  if (type.getRank() < 2)
    return node.emitError() << "expects rank 2 or more, but got " << type;
  SizeVector shape = node.getInputShape(0);
  Value diagonals = createDiagonalNumbers(node, shape.end()[-2], shape.back());
  Value edge = node.getInput(1) ? getScalarInput(node, 1, "k")
                                : createScalarLike(node, diagonals, 0);
  Value isKept = createCompare(
      node, node.getFlag("upper", true) ? Predicate::Ge : Predicate::Le,
      diagonals, edge);
  return node.setOutputs(node.create<SelectOp>(
      isKept, node.getInput(0), node.createScalar(type.getElementType(), 0)));
}

static LogicalResult importEyeLike(Node &node) {
  FailureOr<Type> element =
      getTypeAttribute(node, "dtype", node.getType(0).getElementType());
  if (failed(element) || failed(verifyInputRank(node, 0, "input", 2, 2)))
    return failure();
  SizeVector shape = node.getInputShape(0);
  Formula diagonals(node, createDiagonalNumbers(node, shape[0], shape[1]));
  return node.setOutputs(diagonals.is(Predicate::Eq, Size(node.getInt("k")))
                             .to(*element)
                             .getValue());
}

static LogicalResult importOneHot(Node &node) {
  SizeVector shape = node.getInputShape(0);
  int64_t rank = llvm::size(shape) + 1;
  FailureOr<int64_t> axis = node.resolveAxis(node.getInt("axis", -1), rank);
  FailureOr<Size> depth = getSizeInput(node, 1, "depth", 0);
  if (failed(axis) || failed(depth) ||
      failed(requireInputShape(node, 2, "values", {2})))
    return failure();
  shape.insert(shape.begin() + *axis, 1);
  Formula indices(node, node.getInput(0));
  Type element = node.getType(0).getElementType();
  // As an i64, a huge index would count from the end.
  if (element.isUnsignedInteger(64))
    indices = indices.apply<MinOp>(*depth);
  indices = indices.toI64().reshape(shape);
  if (node.getOpset() >= 11)
    indices = (indices + *depth).where(indices.is(Predicate::Lt, 0), indices);
  Formula isHot =
      indices.is(Predicate::Eq, Formula::iota(node, *depth).align(*axis, rank));
  Formula values(node, node.getInput(2)), off = values.slice(0, 0, 1);
  return node.setOutputs(values.slice(0, 1, 1).where(isHot, off).getValue());
}

/// `nn.arg_reduce` would refuse an empty axis.
static LogicalResult importHardmax(Node &node) {
  SizeVector shape = node.getInputShape(0);
  bool flattens = node.getOpset() < 13;
  FailureOr<int64_t> axis = node.resolveAxis(
      node.getInt("axis", flattens ? 1 : -1), llvm::size(shape));
  if (failed(axis))
    return failure();
  Formula input(node, flattens ? node.flattenFrom(node.getInput(0), *axis)
                               : node.getInput(0));
  if (!input.getValue())
    return failure();
  SizeVector rows = node.getShape(input.getValue());
  Formula isWinner =
      input.is(Predicate::Eq, input.reduce(ReduceKind::Max, *axis));
  isWinner = isWinner.apply<MaxOp>(input.is(Predicate::Ne, input));
  Formula positions =
      Formula::iota(node, rows[*axis]).align(*axis, llvm::size(rows));
  Formula first =
      positions.where(isWinner, rows[*axis]).reduce(ReduceKind::Min, *axis);
  return node.setOutputs(positions.is(Predicate::Eq, first)
                             .to(node.getType(0).getElementType())
                             .reshape(shape)
                             .getValue());
}

void nnopt::addLogicHandlers(HandlerTable &table) {
  table["And"] = {1, importBinary<MinOp>};
  table["Equal"] = {1, importCompare<Predicate::Eq>};
  table["EyeLike"] = {9, importEyeLike};
  table["Greater"] = {1, importCompare<Predicate::Gt>};
  table["GreaterOrEqual"] = {12, importCompare<Predicate::Ge>};
  table["Hardmax"] = {1, importHardmax};
  table["IsInf"] = {10, importIsInf};
  table["IsNaN"] = {9, importIsNaN};
  table["Less"] = {1, importCompare<Predicate::Lt>};
  table["LessOrEqual"] = {12, importCompare<Predicate::Le>};
  table["Not"] = {1, importNot};
  table["OneHot"] = {9, importOneHot};
  table["Or"] = {1, importBinary<MaxOp>};
  table["Trilu"] = {14, importTrilu};
  table["Where"] = {9, importWhere};
  table["Xor"] = {1, importCompare<Predicate::Ne>};
}

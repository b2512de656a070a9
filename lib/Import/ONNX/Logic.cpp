//===- Logic.cpp - Comparisons and selections -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Import/ONNX/Handlers.h"
#include "Import/ONNX/Shorthands.h"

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

void nnopt::addLogicHandlers(HandlerTable &table) {
  table["And"] = {1, importBinary<MinOp>};
  table["Equal"] = {1, importCompare<Predicate::Eq>};
  table["Greater"] = {1, importCompare<Predicate::Gt>};
  table["GreaterOrEqual"] = {12, importCompare<Predicate::Ge>};
  table["IsInf"] = {10, importIsInf};
  table["IsNaN"] = {9, importIsNaN};
  table["Less"] = {1, importCompare<Predicate::Lt>};
  table["LessOrEqual"] = {12, importCompare<Predicate::Le>};
  table["Not"] = {1, importNot};
  table["Or"] = {1, importBinary<MaxOp>};
  table["Trilu"] = {14, importTrilu};
  table["Where"] = {9, importWhere};
  table["Xor"] = {1, importCompare<Predicate::Ne>};
}

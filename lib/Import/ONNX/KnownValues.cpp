//===- KnownValues.cpp - Values known before a model runs -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Exporters compute shapes with ordinary operators, so the importer evaluates
// small ops as it creates them, and large ones only when a shape depends on
// them. Only arithmetic on shapes is replaced by its result: `nn-raise` needs
// to see the arithmetic on weights.
//
//===----------------------------------------------------------------------===//

#include "Import/ONNX/Node.h"

#include "Dialect/NN/Evaluate.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nnopt;

std::optional<ConstantData> Node::getKnown(Value value) const {
  auto found = graph.knownValues.find(value);
  if (found != graph.knownValues.end())
    return found->second;
  return ConstantData::match(value);
}

LogicalResult Node::recordKnownResults(Operation *op) {
  SmallVector<ConstantData, 2> operands;
  for (Value operand : op->getOperands()) {
    std::optional<ConstantData> data = getKnown(operand);
    if (!data)
      return failure();
    operands.push_back(*data);
  }
  FailureOr<SmallVector<ElementsAttr>> values = evaluate(op, operands);
  if (failed(values))
    return failure();
  for (auto [result, value] : llvm::zip_equal(op->getResults(), *values)) {
    std::optional<ConstantData> data = ConstantData::get(value);
    if (!data)
      return failure();
    graph.knownValues.try_emplace(result, *data);
  }
  return success();
}

void Node::recordIfSmall(Operation *op) {
  auto isSmall = [](Value value) {
    RankedTensorType type = getTensorType(value);
    return type.hasStaticShape() && getSizeInBytes(type) < kMinBlobBytes;
  };
  if (llvm::all_of(op->getOperands(), isSmall) &&
      llvm::all_of(op->getResults(), isSmall))
    (void)recordKnownResults(op);
}

std::optional<ConstantData> Node::computeKnown(Value value) {
  SmallVector<Value> pending = {value};
  while (!pending.empty()) {
    if (getKnown(pending.back())) {
      pending.pop_back();
      continue;
    }
    Operation *op = pending.back().getDefiningOp();
    if (!op)
      return std::nullopt;
    size_t depth = pending.size();
    llvm::copy_if(op->getOperands(), std::back_inserter(pending),
                  [&](Value operand) { return !getKnown(operand); });
    if (pending.size() == depth && failed(recordKnownResults(op)))
      return std::nullopt;
  }
  return getKnown(value);
}

Value Node::foldShapeArithmetic(Value value) {
  std::optional<ConstantData> data = getKnown(value);
  if (!data)
    return value;
  if (!value.getDefiningOp<ConstantOp>())
    value = createConstant(data->getAttribute());
  graph.shapeValues.insert(value);
  return value;
}

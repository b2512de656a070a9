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
  auto symbolic = graph.symbolicValues.find(value);
  if (symbolic != graph.symbolicValues.end())
    return toConstant(symbolic->second, getTensorType(value));
  return ConstantData::match(value);
}

std::optional<Numbers> Node::getNumbers(Value value) const {
  auto found = graph.symbolicValues.find(value);
  if (found == graph.symbolicValues.end()) {
    std::optional<ConstantData> data =
        canBeSymbolic(value.getType()) ? getKnown(value) : std::nullopt;
    return data ? toNumbers(*data) : std::nullopt;
  }
  Numbers numbers = found->second;
  for (Number &number : numbers) {
    number.numerator = number.numerator.simplify();
    number.denominator = number.denominator.simplify();
  }
  return numbers;
}

void Node::recordSymbolicResults(Operation *op) {
  if (llvm::none_of(op->getOperands(),
                    [&](Value operand) { return isSymbolic(operand); }))
    return;
  SmallVector<Numbers, 2> operands, results;
  for (Value operand : op->getOperands()) {
    std::optional<Numbers> numbers = getNumbers(operand);
    if (!numbers)
      return;
    operands.push_back(std::move(*numbers));
  }
  for (OpResult result : op->getResults()) {
    std::optional<Numbers> numbers = evaluateSymbolically(result, operands);
    if (!numbers)
      return;
    results.push_back(std::move(*numbers));
  }
  for (auto [result, numbers] : llvm::zip(op->getResults(), results)) {
    // The op of a float stays, so its conditions matter only to an integer.
    if (getTensorType(result).getElementType().isInteger())
      for (Number &number : numbers) {
        // The last condition mostly implies the others.
        for (const Demand &demand : llvm::reverse(number.conditions))
          (void)require(demand,
                        "computes an open size that its type cannot hold" +
                            kFixShapes);
        number.conditions.clear();
      }
    graph.symbolicValues[result] = std::move(numbers);
  }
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
    auto type = dyn_cast<RankedTensorType>(value.getType());
    return type && type.hasStaticShape() &&
           getSizeInBytes(type) < kMinBlobBytes;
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
    if (!op || isSymbolic(pending.back()))
      return std::nullopt;
    size_t depth = pending.size();
    llvm::copy_if(op->getOperands(), std::back_inserter(pending),
                  [&](Value operand) { return !getKnown(operand); });
    if (pending.size() == depth && failed(recordKnownResults(op)))
      return std::nullopt;
  }
  return getKnown(value);
}

Value Node::fold(Value value) {
  std::optional<ConstantData> data = value ? computeKnown(value) : std::nullopt;
  return data ? createConstant(data->getAttribute()) : value;
}

Value Node::foldShapeArithmetic(Value value) {
  std::optional<ConstantData> data = getKnown(value);
  if (data && !value.getDefiningOp<ConstantOp>())
    value = createConstant(data->getAttribute());
  if (data || isSymbolic(value))
    graph.shapeValues.insert(value);
  return value;
}

//===- Operands.cpp - Checks that stand in for a schema's -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Import/ONNX/Contrib/Operands.h"

#include "Import/ONNX/Shorthands.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nnopt;

LogicalResult nnopt::requireRank(Node &node, size_t index, StringRef name,
                                 ArrayRef<int64_t> ranks) {
  if (!node.getInput(index) ||
      llvm::is_contained(ranks, node.getType(index).getRank()))
    return success();
  InFlightDiagnostic error = node.emitError();
  error << "expects '" << name << "' to have rank ";
  llvm::interleave(ranks, error, " or ");
  return error << ", but got " << node.getType(index);
}

LogicalResult nnopt::requireSameFloats(Node &node, ArrayRef<size_t> indices) {
  Type element = node.getType(indices.front()).getElementType();
  if (!isa<FloatType>(element))
    return node.emitError() << "expects floats in input " << indices.front()
                            << ", but got " << node.getType(indices.front());
  for (size_t index : indices)
    if (node.getInput(index) && node.getType(index).getElementType() != element)
      return node.emitError() << "expects " << element << " in input " << index
                              << ", but got " << node.getType(index);
  return success();
}

LogicalResult nnopt::refuseInput(Node &node, size_t index, StringRef name) {
  if (node.getInput(index))
    return node.emitError() << "does not support its input '" << name << "'";
  return success();
}

LogicalResult nnopt::refuseFlag(Node &node, StringRef name) {
  if (node.getFlag(name))
    return node.emitError() << "does not support '" << name << "'";
  return success();
}

Value nnopt::getIntegerInput(Node &node, size_t index, StringRef name) {
  Value value = node.getInput(index);
  if (!value)
    return {};
  Type element = getElementTypeOrSelf(value);
  if (element.isSignlessInteger(32) || element.isSignlessInteger(64))
    return node.convert(value, node.getBuilder().getI64Type());
  node.emitError() << "expects '" << name << "' to be int32 or int64, but got "
                   << value.getType();
  return {};
}

Value nnopt::addBiasInput(Node &node, Value value, size_t index) {
  Value bias = node.getInput(index);
  if (!bias || !value)
    return value;
  SizeVector shape = node.getShape(value);
  if (failed(requireShape(node, bias, "bias", ArrayRef(shape).take_back())))
    return {};
  return node.create<AddOp>(value,
                            node.convert(bias, getElementTypeOrSelf(value)));
}

//===- GraphState.cpp - What the nodes of a graph share -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Import/ONNX/GraphState.h"

#include "Dialect/NN/Builders.h"
#include "Dialect/NN/Inference.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nnopt;

void GraphState::enter(Operation *function) {
  sizes = std::make_unique<SizeAnalysis>(function);
  // The prologue goes before everything that the nodes create.
  sizes->getPrologueEnd();
}

Value GraphState::refine(Value value) {
  if (!value || getTensorType(value).hasStaticShape())
    return value;
  RankedTensorType type =
      getTensorType(value).clone(getStaticShape(sizes->getShape(value)));
  auto silent = [&] { return emitSilentError(type.getContext()); };
  if (type == value.getType() ||
      llvm::any_of(type.getShape(),
                   [](int64_t size) {
                     return ShapedType::isStatic(size) && size < 0;
                   }) ||
      failed(nn::detail::verifyLimits(type, silent)))
    return value;
  Value &known = refined[value];
  if (!known || known.getType() != type)
    known = ReshapeOp::create(
        builder, value.getLoc(), type, value,
        getReshapeTarget(type, llvm::to_vector(llvm::seq(type.getRank()))));
  return known;
}

Value GraphState::materialize(Value value) {
  auto found = symbolicValues.find(value);
  if (found == symbolicValues.end() ||
      !getTensorType(value).getElementType().isInteger() ||
      value.getDefiningOp<tensor::FromElementsOp>())
    return value;
  Value &real = materialized[value];
  if (real)
    return real;
  Location loc = value.getLoc();
  RankedTensorType type = getTensorType(value);
  Numbers numbers = found->second;
  if (std::optional<ConstantData> data = toConstant(numbers, type))
    return real = ConstantOp::create(builder, loc, data->getAttribute());

  SmallVector<Value> elements;
  for (const Number &number : numbers)
    elements.push_back(arith::IndexCastOp::create(
        builder, loc, type.getElementType(),
        sizes->materialize(builder, loc, number.numerator)));
  real = tensor::FromElementsOp::create(builder, loc, type, elements);
  symbolicValues[real] = std::move(numbers);
  return real;
}

void GraphState::eraseUnused(Block &body) const {
  for (Operation &op : llvm::make_early_inc_range(llvm::reverse(body))) {
    if (op.getNumResults() == 0 || !op.use_empty())
      continue;
    Value result = op.getResult(0);
    if (isa<ConstantOp>(op) || !isa<NNDialect>(op.getDialect()) ||
        knownValues.contains(result) || symbolicValues.contains(result))
      op.erase();
  }
}

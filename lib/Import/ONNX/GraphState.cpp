//===- GraphState.cpp - What the nodes of a graph share -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Import/ONNX/GraphState.h"

#include "Dialect/NN/Builders.h"
#include "Dialect/NN/Inference.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nnopt;

void GraphState::enter(Block &block) {
  sizes = std::make_unique<SizeAnalysis>(block);
  // The prologue goes before everything that the nodes create.
  sizes->getPrologueEnd();
}

Value GraphState::capture(Value value) {
  if (!value || value.getParentBlock() == builder.getBlock())
    return value;
  auto [entry, isNew] = captured.try_emplace(value, value);
  Value &own = entry->second;
  if (!isNew)
    return own;
  for (const BlockState *state : outer) {
    if (auto known = state->knownValues.find(value);
        known != state->knownValues.end())
      knownValues.try_emplace(value, known->second);
    // The op of a float is real, and may as well be taken for data.
    if (auto symbolic = state->symbolicValues.find(value);
        symbolic != state->symbolicValues.end() &&
        getTensorType(value).getElementType().isInteger()) {
      own = UnrealizedConversionCastOp::create(builder, value.getLoc(),
                                               value.getType(), ValueRange())
                .getResult(0);
      Numbers &numbers = symbolicValues[own];
      for (const Number &number : symbolic->second)
        numbers.push_back({*sizes->adopt(number.numerator)});
    }
    if (state->shapeValues.contains(value))
      shapeValues.insert(own);
  }
  return own;
}

Value GraphState::refine(Value value) {
  value = capture(value);
  if (!value || !isa<RankedTensorType>(value.getType()) ||
      getTensorType(value).hasStaticShape())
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
    if (keeper || isa<ConstantOp>(op) || !isa<NNDialect>(op.getDialect()) ||
        knownValues.contains(result) || symbolicValues.contains(result))
      op.erase();
  }
}

NestedBlock::NestedBlock(GraphState &graph, Location loc,
                         TypeRange argumentTypes)
    : graph(graph),
      holder(scf::ExecuteRegionOp::create(graph.builder, loc, TypeRange())),
      block(&holder->getRegion(0).emplaceBlock()) {
  for (Type type : argumentTypes)
    block->addArgument(type, loc);
  Value iteration = graph.iteration;
  (void)fill([&] {
    graph.enter(*block);
    graph.iteration = graph.capture(iteration);
    return success();
  });
}

NestedBlock::~NestedBlock() { holder->erase(); }

LogicalResult NestedBlock::fill(function_ref<LogicalResult()> build) {
  OpBuilder::InsertionGuard guard(graph.builder);
  graph.builder.setInsertionPointToEnd(block);
  std::swap<BlockState>(graph, state);
  graph.outer.push_back(&state);
  LogicalResult result = build();
  graph.outer.pop_back();
  std::swap<BlockState>(graph, state);
  return result;
}

void NestedBlock::moveTo(Region &region) {
  (void)fill([&] {
    graph.eraseUnused(*block);
    return success();
  });
  region.takeBody(holder->getRegion(0));
}

//===- Symbolic.cpp - Evaluates ops on tensors of sizes -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Import/ONNX/Symbolic.h"

#include "Dialect/NN/Evaluate.h"
#include "Dialect/NN/Inference.h"

#include <cmath>

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nnopt;

bool nnopt::canBeSymbolic(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  if (!tensor || !tensor.hasStaticShape() ||
      tensor.getNumElements() > 2 * kMaxRank)
    return false;
  Type element = tensor.getElementType();
  return element.isSignlessInteger(64) || element.isSignlessInteger(32) ||
         element.isInteger(1) || element.isF32() || element.isF64();
}

static std::optional<Number> toFraction(double value) {
  constexpr int64_t kMaxDenominator = 256;
  if (!(std::abs(value) < 0x1p31) || (value == 0 && std::signbit(value)))
    return std::nullopt;
  for (int64_t denominator = 1; denominator <= kMaxDenominator;
       denominator *= 2)
    if (double scaled = value * double(denominator);
        scaled == std::floor(scaled))
      return Number{static_cast<int64_t>(scaled), denominator};
  return std::nullopt;
}

std::optional<Numbers> nnopt::toNumbers(const ConstantData &data) {
  bool isFloat = isa<FloatType>(data.getType().getElementType());
  Numbers numbers;
  for (int64_t i : llvm::seq(data.size())) {
    std::optional<Number> number =
        isFloat ? toFraction(data.getFloat(i)) : Number{data.getInteger(i)};
    if (!number)
      return std::nullopt;
    numbers.push_back(*number);
  }
  return numbers;
}

std::optional<ConstantData> nnopt::toConstant(ArrayRef<Number> numbers,
                                              RankedTensorType type) {
  SmallVector<std::pair<int64_t, int64_t>> fractions;
  for (const Number &number : numbers) {
    Size numerator = number.numerator.simplify();
    Size denominator = number.denominator.simplify();
    if (!numerator.isStatic() || !denominator.isStatic() ||
        !llvm::all_of(number.conditions, [](const Demand &demand) {
          return demand.lhs.simplify().isAtMost(demand.rhs.simplify());
        }))
      return std::nullopt;
    fractions.emplace_back(numerator.getStatic(), denominator.getStatic());
  }
  ConstantBuilder constant(type);
  for (int64_t i : llvm::seq(type.getNumElements())) {
    auto [numerator, denominator] = fractions[i];
    if (type.getElementType().isInteger())
      constant.setInteger(i, numerator);
    else
      constant.setFloat(i, double(numerator) / double(denominator));
  }
  return ConstantData::get(constant.finish());
}

/// Returns the position in `from` that broadcasts to `position` in `to`.
static int64_t getBroadcastSource(int64_t position, Value to, Value from) {
  int64_t source = 0, stride = 1;
  for (auto [full, size] :
       llvm::zip(llvm::reverse(getTensorType(to).getShape()),
                 llvm::reverse(getTensorType(from).getShape()))) {
    source += position % size * stride;
    position /= full;
    stride *= size;
  }
  return source;
}

static std::optional<Numbers> evaluateEach(OpResult result,
                                           ArrayRef<Numbers> operands) {
  Operation *op = result.getOwner();
  Numbers numbers;
  for (int64_t i : llvm::seq(getTensorType(result).getNumElements())) {
    Numbers arguments;
    for (auto [value, elements] : llvm::zip(op->getOperands(), operands))
      arguments.push_back(elements[getBroadcastSource(i, result, value)]);
    std::optional<Number> number = evaluateElement(op, arguments);
    if (!number)
      return std::nullopt;
    numbers.push_back(std::move(*number));
  }
  return numbers;
}

static std::optional<Numbers> evaluateReduce(ReduceOp op,
                                             ArrayRef<Number> input) {
  Type element = op.getType().getElementType();
  if (!element.isInteger() || input.empty() || op.getKind() == ReduceKind::Mean)
    return std::nullopt;
  SmallVector<SizeVector> groups(op.getType().getNumElements());
  for (int64_t i : llvm::seq(llvm::size(input)))
    groups[getBroadcastSource(i, op.getInput(), op)].push_back(
        input[i].numerator);
  Numbers numbers;
  for (const SizeVector &group : groups) {
    Size total = group.front();
    for (const Size &size : llvm::drop_begin(group)) {
      if (op.getKind() == ReduceKind::Sum)
        total += size;
      else if (op.getKind() == ReduceKind::Prod)
        total *= size;
      else
        total = op.getKind() == ReduceKind::Max ? Size::max(total, size)
                                                : Size::min(total, size);
    }
    std::optional<Number> number = restrictTo(element, {total});
    if (!number)
      return std::nullopt;
    numbers.push_back(std::move(*number));
  }
  return numbers;
}

/// Finds where an op moves its elements by evaluating it on their positions.
static std::optional<Numbers> evaluateMove(OpResult result,
                                           ArrayRef<Numbers> operands) {
  Operation *op = result.getOwner();
  Type element = getTensorType(result).getElementType();
  if (element.isInteger(1))
    return std::nullopt;
  Numbers sources;
  SmallVector<ConstantData, 2> constants;
  for (auto [index, elements] : llvm::enumerate(operands)) {
    bool isIndices = index == 1 && !isa<ConcatOp>(op);
    Numbers positions;
    for (const Number &number : isIndices ? ArrayRef<Number>() : elements) {
      positions.push_back({llvm::size(sources)});
      sources.push_back(number);
    }
    std::optional<ConstantData> constant = toConstant(
        isIndices ? elements : positions, getTensorType(op->getOperand(index)));
    if (!constant)
      return std::nullopt;
    constants.push_back(*constant);
  }
  FailureOr<SmallVector<ElementsAttr>> values = evaluate(op, constants);
  if (failed(values))
    return std::nullopt;
  std::optional<ConstantData> moved =
      ConstantData::get((*values)[result.getResultNumber()]);
  std::optional<Numbers> numbers = moved ? toNumbers(*moved) : std::nullopt;
  if (numbers)
    for (Number &number : *numbers)
      number = sources[number.numerator.getStatic()];
  return numbers;
}

std::optional<Numbers> nnopt::evaluateSymbolically(OpResult result,
                                                   ArrayRef<Numbers> operands) {
  Operation *op = result.getOwner();
  if (!canBeSymbolic(result.getType()))
    return std::nullopt;
  if (isa<IdentityOp, ReshapeOp>(op))
    return operands.front();
  if (isa<ElementwiseOpInterface, CastOp, CompareOp, SelectOp>(op))
    return evaluateEach(result, operands);
  if (auto reduce = dyn_cast<ReduceOp>(op))
    return evaluateReduce(reduce, operands.front());
  auto scatter = dyn_cast<ScatterNDOp>(op);
  if (isa<BroadcastOp, ConcatOp, GatherElementsOp, GatherNDOp, GatherOp,
          SliceOp, SplitOp, TransposeOp>(op) ||
      (scatter && !scatter.getReduction()))
    return evaluateMove(result, operands);
  return std::nullopt;
}

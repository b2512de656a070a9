//===- Quantization.cpp - Evaluates quantisation --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Dialect/NN/Quantization.h"

#include "Dialect/NN/Evaluate/Evaluator.h"
#include "Dialect/NN/StoredIntegers.h"

#include "mlir/IR/TypeUtilities.h"

#include <cmath>

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::evaluator;

/// Calls `visit` with the position, scale and zero point of each element.
template <typename Op, typename Visit>
static void visitScaled(Op op, ArrayRef<ConstantData> operands, Visit visit) {
  ArrayRef<int64_t> shape = operands[0].getType().getShape();
  size_t axis = op.getAxis().value_or(0);
  int64_t length = op.getAxis() ? shape[axis] : 1;
  int64_t inner =
      ShapedType::getNumElements(shape.drop_front(op.getAxis() ? axis + 1 : 0));
  auto block = static_cast<int64_t>(op.getBlock().value_or(0));
  int64_t blocks = block ? llvm::divideCeilSigned(length, block) : 0;

  const ConstantData &scales = operands[1];
  const ConstantData *zeros = operands.size() > 2 ? &operands[2] : nullptr;
  int64_t scaleStep = scales.getType().getRank() > 0;
  int64_t zeroStep = zeros && zeros->getType().getRank() > 0;
  int64_t known = -1, zero = 0;
  double scale = 0;
  for (int64_t i = 0, end = operands[0].size(); i < end; ++i) {
    int64_t along = i / inner % length, outer = i / inner / length;
    int64_t position =
        block ? (outer * blocks + along / block) * inner + i % inner : along;
    if (std::exchange(known, position) != position) {
      scale = scales.getFloat(position * scaleStep);
      zero = zeros ? zeros->getInteger(position * zeroStep) : 0;
    }
    visit(i, scale, zero);
  }
}

static ElementsAttr quantize(QuantizeOp op, ArrayRef<ConstantData> operands) {
  ConstantBuilder result(operands[0].getType().clone(op.getTo()));
  QuantizedRange range = QuantizedRange::get(op);
  bool isDouble = getElementTypeOrSelf(op.getInput()).isF64();
  visitScaled(op, operands, [&](int64_t i, double scale, int64_t zero) {
    // The quotient's own rounding decides which numbers are halves.
    double quotient = operands[0].getFloat(i) / scale;
    double steps =
        std::nearbyint(isDouble ? quotient : static_cast<float>(quotient));
    result.setInteger(i, static_cast<int64_t>(std::fmin(
                             std::fmax(steps + zero, range.low), range.high)));
  });
  return result.finish();
}

static ElementsAttr dequantize(DequantizeOp op,
                               ArrayRef<ConstantData> operands) {
  ConstantBuilder result(
      operands[0].getType().clone(op.getType().getElementType()));
  visitScaled(op, operands, [&](int64_t i, double scale, int64_t zero) {
    result.setFloat(i, (operands[0].getInteger(i) - zero) * scale);
  });
  return result.finish();
}

ElementsAttr evaluator::evaluateQuantization(const Request &request) {
  if (auto op = dyn_cast<QuantizeOp>(request.op))
    return quantize(op, request.operands);
  // Any other may be the weights of a layer, which a kernel reads as they are.
  auto op = dyn_cast<DequantizeOp>(request.op);
  return op && request.type.getRank() < 2 ? dequantize(op, request.operands)
                                          : ElementsAttr();
}

/// Returns the elements of a constant that may be packed, and then reshaped.
static std::optional<ConstantData> matchUnpacked(Value value) {
  if (std::optional<StoredIntegers> integers = StoredIntegers::match(value))
    return ConstantData::get(integers->unpack());
  return ConstantData::match(value);
}

ElementsAttr nn::evaluateDequantize(DequantizeOp op) {
  SmallVector<ConstantData, 3> operands;
  for (Value operand : llvm::reverse(op->getOperands())) {
    std::optional<ConstantData> data = matchUnpacked(operand);
    if (!data)
      return {};
    operands.insert(operands.begin(), *data);
  }
  return dequantize(op, operands);
}

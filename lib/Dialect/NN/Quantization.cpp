//===- Quantization.cpp - Facts about quantised tensors -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Dialect/NN/Quantization.h"

#include "Dialect/NN/ConstantData.h"

#include "mlir/IR/TypeUtilities.h"

#include <cmath>

using namespace mlir;
using namespace mlir::nn;

std::optional<UniformScale> UniformScale::match(Operation *op) {
  auto quantize = dyn_cast_if_present<QuantizeOp>(op);
  if (quantize ? quantize.getBits().has_value()
               : !isa_and_present<DequantizeOp>(op))
    return std::nullopt;
  SmallVector<ConstantData, 2> parameters;
  for (Value operand : op->getOperands().drop_front()) {
    std::optional<ConstantData> data = ConstantData::match(operand);
    if (!data || data->getType().getRank() > 0)
      return std::nullopt;
    parameters.push_back(*data);
  }
  // No product or quotient of three such scales can overflow or vanish.
  constexpr double kLimit = 0x1p40;
  double scale = parameters.front().getFloat(0);
  if (!parameters.front().getType().getElementType().isF32() ||
      !(scale >= 1 / kLimit && scale <= kLimit))
    return std::nullopt;
  return UniformScale{
      quantize ? quantize.getTo() : getElementTypeOrSelf(op->getOperand(0)),
      static_cast<float>(scale),
      parameters.size() > 1 ? parameters.back().getInteger(0) : 0};
}

int64_t UniformScale::quantize(float value) const {
  QuantizedRange range = QuantizedRange::get(element);
  double steps = std::nearbyint(value / scale);
  return static_cast<int64_t>(
      std::fmin(std::fmax(steps + zeroPoint, range.low), range.high));
}

Value nn::createInteger(OpBuilder &builder, Location loc, Type element,
                        int64_t value) {
  ConstantBuilder scalar(RankedTensorType::get({}, element));
  scalar.setInteger(0, value);
  return ConstantOp::create(builder, loc, scalar.finish());
}

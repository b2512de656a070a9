//===- Broadcast.cpp - How an operand meets its data ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Transforms/Simplify/Broadcast.h"

#include "Dialect/NN/Builders.h"
#include "Dialect/NN/Inference.h"

using namespace mlir;
using namespace mlir::nn;

SmallVector<int64_t> nn::getVaryingAxes(Value operand, int64_t rank) {
  RankedTensorType type = getTensorType(operand);
  SmallVector<int64_t> axes;
  for (int64_t dim : llvm::seq(type.getRank()))
    if (type.getDimSize(dim) != 1)
      axes.push_back(dim + rank - type.getRank());
  return axes;
}

static SmallVector<int64_t> getVaryingDims(Value value) {
  return getVaryingAxes(value, getTensorType(value).getRank());
}

bool nn::isVectorLike(Value value) { return getVaryingDims(value).size() <= 1; }

int64_t nn::getVectorLength(Value value) {
  SmallVector<int64_t> dims = getVaryingDims(value);
  return dims.empty() ? 1 : getTensorType(value).getDimSize(dims.front());
}

bool nn::broadcastsUp(Value data, Value operand) {
  RankedTensorType type = getTensorType(data);
  return getTensorType(operand).getRank() > type.getRank() ||
         llvm::any_of(getVaryingAxes(operand, type.getRank()),
                      [&](int64_t axis) { return type.getDimSize(axis) == 1; });
}

bool nn::isPerChannel(Value data, Value operand, int64_t axis) {
  if (broadcastsUp(data, operand))
    return false;
  RankedTensorType type = getTensorType(data);
  SmallVector<int64_t> axes = getVaryingAxes(operand, type.getRank());
  return axes.empty() ? type.getDimSize(axis) == 1
                      : axes.size() == 1 && axes.front() == axis;
}

std::optional<DataFormat> nn::getFormatWithChannelsAt(int64_t axis,
                                                      int64_t rank) {
  for (DataFormat format : {DataFormat::NCHW, DataFormat::NHWC})
    if (rank >= 2 && getChannelDim(format, rank) == axis)
      return format;
  return std::nullopt;
}

Value nn::stripUnitReshapes(Value value) {
  while (auto reshape = value.getDefiningOp<ReshapeOp>()) {
    if (!isVectorLike(value) || !isVectorLike(reshape.getInput()))
      break;
    value = reshape.getInput();
  }
  return value;
}

Value nn::createVector(RewriterBase &rewriter, Location loc, Value value) {
  value = stripUnitReshapes(value);
  if (getTensorType(value).getRank() == 1)
    return value;
  SmallVector<int64_t> dims = getVaryingDims(value);
  return createUnitReshape(rewriter, loc, value,
                           dims.empty() ? -1 : dims.front());
}

Value nn::getOtherOperand(Operation *op, Value operand) {
  return op->getOperand(op->getOperand(0) == operand ? 1 : 0);
}

Value nn::matchBias(Operation *op, Value data, int64_t axis) {
  if (auto biasAdd = dyn_cast<BiasAddOp>(op)) {
    int64_t rank = getTensorType(data).getRank();
    bool fits = getChannelDim(biasAdd.getDataFormat(), rank) == axis;
    return fits ? biasAdd.getBias() : Value();
  }
  if (!isa<AddOp>(op))
    return {};
  Value addend = getOtherOperand(op, data);
  return addend != data && isPerChannel(data, addend, axis) ? addend : Value();
}

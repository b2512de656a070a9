//===- LinearLayer.cpp - Ops that apply weights ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Transforms/Simplify/LinearLayer.h"

#include "Dialect/NN/ErrorBound.h"
#include "Dialect/NN/Inference.h"
#include "Dialect/NN/Window.h"

#include <cmath>

using namespace mlir;
using namespace mlir::nn;

std::optional<LinearLayer> LinearLayer::match(Operation *op) {
  if (!isa_and_present<ConvOp, ConvTransposeOp, MatmulOp>(op))
    return std::nullopt;
  LinearLayer layer;
  layer.op = op;
  ArrayRef<int64_t> shape = getTensorType(layer.getWeights()).getShape();
  auto readConvolution = [&](auto conv, Side rowSide) {
    layer.format = conv.getDataFormat();
    layer.groups = conv.getGroups();
    layer.rows = shape[0] / layer.groups;
    layer.columns = shape[1];
    layer.taps = ShapedType::getNumElements(shape.drop_front(2));
    layer.rowSide = rowSide;
  };
  if (auto matmul = dyn_cast<MatmulOp>(op)) {
    layer.rows = shape.drop_back().back();
    layer.columns = shape.back();
    layer.rowSide = matmul.getTransposeRhs() ? Side::Output : Side::Input;
  } else if (auto conv = dyn_cast<ConvOp>(op)) {
    readConvolution(conv, Side::Output);
  } else {
    readConvolution(cast<ConvTransposeOp>(op), Side::Input);
  }
  return layer;
}

int64_t LinearLayer::getChannelAxis(Side side) const {
  if (side == Side::Output)
    return getChannelDim(format, getTensorType(op->getResult(0)).getRank());
  int64_t axis = getChannelDim(format, getTensorType(getInput()).getRank());
  auto matmul = dyn_cast<MatmulOp>(op);
  return matmul && matmul.getTransposeLhs() ? axis - 1 : axis;
}

int64_t LinearLayer::getNumChannels(Side side) const {
  return groups * (side == rowSide ? rows : columns);
}

Obstacle LinearLayer::checkConstantWeights() const {
  constexpr size_t kMaxSplatBytes = size_t(64) << 20;
  std::optional<ConstantData> data = ConstantData::match(getWeights());
  if (!data)
    return "the weights are not constant";
  if (data->size() == 0)
    return "the weights are empty";
  if (data->isSplat() && getSizeInBytes(data->getType()) > kMaxSplatBytes)
    return "the weights are a splat that is too large to write out";
  return std::nullopt;
}

Obstacle LinearLayer::checkInputShift() const {
  if (auto conv = dyn_cast<ConvOp>(op);
      conv && Window::getForConv(conv).isPadded())
    return "the padding would be shifted too";
  if (isa<ConvTransposeOp>(op))
    return "a transposed convolution spreads a shift unevenly";
  if (getWeightData().size() != groups * rows * columns * taps)
    return "each batch of weights would need its own bias";
  return std::nullopt;
}

ConstantData LinearLayer::getWeightData() const {
  return ConstantData::match(getWeights()).value_or(ConstantData());
}

template <typename Fn>
void LinearLayer::forEachRow(Fn fn) const {
  int64_t size = getTensorType(getWeights()).getNumElements();
  for (int64_t index = 0; index < size;) {
    for (int64_t row : llvm::seq(groups * rows)) {
      fn(index, row, row / rows * columns);
      index += columns * taps;
    }
  }
}

template <typename Fn>
void LinearLayer::forEachRun(Side side, Fn fn) const {
  forEachRow([&](int64_t index, int64_t row, int64_t firstColumn) {
    if (side == rowSide)
      return fn(llvm::seq(index, index + columns * taps), row);
    for (int64_t column = 0; column < columns; ++column, index += taps)
      fn(llvm::seq(index, index + taps), firstColumn + column);
  });
}

ElementsAttr LinearLayer::scaleF32Weights(Side side,
                                          const ChannelValues &scale) const {
  ConstantData weights = getWeightData();
  AsmResourceBlob blob = HeapAsmResourceBlob::allocateAndCopyWithAlign(
      weights.getBytes(), alignof(float));
  auto *values = reinterpret_cast<float *>(blob.getMutableData().data());
  int64_t numNotFinite = 0;
  int64_t length = columns * taps;
  SmallVector<double> columnScales;
  for (int64_t i = 0; side != rowSide && i < groups * length; ++i)
    columnScales.push_back(scale[i / taps]);
  forEachRow([&](int64_t index, int64_t row, int64_t firstColumn) {
    auto scaleRow = [&](auto getFactor) {
      int64_t count = 0;
      for (int64_t i = 0; i < length; ++i) {
        values[index + i] =
            static_cast<float>(values[index + i] * getFactor(i));
        count += std::isfinite(values[index + i]) ? 0 : 1;
      }
      numNotFinite += count;
    };
    if (side == rowSide)
      scaleRow([factor = scale[row]](int64_t) { return factor; });
    else
      scaleRow([factors = &columnScales[firstColumn * taps]](int64_t i) {
        return factors[i];
      });
  });
  if (numNotFinite != 0)
    return {};
  return getElementsAttr(weights.getType(), std::move(blob));
}

ElementsAttr LinearLayer::scaleWeights(Side side,
                                       const ChannelValues &scale) const {
  ConstantData weights = getWeightData();
  if (weights.getType().getElementType().isF32() && !weights.isSplat())
    return scaleF32Weights(side, scale);
  ConstantBuilder scaled(weights.getType());
  SmallVector<double> largest(getNumChannels(side));
  forEachRun(side, [&](auto indices, int64_t channel) {
    for (int64_t index : indices) {
      double weight = weights.getFloat(index) * scale[channel];
      largest[channel] = std::max(largest[channel], std::abs(weight));
      scaled.setFloat(index, weight);
    }
  });
  // A few tiny weights are harmless, but not a whole channel of them.
  bool isTooSmall = llvm::any_of(largest, [&](double magnitude) {
    return underflows(magnitude, weights.getType().getElementType());
  });
  return scaled.isFinite() && !isTooSmall ? scaled.finish() : ElementsAttr();
}

ChannelValues LinearLayer::propagateShift(const ChannelValues &shift) const {
  ConstantData weights = getWeightData();
  SmallVector<double> sums(getNumChannels(Side::Output));
  forEachRow([&](int64_t index, int64_t row, int64_t firstColumn) {
    for (int64_t column : llvm::seq(firstColumn, firstColumn + columns)) {
      auto [input, output] = rowSide == Side::Input ? std::pair(row, column)
                                                    : std::pair(column, row);
      for (int64_t end = index + taps; index < end; ++index)
        sums[output] += weights.getFloat(index) * shift[input];
    }
  });
  return ChannelValues(std::move(sums));
}

Value LinearLayer::rebuild(OpBuilder &builder, Location loc, Type type,
                           Value input, ElementsAttr weights) const {
  Value newWeights =
      weights ? ConstantOp::create(builder, getWeights().getLoc(), weights)
              : getWeights();
  Operation *copy = op->clone();
  copy->setLoc(loc);
  copy->setOperands({input, newWeights});
  copy->getResult(0).setType(type);
  // Scales of mixed signs would hide what a filter of one sign promised.
  if (isa<ConvOp>(op) && needsLocalBound(op) && !needsLocalBound(copy))
    copy->setDiscardableAttr(kLocalBoundAttrName, builder.getUnitAttr());
  return builder.insert(copy)->getResult(0);
}

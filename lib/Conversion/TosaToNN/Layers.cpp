//===- Layers.cpp - Convolutions, matmuls and reductions ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/TosaToNN/Conversions.h"

#include "llvm/ADT/TypeSwitch.h"

#include <limits>

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::from_tosa;

static constexpr DataFormat kFormat = DataFormat::NHWC;

/// TOSA lists the two pads of each dimension in turn.
static SmallVector<int64_t> getPads(ArrayRef<int64_t> pairs) {
  SmallVector<int64_t> pads;
  for (size_t side : {0, 1})
    for (size_t index = side; index < pairs.size(); index += 2)
      pads.push_back(pairs[index]);
  return pads;
}

/// Returns whether `op` sums as nn does, and refuses it if not. Its last two
/// operands are zero points.
static bool checkSum(NNBuilder &b, Operation *op, Type accumulator) {
  Type element = getElementTypeOrSelf(op->getOperand(0));
  if (!isa<FloatType>(element))
    b.refuse("it is quantised");
  else if (!llvm::all_of(op->getOperands().take_back(2), isZero))
    b.refuse("its zero points are not known to be 0");
  else if (element.isF64() ? !accumulator.isF64() : !accumulator.isF32())
    b.refuse("it accumulates in another type than nn does");
  else
    return true;
  return false;
}

static Value addBias(NNBuilder &b, Value value, Value bias) {
  if (!value || isZero(bias))
    return value;
  int64_t size = getTensorType(bias).getDimSize(0);
  if (ShapedType::isDynamic(size))
    return b.refuse("its bias may broadcast at run time");
  return size == 1 ? b.make<AddOp>(value, bias)
                   : b.make<BiasAddOp>(value, bias, kFormat);
}

template <typename Op>
static Value convertConv(NNBuilder &b, Op op, Value filter, int64_t groups) {
  if (!filter)
    return {};
  Window window(getTensorType(filter).getShape().drop_front(2), op.getStride(),
                op.getDilation(), ArrayRef<int64_t>(getPads(op.getPad())));
  Value result = createConv(b, op.getInput(), filter, kFormat, window, groups);
  if (result && op.getLocalBound())
    result.getDefiningOp()->setDiscardableAttr(kLocalBoundAttrName,
                                               b.getUnitAttr());
  return addBias(b, result, op.getBias());
}

template <typename Op>
static Value convertDenseConv(NNBuilder &b, Op op) {
  if (!checkSum(b, op, op.getAccType()))
    return {};
  int64_t rank = getTensorType(op.getWeight()).getRank();
  return convertConv(
      b, op, b.transpose(op.getWeight(), getSwitchPermutation(kFormat, rank)),
      /*groups=*/1);
}

static Value convertDepthwise(NNBuilder &b, tosa::DepthwiseConv2DOp op) {
  if (!checkSum(b, op, op.getAccType()))
    return {};
  // Height, width, input channels, and outputs for each of those.
  ArrayRef<int64_t> shape = getTensorType(op.getWeight()).getShape();
  if (ShapedType::isDynamicShape(shape))
    return b.refuse("its filter has a dynamic shape");
  Value filter =
      b.reshape(op.getWeight(), {shape[0], shape[1], shape[2] * shape[3], 1});
  return convertConv(b, op, b.transpose(filter, {2, 3, 0, 1}), shape[2]);
}

static Value convertTransposeConv(NNBuilder &b, tosa::TransposeConv2DOp op) {
  if (!checkSum(b, op, op.getAccType()))
    return {};
  // A negative pad crops the result, and a positive one extends it.
  SmallVector<int64_t> crops, borders;
  for (int64_t pad : getPads(op.getOutPad())) {
    if (pad < -Window::kMaxValue)
      return b.refuse("it crops more than a convolution can");
    crops.push_back(std::max<int64_t>(-pad, 0));
    borders.push_back(std::max<int64_t>(pad, 0));
  }
  Value value = b.make<ConvTransposeOp>(
      op.getInput(), b.transpose(op.getWeight(), {3, 0, 1, 2}), kFormat,
      op.getStrideAttr(), DenseI64ArrayAttr(), b.getDenseI64ArrayAttr(crops),
      /*groups=*/1, DenseI64ArrayAttr());
  if (*llvm::max_element(borders) > 0)
    value =
        b.make<PadOp>(value, ArrayRef<int64_t>{0, borders[0], borders[1], 0},
                      ArrayRef<int64_t>{0, borders[2], borders[3], 0},
                      b.getZeroAttr(getElementTypeOrSelf(op.getInput())));
  return addBias(b, value, op.getBias());
}

static Value convertMatmul(NNBuilder &b, tosa::MatMulOp op) {
  Type element = getElementTypeOrSelf(op.getType());
  if (!checkSum(b, op, element))
    return {};
  auto widen = [&](Value value) {
    return getElementTypeOrSelf(value) == element
               ? value
               : b.make<CastOp>(value, element);
  };
  Value lhs = widen(op.getA());
  return b.make<MatmulOp>(lhs, widen(op.getB()));
}

template <typename Op>
static Window getPoolWindow(Op op) {
  return Window(op.getKernel(), op.getStride(), std::nullopt,
                ArrayRef<int64_t>(getPads(op.getPad())));
}

static Value convertMaxPool(NNBuilder &b, tosa::MaxPool2dOp op) {
  if (getElementTypeOrSelf(op.getInput()).isInteger(1))
    return b.refuse("nn does not pool booleans");
  if (!checkKeepsNaN(b, op))
    return {};
  return createMaxPool(b, op.getInput(), kFormat, getPoolWindow(op),
                       -std::numeric_limits<double>::infinity());
}

static Value convertAvgPool(NNBuilder &b, tosa::AvgPool2dOp op) {
  if (!checkSum(b, op, op.getAccType()))
    return {};
  return createAvgPool(b, op.getInput(), kFormat, getPoolWindow(op));
}

template <typename Op>
static Value convertReduce(NNBuilder &b, Op op, ReduceKind kind) {
  Type element = getElementTypeOrSelf(op.getInput());
  if constexpr (llvm::is_one_of<Op, tosa::ReduceMaxOp,
                                tosa::ReduceMinOp>::value) {
    if (!checkKeepsNaN(b, op))
      return {};
  } else if (!isWideFloat(element) && !element.isSignlessInteger(32)) {
    return b.refuse("it accumulates in another type than nn does");
  }
  return createReduce(b, op.getInput(), kind, op.getAxisAttr().getInt());
}

std::optional<Value> from_tosa::convertLayer(NNBuilder &b, Operation *op) {
  auto reduce = [&](ReduceKind kind) {
    return [&b, kind](auto op) { return convertReduce(b, op, kind); };
  };
  return TypeSwitch<Operation *, std::optional<Value>>(op)
      .Case<tosa::Conv2DOp, tosa::Conv3DOp>(
          [&](auto op) { return convertDenseConv(b, op); })
      .Case([&](tosa::DepthwiseConv2DOp op) { return convertDepthwise(b, op); })
      .Case([&](tosa::TransposeConv2DOp op) {
        return convertTransposeConv(b, op);
      })
      .Case([&](tosa::MatMulOp op) { return convertMatmul(b, op); })
      .Case([&](tosa::MaxPool2dOp op) { return convertMaxPool(b, op); })
      .Case([&](tosa::AvgPool2dOp op) { return convertAvgPool(b, op); })
      .Case<tosa::ReduceSumOp>(reduce(ReduceKind::Sum))
      .Case<tosa::ReduceProductOp>(reduce(ReduceKind::Prod))
      .Case<tosa::ReduceMaxOp>(reduce(ReduceKind::Max))
      .Case<tosa::ReduceMinOp>(reduce(ReduceKind::Min))
      .Default([](Operation *) { return std::optional<Value>(); });
}

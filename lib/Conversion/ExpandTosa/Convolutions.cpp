//===- Convolutions.cpp - TOSA's convolutions and matmul ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/ExpandTosa/Expansions.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::from_tosa;

namespace {
/// Sums the products of an op's first two operands. Its last two are their zero
/// points.
struct Products {
  Products(TosaBuilder &b, Operation *op, Type accumulator)
      : b(b), type(getComputeType(accumulator)),
        inputZero(b.getZeroPoint(op->getOperand(op->getNumOperands() - 2))),
        weightZero(b.getZeroPoint(op->getOperands().back())) {}

  /// `isReal`, if given, tells in the body whether a product counts.
  Value sum(ArrayRef<int64_t> shape, const Access &input, const Access &weight,
            function_ref<Value()> isReal = nullptr) const {
    Value init = b.zeros(b.getSizes(shape), type);
    return b.reduce(init, {input, weight}, [&](ValueRange args) {
      Value x = b.center(args[0], inputZero, type);
      Value product = b.mul(x, b.center(args[1], weightZero, type));
      return b.add(args[2], isReal ? b.select(isReal(), product, 0) : product);
    });
  }

  TosaBuilder &b;
  Type type;
  Value inputZero, weightZero;
};
} // namespace

/// The bias joins a sum that already has the result's type.
static Value finishWithBias(TosaBuilder &b, Value sums, Value bias) {
  return b.mapResult({sums, b.broadcast(bias)}, [&](ValueRange args) {
    Value sum = b.widen(b.convert(args[0], b.getResultElement()));
    return b.add(sum, b.convert(args[1], sum.getType()));
  });
}

/// Merges each dimension in `firsts` with the one after it.
static Value mergePairs(TosaBuilder &b, Value tensor,
                        ArrayRef<int64_t> firsts) {
  SmallVector<ReassociationIndices> groups;
  for (int64_t dim : llvm::seq(getRank(tensor))) {
    if (!llvm::is_contained(firsts, dim - 1))
      groups.emplace_back();
    groups.back().push_back(dim);
  }
  return b.create<tensor::CollapseShapeOp>(tensor, groups);
}

template <typename Op>
static Value expandDenseConv(TosaBuilder &b, Op op) {
  Products products(b, op, op.getAccType());
  Value padded = b.padImage(op.getInput(), op.getPad(), products.inputZero);
  // The reduction loops are the kernel, and then the input channels.
  int64_t rank = getRank(padded);
  Indices input = {b.loop(0)}, weight = {b.loop(rank - 1)};
  input.append(b.slide(rank, op.getStride(), op.getDilation()));
  input.push_back(b.loop(2 * rank - 2));
  weight.append(b.loops(rank, rank - 1));
  Value sums = products.sum(b.getResultShape(), {padded, input},
                            {op.getWeight(), weight});
  return finishWithBias(b, sums, op.getBias());
}

static Value expandDepthwise(TosaBuilder &b, tosa::DepthwiseConv2DOp op) {
  Products products(b, op, op.getAccType());
  Value padded = b.padImage(op.getInput(), op.getPad(), products.inputZero);
  // The loops are the batch, rows, columns, channels, multiplier and kernel.
  SmallVector<int64_t> shape(b.getResultShape().drop_back());
  llvm::append_range(shape,
                     getTensorType(op.getWeight()).getShape().take_back(2));
  Indices at = b.slide(5, op.getStride(), op.getDilation());
  Value sums = products.sum(
      shape, {padded, {b.loop(0), at[0], at[1], b.loop(3)}},
      {op.getWeight(), {b.loop(5), b.loop(6), b.loop(3), b.loop(4)}});
  return finishWithBias(b, mergePairs(b, sums, {3}), op.getBias());
}

/// Crops `image` or extends it with zeros, to the size of the op's result.
static Value frame(TosaBuilder &b, Value image, ArrayRef<int64_t> pairs) {
  ArrayRef<int64_t> wanted = b.getResultShape();
  SmallVector<int64_t> pads, offsets(4, 0);
  for (int64_t dim : {1, 2}) {
    int64_t before = pairs[2 * dim - 2];
    int64_t after = wanted[dim] - before - getTensorType(image).getDimSize(dim);
    pads.append({std::max<int64_t>(before, 0), std::max<int64_t>(after, 0)});
    offsets[dim] = std::max<int64_t>(-before, 0);
  }
  image = b.padImage(image, pads, b.constant(getElementType(image), 0));
  return b.create<tensor::ExtractSliceOp>(
      image, b.getSizes(offsets), b.getSizes(wanted),
      b.getSizes(ArrayRef<int64_t>{1, 1, 1, 1}));
}

/// Position `step * stride + phase` of the full result sums, over the taps,
/// input `step - tap` times weight `tap * stride + phase`. So no time is spent
/// on the gaps between the inputs.
static Value expandTransposeConv(TosaBuilder &b, tosa::TransposeConv2DOp op) {
  Products products(b, op, op.getAccType());
  ArrayRef<int64_t> image = getTensorType(op.getInput()).getShape();
  ArrayRef<int64_t> kernel = getTensorType(op.getWeight()).getShape();
  SmallVector<int64_t> shape = {image[0]}, split = {kernel[0]};
  SmallVector<int64_t> inputPads, weightPads;
  for (int64_t axis : {0, 1}) {
    int64_t stride = op.getStride()[axis];
    int64_t taps = llvm::divideCeilSigned(kernel[1 + axis], stride);
    shape.append({image[1 + axis] + taps - 1, stride});
    split.append({taps, stride});
    inputPads.append(2, taps - 1);
    weightPads.append({0, taps * stride - kernel[1 + axis]});
  }
  shape.push_back(kernel[0]);
  split.push_back(kernel[3]);
  Value input = b.padImage(op.getInput(), inputPads, products.inputZero);
  Value weight = b.padImage(op.getWeight(), weightPads, products.weightZero);
  weight = b.create<tensor::ExpandShapeOp>(
      getTensorType(weight).clone(split), weight,
      ArrayRef<ReassociationIndices>{{0}, {1, 2}, {3, 4}, {5}});

  // The loops are the batch, two steps with their phases, the output channels,
  // two taps and the input channels.
  auto position = [&](int64_t axis) {
    return b.loop(1 + 2 * axis) + inputPads[2 * axis] - b.loop(6 + axis);
  };
  auto isInKernel = [&](int64_t axis) {
    Value first = b.mul(b.index(6 + axis), op.getStride()[axis]);
    return b.isLess(b.add(first, b.index(2 + 2 * axis)), kernel[1 + axis]);
  };
  auto isReal = [&]() -> Value {
    Value isRow = isInKernel(0);
    return b.create<arith::AndIOp>(isRow, isInKernel(1));
  };
  // An infinite input times a weight of the padding would be NaN.
  bool masks = isa<FloatType>(products.type) && *llvm::max_element(weightPads);
  Value sums = products.sum(
      shape, {input, {b.loop(0), position(0), position(1), b.loop(8)}},
      {weight,
       {b.loop(5), b.loop(6), b.loop(2), b.loop(7), b.loop(4), b.loop(8)}},
      masks ? function_ref<Value()>(isReal) : nullptr);
  sums = frame(b, mergePairs(b, sums, {1, 3}), op.getOutPad());
  return finishWithBias(b, sums, op.getBias());
}

static Value expandMatmul(TosaBuilder &b, tosa::MatMulOp op) {
  Products products(b, op, b.getResultElement());
  Value sums = products.sum(b.getResultShape(),
                            {op.getA(), {b.loop(0), b.loop(1), b.loop(3)}},
                            {op.getB(), {b.loop(0), b.loop(3), b.loop(2)}});
  return b.castElements(sums, b.getResultElement());
}

LogicalResult from_tosa::verifyChannels(Operation *op) {
  if (!isa<tosa::Conv2DOp, tosa::Conv3DOp, tosa::DepthwiseConv2DOp,
           tosa::MatMulOp, tosa::TransposeConv2DOp>(op))
    return success();
  ArrayRef<int64_t> x = getTensorType(op->getOperand(0)).getShape();
  ArrayRef<int64_t> w = getTensorType(op->getOperand(1)).getShape();
  ArrayRef<int64_t> y = getTensorType(op->getResult(0)).getShape();
  bool fits = x.front() == y.front();
  if (isa<tosa::MatMulOp>(op))
    fits &= x[1] == y[1] && w.equals({x[0], x[2], y[2]});
  else if (isa<tosa::DepthwiseConv2DOp>(op))
    fits &= w[2] == x.back() && w[2] * w[3] == y.back();
  else
    fits &= w.back() == x.back() && w.front() == y.back();
  if (fits)
    return success();
  return op->emitOpError("cannot make ")
         << op->getResult(0).getType() << " from "
         << op->getOperand(0).getType() << " and "
         << op->getOperand(1).getType();
}

Value from_tosa::expandConvolution(TosaBuilder &b, Operation *op) {
  return TypeSwitch<Operation *, Value>(op)
      .Case<tosa::Conv2DOp, tosa::Conv3DOp>(
          [&](auto op) { return expandDenseConv(b, op); })
      .Case([&](tosa::DepthwiseConv2DOp op) { return expandDepthwise(b, op); })
      .Case([&](tosa::TransposeConv2DOp op) {
        return expandTransposeConv(b, op);
      })
      .Case([&](tosa::MatMulOp op) { return expandMatmul(b, op); })
      .Default([](Operation *) { return Value(); });
}

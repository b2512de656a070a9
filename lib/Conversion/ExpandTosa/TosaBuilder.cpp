//===- TosaBuilder.cpp - The helpers of TOSA's pseudocode -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/ExpandTosa/TosaBuilder.h"

#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::from_tosa;

static Type dropSign(Type type) {
  return IntegerType::get(type.getContext(), type.getIntOrFloatBitWidth());
}

Value TosaBuilder::mapResult(ArrayRef<Access> inputs, Body body) {
  return map(getSizes(getResultShape()), getResultElement(), inputs, body);
}

Value TosaBuilder::getScalar(Value tensor) {
  if (APInt bits; matchPattern(tensor, m_ConstantInt(&bits)))
    return constant(dropSign(getElementType(tensor)), bits);
  SmallVector<Value> origin(getRank(tensor), indexConstant(0));
  return create<tensor::ExtractOp>(tensor, origin);
}

Value TosaBuilder::getZeroPoint(Value tensor) {
  Type type = getElementType(tensor);
  return isa<FloatType>(type) ? constant(type, 0) : getScalar(tensor);
}

Value TosaBuilder::center(Value value, Value zeroPoint, Type type) {
  value = convert(value, type);
  if (isa<FloatType>(type) || matchPattern(zeroPoint, m_Zero()))
    return value;
  return sub(value, convert(zeroPoint, type));
}

Value TosaBuilder::padImage(Value image, ArrayRef<int64_t> pairs,
                            Value scalar) {
  SmallVector<int64_t> low(getRank(image), 0), high(low);
  for (auto [index, amount] : llvm::enumerate(pairs))
    (index % 2 == 0 ? low : high)[1 + index / 2] = amount;
  return pad(image, low, high, scalar);
}

Indices TosaBuilder::slide(int64_t kernelLoop, ArrayRef<int64_t> strides,
                           ArrayRef<int64_t> dilations) {
  Indices indices;
  int64_t windowLoop = 1;
  for (auto [stride, dilation] : llvm::zip_equal(strides, dilations))
    indices.push_back(loop(windowLoop++) * stride +
                      loop(kernelLoop++) * dilation);
  return indices;
}

Value TosaBuilder::reinterpret(Value value, Type type) {
  if (value.getType() == type)
    return value;
  return create<UnrealizedConversionCastOp>(type, value).getResult(0);
}

Value TosaBuilder::extend(Value value, bool isUnsigned) {
  value = reinterpret(value, dropSign(value.getType()));
  Type wide = rewriter.getI64Type();
  if (isUnsigned && value.getType() != wide)
    return create<arith::ExtUIOp>(wide, value);
  return convert(value, wide);
}

Value TosaBuilder::truncate(Value value, Type type) {
  return reinterpret(convert(value, dropSign(type)), type);
}

Value TosaBuilder::clip(Value value, Type type, bool isUnsigned) {
  unsigned bits = type.getIntOrFloatBitWidth();
  if (bits < value.getType().getIntOrFloatBitWidth()) {
    int64_t half = int64_t{1} << (bits - 1), low = isUnsigned ? 0 : -half;
    value = max(value, low);
    value = min(value, low + half + (half - 1));
  }
  return truncate(value, type);
}

Value TosaBuilder::shiftRounding(Value value, Value shift) {
  // Adding a half first could overflow. A shift out of range would be poison.
  Value allButOne = min(max(sub(shift, 1), 0), 62);
  Value halves = add(create<arith::ShRSIOp>(value, allButOne).getResult(), 1);
  Value rounded = create<arith::ShRSIOp>(halves, constant(value.getType(), 1));
  return select(isLess(shift, 1), value, rounded);
}

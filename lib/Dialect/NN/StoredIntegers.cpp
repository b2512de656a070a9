//===- StoredIntegers.cpp - Constants that may be packed ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Dialect/NN/StoredIntegers.h"

#include "Dialect/NN/Inference.h"

using namespace mlir;
using namespace mlir::nn;

std::optional<StoredIntegers> StoredIntegers::match(Value value) {
  StoredIntegers result;
  result.type = getTensorType(value);
  if (auto reshape = value.getDefiningOp<ReshapeOp>())
    value = reshape.getInput();
  auto unpack = value.getDefiningOp<UnpackOp>();
  std::optional<ConstantData> data =
      ConstantData::match(unpack ? unpack.getInput() : value);
  Type element = result.type.getElementType();
  if (!data || !result.type.hasStaticShape() || !element.isInteger(8))
    return std::nullopt;
  result.data = *data;
  result.isSigned = !element.isUnsignedInteger();
  if (unpack) {
    result.bits = unpack.getBitsAttr().getInt();
    result.length = unpack.getSizeAttr().getInt();
    result.spareBits =
        data->getType().getShape().back() * 8 - result.length * result.bits;
  }
  return result;
}

ElementsAttr StoredIntegers::unpack() const {
  if (bits == 8 && data.getType() == type)
    return data.getAttribute();
  ConstantBuilder result(type);
  for (int64_t i = 0, end = size(); i < end; ++i)
    result.setInteger(i, (*this)[i]);
  return result.finish();
}

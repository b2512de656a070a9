//===- QuantOps.cpp - Quantisation ----------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Dialect/NN/Inference.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::detail;

/// Checks (C2) to (C4), which are the same in both directions.
template <typename Adaptor>
static LogicalResult verifyGranularity(Adaptor op, EmitError emitError) {
  RankedTensorType type = getTensorType(op.getInput());
  IntegerAttr axis = op.getAxisAttr(), block = op.getBlockAttr();
  if (axis && failed(verifyAxis(axis.getInt(), type.getRank(), emitError, C2)))
    return failure();
  if (block && (!axis || block.getInt() < 1 || block.getInt() > kMaxElements))
    return emitError() << "expects a block of 1 to 2^40 elements along an axis"
                       << C3;

  SmallVector<int64_t> shape;
  if (block) {
    llvm::append_range(shape, type.getShape());
    if (int64_t &size = shape[axis.getInt()]; ShapedType::isStatic(size))
      size = llvm::divideCeilSigned(size, block.getInt());
  } else if (axis) {
    shape.push_back(type.getDimSize(axis.getInt()));
  }
  for (Value parameter : op.getOperands().drop_front()) {
    RankedTensorType own = getTensorType(parameter);
    if (own.getRank() > 0 &&
        failed(verifyType(parameter, "each parameter", own.clone(shape),
                          emitError, C4)))
      return failure();
  }
  return success();
}

static LogicalResult verifyElements(Value parameter, StringRef name,
                                    Type expected, EmitError emitError) {
  if (parameter && getElementTypeOrSelf(parameter) != expected)
    return emitError() << "expects " << name << " of " << expected
                       << ", but got " << parameter.getType() << C5;
  return success();
}

LogicalResult QuantizeOp::inferTypes(Adaptor op, EmitError emitError,
                                     SmallVectorImpl<Type> &types) {
  RankedTensorType type = getTensorType(op.getInput());
  if (failed(verifyGranularity(op, emitError)) ||
      failed(verifyElements(op.getScale(), "a scale", type.getElementType(),
                            emitError)) ||
      failed(verifyElements(op.getZeroPoint(), "a zero point", op.getTo(),
                            emitError)))
    return failure();
  auto integer = dyn_cast<IntegerType>(op.getTo());
  if (std::optional<uint64_t> bits = op.getBits();
      bits && (!integer || *bits < 2 || *bits >= integer.getWidth()))
    return emitError() << "expects at least 2 bits, and fewer than "
                       << op.getTo() << " has" << C6;
  types.push_back(type.clone(op.getTo()));
  return success();
}

LogicalResult DequantizeOp::inferTypes(Adaptor op, EmitError emitError,
                                       SmallVectorImpl<Type> &types) {
  RankedTensorType type = getTensorType(op.getInput());
  if (failed(verifyGranularity(op, emitError)) ||
      failed(verifyElements(op.getZeroPoint(), "a zero point",
                            type.getElementType(), emitError)))
    return failure();
  types.push_back(type.clone(getElementTypeOrSelf(op.getScale())));
  return success();
}

LogicalResult DynamicQuantizeOp::inferTypes(Adaptor op, EmitError,
                                            SmallVectorImpl<Type> &types) {
  RankedTensorType type = getTensorType(op.getInput());
  Type byte = IntegerType::get(type.getContext(), 8, IntegerType::Unsigned);
  types.append({type.clone(byte),
                RankedTensorType::get({}, type.getElementType()),
                RankedTensorType::get({}, byte)});
  return success();
}

LogicalResult UnpackOp::inferTypes(Adaptor op, EmitError emitError,
                                   SmallVectorImpl<Type> &types) {
  int64_t bits = op.getBitsAttr().getInt(), size = op.getSizeAttr().getInt();
  if (bits != 2 && bits != 4)
    return emitError() << "expects 2 or 4 bits, but got " << bits << C2;
  RankedTensorType type = getTensorType(op.getInput());
  SmallVector<int64_t> shape(type.getShape());
  if (shape.empty() || size < 0 ||
      shape.back() != llvm::divideCeilSigned(size, 8 / bits))
    return emitError() << "cannot find " << size << " integers of " << bits
                       << " bits in each row of " << type << C3;
  shape.back() = size;
  types.push_back(type.clone(shape));
  return success();
}

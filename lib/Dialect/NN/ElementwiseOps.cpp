//===- ElementwiseOps.cpp - Ops that map elements -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Dialect/NN/Inference.h"

using namespace mlir;
using namespace mlir::nn;

LogicalResult CompareOp::inferTypes(Adaptor op, EmitError emitError,
                                    SmallVectorImpl<Type> &types) {
  if (failed(detail::inferBroadcast(op.getOperands(), emitError, types)))
    return failure();
  auto type = cast<RankedTensorType>(types.back());
  types.back() = type.clone(IntegerType::get(type.getContext(), 1));
  return success();
}

LogicalResult SelectOp::inferTypes(Adaptor op, EmitError emitError,
                                   SmallVectorImpl<Type> &types) {
  if (failed(detail::inferBroadcast(op.getOperands().drop_front(), emitError,
                                    types)))
    return failure();
  auto type = cast<RankedTensorType>(types.back());
  SmallVector<int64_t> shape;
  if (failed(
          detail::broadcastShapes(getTensorType(op.getCondition()).getShape(),
                                  type.getShape(), emitError, shape, C3)))
    return failure();
  types.back() = type.clone(shape);
  return success();
}

LogicalResult CastOp::inferTypes(Adaptor op, EmitError,
                                 SmallVectorImpl<Type> &types) {
  types.push_back(getTensorType(op.getInput()).clone(op.getTo()));
  return success();
}

LogicalResult BitcastOp::inferTypes(Adaptor op, EmitError emitError,
                                    SmallVectorImpl<Type> &types) {
  RankedTensorType type = getTensorType(op.getInput());
  if (type.getElementTypeBitWidth() != op.getTo().getIntOrFloatBitWidth())
    return emitError() << "cannot read " << type.getElementType() << " as "
                       << op.getTo() << ", which has another width" << C2;
  types.push_back(type.clone(op.getTo()));
  return success();
}

LogicalResult DropoutOp::inferTypes(Adaptor op, EmitError emitError,
                                    SmallVectorImpl<Type> &types) {
  float ratio = op.getRatio().convertToFloat();
  if (std::isnan(ratio) || ratio < 0 || ratio >= 1)
    return emitError() << "expects a ratio of at least 0 and below 1" << C2;
  if (op.getMode() != Mode::Inference && !op.getSeed())
    return emitError() << "needs a seed in mode '"
                       << stringifyEnum(op.getMode()) << "'" << C3;
  RankedTensorType type = getTensorType(op.getInput());
  types.append({type, type.clone(IntegerType::get(type.getContext(), 1))});
  return success();
}

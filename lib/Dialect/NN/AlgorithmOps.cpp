//===- AlgorithmOps.cpp - Arithmetic whose steps depend on each other -----===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Dialect/NN/Inference.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::detail;

LogicalResult DftOp::inferTypes(Adaptor op, EmitError emitError,
                                SmallVectorImpl<Type> &types) {
  RankedTensorType type = getTensorType(op.getInput());
  if (type.getRank() < 2 || type.getShape().back() != 2)
    return emitError() << "expects signals of pairs of numbers, but got "
                       << type << C2;
  types.push_back(type);
  return success();
}

LogicalResult DetOp::inferTypes(Adaptor op, EmitError emitError,
                                SmallVectorImpl<Type> &types) {
  RankedTensorType type = getTensorType(op.getInput());
  ArrayRef<int64_t> shape = type.getShape();
  if (shape.size() < 2 || !areCompatibleDims(shape.end()[-2], shape.back()))
    return emitError() << "expects square matrices, but got " << type << C2;
  types.push_back(type.clone(shape.drop_back(2)));
  return success();
}

LogicalResult LinearAttentionOp::inferTypes(Adaptor op, EmitError emitError,
                                            SmallVectorImpl<Type> &types) {
  if (failed(verifySameElementType(op.getOperands(), emitError, C2)))
    return failure();
  RankedTensorType type = getTensorType(op.getQuery());
  if (type.getRank() != 5 || getTensorType(op.getValue()).getRank() != 4)
    return emitError() << "expects a query of rank 5 and a value of rank 4"
                       << C3;
  ArrayRef<int64_t> shape = type.getShape();
  int64_t b = shape[0], t = shape[1], h = shape[2], g = shape[3], k = shape[4];
  int64_t v = getTensorType(op.getValue()).getDimSize(3);
  auto fits = [&](Value value, StringRef name, ArrayRef<int64_t> expected) {
    return !value || succeeded(verifyType(value, name, type.clone(expected),
                                          emitError, C3));
  };
  types.append({type.clone({b, t, h, g, v}), type.clone({b, h, k, v})});
  if (op.getTrajectory())
    types.push_back(type.clone({b, t, h, k, v}));
  return success(fits(op.getKey(), "key", {b, t, h, k}) &&
                 fits(op.getValue(), "value", {b, t, h, v}) &&
                 fits(op.getState(), "state", {b, h, k, v}) &&
                 fits(op.getDecay(), "decay", {b, t, h, k}) &&
                 fits(op.getRate(), "rate", {b, t, h}));
}

//===- PoolOps.cpp - Pooling ----------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Dialect/NN/Inference.h"
#include "Dialect/NN/Window.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::detail;

/// Returns the type of pooling a tensor like `data`, whose spatial size is
/// `inputSize` if that is given.
template <typename Adaptor>
static FailureOr<Type>
inferPooledType(Adaptor op, Value data, EmitError emitError,
                std::optional<ArrayRef<int64_t>> inputSize = std::nullopt) {
  RankedTensorType type = getTensorType(data);
  Window window = Window::getForPool(op);
  if (failed(window.verify(type.getRank(), emitError, C2)) ||
      (inputSize &&
       failed(verifyInputSize(*inputSize, type.getRank(), emitError, C6))))
    return failure();
  for (auto [index, pad] : llvm::enumerate(window.pads))
    if (pad >= window.getExtent(index % window.getRank()))
      return emitError() << "expects pads smaller than the kernel" << C3;
  ImageShape shape(data, op.getDataFormat());
  if (inputSize)
    shape.spatial = llvm::to_vector(*inputSize);
  if (failed(window.slideOver(shape.spatial, emitError, C4)))
    return failure();
  return Type(type.clone(shape.getDims(op.getDataFormat())));
}

template <typename Adaptor>
static LogicalResult inferPool(Adaptor op, EmitError emitError,
                               SmallVectorImpl<Type> &types) {
  FailureOr<Type> type = inferPooledType(op, op.getInput(), emitError);
  if (succeeded(type))
    types.push_back(*type);
  return type;
}

LogicalResult MaxPoolOp::inferTypes(Adaptor op, EmitError emitError,
                                    SmallVectorImpl<Type> &types) {
  return inferPool(op, emitError, types);
}

LogicalResult MaxPoolIndicesOp::inferTypes(Adaptor op, EmitError emitError,
                                           SmallVectorImpl<Type> &types) {
  if (failed(inferPool(op, emitError, types)))
    return failure();
  auto type = cast<RankedTensorType>(types.back());
  types.back() = type.clone(IntegerType::get(type.getContext(), 64));
  return success();
}

LogicalResult AvgPoolOp::inferTypes(Adaptor op, EmitError emitError,
                                    SmallVectorImpl<Type> &types) {
  return inferPool(op, emitError, types);
}

LogicalResult MaxPoolGradOp::inferTypes(Adaptor op, EmitError emitError,
                                        SmallVectorImpl<Type> &types) {
  FailureOr<Type> pooled = inferPooledType(op, op.getInput(), emitError);
  if (failed(pooled))
    return failure();
  types.push_back(op.getInput().getType());
  return verifyType(op.getGrad(), "grad", *pooled, emitError, C5);
}

SmallVector<unsigned> MaxPoolGradOp::getLayoutDependentOperands() {
  return {0, 1};
}

LogicalResult AvgPoolGradOp::inferTypes(Adaptor op, EmitError emitError,
                                        SmallVectorImpl<Type> &types) {
  FailureOr<Type> pooled =
      inferPooledType(op, op.getGrad(), emitError, op.getInputSize());
  if (failed(pooled))
    return failure();
  ImageShape shape(op.getGrad(), op.getDataFormat());
  shape.spatial = llvm::to_vector(op.getInputSize());
  types.push_back(
      getTensorType(op.getGrad()).clone(shape.getDims(op.getDataFormat())));
  return verifyType(op.getGrad(), "grad", *pooled, emitError, C5);
}

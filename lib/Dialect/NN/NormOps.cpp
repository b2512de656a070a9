//===- NormOps.cpp - Bias and normalisation -------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Dialect/NN/Inference.h"
#include "Dialect/NN/Window.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::detail;

static FailureOr<int64_t> getChannels(Value data, DataFormat format,
                                      EmitError emitError) {
  if (getTensorType(data).getRank() < 2)
    return emitError() << "expects rank 2 or more, but got " << data.getType()
                       << C2;
  return ImageShape(data, format).channels;
}

static LogicalResult verifyNotAlways(Mode mode, EmitError emitError,
                                     Constraint constraint) {
  if (mode == Mode::Always)
    return emitError() << "expects mode 'inference' or 'training'"
                       << constraint;
  return success();
}

LogicalResult BiasAddOp::inferTypes(Adaptor op, EmitError emitError,
                                    SmallVectorImpl<Type> &types) {
  FailureOr<int64_t> channels =
      getChannels(op.getInput(), op.getDataFormat(), emitError);
  if (failed(channels) ||
      failed(verifySameElementType(op.getOperands(), emitError, C3)))
    return failure();
  types.push_back(op.getInput().getType());
  return verifyPerChannel(op.getBias(), "bias", *channels, emitError, C4);
}

LogicalResult BiasGradOp::inferTypes(Adaptor op, EmitError emitError,
                                     SmallVectorImpl<Type> &types) {
  FailureOr<int64_t> channels =
      getChannels(op.getGrad(), op.getDataFormat(), emitError);
  if (succeeded(channels))
    types.push_back(getTensorType(op.getGrad()).clone(ArrayRef(*channels)));
  return channels;
}

SmallVector<unsigned> BiasGradOp::getLayoutDependentResults() { return {}; }

static LogicalResult verifyBatchNorm(Value input, DataFormat format,
                                     ValueRange vectors, EmitError emitError) {
  FailureOr<int64_t> channels = getChannels(input, format, emitError);
  if (failed(channels) || failed(verifySameElementType(vectors, emitError, C3)))
    return failure();
  for (Value vector : vectors)
    if (failed(verifyPerChannel(vector, "each parameter", *channels, emitError,
                                C4)))
      return failure();
  Type data = getElementTypeOrSelf(input);
  Type parameter = getElementTypeOrSelf(vectors.front());
  if (parameter != data &&
      !(parameter.isF32() && (data.isF16() || data.isBF16())))
    return emitError() << "cannot use " << parameter << " parameters with "
                       << data << " data" << C3;
  return success();
}

LogicalResult BatchNormOp::inferTypes(Adaptor op, EmitError emitError,
                                      SmallVectorImpl<Type> &types) {
  if (failed(verifyNotAlways(op.getMode(), emitError, C5)))
    return failure();
  types.push_back(op.getInput().getType());
  if (op.getMode() == Mode::Training)
    types.append(4, op.getMean().getType());
  return verifyBatchNorm(op.getInput(), op.getDataFormat(),
                         op.getOperands().drop_front(), emitError);
}

LogicalResult BatchNormGradOp::inferTypes(Adaptor op, EmitError emitError,
                                          SmallVectorImpl<Type> &types) {
  Type type = op.getInput().getType();
  types.append({type, op.getScale().getType(), op.getScale().getType()});
  if (failed(verifyType(op.getGrad(), "grad", type, emitError, C5)))
    return failure();
  return verifyBatchNorm(op.getInput(), op.getDataFormat(),
                         op.getOperands().drop_front(2), emitError);
}

SmallVector<unsigned> BatchNormGradOp::getLayoutDependentOperands() {
  return {0, 1};
}

template <typename Adaptor>
static LogicalResult inferLrn(Adaptor op, EmitError emitError,
                              SmallVectorImpl<Type> &types) {
  RankedTensorType type = getTensorType(op.getInput());
  if (type.getRank() < 3)
    return emitError() << "expects rank 3 or more, but got " << type << C2;
  if (op.getSize() < 1 || op.getSize() > Window::kMaxValue)
    return emitError() << "expects a size from 1 to " << Window::kMaxValue
                       << C3;
  types.push_back(type);
  return success();
}

LogicalResult LrnOp::inferTypes(Adaptor op, EmitError emitError,
                                SmallVectorImpl<Type> &types) {
  if (failed(verifyNotAlways(op.getMode(), emitError, C4)))
    return failure();
  return inferLrn(op, emitError, types);
}

LogicalResult LrnGradOp::inferTypes(Adaptor op, EmitError emitError,
                                    SmallVectorImpl<Type> &types) {
  Type type = op.getInput().getType();
  if (failed(verifyType(op.getForward(), "forward", type, emitError, C4)) ||
      failed(verifyType(op.getGrad(), "grad", type, emitError, C4)))
    return failure();
  return inferLrn(op, emitError, types);
}

LogicalResult LrnGradOp::verify() {
  Value value = getForward();
  // Invalid IR may hold a cycle, which is reported only after this runs.
  SmallPtrSet<Value, 4> seen;
  while (isa_and_present<TransposeOp, IdentityOp>(value.getDefiningOp()) &&
         value.getDefiningOp()->getNumOperands() == 1 &&
         seen.insert(value).second)
    value = value.getDefiningOp()->getOperand(0);
  auto lrn = value.getDefiningOp<LrnOp>();
  if (!lrn)
    return success();
  if (lrn.getMode() != Mode::Training)
    return emitOpError("is the gradient of an inference-mode 'nn.lrn'") << C5;
  auto getParameters = [](auto op) {
    return std::tuple(op.getSizeAttr(), op.getAlphaAttr(), op.getBetaAttr(),
                      op.getBiasAttr(), op.getWithinChannel());
  };
  if (getParameters(lrn) != getParameters(*this))
    return emitOpError("has other parameters than its 'nn.lrn'") << C6;
  return success();
}

SmallVector<unsigned> LrnGradOp::getLayoutDependentOperands() {
  return {0, 1, 2};
}

/// `operands` are the input and then its parameters.
static LogicalResult inferTrailingNorm(ValueRange operands, int64_t axis,
                                       EmitError emitError,
                                       SmallVectorImpl<Type> &types) {
  RankedTensorType type = getTensorType(operands.front());
  if (failed(verifyAxis(axis, type.getRank(), emitError, C2)) ||
      failed(verifySameElementType(operands, emitError, C3)))
    return failure();
  ArrayRef<int64_t> normalized = type.getShape().drop_front(axis);
  for (Value parameter : operands.drop_front())
    if (!broadcastsTo(getTensorType(parameter).getShape(), normalized))
      return emitError() << "expects parameters that broadcast to "
                         << type.clone(normalized) << ", but got "
                         << parameter.getType() << C4;
  types.push_back(type);
  return success();
}

LogicalResult LayerNormOp::inferTypes(Adaptor op, EmitError emitError,
                                      SmallVectorImpl<Type> &types) {
  return inferTrailingNorm(op.getOperands(), op.getAxisAttr().getInt(),
                           emitError, types);
}

LogicalResult RmsNormOp::inferTypes(Adaptor op, EmitError emitError,
                                    SmallVectorImpl<Type> &types) {
  return inferTrailingNorm(op.getOperands(), op.getAxisAttr().getInt(),
                           emitError, types);
}

LogicalResult SoftmaxOp::inferTypes(Adaptor op, EmitError emitError,
                                    SmallVectorImpl<Type> &types) {
  RankedTensorType type = getTensorType(op.getInput());
  types.push_back(type);
  return verifyAxis(op.getAxisAttr().getInt(), type.getRank(), emitError, C2);
}

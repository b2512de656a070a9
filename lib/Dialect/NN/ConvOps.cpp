//===- ConvOps.cpp - Convolutions and their gradients ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Dialect/NN/Inference.h"
#include "Dialect/NN/Window.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::detail;

static LogicalResult verifyGroups(int64_t groups, int64_t channels,
                                  EmitError emitError, Constraint constraint) {
  if (groups < 1 || groups > Window::kMaxValue ||
      (!ShapedType::isDynamic(channels) && channels % groups != 0))
    return emitError() << "cannot divide its channels into " << groups
                       << " groups" << constraint;
  return success();
}

/// Checks (C2) to (C5), which are the same in all the ops that take a filter.
template <typename Adaptor>
static FailureOr<Window> verifyFilter(Adaptor op, Value data,
                                      EmitError emitError) {
  RankedTensorType filter = getTensorType(op.getFilter());
  int64_t rank = getTensorType(data).getRank();
  if (filter.getRank() != rank || rank < 2 || !filter.hasStaticShape())
    return emitError() << "expects a static filter with the rank of "
                       << data.getType() << ", but got " << filter << C2;
  Window window = Window::getForConv(op);
  if (failed(window.verify(rank, emitError, C3)) ||
      failed(verifySameElementType(op.getOperands(), emitError, C4)) ||
      failed(verifyGroups(op.getGroups(), filter.getDimSize(0), emitError, C5)))
    return failure();
  return window;
}

static LogicalResult verifyChannels(int64_t actual, int64_t expected,
                                    EmitError emitError) {
  if (!areCompatibleDims(actual, expected))
    return emitError() << "has a filter for " << expected
                       << " channels, but an input with " << actual << C6;
  return success();
}

template <typename Adaptor>
static LogicalResult inferConv(Adaptor op, EmitError emitError,
                               SmallVectorImpl<Type> &types) {
  FailureOr<Window> window = verifyFilter(op, op.getInput(), emitError);
  if (failed(window))
    return failure();
  RankedTensorType filter = getTensorType(op.getFilter());
  ImageShape shape(op.getInput(), op.getDataFormat());
  if (failed(verifyChannels(
          shape.channels, filter.getDimSize(1) * op.getGroups(), emitError)) ||
      failed(window->slideOver(shape.spatial, emitError, C7)))
    return failure();
  shape.channels = filter.getDimSize(0);
  types.push_back(filter.clone(shape.getDims(op.getDataFormat())));
  return success();
}

LogicalResult ConvOp::inferTypes(Adaptor op, EmitError emitError,
                                 SmallVectorImpl<Type> &types) {
  return inferConv(op, emitError, types);
}

LogicalResult FusedConvOp::inferTypes(Adaptor op, EmitError emitError,
                                      SmallVectorImpl<Type> &types) {
  if (failed(inferConv(op, emitError, types)))
    return failure();
  auto type = cast<RankedTensorType>(types.back());
  return verifyEpilogue(type, getChannelDim(op.getDataFormat(), type.getRank()),
                        op.getBias(), op.getPostOps(), op.getPostOperands(),
                        emitError, C8, C9);
}

SmallVector<unsigned> FusedConvOp::getLayoutDependentOperands() {
  SmallVector<unsigned> numbers = {0};
  for (OpOperand &operand : getPostOperandsMutable())
    numbers.push_back(operand.getOperandNumber());
  return numbers;
}

LogicalResult ConvTransposeOp::inferTypes(Adaptor op, EmitError emitError,
                                          SmallVectorImpl<Type> &types) {
  FailureOr<Window> window = verifyFilter(op, op.getInput(), emitError);
  if (failed(window))
    return failure();
  RankedTensorType filter = getTensorType(op.getFilter());
  ImageShape shape(op.getInput(), op.getDataFormat());
  if (failed(verifyChannels(shape.channels, filter.getDimSize(0), emitError)))
    return failure();
  std::optional<ArrayRef<int64_t>> extra = op.getOutputPadding();
  auto isInRange = [](int64_t pad) {
    return pad >= 0 && pad <= Window::kMaxValue;
  };
  if (extra &&
      (extra->size() != window->getRank() || !llvm::all_of(*extra, isInRange)))
    return emitError() << "expects an output_padding from 0 to "
                       << Window::kMaxValue << " per spatial dimension" << C7;
  for (auto [dim, size] : llvm::enumerate(shape.spatial)) {
    if (ShapedType::isDynamic(size))
      continue;
    size = window->getTransposedSize(dim, size, extra).getStatic();
    if (size < 1)
      return emitError() << "has pads that crop its whole result" << C8;
  }
  shape.channels = filter.getDimSize(1) * static_cast<int64_t>(op.getGroups());
  types.push_back(filter.clone(shape.getDims(op.getDataFormat())));
  return success();
}

LogicalResult ConvInputGradOp::inferTypes(Adaptor op, EmitError emitError,
                                          SmallVectorImpl<Type> &types) {
  FailureOr<Window> window = verifyFilter(op, op.getGrad(), emitError);
  RankedTensorType filter = getTensorType(op.getFilter());
  if (failed(window) ||
      failed(
          verifyInputSize(op.getInputSize(), filter.getRank(), emitError, C6)))
    return failure();
  DataFormat format = op.getDataFormat();
  ImageShape shape(op.getGrad(), format);
  shape.spatial = llvm::to_vector(op.getInputSize());
  shape.channels = filter.getDimSize(1) * static_cast<int64_t>(op.getGroups());
  types.push_back(filter.clone(shape.getDims(format)));

  shape.channels = filter.getDimSize(0);
  if (failed(window->slideOver(shape.spatial, emitError, C7)))
    return failure();
  return verifyType(op.getGrad(), "grad", filter.clone(shape.getDims(format)),
                    emitError, C8);
}

LogicalResult ConvFilterGradOp::inferTypes(Adaptor op, EmitError emitError,
                                           SmallVectorImpl<Type> &types) {
  RankedTensorType input = getTensorType(op.getInput());
  Window window = Window::get(op, op.getKernel());
  if (failed(window.verify(input.getRank(), emitError, C2)) ||
      failed(
          window.verify(getTensorType(op.getGrad()).getRank(), emitError, C2)))
    return failure();
  DataFormat format = op.getDataFormat();
  auto groups = static_cast<int64_t>(op.getGroups());
  ImageShape shape(op.getInput(), format);
  int64_t inputChannels =
      std::exchange(shape.channels, ImageShape(op.getGrad(), format).channels);
  if (ShapedType::isDynamicShape({inputChannels, shape.channels}))
    return emitError() << "expects static numbers of channels" << C3;
  if (failed(verifyGroups(groups, inputChannels, emitError, C4)) ||
      failed(verifyGroups(groups, shape.channels, emitError, C4)) ||
      failed(window.slideOver(shape.spatial, emitError, C5)) ||
      failed(verifyType(op.getGrad(), "grad",
                        input.clone(shape.getDims(format)), emitError, C6)))
    return failure();
  types.push_back(input.clone(
      ImageShape::arrange<int64_t>(DataFormat::NCHW, shape.channels,
                                   inputChannels / groups, window.kernel)));
  if (op.getWithBias())
    types.push_back(input.clone(ArrayRef(shape.channels)));
  return success();
}

SmallVector<unsigned> ConvFilterGradOp::getLayoutDependentOperands() {
  return {0, 1};
}

SmallVector<unsigned> ConvFilterGradOp::getLayoutDependentResults() {
  return {};
}

//===- Inference.cpp - Checks that several ops share ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Dialect/NN/Inference.h"

#include "mlir/Dialect/Traits.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::nn;

InFlightDiagnostic nn::emitSilentError(MLIRContext *context) {
  InFlightDiagnostic error = emitError(UnknownLoc::get(context));
  error.abandon();
  return error;
}

bool nn::broadcastsTo(ArrayRef<int64_t> from, ArrayRef<int64_t> to) {
  return llvm::equal(from, to.take_back(from.size()),
                     [](int64_t size, int64_t full) {
                       return size == 1 || areCompatibleDims(size, full);
                     });
}

int64_t nn::estimateBytes(RankedTensorType type) {
  Type element = type.getElementType();
  uint64_t bytes = element.isIntOrFloat()
                       ? llvm::divideCeil(element.getIntOrFloatBitWidth(), 8)
                       : sizeof(int64_t);
  for (int64_t size : type.getShape())
    bytes = llvm::SaturatingMultiply<uint64_t>(
        bytes, ShapedType::isDynamic(size) ? kTypicalSize : size);
  return static_cast<int64_t>(std::min<uint64_t>(bytes, kMaxElements));
}

bool nn::detail::areCompatible(TypeRange lhs, TypeRange rhs) {
  return llvm::equal(lhs, rhs, [](Type left, Type right) {
    return getElementTypeOrSelf(left) == getElementTypeOrSelf(right) &&
           succeeded(verifyCompatibleShape(left, right));
  });
}

LogicalResult nn::detail::verifyLimits(TypeRange types, EmitError emitError) {
  for (Type type : types) {
    if (type.isIndex())
      continue;
    auto tensor = dyn_cast<RankedTensorType>(type);
    if (!tensor || tensor.getEncoding())
      return emitError() << "expects a ranked tensor with no encoding, but got "
                         << type;
    if (tensor.getRank() > kMaxRank)
      return emitError() << "has a tensor of rank " << tensor.getRank()
                         << ", which passes the limit of " << kMaxRank
                         << " dimensions";
    uint64_t elements = 1;
    for (int64_t size : tensor.getShape())
      if (size > 0)
        elements = llvm::SaturatingMultiply<uint64_t>(elements, size);
    if (elements > kMaxElements)
      return emitError() << "has " << type
                         << ", which passes the limit of 2^40 elements";
  }
  return success();
}

LogicalResult nn::detail::verifyInferredTypes(Operation *op) {
  if (auto sized = dyn_cast<SizedOpInterface>(op);
      sized && failed(sized.verifySizeOperands()))
    return failure();
  SmallVector<Type> inferred;
  if (failed(cast<InferTypeOpInterface>(op).inferReturnTypes(
          op->getContext(), op->getLoc(), op->getOperands(),
          op->getRawDictionaryAttrs(), op->getPropertiesStorage(),
          op->getRegions(), inferred)))
    return failure();
  if (!areCompatible(inferred, op->getResultTypes()))
    return op->emitOpError("should return ")
           << TypeRange(inferred) << ", not " << op->getResultTypes() << C1;
  // A dynamic result could hide an inferred size, which a pass may fill in.
  llvm::append_range(inferred, op->getResultTypes());
  return verifyLimits(inferred, [&] { return op->emitOpError(); });
}

LogicalResult nn::detail::verifySameElementType(ValueRange values,
                                                EmitError emitError,
                                                Constraint constraint) {
  Type first = getElementTypeOrSelf(values.front());
  for (Value value : values)
    if (getElementTypeOrSelf(value) != first)
      return emitError() << "mixes the element types " << first << " and "
                         << getElementTypeOrSelf(value) << constraint;
  return success();
}

LogicalResult nn::detail::verifyAxis(int64_t axis, int64_t rank,
                                     EmitError emitError,
                                     Constraint constraint) {
  if (axis < 0 || axis >= rank)
    return emitError() << "axis " << axis << " is out of range for rank "
                       << rank << constraint;
  return success();
}

LogicalResult nn::detail::verifyPerChannel(Value vector, StringRef name,
                                           int64_t channels,
                                           EmitError emitError,
                                           Constraint constraint) {
  RankedTensorType type = getTensorType(vector);
  if (type.getRank() != 1 || !areCompatibleDims(type.getDimSize(0), channels))
    return emitError() << "expects " << name
                       << " to have one element per channel, but got " << type
                       << constraint;
  return success();
}

LogicalResult nn::detail::verifyType(Value value, StringRef name, Type expected,
                                     EmitError emitError,
                                     Constraint constraint) {
  if (!areCompatible(value.getType(), expected))
    return emitError() << "expects " << name << " to be " << expected
                       << ", but got " << value.getType() << constraint;
  return success();
}

LogicalResult nn::detail::broadcastShapes(ArrayRef<int64_t> lhs,
                                          ArrayRef<int64_t> rhs,
                                          EmitError emitError,
                                          SmallVectorImpl<int64_t> &shape,
                                          Constraint constraint) {
  if (!OpTrait::util::getBroadcastedShape(lhs, rhs, shape))
    return emitError() << "cannot broadcast the shapes [" << lhs << "] and ["
                       << rhs << "]" << constraint;
  return success();
}

LogicalResult nn::detail::inferBroadcast(ValueRange operands,
                                         EmitError emitError,
                                         SmallVectorImpl<Type> &types) {
  RankedTensorType first = getTensorType(operands.front());
  SmallVector<int64_t> shape;
  if (failed(verifySameElementType(operands, emitError, C2)) ||
      failed(broadcastShapes(first.getShape(),
                             getTensorType(operands.back()).getShape(),
                             emitError, shape, C3)))
    return failure();
  types.push_back(first.clone(shape));
  return success();
}

LogicalResult nn::detail::verifyEpilogue(RankedTensorType type,
                                         int64_t channelDim, Value bias,
                                         ArrayAttr postOps,
                                         ValueRange postOperands,
                                         EmitError emitError, Constraint ofBias,
                                         Constraint ofPostOperands) {
  if (bias && failed(verifyPerChannel(bias, "bias", type.getDimSize(channelDim),
                                      emitError, ofBias)))
    return failure();
  size_t numBinary =
      llvm::count_if(postOps.getAsRange<ScalarFnAttr>(),
                     [](ScalarFnAttr fn) { return fn.isBinary(); });
  if (numBinary != postOperands.size())
    return emitError() << "has " << numBinary << " binary post-ops but "
                       << postOperands.size() << " post-operands"
                       << ofPostOperands;
  for (Value operand : postOperands) {
    ArrayRef<int64_t> shape = getTensorType(operand).getShape();
    if (shape.size() != type.getShape().size() ||
        !broadcastsTo(shape, type.getShape()))
      return emitError() << "post-operand " << operand.getType()
                         << " must have the rank of " << type
                         << " and broadcast to it" << ofPostOperands;
  }
  return success();
}

bool nn::detail::keepsLastDims(ArrayRef<int64_t> permutation, size_t count) {
  auto rank = static_cast<int64_t>(permutation.size());
  return llvm::equal(permutation.take_back(count),
                     llvm::seq(rank - static_cast<int64_t>(count), rank));
}

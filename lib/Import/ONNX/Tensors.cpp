//===- Tensors.cpp - Converts ONNX's types and tensors --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Import/ONNX/Tensors.h"

#include "Dialect/NN/ConstantData.h"
#include "Dialect/NN/Inference.h"
#include "Import/ONNX/ExternalData.h"
#include "Import/ONNX/InlineData.h"
#include "Import/ONNX/Remedies.h"
#include "Support/ElementTypes.h"

#include "llvm/Support/Alignment.h"

#include <onnx/onnx_pb.h>

#include <cstring>

using namespace mlir;
using namespace mlir::nnopt;
using nn::EmitError;
using onnx::TensorProto;

int32_t nnopt::getDataType(Type element) {
  const ElementInfo *info = findElementInfo(element);
  TensorProto::DataType dataType = TensorProto::UNDEFINED;
  if (info && TensorProto::DataType_Parse(info->onnxName.str(), &dataType))
    return dataType;
  return TensorProto::UNDEFINED;
}

FailureOr<Type> nnopt::importElementType(int64_t dataType, MLIRContext *context,
                                         EmitError emitError) {
  auto code = static_cast<int>(dataType);
  if (code != dataType || !TensorProto::DataType_IsValid(code))
    return emitError() << "has the unknown element type " << dataType;
  StringRef name = TensorProto::DataType_Name(code);
  if (const ElementInfo *info = findElementInfo(&ElementInfo::onnxName, name))
    return info->getMLIRType(context);
  return emitError() << "has the unsupported element type " << name.lower()
                     << (code == TensorProto::STRING ? adviseOnStrings() : "");
}

FailureOr<RankedTensorType> nnopt::getStaticType(ArrayRef<int64_t> dims,
                                                 Type element,
                                                 EmitError emitError) {
  if (llvm::any_of(dims, [](int64_t size) { return size < 0; }))
    return emitError() << "has a negative dimension in [" << dims << "]";
  auto type = RankedTensorType::get(dims, element);
  if (failed(nn::detail::verifyLimits(type, emitError)))
    return failure();
  return type;
}

static AsmResourceBlob copyToBlob(StringRef bytes, RankedTensorType type) {
  return HeapAsmResourceBlob::allocateAndCopyWithAlign(
      ArrayRef(bytes.data(), bytes.size()), nn::getElementBytes(type));
}

/// Returns a blob that keeps the `owner` of `bytes` alive. They are copied only
/// if they are misaligned and must not be.
static AsmResourceBlob wrap(StringRef bytes, std::shared_ptr<void> owner,
                            RankedTensorType type, bool mustAlign = true) {
  size_t alignment = nn::getElementBytes(type);
  bool isAligned = llvm::isAddrAligned(llvm::Align(alignment), bytes.data());
  if (!isAligned && mustAlign)
    return copyToBlob(bytes, type);
  return UnmanagedAsmResourceBlob::allocateWithAlign(
      ArrayRef(bytes.data(), bytes.size()), isAligned ? alignment : 1,
      [owner = std::move(owner)](void *, size_t, size_t) {});
}

static AsmResourceBlob wrap(std::string bytes, RankedTensorType type) {
  auto owner = std::make_shared<std::string>(std::move(bytes));
  StringRef data = *owner;
  return wrap(data, std::move(owner), type);
}

/// Packs a typed field, whose entries hold narrower elements in their low
/// bytes.
template <typename Field>
static FailureOr<AsmResourceBlob> packField(Field &field, RankedTensorType type,
                                            EmitError emitError) {
  Field values;
  values.Swap(&field);
  if (values.size() != type.getNumElements())
    return emitError() << "has " << values.size() << " values, but " << type
                       << " needs " << type.getNumElements();
  size_t stride = nn::getElementBytes(type);
  bool isBool = type.getElementType().isInteger(1);
  std::string bytes(nn::getSizeInBytes(type), 0);
  for (auto [index, value] : llvm::enumerate(values)) {
    if (isBool)
      bytes[index] = static_cast<char>(value != 0);
    else
      std::memcpy(&bytes[index * stride], &value, stride);
  }
  return wrap(std::move(bytes), type);
}

static FailureOr<AsmResourceBlob> takeBytes(TensorProto &tensor,
                                            RankedTensorType type,
                                            ModelSource source,
                                            EmitError emitError) {
  if (tensor.data_location() == TensorProto::EXTERNAL) {
    FailureOr<FilePart> part =
        readExternalData(tensor, type, source, emitError);
    if (failed(part))
      return failure();
    return wrap(part->bytes, part->file, type, !source.borrowsWeights);
  }
  if (!tensor.raw_data().empty()) {
    if (failed(verifyByteCount(tensor.raw_data().size(), type, emitError)))
      return failure();
    return wrap(std::move(*tensor.mutable_raw_data()), type);
  }
  std::shared_ptr<llvm::MemoryBuffer> file = source.opened->lookup("");
  if (std::optional<StringRef> bytes =
          findInlineData(tensor, file->getBuffer())) {
    if (failed(verifyByteCount(bytes->size(), type, emitError)))
      return failure();
    return source.borrowsWeights ? wrap(*bytes, file, type, /*mustAlign=*/false)
                                 : copyToBlob(*bytes, type);
  }

  switch (tensor.data_type()) {
  case TensorProto::FLOAT:
    return packField(*tensor.mutable_float_data(), type, emitError);
  case TensorProto::DOUBLE:
    return packField(*tensor.mutable_double_data(), type, emitError);
  case TensorProto::INT64:
    return packField(*tensor.mutable_int64_data(), type, emitError);
  case TensorProto::UINT32:
  case TensorProto::UINT64:
    return packField(*tensor.mutable_uint64_data(), type, emitError);
  default:
    return packField(*tensor.mutable_int32_data(), type, emitError);
  }
}

FailureOr<ElementsAttr> nnopt::importTensor(TensorProto &tensor,
                                            ModelSource source,
                                            MLIRContext *context,
                                            EmitError emitError) {
  if (tensor.has_segment())
    return emitError() << "is stored in segments, which are not supported";
  FailureOr<Type> element =
      importElementType(tensor.data_type(), context, emitError);
  if (failed(element))
    return failure();
  FailureOr<RankedTensorType> type =
      getStaticType(llvm::to_vector(tensor.dims()), *element, emitError);
  if (failed(type))
    return failure();
  FailureOr<AsmResourceBlob> blob = takeBytes(tensor, *type, source, emitError);
  if (failed(blob))
    return failure();
  if (!element->isInteger(1))
    return nn::getElementsAttr(*type, std::move(*blob));
  std::string flags;
  for (char flag : blob->getData())
    flags += static_cast<char>(flag != 0);
  return nn::getElementsAttr(*type, wrap(std::move(flags), *type));
}

std::optional<PackedType> PackedType::find(int64_t dataType,
                                           MLIRContext *context) {
  Type unsignedByte = IntegerType::get(context, 8, IntegerType::Unsigned);
  switch (dataType) {
  case TensorProto::INT2:
    return PackedType{IntegerType::get(context, 8), 2};
  case TensorProto::UINT2:
    return PackedType{unsignedByte, 2};
  case TensorProto::INT4:
    return PackedType{IntegerType::get(context, 8), 4};
  case TensorProto::UINT4:
    return PackedType{unsignedByte, 4};
  default:
    return std::nullopt;
  }
}

FailureOr<Value> nnopt::importInitializer(TensorProto &tensor,
                                          ModelSource source,
                                          OpBuilder &builder, Location loc,
                                          EmitError emitError) {
  std::optional<PackedType> packed =
      PackedType::find(tensor.data_type(), builder.getContext());
  if (!packed || tensor.has_segment()) {
    FailureOr<ElementsAttr> elements =
        importTensor(tensor, source, builder.getContext(), emitError);
    if (failed(elements))
      return failure();
    return Value(nn::ConstantOp::create(builder, loc, *elements));
  }

  FailureOr<RankedTensorType> type =
      getStaticType(llvm::to_vector(tensor.dims()), packed->byte, emitError);
  if (failed(type))
    return failure();
  // Unless each row ends with a byte, the whole tensor is one row.
  int64_t perByte = 8 / packed->bits;
  SmallVector<int64_t> shape(type->getShape());
  if (shape.empty() || shape.back() % perByte != 0)
    shape = {type->getNumElements()};
  int64_t size = shape.back();
  shape.back() = llvm::divideCeilSigned(size, perByte);
  RankedTensorType stored = type->clone(shape);
  FailureOr<AsmResourceBlob> blob =
      takeBytes(tensor, stored, source, emitError);
  if (failed(blob))
    return failure();
  Value bytes = nn::ConstantOp::create(
      builder, loc, nn::getElementsAttr(stored, std::move(*blob)));
  Value value = nn::UnpackOp::create(builder, loc, bytes, packed->bits, size);
  if (value.getType() != *type)
    value = nn::ReshapeOp::create(builder, loc, value, type->getShape());
  return value;
}

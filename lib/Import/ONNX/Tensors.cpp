//===- Tensors.cpp - Converts ONNX's types and tensors --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Import/ONNX/Tensors.h"

#include "Dialect/NN/ConstantData.h"
#include "Dialect/NN/Inference.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"

#include <onnx/onnx_pb.h>

#include <cstring>

using namespace mlir;
using namespace mlir::nnopt;
using nn::EmitError;
using onnx::TensorProto;

FailureOr<Type> nnopt::importElementType(int64_t dataType, MLIRContext *context,
                                         EmitError emitError) {
  Builder builder(context);
  switch (dataType) {
  case TensorProto::FLOAT16:
    return Type(builder.getF16Type());
  case TensorProto::BFLOAT16:
    return Type(builder.getBF16Type());
  case TensorProto::FLOAT:
    return Type(builder.getF32Type());
  case TensorProto::DOUBLE:
    return Type(builder.getF64Type());
  case TensorProto::INT8:
    return Type(builder.getI8Type());
  case TensorProto::INT16:
    return Type(builder.getI16Type());
  case TensorProto::INT32:
    return Type(builder.getI32Type());
  case TensorProto::INT64:
    return Type(builder.getI64Type());
  case TensorProto::BOOL:
    return Type(builder.getI1Type());
  default:
    break;
  }
  auto code = static_cast<int>(dataType);
  if (code != dataType || !TensorProto::DataType_IsValid(code))
    return emitError() << "has the unknown element type " << dataType;
  return emitError() << "has the unsupported element type "
                     << StringRef(TensorProto::DataType_Name(code)).lower();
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

//===----------------------------------------------------------------------===//
// External data
//===----------------------------------------------------------------------===//

/// Finds the file that `location` names, which must lie within `folder` even
/// after links are followed.
static FailureOr<std::string>
resolveLocation(StringRef location, StringRef folder, EmitError emitError) {
  namespace fs = llvm::sys::fs;
  namespace path = llvm::sys::path;
  auto refuse = [&] {
    return emitError() << "has its data in '" << location
                       << "', which is outside the model's folder";
  };
  SmallString<128> relative(location);
  path::remove_dots(relative, /*remove_dot_dot=*/true);
  if (path::is_absolute(relative) || *path::begin(relative) == "..")
    return refuse();

  SmallString<128> base, joined(folder), file;
  path::append(joined, location);
  std::error_code error = fs::real_path(folder, base);
  if (!error)
    error = fs::real_path(joined, file);
  if (error)
    return emitError() << "has its data in '" << location
                       << "', which cannot be read: " << error.message();
  if (std::mismatch(path::begin(base), path::end(base), path::begin(file),
                    path::end(file))
          .first != path::end(base))
    return refuse();
  if (!fs::is_regular_file(file))
    return emitError() << "has its data in '" << location
                       << "', which is not a file";
  return std::string(file);
}

static LogicalResult verifyByteCount(uint64_t count, RankedTensorType type,
                                     EmitError emitError) {
  if (count != nn::getSizeInBytes(type))
    return emitError() << "has " << count << " bytes of data, but " << type
                       << " needs " << nn::getSizeInBytes(type);
  return success();
}

static FailureOr<std::string> readExternalData(const TensorProto &tensor,
                                               RankedTensorType type,
                                               StringRef folder,
                                               EmitError emitError) {
  StringRef location;
  uint64_t offset = 0, length = nn::getSizeInBytes(type);
  for (const onnx::StringStringEntryProto &entry : tensor.external_data()) {
    StringRef key = entry.key(), value = entry.value();
    if (key == "location")
      location = value;
    else if ((key == "offset" && value.getAsInteger(10, offset)) ||
             (key == "length" && value.getAsInteger(10, length)))
      return emitError() << "has external data with the invalid " << key << " '"
                         << value << "'";
  }
  if (location.empty())
    return emitError() << "has external data with no location";
  if (failed(verifyByteCount(length, type, emitError)))
    return failure();
  FailureOr<std::string> file = resolveLocation(location, folder, emitError);
  if (failed(file))
    return failure();

  uint64_t size = 0;
  if (llvm::sys::fs::file_size(*file, size) || offset > size ||
      length > size - offset)
    return emitError() << "needs " << length << " bytes at offset " << offset
                       << " of '" << location << "', which has only " << size;
  auto buffer = llvm::MemoryBuffer::getFileSlice(*file, length, offset);
  if (!buffer)
    return emitError() << "has its data in '" << location
                       << "', which cannot be read: "
                       << buffer.getError().message();
  return (*buffer)->getBuffer().str();
}

//===----------------------------------------------------------------------===//
// Tensors
//===----------------------------------------------------------------------===//

/// Packs a typed field, whose entries hold narrower elements in their low
/// bytes.
template <typename Field>
static FailureOr<std::string> packField(Field &field, RankedTensorType type,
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
  return bytes;
}

static FailureOr<std::string> takeBytes(TensorProto &tensor,
                                        RankedTensorType type, StringRef folder,
                                        EmitError emitError) {
  if (tensor.data_location() == TensorProto::EXTERNAL)
    return readExternalData(tensor, type, folder, emitError);
  if (!tensor.raw_data().empty()) {
    if (failed(verifyByteCount(tensor.raw_data().size(), type, emitError)))
      return failure();
    return std::move(*tensor.mutable_raw_data());
  }
  switch (tensor.data_type()) {
  case TensorProto::FLOAT:
    return packField(*tensor.mutable_float_data(), type, emitError);
  case TensorProto::DOUBLE:
    return packField(*tensor.mutable_double_data(), type, emitError);
  case TensorProto::INT64:
    return packField(*tensor.mutable_int64_data(), type, emitError);
  default:
    return packField(*tensor.mutable_int32_data(), type, emitError);
  }
}

FailureOr<ElementsAttr> nnopt::importTensor(TensorProto &tensor,
                                            StringRef folder,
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
  FailureOr<std::string> bytes = takeBytes(tensor, *type, folder, emitError);
  if (failed(bytes))
    return failure();
  if (element->isInteger(1))
    for (char &flag : *bytes)
      flag = static_cast<char>(flag != 0);

  // The blob's deleter owns the string, so that weights are never copied.
  auto owner = std::make_unique<std::string>(std::move(*bytes));
  ArrayRef<char> data(owner->data(), owner->size());
  return nn::getElementsAttr(
      *type, UnmanagedAsmResourceBlob::allocateWithAlign(
                 data, nn::getElementBytes(*type),
                 [owner = std::move(owner)](void *, size_t, size_t) {}));
}

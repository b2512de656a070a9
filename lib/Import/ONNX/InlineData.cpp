//===- InlineData.cpp - Leaves weights in the model's file ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Import/ONNX/InlineData.h"

#include "llvm/Support/LEB128.h"
#include "llvm/Support/raw_ostream.h"

#include <onnx/onnx_pb.h>

using namespace mlir;

/// Smaller data is copied, and smaller messages are not looked into.
static constexpr size_t kMinOmittedBytes = 16 << 10;
/// Far more than a model with a few nested graphs needs.
static constexpr int kMaxScannedDepth = 64;
/// The key of the entry of `external_data` that holds "offset length".
static constexpr StringLiteral kInlineKey = "nnopt.inline";

namespace {
enum class Message { Model, Graph, Node, Attribute, Tensor, RawData, Other };

enum WireType { Varint = 0, Fixed64 = 1, Delimited = 2, Fixed32 = 5 };

struct WireField {
  uint64_t number;
  /// Empty unless the field is delimited.
  StringRef contents;
};
} // namespace

static Message getFieldKind(Message parent, uint64_t number) {
  static constexpr struct {
    Message parent;
    uint64_t number;
    Message kind;
  } kFields[] = {
      {Message::Model, onnx::ModelProto::kGraphFieldNumber, Message::Graph},
      {Message::Graph, onnx::GraphProto::kNodeFieldNumber, Message::Node},
      {Message::Graph, onnx::GraphProto::kInitializerFieldNumber,
       Message::Tensor},
      {Message::Node, onnx::NodeProto::kAttributeFieldNumber,
       Message::Attribute},
      {Message::Attribute, onnx::AttributeProto::kTFieldNumber,
       Message::Tensor},
      {Message::Attribute, onnx::AttributeProto::kGFieldNumber, Message::Graph},
      {Message::Tensor, onnx::TensorProto::kRawDataFieldNumber,
       Message::RawData}};
  for (const auto &field : kFields)
    if (field.parent == parent && field.number == number)
      return field.kind;
  return Message::Other;
}

static std::optional<uint64_t> takeVarint(StringRef &bytes) {
  unsigned length = 0;
  const char *error = nullptr;
  uint64_t value = llvm::decodeULEB128(bytes.bytes_begin(), &length,
                                       bytes.bytes_end(), &error);
  if (error)
    return std::nullopt;
  bytes = bytes.drop_front(length);
  return value;
}

static std::optional<WireField> takeField(StringRef &bytes) {
  std::optional<uint64_t> tag = takeVarint(bytes), length;
  if (!tag)
    return std::nullopt;
  uint64_t type = *tag % 8;
  if (type == Delimited)
    length = takeVarint(bytes);
  else if (type == Fixed64 || type == Fixed32)
    length = type == Fixed64 ? 8 : 4;
  else if (type == Varint && takeVarint(bytes))
    length = 0;
  if (!length || *length > bytes.size())
    return std::nullopt;
  StringRef contents = bytes.take_front(*length);
  bytes = bytes.drop_front(*length);
  return WireField{*tag / 8, type == Delimited ? contents : ""};
}

static void writeField(raw_ostream &os, uint64_t number, StringRef contents) {
  llvm::encodeULEB128(number * 8 + Delimited, os);
  llvm::encodeULEB128(contents.size(), os);
  os << contents;
}

static std::string omitFrom(StringRef bytes, Message kind, StringRef file,
                            int depth) {
  std::string result;
  llvm::raw_string_ostream os(result);
  // The fields from here to the start of `bytes` are yet to be copied.
  StringRef unwritten = bytes;
  while (!bytes.empty() && depth < kMaxScannedDepth) {
    size_t before = unwritten.size() - bytes.size();
    std::optional<WireField> field = takeField(bytes);
    if (!field)
      break;
    if (field->contents.size() < kMinOmittedBytes)
      continue;
    Message inner = getFieldKind(kind, field->number);
    if (inner == Message::Other)
      continue;

    os << unwritten.take_front(before);
    unwritten = bytes;
    if (inner != Message::RawData) {
      writeField(os, field->number,
                 omitFrom(field->contents, inner, file, depth + 1));
      continue;
    }
    onnx::StringStringEntryProto place;
    place.set_key(kInlineKey.str());
    place.set_value(std::to_string(field->contents.data() - file.data()) + " " +
                    std::to_string(field->contents.size()));
    writeField(os, onnx::TensorProto::kExternalDataFieldNumber,
               place.SerializeAsString());
    // Of several values for one field, the last counts.
    writeField(os, field->number, "");
  }
  os << unwritten;
  return result;
}

std::string nnopt::omitInlineData(StringRef file) {
  return omitFrom(file, Message::Model, file, /*depth=*/0);
}

std::optional<StringRef> nnopt::findInlineData(const onnx::TensorProto &tensor,
                                               StringRef file) {
  std::optional<StringRef> data;
  for (const onnx::StringStringEntryProto &entry : tensor.external_data()) {
    auto [first, second] = StringRef(entry.value()).split(' ');
    // The file itself may have such an entry, but substr stays within it.
    if (size_t offset = 0, length = 0; entry.key() == kInlineKey &&
                                       !first.getAsInteger(10, offset) &&
                                       !second.getAsInteger(10, length))
      data = file.substr(offset, length);
  }
  return data;
}

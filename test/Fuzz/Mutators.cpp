//===- Mutators.cpp - Mutations that keep a file well formed --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Mutators.h"

#include "llvm/ADT/StringExtras.h"

#include <onnx/onnx_pb.h>

#include <cmath>
#include <cstring>
#include <limits>

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

static int64_t pickInteger(std::minstd_rand &random) {
  if (random() % 2)
    return static_cast<int64_t>(random() % 28) - 4;
  uint64_t power = uint64_t{1} << random() % 64;
  return static_cast<int64_t>((random() % 2 ? power : -power) - random() % 2);
}

static float pickFloat(std::minstd_rand &random) {
  constexpr float kSpecial[] = {0, -1, 1e-40F, 0.3F, 1e30F, INFINITY, NAN};
  return random() % 2 ? kSpecial[random() % std::size(kSpecial)]
                      : static_cast<float>(pickInteger(random));
}

namespace {
/// A field, or one element of a repeated field.
struct Slot {
  Message *message;
  const FieldDescriptor *field;
  int index;
};
} // namespace

static std::vector<Slot> listSlots(Message &root) {
  std::vector<Slot> slots;
  for (std::vector<Message *> pending = {&root}; !pending.empty();) {
    Message *message = pending.back();
    pending.pop_back();
    const auto *access = message->GetReflection();
    std::vector<const FieldDescriptor *> fields;
    access->ListFields(*message, &fields);
    for (const FieldDescriptor *field : fields) {
      bool isList = field->is_repeated();
      for (int i = 0; i < (isList ? access->FieldSize(*message, field) : 1);
           ++i) {
        slots.push_back({message, field, i});
        if (field->message_type())
          pending.push_back(
              isList ? access->MutableRepeatedMessage(message, field, i)
                     : access->MutableMessage(message, field));
      }
    }
  }
  return slots;
}

static std::string getString(const Slot &slot) {
  const auto *access = slot.message->GetReflection();
  return slot.field->is_repeated()
             ? access->GetRepeatedString(*slot.message, slot.field, slot.index)
             : access->GetString(*slot.message, slot.field);
}

/// Returns raw data with one element changed, or else another field's string.
static std::string pickString(const Slot &slot, const std::vector<Slot> &slots,
                              std::minstd_rand &random) {
  std::string text = getString(slot);
  auto overwrite = [&](auto value) {
    if (size_t count = text.size() / sizeof(value))
      std::memcpy(&text[random() % count * sizeof(value)], &value,
                  sizeof(value));
    return text;
  };
  if (slot.field->name() == "raw_data")
    return random() % 2 ? overwrite(pickInteger(random))
                        : overwrite(pickFloat(random));
  const Slot &other = slots[random() % slots.size()];
  return other.field->cpp_type() == FieldDescriptor::CPPTYPE_STRING
             ? getString(other)
             : "";
}

void mlir::nnopt::fuzz::mutateONNX(std::string &bytes,
                                   std::minstd_rand &random) {
  onnx::ModelProto model;
  if (!model.ParseFromString(bytes))
    return;
  std::vector<Slot> slots = listSlots(model);
  if (slots.empty())
    return;
  const Slot &slot = slots[random() % slots.size()];
  auto [message, field, index] = slot;
  const auto *access = message->GetReflection();
  auto set = [&, &slot = slot](auto setOne, auto setElement, auto value) {
    if (slot.field->is_repeated())
      setElement(slot.message, slot.field, slot.index, value);
    else
      setOne(slot.message, slot.field, value);
  };
#define SET(Kind, value)                                                       \
  set([&](auto... arguments) { access->Set##Kind(arguments...); },             \
      [&](auto... arguments) { access->SetRepeated##Kind(arguments...); },     \
      value)
  if (random() % 8 == 0)
    field->is_repeated() ? access->RemoveLast(message, field)
                         : access->ClearField(message, field);
  else if (field->cpp_type() == FieldDescriptor::CPPTYPE_INT64)
    SET(Int64, pickInteger(random));
  else if (field->cpp_type() == FieldDescriptor::CPPTYPE_INT32)
    SET(Int32, static_cast<int32_t>(pickInteger(random)));
  else if (field->cpp_type() == FieldDescriptor::CPPTYPE_FLOAT)
    SET(Float, pickFloat(random));
  else if (field->cpp_type() == FieldDescriptor::CPPTYPE_STRING)
    SET(String, pickString(slot, slots, random));
  else if (field->message_type() && field->is_repeated())
    access->AddMessage(message, field)
        ->CopyFrom(access->GetRepeatedMessage(*message, field, index));
#undef SET
  bytes = model.SerializeAsString();
}

void mlir::nnopt::fuzz::mutateText(std::string &text,
                                   std::minstd_rand &random) {
  auto getClass = [](char character) {
    return llvm::isDigit(character) ? 1 : llvm::isAlpha(character) ? 2 : 0;
  };
  std::vector<std::string> tokens;
  for (char character : text) {
    if (tokens.empty() || getClass(tokens.back()[0]) != getClass(character))
      tokens.emplace_back();
    tokens.back() += character;
  }
  if (tokens.empty())
    return;
  size_t chosen = random() % tokens.size();
  std::string from = tokens[chosen], to = tokens[random() % tokens.size()];
  if (llvm::isDigit(from[0]))
    to = std::to_string(pickInteger(random));
  if (random() % 2)
    std::replace(tokens.begin(), tokens.end(), from, to);
  tokens[chosen] = to;
  text = llvm::join(tokens, "");
}

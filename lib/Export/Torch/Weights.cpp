//===- Weights.cpp - The buffers of an exported module --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Export/Torch/Weights.h"

#include "llvm/Support/EndianStream.h"
#include "llvm/Support/JSON.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::to_torch;

Text Weights::getBuffer(const ConstantData &data, const Text &method,
                        Location loc) {
  // The number keeps the name apart from the others, and from those of a
  // module's own attributes.
  Text name = "w" + std::to_string(buffers.size());
  if (Text suffix = makeIdentifier(findName(loc)); !suffix.empty())
    name += "_" + suffix;
  const Entry &entry =
      entries.try_emplace(data.getAttribute(), Entry{name, data}).first->second;
  Text value = "weights[" + quoteWord(entry.name) + "]";
  if (data.isSplat() && data.getType().getRank() > 0)
    value += call(".repeat", {formatIntegers(data.getType().getShape())});
  value += method;
  auto [buffer, isNew] = buffers.try_emplace(value, name);
  if (isNew)
    registrations.push_back(
        call("self.register_buffer", {quoteWord(name), value}));
  return "self." + buffer->second;
}

static Text getSafetensorsType(Type element) {
  if (element.isInteger(1))
    return "BOOL";
  StringRef kind = element.isBF16()              ? "BF"
                   : isa<FloatType>(element)     ? "F"
                   : element.isUnsignedInteger() ? "U"
                                                 : "I";
  return (kind + Twine(element.getIntOrFloatBitWidth())).str();
}

void Weights::writeSafetensors(raw_ostream &os) const {
  // With the widest elements first, each tensor is aligned without any gap.
  auto sorted = llvm::to_vector_of<Entry, 0>(llvm::make_second_range(entries));
  llvm::stable_sort(sorted, [](const Entry &lhs, const Entry &rhs) {
    return getElementBytes(lhs.data.getType()) >
           getElementBytes(rhs.data.getType());
  });
  llvm::json::Object table;
  size_t offset = 0;
  for (const auto &[name, data] : sorted) {
    size_t end = offset + data.getBytes().size();
    RankedTensorType type = data.getType();
    table[name] = llvm::json::Object{
        {"dtype", getSafetensorsType(type.getElementType())},
        {"shape", data.isSplat() ? llvm::json::Array()
                                 : llvm::json::Array(type.getShape())},
        {"data_offsets", llvm::json::Array{std::exchange(offset, end), end}}};
  }
  Text header;
  llvm::raw_string_ostream(header) << llvm::json::Value(std::move(table));
  header.resize(llvm::alignTo(header.size(), sizeof(uint64_t)), ' ');
  llvm::support::endian::write<uint64_t>(os, header.size(),
                                         llvm::endianness::little);
  os << header;
  for (const Entry &entry : sorted)
    os << llvm::toStringRef(entry.data.getBytes());
}

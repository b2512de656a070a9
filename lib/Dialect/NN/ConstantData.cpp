//===- ConstantData.cpp - Constants as raw buffers ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Dialect/NN/ConstantData.h"

#include "Support/MappedFiles.h"

#include "mlir/IR/BuiltinDialect.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/xxhash.h"

#include <cmath>
#include <cstring>

using namespace mlir;
using namespace mlir::nn;

static_assert(llvm::endianness::native == llvm::endianness::little,
              "elements are widened and narrowed by copying their low bytes");

size_t nn::getElementBytes(ShapedType type) {
  return llvm::divideCeil(type.getElementTypeBitWidth(), 8);
}

size_t nn::getSizeInBytes(ShapedType type) {
  return type.getNumElements() * getElementBytes(type);
}

std::optional<ConstantData> ConstantData::get(Attribute attribute) {
  ConstantData data;
  data.attribute = dyn_cast_if_present<ElementsAttr>(attribute);
  if (data.attribute)
    data.type = dyn_cast<RankedTensorType>(data.attribute.getType());
  if (!data.type || !data.type.getElementType().isIntOrFloat() ||
      data.type.getElementTypeBitWidth() > 64)
    return std::nullopt;
  data.stride = getElementBytes(data.type);
  data.isF32 = data.type.getElementType().isF32();

  if (auto resource = dyn_cast<DenseResourceElementsAttr>(attribute)) {
    const AsmResourceBlob *blob = resource.getRawHandle().getBlob();
    if (!blob || blob->getData().size() != getSizeInBytes(data.type))
      return std::nullopt;
    data.bytes = blob->getData();
    return data;
  }
  auto dense = dyn_cast<DenseElementsAttr>(attribute);
  if (!dense)
    return std::nullopt;
  data.bytes = dense.getRawData();
  if (dense.isSplat())
    data.stride = 0;
  if (data.type.getElementType().isInteger(1)) {
    data.unpacked = std::make_shared<SmallVector<char>>();
    for (int64_t i = 0, end = dense.isSplat() ? 1 : data.size(); i < end; ++i)
      data.unpacked->push_back(static_cast<char>(dense.getValues<bool>()[i]));
    data.bytes = *data.unpacked;
  }
  return data;
}

std::optional<ConstantData> ConstantData::match(Value value) {
  Attribute attribute;
  matchPattern(value, m_Constant(&attribute));
  return get(attribute);
}

static uint64_t loadBits(const char *address, size_t size) {
  uint64_t bits = 0;
  std::memcpy(&bits, address, size);
  return bits;
}

/// Returns the value of every f16. APFloat is too slow for a model's weights.
static ArrayRef<float> getHalfValues() {
  static const SmallVector<float, 0> kValues =
      llvm::map_to_vector<0>(llvm::seq(1 << 16), [](int bits) {
        return APFloat(APFloat::IEEEhalf(), APInt(16, bits)).convertToFloat();
      });
  return kValues;
}

double ConstantData::getFloat(int64_t index) const {
  if (isF32)
    return llvm::bit_cast<float>(
        static_cast<uint32_t>(loadBits(getAddress(index), sizeof(float))));
  auto element = cast<FloatType>(type.getElementType());
  if (element.isF16() || element.isBF16()) {
    auto bits = static_cast<uint16_t>(loadBits(getAddress(index), 2));
    return element.isF16() ? getHalfValues()[bits]
                           : llvm::bit_cast<float>(uint32_t(bits) << 16);
  }
  APInt bits(element.getWidth(),
             loadBits(getAddress(index), getElementBytes(type)));
  return APFloat(element.getFloatSemantics(), bits).convertToDouble();
}

int64_t ConstantData::getInteger(int64_t index) const {
  uint64_t bits = loadBits(getAddress(index), getElementBytes(type));
  unsigned width = type.getElementTypeBitWidth();
  if (type.getElementType().isUnsignedInteger())
    return static_cast<int64_t>(bits);
  return width == 1 ? int64_t(bits != 0) : llvm::SignExtend64(bits, width);
}

SmallVector<double> ConstantData::getFloats() const {
  return llvm::map_to_vector(llvm::seq(size()),
                             [&](int64_t index) { return getFloat(index); });
}

SmallVector<int64_t> ConstantData::getIntegers() const {
  return llvm::map_to_vector(llvm::seq(size()),
                             [&](int64_t index) { return getInteger(index); });
}

ConstantBuilder::ConstantBuilder(RankedTensorType type)
    : type(type), stride(getElementBytes(type)),
      isF32(type.getElementType().isF32()),
      blob(HeapAsmResourceBlob::allocate(getSizeInBytes(type), stride)) {}

void ConstantBuilder::setFloat(int64_t index, double value) {
  char *address = blob.getMutableData().data() + index * stride;
  if (isF32) {
    auto rounded = static_cast<float>(value);
    allFinite &= std::isfinite(rounded);
    std::memcpy(address, &rounded, sizeof(float));
    return;
  }
  APFloat rounded(value);
  bool losesInfo = false;
  rounded.convert(cast<FloatType>(type.getElementType()).getFloatSemantics(),
                  APFloat::rmNearestTiesToEven, &losesInfo);
  allFinite &= rounded.isFinite();
  uint64_t bits = rounded.bitcastToAPInt().getZExtValue();
  std::memcpy(address, &bits, stride);
}

void ConstantBuilder::setInteger(int64_t index, int64_t value) {
  std::memcpy(blob.getMutableData().data() + index * stride, &value, stride);
}

void ConstantBuilder::copy(int64_t index, const ConstantData &from,
                           int64_t fromIndex) {
  char *address = blob.getMutableData().data() + index * stride;
  // A copy of known size is a single instruction.
  if (isF32)
    std::memcpy(address, from.getAddress(fromIndex), sizeof(float));
  else
    std::memcpy(address, from.getAddress(fromIndex), stride);
}

void ConstantBuilder::copyRow(int64_t index, const ConstantData &from,
                              int64_t fromIndex, int64_t step, int64_t count) {
  if (step == 1 && !from.isSplat()) {
    std::memcpy(blob.getMutableData().data() + index * stride,
                from.getAddress(fromIndex), count * stride);
    return;
  }
  for (int64_t i = 0; i < count; ++i)
    copy(index + i, from, fromIndex + i * step);
}

void ConstantBuilder::widen(const ConstantData &from) {
  const float *halves = from.getType().getElementType().isF16()
                            ? getHalfValues().data()
                            : nullptr;
  auto *values = reinterpret_cast<float *>(blob.getMutableData().data());
  for (int64_t i = 0, end = type.getNumElements(); i < end; ++i) {
    auto bits = static_cast<uint32_t>(loadBits(from.getAddress(i), 2));
    values[i] = halves ? halves[bits] : llvm::bit_cast<float>(bits << 16);
  }
}

ElementsAttr ConstantBuilder::finish() {
  return getElementsAttr(type, std::move(blob));
}

ElementsAttr nn::getElementsAttr(RankedTensorType type, AsmResourceBlob blob) {
  ArrayRef<char> bytes = blob.getData();
  if (bytes.size() >= kMinBlobBytes) {
    // Hashing all of it would be a pass over the model's weights.
    constexpr size_t kHashedBytes = 4096;
    uint64_t hash = llvm::xxh3_64bits(llvm::arrayRefFromStringRef(
        llvm::toStringRef(bytes).take_front(kHashedBytes)));
    nnopt::noteWeightsCopied(bytes.size());
    std::string name = "blob_" + llvm::utohexstr(hash, /*LowerCase=*/true);
    // MLIR would try one suffix after another, which takes quadratic time if
    // many layers have equal weights.
    DenseResourceElementsHandle::getManagerInterface(type.getContext())
        .getBlobManager()
        .getBlobMap([&](const auto &blobs) {
          if (blobs.contains(name))
            name += "_" + std::to_string(blobs.size());
        });
    return DenseResourceElementsAttr::get(type, name, std::move(blob));
  }
  if (!type.getElementType().isInteger(1))
    return DenseElementsAttr::getFromRawBuffer(type, bytes);
  SmallVector<bool> flags(bytes.begin(), bytes.end());
  return DenseElementsAttr::get(type, flags);
}

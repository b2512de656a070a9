//===- Array.cpp - Tensors in memory --------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Array.h"

#include "llvm/ADT/APFloat.h"
#include "llvm/Support/Format.h"

#include <cmath>
#include <cstring>

using namespace mlir;
using namespace mlir::nnopt;

namespace {
struct TypeInfo {
  ElementType type;
  StringLiteral name;
  /// Null unless the type is a float.
  const llvm::fltSemantics *semantics = nullptr;
  /// The range of an integer.
  int64_t min = 0;
  uint64_t max = 0;
};
} // namespace

static const TypeInfo &getInfo(ElementType type) {
  static const TypeInfo kTypes[] = {
      {ElementType::Bool, "bool", nullptr, 0, 1},
      {ElementType::I8, "int8", nullptr, INT8_MIN, INT8_MAX},
      {ElementType::I16, "int16", nullptr, INT16_MIN, INT16_MAX},
      {ElementType::I32, "int32", nullptr, INT32_MIN, INT32_MAX},
      {ElementType::I64, "int64", nullptr, INT64_MIN, INT64_MAX},
      {ElementType::U8, "uint8", nullptr, 0, UINT8_MAX},
      {ElementType::U16, "uint16", nullptr, 0, UINT16_MAX},
      {ElementType::U32, "uint32", nullptr, 0, UINT32_MAX},
      {ElementType::U64, "uint64", nullptr, 0, UINT64_MAX},
      {ElementType::F16, "float16", &APFloat::IEEEhalf()},
      {ElementType::BF16, "bfloat16", &APFloat::BFloat()},
      {ElementType::F32, "float32", &APFloat::IEEEsingle()},
      {ElementType::F64, "float64", &APFloat::IEEEdouble()}};
  return *llvm::find_if(
      kTypes, [&](const TypeInfo &info) { return info.type == type; });
}

llvm::Expected<Array> Array::allocate(TensorSpec spec) {
  size_t bytes = spec.getNumElements() * spec.getElementBytes();
  auto buffer = llvm::WritableMemoryBuffer::getNewUninitMemBuffer(
      bytes, "", llvm::Align(64));
  if (!buffer)
    return llvm::createStringError("out of memory for a tensor of %zu bytes",
                                   bytes);
  return Array(std::move(spec), std::move(buffer));
}

uint64_t Array::getBits(int64_t index) const {
  uint64_t bits = 0;
  size_t size = spec.getElementBytes();
  std::memcpy(&bits, &getBytes()[index * size], size);
  return bits;
}

void Array::setBits(int64_t index, uint64_t bits) {
  size_t size = spec.getElementBytes();
  std::memcpy(&getBytes()[index * size], &bits, size);
}

llvm::APSInt Array::getInteger(int64_t index) const {
  return llvm::APSInt(APInt(8 * spec.getElementBytes(), getBits(index)),
                      /*isUnsigned=*/getInfo(spec.type).min == 0);
}

double Array::getNumber(int64_t index) const {
  if (spec.type == ElementType::F32)
    return llvm::bit_cast<float>(static_cast<uint32_t>(getBits(index)));
  const TypeInfo &info = getInfo(spec.type);
  if (!info.semantics)
    return getInteger(index).roundToDouble(/*isSigned=*/info.min < 0);
  return APFloat(*info.semantics,
                 APInt(8 * spec.getElementBytes(), getBits(index)))
      .convertToDouble();
}

void Array::setFloat(int64_t index, double value) {
  APFloat rounded(value);
  bool losesInfo = false;
  rounded.convert(*getInfo(spec.type).semantics, APFloat::rmNearestTiesToEven,
                  &losesInfo);
  setBits(index, rounded.bitcastToAPInt().getZExtValue());
}

void Array::printElement(raw_ostream &os, int64_t index) const {
  if (getInfo(spec.type).semantics)
    os << llvm::format("%g", getNumber(index));
  else
    os << getInteger(index);
}

bool Array::copyElement(const Array &source, int64_t index) {
  const TypeInfo &info = getInfo(spec.type);
  if (info.semantics) {
    double value = source.getNumber(index);
    setFloat(index, value);
    return std::isfinite(getNumber(index)) || !std::isfinite(value);
  }
  llvm::APSInt value = source.getInteger(index).extOrTrunc(64);
  setBits(index, value.getZExtValue());
  return value.isNegative() ? value.getSExtValue() >= info.min
                            : value.getZExtValue() <= info.max;
}

llvm::Expected<Array> Array::convert(ElementType type) const {
  // Integers for floats, such as an image that was never normalised, are more
  // often a mistake than not.
  const TypeInfo &from = getInfo(spec.type), &to = getInfo(type);
  if (!from.semantics != !to.semantics)
    return llvm::createStringError("expected " + to.name +
                                   " elements, but got " + from.name);
  llvm::Expected<Array> result = allocate({spec.name, type, spec.shape});
  if (!result)
    return result;
  for (int64_t i = 0, end = spec.getNumElements(); i < end; ++i) {
    if (result->copyElement(*this, i))
      continue;
    std::string value;
    llvm::raw_string_ostream os(value);
    printElement(os, i);
    return llvm::createStringError("the " + from.name + " value " + value +
                                   " does not fit in " + to.name);
  }
  return result;
}

void Array::randomize(std::mt19937_64 &generator,
                      std::optional<int64_t> indexRange) {
  const TypeInfo &info = getInfo(spec.type);
  std::normal_distribution<double> normal;
  uint64_t last = std::max<int64_t>(indexRange.value_or(2) - 1, 0);
  std::uniform_int_distribution<uint64_t> uniform(
      0, info.semantics ? last : std::min(last, info.max));
  // Every float type holds the integers up to this one exactly.
  constexpr uint64_t kExactInFloats = 256;
  int64_t rowSize = spec.shape.empty() ? 1 : spec.shape.back();
  for (int64_t i = 0, end = spec.getNumElements(); i < end; ++i) {
    if (!info.semantics)
      setBits(i, indexRange || i % rowSize != 0 ? uniform(generator) : 1);
    else if (indexRange)
      setFloat(i, static_cast<double>(uniform(generator) % kExactInFloats));
    else
      setFloat(i, normal(generator));
  }
}

void Array::printSummary(raw_ostream &os) const {
  constexpr int64_t kShown = 6;
  int64_t size = spec.getNumElements();
  os << getInfo(spec.type).name << '[';
  llvm::interleaveComma(spec.shape, os);
  os << "] = [";
  llvm::interleaveComma(llvm::seq(std::min(size, kShown)), os,
                        [&](int64_t i) { printElement(os, i); });
  if (size <= kShown) {
    os << "]\n";
    return;
  }
  double least = HUGE_VAL, most = -HUGE_VAL, sum = 0;
  for (int64_t i = 0; i < size; ++i) {
    double value = getNumber(i);
    least = std::min(least, value);
    most = std::max(most, value);
    sum += value;
  }
  os << llvm::format(", ...], min %g, max %g, mean %g\n", least, most,
                     sum / static_cast<double>(size));
}

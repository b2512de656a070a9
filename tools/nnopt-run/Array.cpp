//===- Array.cpp - Tensors in memory --------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Array.h"

#include "Support/ElementTypes.h"

#include "llvm/ADT/APFloat.h"
#include "llvm/Support/Format.h"

#include <cmath>
#include <cstring>

using namespace mlir;
using namespace mlir::nnopt;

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
                      /*isUnsigned=*/getElementInfo(spec.type).getMin() == 0);
}

double Array::getNumber(int64_t index) const {
  if (spec.type == ElementType::F32)
    return llvm::bit_cast<float>(static_cast<uint32_t>(getBits(index)));
  const ElementInfo &info = getElementInfo(spec.type);
  if (!info.getSemantics())
    return getInteger(index).roundToDouble(/*isSigned=*/info.getMin() < 0);
  return APFloat(*info.getSemantics(),
                 APInt(8 * spec.getElementBytes(), getBits(index)))
      .convertToDouble();
}

void Array::setFloat(int64_t index, double value) {
  APFloat rounded(value);
  bool losesInfo = false;
  rounded.convert(*getElementInfo(spec.type).getSemantics(),
                  APFloat::rmNearestTiesToEven, &losesInfo);
  setBits(index, rounded.bitcastToAPInt().getZExtValue());
}

void Array::printElement(raw_ostream &os, int64_t index) const {
  if (getElementInfo(spec.type).getSemantics())
    os << llvm::format("%g", getNumber(index));
  else
    os << getInteger(index);
}

bool Array::copyElement(const Array &source, int64_t index) {
  const ElementInfo &info = getElementInfo(spec.type);
  if (info.getSemantics()) {
    double value = source.getNumber(index);
    setFloat(index, value);
    return std::isfinite(getNumber(index)) || !std::isfinite(value);
  }
  llvm::APSInt value = source.getInteger(index).extOrTrunc(64);
  setBits(index, value.getZExtValue());
  return value.isNegative() ? value.getSExtValue() >= info.getMin()
                            : value.getZExtValue() <= info.getMax();
}

llvm::Expected<Array> Array::convert(ElementType type) const {
  // Integers for floats, such as an image that was never normalised, are more
  // often a mistake than not.
  const ElementInfo &from = getElementInfo(spec.type),
                    &to = getElementInfo(type);
  if (!from.getSemantics() != !to.getSemantics())
    return llvm::createStringError("expected " + to.numpyName +
                                   " elements, but got " + from.numpyName);
  llvm::Expected<Array> result = allocate({spec.name, type, spec.shape});
  if (!result)
    return result;
  for (int64_t i = 0, end = spec.getNumElements(); i < end; ++i) {
    if (result->copyElement(*this, i))
      continue;
    std::string value;
    llvm::raw_string_ostream os(value);
    printElement(os, i);
    return llvm::createStringError("the " + from.numpyName + " value " + value +
                                   " does not fit in " + to.numpyName);
  }
  return result;
}

void Array::randomize(std::mt19937_64 &generator,
                      std::optional<int64_t> indexRange) {
  const ElementInfo &info = getElementInfo(spec.type);
  std::normal_distribution<double> normal;
  uint64_t last = std::max<int64_t>(indexRange.value_or(2) - 1, 0);
  std::uniform_int_distribution<uint64_t> uniform(
      0, info.getSemantics() ? last : std::min(last, info.getMax()));
  // Every float type holds the integers up to this one exactly.
  constexpr uint64_t kExactInFloats = 256;
  int64_t rowSize = spec.shape.empty() ? 1 : spec.shape.back();
  for (int64_t i = 0, end = spec.getNumElements(); i < end; ++i) {
    if (!info.getSemantics())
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
  os << getElementInfo(spec.type).numpyName << '[';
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

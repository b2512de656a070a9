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

static StringRef getName(ElementType type) {
  static constexpr StringLiteral kNames[] = {"bool",     "int8",    "int16",
                                             "int32",    "int64",   "float16",
                                             "bfloat16", "float32", "float64"};
  return kNames[static_cast<size_t>(type)];
}

/// Returns null unless `type` is a float.
static const llvm::fltSemantics *getSemantics(ElementType type) {
  switch (type) {
  case ElementType::F16:
    return &APFloat::IEEEhalf();
  case ElementType::BF16:
    return &APFloat::BFloat();
  case ElementType::F32:
    return &APFloat::IEEEsingle();
  case ElementType::F64:
    return &APFloat::IEEEdouble();
  default:
    return nullptr;
  }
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

int64_t Array::getInteger(int64_t index) const {
  return llvm::SignExtend64(getBits(index), 8 * spec.getElementBytes());
}

double Array::getNumber(int64_t index) const {
  const llvm::fltSemantics *semantics = getSemantics(spec.type);
  if (!semantics)
    return static_cast<double>(getInteger(index));
  return APFloat(*semantics, APInt(8 * spec.getElementBytes(), getBits(index)))
      .convertToDouble();
}

void Array::setFloat(int64_t index, double value) {
  APFloat rounded(value);
  bool losesInfo = false;
  rounded.convert(*getSemantics(spec.type), APFloat::rmNearestTiesToEven,
                  &losesInfo);
  setBits(index, rounded.bitcastToAPInt().getZExtValue());
}

llvm::Expected<Array> Array::convert(ElementType type) const {
  bool isFloat = getSemantics(type) != nullptr;
  if (isFloat != (getSemantics(spec.type) != nullptr) ||
      (type == ElementType::Bool) != (spec.type == ElementType::Bool))
    return llvm::createStringError("expected " + getName(type) +
                                   " elements, but got " + getName(spec.type));
  llvm::Expected<Array> result = allocate({spec.name, type, spec.shape});
  if (!result)
    return result;
  for (int64_t i = 0, end = spec.getNumElements(); i < end; ++i) {
    if (isFloat)
      result->setFloat(i, getNumber(i));
    else if (llvm::isIntN(8 * result->spec.getElementBytes(), getInteger(i)))
      result->setBits(i, getInteger(i));
    else
      return llvm::createStringError("the value " + Twine(getInteger(i)) +
                                     " does not fit in " + getName(type));
  }
  return result;
}

void Array::randomize(std::mt19937_64 &generator) {
  std::normal_distribution<double> normal;
  for (int64_t i = 0, end = spec.getNumElements(); i < end; ++i) {
    if (getSemantics(spec.type))
      setFloat(i, normal(generator));
    else
      setBits(i, generator() & 1);
  }
}

void Array::printSummary(raw_ostream &os) const {
  constexpr int64_t kShown = 6;
  int64_t size = spec.getNumElements();
  os << getName(spec.type) << '[';
  llvm::interleaveComma(spec.shape, os);
  os << "] = [";
  llvm::interleaveComma(llvm::seq(std::min(size, kShown)), os, [&](int64_t i) {
    if (getSemantics(spec.type))
      os << llvm::format("%g", getNumber(i));
    else
      os << getInteger(i);
  });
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

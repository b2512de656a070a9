//===- Description.cpp - A dnnl op as a line of text ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/DNNLToRuntime/Description.h"

#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/SmallString.h"

using namespace mlir;

static void printOption(raw_ostream &os, Attribute value) {
  if (auto number = dyn_cast<FloatAttr>(value)) {
    SmallString<16> digits;
    number.getValue().toString(digits);
    os << StringRef(digits).ltrim('+');
  } else if (auto integer = dyn_cast<IntegerAttr>(value)) {
    os << integer.getInt();
  } else if (auto list = dyn_cast<DenseI64ArrayAttr>(value)) {
    llvm::interleave(list.asArrayRef(), os, ",");
  } else if (isa<UnitAttr>(value)) {
    os << 1;
  } else {
    os << stringifyEnum(cast<dnnl::AlgorithmAttr>(value).getValue());
  }
}

static void printTensor(raw_ostream &os, dnnl::ViewAttr view, Type type) {
  os << " %" << view.getRole() << '=' << getElementTypeOrSelf(type) << ':';
  llvm::interleave(view.getDims(), os, "x");
  os << ':' << view.getOrder();
  auto buffer = dyn_cast<MemRefType>(type);
  if (!buffer || buffer.getRank() == 0)
    return;
  if (std::optional<int64_t> pitch = dnnl::getPitch(buffer);
      pitch > buffer.getShape().back())
    os << ':' << *pitch;
}

static void printChain(raw_ostream &os, StringRef name,
                       ArrayRef<dnnl::PostOpAttr> chain) {
  for (auto [position, step] : llvm::enumerate(chain)) {
    if (position == 0)
      os << ' ' << name;
    os << (position == 0 ? '=' : ',') << stringifyEnum(step.getAlgorithm());
    if (step.isBinary()) {
      os << ':' << dnnl::PostOpAttr::getOperandRole(name, position);
    } else if (!step.isSum()) {
      printOption(os << ':', step.getAlpha());
      printOption(os << ':', step.getBeta());
    }
  }
}

std::string nn::describeKernel(dnnl::PrimitiveOpInterface op) {
  std::string text = op.getKernelName();
  llvm::raw_string_ostream os(text);
  for (auto [view, type] : llvm::zip(op.getViews(), op->getOperandTypes()))
    printTensor(os, view, type);
  for (StringAttr name : op->getName().getAttributeNames()) {
    Attribute value = op->getAttr(name);
    if (value && !isa<ArrayAttr, DenseI32ArrayAttr>(value))
      printOption(os << ' ' << name.getValue() << '=', value);
  }
  for (StringAttr name : op->getName().getAttributeNames())
    printChain(os, name, op.getChain(name));
  if (op->hasAttr(dnnl::kFlushDenormalsAttrName))
    os << " denormals=flush";
  return text;
}

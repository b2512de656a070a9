//===- Description.cpp - A dnnl op as a line of text ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/DNNLToRuntime/Description.h"

#include "Dialect/DNNL/KernelParts.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/SmallString.h"

using namespace mlir;
using dnnl::KernelParts;

static void printOption(raw_ostream &os, Attribute value) {
  if (auto number = dyn_cast<FloatAttr>(value)) {
    SmallString<16> digits;
    number.getValue().toString(digits);
    os << StringRef(digits).ltrim('+');
  } else if (isa<UnitAttr>(value)) {
    os << 1;
  } else {
    os << stringifyEnum(cast<dnnl::AlgorithmAttr>(value).getValue());
  }
}

/// Returns the pitch of `buffer`, unless it is contiguous.
static std::optional<dnnl::Number>
findPitch(OpBuilder &builder, const KernelParts::Buffer &buffer) {
  auto type = cast<MemRefType>(buffer.value.getType());
  if (dnnl::isContiguous(type))
    return std::nullopt;
  int64_t pitch = *dnnl::getPitch(type);
  int64_t length = buffer.dims[buffer.order.back() - 'a'].typical;
  if (ShapedType::isStatic(pitch))
    return pitch;
  int64_t dim = type.getRank() - 2;
  while (type.getDimSize(dim) == 1)
    --dim;
  auto layout = memref::ExtractStridedMetadataOp::create(
      builder, buffer.value.getLoc(), buffer.value);
  return dnnl::Number(layout.getStrides()[dim], length);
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

nn::KernelDescription nn::describeKernel(OpBuilder &builder,
                                         dnnl::PrimitiveOpInterface op) {
  std::string text = op.getKernelName();
  llvm::raw_string_ostream os(text);
  dnnl::Numbers sizes;
  auto printNumbers = [&](ArrayRef<dnnl::Number> numbers, StringRef separator) {
    auto printNumber = [&](const dnnl::Number &number) {
      if (number.value && !llvm::is_contained(sizes, number))
        sizes.push_back(number);
      if (number.value)
        os << '$' << llvm::find(sizes, number) - sizes.begin();
      else
        os << number.typical;
    };
    llvm::interleave(numbers, os, printNumber, separator);
  };

  KernelParts parts(op);
  for (const KernelParts::Buffer &buffer :
       llvm::concat<KernelParts::Buffer>(parts.inputs, parts.outputs)) {
    os << " %" << buffer.role << '=' << getElementTypeOrSelf(buffer.value)
       << ':';
    printNumbers(buffer.dims, "x");
    os << ':' << buffer.order;
    if (std::optional<dnnl::Number> pitch = findPitch(builder, buffer)) {
      os << ':';
      printNumbers(*pitch, "");
    }
  }
  for (StringAttr name : op->getName().getAttributeNames()) {
    if (auto option = parts.options.find(name); option != parts.options.end()) {
      os << ' ' << name.getValue() << '=';
      printNumbers(option->second.numbers, ",");
    } else if (Attribute value = parts.attributes.get(name);
               value && !isa<ArrayAttr>(value)) {
      printOption(os << ' ' << name.getValue() << '=', value);
    }
  }
  for (StringAttr name : op->getName().getAttributeNames())
    printChain(os, name, op.getChain(name));
  if (op->hasAttr(dnnl::kFlushDenormalsAttrName))
    os << " denormals=flush";
  if (!sizes.empty())
    llvm::interleave(dnnl::getTypical(sizes), os << " typical=", ",");
  return {text, llvm::to_vector_of<Value>(
                    llvm::map_range(sizes, std::mem_fn(&dnnl::Number::value)))};
}

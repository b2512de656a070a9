//===- KernelParts.cpp - A kernel op, taken apart -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Dialect/DNNL/KernelParts.h"

#include "mlir/IR/Builders.h"
#include "llvm/ADT/SmallVectorExtras.h"

using namespace mlir;
using namespace mlir::dnnl;

SmallVector<int64_t> dnnl::getTypical(ArrayRef<Number> numbers) {
  return llvm::to_vector_of<int64_t>(
      llvm::map_range(numbers, std::mem_fn(&Number::typical)));
}

/// Returns the integers of an option, if it is made of integers.
static std::optional<SmallVector<int64_t>> getIntegers(Attribute option) {
  if (auto list = dyn_cast_if_present<DenseI64ArrayAttr>(option))
    return llvm::to_vector(list.asArrayRef());
  if (auto integer = dyn_cast_if_present<IntegerAttr>(option))
    return SmallVector<int64_t>{integer.getInt()};
  return std::nullopt;
}

size_t dnnl::countSizes(PrimitiveOpInterface op) {
  size_t count = 0;
  for (ViewAttr view : op.getViews())
    count += llvm::count(view.getDims(), ShapedType::kDynamic);
  for (StringAttr name : op->getName().getAttributeNames())
    if (auto integers = getIntegers(op->getAttr(name)))
      count += llvm::count(*integers, ShapedType::kDynamic);
  return count;
}

bool KernelParts::Option::isOpen() const {
  return llvm::any_of(numbers,
                      [](const Number &number) { return bool(number.value); });
}

KernelParts::KernelParts(PrimitiveOpInterface op)
    : attributes(op->getAttrDictionary()) {
  auto typical = cast_if_present<DenseI64ArrayAttr>(
      attributes.erase(kTypicalSizesAttrName));
  OperandRange sizes = op.getSizes();
  size_t next = 0;
  auto fill = [&](ArrayRef<int64_t> integers) {
    Numbers numbers(integers.begin(), integers.end());
    for (Number &number : numbers) {
      if (ShapedType::isStatic(number.typical))
        continue;
      number = {sizes[next], typical[next]};
      ++next;
    }
    return numbers;
  };
  for (auto [position, view, value] :
       llvm::enumerate(op.getViews(), op.getBuffers()))
    (position < op.getInputs().size() ? inputs : outputs)
        .push_back({value, view.getRole().str(), fill(view.getDims()),
                    view.getOrder().str()});
  for (StringAttr name : op->getName().getAttributeNames())
    if (auto integers = getIntegers(attributes.get(name)))
      options[name] = {fill(*integers),
                       isa<DenseI64ArrayAttr>(attributes.erase(name))};
  for (StringRef name : {"input_views", "output_views", "operandSegmentSizes"})
    attributes.erase(name);
}

KernelParts::Buffer *KernelParts::find(StringRef role) {
  for (Buffer &buffer : llvm::concat<Buffer>(inputs, outputs))
    if (buffer.role == role)
      return &buffer;
  return nullptr;
}

PrimitiveOpInterface KernelParts::create(OpBuilder &builder, Location loc,
                                         StringRef name) const {
  OperationState state(loc, name, {}, {}, attributes);
  SmallVector<Value> sizes;
  SmallVector<int64_t> typical;
  auto extract = [&](ArrayRef<Number> numbers) {
    for (const Number &number : numbers) {
      if (number.value) {
        sizes.push_back(number.value);
        typical.push_back(number.typical);
      }
    }
    return llvm::map_to_vector(numbers, std::mem_fn(&Number::getStatic));
  };
  auto addBuffers = [&](StringRef attribute, ArrayRef<Buffer> buffers) {
    SmallVector<Attribute> views;
    for (const auto &[value, role, dims, order] : buffers) {
      state.addOperands(value);
      views.push_back(builder.getAttr<ViewAttr>(role, extract(dims), order));
    }
    state.addAttribute(attribute, builder.getArrayAttr(views));
  };
  addBuffers("input_views", inputs);
  addBuffers("output_views", outputs);
  for (StringAttr key : state.name.getAttributeNames()) {
    auto option = options.find(key);
    if (option == options.end())
      continue;
    auto integers = extract(option->second.numbers);
    state.addAttribute(key,
                       option->second.isList
                           ? Attribute(builder.getDenseI64ArrayAttr(integers))
                           : builder.getI64IntegerAttr(integers.front()));
  }

  state.addOperands(sizes);
  state.addAttribute(
      "operandSegmentSizes",
      builder.getDenseI32ArrayAttr(
          {static_cast<int32_t>(inputs.size()),
           static_cast<int32_t>(outputs.size() + sizes.size())}));
  if (!sizes.empty())
    state.addAttribute(kTypicalSizesAttrName,
                       builder.getDenseI64ArrayAttr(typical));
  for (const Buffer &output : outputs)
    if (isa<TensorType>(output.value.getType()))
      state.addTypes(output.value.getType());
  return cast<PrimitiveOpInterface>(builder.create(state));
}

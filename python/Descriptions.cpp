//===- Descriptions.cpp - Tensors and layers as Python values -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Descriptions.h"

#include "Support/ElementTypes.h"
#include "Support/OpenShape.h"

#include <nanobind/stl/string.h>

using namespace mlir;
using namespace mlir::nnopt;
namespace nb = nanobind;

nb::tuple mlir::nnopt::describe(const ModelInput &input) {
  if (!input.type)
    return nb::make_tuple(toBytes(input.name), "", nb::none());
  std::string type;
  llvm::raw_string_ostream(type) << input.type.getElementType();
  nb::list shape;
  for (auto [size, symbol] : llvm::zip(input.type.getShape(), input.symbols))
    shape.append(ShapedType::isStatic(size) ? nb::cast(size)
                                            : nb::object(toBytes(symbol)));
  return nb::make_tuple(toBytes(input.name), type,
                        input.hasRank ? nb::object(shape) : nb::none());
}

nb::list mlir::nnopt::describe(ArrayRef<TensorSpec> specs) {
  nb::list list;
  for (const TensorSpec &spec : specs) {
    nb::list shape;
    for (auto [size, symbol] : llvm::zip_equal(spec.shape, spec.symbols))
      shape.append(size >= 0 ? nb::cast(size) : nb::object(toBytes(symbol)));
    list.append(nb::make_tuple(
        toBytes(spec.name), getElementInfo(spec.type).mlirName.data(), shape));
  }
  return list;
}

nb::dict mlir::nnopt::getElementTypes() {
  nb::dict names;
  for (const ElementInfo &info : kElementTypes)
    names[info.mlirName.data()] = info.numpyName.data();
  return names;
}

/// The inverse of `describe`, for the shape alone.
static OpenShape toOpenShape(nb::handle dims) {
  OpenShape shape;
  shape.hasRank = !dims.is_none();
  if (!shape.hasRank)
    return shape;
  for (nb::handle dim : dims) {
    bool isOpen = nb::isinstance<nb::bytes>(dim);
    shape.sizes.push_back(isOpen ? ShapedType::kDynamic
                                 : nb::cast<int64_t>(dim));
    shape.symbols.emplace_back(isOpen ? view(nb::borrow<nb::bytes>(dim)) : "");
  }
  return shape;
}

bool mlir::nnopt::acceptsShape(nb::handle declared, nb::handle given) {
  return toOpenShape(declared).accepts(toOpenShape(given).sizes);
}

Shapes mlir::nnopt::narrowShapes(const nb::list &declared,
                                 const nb::list &given) {
  std::vector<OpenShape> inputs;
  for (nb::handle dims : declared)
    inputs.push_back(toOpenShape(dims));
  SmallVector<OpenShape::Binding> bindings;
  for (auto [index, input] : llvm::enumerate(inputs))
    if (OpenShape shape = toOpenShape(given[index]); shape.hasRank)
      llvm::append_range(bindings, input.fix(shape.sizes));
  Shapes shapes;
  for (OpenShape &input : inputs) {
    input.suggest(bindings);
    shapes.emplace_back(input.sizes.begin(), input.sizes.end());
  }
  return shapes;
}

nb::list mlir::nnopt::describeLayers(ArrayRef<Layer> layers) {
  nb::list list;
  for (const Layer &layer : layers) {
    nb::list nodes;
    for (const std::string &node : layer.nodes)
      nodes.append(toBytes(node));
    list.append(nb::make_tuple(nodes, layer.op, layer.implementation,
                               layer.format, layer.shapes, layer.flops,
                               layer.bytes, layer.weightBytes));
  }
  return list;
}

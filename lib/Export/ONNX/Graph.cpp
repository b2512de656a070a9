//===- Graph.cpp - An ONNX graph while it is built ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Export/ONNX/Graph.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/xxhash.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nnopt::exporter;

/// Runtimes want biases and the like as initializers, even if they are uniform.
static constexpr size_t kMaxStoredSplatBytes = 16 << 10;

NamedAttribute Setting::get(Builder builder) const {
  auto convert = llvm::makeVisitor(
      [&](int64_t number) -> Attribute {
        return builder.getI64IntegerAttr(number);
      },
      [&](float number) -> Attribute {
        return builder.getF32FloatAttr(number);
      },
      [&](StringRef text) -> Attribute { return builder.getStringAttr(text); },
      [&](const SmallVector<int64_t> &list) -> Attribute {
        return builder.getDenseI64ArrayAttr(list);
      },
      [](Attribute attribute) { return attribute; });
  return builder.getNamedAttr(name, std::visit(convert, value));
}

StringRef nnopt::exporter::getNameIn(Location loc) {
  auto named = loc->findInstanceOf<NameLoc>();
  return named ? named.getName().getValue() : "";
}

Graph &Model::addGraph(Graph *parent) {
  return *graphs.emplace_back(std::make_unique<Graph>(*this, parent));
}

Tensor *Model::getConstant(const ConstantData &data, RankedTensorType type,
                           int64_t bits, StringRef nameHint) {
  StringRef bytes = llvm::toStringRef(data.getBytes());
  uint64_t hash = llvm::hash_combine(type, bits, llvm::xxh3_64bits(bytes));
  for (auto [key, known] : llvm::make_range(constantsByHash.equal_range(hash)))
    if (known->type == type && known->bits == bits &&
        llvm::toStringRef(known->data->getBytes()) == bytes)
      return known;
  Tensor &tensor = constants.emplace_back(
      Tensor{nullptr, nullptr, data, type, bits, nameHint});
  constantsByHash.emplace(hash, &tensor);
  return &tensor;
}

Tensor *Graph::addInput(RankedTensorType type) {
  return inputs.emplace_back(
      &tensors.emplace_back(Tensor{nullptr, this, {}, type}));
}

void Graph::addOutput(Tensor *tensor, RankedTensorType type) {
  // Each output needs a node of this graph to give it its name.
  if (!tensor->producer || tensor->graph != this ||
      llvm::is_contained(llvm::make_first_range(outputs), tensor))
    tensor = append("Identity", tensor, {}, 1).outputs.front();
  outputs.emplace_back(tensor, type);
}

Node &Graph::append(StringRef type, ArrayRef<Tensor *> operands,
                    DictionaryAttr attributes, size_t numOutputs) {
  Node &node = nodes.emplace_back(
      Node{type,
           "",
           llvm::to_vector(operands),
           {},
           attributes ? attributes : model.builder.getDictionaryAttr({}),
           model.loc});
  while (node.outputs.size() < numOutputs)
    node.outputs.push_back(&tensors.emplace_back(Tensor{&node, this}));
  return node;
}

ArrayRef<Tensor *> Graph::addNode(StringRef type, ArrayRef<Tensor *> operands,
                                  ArrayRef<Setting> settings,
                                  size_t numOutputs) {
  while (!operands.empty() && !operands.back())
    operands = operands.drop_back();
  NamedAttrList list;
  for (const Setting &setting : settings)
    list.append(setting.get(model.builder));
  DictionaryAttr attributes = list.getDictionary(model.builder.getContext());
  Key key{type, operands.vec(), attributes.getAsOpaquePointer(), numOutputs};
  for (Graph *graph = this; graph; graph = graph->parent)
    if (auto found = graph->shared.find(key); found != graph->shared.end())
      return found->second->outputs;
  return (shared[key] = &append(type, operands, attributes, numOutputs))
      ->outputs;
}

Tensor *Graph::constant(const ConstantData &data, StringRef nameHint) {
  RankedTensorType type = data.getType();
  if (!data.isSplat() || getSizeInBytes(type) <= kMaxStoredSplatBytes ||
      !has(9))
    return model.getConstant(data, type, /*bits=*/0, nameHint);
  Attribute value = llvm::cast<DenseElementsAttr>(data.getAttribute())
                        .resizeSplat(type.clone({1}));
  return add("ConstantOfShape", list(type.getShape()), {{"value", value}});
}

Tensor *Graph::list(ArrayRef<int64_t> values) {
  return constant(*ConstantData::get(model.builder.getI64TensorAttr(values)));
}

Tensor *Graph::integer(int64_t value) {
  auto type = RankedTensorType::get({}, model.builder.getI64Type());
  return constant(*ConstantData::get(DenseElementsAttr::get(type, value)));
}

Tensor *Graph::fill(Type element, double value, ArrayRef<int64_t> shape) {
  Attribute scalar = isa<FloatType>(element)
                         ? Attribute(FloatAttr::get(element, value))
                         : IntegerAttr::get(element, int64_t(value));
  return constant(*ConstantData::get(
      DenseElementsAttr::get(RankedTensorType::get(shape, element), scalar)));
}

Tensor *Graph::addWithAxes(StringRef type, Tensor *input,
                           ArrayRef<int64_t> axes, int since,
                           Settings settings) {
  if (axes.empty())
    return input;
  if (has(since))
    return add(type, {input, list(axes)}, settings);
  settings.emplace_back("axes", axes);
  return add(type, input, settings);
}

Tensor *Graph::reduce(StringRef type, Tensor *input, ArrayRef<int64_t> axes,
                      bool keepsDims) {
  return addWithAxes(type, input, axes, type == "ReduceSum" ? 13 : 18,
                     {{"keepdims", keepsDims}});
}

Tensor *Graph::cast(Tensor *input, Type element) {
  if (input->unrounded && element.isF32())
    return input->unrounded;
  return add("Cast", input, {{"to", getONNXType(element)}});
}

Tensor *Graph::narrow(Tensor *input, Type element) {
  // An equal cast that the model has must still round, so this is not shared.
  auto attributes = model.builder.getDictionaryAttr(
      Setting("to", getONNXType(element)).get(model.builder));
  Tensor *result = append("Cast", input, attributes, 1).outputs.front();
  result->unrounded = input;
  return result;
}

Tensor *Graph::transpose(Tensor *input, ArrayRef<int64_t> permutation) {
  auto composed = llvm::to_vector(permutation);
  if (Node *node = input->producer;
      node && node->type == "Transpose" && !node->isKept) {
    composed = applyPermutation(
        node->attributes.getAs<DenseI64ArrayAttr>("perm").asArrayRef(),
        permutation);
    input = node->inputs.front();
  }
  return isIdentityPermutation(composed)
             ? input
             : add("Transpose", input, {{"perm", composed}});
}

Tensor *Graph::extremum(bool isMax, Tensor *lhs, Tensor *rhs) {
  if (has(12))
    return add(isMax ? "Max" : "Min", {lhs, rhs});
  return add("Where", {add(isMax ? "Greater" : "Less", {lhs, rhs}), lhs, rhs});
}

//===- Serializer.cpp - Makes protobuf messages of graphs -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Export/ONNX/Serializer.h"

#include "Support/ElementTypes.h"

#include "llvm/ADT/TypeSwitch.h"

#include <onnx/defs/schema.h>

#include <exception>

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nnopt::exporter;
using onnx::AttributeProto;
using onnx::TensorProto;

int32_t nnopt::exporter::getONNXType(Type element) {
  const ElementInfo *info = findElementInfo(element);
  TensorProto::DataType type = TensorProto::UNDEFINED;
  return info && TensorProto::DataType_Parse(info->onnxName.str(), &type) ? type
                                                                          : 0;
}

void nnopt::exporter::describeType(RankedTensorType type,
                                   onnx::ValueInfoProto &info) {
  onnx::TypeProto::Tensor &tensor = *info.mutable_type()->mutable_tensor_type();
  tensor.set_elem_type(getONNXType(type.getElementType()));
  onnx::TensorShapeProto &shape = *tensor.mutable_shape();
  shape.clear_dim();
  for (int64_t size : type.getShape()) {
    onnx::TensorShapeProto::Dimension &dim = *shape.add_dim();
    if (ShapedType::isStatic(size))
      dim.set_dim_value(size);
  }
}

size_t nnopt::exporter::getDataSize(const Tensor &constant) {
  return getSizeInBytes(constant.data->getType());
}

void nnopt::exporter::appendData(const Tensor &constant, std::string &bytes) {
  ArrayRef<char> stored = constant.data->getBytes();
  for (size_t done = 0; done < getDataSize(constant); done += stored.size())
    bytes.append(stored.data(), stored.size());
}

static void describeConstant(const Tensor &constant, TensorProto &proto) {
  Type element = constant.type.getElementType();
  bool isSigned = !element.isUnsignedInteger();
  if (constant.bits == 4)
    proto.set_data_type(isSigned ? TensorProto::INT4 : TensorProto::UINT4);
  else if (constant.bits == 2)
    proto.set_data_type(isSigned ? TensorProto::INT2 : TensorProto::UINT2);
  else
    proto.set_data_type(getONNXType(element));
  for (int64_t size : constant.type.getShape())
    proto.add_dims(size);
}

static void writeAttribute(NamedAttribute attribute, AttributeProto &proto) {
  proto.set_name(attribute.getName().str());
  proto.set_type(
      TypeSwitch<Attribute, AttributeProto::AttributeType>(attribute.getValue())
          .Case([&](IntegerAttr number) {
            proto.set_i(number.getInt());
            return AttributeProto::INT;
          })
          .Case([&](FloatAttr number) {
            proto.set_f(float(number.getValueAsDouble()));
            return AttributeProto::FLOAT;
          })
          .Case([&](StringAttr text) {
            proto.set_s(text.str());
            return AttributeProto::STRING;
          })
          .Case([&](DenseI64ArrayAttr list) {
            proto.mutable_ints()->Add(list.asArrayRef().begin(),
                                      list.asArrayRef().end());
            return AttributeProto::INTS;
          })
          .Case([&](DenseF32ArrayAttr list) {
            proto.mutable_floats()->Add(list.asArrayRef().begin(),
                                        list.asArrayRef().end());
            return AttributeProto::FLOATS;
          })
          .Case([&](ArrayAttr list) {
            for (StringAttr text : list.getAsRange<StringAttr>())
              proto.add_strings(text.str());
            return AttributeProto::STRINGS;
          })
          .Default([&](Attribute elements) {
            ConstantData data = *ConstantData::get(elements);
            Tensor constant{nullptr, nullptr, data, data.getType()};
            describeConstant(constant, *proto.mutable_t());
            appendData(constant, *proto.mutable_t()->mutable_raw_data());
            return AttributeProto::TENSOR;
          }));
}

/// Checks that the opset has an operator in the form that `proto` needs.
static LogicalResult verifyInOpset(const onnx::NodeProto &proto, int opset,
                                   Location loc) {
  auto fits = [&](int version) {
    const onnx::OpSchema *schema =
        onnx::OpSchemaRegistry::Schema(proto.op_type(), version);
    try {
      if (schema)
        schema->Verify(proto);
    } catch (const std::exception &) {
      return false;
    }
    return schema != nullptr;
  };
  if (fits(opset))
    return success();
  InFlightDiagnostic error = emitError(loc)
                             << "opset " << opset << " lacks the form of "
                             << proto.op_type() << " that this needs";
  int newest = onnx::OpSchemaRegistry::DomainToVersionRange::Instance()
                   .Map()
                   .at(onnx::ONNX_DOMAIN)
                   .second;
  for (int version = opset + 1; version <= newest; ++version)
    if (fits(version))
      return error << "; ask for opset " << version << " or later";
  return error;
}

/// A node's inputs come before it, so one backward walk finds them all.
void Serializer::markUsed(const Graph &graph) {
  for (auto [tensor, type] : graph.outputs)
    used.insert(tensor->producer);
  for (const Node &node : llvm::reverse(graph.nodes)) {
    if (!used.contains(&node))
      continue;
    for (auto [name, subgraph] : node.subgraphs)
      markUsed(*subgraph);
    for (const Tensor *input : node.inputs) {
      if (input && input->producer)
        used.insert(input->producer);
      if (input && input->data) {
        const Graph *&home = homes[input];
        home = !home || home == &graph ? &graph : root;
      }
    }
  }
}

static std::string createName(StringRef hint, llvm::StringMap<size_t> &taken) {
  std::string name = hint.str();
  while (!taken.try_emplace(name, 0).second)
    name = (hint + "_" + Twine(++taken[hint])).str();
  return name;
}

std::string Serializer::getName(const Tensor *tensor, const Graph &reader) {
  if (!tensor)
    return "";
  if (!tensor->data)
    return names.at({tensor, tensor->graph});
  // Shape inference reads only the constants of a node's own graph.
  bool isSmall = getDataSize(*tensor) < kMinBlobBytes;
  const Graph *home = isSmall ? &reader : homes.at(tensor);
  std::string &name = names[{tensor, home}];
  if (!name.empty())
    return name;
  name = createName(tensor->nameHint.empty() ? "constant" : tensor->nameHint,
                    valueNames);
  TensorProto &proto = *protos.at(home)->add_initializer();
  proto.set_name(name);
  describeConstant(*tensor, proto);
  if (isSmall)
    appendData(*tensor, *proto.mutable_raw_data());
  else
    weights.emplace_back(&proto, tensor);
  return name;
}

LogicalResult Serializer::writeNodes(const Graph &graph,
                                     onnx::GraphProto &proto) {
  protos[&graph] = &proto;
  for (const Node &node : graph.nodes) {
    if (!used.contains(&node))
      continue;
    // A model may pass an input on under its own name.
    if (node.type == "Identity" && &graph == root &&
        names.lookup({node.outputs[0], root}) == getName(node.inputs[0], graph))
      continue;
    onnx::NodeProto &written = *proto.add_node();
    StringRef hint = getNameIn(node.loc);
    written.set_name(createName(hint.empty() ? node.type : hint, nodeNames));
    written.set_op_type(node.type.str());
    for (const Tensor *input : node.inputs)
      written.add_input(getName(input, graph));
    for (const Tensor *output : node.outputs) {
      if (output && !names.contains({output, &graph}))
        names[{output, &graph}] =
            createName(written.name() + "_out", valueNames);
      written.add_output(getName(output, graph));
    }
    for (NamedAttribute attribute : node.attributes)
      writeAttribute(attribute, *written.add_attribute());
    for (auto [name, subgraph] : node.subgraphs) {
      AttributeProto &attribute = *written.add_attribute();
      attribute.set_name(name.str());
      attribute.set_type(AttributeProto::GRAPH);
      attribute.mutable_g()->set_name(written.name() + "_" + name.str());
      if (failed(writeSubgraph(*subgraph, *attribute.mutable_g())))
        return failure();
    }
    if (!node.domain.empty()) {
      written.set_domain(node.domain.str());
      domains.insert(node.domain);
    }
    if (!node.isKept &&
        failed(verifyInOpset(written, graph.model.opset, node.loc)))
      return failure();
  }
  return success();
}

LogicalResult Serializer::writeSubgraph(const Graph &graph,
                                        onnx::GraphProto &proto) {
  onnx::GraphProto declared;
  if (!declared.ParseFromString(graph.signature.str()))
    return emitError(graph.model.loc) << "a subgraph's signature is damaged";
  for (auto [number, input] : llvm::enumerate(graph.inputs)) {
    onnx::ValueInfoProto &info = *proto.add_input();
    if (int(number) < declared.input_size())
      info = declared.input(int(number));
    else
      describeType(input->type, info);
    info.set_name(createName(proto.name() + "_in", valueNames));
    names[{input, &graph}] = info.name();
  }
  if (failed(writeNodes(graph, proto)))
    return failure();
  for (auto [number, output] : llvm::enumerate(graph.outputs)) {
    onnx::ValueInfoProto &info = *proto.add_output();
    if (int(number) < declared.output_size())
      info = declared.output(int(number));
    else
      describeType(output.second, info);
    info.set_name(getName(output.first, graph));
  }
  return success();
}

LogicalResult Serializer::serialize(const Graph &graph,
                                    onnx::GraphProto &proto) {
  root = &graph;
  auto reserve = [&](const Tensor *tensor, const onnx::ValueInfoProto &info) {
    names[{tensor, &graph}] = info.name();
    valueNames.try_emplace(info.name(), 0);
  };
  for (auto [tensor, info] : llvm::zip(graph.inputs, proto.input()))
    reserve(tensor, info);
  for (auto [output, info] : llvm::zip(graph.outputs, proto.output()))
    reserve(output.first, info);
  markUsed(graph);
  return writeNodes(graph, proto);
}

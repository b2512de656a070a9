//===- Outline.cpp - What an ONNX file says about itself ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Outline.h"

#include "Descriptions.h"
#include "Import/ONNX/ModelFile.h"

using namespace mlir;
using namespace mlir::nnopt;
namespace nb = nanobind;

/// Returns each one's shape by its name, as `describe` gives it.
static nb::dict outlineShapes(
    const google::protobuf::RepeatedPtrField<onnx::ValueInfoProto> &values) {
  nb::dict shapes;
  for (const onnx::ValueInfoProto &value : values) {
    const onnx::TypeProto::Tensor &tensor = value.type().tensor_type();
    nb::list shape;
    for (const onnx::TensorShapeProto::Dimension &dim : tensor.shape().dim())
      shape.append(dim.has_dim_value() && dim.dim_value() >= 0
                       ? nb::cast(dim.dim_value())
                       : nb::object(toBytes(dim.dim_param())));
    shapes[toBytes(value.name())] =
        tensor.has_shape() ? nb::object(shape) : nb::none();
  }
  return shapes;
}

/// Lists the initializers and the Constant nodes' outputs, in subgraphs too.
static void outlineWeights(const onnx::GraphProto &graph, nb::list &names) {
  for (const onnx::TensorProto &tensor : graph.initializer())
    names.append(toBytes(tensor.name()));
  for (const onnx::NodeProto &node : graph.node()) {
    if (node.op_type() == "Constant" && node.output_size() == 1 &&
        !node.output(0).empty())
      names.append(toBytes(node.output(0)));
    for (const onnx::AttributeProto &attribute : node.attribute())
      outlineWeights(attribute.g(), names);
  }
}

FailureOr<nb::dict> mlir::nnopt::outlineModel(ModelSource source,
                                              MLIRContext &context) {
  onnx::ModelProto model;
  if (failed(readModel(source, UnknownLoc::get(&context), model)))
    return failure();
  const onnx::GraphProto &graph = model.graph();
  nb::list initializers, weights;
  outlineWeights(graph, weights);
  for (const onnx::TensorProto &tensor : graph.initializer())
    initializers.append(toBytes(tensor.name()));
  nb::dict texts, properties, outline;
  texts["producer_name"] = toBytes(model.producer_name());
  texts["graph_name"] = toBytes(graph.name());
  texts["graph_description"] = toBytes(graph.doc_string());
  texts["domain"] = toBytes(model.domain());
  texts["description"] = toBytes(model.doc_string());
  for (const onnx::StringStringEntryProto &entry : model.metadata_props())
    properties[toBytes(entry.key())] = toBytes(entry.value());

  outline["inputs"] = outlineShapes(graph.input());
  outline["outputs"] = outlineShapes(graph.output());
  outline["initializers"] = initializers;
  outline["weights"] = weights;
  outline["texts"] = texts;
  outline["properties"] = properties;
  outline["version"] =
      model.has_model_version() ? nb::cast(model.model_version()) : nb::none();
  return outline;
}

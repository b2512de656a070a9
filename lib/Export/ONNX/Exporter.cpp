//===- Exporter.cpp - Writes nn as an ONNX model --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Export/ONNX/Exporter.h"

#include "Export/ONNX/Serializer.h"
#include "Export/ONNX/Writer.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

#include <onnx/shape_inference/implementation.h>

#include <exception>
#include <limits>

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nnopt;
using namespace mlir::nnopt::exporter;

using Infos = google::protobuf::RepeatedPtrField<onnx::ValueInfoProto>;

/// Returns the oldest version of the file format that has `opset`, and that
/// need not list the initializers as inputs.
static int64_t getIRVersion(int opset) {
  constexpr std::pair<int, int64_t> kVersions[] = {{25, 13}, {24, 12}, {23, 11},
                                                   {21, 10}, {19, 9},  {15, 8},
                                                   {12, 7},  {11, 6},  {10, 5}};
  for (auto [since, version] : kVersions)
    if (opset >= since)
      return version;
  return 4;
}

/// Describes an argument or a result, with what the source has said of it.
static LogicalResult describeEnd(Value value, DictionaryAttr attributes,
                                 const Twine &fallback, const Infos &declared,
                                 onnx::ValueInfoProto &info) {
  auto name =
      attributes ? attributes.getAs<StringAttr>(kNameAttrName) : nullptr;
  for (const onnx::ValueInfoProto &each : declared)
    if (name && each.name() == name.getValue())
      info = each;
  info.set_name(name && !name.empty() ? name.str() : fallback.str());
  RankedTensorType type = getExportedType(value);
  if (!type && info.has_type())
    return success();
  if (!type || !getONNXType(type.getElementType()))
    return emitError(value.getLoc())
           << "ONNX has no type for '" << info.name() << "'";
  onnx::TensorShapeProto old = info.type().tensor_type().shape();
  describeType(type, info);
  auto symbols =
      attributes ? attributes.getAs<ArrayAttr>(kSymbolsAttrName) : nullptr;
  for (auto [number, dim] : llvm::enumerate(*info.mutable_type()
                                                 ->mutable_tensor_type()
                                                 ->mutable_shape()
                                                 ->mutable_dim())) {
    std::string symbol;
    if (old.dim_size() == type.getRank()) {
      symbol = old.dim(int(number)).dim_param();
      if (old.dim(int(number)).has_denotation())
        dim.set_denotation(old.dim(int(number)).denotation());
    } else if (symbols && llvm::size(symbols) == type.getRank()) {
      if (auto text = dyn_cast<StringAttr>(symbols[number]))
        symbol = text.str();
    }
    if (!dim.has_dim_value() && !symbol.empty())
      dim.set_dim_param(symbol);
  }
  return success();
}

/// Fills in the signature of `graph`, whose old one may add to it.
static LogicalResult describeSignature(func::FuncOp function,
                                       onnx::GraphProto &graph) {
  Infos inputs, outputs;
  inputs.Swap(graph.mutable_input());
  outputs.Swap(graph.mutable_output());
  llvm::StringMap<Value> named;
  auto describe = [&](Value value, DictionaryAttr attributes,
                      const Twine &fallback, const Infos &declared,
                      onnx::ValueInfoProto &info) -> LogicalResult {
    if (failed(describeEnd(value, attributes, fallback, declared, info)))
      return failure();
    if (named.try_emplace(info.name(), value).first->second != value)
      return emitError(function.getLoc())
             << "two inputs or outputs have the name '" << info.name() << "'";
    return success();
  };
  for (auto [number, value] : llvm::enumerate(function.getArguments()))
    if (failed(describe(value, function.getArgAttrDict(number),
                        "input_" + Twine(number), inputs, *graph.add_input())))
      return failure();
  for (auto [number, value] :
       llvm::enumerate(function.front().back().getOperands()))
    if (failed(describe(value, function.getResultAttrDict(number),
                        "output_" + Twine(number), outputs,
                        *graph.add_output())))
      return failure();
  return success();
}

static void importOpsets(onnx::ModelProto &model, int opset,
                         const llvm::StringSet<> &domains) {
  auto old = model.opset_import();
  model.clear_opset_import();
  onnx::OperatorSetIdProto &own = *model.add_opset_import();
  own.set_domain("");
  own.set_version(opset);
  auto sorted = llvm::to_vector(domains.keys());
  llvm::sort(sorted);
  for (StringRef domain : sorted) {
    onnx::OperatorSetIdProto &entry = *model.add_opset_import();
    entry.set_domain(domain.str());
    entry.set_version(1);
    for (const onnx::OperatorSetIdProto &each : old)
      if (each.domain() == domain)
        entry.set_version(each.version());
  }
  bool isSame = llvm::any_of(old, [&](const onnx::OperatorSetIdProto &each) {
    return (each.domain().empty() || each.domain() == "ai.onnx") &&
           each.version() == opset;
  });
  model.set_ir_version(isSame ? std::max(model.ir_version(), getIRVersion(0))
                              : getIRVersion(opset));
}

/// Checks that the opset's operators take the types that they are given. An
/// output's size becomes unknown where ONNX's inference contradicts it, as that
/// of an old pooling with `ceil_mode` may.
static LogicalResult reconcileTypes(onnx::ModelProto &declared, Location loc) {
  onnx::ModelProto model = declared;
  for (onnx::ValueInfoProto &output : *model.mutable_graph()->mutable_output())
    if (output.type().has_tensor_type())
      output.mutable_type()->mutable_tensor_type()->clear_shape();
  try {
    onnx::shape_inference::InferShapes(
        model, onnx::OpSchemaRegistry::Instance(),
        onnx::ShapeInferenceOptions(/*check_type_val=*/true));
  } catch (const std::exception &error) {
    return emitError(loc) << "the export would not be valid in opset "
                          << model.opset_import(0).version() << ": "
                          << StringRef(error.what()).trim().str();
  }
  for (auto [own, inferred] :
       llvm::zip(*declared.mutable_graph()->mutable_output(),
                 model.graph().output())) {
    if (!own.type().tensor_type().has_shape())
      continue;
    for (auto [dim, other] :
         llvm::zip(*own.mutable_type()
                        ->mutable_tensor_type()
                        ->mutable_shape()
                        ->mutable_dim(),
                   inferred.type().tensor_type().shape().dim()))
      if (other.has_dim_value() && other.dim_value() != dim.dim_value())
        dim.clear_dim_value();
  }
  return success();
}

static void placeExternally(onnx::TensorProto &proto, const Tensor &constant,
                            StringRef location, std::string &data) {
  // A runtime can map what starts on a page.
  constexpr size_t kPageBytes = 4096;
  data.resize(llvm::alignTo(data.size(), kPageBytes));
  proto.set_data_location(onnx::TensorProto::EXTERNAL);
  for (const auto &[key, value] :
       {std::pair("location", location.str()),
        std::pair("offset", std::to_string(data.size())),
        std::pair("length", std::to_string(getDataSize(constant)))}) {
    onnx::StringStringEntryProto &entry = *proto.add_external_data();
    entry.set_key(key);
    entry.set_value(value);
  }
  appendData(constant, data);
}

static FailureOr<ONNXFiles> addWeights(onnx::ModelProto &model,
                                       const Serializer &serializer,
                                       const ONNXOptions &options,
                                       Location loc) {
  // Each tensor's data lengthens the prefixes of the messages around it too.
  constexpr size_t kMaxOverhead = 64;
  size_t total = model.ByteSizeLong();
  for (auto [proto, constant] : serializer.weights)
    total += getDataSize(*constant) + kMaxOverhead;
  bool isExternal = options.forcesExternalData ||
                    total > size_t(std::numeric_limits<int>::max());
  if (isExternal && options.dataLocation.empty())
    return emitError(loc) << "a model with external data, as any past 2 GiB "
                             "has, needs an output file";
  ONNXFiles files;
  if (isExternal)
    files.data.reserve(total + serializer.weights.size() * 4096);
  for (auto [proto, constant] : serializer.weights) {
    if (isExternal)
      placeExternally(*proto, *constant, options.dataLocation, files.data);
    else
      appendData(*constant, *proto->mutable_raw_data());
  }
  if (!model.SerializeToString(&files.model))
    return emitError(loc) << "the nodes alone pass ONNX's limit of 2 GiB";
  return files;
}

FailureOr<ONNXFiles> nnopt::exportONNX(ModuleOp module,
                                       const ONNXOptions &options) {
  Location loc = module.getLoc();
  auto functions = llvm::filter_to_vector(module.getOps<func::FuncOp>(),
                                          std::mem_fn(&func::FuncOp::isPublic));
  if (functions.size() != 1 || !functions.front().getBody().hasOneBlock() ||
      functions.front().getNumResults() == 0)
    return emitError(loc)
           << "an export needs one public function, with one block and results";
  func::FuncOp function = functions.front();
  onnx::ModelProto proto;
  if (!proto.ParseFromString(options.header))
    return emitError(loc) << "the header is not an ONNX model";
  if (options.header.empty())
    proto.set_producer_name("nnopt");
  onnx::GraphProto &root = *proto.mutable_graph();
  if (root.name().empty())
    root.set_name(function.getName().str());
  if (failed(describeSignature(function, root)))
    return failure();

  Model model(module.getContext(), options.opset);
  Graph &graph = model.addGraph(nullptr);
  Writer writer(function.front(), graph, nullptr);
  for (Value argument : function.getArguments())
    writer.define(argument, graph.addInput(getExportedType(argument)));
  ValueRange results = function.front().back().getOperands();
  llvm::StringMap<size_t> positions;
  for (auto [value, tensor, info] :
       llvm::zip(results, writer.getAll(results), root.output())) {
    // A model may list one output twice.
    auto [entry, isNew] =
        positions.try_emplace(info.name(), graph.outputs.size());
    if (isNew)
      graph.addOutput(tensor, getExportedType(value));
    else
      graph.outputs.emplace_back(graph.outputs[entry->second]);
  }
  Serializer serializer;
  if (writer.hasFailed() || failed(serializer.serialize(graph, root)))
    return failure();
  importOpsets(proto, options.opset, serializer.domains);
  if (failed(reconcileTypes(proto, loc)))
    return failure();
  return addWeights(proto, serializer, options, loc);
}

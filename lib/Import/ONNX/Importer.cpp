//===- Importer.cpp - Converts an ONNX graph to a function ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "nnopt/Import/ONNX.h"

#include "Import/ONNX/Handlers.h"
#include "Import/ONNX/ModelFile.h"
#include "Import/ONNX/Tensors.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"

#include <onnx/defs/schema.h>
#include <onnx/onnx_pb.h>

#include <exception>
#include <map>

using namespace mlir;
using namespace mlir::nnopt;

static HandlerTable createHandlerTable() {
  HandlerTable table;
  addConstantHandlers(table);
  addElementwiseHandlers(table);
  addMatmulHandlers(table);
  addNormalizationHandlers(table);
  addReductionHandlers(table);
  addReshapeHandlers(table);
  addResizeHandlers(table);
  addSlicingHandlers(table);
  addWindowHandlers(table);
  return table;
}

static NameLoc getNodeLoc(const onnx::NodeProto &node, Builder &builder) {
  StringRef name = node.name();
  for (StringRef output : node.output())
    if (name.empty())
      name = output;
  return NameLoc::get(
      builder.getStringAttr(name.empty() ? node.op_type() : name));
}

/// Checks the numbers of inputs and outputs, and the attributes' names and
/// types.
static LogicalResult verifySchema(const onnx::NodeProto &node, int opset,
                                  Location loc) {
  const onnx::OpSchema *schema =
      onnx::OpSchemaRegistry::Schema(node.op_type(), opset);
  if (!schema)
    return emitError(loc) << node.op_type() << " is not in opset " << opset;
  try {
    schema->Verify(node);
  } catch (const std::exception &error) {
    return emitError(loc) << "invalid " << node.op_type() << ": "
                          << StringRef(error.what());
  }
  // The schema lets an entry of a variadic input be empty.
  for (auto [index, name] : llvm::enumerate(node.input())) {
    const auto &formals = schema->inputs();
    if (name.empty() &&
        formals[std::min(index, formals.size() - 1)].GetOption() !=
            onnx::OpSchema::Optional)
      return emitError(loc) << node.op_type() << " lacks its input " << index;
  }
  return success();
}

static FailureOr<ModelInput> importInput(const onnx::ValueInfoProto &info,
                                         Location loc) {
  auto complain = [&] {
    return emitError(loc) << "input '" << info.name() << "' ";
  };
  if (!info.type().has_tensor_type())
    return complain() << "is not a tensor";
  const onnx::TypeProto::Tensor &tensor = info.type().tensor_type();
  FailureOr<Type> element =
      importElementType(tensor.elem_type(), loc.getContext(), complain);
  if (failed(element))
    return failure();
  if (!tensor.has_shape())
    return complain() << "has no shape";

  SmallVector<int64_t> shape;
  SmallVector<std::string> symbols;
  for (const onnx::TensorShapeProto::Dimension &dim : tensor.shape().dim()) {
    // Some exporters write -1 for a size that they leave open.
    int64_t size = dim.has_dim_value() ? dim.dim_value() : -1;
    if (size < -1)
      return complain() << "has the negative dimension " << size;
    shape.push_back(size == -1 ? ShapedType::kDynamic : size);
    symbols.emplace_back(dim.dim_param());
  }
  auto type = RankedTensorType::get(shape, *element);
  if (failed(nn::detail::verifyLimits(type, complain)))
    return failure();
  return ModelInput{info.name(), type, std::move(symbols)};
}

namespace {
class GraphImporter {
public:
  GraphImporter(onnx::GraphProto &graph, int opset, StringRef folder,
                MLIRContext &context)
      : graph(graph), state(context, opset, folder),
        fileLoc(UnknownLoc::get(&context)) {}

  OwningOpRef<ModuleOp> run(InputRefiner refineInputs);

private:
  /// What is known about a name that the graph defines.
  struct Definition {
    /// Null until the definition has been converted.
    Value value;
    onnx::TensorProto *initializer = nullptr;
    bool isUsed = false;
  };

  LogicalResult verifyOperatorsAreSupported();
  LogicalResult declare(StringRef name, Location loc,
                        onnx::TensorProto *initializer = nullptr);
  LogicalResult declareNames(SmallVectorImpl<ModelInput> &inputs);
  FailureOr<Value> lookUp(StringRef name, StringRef role, Location user);
  func::FuncOp createFunction(ArrayRef<ModelInput> inputs);
  LogicalResult importNode(onnx::NodeProto &proto, int64_t position);
  LogicalResult importOutputs(func::FuncOp function);
  void eraseUnusedConstants(Block &body);

  onnx::GraphProto &graph;
  GraphState state;
  Location fileLoc;
  HandlerTable handlers = createHandlerTable();
  llvm::StringMap<Definition> definitions;
};
} // namespace

/// Lists all that is missing at once, to spare the user one try for each.
LogicalResult GraphImporter::verifyOperatorsAreSupported() {
  std::map<std::string, int64_t> counts;
  for (const onnx::NodeProto &node : graph.node()) {
    auto handler = handlers.find(node.op_type());
    if (!isDefaultDomain(node.domain()))
      ++counts[node.domain() + "." + node.op_type()];
    else if (handler == handlers.end())
      ++counts[node.op_type()];
    else if (int first = handler->second.firstOpset; state.opset < first)
      ++counts[node.op_type() + " before opset " + std::to_string(first)];
  }
  if (counts.empty())
    return success();
  InFlightDiagnostic message = emitError(fileLoc, "unsupported operators: ");
  llvm::ListSeparator comma;
  for (const auto &[name, count] : counts)
    message << StringRef(comma) << name << " (" << count
            << (count == 1 ? " node)" : " nodes)");
  return message;
}

LogicalResult GraphImporter::declare(StringRef name, Location loc,
                                     onnx::TensorProto *initializer) {
  if (name.empty())
    return emitError(loc) << "an input or initializer has no name";
  if (!definitions.try_emplace(name, Definition{{}, initializer}).second)
    return emitError(loc) << "the name '" << name << "' is defined twice";
  return success();
}

LogicalResult GraphImporter::declareNames(SmallVectorImpl<ModelInput> &inputs) {
  if (!graph.sparse_initializer().empty())
    return emitError(fileLoc) << "sparse initializers are not supported";
  for (onnx::TensorProto &tensor : *graph.mutable_initializer())
    if (failed(declare(tensor.name(), fileLoc, &tensor)))
      return failure();

  for (const onnx::ValueInfoProto &info : graph.input()) {
    if (definitions.lookup(info.name()).initializer)
      continue;
    FailureOr<ModelInput> input = importInput(info, fileLoc);
    if (failed(input) || failed(declare(info.name(), fileLoc)))
      return failure();
    inputs.push_back(std::move(*input));
  }

  for (const onnx::NodeProto &node : graph.node())
    for (StringRef name : node.output())
      if (!name.empty() &&
          failed(declare(name, getNodeLoc(node, state.builder))))
        return failure();

  auto markUsed = [&](StringRef name) {
    if (auto found = definitions.find(name); found != definitions.end())
      found->second.isUsed = true;
  };
  for (const onnx::NodeProto &node : graph.node())
    llvm::for_each(node.input(), markUsed);
  for (const onnx::ValueInfoProto &info : graph.output())
    markUsed(info.name());
  return success();
}

/// An initializer becomes a constant at its first use, so one that is never
/// used need not be of a supported type.
FailureOr<Value> GraphImporter::lookUp(StringRef name, StringRef role,
                                       Location user) {
  auto found = definitions.find(name);
  if (found == definitions.end())
    return emitError(user) << role << " '" << name << "' is not defined";
  Definition &definition = found->second;
  if (definition.value)
    return definition.value;
  if (!definition.initializer)
    return emitError(user) << role << " '" << name
                           << "' is used before its definition: the graph has "
                              "a cycle, or its nodes are out of order";

  FailureOr<ElementsAttr> elements = importTensor(
      *definition.initializer, state.folder, user.getContext(),
      [&] { return emitError(user) << "initializer '" << name << "' "; });
  if (failed(elements))
    return failure();
  definition.value = nn::ConstantOp::create(
      state.builder, NameLoc::get(state.builder.getStringAttr(name)),
      *elements);
  return definition.value;
}

static DictionaryAttr getNameAttrs(Builder &builder, StringRef name) {
  return builder.getDictionaryAttr(
      builder.getNamedAttr(nn::kNameAttrName, builder.getStringAttr(name)));
}

func::FuncOp GraphImporter::createFunction(ArrayRef<ModelInput> inputs) {
  OpBuilder &builder = state.builder;
  SmallVector<Type> types;
  SmallVector<DictionaryAttr> names;
  for (const ModelInput &input : inputs) {
    types.push_back(input.type);
    names.push_back(getNameAttrs(builder, input.name));
  }
  auto function = func::FuncOp::create(builder, fileLoc, "main",
                                       builder.getFunctionType(types, {}));
  function.setAllArgAttrs(names);
  builder.setInsertionPointToStart(function.addEntryBlock());
  for (auto [input, argument] : llvm::zip(inputs, function.getArguments())) {
    argument.setLoc(NameLoc::get(builder.getStringAttr(input.name)));
    definitions[input.name].value = argument;
  }
  return function;
}

LogicalResult GraphImporter::importNode(onnx::NodeProto &proto,
                                        int64_t position) {
  Location loc = getNodeLoc(proto, state.builder);
  if (failed(verifySchema(proto, state.opset, loc)))
    return failure();
  SmallVector<Value> inputs;
  for (StringRef name : proto.input()) {
    FailureOr<Value> value =
        name.empty() ? Value() : lookUp(name, "input", loc);
    if (failed(value))
      return failure();
    inputs.push_back(*value);
  }

  Node node(proto, position, loc, std::move(inputs), state);
  if (failed(handlers.at(proto.op_type()).import(node)) ||
      failed(node.verifyAllRead()))
    return failure();
  for (auto [index, name, value] :
       llvm::enumerate(proto.output(), node.getOutputs())) {
    if (name.empty())
      continue;
    Definition &definition = definitions[name];
    if (!value && definition.isUsed)
      return node.emitError()
             << "does not support its output " << index << ", '" << name << "'";
    definition.value = value;
  }
  return success();
}

/// Declared shapes are often stale, so only the element type must agree.
static LogicalResult verifyOutputType(const onnx::ValueInfoProto &info,
                                      Type computed, Location loc) {
  auto complain = [&] {
    return emitError(loc) << "output '" << info.name() << "' ";
  };
  if (info.type().value_case() != onnx::TypeProto::VALUE_NOT_SET &&
      !info.type().has_tensor_type())
    return complain() << "is not a tensor";
  int32_t dataType = info.type().tensor_type().elem_type();
  if (dataType == onnx::TensorProto::UNDEFINED)
    return success();
  FailureOr<Type> declared =
      importElementType(dataType, loc.getContext(), complain);
  if (succeeded(declared) && *declared != computed)
    return complain() << "is declared as " << *declared << ", but computed as "
                      << computed;
  return declared;
}

LogicalResult GraphImporter::importOutputs(func::FuncOp function) {
  if (graph.output().empty())
    return emitError(fileLoc) << "the graph has no outputs";
  OpBuilder &builder = state.builder;
  SmallVector<Value> results;
  SmallVector<DictionaryAttr> names;
  for (const onnx::ValueInfoProto &info : graph.output()) {
    FailureOr<Value> value = lookUp(info.name(), "output", fileLoc);
    if (failed(value) ||
        failed(verifyOutputType(info, getElementTypeOrSelf(*value), fileLoc)))
      return failure();
    results.push_back(*value);
    names.push_back(getNameAttrs(builder, info.name()));
  }
  func::ReturnOp::create(builder, fileLoc, results);
  function.setFunctionType(builder.getFunctionType(
      function.getArgumentTypes(), ValueRange(results).getTypes()));
  function.setAllResultAttrs(names);
  return success();
}

/// Erases what only served to give a shape, an axis or the like.
void GraphImporter::eraseUnusedConstants(Block &body) {
  for (Operation &op : llvm::make_early_inc_range(llvm::reverse(body)))
    if (op.getNumResults() > 0 && op.use_empty() &&
        (isa<nn::ConstantOp>(op) || state.knownValues.erase(op.getResult(0))))
      op.erase();
}

OwningOpRef<ModuleOp> GraphImporter::run(InputRefiner refineInputs) {
  SmallVector<ModelInput> inputs;
  if (failed(verifyOperatorsAreSupported()) || failed(declareNames(inputs)) ||
      (refineInputs && failed(refineInputs(inputs))))
    return nullptr;
  for (const ModelInput &input : inputs) {
    auto complain = [&] {
      return emitError(fileLoc) << "input '" << input.name << "' ";
    };
    if (failed(nn::detail::verifyLimits(input.type, complain)))
      return nullptr;
  }

  OwningOpRef<ModuleOp> module = ModuleOp::create(fileLoc);
  state.builder.setInsertionPointToStart(module->getBody());
  func::FuncOp function = createFunction(inputs);
  for (int position = 0; position < graph.node_size(); ++position)
    if (failed(importNode(*graph.mutable_node(position), position)))
      return nullptr;
  if (failed(importOutputs(function)))
    return nullptr;
  eraseUnusedConstants(function.front());
  return module;
}

OwningOpRef<ModuleOp> nnopt::importONNX(StringRef path, MLIRContext &context,
                                        InputRefiner refineInputs) {
  context.loadDialect<func::FuncDialect, nn::NNDialect>();
  Location loc = UnknownLoc::get(&context);
  StringRef folder = llvm::sys::path::parent_path(path);
  try {
    onnx::ModelProto model;
    FailureOr<int> opset = readModel(path, loc, model);
    if (failed(opset))
      return nullptr;
    return GraphImporter(*model.mutable_graph(), *opset,
                         folder.empty() ? "." : folder, context)
        .run(refineInputs);
  } catch (const std::exception &error) {
    emitError(loc) << "cannot import the model: " << StringRef(error.what());
    return nullptr;
  }
}

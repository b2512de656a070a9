//===- Graph.cpp - Imports nodes, functions and branches ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Import/ONNX/Graph.h"

#include "Import/ONNX/Containers.h"
#include "Import/ONNX/Keeping/Keeper.h"
#include "Import/ONNX/Shorthands.h"
#include "Import/ONNX/Tensors.h"

#include "mlir/IR/TypeUtilities.h"
#include "llvm/Support/SaveAndRestore.h"

#include <onnx/defs/schema.h>

#include <exception>

using namespace mlir;
using namespace mlir::nnopt;

/// The last of a schema's inputs or outputs may be variadic.
static const onnx::OpSchema::FormalParameter &
getFormal(ArrayRef<onnx::OpSchema::FormalParameter> formals, size_t index) {
  return formals[std::min(index, formals.size() - 1)];
}

/// Checks the numbers of inputs and outputs, and the attributes' names and
/// types.
static LogicalResult verifySchema(const onnx::NodeProto &node,
                                  const onnx::OpSchema *schema, Location loc) {
  // A version that was withdrawn in favour of a newer one, as
  // GroupNormalization's first was, rejects every node. Models still have it.
  if (schema->Deprecated())
    schema = onnx::OpSchemaRegistry::Schema(node.op_type());
  try {
    schema->Verify(node);
  } catch (const std::exception &error) {
    return emitError(loc) << "invalid " << node.op_type() << ": "
                          << std::string(error.what());
  }
  // The schema lets an entry of a variadic input be empty.
  for (auto [index, name] : llvm::enumerate(node.input()))
    if (name.empty() && getFormal(schema->inputs(), index).GetOption() !=
                            onnx::OpSchema::Optional)
      return emitError(loc) << node.op_type() << " lacks its input " << index;
  return success();
}

/// Stands in for `verifySchema`. `Node` checks the attributes as it reads them.
static LogicalResult verifyWithoutSchema(const onnx::NodeProto &node,
                                         StringRef inputs, Location loc) {
  SmallVector<StringRef> formals;
  inputs.split(formals, ' ');
  if (node.input_size() > llvm::size(formals) && !inputs.ends_with("..."))
    return emitError(loc) << node.op_type() << " takes at most "
                          << formals.size() << " inputs, not "
                          << node.input_size();
  formals.resize(std::max<size_t>(formals.size(), node.input_size()),
                 StringRef(formals.back()));
  for (auto [index, formal] : llvm::enumerate(formals))
    if (!formal.contains('?') &&
        (int(index) >= node.input_size() || node.input(int(index)).empty()))
      return emitError(loc) << node.op_type() << " lacks its input '"
                            << formal.rtrim('.') << "'";
  if (node.output().empty())
    return emitError(loc) << node.op_type() << " has no outputs";
  return success();
}

NameLoc GraphImporter::getLoc(const onnx::NodeProto &node) const {
  if (caller && caller->isStandard)
    return caller->loc;
  NameLoc own = getNodeLoc(node, state.builder.getContext());
  if (!caller)
    return own;
  return NameLoc::get(state.builder.getStringAttr(
      caller->loc.getName().getValue() + "/" + own.getName().getValue()));
}

LogicalResult GraphImporter::importNodes(onnx::GraphProto &graph,
                                         Scope &scope) {
  SmallVector<StringRef> outputs;
  for (const onnx::ValueInfoProto &output : graph.output())
    outputs.push_back(output.name());
  return importList(*graph.mutable_node(), outputs, scope);
}

LogicalResult GraphImporter::importList(NodeList &nodes,
                                        ArrayRef<StringRef> outputs,
                                        Scope &scope) {
  FailureOr<SmallVector<int>> order =
      sortNodes(nodes, state.builder.getContext());
  if (failed(order))
    return failure();
  for (Cursor cursor{nodes, *order, outputs}; cursor.next < order->size();)
    if (failed(importNext(cursor, scope)))
      return failure();
  return success();
}

LogicalResult GraphImporter::importNext(Cursor &cursor, Scope &scope) {
  // Each level of nesting may double the attempts at a block.
  constexpr int64_t kMaxNestedNodes = 1'000'000;
  onnx::NodeProto &proto = cursor.nodes[cursor.order[cursor.next++]];
  NameLoc loc = getLoc(proto);
  if (!state.outer.empty() && ++numNested > kMaxNestedNodes)
    return emitError(loc) << "importing the model's branches and loops passes "
                             "the supported limit of "
                          << kMaxNestedNodes << " nodes";
  Resolution resolution = support.resolve(proto, state.opset);
  FailureOr<SmallVector<Value>> inputs =
      readInputs(proto, resolution, scope, loc);
  if (failed(inputs))
    return failure();
  bool isIf = resolution.isControlFlow && proto.op_type() == "If";
  // The import takes the tensors out of a node's attributes.
  std::optional<onnx::NodeProto> copy;
  auto import = [&]() -> Results {
    if (!isIf)
      return importNode(cursor.isShared ? copy.emplace(proto) : proto,
                        resolution, *inputs, scope, loc);
    Node node(proto, numImported++, loc, *inputs, state);
    if (failed(importIf(proto, node, scope, cursor)))
      return failure();
    return SmallVector<Value>();
  };
  auto importGraph = [&](StringRef name, ArrayRef<Value> values, size_t count) {
    return importSubgraph(proto, name, values, count, scope, loc);
  };
  Results results = state.keeper && !resolution.localFunction
                        ? state.keeper->import(
                              {proto, *inputs, state, loc, import, importGraph})
                        : import();
  // An If has defined its outputs, unless it stays as it is.
  if (failed(results) || (isIf && results->empty()))
    return results;
  return scope.defineOutputs(proto, *results, loc);
}

/// Returns whether input `index` of `node` may be a sequence or an optional.
static bool takesContainer(const onnx::NodeProto &node, size_t index) {
  StringRef name = node.op_type();
  if (name == "Loop")
    return index >= 2;
  return index == 0 &&
         llvm::is_contained({"ConcatFromSequence", "Identity", "Optional",
                             "OptionalGetElement", "OptionalHasElement",
                             "SequenceAt", "SequenceErase", "SequenceInsert",
                             "SequenceLength"},
                            name);
}

FailureOr<SmallVector<Value>>
GraphImporter::readInputs(const onnx::NodeProto &proto,
                          const Resolution &resolution, Scope &scope,
                          NameLoc loc) {
  if (resolution.schema && failed(verifySchema(proto, resolution.schema, loc)))
    return failure();
  if (!resolution.schema && resolution.handler &&
      failed(verifyWithoutSchema(proto, resolution.handler->inputs, loc)))
    return failure();
  SmallVector<Value> inputs;
  for (StringRef name : proto.input()) {
    FailureOr<Value> value =
        name.empty() ? Value() : scope.lookUp(name, "input", loc);
    if (failed(value))
      return failure();
    if (isContainer(*value) && !resolution.localFunction &&
        !takesContainer(proto, inputs.size()))
      return emitError(loc) << proto.op_type() << " expects its input '" << name
                            << "' to be a tensor";
    inputs.push_back(*value);
  }
  return inputs;
}

GraphImporter::Results GraphImporter::importNode(onnx::NodeProto &proto,
                                                 const Resolution &resolution,
                                                 SmallVector<Value> inputs,
                                                 Scope &scope, NameLoc loc) {
  if (resolution.schema && proto.op_type() == "Identity" &&
      isContainer(inputs.front()))
    return inputs;
  if (resolution.localFunction)
    return inlineFunction(*resolution.localFunction, proto, inputs,
                          {loc, /*isStandard=*/false});

  Node node(proto, numImported, loc, std::move(inputs), state);
  if (resolution.hasStandardBody)
    return inlineStandardBody(*resolution.schema, proto, node, loc);
  ++numImported;
  if (resolution.isControlFlow)
    return proto.op_type() == "Loop" ? importLoop(proto, node, scope)
                                     : importScan(proto, node, scope);
  if (!resolution.handler)
    return node.emitError() << "is an unsupported operator";
  auto applySubgraph = [&](StringRef name, Value input) {
    Results results = importSubgraph(proto, name, input, 1, scope, loc);
    return failed(results) ? Value() : results->front();
  };
  llvm::SaveAndRestore<function_ref<Value(StringRef, Value)>> hook(
      state.applySubgraph, applySubgraph);
  if (failed(resolution.handler->import(node)) || failed(node.verifyAllRead()))
    return failure();
  return llvm::to_vector(node.getOutputs());
}

const onnx::GraphProto &nnopt::getSubgraph(const onnx::NodeProto &node,
                                           StringRef name) {
  auto isNamed = [&](const onnx::AttributeProto &attribute) {
    return attribute.name() == name;
  };
  return llvm::find_if(node.attribute(), isNamed)->g();
}

GraphImporter::Results
GraphImporter::importSubgraph(const onnx::NodeProto &proto, StringRef name,
                              ArrayRef<Value> inputs, size_t numOutputs,
                              Scope &outer, NameLoc loc) {
  // The import takes the tensors out of a graph. Large ones stay in the file.
  onnx::GraphProto graph = getSubgraph(proto, name);
  Scope scope(state, &outer);
  if (failed(scope.declareInitializers(graph, loc)))
    return failure();
  SmallVector<StringRef> names;
  for (const onnx::ValueInfoProto &input : graph.input())
    if (!scope.isInitializer(input.name()))
      names.push_back(input.name());
  if (names.size() != inputs.size() ||
      size_t(graph.output_size()) != numOutputs)
    return emitError(loc) << "invalid " << proto.op_type() << ": its " << name
                          << " has " << names.size() << " inputs and "
                          << graph.output_size() << " outputs, but needs "
                          << inputs.size() << " and " << numOutputs;
  for (auto [input, value] : llvm::zip(names, inputs))
    if (failed(scope.define(input, value, loc)))
      return failure();
  if (failed(importNodes(graph, scope)))
    return failure();

  SmallVector<Value> results;
  for (const onnx::ValueInfoProto &output : graph.output()) {
    FailureOr<Value> value = scope.lookUp(output.name(), "output", loc);
    if (failed(value))
      return failure();
    results.push_back(state.refine(*value));
  }
  if (state.keeper && !state.outer.empty() &&
      failed(state.keeper->requireKnown(results, loc)))
    return failure();
  return results;
}

/// The type of an absent input is empty.
static onnx::TypeProto exportType(Value input) {
  onnx::TypeProto type;
  if (!input)
    return type;
  onnx::TypeProto::Tensor &tensor = *type.mutable_tensor_type();
  tensor.set_elem_type(getDataType(getElementTypeOrSelf(input)));
  onnx::TensorShapeProto &shape = *tensor.mutable_shape();
  for (int64_t size : nn::getTensorType(input).getShape()) {
    onnx::TensorShapeProto::Dimension &dim = *shape.add_dim();
    if (!ShapedType::isDynamic(size))
      dim.set_dim_value(size);
  }
  return type;
}

GraphImporter::Results
GraphImporter::inlineStandardBody(const onnx::OpSchema &schema,
                                  const onnx::NodeProto &call, Node &node,
                                  NameLoc loc) {
  // A body may have f32 constants, and its steps may overflow a narrower type.
  SmallVector<Value> inputs;
  llvm::StringMap<Type> narrowTypes;
  for (auto [index, input] : llvm::enumerate(node.getInputs())) {
    inputs.push_back(widen(node, input));
    if (inputs.back() != input)
      narrowTypes[getFormal(schema.inputs(), index).GetTypeStr()] =
          getElementTypeOrSelf(input);
  }
  std::vector<onnx::TypeProto> types;
  llvm::transform(inputs, std::back_inserter(types), exportType);
  std::optional<FunctionBody> body =
      buildStandardBody(schema, call, state.opset, types);
  if (!body)
    return emitError(loc) << call.op_type()
                          << " is not defined for these attributes and types";

  ScopedDiagnosticHandler context(loc.getContext(), [&](Diagnostic &error) {
    error << " (in ONNX's definition of " << call.op_type() << ")";
    return failure();
  });
  Results results = inlineFunction(std::move(*body), call, inputs,
                                   {loc, /*isStandard=*/true});
  if (failed(results))
    return failure();
  for (auto [index, result] : llvm::enumerate(*results))
    if (Type narrow =
            narrowTypes.lookup(getFormal(schema.outputs(), index).GetTypeStr()))
      result = node.convert(result, narrow);
  return results;
}

GraphImporter::Results
GraphImporter::inlineFunction(FunctionBody body, const onnx::NodeProto &call,
                              ArrayRef<Value> inputs, Caller from) {
  onnx::FunctionProto &function = body.proto;
  if (call.output_size() > function.output_size())
    return emitError(from.loc)
           << call.op_type() << " has " << function.output_size()
           << " outputs, not " << call.output_size();
  if (failed(specialize(function, call, from.loc)))
    return failure();

  Scope scope(state);
  for (auto [name, value] : llvm::zip(function.input(), inputs))
    if (value && failed(scope.define(name, value, from.loc)))
      return failure();
  llvm::SaveAndRestore opset(state.opset, body.opset);
  llvm::SaveAndRestore inside(caller, std::optional(from));
  if (failed(importList(*function.mutable_node(),
                        llvm::to_vector_of<StringRef>(function.output()),
                        scope)))
    return failure();

  SmallVector<Value> results;
  for (auto [wanted, name] : llvm::zip(call.output(), function.output())) {
    FailureOr<Value> value =
        wanted.empty() ? Value() : scope.lookUp(name, "output", from.loc);
    if (failed(value))
      return failure();
    results.push_back(*value);
  }
  return results;
}

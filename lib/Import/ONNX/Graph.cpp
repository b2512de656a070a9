//===- Graph.cpp - Imports nodes, functions and branches ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Import/ONNX/Graph.h"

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

LogicalResult GraphImporter::importNodes(NodeList &nodes, Scope &scope) {
  FailureOr<SmallVector<int>> order =
      sortNodes(nodes, state.builder.getContext());
  if (failed(order))
    return failure();
  for (int position : *order) {
    onnx::NodeProto &node = nodes[position];
    NameLoc loc = getLoc(node);
    Results results = importNode(node, scope, loc);
    if (failed(results) || failed(scope.defineOutputs(node, *results, loc)))
      return failure();
  }
  return success();
}

GraphImporter::Results GraphImporter::importNode(onnx::NodeProto &proto,
                                                 Scope &scope, NameLoc loc) {
  Resolution resolution = support.resolve(proto, state.opset);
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
    inputs.push_back(*value);
  }
  if (resolution.localFunction)
    return inlineFunction(*resolution.localFunction, proto, inputs,
                          {loc, /*isStandard=*/false});

  Node node(proto, numImported, loc, std::move(inputs), state);
  if (resolution.hasStandardBody)
    return inlineStandardBody(*resolution.schema, proto, node, loc);
  ++numImported;
  if (resolution.isIf)
    return inlineIf(proto, node, scope, loc);
  if (!resolution.handler)
    return node.emitError() << "is an unsupported operator";
  if (failed(resolution.handler->import(node)) || failed(node.verifyAllRead()))
    return failure();
  return llvm::to_vector(node.getOutputs());
}

/// The schema has checked that the attribute is there.
static onnx::GraphProto &getBranch(onnx::NodeProto &node, bool condition) {
  auto isBranch = [&](const onnx::AttributeProto &attribute) {
    return attribute.name() == (condition ? "then_branch" : "else_branch");
  };
  return *llvm::find_if(*node.mutable_attribute(), isBranch)->mutable_g();
}

GraphImporter::Results GraphImporter::inlineIf(onnx::NodeProto &proto,
                                               Node &node, Scope &outer,
                                               NameLoc loc) {
  if (!node.getType(0).getElementType().isInteger(1))
    return node.emitError()
           << "expects 'cond' to be a bool, but got " << node.getType(0);
  FailureOr<TypedAttr> scalar = node.getScalar(0, "cond");
  if (failed(scalar))
    return failure();
  bool condition = cast<BoolAttr>(*scalar).getValue();
  onnx::GraphProto &branch = getBranch(proto, condition);
  if (branch.output_size() != proto.output_size())
    return node.emitError()
           << "has " << proto.output_size() << " outputs, but its branch has "
           << branch.output_size();

  Scope scope(state.builder, state.source, &outer);
  if (failed(support.verifyBranch(branch, getBranch(proto, !condition),
                                  state.opset, loc)) ||
      failed(scope.declareInitializers(branch, loc)))
    return failure();
  for (const onnx::ValueInfoProto &input : branch.input())
    if (!scope.isInitializer(input.name()))
      return node.emitError() << "has a branch with the input '" << input.name()
                              << "', but passes it none";
  if (failed(importNodes(*branch.mutable_node(), scope)))
    return failure();

  SmallVector<Value> results;
  for (const onnx::ValueInfoProto &output : branch.output()) {
    FailureOr<Value> value = scope.lookUp(output.name(), "output", loc);
    if (failed(value))
      return failure();
    results.push_back(*value);
  }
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

  Scope scope(state.builder, state.source);
  for (auto [name, value] : llvm::zip(function.input(), inputs))
    if (value && failed(scope.define(name, value, from.loc)))
      return failure();
  llvm::SaveAndRestore opset(state.opset, body.opset);
  llvm::SaveAndRestore inside(caller, std::optional(from));
  if (failed(importNodes(*function.mutable_node(), scope)))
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

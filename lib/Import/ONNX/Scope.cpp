//===- Scope.cpp - The names of a graph or a function ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Import/ONNX/Scope.h"

#include "Import/ONNX/Tensors.h"
#include "nnopt/Dialect/NN/NNOps.h"

#include "llvm/ADT/StringSet.h"

using namespace mlir;
using namespace mlir::nnopt;

LogicalResult Scope::insert(StringRef name, Definition definition) {
  if (name.empty())
    return emitError(definition.loc) << "an input or initializer has no name";
  if (!definitions.try_emplace(name, definition).second)
    return emitError(definition.loc)
           << "the name '" << name << "' is defined twice";
  return success();
}

LogicalResult Scope::declareInitializers(onnx::GraphProto &graph,
                                         Location loc) {
  if (!graph.sparse_initializer().empty())
    return emitError(loc) << "sparse initializers are not supported";
  for (onnx::TensorProto &tensor : *graph.mutable_initializer())
    if (failed(insert(tensor.name(), {{}, &tensor, nullptr, loc})))
      return failure();
  return success();
}

LogicalResult Scope::define(StringRef name, Value value, Location loc) {
  return insert(name, {value, nullptr, nullptr, loc});
}

LogicalResult Scope::defineOutputs(const onnx::NodeProto &node,
                                   ArrayRef<Value> values, Location loc) {
  for (auto [name, value] : llvm::zip_equal(node.output(), values))
    if (!name.empty() && failed(insert(name, {value, nullptr, &node, loc})))
      return failure();
  return success();
}

FailureOr<Value> Scope::lookUp(StringRef name, StringRef role, Location user) {
  auto found = definitions.find(name);
  if (found == definitions.end()) {
    if (outer)
      return outer->lookUp(name, role, user);
    return emitError(user) << role << " '" << name << "' is not defined";
  }
  Definition &definition = found->second;
  if (definition.value)
    return definition.value;
  if (const onnx::NodeProto *node = definition.producer)
    return emitError(definition.loc)
           << node->op_type() << " does not support its output "
           << llvm::find(node->output(), name) - node->output().begin() << ", '"
           << name << "'";

  // All the branches and loops that use it share it.
  OpBuilder builder = state.builder;
  Block *home = block ? block : state.function;
  if (builder.getBlock() != home)
    builder.setInsertionPoint(
        home->findAncestorOpInBlock(*builder.getBlock()->getParentOp()));
  FailureOr<Value> value = importInitializer(
      *definition.initializer, state.source, builder,
      NameLoc::get(builder.getStringAttr(name)),
      [&] { return emitError(user) << "initializer '" << name << "' "; });
  if (failed(value))
    return failure();
  definition.value = *value;
  return definition.value;
}

SmallVector<StringRef> nnopt::getReadNames(const onnx::NodeProto &node) {
  SmallVector<StringRef> names(node.input().begin(), node.input().end());
  for (const onnx::AttributeProto &attribute : node.attribute()) {
    const onnx::GraphProto &graph = attribute.g();
    llvm::StringSet<> own;
    SmallVector<StringRef> read;
    for (const onnx::TensorProto &tensor : graph.initializer())
      own.insert(tensor.name());
    for (const onnx::ValueInfoProto &input : graph.input())
      own.insert(input.name());
    for (const onnx::NodeProto &inner : graph.node()) {
      own.insert_range(inner.output());
      read.append(getReadNames(inner));
    }
    for (const onnx::ValueInfoProto &output : graph.output())
      read.push_back(output.name());
    llvm::copy_if(read, std::back_inserter(names),
                  [&](StringRef name) { return !own.contains(name); });
  }
  return names;
}

FailureOr<SmallVector<int>> nnopt::sortNodes(const NodeList &nodes,
                                             MLIRContext *context) {
  llvm::StringMap<int> producers;
  for (int position = 0; position < nodes.size(); ++position)
    for (StringRef name : nodes[position].output())
      if (!name.empty())
        producers.try_emplace(name, position);

  enum class State { New, Waiting, Placed };
  SmallVector<State> states(nodes.size(), State::New);
  SmallVector<int> order;
  // Each node that waits, with the names that it has yet to check.
  SmallVector<std::pair<int, SmallVector<StringRef>>> stack;
  auto visit = [&](int position) {
    if (states[position] != State::New)
      return;
    states[position] = State::Waiting;
    stack.emplace_back(position, getReadNames(nodes[position]));
  };
  for (int root = 0; root < nodes.size(); ++root) {
    visit(root);
    while (!stack.empty()) {
      auto &[position, names] = stack.back();
      if (names.empty()) {
        states[position] = State::Placed;
        order.push_back(position);
        stack.pop_back();
        continue;
      }
      auto producer = producers.find(names.pop_back_val());
      if (producer == producers.end())
        continue;
      if (states[producer->second] == State::Waiting)
        return emitError(getNodeLoc(nodes[position], context))
               << "input '" << producer->first()
               << "' depends on this node's output: the graph has a cycle";
      visit(producer->second);
    }
  }
  return order;
}

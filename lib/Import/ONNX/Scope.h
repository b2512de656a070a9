//===- Scope.h - The names of a graph or a function -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_IMPORT_ONNX_SCOPE_H
#define NNOPT_LIB_IMPORT_ONNX_SCOPE_H

#include "Import/ONNX/GraphState.h"
#include "Import/ONNX/ModelFile.h"

#include "mlir/IR/Builders.h"
#include "llvm/ADT/StringMap.h"

namespace mlir::nnopt {

/// Maps the names that a graph or a function defines to their values.
class Scope {
public:
  /// A subgraph also sees the names of `outer`.
  explicit Scope(GraphState &state, Scope *outer = nullptr)
      : state(state), outer(outer), block(state.builder.getBlock()) {}

  /// An initializer becomes a constant at its first use, so one that is never
  /// used need not be of a supported type.
  LogicalResult declareInitializers(onnx::GraphProto &graph, Location loc);
  bool isInitializer(StringRef name) const {
    return definitions.lookup(name).initializer != nullptr;
  }

  LogicalResult define(StringRef name, Value value, Location loc);
  /// Defines the outputs of `node`. Using one that is null is an error.
  LogicalResult defineOutputs(const onnx::NodeProto &node,
                              ArrayRef<Value> values, Location loc);

  /// `role` says what `user` needs the value as, such as "input".
  FailureOr<Value> lookUp(StringRef name, StringRef role, Location user);

private:
  struct Definition {
    Value value;
    onnx::TensorProto *initializer = nullptr;
    const onnx::NodeProto *producer = nullptr;
    LocationAttr loc;
  };
  LogicalResult insert(StringRef name, Definition definition);

  GraphState &state;
  Scope *outer;
  /// Null for the main graph, whose names come before its function.
  Block *block;
  llvm::StringMap<Definition> definitions;
};

/// Returns the inputs of `node`, and the outer names that its subgraphs read.
SmallVector<StringRef> getReadNames(const onnx::NodeProto &node);

/// Returns the positions of `nodes`, with each after those that it reads from.
/// ONNX asks for that order, but tools that edit graphs often lose it. Nodes
/// that are in order stay so. Fails on a cycle.
FailureOr<SmallVector<int>> sortNodes(const NodeList &nodes,
                                      MLIRContext *context);

} // namespace mlir::nnopt

#endif // NNOPT_LIB_IMPORT_ONNX_SCOPE_H

//===- Graph.h - Imports nodes, functions and branches --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_IMPORT_ONNX_GRAPH_H
#define NNOPT_LIB_IMPORT_ONNX_GRAPH_H

#include "Import/ONNX/Scope.h"
#include "Import/ONNX/Support.h"

namespace mlir::nnopt {

/// Appends the ops of a graph to the current block. It recurses only into
/// functions and subgraphs, whose nesting `Support` has limited.
class GraphImporter {
public:
  GraphImporter(GraphState &state, Support &support)
      : state(state), support(support) {}

  /// Imports the nodes of `graph`, and defines their outputs in `scope`.
  LogicalResult importNodes(onnx::GraphProto &graph, Scope &scope);

private:
  /// One for each output of a node, and null for those that it did not compute.
  using Results = FailureOr<SmallVector<Value>>;

  /// The node whose function is being inlined.
  struct Caller {
    NameLoc loc;
    /// The nodes of a standard body are not the user's, and have no useful
    /// names.
    bool isStandard;
  };

  /// How far the import of a list of nodes has come.
  struct Cursor {
    NodeList &nodes;
    ArrayRef<int> order;
    /// The names that are needed after the last node.
    ArrayRef<StringRef> outputs;
    size_t next = 0;
    /// Whether another cursor will import the same nodes.
    bool isShared = false;
  };
  class Branching;

  NameLoc getLoc(const onnx::NodeProto &node) const;
  LogicalResult importList(NodeList &nodes, ArrayRef<StringRef> outputs,
                           Scope &scope);
  /// Imports the next node and, if that is an If, perhaps more.
  LogicalResult importNext(Cursor &cursor, Scope &scope);
  FailureOr<SmallVector<Value>> readInputs(const onnx::NodeProto &proto,
                                           const Resolution &resolution,
                                           Scope &scope, NameLoc loc);
  Results importNode(onnx::NodeProto &proto, const Resolution &resolution,
                     SmallVector<Value> inputs, Scope &scope, NameLoc loc);
  /// Imports the graph that the attribute `name` of `proto` holds. This may be
  /// done more than once.
  Results importSubgraph(const onnx::NodeProto &proto, StringRef name,
                         ArrayRef<Value> inputs, size_t numOutputs,
                         Scope &outer, NameLoc loc);
  LogicalResult importIf(const onnx::NodeProto &proto, Node &node, Scope &scope,
                         Cursor &cursor);
  Results importLoop(const onnx::NodeProto &proto, Node &node, Scope &scope);
  Results importScan(const onnx::NodeProto &proto, Node &node, Scope &scope);
  Results inlineStandardBody(const onnx::OpSchema &schema,
                             const onnx::NodeProto &call, Node &node,
                             NameLoc loc);
  Results inlineFunction(FunctionBody body, const onnx::NodeProto &call,
                         ArrayRef<Value> inputs, Caller from);

  GraphState &state;
  Support &support;
  std::optional<Caller> caller;
  int64_t numImported = 0, numNested = 0;
};

/// The schema has checked that the attribute is there.
const onnx::GraphProto &getSubgraph(const onnx::NodeProto &node,
                                    StringRef name);

} // namespace mlir::nnopt

#endif // NNOPT_LIB_IMPORT_ONNX_GRAPH_H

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

/// Appends the ops of a graph to one block. It recurses only into functions and
/// subgraphs, whose nesting `Support` has limited.
class GraphImporter {
public:
  GraphImporter(GraphState &state, Support &support)
      : state(state), support(support) {}

  /// Imports `nodes`, and defines their outputs in `scope`.
  LogicalResult importNodes(NodeList &nodes, Scope &scope);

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

  NameLoc getLoc(const onnx::NodeProto &node) const;
  Results importNode(onnx::NodeProto &proto, Scope &scope, NameLoc loc);
  Results inlineIf(onnx::NodeProto &proto, Node &node, Scope &outer,
                   NameLoc loc);
  Results inlineStandardBody(const onnx::OpSchema &schema,
                             const onnx::NodeProto &call, Node &node,
                             NameLoc loc);
  Results inlineFunction(FunctionBody body, const onnx::NodeProto &call,
                         ArrayRef<Value> inputs, Caller from);

  GraphState &state;
  Support &support;
  std::optional<Caller> caller;
  int64_t numImported = 0;
};

} // namespace mlir::nnopt

#endif // NNOPT_LIB_IMPORT_ONNX_GRAPH_H

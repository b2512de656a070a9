//===- Keeper.h - Decides which nodes stay whole --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_IMPORT_ONNX_KEEPING_KEEPER_H
#define NNOPT_LIB_IMPORT_ONNX_KEEPING_KEEPER_H

#include "Import/ONNX/Keeping/Keeping.h"
#include "Import/ONNX/ModelFile.h"
#include "Import/ONNX/Node.h"
#include "nnopt/Dialect/Kept/KeptOps.h"

namespace mlir::nnopt {

/// Every node is first imported as usual, which checks it and gives the sizes
/// of its results. The keeper may then replace those results.
///
/// Outside branches and loops, a node also stays if it cannot be imported. Its
/// results are then of an unknown type, as is all that follows from them.
class Keeper {
public:
  using Results = FailureOr<SmallVector<Value>>;

  /// A node, and the ways to import it.
  struct Request {
    const onnx::NodeProto &proto;
    ArrayRef<Value> inputs;
    GraphState &state;
    Location loc;
    /// Imports the node as usual, and may take its tensors.
    function_ref<Results()> import;
    /// Imports the graph of an attribute, from inputs to so many outputs.
    function_ref<Results(StringRef, ArrayRef<Value>, size_t)> importGraph;
  };

  /// Completes `keeping` from `model`, whose opset is `opset`.
  Keeper(Keeping &keeping, onnx::ModelProto &model, int opset);

  /// Returns the node's results. An import that defines the outputs by itself,
  /// as that of an If does, gives none.
  Results import(const Request &request);

  /// Fails if the types of `values` are needed, and one is unknown.
  LogicalResult requireKnown(ArrayRef<Value> values, Location loc) const;

private:
  /// The importer has only the tensors of a sequence. This is the sequence as
  /// a value, for the nodes that stay.
  struct Twin {
    Value value;
    /// Whether those tensors are longer to compute than the sequence is.
    bool isPreferred;
  };

  bool canKeep(const Request &request) const;
  /// Replaces `results` by constants, unless the file would grow by that.
  bool fold(const onnx::NodeProto &proto, Node &node,
            MutableArrayRef<Value> results) const;
  /// Returns what a `kept.node` reads for `value`, or null after an error.
  Value getOperand(Value value, const Request &request) const;
  LogicalResult keepGraph(const Request &request,
                          const onnx::AttributeProto &attribute, Region &region,
                          NamedAttrList &signatures);
  /// Creates the `kept.node`, with a result for each of `types` but null ones.
  Results create(const Request &request, ArrayRef<Type> types,
                 ValueRange sizes = {}, ArrayRef<bool> hasSize = {});
  Results keepUnknown(const Request &request);
  /// Returns what replaces `results`, which the ops `created` compute.
  Results keep(const Request &request, ArrayRef<Operation *> created,
               ArrayRef<Value> results);
  Results reconsider(const Request &request, Node &node,
                     ArrayRef<Operation *> created, SmallVector<Value> results);
  Results reconsiderSequences(const Request &request, Node &node,
                              ArrayRef<Operation *> created,
                              const SmallVector<Value> &results);

  int targetOpset;
  bool keepsContrib;
  /// Whether the nodes are those of a standard function that is being imported.
  bool isInBody = false;
  /// Whether the nodes are those of a subgraph that stays as it is.
  bool isVerbatim = false;
  /// How many nodes read each name.
  llvm::StringMap<size_t> readers;
  DenseMap<Value, Twin> twins;
};

inline bool isUnknown(Value value) {
  return value && isa<kept::UnknownType>(value.getType());
}

/// Visits the nodes of a model's graphs and functions.
void forEachNode(const onnx::ModelProto &model,
                 function_ref<void(const onnx::NodeProto &)> visit);

} // namespace mlir::nnopt

#endif // NNOPT_LIB_IMPORT_ONNX_KEEPING_KEEPER_H

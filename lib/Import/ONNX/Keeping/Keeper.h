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

namespace mlir::nnopt {

/// Every node is first imported as usual, which checks it and gives the sizes
/// of its results. The keeper may then replace those results.
///
/// Outside branches and loops, a node may also stay if it cannot be imported.
/// Its results are then of an unknown type, as is all that follows from them.
class Keeper {
public:
  using Results = FailureOr<SmallVector<Value>>;

  /// Completes `keeping` from `model`, whose opset is `opset`.
  Keeper(Keeping &keeping, onnx::ModelProto &model, int opset);

  /// Returns the results of `proto`. `import` may take its tensors, and is
  /// null for an operator that is not supported.
  Results import(const onnx::NodeProto &proto, ArrayRef<Value> inputs,
                 GraphState &state, Location loc,
                 function_ref<Results()> import);

  /// Fails if one of `values`, which `user` needs to know, is of unknown type.
  static LogicalResult requireKnown(ArrayRef<Value> values, StringRef user,
                                    Location loc);

private:
  bool canKeep(const onnx::NodeProto &proto, int opset) const;
  /// Replaces `results` by constants, unless the file would grow by that.
  bool fold(const onnx::NodeProto &proto, Node &node,
            MutableArrayRef<Value> results) const;

  int targetOpset;
  bool keepsContrib;
  /// Whether the nodes are those of a standard function that is being imported.
  bool isInBody = false;
  /// How many nodes read each name.
  llvm::StringMap<size_t> readers;
};

/// Visits the nodes of a model's graphs and functions.
void forEachNode(const onnx::ModelProto &model,
                 function_ref<void(const onnx::NodeProto &)> visit);

} // namespace mlir::nnopt

#endif // NNOPT_LIB_IMPORT_ONNX_KEEPING_KEEPER_H

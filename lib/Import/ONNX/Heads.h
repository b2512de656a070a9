//===- Heads.h - The parts that attention operators share -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_IMPORT_ONNX_HEADS_H
#define NNOPT_LIB_IMPORT_ONNX_HEADS_H

#include "Import/ONNX/Node.h"

namespace mlir::nnopt {

/// The dimensions of a query, key or value, once its heads are split.
enum HeadDim : uint8_t { kBatch, kHeads, kSequence, kFeatures };

inline nn::Size getSize(Node &node, Value value, HeadDim dim) {
  return node.getShape(value)[dim];
}

Value swapHeadsAndSequence(Node &node, Value value);
/// Gives the heads a dimension of their own, unless they have one. The node's
/// `attribute` has their number.
Value splitHeads(Node &node, Value value, StringRef attribute);
Value joinHeads(Node &node, Value value);
/// Lets each head of the key or value serve its group of the query's heads.
Value repeatHeads(Node &node, Value value, const nn::Size &heads);

/// How the products of queries and keys become weights.
struct Scoring {
  /// Reads the attribute `scale`, whose default depends on `query`. If that is
  /// known only at run time, returns `query` with it applied.
  Value readScale(Node &node, Value query, bool isGiven);
  /// Returns whether `nn.attention` can do it.
  bool fitsOp(Value query) const;
  /// Returns the scores after the scaled product, the cap, the mask and the
  /// softmax.
  SmallVector<Value> createSteps(Node &node, Value query, Value key) const;
  Value attend(Node &node, Value query, Value key, Value value) const;

  double scale = 1;
  float cap = 0;
  /// It is added to the scores.
  Value mask;
  /// A further score for each row, which belongs to no value.
  Value sink;
};

} // namespace mlir::nnopt

#endif // NNOPT_LIB_IMPORT_ONNX_HEADS_H

//===- GraphState.h - What the nodes of a graph share ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_IMPORT_ONNX_GRAPHSTATE_H
#define NNOPT_LIB_IMPORT_ONNX_GRAPHSTATE_H

#include "Import/ModelSource.h"
#include "Import/ONNX/Symbolic.h"

#include "mlir/IR/Builders.h"
#include "llvm/ADT/DenseSet.h"

namespace mlir::nnopt {

struct GraphState {
  GraphState(MLIRContext &context, int opset, ModelSource source)
      : builder(&context), opset(opset), source(source) {}

  /// Starts the analysis of sizes. The function must still be empty.
  void enter(Operation *function);

  /// Returns `value` with the sizes that have turned out static in its type.
  Value refine(Value value);
  /// Returns what a real op, where the builder stands, must use for `value`.
  Value materialize(Value value);

  /// Erases what only served to give a shape, an axis or the like.
  void eraseUnused(Block &body) const;

  OpBuilder builder;
  int opset;
  ModelSource source;
  std::unique_ptr<nn::SizeAnalysis> sizes;

  /// The small results that depend only on constants, such as shapes.
  DenseMap<Value, nn::ConstantData> knownValues;
  /// The small results that depend only on constants and open sizes. The op of
  /// an integer or a bool is a placeholder, which no real op may use.
  DenseMap<Value, Numbers> symbolicValues;
  /// The values that stand for shapes, or for arithmetic on them.
  DenseSet<Value> shapeValues;
  /// The elements that have been read as sizes, by tensor and position.
  DenseMap<std::pair<Value, int64_t>, nn::Size> extractedSizes;

private:
  DenseMap<Value, Value> refined, materialized;
};

} // namespace mlir::nnopt

#endif // NNOPT_LIB_IMPORT_ONNX_GRAPHSTATE_H

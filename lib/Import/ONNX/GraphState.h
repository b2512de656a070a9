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

class Keeper;

/// What is known within the function's block, or that of a branch or a loop.
struct BlockState {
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
  /// An i64 scalar that tells the iterations of the enclosing loops apart, or
  /// null outside any loop.
  Value iteration;

  /// What the methods of GraphState with these names have returned.
  DenseMap<Value, Value> captured, refined, materialized;
};

struct GraphState : BlockState {
  GraphState(MLIRContext &context, int opset, ModelSource source)
      : builder(&context), opset(opset), source(source) {}

  /// Starts the analysis of sizes. The block must still be empty.
  void enter(Block &block);

  /// Returns what stands for `value` in this block. That knows what the outer
  /// block that defines it knows.
  Value capture(Value value);
  /// As above, with the sizes that have turned out static in its type.
  Value refine(Value value);
  /// Returns what a real op, where the builder stands, must use for `value`.
  Value materialize(Value value);

  /// Erases what only served to give a shape, an axis or the like.
  void eraseUnused(Block &body) const;

  /// While a handler runs, this imports the graph of one input and one output
  /// that its node's attribute `name` holds. It returns null after an error.
  function_ref<Value(StringRef name, Value input)> applySubgraph;

  OpBuilder builder;
  int opset;
  ModelSource source;
  /// Null unless the model is imported to be exported again.
  Keeper *keeper = nullptr;
  /// The function's block.
  Block *function = nullptr;
  /// The states of the blocks around this one, the outermost first.
  SmallVector<BlockState *> outer;
};

/// The block of a branch or a loop, while it is imported. Its op can be created
/// only afterwards, when the types are known. A block that is never moved there
/// leaves no trace.
class NestedBlock {
public:
  /// The block may use the values that `graph` has at this point.
  NestedBlock(GraphState &graph, Location loc, TypeRange argumentTypes = {});
  NestedBlock(const NestedBlock &) = delete;
  NestedBlock &operator=(const NestedBlock &) = delete;
  ~NestedBlock();

  Block &get() { return *block; }
  /// Has `build` append ops to the block.
  LogicalResult fill(function_ref<LogicalResult()> build);
  /// Returns one of the block's sizes as the block around it has it, if it is
  /// known there. Call this within `fill`.
  std::optional<nn::Size> exportSize(const nn::Size &size) {
    return state.sizes->adopt(size, holder);
  }
  /// Makes the block, which has its terminator, the only one of `region`.
  void moveTo(Region &region);

private:
  GraphState &graph;
  Operation *holder;
  Block *block;
  /// Within `fill`, this has changed places with the outer block's state.
  BlockState state;
};

} // namespace mlir::nnopt

#endif // NNOPT_LIB_IMPORT_ONNX_GRAPHSTATE_H

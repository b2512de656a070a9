//===- Loops.h - Builds loops over tensors --------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_IMPORT_ONNX_LOOPS_H
#define NNOPT_LIB_IMPORT_ONNX_LOOPS_H

#include "Import/ONNX/Node.h"

namespace mlir::nnopt {

/// Checks that `value` is one bool, and returns it with rank 0, or null.
Value getCondition(Node &node, Value value, StringRef name);
/// These take the result of the above.
std::optional<bool> getKnownCondition(Node &node, Value condition);
Value createCondition(Node &node, Value condition);

/// What a loop starts with, or what an iteration ends with.
struct LoopState {
  /// Tensors, sequences or optionals. Their sizes may change.
  SmallVector<Value> carried;
  /// Tensors of one shape in all iterations, which the loop stacks.
  SmallVector<Value> collected = {};
  /// Whether to go on. Null stands for true.
  Value condition = {};
};

/// Imports one iteration. It is called again if the types of `carried` turn out
/// too narrow. It must pass outer values to `GraphState::refine` and outer
/// sizes to `SizeAnalysis::adopt` before it uses them.
using BodyBuilder = function_ref<FailureOr<LoopState>(const nn::Size &index,
                                                      ArrayRef<Value> carried)>;

/// Builds a loop of at most `count` iterations. Returns the final carried
/// values, and then the stacks.
FailureOr<SmallVector<Value>> buildLoop(Node &node,
                                        const std::optional<nn::Size> &count,
                                        const LoopState &start,
                                        BodyBuilder buildBody);

/// As above, for a loop whose start may not suit its body. `collects` says
/// whether it has stacks.
FailureOr<SmallVector<Value>>
buildUnevenLoop(Node &node, const std::optional<nn::Size> &count,
                const LoopState &start, bool collects, BodyBuilder buildBody);

/// Transposes `value`, so that its dimension `from` becomes `to`.
Value moveDim(Node &node, Value value, int64_t from, int64_t to);

} // namespace mlir::nnopt

#endif // NNOPT_LIB_IMPORT_ONNX_LOOPS_H

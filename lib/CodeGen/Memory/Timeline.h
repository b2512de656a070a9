//===- Timeline.h - When buffers are in use -------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_CODEGEN_MEMORY_TIMELINE_H
#define NNOPT_LIB_CODEGEN_MEMORY_TIMELINE_H

#include "mlir/Dialect/Bufferization/Transforms/BufferViewFlowAnalysis.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::nn {

/// From the first to the last step that needs something. It starts empty.
struct Span {
  void include(const Span &other) {
    first = std::min(first, other.first);
    last = std::max(last, other.last);
  }
  bool isEmpty() const { return first > last; }

  int64_t first = INT64_MAX;
  int64_t last = 0;
};

/// Numbers the ops of a function's scopes as they are written. So the two sides
/// of a branch have different times, and may share memory.
class Timeline {
public:
  explicit Timeline(func::FuncOp func);

  /// `op` stands directly in a scope.
  Span getSpan(Operation *op) const { return spans.lookup(op); }
  /// Returns the uses of `buffer` and its views that may touch its data.
  SmallVector<Operation *> findUsers(Value buffer) const;
  /// Returns when `user` needs a buffer that is made anew each time that `home`
  /// runs. A loop within `home` needs it in all its iterations.
  Span getNeed(Operation *user, Block *home) const;

private:
  void number(Block &scope);

  BufferViewFlowAnalysis aliases;
  DenseMap<Operation *, Span> spans;
  int64_t now = 0;
};

} // namespace mlir::nn

#endif // NNOPT_LIB_CODEGEN_MEMORY_TIMELINE_H

//===- LoopNest.h - The order and tiles of an op's loops ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_CODEGEN_LOOPS_LOOPNEST_H
#define NNOPT_LIB_CODEGEN_LOOPS_LOOPNEST_H

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"

#include "Dialect/NN/Sizes/SizeAnalysis.h"

namespace mlir::nn {

/// An innermost loop of up to this size is unrolled, and the next vectorised.
inline constexpr int64_t kMaxUnrolled = 8;
inline constexpr size_t kMaxCuts = 4;

inline bool staysClose(const Size &stride) {
  return stride == 0 || stride == 1;
}

/// A comparison in the body that has one result below an index, and the other
/// from there on.
struct Cut {
  Size index;
  Operation *comparison;
  bool holdsBelow;
};

/// One of a linalg op's dimensions, or several that are contiguous in memory.
struct Loop {
  /// Returns whether a piece of work may be only a part of the loop.
  bool isTiled() const { return !size.isStatic() || tile < size.getStatic(); }

  Size size;
  /// The size that the schedule is made for.
  int64_t typical;
  /// How many elements each operand advances by in an iteration.
  SizeVector strides = {};
  /// Set if the body reads this dimension's index.
  std::optional<uint64_t> indexedDim = std::nullopt;
  /// How many iterations belong to one piece of work.
  int64_t tile = 1;
  /// In ascending order. Each part between them gets a body of its own.
  SmallVector<Cut, 0> cuts = {};
};

/// A schedule for a bufferized linalg op. Dimensions of size 1 have no loop.
struct LoopNest {
  /// Fails unless every address is a linear function of the indices.
  static FailureOr<LoopNest> get(linalg::LinalgOp op, SizeAnalysis &sizes);

  /// Each list is ordered from the outermost loop. The reductions keep the op's
  /// order, on which ties in an arg max depend.
  SmallVector<Loop, 4> parallel, reductions;
  /// Where each operand's first element is.
  SizeVector offsets;
  /// Whether the reductions are inside the last parallel loop, or around it.
  bool reducesInnermost = true;
  /// If set, reductions start from this, and not from what the output holds.
  Value initial;
};

/// Returns the size of each of `op`'s dimensions, static if any operand's is.
SizeVector getLoopSizes(linalg::LinalgOp op, SizeAnalysis &sizes);

/// Returns whether `op`'s body reads `operand`.
bool isRead(linalg::LinalgOp op, OpOperand &operand);

/// If `op` is a fill that only gives a reduction its start, returns that
/// reduction. The two are one layer.
linalg::LinalgOp findFilledReduction(Operation *op);

/// Adds `flags` to those of an arith op on floats.
void addFastMath(Operation *op, arith::FastMathFlags flags);

} // namespace mlir::nn

#endif // NNOPT_LIB_CODEGEN_LOOPS_LOOPNEST_H

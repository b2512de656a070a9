//===- BlockShape.h - Which results stay in registers ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_CODEGEN_LOOPS_BLOCKSHAPE_H
#define NNOPT_LIB_CODEGEN_LOOPS_BLOCKSHAPE_H

#include "CodeGen/Loops/LoopNest.h"
#include "nnopt/Dialect/NN/Devices.h"

namespace mlir::nn {

/// A block of results, as rows of vectors. It points into a LoopNest.
struct BlockShape {
  /// Returns a shape for the registers of `vectorIsa`, unless LLVM's vectoriser
  /// does as well with `op`.
  static std::optional<BlockShape> choose(linalg::LinalgOp op,
                                          const LoopNest &nest, Isa vectorIsa);

  int64_t lanes;
  /// The loop that the vectors run along, and any that the rows are taken from.
  const Loop *along, *across = nullptr;
  /// A reduction that moves down the same rows. It is unrolled, so that a row
  /// of the input is read once for all the windows that hold it.
  const Loop *sliding = nullptr;
  int64_t vectors = 1, rows = 1;
  /// If set, `along` is a reduction. Each row is then a vector of partial
  /// results, and this op of the body folds them all into one vector.
  Operation *combiner = nullptr;
};

} // namespace mlir::nn

#endif // NNOPT_LIB_CODEGEN_LOOPS_BLOCKSHAPE_H

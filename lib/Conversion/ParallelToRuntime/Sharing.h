//===- Sharing.h - How threads share a loop -------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_CONVERSION_PARALLELTORUNTIME_SHARING_H
#define NNOPT_LIB_CONVERSION_PARALLELTORUNTIME_SHARING_H

#include "Dialect/NN/Sizes/SizeAnalysis.h"

namespace mlir::nn {

/// A piece is one index of the first `numShared` dimensions of an
/// `scf.parallel`. A loop that cannot be shared has no `counts`, and is one
/// piece.
struct Sharing {
  static Sharing get(Operation *loop, SizeAnalysis &sizes);

  SizeVector counts;
  size_t numShared = 0;
  Size pieces = 1;
};

/// Returns about how many scalar ops `loop` runs.
Size estimateWork(Operation *loop, SizeAnalysis &sizes);

} // namespace mlir::nn

#endif // NNOPT_LIB_CONVERSION_PARALLELTORUNTIME_SHARING_H

//===- Reshapes.h - Reshapes to sizes that may be dynamic -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_TRANSFORMS_SIMPLIFY_RESHAPES_H
#define NNOPT_LIB_TRANSFORMS_SIMPLIFY_RESHAPES_H

#include "Dialect/NN/Sizes/SizeAnalysis.h"

namespace mlir::nn {

/// Gives the elements of `value` another shape, by undoing reshapes if it can.
Value createReshape(RewriterBase &rewriter, SizeAnalysis &sizes, Location loc,
                    Value value, ArrayRef<Size> shape);

} // namespace mlir::nn

#endif // NNOPT_LIB_TRANSFORMS_SIMPLIFY_RESHAPES_H

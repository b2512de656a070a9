//===- Evaluate.h - Runs ops on constants ---------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_DIALECT_NN_EVALUATE_H
#define NNOPT_LIB_DIALECT_NN_EVALUATE_H

#include "Dialect/NN/ConstantData.h"

namespace mlir::nn {

/// Computes the results of `op` from constant operands. Fails for a layer, such
/// as a convolution, for an index that is out of range, and for results that
/// would take much more memory than the operands do.
FailureOr<SmallVector<ElementsAttr>> evaluate(Operation *op,
                                              ArrayRef<ConstantData> operands);

/// As above, if all of the operands come from constant ops.
FailureOr<SmallVector<ElementsAttr>> evaluate(Operation *op);

} // namespace mlir::nn

#endif // NNOPT_LIB_DIALECT_NN_EVALUATE_H

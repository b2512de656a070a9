//===- ErrorBound.h - Which rounding errors a result may have -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_DIALECT_NN_ERRORBOUND_H
#define NNOPT_LIB_DIALECT_NN_ERRORBOUND_H

#include "mlir/IR/Operation.h"

namespace mlir::nn {

/// Returns whether each result of a convolution may have rounding errors only
/// from its own window. That holds if the op is marked so, and for a mask, a
/// blur or a count, whose filter of one sign promises results of that sign and
/// exact zeros.
bool needsLocalBound(Operation *op);

} // namespace mlir::nn

#endif // NNOPT_LIB_DIALECT_NN_ERRORBOUND_H

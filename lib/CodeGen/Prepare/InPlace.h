//===- InPlace.h - Tensors that a loop keeps in one buffer ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_CODEGEN_PREPARE_INPLACE_H
#define NNOPT_LIB_CODEGEN_PREPARE_INPLACE_H

#include "Dialect/NN/Sizes/Scopes.h"

namespace mlir::nn {

/// Returns whether `value` is `carried` with some elements written, and nothing
/// needs what they held.
bool updatesInPlace(Value value, Value carried);

/// Returns whether what the `scf.for` or `scf.while` carries at `position` can
/// stay where it is. That holds for anything but a tensor.
bool staysInPlace(Operation *loop, unsigned position);

} // namespace mlir::nn

#endif // NNOPT_LIB_CODEGEN_PREPARE_INPLACE_H

//===- Constraint.h - The numbers of the constraints of an op -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_DIALECT_NN_CONSTRAINT_H
#define NNOPT_LIB_DIALECT_NN_CONSTRAINT_H

#include "mlir/IR/Diagnostics.h"

namespace mlir::nn {

/// The number of a constraint in an op's description. A check that an importer
/// makes on its own behalf is `Unnumbered`.
enum Constraint : unsigned { Unnumbered, C1, C2, C3, C4, C5, C6, C7, C8, C9 };

/// Ends an error message with a number, as in " (C3)".
inline Diagnostic &operator<<(Diagnostic &error, Constraint constraint) {
  if (constraint != Unnumbered)
    error << " (C" << static_cast<unsigned>(constraint) << ")";
  return error;
}

} // namespace mlir::nn

#endif // NNOPT_LIB_DIALECT_NN_CONSTRAINT_H

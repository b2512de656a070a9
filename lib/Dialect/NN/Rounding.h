//===- Rounding.h - Marks weights that allow rounding ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_DIALECT_NN_ROUNDING_H
#define NNOPT_LIB_DIALECT_NN_ROUNDING_H

#include "llvm/ADT/StringRef.h"

namespace mlir::nn {

/// Marks a dequantisation of weights whose matmul may round its other operand
/// to 8 bits.
inline constexpr llvm::StringLiteral kAllowRoundingAttrName =
    "nn.allow_rounding";

} // namespace mlir::nn

#endif // NNOPT_LIB_DIALECT_NN_ROUNDING_H

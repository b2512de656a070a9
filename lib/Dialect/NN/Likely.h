//===- Likely.h - Marks the usual choice ----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_DIALECT_NN_LIKELY_H
#define NNOPT_LIB_DIALECT_NN_LIKELY_H

#include "llvm/ADT/StringRef.h"

namespace mlir::nn {

/// Marks a selection whose condition nearly always holds.
inline constexpr llvm::StringLiteral kLikelyAttrName = "nn.likely";

} // namespace mlir::nn

#endif // NNOPT_LIB_DIALECT_NN_LIKELY_H

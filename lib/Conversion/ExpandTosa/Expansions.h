//===- Expansions.h - The families of TOSA ops ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_CONVERSION_EXPANDTOSA_EXPANSIONS_H
#define NNOPT_LIB_CONVERSION_EXPANDTOSA_EXPANSIONS_H

#include "Conversion/ExpandTosa/TosaBuilder.h"
#include "Conversion/TosaToNN/Conversions.h"

namespace mlir::nn::from_tosa {

// Each builds nothing and returns null for an op that it does not expand.
Value expandConvolution(TosaBuilder &b, Operation *op);
Value expandElementwise(TosaBuilder &b, Operation *op);
Value expandReduction(TosaBuilder &b, Operation *op);
Value expandResize(TosaBuilder &b, Operation *op);
Value expandUnsigned(TosaBuilder &b, Operation *op);

/// Checks the batches and channels of a convolution or matmul, which TOSA's
/// verifiers do not. Any other op passes.
LogicalResult verifyChannels(Operation *op);

} // namespace mlir::nn::from_tosa

#endif // NNOPT_LIB_CONVERSION_EXPANDTOSA_EXPANSIONS_H

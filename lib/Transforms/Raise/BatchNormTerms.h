//===- BatchNormTerms.h - The spellings of a batch norm -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_TRANSFORMS_RAISE_BATCHNORMTERMS_H
#define NNOPT_LIB_TRANSFORMS_RAISE_BATCHNORMTERMS_H

#include "nnopt/Dialect/NN/NNOps.h"

namespace mlir::nn {

/// The terms of `(input - mean) / sqrt(variance + epsilon) * gamma + beta`. The
/// parameters are what lies behind any reshapes of their unit dimensions.
struct Normalization {
  Value input;
  Value mean;
  /// The sum of the variance and epsilon.
  Value stabilized;
  /// Null if left out.
  Value gamma, beta;
  /// The values made from the parameters that broadcast against the data.
  SmallVector<Value> broadcasts;
};

/// Matches the ways to write that formula which end in `root`, save those that
/// end by applying gamma or beta to a finished normalisation. Shapes are not
/// checked.
std::optional<Normalization> matchNormalization(Operation *root);

} // namespace mlir::nn

#endif // NNOPT_LIB_TRANSFORMS_RAISE_BATCHNORMTERMS_H

//===- Patterns.h - The patterns of the conversions -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_CONVERSION_PATTERNS_H
#define NNOPT_CONVERSION_PATTERNS_H

namespace mlir {
class Operation;
class RewritePatternSet;
} // namespace mlir

namespace mlir::nn {

/// Adds the patterns of `convert-nn-to-linalg`, for a dialect conversion. They
/// create ops of affine, arith, cf, linalg, math, scf and tensor, which must be
/// loaded. If any tensor is unsigned, follow them with `makeSignless`. They
/// take dynamic sizes to fit, which the pass nn-resolve-sizes asserts.
void populateNNToLinalgPatterns(RewritePatternSet &patterns);

/// Gives the ops of those dialects and of func under `root` signless types in
/// place of unsigned ones. Other ops keep their types, behind casts.
void makeSignless(Operation *root);

} // namespace mlir::nn

#endif // NNOPT_CONVERSION_PATTERNS_H

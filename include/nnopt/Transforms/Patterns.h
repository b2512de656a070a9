//===- Patterns.h - The patterns of the nn passes -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// These are for a host's own greedy rewrite, and give no remarks. Fusion and
// layout need a view of the whole graph, and so exist only as passes.
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_TRANSFORMS_PATTERNS_H
#define NNOPT_TRANSFORMS_PATTERNS_H

namespace mlir {
class RewritePatternSet;
} // namespace mlir

namespace mlir::nn {

/// Adds the patterns of `nn-remove-identities`.
void populateRemoveIdentitiesPatterns(RewritePatternSet &patterns);

/// Adds the patterns of `nn-raise`. Apply them before those that fold, which
/// would leave nothing of a batch norm to recognise.
void populateRaisePatterns(RewritePatternSet &patterns);

/// Adds the patterns of `nn-fold-constants`.
void populateFoldConstantsPatterns(RewritePatternSet &patterns);

/// Adds the patterns of `nn-fold-affine`. Unlike the pass, they move no
/// transpose out of their way.
void populateFoldAffinePatterns(RewritePatternSet &patterns);

} // namespace mlir::nn

#endif // NNOPT_TRANSFORMS_PATTERNS_H

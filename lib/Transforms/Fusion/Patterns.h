//===- Patterns.h - The patterns of nn-fuse -------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_TRANSFORMS_FUSION_PATTERNS_H
#define NNOPT_LIB_TRANSFORMS_FUSION_PATTERNS_H

#include "Target/Explainer.h"
#include "Target/Target.h"

namespace mlir::nn {

/// Adds the pattern that merges ops into the conv or matmul before them, for
/// use on the ops under `root`.
void populateEpiloguePatterns(RewritePatternSet &patterns, Operation *root,
                              const Target &target, Explainer &explainer);

/// Adds the pattern that moves an average pooling before a pointwise conv.
void populateEarlyPoolingPatterns(RewritePatternSet &patterns,
                                  Explainer &explainer);

/// Adds the pattern that moves an elementwise op in front of the reshape that
/// separates it from a matmul.
void populateReshapeHoistingPatterns(RewritePatternSet &patterns,
                                     const Target &target,
                                     Explainer &explainer);

/// Adds the pattern that merges a bias gradient into a filter gradient.
void populateBiasGradPatterns(RewritePatternSet &patterns,
                              Explainer &explainer);

/// Adds the pattern that makes one matmul of those that give an attention its
/// query, key and value.
void populateProjectionPatterns(RewritePatternSet &patterns,
                                Explainer &explainer);

} // namespace mlir::nn

#endif // NNOPT_LIB_TRANSFORMS_FUSION_PATTERNS_H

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

/// Adds the patterns that have an op compute only the part of its result that
/// slices or strided pointwise convs read.
void populateEarlySlicingPatterns(RewritePatternSet &patterns,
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

/// Adds the pattern that lets an attention broadcast keys and values that were
/// repeated for groups of its heads.
void populateGroupedQueryPatterns(RewritePatternSet &patterns,
                                  Explainer &explainer);

/// Adds the patterns that make a product and a sum of a rotary embedding.
void populateRotaryPatterns(RewritePatternSet &patterns, Explainer &explainer);

/// Returns what such a sum rotates, or null if `value` does not look like one.
Value getRotatedPairs(Value value);

/// Adds the patterns that cancel two transposes with a reshape between them.
void populateRoundTripPatterns(RewritePatternSet &patterns,
                               Explainer &explainer);

/// Adds the pattern that makes a plain convolution of a transposed one whose
/// sizes are open, or whose result has few channels.
void populateUpsamplingPatterns(RewritePatternSet &patterns,
                                Explainer &explainer);

/// Adds the pattern that drops the taps of a filter that only ever see padding.
void populateIdleTapPatterns(RewritePatternSet &patterns, Explainer &explainer);

/// Adds the pattern that spells out an instance or group norm of an open image.
void populateImageNormPatterns(RewritePatternSet &patterns,
                               Explainer &explainer);

/// Erases each op, other than a layer, that repeats an earlier one. Returns how
/// many there were.
int64_t shareEqualOps(Operation *root);

} // namespace mlir::nn

#endif // NNOPT_LIB_TRANSFORMS_FUSION_PATTERNS_H

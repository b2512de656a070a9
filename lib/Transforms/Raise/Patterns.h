//===- Patterns.h - The patterns of nn-raise ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_TRANSFORMS_RAISE_PATTERNS_H
#define NNOPT_LIB_TRANSFORMS_RAISE_PATTERNS_H

#include "Target/Explainer.h"

namespace mlir::nn {

/// Both GELUs, SiLU and hard swish.
void populateActivationPatterns(RewritePatternSet &patterns,
                                Explainer &explainer);
void populateAttentionPatterns(RewritePatternSet &patterns,
                               Explainer &explainer);
void populateBatchNormPatterns(RewritePatternSet &patterns,
                               Explainer &explainer);
/// Layer norm and RMS norm.
void populateLayerNormPatterns(RewritePatternSet &patterns,
                               Explainer &explainer);
void populateSoftmaxPatterns(RewritePatternSet &patterns, Explainer &explainer);

} // namespace mlir::nn

#endif // NNOPT_LIB_TRANSFORMS_RAISE_PATTERNS_H

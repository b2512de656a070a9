//===- Patterns.h - The simplifying patterns, with remarks ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_TRANSFORMS_SIMPLIFY_PATTERNS_H
#define NNOPT_LIB_TRANSFORMS_SIMPLIFY_PATTERNS_H

#include "Target/Explainer.h"

namespace mlir::nn {

void populateRemoveIdentitiesPatterns(RewritePatternSet &patterns,
                                      Explainer &explainer);
void populateRaisePatterns(RewritePatternSet &patterns, Explainer &explainer);
void populateFoldConstantsPatterns(RewritePatternSet &patterns,
                                   Explainer &explainer);
void populateFoldAffinePatterns(RewritePatternSet &patterns,
                                Explainer &explainer);

} // namespace mlir::nn

#endif // NNOPT_LIB_TRANSFORMS_SIMPLIFY_PATTERNS_H

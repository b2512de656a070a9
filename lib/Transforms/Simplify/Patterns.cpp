//===- Patterns.cpp - The simplifying patterns, for hosts -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "nnopt/Transforms/Patterns.h"

#include "Transforms/Simplify/Patterns.h"

using namespace mlir;

/// It records nothing, so all threads can share it.
static nn::Explainer &getSilentExplainer() {
  static nn::Explainer explainer(/*enabled=*/false);
  return explainer;
}

void nn::populateRemoveIdentitiesPatterns(RewritePatternSet &patterns) {
  populateRemoveIdentitiesPatterns(patterns, getSilentExplainer());
}

void nn::populateRaisePatterns(RewritePatternSet &patterns) {
  populateRaisePatterns(patterns, getSilentExplainer());
}

void nn::populateFoldConstantsPatterns(RewritePatternSet &patterns) {
  populateFoldConstantsPatterns(patterns, getSilentExplainer());
}

void nn::populateFoldAffinePatterns(RewritePatternSet &patterns) {
  populateFoldAffinePatterns(patterns, getSilentExplainer());
}

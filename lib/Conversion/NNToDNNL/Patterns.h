//===- Patterns.h - Conversions by op family ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_CONVERSION_NNTODNNL_PATTERNS_H
#define NNOPT_LIB_CONVERSION_NNTODNNL_PATTERNS_H

#include "Conversion/NNToDNNL/PrimitiveBuilder.h"

namespace mlir::nn::to_dnnl {

/// Adds a pattern that calls `convert` on each `Op` whose types oneDNN
/// supports.
template <typename Op, LogicalResult (*convert)(Op, PatternRewriter &)>
void addConversion(RewritePatternSet &patterns) {
  patterns.add(+[](Op op, PatternRewriter &rewriter) {
    return hasSupportedTypes(op) ? convert(op, rewriter) : failure();
  });
}

void populateWeightedPatterns(RewritePatternSet &patterns);
void populateReductionPatterns(RewritePatternSet &patterns);
void populateNormalizationPatterns(RewritePatternSet &patterns);
void populateMovementPatterns(RewritePatternSet &patterns);
void populateElementwisePatterns(RewritePatternSet &patterns, bool chain);

/// Replaces an inference batch norm by a multiplication and an addition.
void expandBatchNorm(BatchNormOp op, RewriterBase &rewriter);

} // namespace mlir::nn::to_dnnl

#endif // NNOPT_LIB_CONVERSION_NNTODNNL_PATTERNS_H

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
void addConversion(RewritePatternSet &patterns, PatternBenefit benefit = 1) {
  patterns.add(
      +[](Op op, PatternRewriter &rewriter) {
        return hasSupportedTypes(op) ? convert(op, rewriter) : failure();
      },
      benefit);
}

/// Returns whether `op` must keep NaN, and oneDNN's primitive for it would not.
bool wouldLoseNaN(Operation *op);

/// If a fused op must keep NaN, and oneDNN would not in one of its post-ops,
/// makes ops of their own of that one and those after it.
LogicalResult splitOffNaNDroppers(Operation *op, PatternRewriter &rewriter);

/// Converts the convolutions that are noted as native and, if `beyondNotes`,
/// the matmuls and chains that native kernels run well.
void populateNativePatterns(RewritePatternSet &patterns, bool beyondNotes);
void populateWeightedPatterns(RewritePatternSet &patterns);
void populateReductionPatterns(RewritePatternSet &patterns, bool native);
void populateNormalizationPatterns(RewritePatternSet &patterns);
void populateMovementPatterns(RewritePatternSet &patterns);
void populateElementwisePatterns(RewritePatternSet &patterns, bool chain);

/// Converts an attention, a layer norm or an RMS norm, with the views and the
/// addition before it.
void convertTransformerOp(Operation *op, PatternRewriter &rewriter);

/// Has each concat that extends an earlier one read that one's result, so that
/// both can share a buffer.
void shareConcatPrefixes(Operation *root);

/// Replaces an inference batch norm by a multiplication and an addition.
void expandBatchNorm(BatchNormOp op, RewriterBase &rewriter);

} // namespace mlir::nn::to_dnnl

#endif // NNOPT_LIB_CONVERSION_NNTODNNL_PATTERNS_H

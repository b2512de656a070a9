//===- Patterns.h - Conversions by op family ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_CONVERSION_NNTODNNL_PATTERNS_H
#define NNOPT_LIB_CONVERSION_NNTODNNL_PATTERNS_H

#include "Conversion/NNToDNNL/PrimitiveBuilder.h"
#include "Target/CPU/Loops.h"
#include "Target/CPU/Precision.h"

namespace mlir::nn::to_dnnl {

/// Decides which ops get kernels of nnopt's own.
struct NativePolicy {
  /// Returns whether the options allow the native op `Op` at all.
  template <typename Op>
  bool allows() const {
    return isEnabled && !llvm::is_contained(disabled, Op::getOperationName());
  }
  /// Returns whether `Op` may also replace a oneDNN primitive, where no earlier
  /// pass has chosen it.
  template <typename Op>
  bool considers() const {
    return allows<Op>() && asksTarget;
  }

  const Target &target;
  bool isEnabled, asksTarget;
  ArrayRef<std::string> disabled;
};

/// What the conversions of one scope's ops may consult.
struct Context {
  /// Returns whether the target prefers the native kernel for a pass over rows.
  bool choosesNative(RowPass::Kind kind, const Size &rows,
                     const Size &rowSize) const {
    return policy.target.choosesNative(
        {kind, sizes.getTypical(rows), sizes.getTypical(rowSize),
         /*isOpen=*/!rows.isStatic() || !rowSize.isStatic()});
  }

  /// Returns whether `op` is a product that oneDNN is to compute from bf16.
  bool roundsOperands(Operation *op) const {
    return allowsBFloat16 && gainsFromBFloat16(op, sizes);
  }

  SizeAnalysis &sizes;
  NativePolicy policy;
  /// Returns the context for the scope of another op.
  function_ref<const Context &(Operation *)> at;
  /// Whether kernels must not round more than the ops do.
  bool isStrict;
  /// Whether a conversion says why it does what is slow.
  bool explains;
  /// Whether products may round their operands to bf16.
  bool allowsBFloat16;
  Isa vectors;
};

/// A conversion that declines says why with `notifyMatchFailure`, in words for
/// users: `explain` passes them on.
template <typename Op>
using Conversion = LogicalResult (*)(Op, PatternRewriter &, const Context &);

/// Adds a pattern that calls `convert` on each `Op` whose types the kernels
/// take.
template <typename Op>
void addConversion(RewritePatternSet &patterns, const Context &context,
                   Conversion<Op> convert, PatternBenefit benefit = 1) {
  struct Pattern : OpRewritePattern<Op> {
    using OpRewritePattern<Op>::OpRewritePattern;
    LogicalResult matchAndRewrite(Op op,
                                  PatternRewriter &rewriter) const override {
      if (Obstacle obstacle = checkTypes(op))
        return rewriter.notifyMatchFailure(op, *obstacle);
      const Context &own = context->at(op);
      if (std::optional<StringRef> reason = findLoopAdvantage(op, own.sizes))
        return rewriter.notifyMatchFailure(op, *reason);
      return convert(op, rewriter, own);
    }
    Conversion<Op> convert = nullptr;
    const Context *context = nullptr;
  };
  auto pattern = std::make_unique<Pattern>(patterns.getContext(), benefit);
  pattern->convert = convert;
  pattern->context = &context;
  patterns.add(std::move(pattern));
}

bool mustKeepNaN(Operation *op);
/// Returns whether `op` must keep NaN, and oneDNN's primitive for it would not.
bool wouldLoseNaN(Operation *op);
inline constexpr StringLiteral kLosesNaN =
    "it must keep NaN, which oneDNN's primitive would drop";

/// Leaves a fused convolution or matmul its first `count` post-ops, and makes
/// separate ops of the others.
void splitOffPostOps(Operation *op, size_t count, PatternRewriter &rewriter);

/// If a fused op must keep NaN but oneDNN would drop it in some post-op, splits
/// that post-op and all later ones off into separate ops.
LogicalResult splitOffNaNDroppers(Operation *op, PatternRewriter &rewriter);

/// Adds the bias, the post-ops and the result of a native kernel, whose result
/// has the shape `full`. `mayOverwrite` says whether the kernel can sum into
/// its destination, which it must do first.
void addNativeEpilogue(PrimitiveBuilder &builder, ArrayRef<Size> full,
                       bool mayOverwrite);

void populateBytePatterns(RewritePatternSet &patterns, const Context &context);
void populateNativePatterns(RewritePatternSet &patterns,
                            const Context &context);
void populateWeightedPatterns(RewritePatternSet &patterns,
                              const Context &context);
void populateRecurrentPatterns(RewritePatternSet &patterns,
                               const Context &context);
void populateWeightsOnlyPatterns(RewritePatternSet &patterns,
                                 const Context &context);
void populateReductionPatterns(RewritePatternSet &patterns,
                               const Context &context);
void populateNormalizationPatterns(RewritePatternSet &patterns,
                                   const Context &context);
void populateMovementPatterns(RewritePatternSet &patterns,
                              const Context &context);
void populateElementwisePatterns(RewritePatternSet &patterns,
                                 const Context &context, bool chain);

/// Converts an attention, a layer norm or an RMS norm, with the views and the
/// addition before it. An attention without its native kernel becomes other nn
/// ops.
LogicalResult convertTransformerOp(Operation *op, PatternRewriter &rewriter,
                                   const Context &context);

/// Converts the convolutions and matmuls whose operands are dequantised bytes.
/// One that it declines gets weights of floats.
void convertIntegerLayers(Operation *root, PatternRewriter &rewriter,
                          const Context &context, bool explain);

/// Returns whether an elementwise op reads or makes quantised integers. In one
/// loop with those conversions, it needs no tensor of floats.
bool isBetweenIntegers(Operation *op);

/// Gives each elementwise op dequantisations of its own, for that loop.
void repeatDequantizations(Operation *root, PatternRewriter &rewriter);

/// Has each concat that extends an earlier one read that one's result, so that
/// both can share a buffer.
void shareConcatPrefixes(Operation *root);

/// Replaces each pooling with a large window by one for each dimension.
void separatePoolings(Operation *root, RewriterBase &rewriter,
                      const Context &context);

/// Replaces an inference batch norm by a multiplication and an addition.
void expandBatchNorm(BatchNormOp op, RewriterBase &rewriter);

} // namespace mlir::nn::to_dnnl

#endif // NNOPT_LIB_CONVERSION_NNTODNNL_PATTERNS_H

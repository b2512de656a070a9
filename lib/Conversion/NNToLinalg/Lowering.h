//===- Lowering.h - What the op families share ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_CONVERSION_NNTOLINALG_LOWERING_H
#define NNOPT_LIB_CONVERSION_NNTOLINALG_LOWERING_H

#include "Conversion/NNToLinalg/LinalgBuilder.h"

#include "mlir/Transforms/DialectConversion.h"

namespace mlir::nn {

/// Replaces `op` with what `lower` returns, rounded and cast to its result
/// types.
void replaceWithLowering(
    Operation *op, ConversionPatternRewriter &rewriter,
    function_ref<SmallVector<Value>(LinalgBuilder &)> lower);

template <typename Op>
struct PatternFor {
  using Base = OpConversionPattern<Op>;
  using Operands = typename Op::Adaptor;
};

template <>
struct PatternFor<ElementwiseOpInterface> {
  using Base = OpInterfaceConversionPattern<ElementwiseOpInterface>;
  using Operands = ArrayRef<Value>;
};

/// The pattern for a function that takes an op, and returns one value or a
/// vector of them.
template <typename Op, typename Results>
class Lowering : public PatternFor<Op>::Base {
public:
  using Function = Results (*)(LinalgBuilder &, Op);

  Lowering(MLIRContext *context, Function lower)
      : PatternFor<Op>::Base(context), lower(lower) {}

  LogicalResult
  matchAndRewrite(Op op, typename PatternFor<Op>::Operands,
                  ConversionPatternRewriter &rewriter) const final {
    replaceWithLowering(op, rewriter, [&](LinalgBuilder &b) {
      return SmallVector<Value>{lower(b, op)};
    });
    return success();
  }

private:
  Function lower;
};

template <typename... Ops, typename... Results>
void addLowerings(RewritePatternSet &patterns,
                  Results (*...functions)(LinalgBuilder &, Ops)) {
  (patterns.add<Lowering<Ops, Results>>(patterns.getContext(), functions), ...);
}

void populateAlgorithmLowerings(RewritePatternSet &patterns);
void populateConvLowerings(RewritePatternSet &patterns);
void populateElementwiseLowerings(RewritePatternSet &patterns);
void populateFourierLowerings(RewritePatternSet &patterns);
void populateIndexLowerings(RewritePatternSet &patterns);
void populateMatmulLowerings(RewritePatternSet &patterns);
void populateNormLowerings(RewritePatternSet &patterns);
void populatePoolLowerings(RewritePatternSet &patterns);
void populateQuantLowerings(RewritePatternSet &patterns);
void populateRecurrenceLowerings(RewritePatternSet &patterns);
void populateReduceLowerings(RewritePatternSet &patterns);
void populateResizeLowerings(RewritePatternSet &patterns);
void populateSelectionLowerings(RewritePatternSet &patterns);
void populateShapeLowerings(RewritePatternSet &patterns);
void populateTopKLowerings(RewritePatternSet &patterns);

/// Lowers the reshapes of dynamic shapes that provably only join and split
/// dimensions. Loops can be fused across those. A pattern would see only types.
void regroupDynamicReshapes(Operation *function);

/// Combines what `term` returns or, without one, the elements of the first
/// input. The result has that input's compute type.
Value reduce(LinalgBuilder &b, ReduceKind kind, const Reduction &reduction,
             ArrayRef<Access> inputs, LinalgBuilder::Body term = nullptr);

/// Applies the bias and post-ops of a fused op to its unrounded `product`, and
/// rounds the result to `type`.
Value lowerEpilogue(LinalgBuilder &b, Value product, Type type, Value bias,
                    int64_t channelDim, ArrayAttr postOps,
                    ValueRange postOperands);

/// Returns the unrounded sum of each channel.
Value sumChannels(LinalgBuilder &b, Value tensor, DataFormat format);

} // namespace mlir::nn

#endif // NNOPT_LIB_CONVERSION_NNTOLINALG_LOWERING_H

//===- EarlyPooling.cpp - Pooling before convolving -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A pointwise convolution mixes channels and an average mixes pixels, so they
// commute. Pooling first leaves the convolution fewer pixels.
//
//===----------------------------------------------------------------------===//

#include "Dialect/NN/Window.h"
#include "Transforms/Fusion/Patterns.h"
#include "Transforms/Simplify/Merging.h"

using namespace mlir;
using namespace mlir::nn;

template <typename Conv>
static bool isPointwise(Conv conv) {
  Window window = Window::getForConv(conv);
  auto isOne = [](int64_t value) { return value == 1; };
  return llvm::all_of(window.kernel, isOne) &&
         llvm::all_of(window.strides, isOne) && !window.isPadded();
}

template <typename Conv>
static Obstacle checkSwap(Conv conv, AvgPoolOp pool) {
  if (conv.getDataFormat() != pool.getDataFormat())
    return "their data formats differ";
  if constexpr (std::is_same_v<Conv, FusedConvOp>) {
    if (!conv.getPostOps().empty())
      return "it has post-ops";
    if (conv.getBias() && pool.getCountPads() &&
        Window::getForPool(pool).isPadded())
      return "the padding would gain its bias";
  }
  return checkMergeable(conv, pool);
}

namespace {
struct PoolFirst : ExplainedPattern<AvgPoolOp> {
  using ExplainedPattern::ExplainedPattern;

  LogicalResult rewrite(AvgPoolOp pool,
                        PatternRewriter &rewriter) const override {
    explainer.forget(pool);
    if (auto conv = pool.getInput().getDefiningOp<ConvOp>())
      return swap(conv, pool, rewriter);
    auto fused = pool.getInput().getDefiningOp<FusedConvOp>();
    return fused ? swap(fused, pool, rewriter) : failure();
  }

  template <typename Conv>
  LogicalResult swap(Conv conv, AvgPoolOp pool,
                     PatternRewriter &rewriter) const {
    if (!isPointwise(conv) || llvm::all_of(Window::getForPool(pool).strides,
                                           [](int64_t s) { return s == 1; }))
      return failure();
    if (Obstacle obstacle = checkSwap(conv, pool))
      return explainer.decline(
          pool, describeMiss(conv, "moved after", pool, *obstacle));

    RankedTensorType result = pool.getType();
    ImageShape pooled(pool, pool.getDataFormat());
    pooled.channels =
        ImageShape(conv.getInput(), conv.getDataFormat()).channels;
    rewriter.moveOpAfter(conv, pool);
    rewriter.replaceAllUsesWith(pool, conv);
    rewriter.modifyOpInPlace(pool, [&] {
      pool.getInputMutable().set(conv.getInput());
      pool.getOutput().setType(
          result.clone(pooled.getDims(pool.getDataFormat())));
    });
    rewriter.modifyOpInPlace(conv, [&] {
      conv.getInputMutable().set(pool);
      conv.getOutput().setType(result);
    });
    explainer.count("poolings moved before a convolution");
    return success();
  }
};
} // namespace

void nn::populateEarlyPoolingPatterns(RewritePatternSet &patterns,
                                      Explainer &explainer) {
  patterns.add<PoolFirst>(patterns.getContext(), explainer);
}

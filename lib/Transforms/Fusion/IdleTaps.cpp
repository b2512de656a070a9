//===- IdleTaps.cpp - Drops taps that only see padding --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A dilated filter can reach beyond a small image from every pixel. A 3x3
// filter is then a 1x1 one.
//
//===----------------------------------------------------------------------===//

#include "Dialect/NN/Builders.h"
#include "Dialect/NN/ConstantData.h"
#include "Dialect/NN/Window.h"
#include "Target/Kernel.h"
#include "Transforms/Fusion/Patterns.h"
#include "Transforms/Simplify/Merging.h"

#include <cmath>

using namespace mlir;
using namespace mlir::nn;

namespace {
template <typename Op>
struct DropIdleTaps : ExplainedPattern<Op> {
  using ExplainedPattern<Op>::ExplainedPattern;

  LogicalResult rewrite(Op op, PatternRewriter &rewriter) const override {
    Window window = Window::getForConv(op);
    ImageShape input(op.getInput(), op.getDataFormat()),
        result(op, op.getDataFormat());
    ArrayRef<int64_t> whole = op.getFilter().getType().getShape();
    SmallVector<int64_t> starts(whole.size(), 0), kept(whole);
    for (size_t dim : llvm::seq(window.getRank())) {
      int64_t size = input.spatial[dim], count = result.spatial[dim];
      if (size < 1 || count < 1)
        continue;
      int64_t &begin = window.pads[dim],
              &end = window.pads[window.getRank() + dim];
      int64_t step = window.dilations[dim];
      // The first tap comes nearest in the last window, and the last in the
      // first.
      int64_t travel = (count - 1) * window.strides[dim];
      int64_t reach = window.getExtent(dim) - 1;
      for (; kept[dim + 2] > 1 && begin >= step && travel < begin;
           begin -= step) {
        ++starts[dim + 2];
        --kept[dim + 2];
        reach -= step;
      }
      for (; kept[dim + 2] > 1 && end >= step && reach - begin >= size;
           end -= step) {
        --kept[dim + 2];
        reach -= step;
      }
    }
    std::optional<ConstantData> filter =
        whole == ArrayRef(kept) ? std::nullopt
                                : ConstantData::match(op.getFilter());
    if (!filter || !isa<FloatType>(op.getType().getElementType()))
      return failure();
    // Such a weight would turn the padding's zero into NaN.
    if (!llvm::all_of(llvm::seq(filter->size()), [&](int64_t i) {
          return std::isfinite(filter->getFloat(i));
        }))
      return failure();

    buildInPlaceOf(rewriter, op, [&] {
      Value cropped = createOrEvaluate<SliceOp>(
          rewriter, op.getLoc(), op.getFilter(), starts, kept,
          SmallVector<int64_t>(kept.size(), 1));
      rewriter.modifyOpInPlace(op, [&] {
        op.getFilterMutable().assign(cropped);
        op.setPads(window.pads);
        forgetKernelChoice(op);
      });
    });
    this->explainer.count("filters cropped to the image");
    return success();
  }
};
} // namespace

void nn::populateIdleTapPatterns(RewritePatternSet &patterns,
                                 Explainer &explainer) {
  patterns.add<DropIdleTaps<ConvOp>, DropIdleTaps<FusedConvOp>>(
      patterns.getContext(), explainer);
}

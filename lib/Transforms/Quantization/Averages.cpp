//===- Averages.cpp - Average pools of bytes ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Dialect/NN/Builders.h"
#include "Dialect/NN/Quantization.h"
#include "Dialect/NN/Window.h"
#include "Transforms/Quantization/Patterns.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace mlir::nn;

static Obstacle checkAverage(AvgPoolOp op, const Window &window,
                             int64_t channels) {
  // The filter is written out for each channel.
  constexpr int64_t kMaxTaps = 256;
  if (window.getRank() > 2 || computeProduct(window.kernel) > kMaxTaps)
    return "its window is large, or has three dimensions";
  if (window.ceilMode || (window.isPadded() && !op.getCountPads()))
    return "its divisor may vary from window to window";
  if (channels < 1 || channels > Window::kMaxValue)
    return "its number of channels is open or extreme";
  return std::nullopt;
}

namespace {
/// An average is a depthwise convolution with ones, which has integer kernels.
struct AverageIntegers : ExplainedPattern<AvgPoolOp> {
  using ExplainedPattern::ExplainedPattern;

  LogicalResult rewrite(AvgPoolOp op,
                        PatternRewriter &rewriter) const override {
    std::optional<UniformScale> scale =
        UniformScale::match(op.getInput().getDefiningOp<DequantizeOp>());
    if (!scale || !scale->element.isInteger(8))
      return failure();
    Window window = Window::getForPool(op);
    int64_t channels = ImageShape(op.getInput(), op.getDataFormat()).channels;
    if (Obstacle obstacle = checkAverage(op, window, channels))
      return explainer.decline(op, getNodeName(op) +
                                       " runs dequantised: " + *obstacle);

    replaceChain(rewriter, {op}, [&](Location loc) -> Value {
      SmallVector<int64_t> shape = {channels, 1};
      shape.append(window.kernel);
      Value ones = ConstantOp::create(
          rewriter, loc,
          DenseElementsAttr::get(
              RankedTensorType::get(shape, rewriter.getI8Type()), int8_t{1}));
      Value share = createFloats(
          rewriter, loc, RankedTensorType::get({}, rewriter.getF32Type()),
          1 / static_cast<double>(computeProduct(window.kernel)));
      Value filter = DequantizeOp::create(rewriter, loc, ones, share, Value(),
                                          IntegerAttr(), IntegerAttr());
      return ConvOp::create(rewriter, loc, op.getType(), op.getInput(), filter,
                            op.getDataFormatAttr(), op.getStridesAttr(),
                            op.getDilationsAttr(), op.getPadsAttr(),
                            rewriter.getI64IntegerAttr(channels));
    });
    explainer.count("average pools made convolutions");
    return success();
  }
};
} // namespace

void nn::populateQuantizedAveragePatterns(RewritePatternSet &patterns,
                                          Explainer &explainer) {
  patterns.add<AverageIntegers>(patterns.getContext(), explainer);
}

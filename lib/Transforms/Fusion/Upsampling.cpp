//===- Upsampling.cpp - Transposed convolutions as plain ones -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Each of the pixels that a transposed convolution makes from one has taps of
// its own. A plain convolution can compute them all, as channels, which are
// then spread out. It has a native kernel and takes post-ops, whereas oneDNN
// would generate code for each new size, and fills few lanes with few channels.
//
//===----------------------------------------------------------------------===//

#include "Dialect/NN/Builders.h"
#include "Dialect/NN/ConstantData.h"
#include "Dialect/NN/Inference.h"
#include "Dialect/NN/Window.h"
#include "Transforms/Fusion/Patterns.h"
#include "Transforms/Simplify/Broadcast.h"
#include "Transforms/Simplify/Merging.h"
#include "Transforms/Simplify/Reshapes.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace mlir::nn;

namespace {
class Upsampling {
public:
  Upsampling(ConvTransposeOp op, SizeAnalysis &sizes)
      : op(op), sizes(sizes), window(Window::getForConv(op)),
        groups(static_cast<int64_t>(op.getGroups())),
        channels(op.getFilter().getType().getDimSize(1) * groups) {}

  /// Returns false if there is no plain convolution to be had.
  bool analyze();
  void replace(RewriterBase &rewriter);

private:
  Value createFilter(RewriterBase &rewriter, Location loc);
  Value createSwappedFilter(RewriterBase &rewriter, Location loc);
  Value convolve(RewriterBase &rewriter, Location loc, Value input);
  Value createFollowers(RewriterBase &rewriter, Value value);
  Value createSpread(RewriterBase &rewriter, Location loc, Value value);

  ConvTransposeOp op;
  SizeAnalysis &sizes;
  Window window;
  int64_t groups, channels;
  /// The plain convolution's kernel and pads.
  SmallVector<int64_t> taps, pads;
  /// Whether each of a stride's pixels has a convolution of its own.
  bool goesByPixel = false;
  /// The op, and those after it that can come before the spreading.
  SmallVector<Operation *> chain;
};
} // namespace

bool Upsampling::analyze() {
  size_t rank = window.getRank();
  std::optional<ConstantData> filter = ConstantData::match(op.getFilter());
  constexpr int64_t kManyChannels = 16;
  bool isThin = channels / groups < kManyChannels;
  if ((!isThin && (op.getInput().getType().hasStaticShape() || rank > 2)) ||
      !filter || filter->size() == 0 || !op.getType().getElementType().isF32())
    return false;

  pads.resize(2 * rank);
  for (size_t dim : llvm::seq(rank)) {
    int64_t stride = window.strides[dim], begin = window.getPadBegin()[dim];
    int64_t end = window.getPadEnd()[dim] -
                  (op.getOutputPadding() ? (*op.getOutputPadding())[dim] : 0);
    taps.push_back(llvm::divideCeilSigned(window.kernel[dim], stride));
    int64_t missing = taps.back() * stride - window.kernel[dim];
    goesByPixel |= missing != 0;
    end += missing;
    pads[dim] = taps.back() - 1 - begin / stride;
    pads[rank + dim] = taps.back() - 1 - end / stride;
    if (window.dilations[dim] != 1 || end < 0 || pads[rank + dim] < 0 ||
        pads[dim] < (missing == 0 ? 0 : 1))
      return false;
  }
  // A tap that was added as a zero would turn an infinity into NaN, and a
  // group's pixels would not lie together as channels of one convolution.
  goesByPixel |= groups > 1;
  constexpr int64_t kMaxConvolutions = 9, kMaxGroupedConvolutions = 16;
  if (goesByPixel && (!isThin || computeProduct(window.strides) >
                                     (groups > 1 ? kMaxGroupedConvolutions
                                                 : kMaxConvolutions)))
    return false;

  for (chain = {op}; chain.back()->hasOneUse();) {
    Operation *user = *chain.back()->user_begin();
    Value data = chain.back()->getResult(0);
    Value bias =
        matchBias(user, data, getChannelDim(op.getDataFormat(), rank + 2));
    bool follows =
        bias ? ConstantData::match(bias) && getVectorLength(bias) == channels
             : isa<ElementwiseOpInterface>(user) && user->getNumOperands() == 1;
    if (!follows || checkSamePlace(op, user))
      break;
    chain.push_back(user);
  }
  return true;
}

/// Turns [inputs, outputs, (taps, stride)...] into [(strides..., outputs),
/// inputs, taps...], with the taps reversed.
Value Upsampling::createFilter(RewriterBase &rewriter, Location loc) {
  int64_t inputs = op.getFilter().getType().getDimSize(0);
  SmallVector<int64_t> split = {inputs, channels}, starts = {0, 0},
                       steps = {1, 1}, order, lastDims = {1, 0};
  for (auto [count, stride] : llvm::zip(taps, window.strides)) {
    lastDims.push_back(static_cast<int64_t>(split.size()));
    order.push_back(lastDims.back() + 1);
    split.append({count, stride});
    starts.append({count - 1, 0});
    steps.append({-1, 1});
  }
  order.append(lastDims);
  SmallVector<int64_t> shape = {channels * computeProduct(window.strides),
                                inputs};
  shape.append(taps);
  Value filter =
      createOrEvaluate<ReshapeOp>(rewriter, loc, op.getFilter(), split);
  filter =
      createOrEvaluate<SliceOp>(rewriter, loc, filter, starts, split, steps);
  filter = createOrEvaluate<TransposeOp>(rewriter, loc, filter, order);
  return createOrEvaluate<ReshapeOp>(rewriter, loc, filter, shape);
}

/// Turns [(groups, inputs), outputs, kernel...] into [(groups, outputs),
/// inputs, kernel...].
Value Upsampling::createSwappedFilter(RewriterBase &rewriter, Location loc) {
  int64_t inputs = op.getFilter().getType().getDimSize(0) / groups;
  Value filter = createOrEvaluate<ReshapeOp>(
      rewriter, loc, op.getFilter(),
      ArrayRef<int64_t>{groups, inputs, channels / groups,
                        computeProduct(window.kernel)});
  filter = createOrEvaluate<TransposeOp>(rewriter, loc, filter,
                                         ArrayRef<int64_t>{0, 2, 1, 3});
  SmallVector<int64_t> shape = {channels, inputs};
  shape.append(window.kernel);
  return createOrEvaluate<ReshapeOp>(rewriter, loc, filter, shape);
}

/// Returns an NHWC image, whose channels are [strides..., outputs].
Value Upsampling::convolve(RewriterBase &rewriter, Location loc, Value input) {
  auto create = [&](Value filter, ArrayRef<int64_t> padding) -> Value {
    return ConvOp::create(rewriter, loc, input, filter, DataFormat::NHWC,
                          /*strides=*/nullptr, /*dilations=*/nullptr,
                          rewriter.getDenseI64ArrayAttr(padding), groups);
  };
  if (!goesByPixel)
    return create(createFilter(rewriter, loc), pads);
  Value whole = createSwappedFilter(rewriter, loc);
  SmallVector<Value> parts;
  for (int64_t pixel : llvm::seq(computeProduct(window.strides))) {
    SmallVector<int64_t> starts = {0, 0}, steps = {1, 1}, padding = pads;
    SmallVector<int64_t> counts(getTensorType(whole).getShape().take_front(2));
    for (auto [dim, first] :
         llvm::enumerate(delinearize(pixel, computeStrides(window.strides)))) {
      int64_t stride = window.strides[dim];
      counts.push_back(
          llvm::divideCeilSigned(window.kernel[dim] - first, stride));
      starts.push_back(first + (counts.back() - 1) * stride);
      steps.push_back(-stride);
      padding[dim] -= taps[dim] - counts.back();
    }
    parts.push_back(create(
        createOrEvaluate<SliceOp>(rewriter, loc, whole, starts, counts, steps),
        padding));
  }
  if (parts.size() == 1)
    return parts.front();
  return ConcatOp::create(rewriter, loc, parts, window.getRank() + 1);
}

Value Upsampling::createFollowers(RewriterBase &rewriter, Value value) {
  for (auto [previous, follower] : llvm::zip(chain, llvm::drop_begin(chain))) {
    Location loc = follower->getLoc();
    std::optional<ConstantData> bias;
    if (follower->getNumOperands() == 2)
      bias = ConstantData::match(
          getOtherOperand(follower, previous->getResult(0)));
    if (!bias) {
      value = createElementwise(
          rewriter, loc, value.getType(),
          cast<ElementwiseOpInterface>(follower).getScalarFn(), value);
      continue;
    }
    SmallVector<double> repeated;
    for (int64_t channel : llvm::seq(getTensorType(value).getShape().back()))
      repeated.push_back(bias->getFloat(channel % channels));
    RankedTensorType type =
        bias->getType().clone({static_cast<int64_t>(repeated.size())});
    value = BiasAddOp::create(rewriter, loc, value,
                              createFloats(rewriter, loc, type, repeated),
                              DataFormat::NHWC);
  }
  return value;
}

/// Moves the channels of an NHWC image to their pixels, and crops it.
Value Upsampling::createSpread(RewriterBase &rewriter, Location loc,
                               Value value) {
  SizeVector shape = sizes.getShape(value), wanted = sizes.getShape(op);
  if (auto rank = static_cast<int64_t>(window.getRank()); rank > 1) {
    SizeVector split(llvm::drop_end(shape));
    split.append(toSizes(window.strides));
    split.back() *= channels;
    SmallVector<int64_t> order = {0};
    for (int64_t dim : llvm::seq(rank))
      order.append({1 + dim, 1 + rank + dim});
    value = TransposeOp::create(
        rewriter, loc, createReshape(rewriter, sizes, loc, value, split),
        order);
  }
  shape.back() = channels;
  SmallVector<int64_t> starts(shape.size(), 0), steps(shape.size(), 1);
  SizeVector kept(shape.size(), SliceOp::kWhole);
  for (size_t dim : llvm::seq(window.getRank())) {
    shape[dim + 1] *= window.strides[dim];
    starts[dim + 1] = window.getPadBegin()[dim] % window.strides[dim];
    if (const Size &size = wanted[getFirstSpatialDim(op.getDataFormat()) + dim];
        size != shape[dim + 1])
      kept[dim + 1] = size;
  }
  value = createReshape(rewriter, sizes, loc, value, shape);
  if (llvm::all_equal(kept))
    return value;
  MixedSizes mixed = sizes.split(rewriter, loc, kept);
  return SliceOp::create(rewriter, loc, value, mixed.values, starts,
                         mixed.entries, steps);
}

void Upsampling::replace(RewriterBase &rewriter) {
  replaceChain(rewriter, chain, [&](Location) {
    Location loc = op.getLoc();
    auto switchFrom = [&](DataFormat format, Value value) -> Value {
      if (op.getDataFormat() == DataFormat::NHWC)
        return value;
      return TransposeOp::create(
          rewriter, loc, value,
          getSwitchPermutation(format, window.getRank() + 2));
    };
    Value input = switchFrom(DataFormat::NCHW, op.getInput());
    Value value = convolve(rewriter, loc, input);
    return switchFrom(
        DataFormat::NHWC,
        createSpread(rewriter, loc, createFollowers(rewriter, value)));
  });
}

namespace {
struct ConvolveAndSpread : SizedPattern<ConvTransposeOp> {
  using SizedPattern::SizedPattern;

  LogicalResult rewriteSized(ConvTransposeOp op, PatternRewriter &rewriter,
                             SizeAnalysis &sizes) const override {
    Upsampling upsampling(op, sizes);
    if (!upsampling.analyze())
      return failure();
    upsampling.replace(rewriter);
    explainer.count("transposed convolutions made plain");
    return success();
  }
};
} // namespace

void nn::populateUpsamplingPatterns(RewritePatternSet &patterns,
                                    Explainer &explainer) {
  patterns.add<ConvolveAndSpread>(patterns.getContext(), explainer);
}

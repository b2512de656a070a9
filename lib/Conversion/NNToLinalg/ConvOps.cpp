//===- ConvOps.cpp - Lowers convolutions and their gradients --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Groups get a dimension of their own, just before the channels of one group.
//
//===----------------------------------------------------------------------===//

#include "Conversion/NNToLinalg/Lowering.h"
#include "Conversion/NNToLinalg/WindowBuilder.h"
#include "Dialect/NN/Builders.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"

using namespace mlir;
using namespace mlir::nn;

/// Returns the reassociation that pairs `dim` with the next of `rank`
/// dimensions.
static SmallVector<ReassociationIndices> pairDims(int64_t dim, int64_t rank) {
  SmallVector<ReassociationIndices> reassociation(rank - 1);
  for (int64_t source : llvm::seq(rank))
    reassociation[source > dim ? source - 1 : source].push_back(source);
  return reassociation;
}

/// Views the dimension `dim` as `groups` groups of `size` each.
static Value splitGroups(LinalgBuilder &b, Value tensor, int64_t dim,
                         int64_t groups, int64_t size) {
  SmallVector<int64_t> shape(getTensorType(tensor).getShape());
  shape[dim] = groups * size;
  tensor = b.castShape(tensor, shape);
  shape[dim] = size;
  shape.insert(shape.begin() + dim, groups);
  return b.create<tensor::ExpandShapeOp>(getTensorType(tensor).clone(shape),
                                         tensor,
                                         pairDims(dim, getRank(tensor) + 1));
}

static Value mergeGroups(LinalgBuilder &b, Value tensor, int64_t dim) {
  return b.create<tensor::CollapseShapeOp>(tensor,
                                           pairDims(dim, getRank(tensor)));
}

namespace {
/// A convolution, described by the shape of its filter.
struct Convolution : WindowBuilder {
  template <typename Op>
  Convolution(LinalgBuilder &b, Op op, ArrayRef<int64_t> filterShape)
      : WindowBuilder(b, Window::get(op, filterShape.drop_front(2)),
                      op.getDataFormat()),
        groups(op.getGroups()), filters(filterShape[0] / groups),
        channels(filterShape[1]),
        groupDim(getChannelDim(format, getRank() + 2)),
        spatialDims(format == DataFormat::NCHW ? 3 : 1) {}

  /// Lists the entries for the dimensions of a grouped image.
  template <typename T>
  SmallVector<T> arrange(T batch, T group, T channel, ArrayRef<T> spatial) {
    SmallVector<T> list = ImageShape::arrange(format, batch, channel, spatial);
    list.insert(list.begin() + groupDim, group);
    return list;
  }

  /// Turns an image's `sizes` into those of a grouped one, `width` channels
  /// each.
  Sizes getGroupedSizes(Builder &builder, Sizes sizes, int64_t width) {
    return arrange<OpFoldResult>(sizes[0], builder.getIndexAttr(groups),
                                 builder.getIndexAttr(width),
                                 getSpatial(sizes));
  }

  int64_t groups;
  /// The numbers of output and input channels in one group.
  int64_t filters, channels;
  /// Where a grouped image has its groups and its first spatial dimension.
  int64_t groupDim, spatialDims;
};
} // namespace

static Value transposeFilter(LinalgBuilder &b, Value filter,
                             ArrayRef<int64_t> permutation) {
  return createOrEvaluate<TransposeOp>(b.getRewriter(), b.getLoc(), filter,
                                       permutation);
}

static Value convolveUngrouped(LinalgBuilder &b, Convolution &conv,
                               Value padded, Value filter, Sizes sizes) {
  int64_t rank = conv.getRank();
  sizes[conv.groupDim] = b.getRewriter().getIndexAttr(conv.filters);
  Value init = b.zeros(sizes, getComputeType(padded));
  if (conv.format == DataFormat::NCHW) {
    if (rank == 1)
      return conv.createNamed<linalg::Conv1DNcwFcwOp>(padded, filter, init);
    if (rank == 2)
      return conv.createNamed<linalg::Conv2DNchwFchwOp>(padded, filter, init);
    return conv.createNamed<linalg::Conv3DNcdhwFcdhwOp>(padded, filter, init);
  }
  auto kernelFirst = llvm::to_vector(llvm::seq<int64_t>(2, rank + 2));
  kernelFirst.append({1, 0});
  filter = transposeFilter(b, filter, kernelFirst);
  if (rank == 1)
    return conv.createNamed<linalg::Conv1DNwcWcfOp>(padded, filter, init);
  if (rank == 2)
    return conv.createNamed<linalg::Conv2DNhwcHwcfOp>(padded, filter, init);
  return conv.createNamed<linalg::Conv3DNdhwcDhwcfOp>(padded, filter, init);
}

/// Returns a grouped image.
static Value convolveGrouped(LinalgBuilder &b, Convolution &conv, Value padded,
                             Value filter, Sizes sizes) {
  int64_t rank = conv.getRank();
  bool isChannelsLast = conv.format == DataFormat::NHWC;
  if (rank == 2 && isChannelsLast)
    filter = transposeFilter(b, filter, {0, 2, 3, 1});
  filter = splitGroups(b, filter, 0, conv.groups, conv.filters);
  padded = splitGroups(b, padded, conv.groupDim, conv.groups, conv.channels);
  sizes = conv.getGroupedSizes(b.getRewriter(), sizes, conv.filters);
  if (rank == 2) {
    Value init = b.zeros(sizes, getComputeType(padded));
    if (isChannelsLast)
      return conv.createNamed<linalg::Conv2DNhwgcGfhwcOp>(padded, filter, init);
    return conv.createNamed<linalg::Conv2DNgchwGfchwOp>(padded, filter, init);
  }

  // The reduction loops are a group's input channels and the kernel.
  int64_t channelLoop = rank + 3;
  Indices inputIndices = conv.arrange<AffineExpr>(
      b.loop(0), b.loop(conv.groupDim), b.loop(channelLoop),
      conv.getPaddedIndices(conv.spatialDims, channelLoop + 1));
  Indices filterIndices = b.loops(conv.groupDim, 2);
  filterIndices.append(b.loops(channelLoop, rank + 1));
  return b.contract(sizes, {padded, inputIndices}, {filter, filterIndices});
}

static Value padWithZeros(LinalgBuilder &b, Convolution &conv, Value input) {
  return conv.pad(input, b.constant(getElementType(input), 0));
}

/// Returns the result for a `filter` with no elements: an image of `sizes`, but
/// with `width` channels in each group.
static Value sumNothing(LinalgBuilder &b, Convolution &conv, Sizes sizes,
                        int64_t width, Value filter) {
  sizes[conv.groupDim] = b.getRewriter().getIndexAttr(conv.groups * width);
  return b.zeros(sizes, getComputeType(filter));
}

/// Returns the unrounded convolution.
template <typename Op>
static Value lowerConv(LinalgBuilder &b, Op op) {
  Value filter = op.getFilter();
  Convolution conv(b, op, getTensorType(filter).getShape());
  Sizes sizes = conv.slideOver(op.getInput());
  if (isEmpty(filter.getType()))
    return sumNothing(b, conv, sizes, conv.filters, filter);
  Value padded = padWithZeros(b, conv, op.getInput());
  if (conv.groups == 1)
    return convolveUngrouped(b, conv, padded, filter, sizes);
  return mergeGroups(b, convolveGrouped(b, conv, padded, filter, sizes),
                     conv.groupDim);
}

static Value lowerFusedConv(LinalgBuilder &b, FusedConvOp op) {
  Value product = lowerConv(b, op);
  return lowerEpilogue(b, product, getElementType(op.getOutput()), op.getBias(),
                       getChannelDim(op.getDataFormat(), getRank(product)),
                       op.getPostOps(), op.getPostOperands());
}

/// Runs `conv` backwards, from `source` to an image with the batch and spatial
/// `sizes`. Each element of that gathers from the windows that cover it.
static Value convolveBackwards(LinalgBuilder &b, Convolution &conv,
                               Value source, Value filter, const Sizes &sizes) {
  if (isEmpty(filter.getType()))
    return sumNothing(b, conv, sizes, conv.channels, filter);
  int64_t rank = conv.getRank();
  Sizes counts = b.getSizes(source);
  // Where there is no window, element 0 is read and ignored. It has to exist.
  SmallVector<int64_t> none(rank + 2, 0), spare(rank + 2, 0);
  for (auto [amount, count] : llvm::zip(
           conv.getSpatial(spare), ImageShape(source, conv.format).spatial))
    amount = ShapedType::isDynamic(count) || count == 0;
  source = b.pad(source, none, spare, b.constant(getElementType(source), 0));
  source = splitGroups(b, source, conv.groupDim, conv.groups, conv.filters);
  filter = splitGroups(b, filter, 0, conv.groups, conv.filters);

  // The reduction loops are a group's filters and the kernel.
  int64_t filterLoop = rank + 3;
  Indices filterIndices = {b.loop(conv.groupDim), b.loop(filterLoop),
                           b.loop(conv.groupDim + 1)};
  filterIndices.append(b.loops(filterLoop + 1, rank));
  auto getTerm = [&](ValueRange args) {
    WindowBuilder::Position window = conv.findWindow(
        conv.spatialDims, filterLoop + 1, conv.getSpatial(counts));
    Value batch = b.index(0);
    Value group = b.index(conv.groupDim);
    Value element =
        b.extract(source, conv.arrange<Value>(batch, group, b.index(filterLoop),
                                              window.indices));
    return b.select(window.exists, b.mul(element, args[0]), 0);
  };
  Value grouped =
      b.sum(conv.getGroupedSizes(b.getRewriter(), sizes, conv.channels),
            {Access(filter, filterIndices)}, getTerm);
  return mergeGroups(b, grouped, conv.groupDim);
}

static Value lowerConvTranspose(LinalgBuilder &b, ConvTransposeOp op) {
  Convolution conv(b, op, op.getFilter().getType().getShape());
  const Window &window = conv.window;
  std::optional<ArrayRef<int64_t>> extra = op.getOutputPadding();
  Sizes sizes = b.getSizes(op.getInput());
  for (auto [dim, size] : llvm::enumerate(conv.getSpatial(sizes))) {
    AffineExpr count = b.getRewriter().getAffineSymbolExpr(0);
    AffineExpr length = (count - 1) * window.strides[dim] +
                        window.getExtent(dim) - window.getPadBegin()[dim] -
                        window.getPadEnd()[dim] + (extra ? (*extra)[dim] : 0);
    size = affine::makeComposedFoldedAffineApply(b.getRewriter(), b.getLoc(),
                                                 length, {size});
  }
  return convolveBackwards(b, conv, op.getInput(), op.getFilter(), sizes);
}

static Value lowerConvInputGrad(LinalgBuilder &b, ConvInputGradOp op) {
  Convolution conv(b, op, op.getFilter().getType().getShape());
  return convolveBackwards(b, conv, op.getGrad(), op.getFilter(),
                           conv.resize(op.getGrad(), op.getInputSize()));
}

static SmallVector<Value> lowerConvFilterGrad(LinalgBuilder &b,
                                              ConvFilterGradOp op) {
  DataFormat format = op.getDataFormat();
  auto groups = static_cast<int64_t>(op.getGroups());
  SmallVector<int64_t> shape = {ImageShape(op.getGrad(), format).channels,
                                ImageShape(op.getInput(), format).channels /
                                    groups};
  llvm::append_range(shape, op.getKernel());
  Convolution conv(b, op, shape);
  Value padded = splitGroups(b, padWithZeros(b, conv, op.getInput()),
                             conv.groupDim, groups, conv.channels);
  Value grad =
      splitGroups(b, op.getGrad(), conv.groupDim, groups, conv.filters);
  shape[0] = conv.filters;
  shape.insert(shape.begin(), groups);

  // The loops are [group, filter, channel, kernel..., batch, windows...].
  int64_t batchLoop = conv.getRank() + 3;
  Indices inputIndices =
      conv.arrange<AffineExpr>(b.loop(batchLoop), b.loop(0), b.loop(2),
                               conv.getPaddedIndices(batchLoop + 1, 3));
  Indices gradIndices =
      conv.arrange<AffineExpr>(b.loop(batchLoop), b.loop(0), b.loop(1),
                               b.loops(batchLoop + 1, conv.getRank()));
  Value grouped = b.contract(b.getSizes(shape), {padded, inputIndices},
                             {grad, gradIndices});
  SmallVector<Value> results = {mergeGroups(b, grouped, 0)};
  if (op.getWithBias())
    results.push_back(sumChannels(b, op.getGrad(), format));
  return results;
}

void nn::populateConvLowerings(RewritePatternSet &patterns) {
  addLowerings(patterns, &lowerConv<ConvOp>, lowerFusedConv, lowerConvTranspose,
               lowerConvInputGrad, lowerConvFilterGrad);
}

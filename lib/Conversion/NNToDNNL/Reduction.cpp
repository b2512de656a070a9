//===- Reduction.cpp - Pooling and reductions -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/NNToDNNL/Padding.h"
#include "Conversion/NNToDNNL/Patterns.h"
#include "Target/Kernel.h"

using namespace mlir;
using namespace mlir::nn;
using dnnl::Algorithm;
using to_dnnl::Context;

namespace {
/// A pooling as the kernels take it.
struct Pooling {
  void set(PrimitiveBuilder &builder) const {
    builder.setAlgorithm(algorithm)
        .setWindow(window, full.pads)
        .setSizes("kernel", toSizes(window.kernel));
  }

  Algorithm algorithm;
  Window window;
  PaddedImage full;
};
} // namespace

/// Describes a pooling from `full` to `pooled`, or its gradient.
template <typename Op>
static FailureOr<Pooling> matchPooling(Op op, Value full, Value pooled,
                                       PatternRewriter &rewriter,
                                       SizeAnalysis &sizes) {
  Window window = Window::getForPool(op);
  if (llvm::any_of(window.dilations, [](int64_t step) { return step != 1; }))
    return rewriter.notifyMatchFailure(
        op, "oneDNN has only a reference kernel for dilated windows");

  constexpr bool kAverages =
      llvm::is_one_of<Op, AvgPoolOp, AvgPoolGradOp>::value;
  bool countsPads = false;
  if constexpr (kAverages)
    countsPads = op.getCountPads() && window.isPadded();
  PaddedImage image{full, toSizes(window.pads)};
  if (llvm::is_one_of<Op, AvgPoolOp, MaxPoolOp>::value && !window.ceilMode &&
      (!kAverages || countsPads || !window.isPadded())) {
    // oneDNN takes no window that lies wholly in the padding.
    auto limits = llvm::map_to_vector(window.kernel,
                                      [](int64_t taps) { return taps - 1; });
    image = PaddedImage::get(
        full, op.getDataFormat(), window,
        kAverages ? 0 : -std::numeric_limits<double>::infinity(), limits,
        sizes);
    countsPads |= kAverages && image.value != full;
  }

  // It has no ceil mode either, so the overhang becomes padding.
  for (size_t dim : llvm::seq(window.ceilMode ? window.getRank() : 0)) {
    int64_t axis =
        getFirstSpatialDim(op.getDataFormat()) + static_cast<int64_t>(dim);
    Size needed = (sizes.getSize(pooled, axis) - 1) * window.strides[dim] +
                  window.kernel[dim] - sizes.getSize(full, axis) -
                  window.pads[dim];
    Size &padEnd = image.pads[window.getRank() + dim];
    if (countsPads && !needed.isAtMost(padEnd))
      return rewriter.notifyMatchFailure(
          op, "oneDNN would count the overhang of ceil mode as padding");
    padEnd = Size::max(padEnd, needed);
  }

  Algorithm mean = countsPads ? Algorithm::PoolingAvgIncludePadding
                              : Algorithm::PoolingAvgExcludePadding;
  return Pooling{kAverages ? mean : Algorithm::PoolingMax, window, image};
}

/// Returns whether the native kernel is to pool images like `view`.
static bool suitsNativePooling(Operation *op, const View &view,
                               const Context &context) {
  constexpr int64_t kMinChannels = 8;
  bool hasBytes = getElementTypeOrSelf(op->getResult(0)).isUnsignedInteger(8);
  if (!context.policy.considers<native::PoolingOp>() ||
      !(hasBytes || hasF32Types(op)) || view.order != "acdb" ||
      context.sizes.getTypical(view.dims[1]) < kMinChannels)
    return false;
  Size pixels = view.dims[0] * view.dims[2] * view.dims[3];
  return to_dnnl::wouldLoseNaN(op) ||
         context.choosesNative(RowPass::Pooling, pixels, view.dims[1]);
}

template <typename Op>
static LogicalResult convertPool(Op op, PatternRewriter &rewriter,
                                 const Context &context) {
  FailureOr<Pooling> pooling =
      matchPooling(op, op.getInput(), op.getOutput(), rewriter, context.sizes);
  if (failed(pooling))
    return failure();
  DataFormat format = op.getDataFormat();
  Value input = pooling->full.value;
  View src = View::getImage(context.sizes.getShape(input), format);
  bool isNative = suitsNativePooling(op, src, context);
  if (!isNative && to_dnnl::wouldLoseNaN(op))
    return rewriter.notifyMatchFailure(op, to_dnnl::kLosesNaN);
  PrimitiveBuilder builder(rewriter, context.sizes, op);
  pooling->set(builder);
  builder.addInput("src", input, src).addOutput("dst", op, format);
  return isNative ? builder.replace<native::PoolingOp>()
                  : builder.replace<dnnl::PoolingOp>();
}

template <typename Op>
static LogicalResult convertPoolGrad(Op op, PatternRewriter &rewriter,
                                     const Context &context) {
  PrimitiveBuilder builder(rewriter, context.sizes, op);
  if (to_dnnl::wouldLoseNaN(op))
    return rewriter.notifyMatchFailure(op, to_dnnl::kLosesNaN);
  FailureOr<Pooling> pooling =
      matchPooling(op, op.getOutput(), op.getGrad(), rewriter, context.sizes);
  if (failed(pooling))
    return failure();
  pooling->set(builder);
  DataFormat format = op.getDataFormat();
  if constexpr (std::is_same_v<Op, MaxPoolGradOp>)
    builder.addInput("src", op.getInput(), format);
  builder.addInput("diff_dst", op.getGrad(), format)
      .addOutput("diff_src", op, format);
  return builder.replace<dnnl::PoolingBackwardOp>();
}

static LogicalResult convertReduce(ReduceOp op, PatternRewriter &rewriter,
                                   const Context &context) {
  ArrayRef<int64_t> axes = op.getAxes();
  if (!llvm::is_contained({ReduceKind::Sum, ReduceKind::Mean}, op.getKind()) ||
      axes.empty())
    return rewriter.notifyMatchFailure(
        op, "only sums and means are given to oneDNN");
  SizeAnalysis &sizes = context.sizes;
  SizeVector shape = sizes.getShape(op.getInput());
  Size outer = Size::product(ArrayRef(shape).take_front(axes.front()));
  Size inner = Size::product(ArrayRef(shape).drop_front(axes.back() + 1));
  Size height = Size::product(
      ArrayRef(shape).slice(axes.front(), axes.back() - axes.front()));
  Size width = shape[axes.back()], count = height * width;
  bool isMean = op.getKind() == ReduceKind::Mean;
  if (sizes.getNumElements(op) != outer * inner)
    return rewriter.notifyMatchFailure(op, "its axes are not adjacent");
  if (count == 1)
    return rewriter.notifyMatchFailure(op, "it only copies its operand");

  View image{{outer, inner, height, width}, "acdb"};
  View pixel{{outer, inner, 1, 1}, "acdb"};
  bool isNativeMean =
      isMean && inner != 1 && suitsNativePooling(op, image, context);
  // The native mean adds up in stages, so it can be given an open length.
  constexpr int64_t kMaxTerms = 1 << 16;
  if (!count.isAtMost(kMaxTerms) && (count.isStatic() || !isNativeMean))
    return rewriter.notifyMatchFailure(
        op, "so long a sum needs f64, and the kernels add up in f32");
  if (inner != 1 && !isMean)
    return rewriter.notifyMatchFailure(
        op, "oneDNN is fast only at sums over the last axes");

  PrimitiveBuilder builder(rewriter, sizes, op);
  auto average = [&](const View &from, const View &to) -> PrimitiveBuilder & {
    ArrayRef<Size> kernel = ArrayRef(from.dims).drop_front(2);
    return builder.addInput("src", op.getInput(), from)
        .addOutput("dst", op, to)
        .setAlgorithm(Algorithm::PoolingAvgIncludePadding)
        .setWindow(Window(getStaticShape(kernel), std::nullopt, std::nullopt,
                          std::nullopt))
        .setSizes("kernel", kernel);
  };
  if (getBlock(op) && isMean && shape.size() <= 5 && axes.front() == 2 &&
      inner == 1)
    return average(View::getImage(shape, DataFormat::NCHW),
                   View::getImage(sizes.getShape(op), DataFormat::NCHW))
        .replace<dnnl::PoolingOp>();
  constexpr int64_t kLongRow = 256, kManyRows = 256;
  if (inner == 1 && sizes.getTypical(count) < kLongRow &&
      sizes.getTypical(outer) >= kManyRows)
    return rewriter.notifyMatchFailure(
        op, "a loop is faster than oneDNN on many short rows");
  if (inner == 1)
    return builder
        .addInput("src", op.getInput(), View::getPlain({outer, count}))
        .addOutput("dst", op, View::getPlain({outer, 1}))
        .setAlgorithm(isMean ? Algorithm::ReductionMean
                             : Algorithm::ReductionSum)
        .replace<dnnl::ReductionOp>();
  if (isNativeMean)
    return average(image, pixel).replace<native::PoolingOp>();
  // oneDNN's reduction is fast on innermost axes only. Its pooling loops over a
  // window's rows, and unrolls its columns.
  return average({{outer, inner, count, 1}, "acdb"}, pixel)
      .replace<dnnl::PoolingOp>();
}

void nn::to_dnnl::populateReductionPatterns(RewritePatternSet &patterns,
                                            const Context &context) {
  addConversion<MaxPoolOp>(patterns, context, convertPool<MaxPoolOp>);
  addConversion<AvgPoolOp>(patterns, context, convertPool<AvgPoolOp>);
  addConversion<ReduceOp>(patterns, context, convertReduce);
  addConversion<MaxPoolGradOp>(patterns, context,
                               convertPoolGrad<MaxPoolGradOp>);
  addConversion<AvgPoolGradOp>(patterns, context,
                               convertPoolGrad<AvgPoolGradOp>);
}

//===- Reduction.cpp - Pooling and reductions -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/NNToDNNL/Patterns.h"
#include "Target/Kernel.h"

using namespace mlir;
using namespace mlir::nn;
using dnnl::Algorithm;

/// Sets the attributes of a pooling from `full` to `pooled`, or of its
/// gradient.
template <typename Op>
static LogicalResult setPooling(PrimitiveBuilder &builder, Op op, Value full,
                                Value pooled, PatternRewriter &rewriter) {
  Window window = Window::getForPool(op);
  if (llvm::any_of(window.dilations, [](int64_t step) { return step != 1; }))
    return rewriter.notifyMatchFailure(
        op, "oneDNN has only a reference kernel for dilated windows");

  // It has no ceil mode either, so the overhang becomes padding.
  bool isPadded = window.isPadded();
  bool overhangs = false;
  ImageShape from(full, op.getDataFormat()), to(pooled, op.getDataFormat());
  for (size_t dim : llvm::seq(window.getRank())) {
    int64_t needed = (to.spatial[dim] - 1) * window.strides[dim] +
                     window.kernel[dim] - from.spatial[dim] - window.pads[dim];
    int64_t &padEnd = window.pads[window.getRank() + dim];
    overhangs |= needed > padEnd;
    padEnd = std::max(padEnd, needed);
  }

  Algorithm algorithm = Algorithm::PoolingMax;
  if constexpr (llvm::is_one_of<Op, AvgPoolOp, AvgPoolGradOp>::value) {
    bool countsPads = op.getCountPads() && isPadded;
    if (countsPads && overhangs)
      return rewriter.notifyMatchFailure(
          op, "oneDNN would count the overhang of ceil mode as padding");
    algorithm = countsPads ? Algorithm::PoolingAvgIncludePadding
                           : Algorithm::PoolingAvgExcludePadding;
  }
  builder.setAlgorithm(algorithm).setWindow(window).set("kernel",
                                                        op.getKernelAttr());
  return success();
}

/// Returns whether the native kernel is to pool images like `view`.
static bool suitsNativePooling(Operation *op, const View &view,
                               const to_dnnl::NativePolicy &policy) {
  constexpr int64_t kMinChannels = 8;
  if (!policy.considers<native::PoolingOp>() || !hasF32Types(op) ||
      view.order != "acdb" || view.dims[1] < kMinChannels)
    return false;
  int64_t pixels = view.dims[0] * view.dims[2] * view.dims[3];
  return to_dnnl::wouldLoseNaN(op) ||
         policy.target.choosesNative({RowPass::Pooling, pixels, view.dims[1]});
}

template <typename Op>
static LogicalResult convertPool(Op op, PatternRewriter &rewriter,
                                 const to_dnnl::NativePolicy &policy) {
  PrimitiveBuilder builder(rewriter, op);
  if (failed(setPooling(builder, op, op.getInput(), op.getOutput(), rewriter)))
    return failure();
  DataFormat format = op.getDataFormat();
  View src = View::getImage(op.getInput(), format);
  bool isNative = suitsNativePooling(op, src, policy);
  if (!isNative && to_dnnl::wouldLoseNaN(op))
    return rewriter.notifyMatchFailure(op, to_dnnl::kLosesNaN);
  builder.addInput("src", op.getInput(), src)
      .addOutput("dst", op, View::getImage(op, format));
  return isNative ? builder.replace<native::PoolingOp>()
                  : builder.replace<dnnl::PoolingOp>();
}

template <typename Op>
static LogicalResult convertPoolGrad(Op op, PatternRewriter &rewriter) {
  PrimitiveBuilder builder(rewriter, op);
  if (to_dnnl::wouldLoseNaN(op))
    return rewriter.notifyMatchFailure(op, to_dnnl::kLosesNaN);
  if (failed(setPooling(builder, op, op.getOutput(), op.getGrad(), rewriter)))
    return failure();
  DataFormat format = op.getDataFormat();
  if constexpr (std::is_same_v<Op, MaxPoolGradOp>)
    builder.addInput("src", op.getInput(),
                     View::getImage(op.getInput(), format));
  builder
      .addInput("diff_dst", op.getGrad(), View::getImage(op.getGrad(), format))
      .addOutput("diff_src", op, View::getImage(op, format));
  return builder.replace<dnnl::PoolingBackwardOp>();
}

static LogicalResult convertReduce(ReduceOp op, PatternRewriter &rewriter,
                                   const to_dnnl::NativePolicy &policy) {
  ArrayRef<int64_t> axes = op.getAxes();
  if (!llvm::is_contained({ReduceKind::Sum, ReduceKind::Mean}, op.getKind()) ||
      axes.empty())
    return rewriter.notifyMatchFailure(
        op, "only sums and means are given to oneDNN");
  ArrayRef<int64_t> shape = op.getInput().getType().getShape();
  int64_t outer = ShapedType::getNumElements(shape.take_front(axes.front()));
  int64_t inner = ShapedType::getNumElements(shape.drop_front(axes.back() + 1));
  int64_t count = op.getInput().getType().getNumElements() / (outer * inner);
  bool areAdjacent = op.getType().getNumElements() == outer * inner;
  bool isMean = op.getKind() == ReduceKind::Mean;
  if (!areAdjacent)
    return rewriter.notifyMatchFailure(op, "its axes are not adjacent");
  if (count == 1)
    return rewriter.notifyMatchFailure(op, "it only copies its operand");
  constexpr int64_t kMaxTerms = 1 << 16;
  if (count > kMaxTerms)
    return rewriter.notifyMatchFailure(
        op, "so long a sum needs f64, and the kernels add up in f32");
  if (inner > 1 && !isMean)
    return rewriter.notifyMatchFailure(
        op, "oneDNN is fast only at sums over the last axes");

  PrimitiveBuilder builder(rewriter, op);
  auto average = [&](const View &from, const View &to) {
    Window window(ArrayRef(from.dims).drop_front(2), std::nullopt, std::nullopt,
                  std::nullopt);
    builder.addInput("src", op.getInput(), from)
        .addOutput("dst", op, to)
        .setAlgorithm(Algorithm::PoolingAvgIncludePadding)
        .setWindow(window)
        .set("kernel", rewriter.getDenseI64ArrayAttr(window.kernel));
    return suitsNativePooling(op, from, policy)
               ? builder.replace<native::PoolingOp>()
               : builder.replace<dnnl::PoolingOp>();
  };
  if (getBlock(op) && isMean && shape.size() <= 5 && axes.front() == 2 &&
      inner == 1)
    return average(View::getImage(op.getInput(), DataFormat::NCHW),
                   View::getImage(op, DataFormat::NCHW));
  constexpr int64_t kLongRow = 256, kManyRows = 256;
  if (inner == 1 && count < kLongRow && outer >= kManyRows)
    return rewriter.notifyMatchFailure(
        op, "a loop is faster than oneDNN on many short rows");
  if (inner == 1)
    return builder
        .addInput("src", op.getInput(), View::getPlain({outer, count}))
        .addOutput("dst", op, View::getPlain({outer, 1}))
        .setAlgorithm(isMean ? Algorithm::ReductionMean
                             : Algorithm::ReductionSum)
        .replace<dnnl::ReductionOp>();
  if (View image{{outer, inner, count / shape[axes.back()], shape[axes.back()]},
                 "acdb"};
      suitsNativePooling(op, image, policy))
    return average(image, {{outer, inner, 1, 1}, "acdb"});
  // oneDNN's reduction is fast on innermost axes only. Its pooling loops over a
  // window's rows, and unrolls its columns.
  return average({{outer, inner, count, 1}, "acdb"},
                 {{outer, inner, 1, 1}, "acdb"});
}

void nn::to_dnnl::populateReductionPatterns(RewritePatternSet &patterns,
                                            const NativePolicy &policy) {
  addConversion<MaxPoolOp>(patterns, policy, convertPool<MaxPoolOp>);
  addConversion<AvgPoolOp>(patterns, policy, convertPool<AvgPoolOp>);
  addConversion<ReduceOp>(patterns, policy, convertReduce);
  addConversion<MaxPoolGradOp>(patterns, convertPoolGrad<MaxPoolGradOp>);
  addConversion<AvgPoolGradOp>(patterns, convertPoolGrad<AvgPoolGradOp>);
}

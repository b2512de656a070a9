//===- Normalization.cpp - Batch norm, LRN and softmax --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/NNToDNNL/Patterns.h"
#include "Dialect/NN/Builders.h"
#include "Target/Kernel.h"

using namespace mlir;
using namespace mlir::nn;
using to_dnnl::Context;

/// oneDNN normalises tensors with at most three spatial dimensions.
static constexpr int64_t kMaxImageRank = 5;
static constexpr StringLiteral kRankTooHigh =
    "oneDNN normalises at most three spatial dimensions";

void nn::to_dnnl::expandBatchNorm(BatchNormOp op, RewriterBase &rewriter) {
  rewriter.setInsertionPoint(op);
  auto [scale, shift] = createScaleAndShift(rewriter, op);
  int64_t rank = op.getInput().getType().getRank();
  Value factor = alignVector(rewriter, op.getLoc(), scale,
                             getChannelDim(op.getDataFormat(), rank), rank);
  auto scaled = MulOp::create(rewriter, op.getLoc(), op.getInput(), factor);
  auto shifted = BiasAddOp::create(rewriter, op.getLoc(), scaled, shift,
                                   op.getDataFormat());
  copyKernelChoice(op, scaled);
  copyKernelChoice(op, shifted);
  rewriter.replaceOp(op, shifted);
}

static LogicalResult convertTrainingBatchNorm(BatchNormOp op,
                                              PatternRewriter &rewriter,
                                              const Context &context) {
  if (!op.isTraining())
    return rewriter.notifyMatchFailure(op,
                                       "only f32 is converted in inference");
  if (op.getInput().getType().getRank() > kMaxImageRank)
    return rewriter.notifyMatchFailure(op, kRankTooHigh);
  View view =
      View::getImage(context.sizes.getShape(op.getInput()), op.getDataFormat());
  SmallVector<Value> results = PrimitiveBuilder(rewriter, context.sizes, op)
                                   .addInput("src", op.getInput(), view)
                                   .addInput("scale", op.getScale())
                                   .addInput("shift", op.getBias())
                                   .addOutput("dst", op.getOutput(), view)
                                   .addOutput("mean", op.getMean())
                                   .addOutput("variance", op.getVariance())
                                   .set("epsilon", op.getEpsilonAttr())
                                   .create<dnnl::BatchNormalizationOp>();

  Location loc = op.getLoc();
  double momentum = op.getMomentum().convertToDouble();
  auto weigh = [&](Value value, double weight) -> Value {
    auto scalar = op.getMean().getType().clone(ArrayRef<int64_t>());
    return MulOp::create(rewriter, loc, value,
                         createFloats(rewriter, loc, scalar, weight));
  };
  for (auto [running, batch] : {std::pair(op.getMean(), results[1]),
                                std::pair(op.getVariance(), results[2])}) {
    Value kept = weigh(running, momentum);
    results.push_back(
        AddOp::create(rewriter, loc, kept, weigh(batch, 1 - momentum)));
  }
  rewriter.replaceOp(op, results);
  return success();
}

static LogicalResult convertBatchNormGrad(BatchNormGradOp op,
                                          PatternRewriter &rewriter,
                                          const Context &context) {
  if (op.getInput().getType().getRank() > kMaxImageRank)
    return rewriter.notifyMatchFailure(op, kRankTooHigh);
  View view =
      View::getImage(context.sizes.getShape(op.getInput()), op.getDataFormat());
  return PrimitiveBuilder(rewriter, context.sizes, op)
      .addInput("src", op.getInput(), view)
      .addInput("diff_dst", op.getGrad(), view)
      .addInput("scale", op.getScale())
      .addInput("mean", op.getMean())
      .addInput("variance", op.getVariance())
      .addOutput("diff_src", op.getInputGrad(), view)
      .addOutput("diff_scale", op.getScaleGrad())
      .addOutput("diff_shift", op.getBiasGrad())
      .set("epsilon", op.getEpsilonAttr())
      .replace<dnnl::BatchNormalizationBackwardOp>();
}

template <typename Op>
static LogicalResult setLrn(PrimitiveBuilder &builder, Op op,
                            PatternRewriter &rewriter) {
  if (op.getSize() % 2 == 0)
    return rewriter.notifyMatchFailure(
        op, "oneDNN's window of an even size is one element short");
  if (op.getType().getRank() > kMaxImageRank)
    return rewriter.notifyMatchFailure(op, kRankTooHigh);
  builder
      .setAlgorithm(op.getWithinChannel() ? dnnl::Algorithm::LrnWithinChannel
                                          : dnnl::Algorithm::LrnAcrossChannels)
      .set("size", op.getSizeAttr())
      .set("alpha", op.getAlphaAttr())
      .set("beta", op.getBetaAttr())
      .set("k", op.getBiasAttr())
      .addInput("src", op.getInput(), op.getDataFormat());
  return success();
}

static LogicalResult convertLrn(LrnOp op, PatternRewriter &rewriter,
                                const Context &context) {
  PrimitiveBuilder builder(rewriter, context.sizes, op);
  if (failed(setLrn(builder, op, rewriter)))
    return failure();
  builder.addOutput("dst", op, op.getDataFormat());
  // No oneDNN kernel needs a workspace of more than two values per element.
  // Only f32 gets one: with a narrower type, the runtime might widen only one
  // of the forward op and its gradient, which would then disagree on its type.
  if (op.getMode() == Mode::Training && hasF32Types(op))
    builder.addWorkspace(2 * context.sizes.getNumElements(op));
  return builder.replace<dnnl::LrnOp>();
}

static LogicalResult convertLrnGrad(LrnGradOp op, PatternRewriter &rewriter,
                                    const Context &context) {
  PrimitiveBuilder builder(rewriter, context.sizes, op);
  if (failed(setLrn(builder, op, rewriter)))
    return failure();
  View view = View::getImage(context.sizes.getShape(op), op.getDataFormat());
  builder.addInput("diff_dst", op.getGrad(), view)
      .addOutput("diff_src", op, view);
  // Without the forward op's workspace, the runtime computes it again.
  auto forward = op.getForward().getDefiningOp<dnnl::LrnOp>();
  if (forward && forward->getNumResults() == 2 &&
      forward.getInputs().front() == op.getInput() &&
      cast<dnnl::ViewAttr>(forward.getInputViews()[0]).getOrder() == view.order)
    builder.addInput("workspace", forward->getResult(1));
  return builder.replace<dnnl::LrnBackwardOp>();
}

static LogicalResult convertSoftmax(SoftmaxOp op, PatternRewriter &rewriter,
                                    const Context &context) {
  if (op.getLog())
    return rewriter.notifyMatchFailure(
        op, "only a plain softmax is given to oneDNN");
  if (to_dnnl::wouldLoseNaN(op))
    return rewriter.notifyMatchFailure(op, to_dnnl::kLosesNaN);
  SizeVector shape = context.sizes.getShape(op);
  size_t axis = op.getAxis();
  View view = View::getPlain(
      {Size::product(ArrayRef(shape).take_front(axis)), shape[axis],
       Size::product(ArrayRef(shape).drop_front(axis + 1))});
  return PrimitiveBuilder(rewriter, context.sizes, op)
      .addInput("src", op.getInput(), view)
      .addOutput("dst", op, view)
      .set("axis", rewriter.getI64IntegerAttr(1))
      .replace<dnnl::SoftmaxOp>();
}

void nn::to_dnnl::populateNormalizationPatterns(RewritePatternSet &patterns,
                                                const Context &context) {
  addConversion<BatchNormOp>(patterns, context, convertTrainingBatchNorm);
  addConversion<BatchNormGradOp>(patterns, context, convertBatchNormGrad);
  addConversion<LrnOp>(patterns, context, convertLrn);
  addConversion<LrnGradOp>(patterns, context, convertLrnGrad);
  addConversion<SoftmaxOp>(patterns, context, convertSoftmax);
}

//===- Weighted.cpp - Convolutions and matmuls ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/NNToDNNL/Padding.h"
#include "Conversion/NNToDNNL/Patterns.h"
#include "Dialect/NN/Inference.h"
#include "Target/CPU/Blocking.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::nn;
using to_dnnl::Context;

template <typename Op>
static bool hasSupportedPostOps(Op op) {
  if constexpr (llvm::is_one_of<Op, FusedConvOp, FusedMatmulOp>::value)
    return op.getPostOps().size() <= kMaxPostOps &&
           llvm::all_of(op.getPostOps().template getAsRange<ScalarFnAttr>(),
                        getPostOp);
  return true;
}

/// Returns `value` in bf16. A product that only the caller reads gives that
/// type itself, unless it adds to what its destination holds.
static Value roundToBFloat16(Value value, Operation *user,
                             PatternRewriter &rewriter, SizeAnalysis &sizes) {
  Type type = getTensorType(value).clone(rewriter.getBF16Type());
  SizeVector shape = sizes.getShape(value);
  auto producer = value.getDefiningOp<dnnl::PrimitiveOpInterface>();
  if (!isa_and_present<dnnl::ConvolutionOp, dnnl::MatmulOp>(producer) ||
      !value.hasOneUse() ||
      !getElementTypeOrSelf(producer.getInputs().front()).isBF16() ||
      llvm::any_of(producer.getChain("post_ops"),
                   std::mem_fn(&dnnl::PostOpAttr::isSum))) {
    View view = View::getPlain(shape);
    return createReorder(rewriter, user->getLoc(), sizes, value, view, view,
                         type);
  }
  OpBuilder::InsertionGuard guard(rewriter);
  rewriter.setInsertionPoint(producer);
  dnnl::KernelParts parts(producer);
  parts.find("dst")->value =
      createDestination(rewriter, producer.getLoc(), sizes, type, shape);
  return parts
      .create(rewriter, producer.getLoc(), producer->getName().getStringRef())
      ->getResult(0);
}

template <typename Op>
static bool isFasterAsLoops(Op op, const Context &context) {
  if (!context.policy.considers<native::ConvolutionOp>() || getBlock(op) ||
      op.getDataFormat() != DataFormat::NCHW)
    return false;
  std::optional<PlanarConv> planar =
      PlanarConv::get(op, *Product::get(op, &context.sizes), context.vectors);
  return planar && planar->isLoop;
}

template <typename Op>
static LogicalResult convertConv(Op op, PatternRewriter &rewriter,
                                 const Context &context) {
  if (isFasterAsLoops(op, context))
    return rewriter.notifyMatchFailure(op,
                                       "with so few channels, a loop along the "
                                       "pixels is faster than a kernel");
  if (!hasSupportedPostOps(op))
    return rewriter.notifyMatchFailure(op, "oneDNN does not take its post-ops");
  if (succeeded(to_dnnl::splitOffNaNDroppers(op, rewriter)))
    return success();
  SizeAnalysis &sizes = context.sizes;
  SizeVector full = sizes.getShape(op), filter = sizes.getShape(op.getFilter());
  auto getView = [&](ArrayRef<Size> shape) {
    View view = View::getImage(shape, op.getDataFormat());
    // A post-operand that broadcasts is read as it is.
    view.isImage &= shape == ArrayRef(full);
    return view;
  };
  auto [input, pads] = PaddedImage::getForConv(op, sizes);
  View src = View::getImage(sizes.getShape(input), op.getDataFormat());
  src.isImage &= !staysPlain(op.getInputMutable(), getBlock(op));
  PrimitiveBuilder builder(rewriter, sizes, op);
  if (context.roundsOperands(op))
    input = roundToBFloat16(input, op, rewriter, sizes);
  builder.addInput("src", input, src)
      .addInput("weights", op.getFilter(),
                View::getFilter(filter, op.getGroups()))
      .setWindow(Window::getForConv(op), pads);
  builder.addEpilogue(View::getPlain(filter.front()), getView);
  return builder.replace<dnnl::ConvolutionOp>();
}

static LogicalResult convertConvTranspose(ConvTransposeOp op,
                                          PatternRewriter &rewriter,
                                          const Context &context) {
  Window window = Window::getForConv(op);
  for (auto [dim, extra] :
       llvm::enumerate(op.getOutputPadding().value_or(ArrayRef<int64_t>()))) {
    int64_t &padEnd = window.pads[window.getRank() + dim];
    padEnd -= extra;
    if (padEnd + window.strides[dim] <= 0)
      return rewriter.notifyMatchFailure(
          op, "oneDNN takes no output padding of a stride or more");
  }
  auto groups = static_cast<int64_t>(op.getGroups());
  DataFormat format = op.getDataFormat();
  return PrimitiveBuilder(rewriter, context.sizes, op)
      .addInput("src", op.getInput(), format)
      .addInput("weights", op.getFilter(),
                View::getFilter(context.sizes.getShape(op.getFilter()), groups)
                    .swapDims(groups > 1))
      .addOutput("dst", op, format)
      .setWindow(window)
      .replace<dnnl::DeconvolutionOp>();
}

static LogicalResult convertConvInputGrad(ConvInputGradOp op,
                                          PatternRewriter &rewriter,
                                          const Context &context) {
  DataFormat format = op.getDataFormat();
  return PrimitiveBuilder(rewriter, context.sizes, op)
      .addInput("diff_dst", op.getGrad(), format)
      .addInput("weights", op.getFilter(),
                View::getFilter(context.sizes.getShape(op.getFilter()),
                                op.getGroups()))
      .addOutput("diff_src", op, format)
      .setWindow(Window::getForConv(op))
      .replace<dnnl::ConvolutionBackwardDataOp>();
}

static LogicalResult convertConvFilterGrad(ConvFilterGradOp op,
                                           PatternRewriter &rewriter,
                                           const Context &context) {
  DataFormat format = op.getDataFormat();
  PrimitiveBuilder builder(rewriter, context.sizes, op);
  builder.addInput("src", op.getInput(), format)
      .addInput("diff_dst", op.getGrad(), format)
      .addOutput("diff_weights", op.getOutput(),
                 View::getFilter(context.sizes.getShape(op.getOutput()),
                                 op.getGroups()))
      .setWindow(Window::get(op, op.getKernel()));
  if (op.getWithBias())
    builder.addOutput("diff_bias", op.getBiasGrad());
  return builder.replace<dnnl::ConvolutionBackwardWeightsOp>();
}

/// oneDNN wants each operand of a matmul to have the result's rank.
static SizeVector extendShape(ArrayRef<Size> shape, size_t rank) {
  SizeVector dims(rank - shape.size(), 1);
  llvm::append_range(dims, shape);
  return dims;
}

/// Looks through broadcasts of the batch that only a run decides, as oneDNN
/// repeats a batch of 1 itself.
static void skipBroadcasts(Value &lhs, Value &rhs, ArrayRef<Size> result,
                           SizeAnalysis &sizes) {
  auto skip = [&](Value operand) {
    auto broadcast = operand.getDefiningOp<BroadcastOp>();
    if (!broadcast || broadcast.getType().hasStaticShape())
      return operand;
    SizeVector from = sizes.getShape(broadcast.getInput());
    SizeVector to = sizes.getShape(operand);
    bool keepsMatrix = ArrayRef(from).take_back(2) == ArrayRef(to).take_back(2);
    return keepsMatrix && !llvm::is_contained(from, 0)
               ? Value(broadcast.getInput())
               : operand;
  };
  for (auto [own, left, right] :
       llvm::zip(result.drop_back(2),
                 extendShape(sizes.getShape(skip(lhs)), result.size()),
                 extendShape(sizes.getShape(skip(rhs)), result.size())))
    if (own != left && own != right && own != Size::broadcast(left, right) &&
        own != Size::broadcast(right, left))
      return;
  lhs = skip(lhs);
  rhs = skip(rhs);
}

template <typename Op>
static LogicalResult convertMatmul(Op op, PatternRewriter &rewriter,
                                   const Context &context) {
  if (!hasSupportedPostOps(op))
    return rewriter.notifyMatchFailure(op, "oneDNN does not take its post-ops");
  if (succeeded(to_dnnl::splitOffNaNDroppers(op, rewriter)))
    return success();
  SizeAnalysis &sizes = context.sizes;
  SizeVector shape = sizes.getShape(op);
  auto getView = [&](ArrayRef<Size> own, bool transposed) {
    View view = View::getPlain(extendShape(own, shape.size()));
    return transposed ? view.swapDims(shape.size() - 2) : view;
  };
  Value lhs = op.getLhs(), rhs = op.getRhs();
  skipBroadcasts(lhs, rhs, shape, sizes);
  PrimitiveBuilder builder(rewriter, sizes, op);
  View src = getView(sizes.getShape(lhs), op.getTransposeLhs());
  if (context.roundsOperands(op))
    lhs = roundToBFloat16(lhs, op, rewriter, sizes);
  builder.addInput("src", lhs, src)
      .addInput("weights", rhs,
                getView(sizes.getShape(rhs), op.getTransposeRhs()));
  builder.addEpilogue(getView(shape.back(), /*transposed=*/false),
                      View::getPlain);
  return builder.replace<dnnl::MatmulOp>();
}

void nn::to_dnnl::populateWeightedPatterns(RewritePatternSet &patterns,
                                           const Context &context) {
  addConversion<ConvOp>(patterns, context, convertConv<ConvOp>);
  addConversion<FusedConvOp>(patterns, context, convertConv<FusedConvOp>);
  addConversion<ConvTransposeOp>(patterns, context, convertConvTranspose);
  addConversion<ConvInputGradOp>(patterns, context, convertConvInputGrad);
  addConversion<ConvFilterGradOp>(patterns, context, convertConvFilterGrad);
  addConversion<MatmulOp>(patterns, context, convertMatmul<MatmulOp>);
  addConversion<FusedMatmulOp>(patterns, context, convertMatmul<FusedMatmulOp>);
}

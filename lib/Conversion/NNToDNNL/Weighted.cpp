//===- Weighted.cpp - Convolutions and matmuls ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/NNToDNNL/Patterns.h"
#include "Dialect/NN/Inference.h"
#include "Target/CPU/Blocking.h"

using namespace mlir;
using namespace mlir::nn;

template <typename Op>
static bool hasSupportedPostOps(Op op) {
  if constexpr (llvm::is_one_of<Op, FusedConvOp, FusedMatmulOp>::value)
    return op.getPostOps().size() <= kMaxPostOps &&
           llvm::all_of(op.getPostOps().template getAsRange<ScalarFnAttr>(),
                        getPostOp);
  return true;
}

template <typename Op>
static LogicalResult convertConv(Op op, PatternRewriter &rewriter) {
  if (!hasSupportedPostOps(op))
    return rewriter.notifyMatchFailure(op, "oneDNN does not take its post-ops");
  if (succeeded(to_dnnl::splitOffNaNDroppers(op, rewriter)))
    return success();
  auto getView = [&](Value value) {
    View view = View::getImage(value, op.getDataFormat());
    // A post-operand that broadcasts is read as it is.
    view.isImage &= value.getType() == op.getType();
    return view;
  };
  View input = View::getImage(op.getInput(), op.getDataFormat());
  input.isImage &= !staysPlain(op.getInputMutable(), getBlock(op));
  PrimitiveBuilder builder(rewriter, op);
  builder.addInput("src", op.getInput(), input)
      .addInput("weights", op.getFilter(),
                View::getFilter(op.getFilter(), op.getGroups()))
      .setWindow(Window::getForConv(op));
  builder.addEpilogue(
      View::getPlain(getTensorType(op.getFilter()).getShape().front()),
      getView);
  return builder.replace<dnnl::ConvolutionOp>();
}

static LogicalResult convertConvTranspose(ConvTransposeOp op,
                                          PatternRewriter &rewriter) {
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
  return PrimitiveBuilder(rewriter, op)
      .addInput("src", op.getInput(), View::getImage(op.getInput(), format))
      .addInput("weights", op.getFilter(),
                View::getFilter(op.getFilter(), groups).swapDims(groups > 1))
      .addOutput("dst", op, View::getImage(op, format))
      .setWindow(window)
      .replace<dnnl::DeconvolutionOp>();
}

static LogicalResult convertConvInputGrad(ConvInputGradOp op,
                                          PatternRewriter &rewriter) {
  DataFormat format = op.getDataFormat();
  return PrimitiveBuilder(rewriter, op)
      .addInput("diff_dst", op.getGrad(), View::getImage(op.getGrad(), format))
      .addInput("weights", op.getFilter(),
                View::getFilter(op.getFilter(), op.getGroups()))
      .addOutput("diff_src", op, View::getImage(op, format))
      .setWindow(Window::getForConv(op))
      .replace<dnnl::ConvolutionBackwardDataOp>();
}

static LogicalResult convertConvFilterGrad(ConvFilterGradOp op,
                                           PatternRewriter &rewriter) {
  DataFormat format = op.getDataFormat();
  PrimitiveBuilder builder(rewriter, op);
  builder.addInput("src", op.getInput(), View::getImage(op.getInput(), format))
      .addInput("diff_dst", op.getGrad(), View::getImage(op.getGrad(), format))
      .addOutput("diff_weights", op.getOutput(),
                 View::getFilter(op.getOutput(), op.getGroups()))
      .setWindow(Window::get(op, op.getKernel()));
  if (op.getWithBias())
    builder.addOutput("diff_bias", op.getBiasGrad());
  return builder.replace<dnnl::ConvolutionBackwardWeightsOp>();
}

template <typename Op>
static LogicalResult convertMatmul(Op op, PatternRewriter &rewriter) {
  if (!hasSupportedPostOps(op))
    return rewriter.notifyMatchFailure(op, "oneDNN does not take its post-ops");
  if (succeeded(to_dnnl::splitOffNaNDroppers(op, rewriter)))
    return success();
  ArrayRef<int64_t> shape = getTensorType(op.getOutput()).getShape();
  // oneDNN wants every operand to have the result's rank.
  auto getView = [&](ArrayRef<int64_t> own, bool transposed) {
    SmallVector<int64_t> dims(shape.size() - own.size(), 1);
    llvm::append_range(dims, own);
    View view = View::getPlain(dims);
    return transposed ? view.swapDims(dims.size() - 2) : view;
  };
  PrimitiveBuilder builder(rewriter, op);
  builder
      .addInput("src", op.getLhs(),
                getView(op.getLhs().getType().getShape(), op.getTransposeLhs()))
      .addInput(
          "weights", op.getRhs(),
          getView(op.getRhs().getType().getShape(), op.getTransposeRhs()));
  builder.addEpilogue(getView(shape.take_back(), /*transposed=*/false),
                      [](Value value) { return View::getPlain(value); });
  return builder.replace<dnnl::MatmulOp>();
}

void nn::to_dnnl::populateWeightedPatterns(RewritePatternSet &patterns) {
  addConversion<ConvOp>(patterns, convertConv<ConvOp>);
  addConversion<FusedConvOp>(patterns, convertConv<FusedConvOp>);
  addConversion<ConvTransposeOp>(patterns, convertConvTranspose);
  addConversion<ConvInputGradOp>(patterns, convertConvInputGrad);
  addConversion<ConvFilterGradOp>(patterns, convertConvFilterGrad);
  addConversion<MatmulOp>(patterns, convertMatmul<MatmulOp>);
  addConversion<FusedMatmulOp>(patterns, convertMatmul<FusedMatmulOp>);
}

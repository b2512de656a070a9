//===- Native.cpp - Products and chains on native kernels -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A native kernel sees every tensor as images with channels last, whatever its
// rank. So a matmul with constant weights is a pointwise convolution.
//
//===----------------------------------------------------------------------===//

#include "Conversion/NNToDNNL/Padding.h"
#include "Conversion/NNToDNNL/Patterns.h"
#include "Dialect/NN/Inference.h"
#include "Target/CPU/FusionGain.h"
#include "Target/CPU/NativeKernels.h"
#include "Target/CPU/Steps.h"

using namespace mlir;
using namespace mlir::nn;
using to_dnnl::Context;

/// The narrowest vector worth filling, in floats.
static constexpr int64_t kVector = 8;

void to_dnnl::addNativeEpilogue(PrimitiveBuilder &builder, ArrayRef<Size> full,
                                bool mayOverwrite) {
  builder.addEpilogue(
      View::getPlain(full.back()),
      [&](ArrayRef<Size> shape) { return View::getRows(shape, full.size()); },
      /*summable=*/mayOverwrite ? 1 : 0);
}

/// If `input` has few channels and is a transpose from NCHW, makes the direct
/// convolution read the NCHW tensor instead. That saves the transpose, because
/// the kernel copies its input anyway to pad it.
static void addSource(PrimitiveBuilder &builder, Value input, const View &view,
                      bool takesPlanes) {
  auto reorder = input.getDefiningOp<dnnl::ReorderOp>();
  auto getOrder = [&](StringRef role) {
    return cast<dnnl::PrimitiveOpInterface>(*reorder).getView(role).getOrder();
  };
  if (takesPlanes && view.dims[1].isAtMost(kMaxPlanes) && reorder &&
      reorder->hasOneUse() && getOrder("src") == "adbc" &&
      getOrder("dst") == "abcd")
    builder.addInput("src", reorder.getInputs().front(),
                     View::getPlain(view.dims));
  else
    builder.addInput("src", input, view);
}

/// The runtime has the last word, since it knows the number of threads.
static void offerStrassen(PrimitiveBuilder &builder, Operation *op,
                          const Context &context) {
  if (context.policy.asksTarget && !context.isStrict &&
      !llvm::is_contained(context.policy.disabled, "strassen") &&
      suitsStrassen(op))
    builder.set("tile", DenseI64ArrayAttr::get(op->getContext(), kStrassen));
}

template <typename Op>
static LogicalResult convertNativeConv(Op op, PatternRewriter &rewriter,
                                       const Context &context) {
  std::optional<Tile> tile = getTile(op);
  if (!tile || !context.policy.allows<native::ConvolutionOp>() ||
      context.roundsOperands(op) || op.getDataFormat() != DataFormat::NHWC ||
      !llvm::is_contained(getNativeTiles(op, /*allowsWinograd=*/true), *tile))
    return failure();

  Window window = Window::getForConv(op);
  auto [input, pads] = PaddedImage::getForConv(op, context.sizes);
  auto groups = static_cast<int64_t>(op.getGroups());
  View filter = View::getFilter(context.sizes.getShape(op.getFilter()), groups);
  if (window.getRank() == 1) {
    filter.dims.insert(filter.dims.end() - 1, 1);
    filter = View::getPlain(filter.dims);
    window = Window({1, window.kernel[0]}, {{1, window.strides[0]}},
                    {{1, window.dilations[0]}}, std::nullopt);
    pads = {0, pads[0], 0, pads[1]};
  }
  bool isDepthwise = groups > 1 && filter.dims[1] == 1 && filter.dims[2] == 1;
  PrimitiveBuilder builder(rewriter, context.sizes, op);
  View src = View::getRows(context.sizes.getShape(input));
  src.dims[1] = op.getFilter().getType().getDimSize(1) * groups;
  addSource(builder, input, src, tile == kDirect && !isDepthwise);
  builder.addInput("weights", op.getFilter(), filter).setWindow(window, pads);
  if (tile != kDirect)
    builder.set("tile", rewriter.getDenseI64ArrayAttr(*tile));
  else if (input == op.getInput())
    offerStrassen(builder, op, context);
  to_dnnl::addNativeEpilogue(builder, context.sizes.getShape(op),
                             /*mayOverwrite=*/!isDepthwise);
  return builder.replace<native::ConvolutionOp>();
}

template <typename Op>
static LogicalResult convertNativeMatmul(Op op, PatternRewriter &rewriter,
                                         const Context &context) {
  std::optional<Tile> tile = getTile(op);
  if (!tile && context.policy.considers<native::ConvolutionOp>())
    if (std::optional<Kernel> kernel =
            context.policy.target.chooseKernel(op, DataFormat::NHWC))
      tile = kernel->tile;
  if (!tile || !context.policy.allows<native::ConvolutionOp>() ||
      context.roundsOperands(op) ||
      !llvm::is_contained(getNativeTiles(op, /*allowsWinograd=*/false), *tile))
    return failure();
  SizeVector shape = context.sizes.getShape(op);
  // The rows must be as long as the weights say, even if that is not proved.
  SizeVector lhs = shape;
  lhs.back() =
      context.sizes.getShape(op.getRhs()).end()[op.getTransposeRhs() ? -1 : -2];
  View weights{{shape.back(), lhs.back(), 1, 1},
               op.getTransposeRhs() ? "abcd" : "bacd"};
  PrimitiveBuilder builder(rewriter, context.sizes, op);
  builder.addInput("src", op.getLhs(), View::getRows(lhs))
      .addInput("weights", op.getRhs(), weights)
      .setWindow(Window({1, 1}, std::nullopt, std::nullopt, std::nullopt));
  offerStrassen(builder, op, context);
  to_dnnl::addNativeEpilogue(builder, shape, /*mayOverwrite=*/true);
  return builder.replace<native::ConvolutionOp>();
}

namespace {
struct MapStep {
  Operation *op;
  ScalarFnAttr function;
  Value operand;
};
} // namespace

/// Describes `op` as a function of `value`, whose shape it must keep.
static std::optional<MapStep> matchStep(Operation *op, Value value) {
  if (!isa<ElementwiseOpInterface, BiasAddOp>(op) || !hasF32Types(op) ||
      to_dnnl::isBetweenIntegers(op) || getBlock(op) ||
      op->getResult(0).getType() != value.getType())
    return std::nullopt;
  RankedTensorType type = getTensorType(value);
  int64_t last = type.getRank() - 1;
  if (last < 1)
    return std::nullopt;
  if (auto biasAdd = dyn_cast<BiasAddOp>(op)) {
    if (getChannelDim(biasAdd.getDataFormat(), type.getRank()) != last)
      return std::nullopt;
    return MapStep{op, ScalarFnAttr::get(op->getContext(), ScalarKind::Add, {}),
                   biasAdd.getBias()};
  }
  MapStep step{op, cast<ElementwiseOpInterface>(op).getScalarFn(), Value()};
  // The other binary functions of native chains are commutative.
  if (isa<DivOp>(op) && op->getOperand(0) != value)
    return std::nullopt;
  if (step.function.isBinary())
    step.operand = op->getOperand(op->getOperand(0) == value ? 1 : 0);
  if (!isNativeStep(step.function) ||
      (step.operand && !isNativeOperand(step.operand, type, last)))
    return std::nullopt;
  return step;
}

/// Returns whether `value`'s rows are long enough to fill vectors, and short
/// enough for threads to divide the work by rows, and the target agrees.
static bool hasUsefulRows(Value value, const Context &context) {
  constexpr int64_t kMaxRow = 1 << 14;
  SizeVector shape = context.sizes.getShape(value);
  int64_t row = context.sizes.getTypical(shape.back());
  return row >= kVector && row <= kMaxRow &&
         (row % kVector == 0 || row >= 4 * kVector) &&
         context.choosesNative(RowPass::Map,
                               Size::product(ArrayRef(shape).drop_back()),
                               shape.back());
}

namespace {
class ConvertToNativeMap : public RewritePattern {
public:
  ConvertToNativeMap(MLIRContext *mlirContext, const Context &context,
                     PatternBenefit benefit)
      : RewritePattern(MatchAnyOpTypeTag(), benefit, mlirContext),
        context(context) {}

  LogicalResult matchAndRewrite(Operation *op,
                                PatternRewriter &rewriter) const override {
    for (Value input : op->getOperands())
      if (std::optional<MapStep> head = matchStep(op, input);
          head && hasUsefulRows(input, context.at(op)) &&
          !findLoopAdvantage(op, context.at(op).sizes))
        return convert(input, *head, rewriter);
    return failure();
  }

private:
  LogicalResult convert(Value input, const MapStep &head,
                        PatternRewriter &rewriter) const {
    SizeAnalysis &sizes = context.at(head.op).sizes;
    SmallVector<MapStep> chain = {head};
    while (chain.size() < kMaxPostOps && chain.back().op->hasOneUse()) {
      Operation *user = *chain.back().op->user_begin();
      std::optional<MapStep> step =
          matchStep(user, chain.back().op->getResult(0));
      if (!step || user->getBlock() != head.op->getBlock())
        break;
      chain.push_back(*step);
    }
    PrimitiveBuilder builder(
        rewriter, sizes, llvm::map_to_vector(chain, std::mem_fn(&MapStep::op)));
    SizeVector full = sizes.getShape(input);
    builder.addInput("src", input, View::getRows(full));
    for (const MapStep &step : chain)
      builder.addPostOp(
          getPostOp(step.function), step.operand,
          step.operand
              ? View::getRows(getShapeWithin(step.operand, full), full.size())
              : View());
    return builder.addOutput("dst", input, View::getRows(full))
        .replace<native::MapOp>();
  }

  const Context &context;
};
} // namespace

void nn::to_dnnl::populateNativePatterns(RewritePatternSet &patterns,
                                         const Context &context) {
  // These patterns are tried before oneDNN's for the same ops. Whatever they
  // decline goes to those, so they need not give reasons.
  PatternBenefit benefit = 2;
  addConversion<ConvOp>(patterns, context, convertNativeConv, benefit);
  addConversion<FusedConvOp>(patterns, context, convertNativeConv, benefit);
  addConversion<MatmulOp>(patterns, context, convertNativeMatmul, benefit);
  addConversion<FusedMatmulOp>(patterns, context, convertNativeMatmul, benefit);
  if (context.policy.considers<native::MapOp>())
    patterns.add<ConvertToNativeMap>(patterns.getContext(), context, benefit);
}

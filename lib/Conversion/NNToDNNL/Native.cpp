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

#include "Conversion/NNToDNNL/Patterns.h"
#include "Dialect/NN/Inference.h"
#include "Target/CPU/FusionGain.h"
#include "Target/CPU/NativeKernels.h"
#include "Target/CPU/Steps.h"

using namespace mlir;
using namespace mlir::nn;
using to_dnnl::NativePolicy;

/// The narrowest vector worth filling, in floats.
static constexpr int64_t kVector = 8;

/// `mayOverwrite` says whether the kernel can sum into its destination, which
/// it must do first.
static void addEpilogue(PrimitiveBuilder &builder, RankedTensorType type,
                        bool mayOverwrite) {
  builder.addEpilogue(
      View::getPlain(type.getShape().take_back()),
      [&](Value value) { return View::getRows(value, type.getRank()); },
      /*summable=*/mayOverwrite ? 1 : 0);
}

/// If `input` has few channels and is a transpose from NCHW, makes the direct
/// convolution read the NCHW tensor instead. That saves the transpose, because
/// the kernel copies its input anyway to pad it.
static void addSource(PrimitiveBuilder &builder, Value input,
                      bool takesPlanes) {
  View view = View::getRows(input);
  auto reorder = input.getDefiningOp<dnnl::ReorderOp>();
  if (takesPlanes && view.dims[1] <= kMaxPlanes && reorder &&
      reorder->hasOneUse() &&
      View::get(reorder.getInputViews()[0]).order == "adbc" &&
      View::get(reorder.getOutputViews()[0]).order == "abcd" &&
      !View::get(reorder.getOutputViews()[0]).block)
    builder.addInput("src", reorder.getInputs().front(),
                     View::getPlain(view.dims));
  else
    builder.addInput("src", input, view);
}

template <typename Op>
static LogicalResult convertNativeConv(Op op, PatternRewriter &rewriter,
                                       const NativePolicy &policy) {
  std::optional<Tile> tile = getTile(op);
  if (!tile || !policy.allows<native::ConvolutionOp>() ||
      op.getDataFormat() != DataFormat::NHWC ||
      !llvm::is_contained(getNativeTiles(op, /*allowsWinograd=*/true), *tile))
    return failure();

  Window window = Window::getForConv(op);
  auto groups = static_cast<int64_t>(op.getGroups());
  View filter = View::getFilter(op.getFilter(), groups);
  if (window.getRank() == 1) {
    filter.dims.insert(filter.dims.end() - 1, 1);
    filter = View::getPlain(filter.dims);
    window = Window({1, window.kernel[0]}, {{1, window.strides[0]}},
                    {{1, window.dilations[0]}},
                    {{0, window.pads[0], 0, window.pads[1]}});
  }
  bool isDepthwise = groups > 1 && filter.dims[1] == 1 && filter.dims[2] == 1;
  PrimitiveBuilder builder(rewriter, op);
  addSource(builder, op.getInput(), tile == kDirect && !isDepthwise);
  builder.addInput("weights", op.getFilter(), filter).setWindow(window);
  if (tile != kDirect)
    builder.set("tile", rewriter.getDenseI64ArrayAttr(*tile));
  addEpilogue(builder, op.getType(), /*mayOverwrite=*/!isDepthwise);
  return builder.replace<native::ConvolutionOp>();
}

template <typename Op>
static LogicalResult convertNativeMatmul(Op op, PatternRewriter &rewriter,
                                         const NativePolicy &policy) {
  std::optional<Tile> tile = getTile(op);
  if (!tile && policy.considers<native::ConvolutionOp>())
    if (std::optional<Kernel> kernel =
            policy.target.chooseKernel(op, DataFormat::NHWC))
      tile = kernel->tile;
  if (!tile || !policy.allows<native::ConvolutionOp>() ||
      !llvm::is_contained(getNativeTiles(op, /*allowsWinograd=*/false), *tile))
    return failure();
  ArrayRef<int64_t> shape = op.getType().getShape();
  ArrayRef<int64_t> lhs = op.getLhs().getType().getShape();
  View weights{{shape.back(), lhs.back(), 1, 1},
               op.getTransposeRhs() ? "abcd" : "bacd"};
  PrimitiveBuilder builder(rewriter, op);
  builder.addInput("src", op.getLhs(), View::getRows(op.getLhs()))
      .addInput("weights", op.getRhs(), weights)
      .setWindow(Window({1, 1}, std::nullopt, std::nullopt, std::nullopt));
  addEpilogue(builder, op.getType(), /*mayOverwrite=*/true);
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
      getBlock(op) || op->getResult(0).getType() != value.getType())
    return std::nullopt;
  RankedTensorType type = getTensorType(value);
  int64_t last = type.getRank() - 1;
  if (auto biasAdd = dyn_cast<BiasAddOp>(op)) {
    if (getChannelDim(biasAdd.getDataFormat(), type.getRank()) != last)
      return std::nullopt;
    return MapStep{op, ScalarFnAttr::get(op->getContext(), ScalarKind::Add, {}),
                   biasAdd.getBias()};
  }
  MapStep step{op, cast<ElementwiseOpInterface>(op).getScalarFn(), Value()};
  // The binary functions of native chains are all commutative, so `value` may
  // be either operand.
  if (step.function.isBinary())
    step.operand = op->getOperand(op->getOperand(0) == value ? 1 : 0);
  if (!isNativeStep(step.function) ||
      (step.operand && !isNativeOperand(step.operand, type, last)))
    return std::nullopt;
  return step;
}

/// Returns whether `type`'s rows are long enough to fill vectors, and short
/// enough for threads to divide the work by rows, and the target agrees.
static bool hasUsefulRows(Type type, const Target &target) {
  constexpr int64_t kMaxRow = 1 << 14;
  auto tensor = dyn_cast<RankedTensorType>(type);
  int64_t row = tensor && tensor.getRank() > 1 ? tensor.getShape().back() : 0;
  return row >= kVector && row <= kMaxRow &&
         (row % kVector == 0 || row >= 4 * kVector) &&
         tensor.hasStaticShape() &&
         target.choosesNative(
             {RowPass::Map, tensor.getNumElements() / row, row});
}

namespace {
class ConvertToNativeMap : public RewritePattern {
public:
  ConvertToNativeMap(MLIRContext *context, const Target &target,
                     PatternBenefit benefit)
      : RewritePattern(MatchAnyOpTypeTag(), benefit, context), target(target) {}

  LogicalResult matchAndRewrite(Operation *op,
                                PatternRewriter &rewriter) const override {
    for (Value input : op->getOperands())
      if (std::optional<MapStep> head = hasUsefulRows(input.getType(), target)
                                            ? matchStep(op, input)
                                            : std::nullopt)
        return convert(input, *head, rewriter);
    return failure();
  }

private:
  static LogicalResult convert(Value input, const MapStep &head,
                               PatternRewriter &rewriter) {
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
        rewriter, llvm::map_to_vector(chain, std::mem_fn(&MapStep::op)));
    builder.addInput("src", input, View::getRows(input));
    int64_t rank = getTensorType(input).getRank();
    for (const MapStep &step : chain)
      builder.addPostOp(getPostOp(step.function), step.operand,
                        step.operand ? View::getRows(step.operand, rank)
                                     : View());
    return builder.addOutput("dst", input, View::getRows(input))
        .replace<native::MapOp>();
  }

  const Target &target;
};
} // namespace

void nn::to_dnnl::populateNativePatterns(RewritePatternSet &patterns,
                                         const NativePolicy &policy) {
  // These patterns are tried before oneDNN's for the same ops. Whatever they
  // decline goes to those, so they need not give reasons.
  PatternBenefit benefit = 2;
  addConversion<ConvOp>(patterns, policy, convertNativeConv, benefit);
  addConversion<FusedConvOp>(patterns, policy, convertNativeConv, benefit);
  addConversion<MatmulOp>(patterns, policy, convertNativeMatmul, benefit);
  addConversion<FusedMatmulOp>(patterns, policy, convertNativeMatmul, benefit);
  if (policy.considers<native::MapOp>())
    patterns.add<ConvertToNativeMap>(patterns.getContext(), policy.target,
                                     benefit);
}

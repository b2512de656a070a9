//===- Movement.cpp - Moves integers, not floats --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// A dequantisation moves down past the ops that only select elements, and a
// quantisation moves up. They then cancel, or reach a layer that takes them in.

#include "Dialect/NN/ConstantData.h"
#include "Dialect/NN/Inference.h"
#include "Dialect/NN/Quantization.h"
#include "Dialect/NN/Window.h"
#include "Transforms/Quantization/Patterns.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::nn;

bool nn::onlySelects(Operation *op) {
  // A dilated window may miss the image, and then has no element.
  if (auto pool = dyn_cast<MaxPoolOp>(op))
    return llvm::all_of(Window::getForPool(pool).dilations,
                        [](int64_t step) { return step == 1; });
  if (auto resize = dyn_cast<ResizeOp>(op))
    return resize.getInterpolation() != Interpolation::Linear;
  return isa<BroadcastOp, GatherOp, IdentityOp, ReshapeOp, SliceOp, SplitOp,
             TransposeOp>(op);
}

/// Copies `op` for `inputs` in place of its first operands. Its results get
/// their element type.
static Operation *cloneFor(RewriterBase &rewriter, Operation *op,
                           ValueRange inputs) {
  OperationState state(op->getLoc(), op->getName());
  state.addOperands(inputs);
  state.addOperands(op->getOperands().drop_front(inputs.size()));
  state.addAttributes(op->getAttrs());
  for (Value result : op->getResults())
    state.addTypes(
        getTensorType(result).clone(getElementTypeOrSelf(inputs.front())));
  return rewriter.create(state);
}

static bool isPacked(Value value) {
  if (auto reshape = value.getDefiningOp<ReshapeOp>())
    value = reshape.getInput();
  return value.getDefiningOp<UnpackOp>();
}

namespace {
struct SinkDequantize : ExplainedPattern<Operation *> {
  using ExplainedPattern::ExplainedPattern;

  LogicalResult rewrite(Operation *op,
                        PatternRewriter &rewriter) const override {
    auto source = onlySelects(op)
                      ? op->getOperand(0).getDefiningOp<DequantizeOp>()
                      : DequantizeOp();
    if (!source || source.getBlock() || isPacked(source.getInput()))
      return failure();
    auto transpose = dyn_cast<TransposeOp>(op);
    Obstacle obstacle = checkSamePlace(source, op);
    if (source.getAxis() && !transpose)
      obstacle = "its scale varies";
    else if (isa<MaxPoolOp>(op) && !UniformScale::match(source))
      obstacle = "its scale is not known to be positive";
    if (obstacle)
      return explainer.decline(
          op, describeMiss(source, "moved past", op, *obstacle));

    SmallVector<Value> results;
    buildInPlaceOf(rewriter, op, [&] {
      for (Value moved :
           cloneFor(rewriter, op, source.getInput())->getResults()) {
        auto copy = cast<DequantizeOp>(rewriter.clone(*source));
        copy.getInputMutable().set(moved);
        copy.getOutput().setType(
            getTensorType(moved).clone(source.getType().getElementType()));
        if (transpose)
          copy.foldPermutation(transpose.getPermutation());
        results.push_back(copy);
      }
    });
    rewriter.replaceOp(op, results);
    explainer.count("ops moved onto integers");
    return success();
  }
};

struct HoistQuantize : ExplainedPattern<QuantizeOp> {
  using ExplainedPattern::ExplainedPattern;

  LogicalResult rewrite(QuantizeOp op,
                        PatternRewriter &rewriter) const override {
    Operation *source = op.getInput().getDefiningOp();
    // The others may leave out most of their operand's elements.
    if (!isa_and_present<ConcatOp, MaxPoolOp, ReshapeOp, ResizeOp, TransposeOp>(
            source) ||
        !(isa<ConcatOp>(source) || onlySelects(source)) ||
        op.getType().getShape() != op.getInput().getType().getShape())
      return failure();
    if (Obstacle obstacle = UniformScale::match(op)
                                ? checkMergeable(source, op)
                                : "its scale is not one positive constant")
      return explainer.decline(
          op, describeMiss(op, "moved in front of", source, *obstacle));

    replaceChain(rewriter, {source, op}, [&](Location) {
      SmallVector<Value> inputs;
      for (Value input : source->getOperands().take_front(
               isa<ConcatOp>(source) ? source->getNumOperands() : 1)) {
        auto copy = cast<QuantizeOp>(rewriter.clone(*op));
        copy.getInputMutable().set(input);
        copy.getOutput().setType(getTensorType(input).clone(op.getTo()));
        inputs.push_back(copy);
      }
      return cloneFor(rewriter, source, inputs)->getResult(0);
    });
    explainer.count("ops moved onto integers");
    return success();
  }
};

/// Removes `quantize(dequantize(x))`, and the inner pair of
/// `quantize(clip(dequantize(quantize(x))))`, if all have one scale.
struct CancelRounding : ExplainedPattern<QuantizeOp> {
  using ExplainedPattern::ExplainedPattern;

  LogicalResult rewrite(QuantizeOp op,
                        PatternRewriter &rewriter) const override {
    Operation *clip = op.getInput().getDefiningOp();
    if (!isa_and_present<ClipOp, ReluOp>(clip) || !clip->hasOneUse())
      clip = nullptr;
    auto source =
        (clip ? clip : op)->getOperand(0).getDefiningOp<DequantizeOp>();
    std::optional<UniformScale> scale = UniformScale::match(op);
    // f32 does not hold every i32.
    if (!source || !scale || !(scale == UniformScale::match(source)) ||
        scale->element.isInteger(32))
      return failure();

    if (!clip) {
      forwardValue(rewriter, op, source.getInput());
      rewriter.eraseOp(op);
    } else if (auto first = source.getInput().getDefiningOp<QuantizeOp>();
               scale == UniformScale::match(first) && first->hasOneUse() &&
               source->hasOneUse() &&
               first.getInput().getType() == source.getType()) {
      rewriter.replaceOp(source, first.getInput());
    } else {
      return failure();
    }
    explainer.count("needless roundings removed");
    return success();
  }
};
} // namespace

void nn::populateQuantizedMovementPatterns(RewritePatternSet &patterns,
                                           Explainer &explainer) {
  patterns.add<CancelRounding, HoistQuantize, SinkDequantize>(
      patterns.getContext(), explainer);
}

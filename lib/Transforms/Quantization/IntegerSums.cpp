//===- IntegerSums.cpp - Scales go into the layer -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// Dynamic quantisation multiplies bytes into sums of i32, casts those to f32,
// and multiplies them by the product of both scales. The same layer on
// dequantised operands can take a bias and post-ops.

#include "Dialect/NN/Builders.h"
#include "Dialect/NN/ConstantData.h"
#include "Dialect/NN/Inference.h"
#include "Target/CPU/IntegerLayer.h"
#include "Transforms/Quantization/Patterns.h"
#include "Transforms/Simplify/Broadcast.h"

#include "mlir/Dialect/Utils/StructuredOpsUtils.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::nn;

/// Returns what a cast with one use converts, if that has the type `element`.
static Value findCastFrom(Value value, Type element) {
  auto cast = value ? value.getDefiningOp<CastOp>() : CastOp();
  return cast && cast->hasOneUse() &&
                 getElementTypeOrSelf(cast.getInput()) == element
             ? cast.getInput()
             : Value();
}

static bool hasOneElement(Value value) {
  return llvm::all_of(getTensorType(value).getShape(),
                      [](int64_t size) { return size == 1; });
}

/// Returns whether `value` has only integers of at most 9 bits, as a difference
/// of two bytes does.
static bool holdsSmallIntegers(Value value) {
  while (isa_and_present<BroadcastOp, PadOp>(value.getDefiningOp())) {
    auto pad = value.getDefiningOp<PadOp>();
    if (pad && pad.getValueAttr() &&
        !cast<FloatAttr>(pad.getValueAttr()).getValue().isZero())
      return false;
    value = value.getDefiningOp()->getOperand(0);
  }
  auto op = value.getDefiningOp<DequantizeOp>();
  std::optional<ConstantData> scale =
      op ? ConstantData::match(op.getScale()) : std::nullopt;
  return scale && scale->size() == 1 && scale->getFloat(0) == 1 &&
         getElementTypeOrSelf(op.getInput()).isInteger(8);
}

namespace {
/// The scales that go to the operands of a layer. Either may be null.
struct OperandScales {
  /// Returns false, and changes nothing, if `factor` fits neither.
  bool add(Value factor, const IntegerLayer &layer);

  Value input = {}, weights = {};
};
} // namespace

bool OperandScales::add(Value factor, const IntegerLayer &layer) {
  Value result = layer.op->getResult(0);
  int64_t rank = getTensorType(result).getRank(), channelDim = rank - 1;
  if (auto conv = dyn_cast<ConvOp>(layer.op))
    channelDim = getChannelDim(conv.getDataFormat(), rank);
  DequantizeOp filter = layer.weights;
  if (filter && !weights && ConstantData::match(factor) &&
      (hasOneElement(factor) ||
       (!layer.check() && isPerChannel(result, factor, channelDim)))) {
    weights = factor;
    return true;
  }
  if (input || !hasOneElement(factor) || !layer.input)
    return false;
  input = factor;
  return true;
}

/// Gives in f32, and times `scale` if there is one, what `operand` is in f64. A
/// scale that is a vector lies along `axis`.
static Value rescale(RewriterBase &rewriter, Value operand, Value scale,
                     int64_t axis = 0) {
  Location loc = operand.getLoc();
  Type f32 = rewriter.getF32Type();
  if (auto pad = operand.getDefiningOp<PadOp>()) {
    Value inner = rescale(rewriter, pad.getInput(), scale, axis);
    auto copy = cast<PadOp>(rewriter.clone(*pad));
    copy->setOperand(0, inner);
    if (pad.getValueAttr())
      copy.setValueAttr(rewriter.getF32FloatAttr(0));
    copy->getResult(0).setType(getTensorType(operand).clone(f32));
    return copy->getResult(0);
  }
  auto op = operand.getDefiningOp<DequantizeOp>();
  if (!op)
    return CastOp::create(rewriter, loc, operand, f32);
  IntegerAttr axisAttr = op.getAxisAttr();
  if (!scale) {
    scale = createFloats(rewriter, loc, RankedTensorType::get({}, f32), 1);
  } else if (!hasOneElement(scale)) {
    scale = createVector(rewriter, loc, scale);
    axisAttr = rewriter.getI64IntegerAttr(axis);
  } else if (getTensorType(scale).getRank() > 0) {
    scale = createUnitReshape(rewriter, loc, scale, {});
  }
  return DequantizeOp::create(rewriter, loc, op.getInput(), scale,
                              op.getZeroPoint(), axisAttr, op.getBlockAttr());
}

namespace {
struct ScaleIntegerSums : ExplainedPattern<MulOp> {
  using ExplainedPattern::ExplainedPattern;

  LogicalResult rewrite(MulOp op, PatternRewriter &rewriter) const override {
    if (!op.getType().getElementType().isF32())
      return failure();
    for (Value floats : op->getOperands()) {
      Value sums = findCastFrom(floats, rewriter.getI32Type());
      Value wide = findCastFrom(sums, rewriter.getI64Type());
      Value exact = findCastFrom(wide, rewriter.getF64Type());
      Operation *product = exact ? exact.getDefiningOp() : nullptr;
      if (!isa_and_present<ConvOp, MatmulOp>(product) ||
          !llvm::all_of(product->getOperands(), holdsSmallIntegers))
        continue;
      if (Obstacle obstacle = product->hasOneUse()
                                  ? checkSamePlace(product, op)
                                  : "its sums have another use")
        return explainer.decline(
            op, describeMiss(product, "merged with", op, *obstacle));
      merge(rewriter, op, floats, product);
      explainer.count("integer sums merged with their scales");
      return success();
    }
    return failure();
  }

  static void merge(RewriterBase &rewriter, MulOp op, Value floats,
                    Operation *product) {
    IntegerLayer layer =
        IntegerLayer::match(product).value_or(IntegerLayer{product, {}, {}});
    Value rest = getOtherOperand(op, floats);
    OperandScales scales, split;
    auto both = rest.getDefiningOp<MulOp>();
    if (op.getType() == floats.getType()) {
      if (both && split.add(both.getRhs(), layer) &&
          split.add(both.getLhs(), layer))
        std::tie(scales, rest) = std::pair(split, Value());
      else if (scales.add(rest, layer))
        rest = {};
    }

    replaceChain(rewriter, {op}, [&](Location) -> Value {
      Value lhs = rescale(rewriter, product->getOperand(0), scales.input);
      Value rhs = rescale(rewriter, product->getOperand(1), scales.weights,
                          layer.getWeightAxis());
      Value result =
          clone(rewriter, product, floats.getType(), {lhs, rhs})->getResult(0);
      return rest ? MulOp::create(rewriter, op.getLoc(), result, rest) : result;
    });
  }
};
} // namespace

void nn::populateIntegerSumPatterns(RewritePatternSet &patterns,
                                    Explainer &explainer) {
  patterns.add<ScaleIntegerSums>(patterns.getContext(), explainer);
}

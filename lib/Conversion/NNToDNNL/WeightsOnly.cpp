//===- WeightsOnly.cpp - Converts floats times integers -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/NNToDNNL/Patterns.h"
#include "Dialect/NN/ConstantData.h"
#include "Dialect/NN/Quantization.h"
#include "Dialect/NN/Rounding.h"
#include "Target/CPU/NativeKernels.h"
#include "Target/CPU/QuantizedWeights.h"
#include "Target/CPU/Steps.h"

using namespace mlir;
using namespace mlir::nn;
using to_dnnl::Context;

/// Returns how many post-ops, from the first on, a native kernel can apply.
static size_t countNativePostOps(FusedMatmulOp op) {
  size_t count = 0;
  auto operand = op.getPostOperands().begin();
  for (auto fn : op.getPostOps().getAsRange<ScalarFnAttr>()) {
    if (count == kMaxPostOps || !isNativeStep(fn) ||
        (fn.isBinary() && !isNativeOperand(*operand++, op.getType(),
                                           op.getType().getRank() - 1)))
      break;
    ++count;
  }
  return count;
}

/// Gives a matmul its dequantised weights as a constant, which a kernel packs
/// once.
static LogicalResult expandWeights(Operation *op, PatternRewriter &rewriter) {
  auto scaling = op->getOperand(1).getDefiningOp<DequantizeOp>();
  ElementsAttr floats = scaling ? evaluateDequantize(scaling) : ElementsAttr();
  if (!floats || floats.getType() != scaling.getType())
    return failure();
  rewriter.setInsertionPoint(scaling);
  rewriter.replaceOpWithNewOp<ConstantOp>(scaling, floats);
  return success();
}

static void addQuantizedWeights(PrimitiveBuilder &builder, Builder &attributes,
                                QuantizedWeights weights) {
  DequantizeOp scaling = weights.scaling;
  int64_t block = std::min(scaling.getBlockAttr().getInt(),
                           scaling.getType().getDimSize(1));
  builder.addInput("weights", weights.bytes)
      .addInput("scales", scaling.getScale())
      .set("bits", attributes.getI64IntegerAttr(weights.bits))
      .set("block", attributes.getI64IntegerAttr(block));
  Value zeroPoint = scaling.getZeroPoint();
  if (zeroPoint && getTensorType(zeroPoint).getRank() > 0)
    builder.addInput("zero_points", zeroPoint);
  else if (zeroPoint)
    builder.set("zero_point",
                attributes.getI64IntegerAttr(
                    ConstantData::match(zeroPoint)->getInteger(0)));
}

template <typename Op>
static LogicalResult convertWeightsOnly(Op op, PatternRewriter &rewriter,
                                        const Context &context) {
  std::optional<QuantizedWeights> weights = QuantizedWeights::match(op);
  if (!weights || !context.policy.considers<native::DequantizingMatmulOp>() ||
      op.getTransposeLhs())
    return expandWeights(op, rewriter);
  if constexpr (std::is_same_v<Op, FusedMatmulOp>) {
    if (op.getBias() && !ConstantData::match(op.getBias()))
      return expandWeights(op, rewriter);
    if (size_t count = countNativePostOps(op); count < op.getPostOps().size()) {
      to_dnnl::splitOffPostOps(op, count, rewriter);
      return success();
    }
  }

  // The rows must be as long as the weights say, even if that is not proved.
  SizeVector shape = context.sizes.getShape(op), lhs = shape;
  shape.back() = weights->scaling.getType().getDimSize(0);
  lhs.back() = weights->scaling.getType().getDimSize(1);
  PrimitiveBuilder builder(rewriter, context.sizes, op);
  builder.addInput("src", op.getLhs(), View::getRows(lhs));
  addQuantizedWeights(builder, rewriter, *weights);
  if (weights->scaling->hasAttr(kAllowRoundingAttrName) && !context.isStrict)
    builder.set("src_bits", rewriter.getI64IntegerAttr(8));
  to_dnnl::addNativeEpilogue(builder, shape, /*mayOverwrite=*/true);
  return builder.replace<native::DequantizingMatmulOp>();
}

void to_dnnl::populateWeightsOnlyPatterns(RewritePatternSet &patterns,
                                          const Context &context) {
  // Any other pattern would have the weights dequantised in each run.
  PatternBenefit benefit = 3;
  addConversion<MatmulOp>(patterns, context, convertWeightsOnly, benefit);
  addConversion<FusedMatmulOp>(patterns, context, convertWeightsOnly, benefit);
}

//===- WeightsOnly.cpp - Converts floats times integers -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/NNToDNNL/Patterns.h"
#include "Dialect/NN/Builders.h"
#include "Dialect/NN/ConstantData.h"
#include "Dialect/NN/Inference.h"
#include "Dialect/NN/Quantization.h"
#include "Dialect/NN/Rounding.h"
#include "Target/CPU/NativeKernels.h"
#include "Target/CPU/QuantizedWeights.h"
#include "Target/CPU/Steps.h"
#include "Target/Explainer.h"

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
static LogicalResult expandWeights(Operation *op, PatternRewriter &rewriter,
                                   const Context &context, StringRef reason) {
  auto scaling = op->getOperand(1).getDefiningOp<DequantizeOp>();
  ElementsAttr floats = scaling ? evaluateDequantize(scaling) : ElementsAttr();
  if (!floats || floats.getType() != scaling.getType())
    return failure();
  if (context.explains)
    emitRankedRemark(op->getLoc(), {estimateBytes(scaling.getType())})
        << getNodeName(op) << " gets its weights as floats: " << reason;
  rewriter.setInsertionPoint(scaling);
  rewriter.replaceOpWithNewOp<ConstantOp>(scaling, floats);
  return success();
}

/// The kernel reads whole rows.
template <typename Op>
static LogicalResult splitOffTranspose(Op op, PatternRewriter &rewriter) {
  auto order = llvm::to_vector(llvm::seq(op.getLhs().getType().getRank()));
  std::swap(order.end()[-1], order.end()[-2]);
  Value rows = TransposeOp::create(rewriter, op.getLoc(), op.getLhs(), order);
  rewriter.modifyOpInPlace(op, [&] {
    op.getLhsMutable().set(rows);
    op.setTransposeLhs(false);
  });
  return success();
}

/// The kernel's bias is a constant, but with one row a residual passes for one.
static LogicalResult makeBiasPostOp(FusedMatmulOp op,
                                    PatternRewriter &rewriter) {
  SmallVector<Attribute> chain = {
      ScalarFnAttr::get(op.getContext(), ScalarKind::Add, {})};
  llvm::append_range(chain, op.getPostOps());
  SmallVector<Value> operands = {
      expandRank(rewriter, op.getLoc(), op.getBias(), op.getType().getRank())};
  llvm::append_range(operands, op.getPostOperands());
  rewriter.modifyOpInPlace(op, [&] {
    op.getBiasMutable().clear();
    op.getPostOperandsMutable().assign(operands);
    op.setPostOpsAttr(rewriter.getArrayAttr(chain));
  });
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
  if (!weights)
    return expandWeights(op, rewriter, context,
                         "they are not in the form that a kernel reads");
  if (!context.policy.considers<native::DequantizingMatmulOp>())
    return expandWeights(op, rewriter, context,
                         "native.dequantizing_matmul is turned off");
  if (op.getTransposeLhs())
    return splitOffTranspose(op, rewriter);
  if constexpr (std::is_same_v<Op, FusedMatmulOp>) {
    if (op.getBias() && !ConstantData::match(op.getBias()))
      return makeBiasPostOp(op, rewriter);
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

//===- AffineChain.cpp - Runs of per-channel ops --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Transforms/Simplify/AffineChain.h"

#include "Dialect/NN/Inference.h"
#include "Transforms/Simplify/Broadcast.h"
#include "Transforms/Simplify/Merging.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::nn;

AffineChain
AffineChain::collect(Operation *op, AffineStep step,
                     function_ref<bool(const ChannelAffine &)> accepts) {
  AffineChain chain{step.input, {op}, std::move(step.affine)};
  while (op->hasOneUse()) {
    Operation *user = *op->user_begin();
    std::optional<AffineStep> next = AffineStep::match(user);
    if (!next || checkSamePlace(op, user))
      break;
    std::optional<ChannelAffine> total = chain.total.then(next->affine);
    if (!total || !total->fitsIn(getElementTypeOrSelf(chain.input)) ||
        chain.total.losesPrecisionBefore(next->affine) || !accepts(*total))
      break;
    chain.total = std::move(*total);
    chain.ops.push_back(user);
    op = user;
  }
  return chain;
}

static Value createBatchNorm(OpBuilder &builder, Location loc,
                             const AffineChain &chain, DataFormat format) {
  // Parameters that were wider than the data keep their precision.
  Type element = getElementTypeOrSelf(chain.input);
  for (Operation *op : chain.ops)
    if (isa<BatchNormOp>(op) && getElementTypeOrSelf(op->getOperand(1)).isF32())
      element = builder.getF32Type();
  SmallVector<Value, 4> vectors;
  for (const ChannelValues &values : {chain.total.scale, chain.total.shift,
                                      ChannelValues(0), ChannelValues(1)})
    vectors.push_back(
        values.createVector(builder, loc, element, chain.total.channels));
  return BatchNormOp::create(builder, loc, chain.ops.back()->getResultTypes(),
                             chain.input, vectors[0], vectors[1], vectors[2],
                             vectors[3], format, /*epsilon=*/APFloat(0.0F),
                             APFloat(0.9F))
      .getOutput();
}

LogicalResult AffineChain::collapse(RewriterBase &rewriter) const {
  RankedTensorType type = getTensorType(getResult());
  std::optional<DataFormat> format =
      getFormatWithChannelsAt(total.axis, type.getRank());
  bool hasScale = total.hasScale();
  bool hasShift = total.hasShift();
  size_t numNewOps = hasScale && hasShift && !format ? 2 : 1;
  if (ops.size() <= numNewOps)
    return failure();

  replaceChain(rewriter, ops, [&](Location loc) -> Value {
    if (format && hasShift && hasScale)
      return createBatchNorm(rewriter, loc, *this, *format);
    if (format && hasShift)
      return BiasAddOp::create(rewriter, loc, type, input,
                               total.shift.createVector(rewriter, loc,
                                                        type.getElementType(),
                                                        total.channels),
                               *format);
    Value value = input;
    if (hasScale)
      value = MulOp::create(
          rewriter, loc, type, value,
          total.scale.createAligned(rewriter, loc, input, total.axis));
    if (hasShift)
      value = AddOp::create(
          rewriter, loc, type, value,
          total.shift.createAligned(rewriter, loc, input, total.axis));
    return value;
  });
  return success();
}

//===- Bytes.cpp - Converts the other ops on bytes ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/NNToDNNL/Patterns.h"
#include "Conversion/NNToDNNL/PrimitiveBuilder.h"
#include "nnopt/Dialect/Native/NativeOps.h"

using namespace mlir;
using namespace mlir::nn;
using to_dnnl::Context;

bool to_dnnl::isBetweenIntegers(Operation *op) {
  return llvm::any_of(op->getOperands(),
                      [&](Value operand) {
                        return operand.getDefiningOp<DequantizeOp>() &&
                               operand.getType() == op->getResult(0).getType();
                      }) ||
         (op->hasOneUse() && isa<QuantizeOp>(*op->user_begin()));
}

void to_dnnl::repeatDequantizations(Operation *root,
                                    PatternRewriter &rewriter) {
  root->walk([&](ElementwiseOpInterface op) {
    for (OpOperand &operand : op->getOpOperands()) {
      auto source = operand.get().getDefiningOp<DequantizeOp>();
      if (!source || source->hasOneUse())
        continue;
      rewriter.setInsertionPoint(op);
      Value copy = rewriter.clone(*source)->getResult(0);
      rewriter.modifyOpInPlace(op, [&] { operand.set(copy); });
    }
  });
}

static LogicalResult convertDynamicQuantize(DynamicQuantizeOp op,
                                            PatternRewriter &rewriter,
                                            const Context &context) {
  if (!context.policy.considers<native::DynamicQuantizeOp>())
    return rewriter.notifyMatchFailure(op, "oneDNN has no such primitive");
  View all = View::getPlain(context.sizes.getNumElements(op.getInput()));
  return PrimitiveBuilder(rewriter, context.sizes, op)
      .addInput("src", op.getInput(), all)
      .addOutput("dst", op.getOutput(), all)
      .addOutput("scale", op.getScale(), View::getPlain(Size(1)))
      .addOutput("zero_point", op.getZeroPoint(), View::getPlain(Size(1)))
      .replace<native::DynamicQuantizeOp>();
}

void to_dnnl::populateBytePatterns(RewritePatternSet &patterns,
                                   const Context &context) {
  addConversion<DynamicQuantizeOp>(patterns, context, convertDynamicQuantize);
}

//===- Movement.cpp - Transposes and concatenation ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/NNToDNNL/Patterns.h"
#include "Dialect/NN/Inference.h"
#include "Target/Kernel.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace mlir::nn;
using to_dnnl::Context;

static LogicalResult convertTranspose(TransposeOp op, PatternRewriter &rewriter,
                                      const Context &context) {
  if (op.getType().getRank() == 0)
    return rewriter.notifyMatchFailure(op, "it is a scalar");
  // oneDNN would generate code for each size, only to copy whole rows.
  constexpr int64_t kMinRow = 8;
  if (!op.getType().hasStaticShape() &&
      op.getPermutation().back() == op.getType().getRank() - 1 &&
      op.getType().getShape().back() >= kMinRow)
    return rewriter.notifyMatchFailure(
        op, "at open sizes, a loop is faster than oneDNN at moving whole rows");
  View result = View::getPlain(context.sizes.getShape(op));
  View input = result;
  for (auto [dim, source] : llvm::enumerate(op.getPermutation()))
    input.order[source] = result.order[dim];
  rewriter.replaceOp(op,
                     createReorder(rewriter, op.getLoc(), context.sizes,
                                   op.getInput(), input, result, op.getType()));
  return success();
}

static LogicalResult convertConcat(ConcatOp op, PatternRewriter &rewriter,
                                   const Context &context) {
  // With more sources than this, their argument numbers would collide with
  // those that oneDNN reserves for attributes.
  constexpr size_t kMaxSources = 512;
  if (op.getInputs().size() > kMaxSources)
    return rewriter.notifyMatchFailure(
        op, "it has more operands than oneDNN takes");
  size_t axis = op.getAxis();
  if (axis == 0 && isa<BlockArgument>(op.getOperand(0)) &&
      isa<LoopLikeOpInterface>(op->getParentOp()) && op->hasOneUse() &&
      isa<scf::YieldOp>(*op->user_begin()))
    return rewriter.notifyMatchFailure(
        op, "it appends to what a loop carries, which can grow in place");
  SizeVector whole = context.sizes.getShape(op);
  constexpr size_t kFewSources = 8;
  if (op.getInputs().size() > kFewSources && whole[axis].dependsOnData())
    return rewriter.notifyMatchFailure(
        op, "its sizes come from data, so oneDNN would plan it in every run");
  auto getView = [&](Value value) {
    SizeVector shape = getShapeWithin(value, whole);
    shape[axis] = context.sizes.getSize(value, static_cast<int64_t>(axis));
    if (getBlock(op) && axis == 1)
      return View::getImage(shape, DataFormat::NCHW);
    return View::getPlain({Size::product(ArrayRef(shape).take_front(axis)),
                           Size::product(ArrayRef(shape).drop_front(axis))});
  };
  PrimitiveBuilder builder(rewriter, context.sizes, op);
  for (auto [number, input] : llvm::enumerate(op.getInputs()))
    builder.addInput("src" + std::to_string(number), input, getView(input));
  return builder.addOutput("dst", op, getView(op))
      .set("axis", rewriter.getI64IntegerAttr(1))
      .replace<dnnl::ConcatOp>();
}

void nn::to_dnnl::shareConcatPrefixes(Operation *root) {
  // The latest concat to start with each value, and the inputs that it had.
  DenseMap<Value, std::pair<ConcatOp, SmallVector<Value>>> latest;
  root->walk([&](ConcatOp op) {
    SmallVector<Value> inputs = op.getInputs();
    auto [earlier, prefix] =
        std::exchange(latest[inputs.front()], {op, inputs});
    if (earlier && earlier->getBlock() == op->getBlock() &&
        earlier.getAxis() == op.getAxis() && prefix.size() < inputs.size() &&
        llvm::equal(prefix, ArrayRef(inputs).take_front(prefix.size())))
      op.getInputsMutable().slice(0, prefix.size()).assign(earlier.getOutput());
  });
}

void nn::to_dnnl::populateMovementPatterns(RewritePatternSet &patterns,
                                           const Context &context) {
  addConversion<TransposeOp>(patterns, context, convertTranspose);
  addConversion<ConcatOp>(patterns, context, convertConcat);
}

//===- Transformer.cpp - Attention and layer norm -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/NNToDNNL/Patterns.h"
#include "Conversion/NNToDNNL/Strided.h"
#include "Dialect/NN/Inference.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::nn;

/// Has an op on f16 or bf16 compute in f32, which is all that the kernels take.
static void widen(Operation *op, RewriterBase &rewriter) {
  Value result = op->getResult(0);
  Type narrow = getElementTypeOrSelf(result), wide = rewriter.getF32Type();
  if (narrow == wide)
    return;
  auto convert = [&](Value value, Type element) {
    return CastOp::create(rewriter, op->getLoc(),
                          getTensorType(value).clone(element), value, element);
  };
  rewriter.setInsertionPoint(op);
  for (OpOperand &operand : op->getOpOperands())
    operand.set(convert(operand.get(), wide));
  result.setType(getTensorType(result).clone(wide));
  rewriter.setInsertionPointAfter(op);
  CastOp narrowed = convert(result, narrow);
  rewriter.replaceAllUsesExcept(result, narrowed, narrowed);
}

static void convertAttention(AttentionOp op, PatternRewriter &rewriter) {
  ArrayRef<int64_t> heads = op.getType().getShape().drop_back(2);
  ArrayRef<int64_t> query = op.getQuery().getType().getShape().take_back(2);
  ArrayRef<int64_t> value = op.getValue().getType().getShape().take_back(2);
  auto prependHeads = [&](ArrayRef<int64_t> matrix) {
    return llvm::to_vector(llvm::concat<const int64_t>(heads, matrix));
  };
  SmallVector<int64_t> scores = prependHeads({query.front(), value.front()});

  // The result is written as the transpose that merges the heads would have it.
  auto merge =
      op->hasOneUse() ? dyn_cast<TransposeOp>(*op->user_begin()) : nullptr;
  if (merge && (merge.getPermutation().back() != op.getType().getRank() - 1 ||
                merge->getBlock() != op->getBlock()))
    merge = nullptr;
  Value result = merge ? merge.getOutput() : op.getOutput();
  Strided dst = Strided::getContiguous(result);
  if (merge)
    dst.transpose(invertPermutationVector(merge.getPermutation()));

  PrimitiveBuilder builder(rewriter, op);
  auto place = [&](StringRef role, Strided tensor) {
    tensor.strides.insert(tensor.strides.begin(), tensor.offset);
    builder.set((role + "_at").str(),
                rewriter.getDenseI64ArrayAttr(tensor.strides));
    return View::getPlain(
        ArrayRef(getTensorType(tensor.base).getNumElements()));
  };
  auto addInput = [&](StringRef role, Value input, ArrayRef<int64_t> shape,
                      bool needsRows) {
    Strided tensor = Strided::trace(input);
    tensor.broadcast(shape);
    if (needsRows && !tensor.hasContiguousRows()) {
      // Of a mask, only the last dimension need be spelled out.
      SmallVector<int64_t> own(getTensorType(input).getShape());
      own.resize(std::max<size_t>(own.size(), 1), 1);
      if (std::exchange(own.back(), shape.back()) != shape.back())
        input = BroadcastOp::create(rewriter, op.getLoc(), input, own);
      tensor = Strided::getContiguous(input);
      tensor.broadcast(shape);
    }
    builder.addInput(role, tensor.base, place(role, tensor));
  };
  addInput("query", op.getQuery(), prependHeads(query), /*needsRows=*/true);
  addInput("key", op.getKey(), prependHeads({value.front(), query.back()}),
           /*needsRows=*/false);
  addInput("value", op.getValue(), prependHeads(value), /*needsRows=*/false);
  if (op.getMask())
    addInput("mask", op.getMask(), scores, /*needsRows=*/true);
  builder.addOutput("dst", result, place("dst", dst))
      .set("scores", rewriter.getDenseI64ArrayAttr(scores))
      .set("key_depth", rewriter.getI64IntegerAttr(query.back()))
      .set("value_depth", rewriter.getI64IntegerAttr(value.back()))
      .set("scale", op.getScaleAttr());
  rewriter.replaceOp(result.getDefiningOp(),
                     builder.create<dnnl::NativeAttentionOp>());
  if (merge)
    rewriter.eraseOp(op);
}

template <typename Kernel, typename Op>
static void convertNorm(Op op, Value bias, PatternRewriter &rewriter) {
  ArrayRef<int64_t> row = op.getType().getShape().drop_front(op.getAxis());
  int64_t size = ShapedType::getNumElements(row);
  auto getView = [&](Value value) {
    return View{{1, size, 1, getTensorType(value).getNumElements() / size},
                "acdb"};
  };
  PrimitiveBuilder builder(rewriter, op);
  auto add = op.getInput().template getDefiningOp<AddOp>();
  if (add && add->hasOneUse() && add.getLhs().getType() == op.getType() &&
      add.getRhs().getType() == op.getType()) {
    builder.loc = rewriter.getFusedLoc({add.getLoc(), op.getLoc()});
    builder.addInput("src", add.getLhs(), getView(op))
        .addInput("addend", add.getRhs(), getView(op));
  } else {
    builder.addInput("src", op.getInput(), getView(op));
  }
  auto addVector = [&](StringRef role, Value vector) {
    if (!vector)
      return;
    if (getTensorType(vector).getNumElements() != size) {
      SmallVector<int64_t> shape(op.getAxis(), 1);
      llvm::append_range(shape, row);
      vector = BroadcastOp::create(rewriter, op.getLoc(), vector, shape);
    }
    builder.addInput(role, vector, getView(vector));
  };
  addVector("scale", op.getScale());
  addVector("shift", bias);
  builder.addOutput("dst", op, getView(op)).set("epsilon", op.getEpsilonAttr());
  rewriter.replaceOp(op, builder.create<Kernel>());
}

LogicalResult nn::to_dnnl::convertTransformerOp(Operation *op,
                                                PatternRewriter &rewriter,
                                                const NativePolicy &policy) {
  if (Obstacle obstacle = checkTypes(op))
    return rewriter.notifyMatchFailure(op, *obstacle);
  auto isSmall = [](Value value) {
    return getTensorType(value).getNumElements() <= INT32_MAX;
  };
  if (!llvm::all_of(op->getOperands(), isSmall) || !isSmall(op->getResult(0)))
    return rewriter.notifyMatchFailure(op,
                                       "a tensor has 2^31 elements or more");
  if (!(isa<AttentionOp>(op) ? policy.allows<dnnl::NativeAttentionOp>()
        : isa<LayerNormOp>(op)
            ? policy.allows<dnnl::NativeLayerNormalizationOp>()
            : policy.allows<dnnl::NativeRmsNormalizationOp>()))
    return rewriter.notifyMatchFailure(op, "its kernel is disabled");
  widen(op, rewriter);
  if (auto attention = dyn_cast<AttentionOp>(op))
    convertAttention(attention, rewriter);
  else if (auto norm = dyn_cast<LayerNormOp>(op))
    convertNorm<dnnl::NativeLayerNormalizationOp>(norm, norm.getBias(),
                                                  rewriter);
  else
    convertNorm<dnnl::NativeRmsNormalizationOp>(cast<RmsNormOp>(op), Value(),
                                                rewriter);
  return success();
}

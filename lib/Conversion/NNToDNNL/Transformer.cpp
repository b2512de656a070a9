//===- Transformer.cpp - Attention and layer norm -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/NNToDNNL/Patterns.h"
#include "Conversion/NNToDNNL/Strided.h"
#include "Dialect/NN/Builders.h"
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

  // If the result's only user is the transpose that merges the heads, the
  // kernel writes in that order directly, and the transpose disappears.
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
      // The kernel needs contiguous rows, so a mask is broadcast in memory
      // along its last dimension. Strides of 0 broadcast it along the others.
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
                     builder.create<native::AttentionOp>());
  if (merge)
    rewriter.eraseOp(op);
}

/// Spells out an attention in ops that become oneDNN primitives.
static void expandAttention(AttentionOp op, PatternRewriter &rewriter) {
  rewriter.setInsertionPoint(op);
  Location loc = op.getLoc();
  Value query = op.getQuery(), key = op.getKey(), mask = op.getMask();
  int64_t rank =
      std::max(getTensorType(query).getRank(), getTensorType(key).getRank());
  auto getStep = [&](ScalarKind kind) {
    return ScalarFnAttr::get(op.getContext(), kind, {});
  };
  auto scaleType = op.getType().clone(SmallVector<int64_t>(rank, 1));
  SmallVector<Value> operands = {createFloats(
      rewriter, loc, scaleType, op.getScaleAttr().getValueAsDouble())};
  SmallVector<Attribute> steps = {getStep(ScalarKind::Mul)};
  // A mask that varies only by key is a fast post-op. With another broadcast,
  // oneDNN may have only a reference kernel.
  int64_t keys = getTensorType(key).getShape().end()[-2];
  if (RankedTensorType type = mask ? getTensorType(mask) : nullptr;
      type && type.getRank() > 0 && type.getRank() <= rank &&
      type.getShape().back() == keys && type.getNumElements() == keys) {
    operands.push_back(
        expandRank(rewriter, loc, std::exchange(mask, nullptr), rank));
    steps.push_back(getStep(ScalarKind::Add));
  }
  Value scores = FusedMatmulOp::create(
      rewriter, loc, query, key, /*bias=*/Value(), operands,
      /*transpose_lhs=*/false, /*transpose_rhs=*/true,
      rewriter.getArrayAttr(steps));
  if (mask)
    scores = AddOp::create(rewriter, loc, scores, mask);
  int64_t last = getTensorType(scores).getRank() - 1;
  auto weights = SoftmaxOp::create(rewriter, loc, scores, last);
  Value result = MatmulOp::create(rewriter, loc, weights, op.getValue());

  // A softmax is NaN in the rows whose greatest score is not finite, but
  // oneDNN's gives numbers there. `max - max` is NaN in just those rows.
  if (!to_dnnl::wouldLoseNaN(weights)) {
    Value max = ReduceOp::create(rewriter, loc, scores, ReduceKind::Max,
                                 ArrayRef(last));
    result = AddOp::create(rewriter, loc, result,
                           SubOp::create(rewriter, loc, max, max));
  }
  rewriter.replaceOp(op, result);
}

/// Adds a norm's scale and its `bias`, if it has them, each as long as a row.
template <typename Op>
static void addScaleAndShift(PrimitiveBuilder &builder, Op op, Value bias,
                             function_ref<View(Value)> getView,
                             PatternRewriter &rewriter) {
  ArrayRef<int64_t> row = op.getType().getShape().drop_front(op.getAxis());
  auto addVector = [&](StringRef role, Value vector) {
    if (!vector)
      return;
    if (getTensorType(vector).getNumElements() !=
        ShapedType::getNumElements(row)) {
      SmallVector<int64_t> shape(op.getAxis(), 1);
      llvm::append_range(shape, row);
      vector = BroadcastOp::create(rewriter, op.getLoc(), vector, shape);
    }
    builder.addInput(role, vector, getView(vector));
  };
  addVector("scale", op.getScale());
  addVector("shift", bias);
}

template <typename Op>
static void convertNormToPrimitive(Op op, Value bias,
                                   PatternRewriter &rewriter) {
  int64_t size = ShapedType::getNumElements(
      op.getType().getShape().drop_front(op.getAxis()));
  View rows = View::getPlain({op.getType().getNumElements() / size, size});
  PrimitiveBuilder builder(rewriter, op);
  builder.addInput("src", op.getInput(), rows);
  addScaleAndShift(
      builder, op, bias, [&](Value) { return View::getPlain(ArrayRef(size)); },
      rewriter);
  builder.addOutput("dst", op, rows).set("epsilon", op.getEpsilonAttr());
  if (std::is_same_v<Op, RmsNormOp>)
    builder.set("rms", rewriter.getUnitAttr());
  rewriter.replaceOp(op, builder.create<dnnl::LayerNormalizationOp>());
}

template <typename NativeOp, typename Op>
static void convertNorm(Op op, Value bias, PatternRewriter &rewriter,
                        const to_dnnl::NativePolicy &policy) {
  ArrayRef<int64_t> row = op.getType().getShape().drop_front(op.getAxis());
  int64_t size = ShapedType::getNumElements(row);
  auto add = op.getInput().template getDefiningOp<AddOp>();
  bool takesAdd = add && add->hasOneUse() &&
                  add.getLhs().getType() == op.getType() &&
                  add.getRhs().getType() == op.getType();
  RowPass pass{takesAdd ? RowPass::AddAndNorm : RowPass::Norm,
               op.getType().getNumElements() / size, size};
  if (!policy.allows<NativeOp>() ||
      (policy.asksTarget && !policy.target.choosesNative(pass)))
    return convertNormToPrimitive(op, bias, rewriter);
  auto getView = [&](Value value) {
    return View{{1, size, 1, getTensorType(value).getNumElements() / size},
                "acdb"};
  };
  PrimitiveBuilder builder(rewriter, op);
  if (takesAdd) {
    builder.loc = rewriter.getFusedLoc({add.getLoc(), op.getLoc()});
    builder.addInput("src", add.getLhs(), getView(op))
        .addInput("addend", add.getRhs(), getView(op));
  } else {
    builder.addInput("src", op.getInput(), getView(op));
  }
  addScaleAndShift(builder, op, bias, getView, rewriter);
  builder.addOutput("dst", op, getView(op)).set("epsilon", op.getEpsilonAttr());
  rewriter.replaceOp(op, builder.create<NativeOp>());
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
  widen(op, rewriter);
  if (auto norm = dyn_cast<LayerNormOp>(op))
    convertNorm<native::LayerNormalizationOp>(norm, norm.getBias(), rewriter,
                                              policy);
  else if (auto rms = dyn_cast<RmsNormOp>(op))
    convertNorm<native::RmsNormalizationOp>(rms, Value(), rewriter, policy);
  else if (policy.allows<native::AttentionOp>())
    convertAttention(cast<AttentionOp>(op), rewriter);
  else
    expandAttention(cast<AttentionOp>(op), rewriter);
  return success();
}

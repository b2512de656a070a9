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
using to_dnnl::Context;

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

static void convertAttention(AttentionOp op, PatternRewriter &rewriter,
                             SizeAnalysis &sizes) {
  SizeVector shape = sizes.getShape(op);
  Size queries = shape.end()[-2], valueDepth = shape.back();
  Size keys = sizes.getShape(op.getKey()).end()[-2];
  Size keyDepth = sizes.getShape(op.getKey()).back();
  auto prependHeads = [&](const Size &rows, const Size &columns) {
    SizeVector full(ArrayRef(shape).drop_back(2));
    full.append({rows, columns});
    return full;
  };

  // If the result's only user is the transpose that merges the heads, the
  // kernel writes in that order directly, and the transpose disappears.
  auto merge =
      op->hasOneUse() ? dyn_cast<TransposeOp>(*op->user_begin()) : nullptr;
  if (merge && (merge.getPermutation().back() != op.getType().getRank() - 1 ||
                merge->getBlock() != op->getBlock()))
    merge = nullptr;
  Value result = merge ? merge.getOutput() : op.getOutput();
  Strided dst = Strided::getContiguous(result, sizes);
  if (merge)
    dst.transpose(invertPermutationVector(merge.getPermutation()));

  PrimitiveBuilder builder(rewriter, sizes, op);
  auto place = [&](StringRef role, Strided tensor) {
    tensor.strides.insert(tensor.strides.begin(), tensor.offset);
    builder.setSizes((role + "_at").str(), tensor.strides);
    return View::getPlain(sizes.getNumElements(tensor.base));
  };
  auto addInput = [&](StringRef role, Value input, ArrayRef<Size> full) {
    Strided tensor = Strided::trace(input, sizes);
    tensor.broadcast(full);
    // The kernel needs contiguous rows of these, but can repeat a mask's.
    if ((role == "query" && !tensor.hasContiguousRows()) ||
        (role == "mask" && !tensor.strides.back().isAtMost(1))) {
      tensor = Strided::getContiguous(input, sizes);
      tensor.broadcast(full);
    }
    builder.addInput(role, tensor.base, place(role, tensor));
  };
  addInput("query", op.getQuery(), prependHeads(queries, keyDepth));
  addInput("key", op.getKey(), prependHeads(keys, keyDepth));
  addInput("value", op.getValue(), prependHeads(keys, valueDepth));
  if (op.getMask())
    addInput("mask", op.getMask(), prependHeads(queries, keys));
  builder.addOutput("dst", result, place("dst", dst))
      .setSizes("scores", prependHeads(queries, keys))
      .setSize("key_depth", keyDepth)
      .setSize("value_depth", valueDepth)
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
      type.getShape().back() == keys &&
      llvm::all_of(type.getShape().drop_back(),
                   [](int64_t size) { return size == 1; })) {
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

  // A softmax is NaN in the rows whose greatest score is not finite, but
  // oneDNN's gives numbers there. `max - max` is NaN in just those rows.
  bool isLoop = to_dnnl::wouldLoseNaN(weights);
  auto restoreNaN = [&](Value rows) -> Value {
    if (isLoop)
      return rows;
    Value max = ReduceOp::create(rewriter, loc, scores, ReduceKind::Max,
                                 ArrayRef(last));
    return AddOp::create(rewriter, loc, rows,
                         SubOp::create(rewriter, loc, max, max));
  };
  auto weigh = [&](Value rows) -> Value {
    return MatmulOp::create(rewriter, loc, rows, op.getValue());
  };
  // The result is the smaller tensor, but must stay 0 if there are no keys.
  rewriter.replaceOp(op, ShapedType::isStatic(keys)
                             ? restoreNaN(weigh(weights))
                             : weigh(restoreNaN(weights)));
}

/// Adds a norm's scale and its `bias`, if it has them, each as long as a row.
template <typename Op>
static void addScaleAndShift(PrimitiveBuilder &builder, Op op, Value bias,
                             const View &view, PatternRewriter &rewriter,
                             SizeAnalysis &sizes) {
  SizeVector row = sizes.getShape(op);
  std::fill_n(row.begin(), op.getAxis(), 1);
  auto addVector = [&](StringRef role, Value vector) {
    if (!vector)
      return;
    if (Size::product(getShapeWithin(vector, row)) != Size::product(row)) {
      auto [entries, values] = sizes.split(rewriter, op.getLoc(), row);
      vector =
          BroadcastOp::create(rewriter, op.getLoc(), vector, values, entries);
    }
    builder.addInput(role, vector, view);
  };
  addVector("scale", op.getScale());
  addVector("shift", bias);
}

/// Returns the number of rows that a norm has, and their length.
template <typename Op>
static std::pair<Size, Size> getRowsOfNorm(Op op, SizeAnalysis &sizes) {
  SizeVector shape = sizes.getShape(op);
  return {Size::product(ArrayRef(shape).take_front(op.getAxis())),
          Size::product(ArrayRef(shape).drop_front(op.getAxis()))};
}

template <typename Op>
static void convertNormToPrimitive(Op op, Value bias, PatternRewriter &rewriter,
                                   SizeAnalysis &sizes) {
  auto [count, size] = getRowsOfNorm(op, sizes);
  View rows = View::getPlain({count, size});
  PrimitiveBuilder builder(rewriter, sizes, op);
  builder.addInput("src", op.getInput(), rows);
  addScaleAndShift(builder, op, bias, View::getPlain(size), rewriter, sizes);
  builder.addOutput("dst", op, rows).set("epsilon", op.getEpsilonAttr());
  if (std::is_same_v<Op, RmsNormOp>)
    builder.set("rms", rewriter.getUnitAttr());
  rewriter.replaceOp(op, builder.create<dnnl::LayerNormalizationOp>());
}

template <typename NativeOp, typename Op>
static void convertNorm(Op op, Value bias, PatternRewriter &rewriter,
                        const Context &context) {
  auto [count, size] = getRowsOfNorm(op, context.sizes);
  auto add = op.getInput().template getDefiningOp<AddOp>();
  bool takesAdd = add && add->hasOneUse() &&
                  add.getLhs().getType() == op.getType() &&
                  add.getRhs().getType() == op.getType();
  RowPass::Kind kind = takesAdd ? RowPass::AddAndNorm : RowPass::Norm;
  if (!context.policy.allows<NativeOp>() ||
      (context.policy.asksTarget && !context.choosesNative(kind, count, size)))
    return convertNormToPrimitive(op, bias, rewriter, context.sizes);
  View rows = View::getRows({count, size});
  PrimitiveBuilder builder(rewriter, context.sizes, op);
  if (takesAdd) {
    builder.loc = rewriter.getFusedLoc({add.getLoc(), op.getLoc()});
    builder.addInput("src", add.getLhs(), rows)
        .addInput("addend", add.getRhs(), rows);
  } else {
    builder.addInput("src", op.getInput(), rows);
  }
  addScaleAndShift(builder, op, bias, View::getRows(size), rewriter,
                   context.sizes);
  builder.addOutput("dst", op, rows).set("epsilon", op.getEpsilonAttr());
  rewriter.replaceOp(op, builder.create<NativeOp>());
}

LogicalResult nn::to_dnnl::convertTransformerOp(Operation *op,
                                                PatternRewriter &rewriter,
                                                const Context &context) {
  if (Obstacle obstacle = checkTypes(op))
    return rewriter.notifyMatchFailure(op, *obstacle);
  if (std::optional<StringRef> reason = findLoopAdvantage(op, context.sizes))
    return rewriter.notifyMatchFailure(op, *reason);
  auto isSmall = [](Value value) {
    RankedTensorType type = getTensorType(value);
    return !type.hasStaticShape() || type.getNumElements() <= INT32_MAX;
  };
  if (!llvm::all_of(op->getOperands(), isSmall) || !isSmall(op->getResult(0)))
    return rewriter.notifyMatchFailure(op,
                                       "a tensor has 2^31 elements or more");
  widen(op, rewriter);
  if (auto norm = dyn_cast<LayerNormOp>(op))
    convertNorm<native::LayerNormalizationOp>(norm, norm.getBias(), rewriter,
                                              context);
  else if (auto rms = dyn_cast<RmsNormOp>(op))
    convertNorm<native::RmsNormalizationOp>(rms, Value(), rewriter, context);
  else if (context.policy.allows<native::AttentionOp>())
    convertAttention(cast<AttentionOp>(op), rewriter, context.sizes);
  else
    expandAttention(cast<AttentionOp>(op), rewriter);
  return success();
}

//===- Projections.cpp - Merges the Q, K and V products -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// One wide product reads its input once and keeps the threads busy for longer
// than three narrow ones. The slices of its result cost nothing, since
// attention reads its operands with strides.
//
//===----------------------------------------------------------------------===//

#include "Dialect/NN/Builders.h"
#include "Dialect/NN/Inference.h"
#include "Target/CPU/IntegerLayer.h"
#include "Transforms/Fusion/Patterns.h"
#include "Transforms/Simplify/Merging.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::nn;

namespace {
/// A matmul, with or without a bias, that gives an operand of an attention.
struct Projection {
  static std::optional<Projection> find(Value operand);

  Value getInput() const { return op->getOperand(0); }
  DequantizeOp getScaling() const {
    return op->getOperand(1).getDefiningOp<DequantizeOp>();
  }
  /// Returns the weights as they are stored.
  Value getWeights() const {
    return getScaling() ? getScaling().getInput() : op->getOperand(1);
  }
  int64_t getWidth() const {
    return getTensorType(getWeights()).getDimSize(getAxis());
  }
  /// Returns the dimension of the weights that has the result's columns.
  int64_t getAxis() const { return transposesWeights ? 0 : 1; }
  Obstacle checkMergeableWith(const Projection &first) const;

  Operation *op;
  bool transposesInput, transposesWeights;
  Value bias = {};
  bool hasPostOps = false;
};
} // namespace

/// Returns the value that `value` rearranges, rotates or appends to a cache.
/// Each of those reads a slice as cheaply as a whole tensor.
static Value stepTowardsProjection(Value value) {
  Operation *op = value.getDefiningOp();
  if (isa_and_present<ReshapeOp, TransposeOp>(op))
    return op->getOperand(0);
  if (isa_and_present<ConcatOp>(op) && op->getNumOperands() == 2 &&
      isa<BlockArgument>(op->getOperand(0)))
    return op->getOperand(1);
  return getRotatedPairs(value);
}

std::optional<Projection> Projection::find(Value operand) {
  while (Value earlier = stepTowardsProjection(operand))
    operand = earlier;
  if (auto plain = operand.getDefiningOp<MatmulOp>())
    return Projection{plain, plain.getTransposeLhs(), plain.getTransposeRhs()};
  if (auto fused = operand.getDefiningOp<FusedMatmulOp>())
    return Projection{fused, fused.getTransposeLhs(), fused.getTransposeRhs(),
                      fused.getBias(), !fused.getPostOps().empty()};
  return std::nullopt;
}

Obstacle Projection::checkMergeableWith(const Projection &first) const {
  for (const Projection *each : {&first, this}) {
    Value weights = each->getWeights();
    if (each->hasPostOps)
      return "one has post-ops";
    std::optional<ConstantData> data = ConstantData::match(weights);
    if (!data || getTensorType(weights).getRank() != 2 ||
        (each->bias && !ConstantData::match(each->bias)))
      return "their weights are not constant matrices, or a bias is not "
             "constant";
    if (each->getScaling() && !IntegerLayer::isOne(each->op))
      return "their quantised weights are not scaled by column";
    if (!weights.hasOneUse() || !each->op->getOperand(1).hasOneUse())
      return "their weights are shared, and would be copied";
    // The concatenation would not fold, and would be left to run.
    if (data->isSplat() && data->size() > 1)
      return "their weights are a splat, and would be written out";
  }
  if (transposesInput != first.transposesInput ||
      getElementTypeOrSelf(getWeights()) !=
          getElementTypeOrSelf(first.getWeights()) ||
      transposesWeights != first.transposesWeights ||
      getTensorType(getWeights()).getDimSize(1 - getAxis()) !=
          getTensorType(first.getWeights()).getDimSize(1 - getAxis()))
    return "they lay out their operands differently";
  return checkSamePlace(first.op, op);
}

/// Dequantises the joined `weights` of `parts`, by a scale for each column.
static Value createWideScaling(RewriterBase &rewriter, Location loc,
                               ArrayRef<Projection> parts, Value weights) {
  int64_t axis = parts.front().getAxis(), column = 0;
  RankedTensorType type = getTensorType(weights);
  RankedTensorType vector = type.clone({type.getDimSize(axis)});
  ConstantBuilder zeroPoints(vector);
  ConstantBuilder scales(
      vector.clone(getElementTypeOrSelf(parts.front().getInput())));
  for (const Projection &part : parts) {
    DequantizeOp op = part.getScaling();
    ConstantData scale = *ConstantData::match(op.getScale());
    std::optional<ConstantData> zero =
        op.getZeroPoint() ? ConstantData::match(op.getZeroPoint())
                          : std::nullopt;
    for (int64_t i = 0; i < part.getWidth(); ++i, ++column) {
      scales.copy(column, scale, i % scale.size());
      zeroPoints.setInteger(column,
                            zero ? zero->getInteger(i % zero->size()) : 0);
    }
  }
  Value scale = ConstantOp::create(rewriter, loc, scales.finish());
  Value zeroPoint = ConstantOp::create(rewriter, loc, zeroPoints.finish());
  return DequantizeOp::create(rewriter, loc, weights, scale, zeroPoint,
                              rewriter.getI64IntegerAttr(axis), IntegerAttr());
}

/// Creates the product whose columns are those of each of `parts` in turn.
static Value createWideProduct(RewriterBase &rewriter, Location loc,
                               ArrayRef<Projection> parts) {
  const Projection &first = parts.front();
  Value weights = createOrEvaluate<ConcatOp>(
      rewriter, loc,
      llvm::map_to_vector(parts, std::mem_fn(&Projection::getWeights)),
      first.getAxis());
  if (first.getScaling())
    weights = createWideScaling(rewriter, loc, parts, weights);
  if (llvm::none_of(parts, std::mem_fn(&Projection::bias)))
    return MatmulOp::create(rewriter, loc, first.getInput(), weights,
                            first.transposesInput, first.transposesWeights);
  SmallVector<double> biases;
  for (const Projection &part : parts) {
    if (std::optional<ConstantData> bias =
            part.bias ? ConstantData::match(part.bias) : std::nullopt)
      for (int64_t i : llvm::seq(part.getWidth()))
        biases.push_back(bias->getFloat(i));
    else
      biases.append(part.getWidth(), 0);
  }
  RankedTensorType type =
      getTensorType(weights).clone({static_cast<int64_t>(biases.size())});
  return FusedMatmulOp::create(rewriter, loc, first.getInput(), weights,
                               createFloats(rewriter, loc, type, biases),
                               ValueRange(), first.transposesInput,
                               first.transposesWeights,
                               rewriter.getArrayAttr({}));
}

/// Returns the first of distinct ops of one block, by searching outwards.
/// `isBeforeInBlock` would number the whole block anew after each merge.
static Operation *findEarliest(ArrayRef<Operation *> ops) {
  Operation *earliest = ops.front(), *before = earliest, *after = earliest;
  for (size_t numFound = 1; numFound < ops.size();) {
    before = before ? before->getPrevNode() : nullptr;
    after = after ? after->getNextNode() : nullptr;
    if (llvm::is_contained(ops, before))
      earliest = before;
    numFound += llvm::count(ops, before) + llvm::count(ops, after);
  }
  return earliest;
}

static void merge(RewriterBase &rewriter, ArrayRef<Projection> parts) {
  auto ops = llvm::map_to_vector(parts, std::mem_fn(&Projection::op));
  SmallVector<Value> slices;
  buildInPlaceOf(rewriter, findEarliest(ops), [&] {
    Value product = createWideProduct(rewriter, fuseLocations(ops), parts);
    int64_t rank = getTensorType(product).getRank();
    SmallVector<int64_t> starts(rank, 0), sizes(rank, SliceOp::kWhole),
        steps(rank, 1);
    for (const Projection &part : parts) {
      sizes.back() = part.getWidth();
      slices.push_back(SliceOp::create(rewriter, part.op->getLoc(),
                                       part.op->getResultTypes(), product,
                                       starts, sizes, steps));
      starts.back() += part.getWidth();
    }
  });
  for (auto [op, slice] : llvm::zip_equal(ops, slices))
    rewriter.replaceOp(op, slice);
}

namespace {
struct MergeProjections : ExplainedPattern<AttentionOp> {
  using ExplainedPattern::ExplainedPattern;

  LogicalResult rewrite(AttentionOp attention,
                        PatternRewriter &rewriter) const override {
    explainer.forget(attention);
    SmallVector<Projection, 3> all;
    for (Value operand :
         {attention.getQuery(), attention.getKey(), attention.getValue()})
      if (std::optional<Projection> found = Projection::find(operand);
          found && llvm::none_of(all, [&](const Projection &known) {
            return known.op == found->op;
          }))
        all.push_back(*found);

    // In cross-attention only the key and the value have the same input.
    for (auto [index, first] : llvm::enumerate(all)) {
      SmallVector<Projection, 3> parts = {first};
      for (const Projection &other : llvm::drop_begin(all, index + 1)) {
        if (other.getInput() != first.getInput())
          continue;
        if (Obstacle obstacle = other.checkMergeableWith(first))
          (void)explainer.decline(
              attention,
              describeMiss(first.op, "merged with", other.op, *obstacle));
        else
          parts.push_back(other);
      }
      if (parts.size() > 1) {
        merge(rewriter, parts);
        explainer.count("projections merged for attention",
                        static_cast<int64_t>(parts.size()));
        return success();
      }
    }
    return failure();
  }
};
} // namespace

void nn::populateProjectionPatterns(RewritePatternSet &patterns,
                                    Explainer &explainer) {
  patterns.add<MergeProjections>(patterns.getContext(), explainer);
}

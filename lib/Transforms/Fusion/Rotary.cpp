//===- Rotary.cpp - Rotary embeddings as one loop -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A rotary embedding multiplies each pair (x[i], x[i + n / 2]) by a 2x2 matrix.
// Written as a product and a sum, it is one loop with no slices or copies. The
// matrices depend only on the positions, so all the layers share them.
//
//===----------------------------------------------------------------------===//

#include "Dialect/NN/Builders.h"
#include "Dialect/NN/Inference.h"
#include "Transforms/Fusion/Patterns.h"
#include "Transforms/Raise/Pieces.h"
#include "Transforms/Simplify/Broadcast.h"

using namespace mlir;
using namespace mlir::nn;

/// Returns the tensor of whose rows `value` is half number `half`, or null.
static Value matchHalf(Value value, int64_t half) {
  Operation *op = value.getDefiningOp();
  if (!isa_and_present<SliceOp, SplitOp>(op) ||
      getTensorType(value).getRank() == 0)
    return {};
  Value whole = op->getOperand(0);
  ArrayRef<int64_t> shape = getTensorType(whole).getShape();
  int64_t width = getTensorType(value).getShape().back();
  if (width < 1 || shape.back() != 2 * width)
    return {};
  if (isa<SplitOp>(op))
    return op->getNumResults() == 2 && op->getResult(half) == value ? whole
                                                                    : Value();

  auto slice = cast<SliceOp>(op);
  for (auto [full, size] : llvm::zip(shape.drop_back(), slice.getSizes()))
    if (size != SliceOp::kWhole &&
        (ShapedType::isDynamic(size) || size != full))
      return {};
  bool isDense =
      llvm::all_of(slice.getSteps(), [](int64_t step) { return step == 1; });
  return isDense && slice.getStarts().back() == half * width ? whole : Value();
}

static bool joinsTwoRows(ConcatOp op) {
  return op && op.getNumOperands() == 2 &&
         op.getAxisAttr().getInt() == op.getType().getRank() - 1;
}

namespace {
struct Rotation {
  /// `x * cos + concat(-second, first) * sin`
  static std::optional<Rotation> match(AddOp root);
  /// `concat(first * cos - second * sin, first * sin + second * cos)`
  static std::optional<Rotation> match(ConcatOp root);

  /// Returns whether each table has `width` columns, and repeats over the rest
  /// of the input as the others do.
  bool hasTablesOf(int64_t width) const;
  Value create(RewriterBase &rewriter, Location loc) const;

  Value input;
  /// The cosines and sines of whole rows, or else the four factors of halves.
  SmallVector<Value, 4> tables;
  SmallVector<Operation *> pieces;
};
} // namespace

bool Rotation::hasTablesOf(int64_t width) const {
  RankedTensorType type = getTensorType(tables.front());
  return llvm::all_equal(ValueRange(tables).getTypes()) && type.getRank() > 0 &&
         type.getShape().back() == width &&
         !broadcastsUp(input, tables.front());
}

std::optional<Rotation> Rotation::match(AddOp root) {
  for (Value term : root->getOperands()) {
    auto turned = term.getDefiningOp<MulOp>();
    auto plain = getOtherOperand(root, term).getDefiningOp<MulOp>();
    if (!turned || !plain)
      break;
    for (Value factor : turned->getOperands()) {
      auto swapped = factor.getDefiningOp<ConcatOp>();
      auto negated = joinsTwoRows(swapped)
                         ? swapped.getOperand(0).getDefiningOp<NegOp>()
                         : nullptr;
      Value input = negated ? matchHalf(negated.getInput(), 1) : Value();
      if (!input || matchHalf(swapped.getOperand(1), 0) != input ||
          !llvm::is_contained(plain->getOperands(), input))
        continue;
      Rotation rotation{
          input,
          {getOtherOperand(plain, input), getOtherOperand(turned, factor)},
          {negated, swapped, turned, plain, root}};
      if (rotation.hasTablesOf(getTensorType(input).getShape().back()))
        return rotation;
    }
  }
  return std::nullopt;
}

std::optional<Rotation> Rotation::match(ConcatOp root) {
  if (!joinsTwoRows(root))
    return std::nullopt;
  auto difference = root.getOperand(0).getDefiningOp<SubOp>();
  auto sum = root.getOperand(1).getDefiningOp<AddOp>();
  if (!difference || !sum)
    return std::nullopt;

  // The tables may be halves of something too, so each operand gets a turn.
  auto tryInput = [&](Value input) -> std::optional<Rotation> {
    Rotation rotation{input, {}, {}};
    auto addTerm = [&](Value term, int64_t half) {
      auto product = term.getDefiningOp<MulOp>();
      for (Value factor : product ? product->getOperands() : ValueRange()) {
        if (matchHalf(factor, half) == input) {
          rotation.tables.push_back(getOtherOperand(product, factor));
          rotation.pieces.push_back(product);
          return true;
        }
      }
      return false;
    };
    if (!addTerm(difference.getLhs(), 0) || !addTerm(difference.getRhs(), 1) ||
        !(addTerm(sum.getLhs(), 0)
              ? addTerm(sum.getRhs(), 1)
              : addTerm(sum.getRhs(), 0) && addTerm(sum.getLhs(), 1)) ||
        !rotation.hasTablesOf(getTensorType(input).getShape().back() / 2))
      return std::nullopt;
    rotation.pieces.append({difference, sum, root});
    return rotation;
  };
  if (auto first = difference.getLhs().getDefiningOp<MulOp>())
    for (Value factor : first->getOperands())
      if (Value input = matchHalf(factor, 0))
        if (std::optional<Rotation> rotation = tryInput(input))
          return rotation;
  return std::nullopt;
}

/// Gives the last `count` dimensions of `value` the sizes `last`.
static Value reshapeRows(RewriterBase &rewriter, Location loc, Value value,
                         int64_t count, ArrayRef<int64_t> last) {
  RankedTensorType type = getTensorType(value);
  SmallVector<int64_t> shape = getReshapeTarget(
      type, llvm::to_vector(llvm::seq(type.getRank() - count)));
  llvm::append_range(shape, last);
  return createOrEvaluate<ReshapeOp>(rewriter, loc, value, shape);
}

Value Rotation::create(RewriterBase &rewriter, Location loc) const {
  int64_t width = getTensorType(input).getShape().back() / 2;
  int64_t tableRank = getTensorType(tables.front()).getRank();
  auto takeHalf = [&](Value table, int64_t half) {
    SmallVector<int64_t> starts(tableRank, 0),
        sizes(tableRank, SliceOp::kWhole), steps(tableRank, 1);
    starts.back() = half * width;
    sizes.back() = width;
    return createOrEvaluate<SliceOp>(rewriter, loc, table, starts, sizes,
                                     steps);
  };
  SmallVector<Value, 4> factors = tables;
  if (tables.size() == 2)
    factors = {takeHalf(tables[0], 0), takeHalf(tables[1], 0),
               takeHalf(tables[1], 1), takeHalf(tables[0], 1)};
  factors[1] = createOrEvaluate<NegOp>(rewriter, loc, factors[1]);
  Value matrices = reshapeRows(
      rewriter, loc,
      createOrEvaluate<ConcatOp>(rewriter, loc, factors, tableRank - 1), 1,
      {2, 2, width});

  Value pairs = reshapeRows(rewriter, loc, input, 1, {1, 2, width});
  Value products = MulOp::create(rewriter, loc, pairs, matrices);
  Value sums =
      ReduceOp::create(rewriter, loc, products, ReduceKind::Sum,
                       ArrayRef<int64_t>(getTensorType(input).getRank()));
  return reshapeRows(rewriter, loc, sums, 3, {2 * width});
}

Value nn::getRotatedPairs(Value value) {
  auto sums = value.getDefiningOp<ReduceOp>();
  auto products = sums ? sums.getInput().getDefiningOp<MulOp>() : nullptr;
  if (!products || products.getLhs().getType().getRank() < 3)
    return {};
  ArrayRef<int64_t> shape = products.getLhs().getType().getShape();
  return shape.end()[-3] == 1 && shape.end()[-2] == 2 ? products.getLhs()
                                                      : Value();
}

namespace {
template <typename Op>
struct FuseRotation : ExplainedPattern<Op> {
  using ExplainedPattern<Op>::ExplainedPattern;

  LogicalResult rewrite(Op op, PatternRewriter &rewriter) const override {
    std::optional<Rotation> rotation = Rotation::match(op);
    // The products have two more dimensions, and twice the elements.
    RankedTensorType type = op.getType();
    if (!rotation || !type.getElementType().isF32() ||
        rotation->input.getType() != type || type.getRank() + 2 > kMaxRank ||
        estimateBytes(type) >= kMaxElements)
      return failure();
    if (Obstacle obstacle = checkPieces(rotation->pieces))
      return this->explainer.decline(
          op,
          getNodeName(op) + " not fused as a rotary embedding: " + *obstacle);
    replacePieces(rewriter, rotation->pieces, [&](Location loc) {
      return rotation->create(rewriter, loc);
    });
    this->explainer.count("rotary embeddings fused");
    return success();
  }
};
/// The angles are an outer product of frequencies and positions. As a loop it
/// fuses with its neighbours, and needs no primitive for each size.
struct MultiplyOut : ExplainedPattern<MatmulOp> {
  using ExplainedPattern::ExplainedPattern;

  LogicalResult rewrite(MatmulOp op, PatternRewriter &rewriter) const override {
    if (op.getType().hasStaticShape() || op.getTransposeLhs() ||
        op.getTransposeRhs() || op.getLhs().getType().getShape().back() != 1 ||
        op.getRhs().getType().getShape().end()[-2] != 1)
      return failure();
    replaceChain(rewriter, op.getOperation(), [&](Location loc) -> Value {
      return MulOp::create(rewriter, loc, op.getLhs(), op.getRhs());
    });
    explainer.count("outer products made elementwise");
    return success();
  }
};
} // namespace

void nn::populateRotaryPatterns(RewritePatternSet &patterns,
                                Explainer &explainer) {
  patterns.add<FuseRotation<AddOp>, FuseRotation<ConcatOp>, MultiplyOut>(
      patterns.getContext(), explainer);
}

//===- Attention.cpp - Raises dot-product attention -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The match starts at the softmax. Whatever splits and joins the heads stays
// around the new op.
//
//===----------------------------------------------------------------------===//

#include "Dialect/NN/Builders.h"
#include "Dialect/NN/Inference.h"
#include "Transforms/Raise/Patterns.h"
#include "Transforms/Raise/Scores.h"
#include "Transforms/Simplify/Broadcast.h"

#include "mlir/IR/TypeUtilities.h"

#include <limits>

using namespace mlir;
using namespace mlir::nn;

/// Returns the op that replaces each NaN of `value` with zero, if there is one.
/// PyTorch has it after the softmax, for rows that are masked entirely.
static SelectOp findNaNGuard(Value value) {
  for (Operation *user : value.getUsers()) {
    auto select = dyn_cast<SelectOp>(user);
    if (!select || select.getIfFalse() != value ||
        select.getType() != value.getType() ||
        matchUniformConstant(select.getIfTrue()) != 0.0)
      continue;
    auto isNaN = select.getCondition().getDefiningOp<CompareOp>();
    if (isNaN && isNaN.getPredicate() == Predicate::Ne &&
        isNaN.getLhs() == value && isNaN.getRhs() == value)
      return select;
  }
  return {};
}

/// Zeroes the rows of `result` in which no element of `mask` is above `dead`.
static Value createRowGuard(RewriterBase &rewriter, Location loc, Value result,
                            Value mask, double dead) {
  RankedTensorType scalar = getTensorType(mask).clone(ArrayRef<int64_t>());
  if (int64_t rank = getTensorType(mask).getRank(); rank > 0)
    mask = createOrEvaluate<ReduceOp>(rewriter, loc, mask, ReduceKind::Max,
                                      ArrayRef<int64_t>(rank - 1));
  Value lowest = createFloats(rewriter, loc, scalar, dead);
  Value isLive =
      createOrEvaluate<CompareOp>(rewriter, loc, mask, lowest, Predicate::Gt);
  std::optional<ConstantData> known = ConstantData::match(isLive);
  if (known && !llvm::is_contained(known->getIntegers(), 0))
    return result;
  return SelectOp::create(rewriter, loc, isLive, result,
                          createFloats(rewriter, loc, scalar, 0.0));
}

/// Transposes each matrix, by undoing a transpose if there is one.
static Value createMatrixTranspose(RewriterBase &rewriter, SizeAnalysis &sizes,
                                   Location loc, Value value) {
  // PyTorch's newer exporter transposes the keys with their batch flattened.
  auto reshape = value.getDefiningOp<ReshapeOp>();
  Value source = reshape && keepsMatrices(reshape.getInput(), value, sizes)
                     ? reshape.getInput()
                     : value;
  auto producer = source.getDefiningOp<TransposeOp>();
  if (producer && nn::detail::isMatrixTranspose(producer.getPermutation()))
    return source == value
               ? producer.getInput()
               : createRebatched(rewriter, sizes, loc, producer.getInput(),
                                 getBatch(value, sizes));
  auto permutation = llvm::to_vector(llvm::seq(getTensorType(value).getRank()));
  std::swap(permutation.end()[-2], permutation.back());
  return createOrEvaluate<TransposeOp>(rewriter, loc, value, permutation);
}

namespace {
/// A query, key or value, which has a row for each token once it is transposed.
struct Matrix {
  Value value;
  bool needsTranspose;
};

/// A softmax of a matrix product, which may be the middle of an attention.
class AttentionMatch {
public:
  AttentionMatch(SoftmaxOp softmax, Scores scores, SizeAnalysis &sizes)
      : sizes(sizes), softmax(softmax), scores(std::move(scores)),
        pieces(this->scores.getPieces()) {}

  /// Looks for the product with the values.
  bool findRoot();
  Obstacle analyze();
  void replace(RewriterBase &rewriter);

private:
  void absorbSecondMasking();
  Value absorbScaling(Value operand);
  Obstacle checkReshapes();

  SizeAnalysis &sizes;
  SoftmaxOp softmax;
  Scores scores;
  SmallVector<Operation *> pieces;
  SelectOp guard;
  /// The zeros and ones that mask the weights too, if any do.
  Value secondMask;
  MatmulOp root;
  bool isReshaped = false;
  double scale = 1;
  SmallVector<Matrix, 3> matrices;
};
} // namespace

/// Keras masks the weights as it did the scores. That changes only the rows
/// that are masked entirely.
void AttentionMatch::absorbSecondMasking() {
  auto getOnlyUser = [&](Operation *op) {
    Operation *user = op->hasOneUse() ? *op->user_begin() : nullptr;
    return isa_and_present<AddOp, MulOp>(user) &&
                   user->getResult(0).getType() == softmax.getType()
               ? user
               : nullptr;
  };
  auto product = dyn_cast_if_present<MulOp>(getOnlyUser(softmax));
  if (!product || !scores.isMaskedBy(getOtherOperand(product, softmax)))
    return;
  secondMask = getOtherOperand(product, softmax);
  pieces.push_back(product);
  if (auto sum = dyn_cast_if_present<AddOp>(getOnlyUser(product));
      sum && isZero(getOtherOperand(sum, product)))
    pieces.push_back(sum);
}

bool AttentionMatch::findRoot() {
  pieces.push_back(softmax);
  guard = findNaNGuard(softmax);
  if (guard)
    pieces.append({guard.getCondition().getDefiningOp(), guard});
  else
    absorbSecondMasking();
  isReshaped = scores.isReshaped();
  while (!root) {
    Value weights = pieces.back()->getResult(0);
    auto next = llvm::find_if(weights.getUsers(), [&](Operation *user) {
      if (auto matmul = dyn_cast<MatmulOp>(user))
        return matmul.getLhs() == weights && matmul.getRhs() != weights &&
               !matmul.getTransposeLhs();
      return isa<ReshapeOp>(user) && weights.hasOneUse();
    });
    if (next == weights.user_end())
      return false;
    pieces.push_back(*next);
    root = dyn_cast<MatmulOp>(*next);
    isReshaped |= !root;
  }
  return true;
}

/// Moves a factor of the query or key into the scale. In a narrower type than
/// f32 it stays, since it may be what keeps the product finite.
Value AttentionMatch::absorbScaling(Value operand) {
  Operation *op = operand.getDefiningOp();
  std::optional<Scaling> scaling = Scaling::match(op);
  if (!scaling || checkMergeable(op, scores.getProduct()) ||
      getElementTypeOrSelf(operand).getIntOrFloatBitWidth() < 32 ||
      !fitsF32Attribute(scale * scaling->factor, operand))
    return operand;
  pieces.insert(pieces.begin(), op);
  scale *= scaling->factor;
  return scaling->data;
}

/// Reshapes between the products move to their operands, which therefore must
/// not be broadcast.
Obstacle AttentionMatch::checkReshapes() {
  if (!keepsMatrices(softmax, root.getLhs(), sizes))
    return "it reshapes the rows or columns of the weights";
  for (MatmulOp matmul : {scores.getProduct(), root})
    for (Value operand : matmul->getOperands())
      if (getBatch(operand, sizes) != getBatch(matmul, sizes))
        return "it reshapes between products that broadcast, or that may";
  return std::nullopt;
}

Obstacle AttentionMatch::analyze() {
  if (static_cast<int64_t>(softmax.getAxis()) !=
      softmax.getType().getRank() - 1)
    return "the softmax is not along the last axis";
  if (Obstacle obstacle = scores.check(sizes))
    return obstacle;
  if (Obstacle obstacle = isReshaped ? checkReshapes() : std::nullopt)
    return obstacle;
  scale = scores.getScale();
  if (!fitsF32Attribute(scale, softmax))
    return "its scale is not an f32";

  MatmulOp product = scores.getProduct();
  matrices = {{absorbScaling(product.getLhs()), product.getTransposeLhs()},
              {absorbScaling(product.getRhs()), !product.getTransposeRhs()},
              {root.getRhs(), root.getTransposeRhs()}};
  if (scores.isTransposed())
    std::swap(matrices[0], matrices[1]);
  return checkPieces(pieces);
}

void AttentionMatch::replace(RewriterBase &rewriter) {
  replacePieces(rewriter, pieces, [&](Location loc) {
    SmallVector<Value, 3> operands;
    for (auto [value, needsTranspose] : matrices) {
      if (needsTranspose)
        value = createMatrixTranspose(rewriter, sizes, loc, value);
      if (isReshaped)
        value = createRebatched(rewriter, sizes, loc, value,
                                getBatch(scores.getMasked(), sizes));
      operands.push_back(value);
    }
    Value mask = scores.createMask(rewriter, sizes, loc);
    Value result = AttentionOp::create(rewriter, loc, operands[0], operands[1],
                                       operands[2], mask,
                                       APFloat(static_cast<float>(scale)));
    if (guard && !scores.hasFiniteMask())
      result = createRowGuard(rewriter, loc, result, mask,
                              -std::numeric_limits<double>::infinity());
    if (secondMask)
      result = createRowGuard(rewriter, loc, result, secondMask, 0);
    if (isReshaped)
      return createRebatched(rewriter, sizes, loc, result,
                             getBatch(root, sizes));
    result.setType(root.getType());
    return result;
  });
}

namespace {
struct RaiseAttention : SizedPattern<SoftmaxOp> {
  using SizedPattern::SizedPattern;

  LogicalResult rewriteSized(SoftmaxOp softmax, PatternRewriter &rewriter,
                             SizeAnalysis &sizes) const override {
    std::optional<Scores> scores = Scores::match(softmax.getInput());
    if (!scores || softmax.getLog())
      return failure();
    AttentionMatch candidate(softmax, std::move(*scores), sizes);
    if (!candidate.findRoot())
      return declineDetour(softmax);
    if (Obstacle obstacle = candidate.analyze())
      return declineRaising(explainer, softmax, "attention", *obstacle);
    candidate.replace(rewriter);
    explainer.count("attention blocks raised");
    return success();
  }

  /// Explains a softmax that reaches a product only through some other op. One
  /// that reaches none is a classifier's, and no near miss.
  LogicalResult declineDetour(SoftmaxOp softmax) const {
    constexpr int kMaxSteps = 3;
    Operation *op = softmax;
    for (int step = 0; step <= kMaxSteps && !op->use_empty(); ++step) {
      op = *op->user_begin();
      if (isa<MatmulOp>(op))
        return declineRaising(explainer, softmax, "attention",
                              "its result is not the left operand of " +
                                  getNodeName(op));
    }
    return failure();
  }
};
} // namespace

void nn::populateAttentionPatterns(RewritePatternSet &patterns,
                                   Explainer &explainer) {
  patterns.add<RaiseAttention>(patterns.getContext(), explainer);
}

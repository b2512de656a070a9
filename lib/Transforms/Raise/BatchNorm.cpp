//===- BatchNorm.cpp - Raises batch norms ---------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Dialect/NN/Builders.h"
#include "Dialect/NN/Inference.h"
#include "Transforms/Raise/BatchNormTerms.h"
#include "Transforms/Raise/Patterns.h"
#include "Transforms/Raise/Pieces.h"
#include "Transforms/Simplify/Broadcast.h"

#include "mlir/IR/Matchers.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace mlir::nn;

namespace {
/// A normalisation that may turn out to be a batch norm.
class BatchNormMatch {
public:
  BatchNormMatch(Operation *root, Normalization terms)
      : root(root), terms(std::move(terms)) {}

  /// Works out the channel axis, the variance and epsilon.
  Obstacle analyze();
  /// Takes in the ops after the root that apply a missing gamma or beta.
  void extend();
  void replace(RewriterBase &rewriter);

private:
  Obstacle findEpsilon();
  Obstacle findChannels();
  SmallVector<Operation *> getPieces() const;
  template <typename Op>
  void absorbUser(Value &parameter);

  Operation *root;
  Normalization terms;
  Value variance;
  float epsilon = 0;
  DataFormat format = DataFormat::NCHW;
  int64_t axis = 0;
  int64_t channels = 0;
};
} // namespace

/// Returns whether `statistic` comes from `input` in the few steps that taking
/// a mean needs.
static bool isComputedFrom(Value statistic, Value input) {
  constexpr int kMaxSteps = 4;
  SmallVector<std::pair<Value, int>> pending = {{statistic, 0}};
  while (!pending.empty()) {
    auto [value, steps] = pending.pop_back_val();
    if (value == input)
      return true;
    Operation *op = value.getDefiningOp();
    if (!op || steps == kMaxSteps)
      continue;
    if (isa<SizedOpInterface>(op) && !isa<IotaOp>(op))
      pending.emplace_back(op->getOperand(0), steps + 1);
    else if (op->getNumOperands() <= 2)
      for (Value operand : op->getOperands())
        pending.emplace_back(operand, steps + 1);
  }
  return false;
}

Obstacle BatchNormMatch::findEpsilon() {
  auto sum = terms.stabilized.getDefiningOp<AddOp>();
  // A variance can be uniform too, but then it is the longer or the larger.
  auto getRanking = [](Value addend) {
    std::optional<double> value = matchUniformConstant(addend);
    return std::tuple(!value, getVectorLength(addend) != 1, value);
  };
  Value constant = getRanking(sum.getLhs()) < getRanking(sum.getRhs())
                       ? sum.getLhs()
                       : sum.getRhs();
  std::optional<double> value = matchUniformConstant(constant);
  if (!value)
    return "its epsilon is not one constant";
  // The attribute is an f32, so a finer epsilon stays part of the variance.
  bool isExact = static_cast<float>(*value) == *value;
  epsilon = isExact ? static_cast<float>(*value) : 0;
  variance = isExact ? stripUnitReshapes(getOtherOperand(sum, constant))
                     : terms.stabilized;
  return std::nullopt;
}

Obstacle BatchNormMatch::findChannels() {
  RankedTensorType type = getTensorType(terms.input);
  if (llvm::any_of(terms.broadcasts, [&](Value operand) {
        return broadcastsUp(terms.input, operand);
      }))
    return "its parameters broadcast its input to a larger shape";
  auto hasChannelsAsIn = [&](DataFormat candidate) {
    format = candidate;
    axis = getChannelDim(format, type.getRank());
    return llvm::all_of(terms.broadcasts, [&](Value operand) {
      return isPerChannel(terms.input, operand, axis);
    });
  };
  if (type.getRank() < 2 || (!hasChannelsAsIn(DataFormat::NCHW) &&
                             !hasChannelsAsIn(DataFormat::NHWC)))
    return "its parameters do not all lie along axis 1 or all along the last";

  channels = type.getDimSize(axis);
  for (Value parameter : {terms.mean, variance, terms.gamma, terms.beta}) {
    if (!parameter)
      continue;
    int64_t length = getVectorLength(parameter);
    if ((length == 1) != (channels == 1) ||
        !areCompatibleDims(length, channels))
      return "a parameter does not have one element per channel";
    if (ShapedType::isDynamic(channels))
      channels = length;
  }
  return std::nullopt;
}

/// Returns the ops that make up the formula, from its leaves to its root.
SmallVector<Operation *> BatchNormMatch::getPieces() const {
  Value leaves[] = {terms.input, terms.mean, variance, terms.gamma, terms.beta};
  SetVector<Operation *> pieces;
  pieces.insert(root);
  for (size_t next = 0; next < pieces.size(); ++next) {
    for (Value operand : pieces[next]->getOperands()) {
      Value source = stripUnitReshapes(operand);
      if (operand != terms.input && !llvm::is_contained(leaves, source) &&
          source.getDefiningOp<ElementwiseOpInterface>())
        pieces.insert(source.getDefiningOp());
    }
  }
  return llvm::to_vector(llvm::reverse(pieces));
}

Obstacle BatchNormMatch::analyze() {
  if (isComputedFrom(terms.mean, terms.input))
    return "its statistics are computed from its input";
  if (Obstacle obstacle = findEpsilon())
    return obstacle;
  if (Obstacle obstacle = findChannels())
    return obstacle;
  if (llvm::any_of(getPieces(),
                   [&](Operation *op) { return checkSamePlace(op, root); }))
    return "its pieces are on different devices or in different blocks";
  extend();
  if (ShapedType::isDynamic(channels) && (!terms.gamma || !terms.beta))
    return "it lacks gamma or beta, and has an unknown number of channels";
  return std::nullopt;
}

template <typename Op>
void BatchNormMatch::absorbUser(Value &parameter) {
  Operation *user = root->hasOneUse() ? *root->user_begin() : nullptr;
  if (!isa_and_present<Op>(user) || checkSamePlace(root, user))
    return;
  Value operand = getOtherOperand(user, root->getResult(0));
  if (!isPerChannel(terms.input, operand, axis))
    return;
  parameter = stripUnitReshapes(operand);
  root = user;
}

void BatchNormMatch::extend() {
  if (!terms.gamma && !terms.beta)
    absorbUser<MulOp>(terms.gamma);
  if (!terms.beta)
    absorbUser<AddOp>(terms.beta);
}

void BatchNormMatch::replace(RewriterBase &rewriter) {
  Location loc = fuseLocations(getPieces());
  auto getVector = [&](Value parameter, double fallback = 0) {
    if (parameter)
      return createVector(rewriter, loc, parameter);
    return createFloats(rewriter, loc,
                        getTensorType(terms.input).clone(ArrayRef(channels)),
                        fallback);
  };
  // The other pieces go once they are dead, which those used elsewhere are not.
  replaceChain(rewriter, root, [&](Location) {
    Value gamma = getVector(terms.gamma, 1);
    Value beta = getVector(terms.beta);
    Value mean = getVector(terms.mean);
    return BatchNormOp::create(rewriter, loc, root->getResultTypes(),
                               terms.input, gamma, beta, mean,
                               getVector(variance), format, APFloat(epsilon),
                               APFloat(0.9F))
        .getOutput();
  });
}

namespace {
struct RaiseBatchNorm : ExplainedPattern<Operation *> {
  using ExplainedPattern::ExplainedPattern;

  LogicalResult rewrite(Operation *op,
                        PatternRewriter &rewriter) const override {
    std::optional<Normalization> terms = matchNormalization(op);
    if (!terms)
      return failure();
    BatchNormMatch candidate(op, std::move(*terms));
    if (Obstacle obstacle = candidate.analyze())
      return declineRaising(explainer, op, "a batch norm", *obstacle);
    candidate.replace(rewriter);
    explainer.count("batch norms raised");
    return success();
  }
};
} // namespace

void nn::populateBatchNormPatterns(RewritePatternSet &patterns,
                                   Explainer &explainer) {
  patterns.add<RaiseBatchNorm>(patterns.getContext(), explainer);
}

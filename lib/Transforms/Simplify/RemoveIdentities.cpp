//===- RemoveIdentities.cpp - Removes ops that do nothing -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Dialect/NN/Inference.h"
#include "Transforms/Simplify/Broadcast.h"
#include "Transforms/Simplify/Merging.h"
#include "Transforms/Simplify/Patterns.h"
#include "nnopt/Transforms/Passes.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace mlir::nn {
#define GEN_PASS_DEF_REMOVEIDENTITIESPASS
#include "nnopt/Transforms/Passes.h.inc"
} // namespace mlir::nn

using namespace mlir;
using namespace mlir::nn;

// Each overload returns the operand that the op passes on unchanged, or null.

static Value getPassedOperand(IdentityOp op, SizeAnalysis &) {
  return op.getInput();
}

static Value getPassedOperand(CastOp op, SizeAnalysis &) {
  bool isSame = op.getInput().getType().getElementType() == op.getTo();
  return isSame ? op.getInput() : Value();
}

static Value getPassedOperand(BroadcastOp op, SizeAnalysis &sizes) {
  return sizes.haveSameShape(op.getInput(), op) ? op.getInput() : Value();
}

static Value getPassedOperand(ResizeOp op, SizeAnalysis &sizes) {
  auto lists = cast<SizedOpInterface>(*op);
  bool samplesInPlace =
      sizes.get(lists.getList("steps")) ==
          sizes.get(lists.getList("divisors")) &&
      llvm::all_of(op.getOffsets(), [](int64_t offset) { return offset == 0; });
  return samplesInPlace && sizes.haveSameShape(op.getInput(), op)
             ? op.getInput()
             : Value();
}

static Value getPassedOperand(ReshapeOp op, SizeAnalysis &sizes) {
  RankedTensorType type = op.getInput().getType();
  if (type != op.getType())
    return {};
  int64_t unknown = 0;
  for (int64_t dim : llvm::seq(type.getRank()))
    if (type.isDynamicDim(dim) &&
        op.getShape()[dim] != ReshapeOp::flipCopy(dim))
      ++unknown;
  // The number of elements fixes one unknown size, unless that number is zero.
  int64_t allowed = llvm::is_contained(type.getShape(), 0) ? 0 : 1;
  bool isSame = unknown <= allowed || sizes.haveSameShape(op.getInput(), op);
  return isSame ? op.getInput() : Value();
}

static Value getPassedOperand(TransposeOp op, SizeAnalysis &) {
  ArrayRef<int64_t> shape = op.getInput().getType().getShape();
  for (auto [to, from] : llvm::enumerate(op.getPermutation()))
    if (static_cast<int64_t>(to) != from && shape[from] != 1)
      return {};
  return op.getInput();
}

static Value getPassedOperand(PadOp op, SizeAnalysis &) {
  auto isZero = [](int64_t pad) { return pad == 0; };
  bool isEmpty =
      llvm::all_of(op.getLow(), isZero) && llvm::all_of(op.getHigh(), isZero);
  return isEmpty ? op.getInput() : Value();
}

static Value getPassedOperand(SliceOp op, SizeAnalysis &sizes) {
  for (auto [size, step] : llvm::zip_equal(op.getSizes(), op.getSteps()))
    if ((ShapedType::isDynamic(size) || size > 1) && step != 1)
      return {};
  return sizes.haveSameShape(op.getInput(), op) ? op.getInput() : Value();
}

static Value getPassedOperand(ConcatOp op, SizeAnalysis &) {
  auto filled = llvm::filter_to_vector(op.getInputs(), [&](Value input) {
    return getTensorType(input).getDimSize(op.getAxis()) != 0;
  });
  if (filled.empty())
    return op.getInputs().front();
  return filled.size() == 1 ? filled.front() : Value();
}

static Value getPassedOperand(SplitOp op, SizeAnalysis &) {
  return op.getNumResults() == 1 ? op.getInput() : Value();
}

namespace {
template <typename Op>
struct RemoveIdentity : SizedPattern<Op> {
  using SizedPattern<Op>::SizedPattern;

  LogicalResult rewriteSized(Op op, PatternRewriter &rewriter,
                             SizeAnalysis &sizes) const override {
    Value operand = getPassedOperand(op, sizes);
    if (!operand)
      return failure();
    if (operand.getType() != op->getResult(0).getType())
      return this->explainer.decline(
          op, getNodeName(op) +
                  " not removed: its result is declared with another shape");
    rewriter.replaceOp(op, operand);
    this->explainer.count("identities removed");
    return success();
  }
};

/// Exporters write `x + zeros_like(x)`. With open sizes no constant results,
/// but the op can repeat the one element itself.
struct BypassFilling : SizedPattern<BroadcastOp> {
  using SizedPattern::SizedPattern;

  LogicalResult rewriteSized(BroadcastOp op, PatternRewriter &rewriter,
                             SizeAnalysis &sizes) const override {
    if (op.getInput().getType().getRank() != 0 || op.getType().hasStaticShape())
      return failure();
    auto users = llvm::filter_to_vector(op->getUsers(), [&](Operation *user) {
      if (!isa<ElementwiseOpInterface>(user) || user->getNumOperands() != 2)
        return false;
      Value other = getOtherOperand(user, op);
      return other != op && other.getType() == user->getResult(0).getType() &&
             sizes.haveSameShape(other, op);
    });
    for (Operation *user : users) {
      rewriter.modifyOpInPlace(
          user, [&] { user->replaceUsesOfWith(op, op.getInput()); });
      explainer.count("identities removed");
    }
    return success(!users.empty());
  }
};

struct RemoveDropout : ExplainedPattern<DropoutOp> {
  using ExplainedPattern::ExplainedPattern;

  LogicalResult rewrite(DropoutOp op,
                        PatternRewriter &rewriter) const override {
    if (op.isActive())
      return explainer.decline(op, getNodeName(op) +
                                       " not removed: it is active in mode '" +
                                       stringifyMode(op.getMode()) + "'");
    RankedTensorType maskType = op.getMask().getType();
    bool isMaskUsed = !op.getMask().use_empty();
    bool stays = isMaskUsed && !maskType.hasStaticShape();
    if (stays && op.getOutput().use_empty())
      return explainer.decline(
          op, getNodeName(op) +
                  " not removed: its mask is used and has a dynamic shape");

    forwardValue(rewriter, op.getOutput(), op.getInput());
    explainer.count("dropouts bypassed");
    if (stays)
      return success();
    if (isMaskUsed)
      rewriter.replaceAllUsesWith(
          op.getMask(),
          ConstantOp::create(rewriter, op.getLoc(),
                             DenseElementsAttr::get(maskType, true)));
    rewriter.eraseOp(op);
    return success();
  }
};

struct RemoveIdentitiesPass
    : nn::impl::RemoveIdentitiesPassBase<RemoveIdentitiesPass> {
  using Base::Base;

  void runOnOperation() override {
    Explainer explainer(explain);
    RewritePatternSet patterns(&getContext());
    populateRemoveIdentitiesPatterns(patterns, explainer);
    if (failed(applyAndExplain(getOperation(), std::move(patterns), explainer)))
      signalPassFailure();
  }
};
} // namespace

void nn::populateRemoveIdentitiesPatterns(RewritePatternSet &patterns,
                                          Explainer &explainer) {
  patterns.add<BypassFilling, RemoveDropout, RemoveIdentity<BroadcastOp>,
               RemoveIdentity<CastOp>, RemoveIdentity<ConcatOp>,
               RemoveIdentity<IdentityOp>, RemoveIdentity<PadOp>,
               RemoveIdentity<ReshapeOp>, RemoveIdentity<ResizeOp>,
               RemoveIdentity<SliceOp>, RemoveIdentity<SplitOp>,
               RemoveIdentity<TransposeOp>>(patterns.getContext(), explainer);
}

//===- AssumeSizes.cpp - Removes broadcasts that rarely repeat ------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Dialect/NN/Inference.h"
#include "Dialect/NN/Likely.h"
#include "Dialect/NN/Sizes/SizeRules.h"
#include "Transforms/Simplify/ResolveSizes.h"
#include "nnopt/Transforms/Passes.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace mlir::nn {
#define GEN_PASS_DEF_ASSUMESIZESPASS
#include "nnopt/Transforms/Passes.h.inc"
} // namespace mlir::nn

using namespace mlir;
using namespace mlir::nn;

/// An outer product, as of positions and frequencies, is as cheap as the inputs
/// that it is made from, and as likely to be shared by a whole batch.
static bool isLayer(Operation *op) {
  if (auto matmul = dyn_cast<MatmulOp>(op))
    return matmul.getLhs()
               .getType()
               .getShape()
               .end()[matmul.getTransposeLhs() ? -2 : -1] != 1;
  return isa<AttentionOp, ConvOp, ConvTransposeOp, FusedConvOp, FusedMatmulOp,
             RecurrentOp>(op);
}

/// Returns the concatenations that extend an argument along a dynamic dimension
/// into a result, each paired with the first one that is like it.
static SmallVector<std::pair<ConcatOp, ConcatOp>>
pairCaches(func::FuncOp func) {
  DenseMap<std::pair<Type, uint64_t>, ConcatOp> firsts;
  SmallVector<std::pair<ConcatOp, ConcatOp>> pairs;
  for (Value result : func.front().back().getOperands()) {
    auto concat = result.getDefiningOp<ConcatOp>();
    if (!concat || !isa<BlockArgument>(concat.getOperand(0)))
      continue;
    RankedTensorType type = getTensorType(concat.getOperand(0));
    auto [first, isNew] = firsts.try_emplace({type, concat.getAxis()}, concat);
    if (!isNew && type.isDynamicDim(concat.getAxis()))
      pairs.emplace_back(concat, first->second);
  }
  return pairs;
}

/// Repeats `assertion` at the end of the prologue in the simplest terms, unless
/// it is known to hold. Returns false if that cannot be done.
static bool restate(cf::AssertOp assertion, SizeAnalysis &sizes) {
  std::optional<Demand> demand = readCondition(assertion.getArg(), sizes);
  if (!demand || sizes.isMet(*demand))
    return demand.has_value();
  OpBuilder builder(assertion);
  if (!sizes.assume(builder, assertion.getLoc(), *demand))
    return false;
  sizes.getPrologueEnd()->setAttrs(assertion->getAttrDictionary());
  return true;
}

/// Returns the assertions up to `last`, in order.
static SmallVector<cf::AssertOp> getAssertionsUpTo(Operation *last) {
  SmallVector<cf::AssertOp> assertions;
  for (Operation *op = last; op; op = op->getPrevNode())
    if (auto assertion = dyn_cast<cf::AssertOp>(op))
      assertions.push_back(assertion);
  std::reverse(assertions.begin(), assertions.end());
  return assertions;
}

/// Assumes that the layers of a decoder have pasts of one length, so that they
/// share their masks and their checks. That comes first in the prologue, where
/// it makes most of the rest needless.
static void assumeEqualCaches(func::FuncOp func) {
  SmallVector<std::pair<ConcatOp, ConcatOp>> pairs = pairCaches(func);
  if (pairs.empty())
    return;
  SmallVector<cf::AssertOp> old =
      getAssertionsUpTo(SizeAnalysis(func).getPrologueEnd());

  // This op ends the prologue, so that a new one grows in front of it.
  auto builder = OpBuilder::atBlockBegin(&func.front());
  auto barrier = UnrealizedConversionCastOp::create(builder, func.getLoc(),
                                                    TypeRange(), ValueRange());
  SizeAnalysis sizes(func);
  auto getLength = [&](ConcatOp op) {
    return sizes.getSize(op.getOperand(0), op.getAxisAttr().getInt());
  };
  for (auto [cache, first] : pairs)
    sizes.assume(builder, cache.getLoc(),
                 Demand::equal(getLength(cache), getLength(first)));
  // The model may need the lengths to differ, and then keeps its old prologue.
  bool isPossible = llvm::all_of(
      old, [&](cf::AssertOp assertion) { return restate(assertion, sizes); });
  for (cf::AssertOp assertion : isPossible ? old : getAssertionsUpTo(barrier))
    assertion.erase();
  barrier.erase();
  eraseDeadSizes(func);
}

/// Assumes that the slices and pads that give `value` keep their input's shape,
/// and returns that input. Returns null if they cannot.
static Value assumeUncut(Value value, SizeAnalysis &sizes) {
  Operation *op = value.getDefiningOp();
  auto slice = dyn_cast_if_present<SliceOp>(op);
  if (!isa_and_present<PadOp>(op) &&
      !(slice &&
        llvm::all_of(slice.getSteps(), [](int64_t step) { return step == 1; })))
    return value;
  Value whole = assumeUncut(op->getOperand(0), sizes);
  if (!whole)
    return {};
  OpBuilder builder(op);
  for (int64_t dim : llvm::seq(getTensorType(value).getRank()))
    if (!sizes.assume(builder, op->getLoc(),
                      Demand::equal(sizes.getSize(value, dim),
                                    sizes.getSize(whole, dim))))
      return {};
  return whole;
}

/// Replaces each likely selection by its first choice.
static void assumeLikelyChoices(func::FuncOp func) {
  SizeAnalysis sizes(func);
  IRRewriter rewriter(func.getContext(), &sizes);
  DenseSet<Value> asserted;
  DenseSet<Operation *> unneeded;
  for (SelectOp op : llvm::to_vector(func.front().getOps<SelectOp>())) {
    Value condition = op.getCondition();
    if (!op->hasAttr(kLikelyAttrName) ||
        getTensorType(condition).getRank() != 0 ||
        !sizes.haveSameShape(op.getIfTrue(), op))
      continue;
    Value choice = assumeUncut(op.getIfTrue(), sizes);
    if (!choice || choice.getType() != op.getType())
      continue;
    // The run must end before it asks for an output of the wrong shape.
    if (asserted.insert(condition).second) {
      sizes.setInsertionPointAfter(rewriter, condition);
      Value holds = tensor::ExtractOp::create(rewriter, op.getLoc(), condition,
                                              ValueRange());
      cf::AssertOp::create(rewriter, op.getLoc(), holds,
                           "a likely condition does not hold")
          ->setDiscardableAttr(kAssumptionAttrName, rewriter.getUnitAttr());
    }
    rewriter.replaceAllUsesWith(op, choice);
    unneeded.insert(op);
  }
  // What only the other choices read would keep a cache from growing in place.
  for (Operation &op :
       llvm::make_early_inc_range(llvm::reverse(func.front()))) {
    if (!unneeded.contains(&op) || !isOpTriviallyDead(&op))
      continue;
    for (Value operand : op.getOperands())
      unneeded.insert(operand.getDefiningOp());
    op.erase();
  }
}

/// `afterLayers` collects the ops that compute with the results of layers.
static void assumeSizes(Block &scope, DenseSet<Operation *> &afterLayers) {
  SizeAnalysis sizes(scope);
  auto followsLayer = [&](Value value) {
    return afterLayers.contains(value.getDefiningOp());
  };
  for (Operation &op : scope) {
    if (!isSizeOp(&op) &&
        (isLayer(&op) || llvm::any_of(op.getOperands(), followsLayer)))
      afterLayers.insert(&op);
    auto broadcast = dyn_cast<BroadcastOp>(op);
    if (!broadcast || !followsLayer(broadcast.getInput()))
      continue;
    OpBuilder builder(broadcast);
    SizeVector input = sizes.getShape(broadcast.getInput());
    SizeVector output = sizes.getShape(broadcast);
    for (auto [given, size] :
         llvm::zip(llvm::reverse(input), llvm::reverse(output)))
      if (!given.simplify().isStatic())
        sizes.assume(builder, op.getLoc(), Demand::equal(given, size));
  }
}

namespace {
struct AssumeSizes : nn::impl::AssumeSizesPassBase<AssumeSizes> {
  void runOnOperation() override {
    getOperation()->walk([&](func::FuncOp func) {
      if (func.isExternal())
        return;
      // What every call must meet comes first, so that it is not assumed.
      if (failed(checkSizes(func)))
        return signalPassFailure();
      assumeLikelyChoices(func);
      assumeEqualCaches(func);
      DenseSet<Operation *> afterLayers;
      forEachScope(func,
                   [&](Block &scope) { assumeSizes(scope, afterLayers); });
      if (failed(resolveSizes(func)))
        signalPassFailure();
    });
  }
};
} // namespace

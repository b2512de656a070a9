//===- FuseLoops.cpp - Fusion of linalg ops -------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "CodeGen/Loops/Piecewise.h"
#include "Dialect/NN/Sizes/FunctionSizes.h"
#include "Dialect/NN/Sizes/SizeAnalysis.h"
#include "nnopt/CodeGen/Passes.h"
#include "nnopt/Dialect/DNNL/DNNLOps.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Tensor/Transforms/Transforms.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

namespace mlir::nn {
#define GEN_PASS_DEF_FUSELOOPSPASS
#include "nnopt/CodeGen/Passes.h.inc"
} // namespace mlir::nn

using namespace mlir;
using linalg::GenericOp;

/// Each fusion copies both bodies, so a long chain would take quadratic time.
static constexpr size_t kMaxBodySize = 128;

static bool isBroadcast(GenericOp op) {
  return op.getBody()->without_terminator().empty() &&
         llvm::none_of(op.getDpsInputOperands(), [&](OpOperand *input) {
           return op.getMatchingIndexingMap(input).isPermutation();
         });
}

static bool readsEachElementOnce(GenericOp op, OpOperand *operand) {
  if (op.hasDynamicShape()) {
    AffineMap map = op.getMatchingIndexingMap(operand);
    return llvm::all_of(
        llvm::enumerate(op.getStaticLoopRanges()), [&](auto loop) {
          return loop.value() == 1 ||
                 llvm::is_contained(
                     map.getResults(),
                     getAffineDimExpr(loop.index(), op.getContext()));
        });
  }
  return ShapedType::getNumElements(op.getStaticLoopRanges()) <=
         ShapedType::getNumElements(op.getShape(operand));
}

/// Fusing into a loop would compute the producer in every iteration.
static bool staysInScope(OpOperand *operand) {
  return nn::getScope(operand->get().getParentBlock()) ==
         nn::getScope(operand->getOwner());
}

static bool shouldFuse(OpOperand *operand) {
  auto producer = operand->get().getDefiningOp<GenericOp>();
  auto consumer = cast<GenericOp>(operand->getOwner());
  // A producer with an assertion would stay, and so run twice.
  if (!producer || !isMemoryEffectFree(producer))
    return false;
  // In a window, a gather would hide how the elements lie in memory.
  if (producer.hasIndexSemantics() &&
      !consumer.getMatchingIndexingMap(operand).isProjectedPermutation(
          /*allowZeroInResults=*/true))
    return false;
  size_t size = producer.getBody()->getOperations().size() +
                consumer.getBody()->getOperations().size();
  return isBroadcast(producer) ||
         (producer->hasOneUse() && size <= kMaxBodySize &&
          staysInScope(operand) && readsEachElementOnce(consumer, operand));
}

/// Returns into how many parts to split `op`'s reduction, or 1.
static int64_t getNumParts(GenericOp op) {
  // A reduction with more results than these has enough parallel work already.
  // Threads divide the results singly if each reduces a row, and else in tiles.
  constexpr int64_t kMaxRows = 16, kMaxResults = 2048;
  constexpr int64_t kMinIterations = 1 << 16;
  constexpr int64_t kMaxParts = 64, kMinPartSize = 128;
  if (!op.hasPureTensorSemantics() || op.hasDynamicShape() ||
      op.hasIndexSemantics() || op.getNumDpsInits() != 1 ||
      op.getNumDpsInputs() == 0 ||
      !cast<linalg::LinalgOp>(*op).hasOnlyProjectedPermutations() ||
      !llvm::all_of(op->getOperandTypes(), llvm::IsaPred<TensorType>))
    return 1;
  int64_t iterations = ShapedType::getNumElements(op.getStaticLoopRanges());
  int64_t results =
      ShapedType::getNumElements(op.getShape(op.getDpsInitOperand(0)));
  ArrayRef<AffineExpr> indices = op.getIndexingMapsArray().front().getResults();
  bool reducesRows =
      !indices.empty() &&
      !llvm::is_contained(op.getIndexingMapsArray().back().getResults(),
                          indices.back());
  if (results > (reducesRows ? kMaxRows : kMaxResults) ||
      iterations < kMinIterations)
    return 1;
  int64_t length = iterations / results;
  int64_t parts = std::clamp<int64_t>(length / kMinPartSize, 1, kMaxParts);
  while (length % parts != 0)
    --parts;
  return parts;
}

/// The parts depend on the shape alone, so results do not vary with threads.
static void splitReduction(GenericOp op, RewriterBase &rewriter) {
  int64_t parts = getNumParts(op);
  if (parts == 1)
    return;
  rewriter.setInsertionPoint(op);
  linalg::LinalgOp whole = op;
  SmallVector<unsigned> dims;
  op.getReductionDims(dims);
  if (dims.size() > 1) {
    ReassociationIndices group(dims.begin(), dims.end());
    if (!linalg::areDimSequencesPreserved(op.getIndexingMapsArray(), group))
      return;
    FailureOr<linalg::CollapseResult> collapsed =
        linalg::collapseOpIterationDims(op, group, rewriter);
    if (failed(collapsed))
      return;
    rewriter.replaceOp(op, collapsed->results);
    whole = collapsed->collapsedOp;
  }
  // This declines a body that is not a known associative op.
  (void)linalg::splitReduction(rewriter, whole, [&](linalg::LinalgOp) {
    return linalg::SplitReductionOptions{parts, /*index=*/0,
                                         /*innerParallel=*/false};
  });
}

namespace {
/// Fusion asks tensors for their sizes, which would then seem to have one more
/// reader.
struct ResolveDim : OpRewritePattern<tensor::DimOp> {
  ResolveDim(MLIRContext *context, nn::FunctionSizes &scopes)
      : OpRewritePattern(context, /*benefit=*/2), scopes(scopes) {}

  LogicalResult matchAndRewrite(tensor::DimOp op,
                                PatternRewriter &rewriter) const override {
    nn::SizeAnalysis &sizes = scopes.get(op.getOperation());
    if (isa<BlockArgument>(op.getSource()) || sizes.isInPrologue(op))
      return failure();
    nn::Size size = sizes.get(op.getResult());
    if (nn::SizeAtom *atom = size.getAtom();
        atom &&
        (atom->value == op.getSource() || atom->value == op.getResult()))
      return failure();
    rewriter.replaceOp(op, sizes.materialize(rewriter, op.getLoc(), size));
    return success();
  }

  nn::FunctionSizes &scopes;
};
} // namespace

static void fuseElementwise(Operation *function) {
  MLIRContext *context = function->getContext();
  nn::FunctionSizes sizes;
  RewritePatternSet patterns(context);
  patterns.add<ResolveDim>(context, sizes);
  linalg::populateElementwiseOpsFusionPatterns(patterns, shouldFuse);
  linalg::populateFoldReshapeOpsByExpansionPatterns(
      patterns, [](OpOperand *operand) {
        return operand->get().hasOneUse() && staysInScope(operand);
      });
  tensor::populateFoldTensorEmptyPatterns(patterns);
  affine::AffineApplyOp::getCanonicalizationPatterns(patterns, context);
  GenericOp::getCanonicalizationPatterns(patterns, context);
  tensor::CollapseShapeOp::getCanonicalizationPatterns(patterns, context);
  tensor::ExpandShapeOp::getCanonicalizationPatterns(patterns, context);
  // Stopping short of a fixed point only leaves less fused.
  (void)applyPatternsGreedily(
      function, std::move(patterns),
      GreedyRewriteConfig().setUseTopDownTraversal().setListener(&sizes));
}

/// Returns whether the elements of `slice` lie together in its source.
static bool isOneRun(tensor::ExtractSliceOp slice, nn::SizeAnalysis &sizes) {
  nn::SizeVector full = sizes.getShape(slice.getSource()),
                 taken = sizes.get(slice.getMixedSizes());
  while (!taken.empty() && taken.back() == full[taken.size() - 1])
    taken.pop_back();
  return slice.hasUnitStride() &&
         (taken.empty() || nn::Size::product(ArrayRef(taken).drop_back()) == 1);
}

/// A kernel needs a copy of a slice that has gaps, so several kernels share
/// one.
static void copySharedSlices(Operation *function, RewriterBase &rewriter) {
  nn::SizeAnalysis sizes(function);
  auto isByKernel = [](OpOperand &use) {
    return isa<dnnl::PrimitiveOpInterface>(use.getOwner());
  };
  function->walk([&](tensor::ExtractSliceOp slice) {
    if (llvm::count_if(slice->getUses(), isByKernel) < 2 ||
        isOneRun(slice, sizes))
      return;
    rewriter.setInsertionPointAfter(slice);
    Value room = tensor::EmptyOp::create(rewriter, slice.getLoc(),
                                         slice.getType(), slice.getSizes());
    auto copy = linalg::CopyOp::create(rewriter, slice.getLoc(),
                                       slice.getResult(), room);
    rewriter.replaceUsesWithIf(slice, copy.getResult(0), isByKernel);
  });
}

namespace {
struct FuseLoops : nn::impl::FuseLoopsPassBase<FuseLoops> {
  void runOnOperation() override {
    MLIRContext *context = &getContext();
    IRRewriter rewriter(context);
    getOperation()->walk([&](linalg::LinalgOp op) {
      rewriter.setInsertionPoint(op);
      if (isa<linalg::BroadcastOp, linalg::TransposeOp>(op))
        (void)linalg::generalizeNamedOp(rewriter, op);
    });
    getOperation()->walk([&](FunctionOpInterface op) {
      fuseElementwise(op);
      copySharedSlices(op, rewriter);
    });
    getOperation()->walk([&](GenericOp op) { splitReduction(op, rewriter); });

    nn::generalizePiecewiseOps(getOperation(), rewriter);

    // Other concatenations and pads become insertions into an empty tensor,
    // which bufferization can place directly in a result's buffer.
    RewritePatternSet insertions(context);
    tensor::populateDecomposeTensorConcatPatterns(insertions);
    linalg::populateDecomposePadPatterns(insertions);
    SmallVector<Operation *> ops;
    getOperation()->walk([&](Operation *op) {
      // Bufferization takes cubic time over a chain of insertions.
      constexpr unsigned kMaxInsertions = 32;
      if (isa<tensor::ConcatOp, tensor::PadOp>(op) &&
          op->getNumOperands() <= kMaxInsertions)
        ops.push_back(op);
    });
    (void)applyOpPatternsGreedily(
        ops, std::move(insertions),
        GreedyRewriteConfig()
            .setStrictness(GreedyRewriteStrictness::ExistingOps)
            .enableFolding(false));
  }
};
} // namespace

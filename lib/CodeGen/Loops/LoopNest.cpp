//===- LoopNest.cpp - The order and tiles of an op's loops ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "CodeGen/Loops/LoopNest.h"
#include "CodeGen/Memory/BufferLayout.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/AffineExprVisitor.h"

#include <numeric>

using namespace mlir;
using namespace mlir::nn;

/// The iterations in a piece: enough to hide the cost of starting it, and few
/// enough for its data to stay in the first cache.
static constexpr int64_t kPieceSize = 2048;
/// The rows that a transposing loop reads from at once.
static constexpr int64_t kTransposedRows = 32;

bool nn::isRead(linalg::LinalgOp op, OpOperand &operand) {
  // A linalg.map's body has no argument for its output.
  return operand.getOperandNumber() < op.getBlock()->getNumArguments() &&
         op.payloadUsesValueFromOperand(&operand);
}

linalg::LinalgOp nn::findFilledReduction(Operation *op) {
  auto fill = dyn_cast<linalg::FillOp>(op);
  if (!fill || !fill.hasPureBufferSemantics() ||
      fill.value().getType() != getElementTypeOrSelf(fill.output()))
    return nullptr;
  Operation *next = op->getNextNode();
  while (next && !isa<linalg::LinalgOp>(next) && isMemoryEffectFree(next))
    next = next->getNextNode();
  auto reduction = dyn_cast_if_present<linalg::LinalgOp>(next);
  if (!reduction || reduction.getNumReductionLoops() == 0 ||
      reduction.getNumDpsInits() != 1 ||
      reduction.getDpsInits()[0] != fill.output() ||
      !reduction.getIndexingMapsArray().back().isProjectedPermutation())
    return nullptr;
  // No other operand may show what the fill wrote.
  Value buffer = getUnderlyingBuffer(fill.output());
  int64_t uses = 0;
  reduction->walk([&](Operation *user) {
    uses += llvm::count(
        llvm::map_range(user->getOperands(), getUnderlyingBuffer), buffer);
  });
  return uses == 1 ? reduction : nullptr;
}

void nn::addFastMath(Operation *op, arith::FastMathFlags flags) {
  auto math = cast<arith::ArithFastMathInterface>(op);
  if (arith::FastMathFlagsAttr own = math.getFastMathFlagsAttr())
    flags = flags | own.getValue();
  op->setAttr(math.getFastMathAttrName(),
              arith::FastMathFlagsAttr::get(op->getContext(), flags));
}

/// Returns `operand`'s stride in each of `op`'s dimensions, then its offset.
static FailureOr<SizeVector> getIndexCoefficients(linalg::LinalgOp op,
                                                  OpOperand &operand,
                                                  SizeAnalysis &sizes) {
  SizeVector coefficients(op.getNumLoops() + 1, 0);
  if (!isa<MemRefType>(operand.get().getType()) ||
      (op.isDpsInput(&operand) && !isRead(op, operand)))
    return coefficients;
  FailureOr<BufferLayout> layout = BufferLayout::get(operand.get(), sizes);
  if (failed(layout))
    return failure();

  coefficients.back() = layout->offset;
  for (auto [index, stride] : llvm::zip(
           op.getMatchingIndexingMap(&operand).getResults(), layout->strides)) {
    SimpleAffineExprFlattener flattener(op.getNumLoops(), /*numSymbols=*/0);
    if (failed(flattener.walkPostOrder(index)) || flattener.numLocals != 0)
      return failure();
    for (auto [total, factor] :
         llvm::zip(coefficients, flattener.operandExprStack.back()))
      total += stride * factor;
  }
  if (llvm::any_of(coefficients, [](const Size &coefficient) {
        return coefficient.isStatic() && coefficient.getStatic() < 0;
      }))
    return failure();
  return coefficients;
}

SizeVector nn::getLoopSizes(linalg::LinalgOp op, SizeAnalysis &sizes) {
  SmallVector<std::optional<Size>> found(op.getNumLoops());
  for (OpOperand &operand : op->getOpOperands()) {
    for (auto [dim, index] :
         llvm::enumerate(op.getMatchingIndexingMap(&operand).getResults())) {
      auto loop = dyn_cast<AffineDimExpr>(index);
      if (!loop)
        continue;
      Size size = sizes.getSize(operand.get(), static_cast<int64_t>(dim));
      if (std::optional<Size> &known = found[loop.getPosition()];
          !known || !known->isStatic())
        known = size;
    }
  }
  return llvm::map_to_vector<4>(
      found, [](const std::optional<Size> &size) { return size.value_or(0); });
}

static void mergeContiguous(SmallVectorImpl<Loop> &loops, SizeAnalysis &sizes) {
  SmallVector<Loop, 4> merged;
  for (Loop &inner : loops) {
    if (!merged.empty() && !merged.back().indexedDim && !inner.indexedDim &&
        llvm::equal(merged.back().strides,
                    llvm::map_range(inner.strides, [&](const Size &stride) {
                      return stride * inner.size;
                    }))) {
      inner.size *= merged.pop_back_val().size;
      inner.typical = sizes.getTypical(inner.size);
    }
    merged.push_back(inner);
  }
  loops = std::move(merged);
}

/// Returns how well `loop` would vectorise; more is better.
static std::pair<int64_t, int64_t> getMerit(const Loop &loop) {
  return {llvm::count_if(loop.strides, staysClose), loop.typical};
}

/// If the last loop steps across the rows of an input, moves the loop that runs
/// along them next to it, so that a tile uses all of each cache line.
static bool pairTransposedLoops(MutableArrayRef<Loop> loops) {
  for (auto [operand, stride] : llvm::enumerate(loops.back().strides)) {
    Loop *along = llvm::find_if(loops, [operand = operand](const Loop &loop) {
      return loop.strides[operand] == 1;
    });
    if (!staysClose(stride) && along != loops.end()) {
      std::rotate(along, along + 1, loops.end() - 1);
      return true;
    }
  }
  return false;
}

/// Gives `loop` a tile of about `wanted` iterations.
static void setTile(Loop &loop, int64_t wanted) {
  wanted = static_cast<int64_t>(llvm::PowerOf2Ceil(wanted));
  if (!loop.size.isStatic()) {
    // The typical size fits in one tile if a static one would.
    auto whole = static_cast<int64_t>(llvm::PowerOf2Ceil(loop.typical));
    loop.tile = loop.typical < 2 * wanted ? std::max(wanted, whole) : wanted;
    return;
  }
  // Tiles that are all alike need no code for a remainder.
  int64_t even = std::gcd(loop.typical, wanted);
  if (loop.typical < 2 * wanted)
    loop.tile = loop.typical;
  else
    loop.tile = 8 * even >= wanted && even >= kTransposedRows ? even : wanted;
}

static void chooseTiles(LoopNest &nest) {
  int64_t work = 1;
  for (const Loop &loop : nest.reductions)
    work *= loop.typical;
  MutableArrayRef<Loop> loops = nest.parallel;
  if (!nest.reducesInnermost) {
    setTile(loops.back(), kPieceSize / 2);
  } else if (nest.reductions.empty() && pairTransposedLoops(loops)) {
    setTile(loops.back(),
            std::max(kTransposedRows, kPieceSize / loops.end()[-2].typical));
  }
  for (Loop &loop : llvm::reverse(loops)) {
    bool isFixed = loop.tile > 1;
    if (!isFixed)
      setTile(loop, llvm::divideCeilSigned(kPieceSize, work));
    if (!isFixed && loop.tile < loop.typical)
      return;
    work *= std::min(loop.tile, loop.typical);
  }
}

/// Cuts the loop that LLVM will vectorise wherever the body compares its index
/// with a bound. The middle of a pad is then a plain copy.
static void findCuts(linalg::LinalgOp op, LoopNest &nest, SizeAnalysis &sizes) {
  Loop *loop = &nest.parallel.back();
  if (loop->size.isAtMost(kMaxUnrolled) && nest.parallel.size() > 1)
    --loop;
  for (auto comparison : op.getBlock()->getOps<arith::CmpIOp>()) {
    using Kind = arith::CmpIPredicate;
    auto index = comparison.getLhs().getDefiningOp<linalg::IndexOp>();
    OpFoldResult bound = getAsOpFoldResult(comparison.getRhs());
    if (!index || index.getDim() != loop->indexedDim ||
        !llvm::is_contained({Kind::slt, Kind::sge},
                            comparison.getPredicate()) ||
        (isa<Value>(bound) &&
         comparison.getRhs().getParentBlock() == op.getBlock()) ||
        loop->cuts.size() == kMaxCuts)
      continue;
    Cut cut{sizes.get(bound), comparison,
            comparison.getPredicate() == Kind::slt};
    Cut *later = llvm::find_if_not(loop->cuts, [&](const Cut &other) {
      return other.index.isAtMost(cut.index);
    });
    if (later == loop->cuts.end() || cut.index.isAtMost(later->index))
      loop->cuts.insert(later, cut);
  }
}

FailureOr<LoopNest> LoopNest::get(linalg::LinalgOp op, SizeAnalysis &sizes) {
  if (!op.hasPureBufferSemantics() || op.getNumDpsInits() == 0)
    return failure();
  SmallVector<Loop, 4> loops;
  for (const Size &size : getLoopSizes(op, sizes)) {
    if (size == 0)
      return failure();
    loops.push_back({size, sizes.getTypical(size)});
  }
  LoopNest nest;
  for (OpOperand &operand : op->getOpOperands()) {
    FailureOr<SizeVector> coefficients =
        getIndexCoefficients(op, operand, sizes);
    if (failed(coefficients))
      return failure();
    for (auto [loop, stride] : llvm::zip(loops, *coefficients))
      loop.strides.push_back(stride);
    nest.offsets.push_back(coefficients->back());
  }
  op->walk([&](linalg::IndexOp index) {
    loops[index.getDim()].indexedDim = index.getDim();
  });

  for (auto [loop, kind] : llvm::zip(loops, op.getIteratorTypesArray())) {
    if (loop.size == 1)
      continue;
    bool isReduction = kind == utils::IteratorType::reduction;
    for (const Size &stride :
         ArrayRef(loop.strides).take_back(op.getNumDpsInits()))
      if ((stride == 0) != isReduction)
        return failure();
    (isReduction ? nest.reductions : nest.parallel).push_back(loop);
  }
  // The last operand is an output.
  llvm::stable_sort(nest.parallel, [&](const Loop &a, const Loop &b) {
    return sizes.getTypical(a.strides.back()) >
           sizes.getTypical(b.strides.back());
  });
  mergeContiguous(nest.parallel, sizes);
  mergeContiguous(nest.reductions, sizes);
  if (nest.parallel.empty())
    return nest;
  nest.reducesInnermost =
      nest.reductions.empty() ||
      getMerit(nest.reductions.back()) >= getMerit(nest.parallel.back());
  chooseTiles(nest);
  if (nest.reductions.empty())
    findCuts(op, nest, sizes);
  return nest;
}

//===- Sharing.cpp - How threads share a loop -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/ParallelToRuntime/Sharing.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace mlir::nn;

/// A math op costs about as much as this many others.
static constexpr int64_t kMathWork = 16;
/// Enough pieces to share evenly among many threads.
static constexpr int64_t kEnoughPieces = 256;

/// Returns the most that `bound` can be, as far as that is known before
/// `outermost` starts.
static Size getTripLimit(OpFoldResult bound, Operation *outermost,
                         SizeAnalysis &sizes) {
  auto value = dyn_cast<Value>(bound);
  if (!value || getConstantIntValue(bound) ||
      !outermost->isAncestor(value.getParentBlock()->getParentOp()))
    return !value || value.getType().isIndex() ? sizes.get(bound) : 1;
  // The last tile of a dimension has only what the others leave.
  if (auto shorter = value.getDefiningOp<arith::MinSIOp>())
    return Size::min(getTripLimit(shorter.getLhs(), outermost, sizes),
                     getTripLimit(shorter.getRhs(), outermost, sizes));
  if (auto rest = value.getDefiningOp<arith::SubIOp>())
    return getTripLimit(rest.getLhs(), outermost, sizes);
  return 1;
}

static Size addUpWork(Operation *op, Operation *outermost,
                      SizeAnalysis &sizes) {
  Size work = isa<math::MathDialect>(op->getDialect()) ? kMathWork : 1;
  // The ops on scalars will mostly become ops on vectors too.
  if (op->getNumResults() == 1 && op->getNumRegions() == 0)
    if (auto type = dyn_cast<VectorType>(op->getResult(0).getType()))
      work *= type.getNumElements();
  for (Region &region : op->getRegions())
    for (Operation &nested : region.getOps())
      work += addUpWork(&nested, outermost, sizes);
  auto loop = dyn_cast<LoopLikeOpInterface>(op);
  if (!loop)
    return work;
  // The loops of dynamic size that it contains dwarf a loop's own steps.
  if (!work.isStatic())
    work = work - work.getConstantTerm();
  for (OpFoldResult bound :
       loop.getLoopUpperBounds().value_or(SmallVector<OpFoldResult>()))
    work *= getTripLimit(bound, outermost, sizes);
  return work;
}

Size nn::estimateWork(Operation *loop, SizeAnalysis &sizes) {
  return addUpWork(loop, loop, sizes);
}

Sharing Sharing::get(Operation *loop, SizeAnalysis &sizes) {
  auto parallel = dyn_cast<scf::ParallelOp>(loop);
  if (!parallel ||
      !areAllConstantIntValue(getAsOpFoldResult(parallel.getLowerBound()), 0) ||
      !areAllConstantIntValue(getAsOpFoldResult(parallel.getStep()), 1))
    return {};
  Sharing sharing;
  for (Value bound : parallel.getUpperBound())
    sharing.counts.push_back(Size::max(sizes.get(bound), 0));
  if (llvm::is_contained(sharing.counts, 0))
    return {};
  // The innermost loop stays whole, for LLVM to vectorise.
  bool isInnermost = parallel.getBody()->getOps<LoopLikeOpInterface>().empty();
  do
    sharing.pieces *= sharing.counts[sharing.numShared++];
  while (sharing.numShared + isInnermost < sharing.counts.size() &&
         sizes.getTypical(sharing.pieces) < kEnoughPieces);
  return sharing;
}

//===- LoopNest.cpp - The order and tiles of an op's loops ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "CodeGen/Loops/LoopNest.h"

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

/// Returns `operand`'s stride in each of `op`'s dimensions, then its offset.
static FailureOr<SmallVector<int64_t>>
getIndexCoefficients(linalg::LinalgOp op, OpOperand &operand) {
  auto type = dyn_cast<MemRefType>(operand.get().getType());
  if (!type || (op.isDpsInput(&operand) && !isRead(op, operand)))
    return SmallVector<int64_t>(op.getNumLoops() + 1, 0);
  SmallVector<int64_t> strides;
  int64_t offset = 0;
  if (failed(type.getStridesAndOffset(strides, offset)) ||
      ShapedType::isDynamic(offset) || ShapedType::isDynamicShape(strides))
    return failure();
  AffineExpr address = getAffineConstantExpr(offset, op.getContext());
  for (auto [index, stride] :
       llvm::zip(op.getMatchingIndexingMap(&operand).getResults(), strides))
    address = address + index * stride;
  SimpleAffineExprFlattener flattener(op.getNumLoops(), /*numSymbols=*/0);
  if (failed(flattener.walkPostOrder(address)) || flattener.numLocals != 0 ||
      *llvm::min_element(flattener.operandExprStack.back()) < 0)
    return failure();
  return llvm::to_vector(flattener.operandExprStack.back());
}

static void mergeContiguous(SmallVectorImpl<Loop> &loops) {
  SmallVector<Loop, 4> merged;
  for (Loop &inner : loops) {
    if (!merged.empty() && !merged.back().indexedDim && !inner.indexedDim &&
        llvm::equal(merged.back().strides,
                    llvm::map_range(inner.strides, [&](int64_t stride) {
                      return stride * inner.size;
                    })))
      inner.size *= merged.pop_back_val().size;
    merged.push_back(inner);
  }
  loops = std::move(merged);
}

/// Returns how well `loop` would vectorise; more is better.
static std::pair<int64_t, int64_t> getMerit(const Loop &loop) {
  return {llvm::count_if(loop.strides, [](int64_t step) { return step <= 1; }),
          loop.size};
}

/// If the last loop steps across the rows of an input, moves the loop that runs
/// along them next to it, so that a tile uses all of each cache line.
static bool pairTransposedLoops(MutableArrayRef<Loop> loops) {
  for (auto [operand, stride] : llvm::enumerate(loops.back().strides)) {
    Loop *along = llvm::find_if(loops, [operand = operand](const Loop &loop) {
      return loop.strides[operand] == 1;
    });
    if (stride > 1 && along != loops.end()) {
      std::rotate(along, along + 1, loops.end() - 1);
      return true;
    }
  }
  return false;
}

/// Gives `loop` a tile of about `wanted` iterations.
static void setTile(Loop &loop, int64_t wanted) {
  wanted = static_cast<int64_t>(llvm::PowerOf2Ceil(wanted));
  // Tiles that are all alike need no code for a remainder.
  int64_t even = std::gcd(loop.size, wanted);
  if (loop.size < 2 * wanted)
    loop.tile = loop.size;
  else
    loop.tile = 8 * even >= wanted && even >= kTransposedRows ? even : wanted;
}

static void chooseTiles(LoopNest &nest) {
  int64_t work = 1;
  for (const Loop &loop : nest.reductions)
    work *= loop.size;
  MutableArrayRef<Loop> loops = nest.parallel;
  if (!nest.reducesInnermost) {
    setTile(loops.back(), kPieceSize / 2);
  } else if (nest.reductions.empty() && pairTransposedLoops(loops)) {
    setTile(loops.back(),
            std::max(kTransposedRows, kPieceSize / loops.end()[-2].size));
  }
  for (Loop &loop : llvm::reverse(loops)) {
    bool isFixed = loop.tile > 1;
    if (!isFixed)
      setTile(loop, llvm::divideCeilSigned(kPieceSize, work));
    if (!isFixed && loop.tile < loop.size)
      return;
    work *= loop.tile;
  }
}

FailureOr<LoopNest> LoopNest::get(linalg::LinalgOp op) {
  if (!op.hasPureBufferSemantics() || op.hasDynamicShape() ||
      op.getNumDpsInits() == 0 ||
      llvm::is_contained(op.getStaticLoopRanges(), 0))
    return failure();
  SmallVector<Loop, 4> loops;
  for (int64_t size : op.getStaticLoopRanges())
    loops.push_back({size, {}});
  LoopNest nest;
  for (OpOperand &operand : op->getOpOperands()) {
    FailureOr<SmallVector<int64_t>> coefficients =
        getIndexCoefficients(op, operand);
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
    for (int64_t stride : ArrayRef(loop.strides).take_back(op.getNumDpsInits()))
      if ((stride == 0) != isReduction)
        return failure();
    (isReduction ? nest.reductions : nest.parallel).push_back(loop);
  }
  // The last operand is an output.
  llvm::stable_sort(nest.parallel, [](const Loop &a, const Loop &b) {
    return a.strides.back() > b.strides.back();
  });
  mergeContiguous(nest.parallel);
  mergeContiguous(nest.reductions);
  if (nest.parallel.empty())
    return nest;
  nest.reducesInnermost =
      nest.reductions.empty() ||
      getMerit(nest.reductions.back()) >= getMerit(nest.parallel.back());
  chooseTiles(nest);
  return nest;
}

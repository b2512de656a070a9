//===- BlockShape.cpp - Which results stay in registers -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "CodeGen/Loops/BlockShape.h"

#include "Target/CPU/Loops.h"
#include "Target/CPU/Rates.h"

#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace mlir::nn;

/// Returns whether the body works as well on vectors, whose masked lanes are 0.
static bool hasVectorBody(linalg::LinalgOp op) {
  return llvm::all_of(
      op.getBlock()->without_terminator(), [](Operation &inner) {
        return isa<arith::ConstantOp>(inner) ||
               (isa<math::ExpOp>(inner) &&
                inner.getResult(0).getType().isF32()) ||
               (isa_and_present<arith::ArithDialect>(inner.getDialect()) &&
                isPure(&inner) &&
                OpTrait::hasElementwiseMappableTraits(&inner) &&
                llvm::all_of(inner.getOperandTypes(),
                             std::mem_fn(&Type::isIntOrFloat)) &&
                llvm::all_of(inner.getResultTypes(),
                             std::mem_fn(&Type::isIntOrFloat)));
      });
}

/// Returns whether the reductions slide a window, or pair two operands. Any
/// other reduction reads its operand best in the order of memory.
static bool isWindowOrProduct(linalg::LinalgOp op, const LoopNest &nest) {
  auto isReduced = [&](OpOperand *input) {
    return llvm::any_of(nest.reductions, [&](const Loop &loop) {
      return loop.strides[input->getOperandNumber()] != 0;
    });
  };
  return !op.hasOnlyProjectedPermutations() ||
         llvm::count_if(op.getDpsInputOperands(), isReduced) > 1;
}

/// Returns the size of the fewest equal parts of `count`, if none exceeds
/// `most`.
static int64_t balance(int64_t count, int64_t most) {
  return llvm::divideCeilSigned(count, llvm::divideCeilSigned(count, most));
}

/// Returns a short reduction that takes each row of `across` to others near it.
static const Loop *findSliding(const LoopNest &nest, const Loop &across) {
  constexpr int64_t kMaxTaps = 32;
  const Loop &along = nest.parallel.back();
  if (!nest.initial || !across.size.isStatic())
    return nullptr;
  for (const Loop &loop : nest.reductions)
    if (loop.size.isStatic() && loop.typical <= kMaxTaps)
      for (auto [tap, row, step] :
           llvm::zip(loop.strides, across.strides, along.strides))
        if (step != 0 && tap != 0 &&
            (row == tap || (row == 2 * tap && loop.typical > 2)))
          return &loop;
  return nullptr;
}

/// `step` is the greatest distance between the elements of a vector.
static void chooseBlock(BlockShape &shape, const LoopNest &nest, int64_t step,
                        Isa isa) {
  // The sums leave a quarter of the registers to the operands.
  const int64_t sums = isa == Isa::AVX512 ? 24 : 12;
  // So many independent sums hide the latency of an addition.
  constexpr int64_t kEnough = 8;
  int64_t needed = llvm::divideCeilSigned(shape.along->typical, shape.lanes);
  // Each masked load takes a register for its mask.
  int64_t widest =
      step == 1 && shape.along->size.isStatic() ? kEnough : kEnough / 2;
  ArrayRef<Loop> outer = ArrayRef(nest.parallel).drop_back();
  for (const Loop &loop : outer)
    for (auto [stride, along] : llvm::zip(loop.strides, shape.along->strides))
      if (stride == 0 && along != 0 &&
          (!shape.across || loop.typical >= shape.across->typical))
        shape.across = &loop;

  if (shape.across) {
    // Picking elements is slow, so more rows should share each vector.
    int64_t vectors = balance(needed, sums / (step > 2 ? 12 : 6));
    shape.rows =
        balance(shape.across->typical, std::min<int64_t>(sums / vectors, 12));
    shape.vectors = balance(
        needed, std::max(vectors, std::min(widest, sums / (shape.rows + 1))));
    return;
  }
  shape.vectors = balance(needed, widest);
  if (outer.empty())
    return;
  shape.sliding = findSliding(nest, outer.back());
  if (shape.sliding) {
    // The unrolled body must stay quick to compile.
    constexpr int64_t kRows = 4, kMaxSteps = 128;
    int64_t most = std::clamp<int64_t>(
        kMaxSteps / kRows / shape.sliding->typical, 2, sums / 6);
    shape.vectors = balance(needed, most);
    shape.across = &outer.back();
    shape.rows = balance(shape.across->typical,
                         std::max(kRows, kEnough / shape.vectors));
  } else if (shape.vectors <= kEnough / 2) {
    shape.across = &outer.back();
    shape.rows = balance(shape.across->typical, kEnough / shape.vectors);
  }
}

/// Returns the op that joins a term to the result so far, if the terms may come
/// in any order.
static Operation *findCombiner(linalg::LinalgOp op) {
  Operation *last =
      op.getBlock()->getTerminator()->getOperand(0).getDefiningOp();
  BlockArgument soFar = op.getBlock()->getArguments().back();
  return last && soFar.hasOneUse() && *soFar.user_begin() == last &&
                 arith::getNeutralElement(last)
             ? last
             : nullptr;
}

/// Returns whether vectors should run along the last reduction. Folding a whole
/// block of them costs little more than LLVM's fold of a single one.
static bool suitsFolding(linalg::LinalgOp op, const LoopNest &nest,
                         int64_t lanes) {
  // A longer row hides its fold, and is read best by itself.
  constexpr int64_t kLongRow = 512;
  const Loop &along = nest.reductions.back();
  return along.size.isStatic() && along.typical > kMaxUnrolled &&
         (along.typical <= kLongRow || isWindowOrProduct(op, nest)) &&
         llvm::all_of(along.strides, staysClose) &&
         llvm::is_contained(along.strides, 1) &&
         nest.parallel.back().typical >= lanes;
}

std::optional<BlockShape>
BlockShape::choose(linalg::LinalgOp op, const LoopNest &nest, Isa vectorIsa) {
  // Other instruction sets have no masks, nor does AVX2 for narrow elements.
  constexpr unsigned kMinBits = 32, kMaxBits = 64;
  if (vectorIsa == Isa::Generic || nest.reductions.empty() ||
      nest.parallel.empty() || op.getNumDpsInits() != 1 ||
      nest.parallel.back().strides.back() != 1 || !hasVectorBody(op))
    return std::nullopt;
  const Loop &last = nest.parallel.back();
  int64_t step = 0;
  unsigned bits = kMinBits;
  for (auto [operand, stride] : llvm::zip(op->getOperands(), last.strides)) {
    Type type = getElementTypeOrSelf(operand);
    if (!type.isIntOrFloat() ||
        !llvm::is_contained({kMinBits, kMaxBits}, type.getIntOrFloatBitWidth()))
      return std::nullopt;
    step = std::max(step, stride.isStatic() ? stride.getStatic() : INT64_MAX);
    bits = std::max(bits, type.getIntOrFloatBitWidth());
  }
  BlockShape shape{getVectorWidth(vectorIsa) * kMinBits / bits, &last};

  // A long reduction along memory fills vectors better than a short row does.
  constexpr int64_t kShortRow = 8, kLongReduction = 32;
  const Loop &reduction = nest.reductions.back();
  bool isReductionBetter = (last.typical < kShortRow || step > 2) &&
                           reduction.typical >= kLongReduction &&
                           llvm::all_of(reduction.strides, staysClose);
  // A block that holds whole rows reads any reduction in the order of memory.
  constexpr int64_t kRowVectors = 8;
  bool holdsRows = step == 1 && last.size.isAtMost(kRowVectors * shape.lanes);
  if (step <= kMaxVectorStep && !isReductionBetter &&
      (holdsRows || isWindowOrProduct(op, nest))) {
    chooseBlock(shape, nest, step, vectorIsa);
    return shape;
  }
  shape.combiner = findCombiner(op);
  if (step <= 1 || !shape.combiner || !suitsFolding(op, nest, shape.lanes))
    return std::nullopt;
  shape.along = &reduction;
  shape.across = &last;
  shape.rows = shape.lanes;
  return shape;
}

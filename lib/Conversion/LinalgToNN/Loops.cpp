//===- Loops.cpp - Lays tensors out along loops ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/LinalgToNN/Conversions.h"
#include "Dialect/NN/Builders.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::from_linalg;

std::optional<Loops> from_linalg::getLoops(linalg::LinalgOp op,
                                           OpOperand &operand) {
  AffineMap map = op.getMatchingIndexingMap(&operand);
  Loops loops;
  for (auto [index, size] :
       llvm::zip_equal(map.getResults(), op.getShape(&operand))) {
    auto loop = dyn_cast<AffineDimExpr>(index);
    if (loop && !llvm::is_contained(loops, loop.getPosition()))
      loops.push_back(loop.getPosition());
    else if (index == 0 && size == 1)
      loops.push_back(kNoLoop);
    else
      return std::nullopt;
  }
  return loops;
}

bool from_linalg::haveSameLoops(ArrayRef<int64_t> lhs, ArrayRef<int64_t> rhs) {
  auto normalize = [](ArrayRef<int64_t> given) {
    Loops loops(given);
    llvm::erase(loops, kNoLoop);
    llvm::sort(loops);
    return loops;
  };
  return normalize(lhs) == normalize(rhs);
}

/// Returns the dimension of `from` that has each loop of `to`, or -1.
static SmallVector<int64_t> findDims(ArrayRef<int64_t> from,
                                     ArrayRef<int64_t> to) {
  return llvm::map_to_vector(to, [&](int64_t loop) -> int64_t {
    const int64_t *found = llvm::find(from, loop);
    return loop == kNoLoop || found == from.end() ? -1 : found - from.begin();
  });
}

Value from_linalg::arrange(NNBuilder &b, Value value, ArrayRef<int64_t> from,
                           ArrayRef<int64_t> to) {
  // The dimensions that have no loop stay where they are.
  SmallVector<int64_t> moved = findDims(from, to);
  llvm::erase(moved, -1);
  auto permutation = llvm::to_vector(llvm::seq<int64_t>(from.size()));
  const int64_t *next = moved.begin();
  for (int64_t &dim : permutation)
    if (llvm::is_contained(moved, dim))
      dim = *next++;
  value = b.transpose(value, permutation);
  if (!value)
    return {};

  RankedTensorType type = getTensorType(value);
  SmallVector<int64_t> target =
      getReshapeTarget(type, findDims(applyPermutation(from, permutation), to));
  if (target ==
      getReshapeTarget(type, llvm::to_vector(llvm::seq(type.getRank()))))
    return value;
  return type.hasStaticShape() ? b.reshape(value, target)
                               : b.make<ReshapeOp>(value, ArrayRef(target));
}

Value from_linalg::skipBroadcast(NNBuilder &b, Value value) {
  if (auto broadcast = b.getProducer<BroadcastOp>(value);
      broadcast &&
      broadcast.getInput().getType().getRank() == broadcast.getType().getRank())
    return broadcast.getInput();

  // nn has no broadcast to a dynamic size, so that one is still in linalg.
  auto op = b.getProducer<linalg::LinalgOp>(value);
  if (!op || op.getNumDpsInputs() != 1 || op.getNumDpsInits() != 1 ||
      !op.isAllParallelLoops() || !llvm::hasSingleElement(*op.getBlock()) ||
      op.getBlock()->front().getOperand(0) != op.getBlock()->getArgument(0))
    return value;
  OpOperand &input = *op.getDpsInputOperand(0);
  std::optional<Loops> from = getLoops(op, input);
  std::optional<Loops> to = getLoops(op, *op.getDpsInitOperand(0));
  if (!isa<RankedTensorType>(input.get().getType()) || !from || !to ||
      !op.getIndexingMapsArray().back().isPermutation())
    return value;
  Value source = arrange(b, input.get(), *from, *to);
  return source ? source : value;
}

//===- Regroup.cpp - Reshapes that join and split dimensions --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/NNToLinalg/Lowering.h"
#include "Dialect/NN/Sizes/FunctionSizes.h"
#include "Dialect/NN/Sizes/SizeAnalysis.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace mlir::nn;

namespace {
/// For each dimension of a coarser shape, those that make it up on each side.
struct Groups {
  SmallVector<ReassociationIndices> from, to;
};
} // namespace

/// Cuts both shapes wherever the dimensions so far have as many elements.
static std::optional<Groups> findGroups(ArrayRef<Size> from,
                                        ArrayRef<Size> to) {
  auto range = [](size_t begin, size_t end) {
    return llvm::to_vector_of<int64_t, 2>(llvm::seq(begin, end));
  };
  Groups groups;
  size_t fromBegin = 0, toBegin = 0;
  for (size_t fromEnd = 1; fromEnd <= from.size(); ++fromEnd) {
    Size count = Size::product(from.slice(fromBegin, fromEnd - fromBegin));
    for (size_t toEnd = toBegin + 1; toEnd <= to.size(); ++toEnd) {
      // Neither shape may run out before the other.
      if ((fromEnd == from.size()) != (toEnd == to.size()) ||
          Size::product(to.slice(toBegin, toEnd - toBegin)) != count)
        continue;
      groups.from.push_back(range(std::exchange(fromBegin, fromEnd), fromEnd));
      groups.to.push_back(range(std::exchange(toBegin, toEnd), toEnd));
      break;
    }
  }
  return fromBegin == from.size() ? std::optional(groups) : std::nullopt;
}

static void regroupReshape(ReshapeOp op, RewriterBase &rewriter,
                           SizeAnalysis &sizes) {
  RankedTensorType from = op.getInput().getType(), to = op.getType();
  if (from.hasStaticShape() || from.getRank() == 0 || to.getRank() == 0 ||
      isEmpty(from) || isEmpty(to))
    return;
  SizeVector shape = sizes.getShape(op);
  std::optional<Groups> groups =
      findGroups(sizes.getShape(op.getInput()), shape);
  if (!groups)
    return;
  // MLIR's folders match dynamic dimensions by their places, and could confuse
  // two in one group.
  auto countDynamic = [](RankedTensorType type, ArrayRef<int64_t> group) {
    return llvm::count_if(group,
                          [&](int64_t dim) { return type.isDynamicDim(dim); });
  };
  for (auto [joined, split] : llvm::zip_equal(groups->from, groups->to))
    if (countDynamic(from, joined) > 1 ||
        countDynamic(from, joined) != countDynamic(to, split))
      return;

  rewriter.setInsertionPoint(op);
  Location loc = op.getLoc();
  Value value = op.getInput();
  auto numGroups = static_cast<int64_t>(groups->from.size());
  if (numGroups < from.getRank())
    value = tensor::CollapseShapeOp::create(rewriter, loc, value, groups->from);
  if (numGroups < to.getRank()) {
    SmallVector<OpFoldResult> counts;
    for (auto [declared, size] : llvm::zip_equal(to.getShape(), shape))
      counts.push_back(ShapedType::isStatic(declared)
                           ? OpFoldResult(rewriter.getIndexAttr(declared))
                           : sizes.materialize(rewriter, loc, size));
    value = tensor::ExpandShapeOp::create(rewriter, loc, to, value, groups->to,
                                          counts);
  }
  rewriter.replaceOp(op, value);
}

void nn::regroupDynamicReshapes(Operation *function) {
  FunctionSizes sizes;
  IRRewriter rewriter(function->getContext(), &sizes);
  function->walk([&](ReshapeOp op) {
    regroupReshape(op, rewriter, sizes.get(op.getOperation()));
  });
}

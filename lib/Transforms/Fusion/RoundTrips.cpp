//===- RoundTrips.cpp - Transposes that undo each other -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A model turns an image into tokens by a reshape and a transpose. Once the
// image has its channels last, a second transpose precedes them, and together
// they move nothing. The layout passes do not see through the reshape.
//
//===----------------------------------------------------------------------===//

#include "Dialect/NN/Inference.h"
#include "Transforms/Fusion/Patterns.h"
#include "Transforms/Simplify/Merging.h"
#include "Transforms/Simplify/Reshapes.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace mlir::nn;

/// Returns the input of a transpose and a reshape that give `value`, if its
/// elements are in the order that `permutation` would put those of `value` in.
static Value findSameOrder(Value value, ArrayRef<int64_t> permutation,
                           SizeAnalysis &sizes) {
  auto reshape = value.getDefiningOp<ReshapeOp>();
  auto first =
      reshape ? reshape.getInput().getDefiningOp<TransposeOp>() : nullptr;
  if (!first)
    return {};
  SizeVector source = sizes.getShape(first.getInput()),
             shape = sizes.getShape(value);
  auto isUnit = [&](int64_t dim) { return source[dim] == 1; };
  SmallVector<int64_t> pending =
      llvm::to_vector(llvm::reverse(first.getPermutation()));
  llvm::erase_if(pending, isUnit);

  // Each dimension of `value` is given the one of the source that it starts in.
  // The reshape may join only dimensions that are neighbours there.
  SmallVector<std::pair<int64_t, size_t>> places(shape.size());
  Size left = 1;
  int64_t current = 0;
  for (auto [dim, size] : llvm::enumerate(shape)) {
    if (size == 1)
      continue;
    std::optional<Size> rest = left.divideExactly(size);
    bool startsAnew = left == 1;
    places[dim] = {startsAnew && !pending.empty() ? pending.back() : current,
                   dim};
    for (; !rest; rest = left.divideExactly(size)) {
      if (pending.empty())
        return {};
      int64_t next = pending.pop_back_val();
      if (!std::exchange(startsAnew, false) &&
          (next < current ||
           !llvm::all_of(llvm::seq(current + 1, next), isUnit)))
        return {};
      left *= source[current = next];
    }
    left = *rest;
  }

  SmallVector<std::pair<int64_t, size_t>> order;
  for (int64_t dim : permutation)
    if (shape[dim] != 1)
      order.push_back(places[dim]);
  return pending.empty() && left == 1 && llvm::is_sorted(order)
             ? first.getInput()
             : Value();
}

namespace {
struct SkipRoundTrip : SizedPattern<TransposeOp> {
  using SizedPattern::SizedPattern;

  LogicalResult rewriteSized(TransposeOp op, PatternRewriter &rewriter,
                             SizeAnalysis &sizes) const override {
    Value source = findSameOrder(op.getInput(), op.getPermutation(), sizes);
    if (!source)
      return failure();
    replaceChain(rewriter, op.getOperation(), [&](Location loc) {
      return createReshape(rewriter, sizes, loc, source, sizes.getShape(op));
    });
    explainer.count("pairs of transposes cancelled across a reshape");
    return success();
  }
};

/// The same, where a matmul has absorbed the second transpose.
template <typename Op>
struct SkipRoundTripInto : SizedPattern<Op> {
  using SizedPattern<Op>::SizedPattern;

  LogicalResult rewriteSized(Op op, PatternRewriter &rewriter,
                             SizeAnalysis &sizes) const override {
    if (!op.getTransposeLhs())
      return failure();
    auto swap = llvm::to_vector(llvm::seq(op.getLhs().getType().getRank()));
    std::swap(swap.end()[-2], swap.back());
    Value lhs = findSameOrder(op.getLhs(), swap, sizes);
    if (!lhs)
      return failure();
    buildInPlaceOf(rewriter, op, [&] {
      lhs = createReshape(
          rewriter, sizes, op.getLhs().getLoc(), lhs,
          applyPermutation(ArrayRef<Size>(sizes.getShape(op.getLhs())), swap));
    });
    rewriter.modifyOpInPlace(op, [&] {
      op.getLhsMutable().assign(lhs);
      op.setTransposeLhs(false);
    });
    this->explainer.count("pairs of transposes cancelled across a reshape");
    return success();
  }
};
} // namespace

void nn::populateRoundTripPatterns(RewritePatternSet &patterns,
                                   Explainer &explainer) {
  patterns.add<SkipRoundTrip, SkipRoundTripInto<FusedMatmulOp>,
               SkipRoundTripInto<MatmulOp>>(patterns.getContext(), explainer);
}

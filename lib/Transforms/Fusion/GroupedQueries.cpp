//===- GroupedQueries.cpp - Keys and values that heads share --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Exporters repeat each head of the keys and values for its group of queries.
// With the groups as an axis of their own, attention broadcasts them instead.
//
//===----------------------------------------------------------------------===//

#include "Dialect/NN/Builders.h"
#include "Dialect/NN/Inference.h"
#include "Transforms/Fusion/Patterns.h"
#include "Transforms/Simplify/Merging.h"
#include "Transforms/Simplify/Reshapes.h"

using namespace mlir;
using namespace mlir::nn;

namespace {
/// A stack of matrices in which each of `groups` comes `size` times in a row.
struct RepeatedHeads {
  static std::optional<RepeatedHeads> match(Value value, SizeAnalysis &sizes);

  /// It has the dimensions [..., groups, 1, rows, columns].
  Value source;
  int64_t groups, size;
};
} // namespace

std::optional<RepeatedHeads> RepeatedHeads::match(Value value,
                                                  SizeAnalysis &sizes) {
  auto reshape = value.getDefiningOp<ReshapeOp>();
  auto repeat =
      reshape ? reshape.getInput().getDefiningOp<BroadcastOp>() : nullptr;
  if (!repeat || repeat.getType().getRank() < 4)
    return std::nullopt;
  ArrayRef<int64_t> dims = repeat.getType().getShape().take_back(4);
  if (dims[0] < 1 || dims[1] < 2)
    return std::nullopt;

  SizeVector single = sizes.getShape(repeat), merged = single;
  single.end()[-3] = 1;
  merged.erase(merged.end() - 3);
  merged.end()[-3] = dims[0] * dims[1];
  if (sizes.getShape(repeat.getInput()) != single ||
      sizes.getShape(value) != merged ||
      repeat.getInput().getType().getShape().end()[-3] != 1)
    return std::nullopt;
  return RepeatedHeads{repeat.getInput(), dims[0], dims[1]};
}

/// Splits the dimension before the last two, if `value` has one.
static Value splitIntoGroups(RewriterBase &rewriter, SizeAnalysis &sizes,
                             Location loc, Value value,
                             const RepeatedHeads &heads) {
  if (!value || getTensorType(value).getRank() < 3)
    return value;
  bool isShared = getTensorType(value).getShape().end()[-3] == 1;
  SizeVector shape = sizes.getShape(value);
  shape.end()[-3] = isShared ? 1 : heads.size;
  shape.insert(shape.end() - 3, isShared ? 1 : heads.groups);
  return createReshape(rewriter, sizes, loc, value, shape);
}

/// Returns the permutation that does the same once dimension `dim` is two.
static SmallVector<int64_t> splitPermutation(ArrayRef<int64_t> permutation,
                                             int64_t dim) {
  SmallVector<int64_t> split;
  for (int64_t source : permutation) {
    if (source == dim)
      split.push_back(dim);
    split.push_back(source < dim ? source : source + 1);
  }
  return split;
}

namespace {
struct GroupQueries : SizedPattern<AttentionOp> {
  using SizedPattern::SizedPattern;

  LogicalResult rewriteSized(AttentionOp op, PatternRewriter &rewriter,
                             SizeAnalysis &sizes) const override {
    std::optional<RepeatedHeads> keys =
        RepeatedHeads::match(op.getKey(), sizes);
    std::optional<RepeatedHeads> values =
        RepeatedHeads::match(op.getValue(), sizes);
    int64_t rank = op.getType().getRank();
    if (!keys || !values || keys->groups != values->groups ||
        keys->size != values->size || rank == kMaxRank)
      return failure();

    // The lowering writes through the transpose that joins the heads, but only
    // if no reshape comes first.
    SmallVector<Operation *, 2> chain = {op};
    auto join =
        op->hasOneUse() ? dyn_cast<TransposeOp>(*op->user_begin()) : nullptr;
    if (join && !checkSamePlace(op, join))
      chain.push_back(join);
    replaceChain(rewriter, chain, [&](Location loc) {
      Value query = splitIntoGroups(rewriter, sizes, loc, op.getQuery(), *keys);
      Value mask = splitIntoGroups(rewriter, sizes, loc, op.getMask(), *keys);
      Value result =
          AttentionOp::create(rewriter, op.getLoc(), query, keys->source,
                              values->source, mask, op.getScaleAttr());
      if (chain.size() > 1)
        result = TransposeOp::create(
            rewriter, join.getLoc(), result,
            splitPermutation(join.getPermutation(), rank - 3));
      return createReshape(rewriter, sizes, loc, result,
                           sizes.getShape(chain.back()->getResult(0)));
    });
    explainer.count("attentions given grouped queries");
    return success();
  }
};
} // namespace

void nn::populateGroupedQueryPatterns(RewritePatternSet &patterns,
                                      Explainer &explainer) {
  patterns.add<GroupQueries>(patterns.getContext(), explainer);
}

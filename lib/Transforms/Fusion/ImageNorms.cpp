//===- ImageNorms.cpp - Instance and group norms in any format ------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// These arrive as a layer norm of each channel's plane, or each group's, which
// needs the channels first. Between convolutions that costs two transposes.
// Means and elementwise ops take whatever format their neighbours have.
//
//===----------------------------------------------------------------------===//

#include "Dialect/NN/Builders.h"
#include "Dialect/NN/Inference.h"
#include "Transforms/Fusion/Patterns.h"
#include "Transforms/Simplify/Merging.h"

using namespace mlir;
using namespace mlir::nn;

/// Returns the mean of each group of an NCHW image, once for each channel.
static Value createGroupMean(OpBuilder &builder, Location loc, Value image,
                             int64_t groups) {
  RankedTensorType type = getTensorType(image);
  Value mean =
      ReduceOp::create(builder, loc, image, ReduceKind::Mean,
                       llvm::to_vector(llvm::seq<int64_t>(2, type.getRank())));
  int64_t channels = type.getDimSize(1), batch = ReshapeOp::flipCopy(0);
  if (groups == channels)
    return mean;
  SmallVector<int64_t> shape(getTensorType(mean).getShape());
  shape.front() = batch;
  mean = ReshapeOp::create(builder, loc, mean,
                           ArrayRef<int64_t>{batch, groups, channels / groups});
  mean = ReduceOp::create(builder, loc, mean, ReduceKind::Mean,
                          ArrayRef<int64_t>(2));
  mean = BroadcastOp::create(
      builder, loc, mean,
      ArrayRef<int64_t>{BroadcastOp::kUnchanged, groups, channels / groups});
  return ReshapeOp::create(builder, loc, mean, shape);
}

namespace {
struct SpellOutImageNorm : SizedPattern<LayerNormOp> {
  using SizedPattern::SizedPattern;

  LogicalResult rewriteSized(LayerNormOp op, PatternRewriter &rewriter,
                             SizeAnalysis &sizes) const override {
    // The features of a token have a static size, and the kernel suits them.
    RankedTensorType type = op.getType();
    if (op.getAxis() != 2 || op.getScale() || op.getBias() ||
        !type.getElementType().isF32() ||
        ShapedType::isStaticShape(type.getShape().drop_front(2)))
      return failure();

    Value image = op.getInput();
    SmallVector<Operation *, 2> chain = {op};
    auto split = image.getDefiningOp<ReshapeOp>();
    auto join =
        op->hasOneUse() ? dyn_cast<ReshapeOp>(*op->user_begin()) : nullptr;
    if (split && join && !checkSamePlace(op, join) &&
        join.getType().getRank() >= 3 &&
        sizes.haveSameShape(split.getInput(), join) &&
        sizes.getSize(join, 0) == sizes.getSize(op, 0)) {
      image = split.getInput();
      chain.push_back(join);
    } else if (image.getDefiningOp<ReshapeOp>() || isa<BlockArgument>(image)) {
      // Such planes have their channels first whatever the layout.
      return failure();
    }
    int64_t channels = getTensorType(image).getDimSize(1),
            groups = type.getDimSize(1);
    if (channels < 1 || groups < 1 || channels % groups != 0)
      return failure();

    replaceChain(rewriter, chain, [&](Location loc) -> Value {
      // Native chains add and multiply, but neither subtract nor divide.
      Value shift = NegOp::create(
          rewriter, loc, createGroupMean(rewriter, loc, image, groups));
      Value centered = AddOp::create(rewriter, loc, image, shift);
      Value variance = createGroupMean(
          rewriter, loc, MulOp::create(rewriter, loc, centered, centered),
          groups);
      Value epsilon =
          createFloats(rewriter, loc, type.clone(ArrayRef<int64_t>()),
                       op.getEpsilonAttr().getValueAsDouble());
      Value scale = RsqrtOp::create(
          rewriter, loc, AddOp::create(rewriter, loc, variance, epsilon));
      return MulOp::create(rewriter, loc, centered, scale);
    });
    explainer.count("norms of images freed of their format");
    return success();
  }
};
} // namespace

void nn::populateImageNormPatterns(RewritePatternSet &patterns,
                                   Explainer &explainer) {
  patterns.add<SpellOutImageNorm>(patterns.getContext(), explainer);
}

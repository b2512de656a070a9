//===- Lookups.cpp - Dequantises only what is looked up -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Dialect/NN/Builders.h"
#include "Dialect/NN/Inference.h"
#include "Dialect/NN/StoredIntegers.h"
#include "Transforms/Quantization/Patterns.h"

using namespace mlir;
using namespace mlir::nn;

/// Takes from `table` what `op` takes from its own input. Packed rows stay
/// packed until they have been taken.
static Value gatherLike(RewriterBase &rewriter, GatherOp op, Value table) {
  Location loc = op.getLoc();
  int64_t axis = op.getAxisAttr().getInt();
  if (auto unpack = table.getDefiningOp<UnpackOp>();
      unpack && axis + 1 < unpack.getType().getRank()) {
    Value bytes = GatherOp::create(rewriter, loc, unpack.getInput(),
                                   op.getIndices(), axis);
    return UnpackOp::create(rewriter, loc, bytes, unpack.getBits(),
                            unpack.getSize());
  }
  if (std::optional<StoredIntegers> stored = StoredIntegers::match(table);
      stored && stored->getBits() < 8)
    table = ConstantOp::create(rewriter, table.getLoc(), stored->unpack());
  return GatherOp::create(rewriter, loc, table, op.getIndices(), axis);
}

/// Returns `dequantize(gather(integers), gather(parameters))`.
static Value createLookup(RewriterBase &rewriter, GatherOp op,
                          DequantizeOp source) {
  int64_t taken = op.getAxisAttr().getInt();
  IntegerAttr axis = source.getAxisAttr(), block = source.getBlockAttr();
  // A scale for each slice is that of one long block across it.
  bool isBySlice = axis && axis.getInt() == taken;
  if (isBySlice) {
    axis = rewriter.getI64IntegerAttr(1 - taken);
    block = rewriter.getI64IntegerAttr(source.getType().getDimSize(1 - taken));
  }
  if (axis && axis.getInt() > taken)
    axis = rewriter.getI64IntegerAttr(axis.getInt() +
                                      op.getIndices().getType().getRank() - 1);

  auto select = [&](Value parameter) {
    if (!parameter || !block || getTensorType(parameter).getRank() == 0)
      return parameter;
    if (isBySlice)
      parameter = createUnitReshape(rewriter, op.getLoc(), parameter,
                                    {taken == 0 ? 0 : -1, taken == 0 ? -1 : 0});
    return gatherLike(rewriter, op, parameter);
  };
  Value integers = gatherLike(rewriter, op, source.getInput());
  Value scale = select(source.getScale());
  Value zeroPoint = select(source.getZeroPoint());
  return DequantizeOp::create(rewriter, op.getLoc(), integers, scale, zeroPoint,
                              axis, block);
}

namespace {
struct LookUpIntegers : ExplainedPattern<GatherOp> {
  using ExplainedPattern::ExplainedPattern;

  LogicalResult rewrite(GatherOp op, PatternRewriter &rewriter) const override {
    auto source = op.getInput().getDefiningOp<DequantizeOp>();
    if (!source || !StoredIntegers::match(source.getInput()))
      return failure();
    RankedTensorType type = source.getType();
    if (source.getAxis() == op.getAxis() &&
        (source.getBlock() || type.getRank() != 2 || !type.hasStaticShape() ||
         type.getNumElements() == 0))
      return explainer.decline(
          op, describeMiss(source, "moved past", op,
                           "its scale varies along the same axis"));
    Value result;
    buildInPlaceOf(rewriter, op,
                   [&] { result = createLookup(rewriter, op, source); });
    forwardValue(rewriter, op, result);
    rewriter.eraseOp(op);
    explainer.count("lookups moved onto integers");
    return success();
  }
};
} // namespace

void nn::populateQuantizedLookupPatterns(RewritePatternSet &patterns,
                                         Explainer &explainer) {
  patterns.add<LookUpIntegers>(patterns.getContext(), explainer);
}

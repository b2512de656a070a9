//===- WeightRows.cpp - One form for a matmul's integers ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// Where a matmul multiplies floats by quantised weights, those get the form of
// `QuantizedWeights`, whatever their sign, their order and their granularity.

#include "Dialect/NN/Builders.h"
#include "Dialect/NN/ConstantData.h"
#include "Dialect/NN/Quantization.h"
#include "Dialect/NN/StoredIntegers.h"
#include "Support/Limits.h"
#include "Target/CPU/IntegerLayer.h"
#include "Target/CPU/QuantizedWeights.h"
#include "Transforms/Quantization/Patterns.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::nn;

namespace {
/// Rewrites one dequantisation for the matmuls that read it in one order.
class WeightRows {
public:
  WeightRows(DequantizeOp op, bool isTransposed);

  Obstacle check();
  Value create(RewriterBase &rewriter);

private:
  /// Returns where a parameter has the element for a block of a row.
  int64_t locate(RankedTensorType parameter, int64_t row, int64_t number) const;
  int64_t getBlocks() const { return llvm::divideCeilSigned(depth, block); }
  Value createIntegers(RewriterBase &rewriter);
  Value createScales(RewriterBase &rewriter);
  Value createZeroPoints(RewriterBase &rewriter);

  DequantizeOp op;
  /// The dimension that the matmuls sum over.
  int64_t summed;
  std::optional<StoredIntegers> integers, zeroPoints;
  int64_t rows = 0, depth = 0, block = 0;
  /// What makes the integers unsigned.
  int64_t shift = 0;
};
} // namespace

WeightRows::WeightRows(DequantizeOp op, bool isTransposed)
    : op(op), summed(isTransposed ? 1 : 0),
      integers(StoredIntegers::match(op.getInput())) {
  if (op.getZeroPoint())
    zeroPoints = StoredIntegers::match(op.getZeroPoint());
}

Obstacle WeightRows::check() {
  RankedTensorType type = op.getType();
  if (!integers || !ConstantData::match(op.getScale()) ||
      (op.getZeroPoint() && !zeroPoints))
    return "they are not constant integers of up to 8 bits";
  if (type.getRank() != 2 || !type.hasStaticShape() ||
      type.getNumElements() == 0 || !type.getElementType().isF32())
    return "they are not one matrix for f32";
  rows = type.getDimSize(1 - summed);
  depth = type.getDimSize(summed);
  block = op.getBlock() ? op.getBlockAttr().getInt() : depth;
  if (op.getAxis() &&
      (op.getAxisAttr().getInt() == summed) != op.getBlock().has_value())
    return "their scales are neither by column nor by blocks of a column";
  if (!::nnopt::isWeightBlock(block, depth))
    return "their blocks are no multiple of 8";
  shift = integers->hasSign() ? 1 << (integers->getBits() - 1) : 0;
  for (int64_t i = 0; zeroPoints && i < zeroPoints->size(); ++i)
    if ((*zeroPoints)[i] + shift < 0)
      return "a zero point is outside their range";
  return std::nullopt;
}

int64_t WeightRows::locate(RankedTensorType parameter, int64_t row,
                           int64_t number) const {
  if (parameter.getRank() < 2)
    return row * parameter.getRank();
  return summed == 1 ? row * getBlocks() + number : number * rows + row;
}

Value WeightRows::createIntegers(RewriterBase &rewriter) {
  if (summed == 1 && shift == 0 && !op.getInput().getDefiningOp<ReshapeOp>())
    return op.getInput();
  int64_t bits = integers->getBits();
  int64_t pitch = llvm::divideCeilSigned(depth * bits, 8);
  AsmResourceBlob blob = HeapAsmResourceBlob::allocate(rows * pitch, 1);
  MutableArrayRef<char> bytes = blob.getMutableData();
  llvm::fill(bytes, 0);
  int64_t rowStep = summed == 1 ? depth : 1, step = summed == 1 ? 1 : rows;
  // A few rows at a time stay in the cache, in either order.
  constexpr int64_t kRowsAtOnce = 64;
  for (int64_t first = 0; first < rows; first += kRowsAtOnce)
    for (int64_t k = 0; k < depth; ++k)
      for (int64_t row = first; row < std::min(first + kRowsAtOnce, rows);
           ++row) {
        int64_t value = (*integers)[row * rowStep + k * step] + shift;
        char &byte = bytes[row * pitch + k * bits / 8];
        byte = static_cast<char>(byte | value << k * bits % 8);
      }
  auto type = RankedTensorType::get(
      {rows, pitch}, rewriter.getIntegerType(8, /*isSigned=*/false));
  Value constant = ConstantOp::create(rewriter, op.getInput().getLoc(),
                                      getElementsAttr(type, std::move(blob)));
  if (bits == 8)
    return constant;
  return UnpackOp::create(rewriter, constant.getLoc(), constant, bits, depth);
}

Value WeightRows::createScales(RewriterBase &rewriter) {
  ConstantData data = *ConstantData::match(op.getScale());
  if (summed == 1 && data.getType().getRank() == 2)
    return op.getScale();
  ConstantBuilder scales(data.getType().clone({rows, getBlocks()}));
  for (int64_t i = 0, blocks = getBlocks(); i < rows * blocks; ++i)
    scales.copy(i, data, locate(data.getType(), i / blocks, i % blocks));
  return ConstantOp::create(rewriter, op.getScale().getLoc(), scales.finish());
}

Value WeightRows::createZeroPoints(RewriterBase &rewriter) {
  Type byte = rewriter.getIntegerType(8, /*isSigned=*/false);
  int64_t first = zeroPoints ? (*zeroPoints)[0] : 0;
  if (!zeroPoints ||
      llvm::all_of(llvm::seq(zeroPoints->size()),
                   [&](int64_t i) { return (*zeroPoints)[i] == first; }))
    return createInteger(rewriter, op.getLoc(), byte, first + shift);
  RankedTensorType given = getTensorType(op.getZeroPoint());
  ConstantBuilder result(RankedTensorType::get({rows, getBlocks()}, byte));
  for (int64_t i = 0, blocks = getBlocks(); i < rows * blocks; ++i)
    result.setInteger(i, (*zeroPoints)[locate(given, i / blocks, i % blocks)] +
                             shift);
  return ConstantOp::create(rewriter, op.getZeroPoint().getLoc(),
                            result.finish());
}

Value WeightRows::create(RewriterBase &rewriter) {
  Value input = createIntegers(rewriter);
  Value scales = createScales(rewriter);
  Value zeros = createZeroPoints(rewriter);
  auto result = DequantizeOp::create(rewriter, op.getLoc(), input, scales,
                                     zeros, rewriter.getI64IntegerAttr(1),
                                     rewriter.getI64IntegerAttr(block));
  result->setDiscardableAttrs(op->getDiscardableAttrDictionary());
  return result;
}

static void setRhs(RewriterBase &rewriter, Operation *op, Value rhs,
                   bool isTransposed) {
  rewriter.modifyOpInPlace(op, [&] {
    op->setOperand(1, rhs);
    llvm::TypeSwitch<Operation *>(op).Case<FusedMatmulOp, MatmulOp>(
        [&](auto matmul) { matmul.setTransposeRhs(isTransposed); });
  });
}

namespace {
/// A table of embeddings may be the last layer's weights too.
struct AbsorbWeightTranspose : ExplainedPattern<Operation *> {
  using ExplainedPattern::ExplainedPattern;

  LogicalResult rewrite(Operation *op,
                        PatternRewriter &rewriter) const override {
    std::optional<bool> isTransposed = transposesRhs(op);
    auto transpose = isTransposed
                         ? op->getOperand(1).getDefiningOp<TransposeOp>()
                         : TransposeOp();
    if (!transpose || !transpose.getInput().getDefiningOp<DequantizeOp>() ||
        transpose.getPermutation() != ArrayRef<int64_t>{1, 0})
      return failure();
    setRhs(rewriter, op, transpose.getInput(), !*isTransposed);
    explainer.count("transposes of quantised weights absorbed");
    return success();
  }
};

struct ArrangeWeightRows : ExplainedPattern<DequantizeOp> {
  using ExplainedPattern::ExplainedPattern;

  LogicalResult rewrite(DequantizeOp op,
                        PatternRewriter &rewriter) const override {
    for (bool isTransposed : {false, true}) {
      SmallVector<Operation *> matmuls;
      for (OpOperand &use : op->getUses())
        if (Operation *user = use.getOwner();
            use.getOperandNumber() == 1 &&
            transposesRhs(user) == isTransposed && !IntegerLayer::isOne(user) &&
            !QuantizedWeights::match(user))
          matmuls.push_back(user);
      WeightRows rows(op, isTransposed);
      if (matmuls.empty() || !StoredIntegers::match(op.getInput()))
        continue;
      if (Obstacle obstacle = rows.check()) {
        // A layer whose input is quantised too has been given its reason.
        if (Operation *first = matmuls.front();
            !IntegerLayer::match(first)->input)
          (void)explainer.decline(
              first,
              getNodeName(first) + " gets its weights as floats: " + *obstacle);
        continue;
      }
      Value weights = rows.create(rewriter);
      for (Operation *matmul : matmuls)
        setRhs(rewriter, matmul, weights, /*isTransposed=*/true);
      explainer.count("quantised matrices arranged in rows");
      return success();
    }
    return failure();
  }
};
} // namespace

void nn::populateWeightTransposePatterns(RewritePatternSet &patterns,
                                         Explainer &explainer) {
  patterns.add<AbsorbWeightTranspose>(patterns.getContext(), explainer);
}

void nn::populateWeightRowPatterns(RewritePatternSet &patterns,
                                   Explainer &explainer) {
  patterns.add<ArrangeWeightRows>(patterns.getContext(), explainer);
}

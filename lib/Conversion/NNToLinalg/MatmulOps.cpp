//===- MatmulOps.cpp - Lowers matrix products -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/NNToLinalg/Lowering.h"
#include "Dialect/NN/Builders.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;
using namespace mlir::nn;

template <typename NamedOp>
static Value createNamed(LinalgBuilder &b, ArrayRef<OpFoldResult> sizes,
                         const Access &lhs, const Access &rhs) {
  Value init = b.zeros(sizes, getComputeType(lhs.tensor));
  auto op = b.create<NamedOp>(init.getType(),
                              ValueRange{lhs.tensor, rhs.tensor}, init);
  op.setIndexingMapsAttr(b.getRewriter().getAffineMapArrayAttr(
      b.getMaps({lhs, rhs}, getRank(init))));
  return op.getResult(0);
}

/// Returns the unrounded product.
template <typename Op>
static Value lowerMatmul(LinalgBuilder &b, Op op) {
  Sizes lhsSizes = b.getSizes(op.getLhs());
  Sizes rhsSizes = b.getSizes(op.getRhs());
  Sizes sizes = b.broadcastSizes(
      {ArrayRef(lhsSizes).drop_back(2), ArrayRef(rhsSizes).drop_back(2)});
  sizes.push_back(lhsSizes.end()[op.getTransposeLhs() ? -1 : -2]);
  sizes.push_back(rhsSizes.end()[op.getTransposeRhs() ? -2 : -1]);

  int64_t rank = getRank(op.getOutput());
  SmallVector<int64_t> shape = decomposeMixedValues(sizes).first;
  auto access = [&](Value operand, bool transposed, int64_t row,
                    int64_t column) {
    Access matrices = Access::broadcast(operand, shape);
    matrices.indices.pop_back_n(2);
    matrices.indices.push_back(b.loop(transposed ? column : row));
    matrices.indices.push_back(b.loop(transposed ? row : column));
    return matrices;
  };
  Access lhs = access(op.getLhs(), op.getTransposeLhs(), rank - 2, rank);
  Access rhs = access(op.getRhs(), op.getTransposeRhs(), rank, rank - 1);

  if (rank == 2)
    return createNamed<linalg::MatmulOp>(b, sizes, lhs, rhs);
  if (rank == 3 && lhs.indices[0] == b.loop(0) && rhs.indices[0] == b.loop(0))
    return createNamed<linalg::BatchMatmulOp>(b, sizes, lhs, rhs);
  return b.contract(sizes, lhs, rhs);
}

static Value lowerFusedMatmul(LinalgBuilder &b, FusedMatmulOp op) {
  Value product = lowerMatmul(b, op);
  return lowerEpilogue(b, product, getElementType(op.getOutput()), op.getBias(),
                       getRank(product) - 1, op.getPostOps(),
                       op.getPostOperands());
}

/// Spells out the definition, in nn ops that are lowered in their turn.
static Value lowerAttention(LinalgBuilder &b, AttentionOp op) {
  Type type = getComputeType(op.getQuery());
  Value query = b.castElements(op.getQuery(), type);
  Value key = b.castElements(op.getKey(), type);
  Value value = b.castElements(op.getValue(), type);
  Value scale =
      createFloats(b.getRewriter(), b.getLoc(), RankedTensorType::get({}, type),
                   op.getScaleAttr().getValueAsDouble());
  Value scores = b.create<MatmulOp>(query, key, /*transpose_lhs=*/false,
                                    /*transpose_rhs=*/true);
  scores = b.create<MulOp>(scores, scale);
  if (op.getMask())
    scores = b.create<AddOp>(scores, b.castElements(op.getMask(), type));
  Value weights = b.create<SoftmaxOp>(scores, getRank(scores) - 1);
  return b.create<MatmulOp>(weights, value);
}

void nn::populateMatmulLowerings(RewritePatternSet &patterns) {
  addLowerings(patterns, &lowerMatmul<MatmulOp>, lowerFusedMatmul,
               lowerAttention);
}

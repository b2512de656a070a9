//===- MatmulOps.cpp - Matrix products ------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Dialect/NN/Inference.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::detail;

bool nn::detail::isMatrixTranspose(ArrayRef<int64_t> permutation) {
  auto rank = static_cast<int64_t>(permutation.size());
  return rank >= 2 && permutation.back() == rank - 2 &&
         llvm::equal(permutation.drop_back(2), llvm::seq(rank - 2));
}

template <typename Adaptor>
static LogicalResult inferMatmul(Adaptor op, EmitError emitError,
                                 SmallVectorImpl<Type> &types) {
  RankedTensorType lhsType = getTensorType(op.getLhs());
  ArrayRef<int64_t> lhs = lhsType.getShape();
  ArrayRef<int64_t> rhs = getTensorType(op.getRhs()).getShape();
  if (lhs.size() < 2 || rhs.size() < 2)
    return emitError() << "expects operands of rank 2 or more" << C2;
  auto getMatrix = [](ArrayRef<int64_t> shape, bool transposed) {
    return transposed ? std::pair(shape.back(), shape.drop_back().back())
                      : std::pair(shape.drop_back().back(), shape.back());
  };
  auto [rows, lhsInner] = getMatrix(lhs, op.getTransposeLhs());
  auto [rhsInner, columns] = getMatrix(rhs, op.getTransposeRhs());
  if (!areCompatibleDims(lhsInner, rhsInner))
    return emitError() << "cannot multiply " << lhsInner << " columns by "
                       << rhsInner << " rows" << C3;
  SmallVector<int64_t> shape;
  if (failed(verifySameElementType(op.getOperands(), emitError, C4)) ||
      failed(broadcastShapes(lhs.drop_back(2), rhs.drop_back(2), emitError,
                             shape, C5)))
    return failure();
  shape.append({rows, columns});
  types.push_back(lhsType.clone(shape));
  return success();
}

LogicalResult MatmulOp::inferTypes(Adaptor op, EmitError emitError,
                                   SmallVectorImpl<Type> &types) {
  return inferMatmul(op, emitError, types);
}

LogicalResult FusedMatmulOp::inferTypes(Adaptor op, EmitError emitError,
                                        SmallVectorImpl<Type> &types) {
  if (failed(inferMatmul(op, emitError, types)))
    return failure();
  auto type = cast<RankedTensorType>(types.back());
  return verifyEpilogue(type, type.getRank() - 1, op.getBias(), op.getPostOps(),
                        op.getPostOperands(), emitError, C6, C7);
}

LogicalResult AttentionOp::inferTypes(Adaptor op, EmitError emitError,
                                      SmallVectorImpl<Type> &types) {
  RankedTensorType type = getTensorType(op.getQuery());
  ArrayRef<int64_t> query = type.getShape();
  ArrayRef<int64_t> key = getTensorType(op.getKey()).getShape();
  ArrayRef<int64_t> value = getTensorType(op.getValue()).getShape();
  if (query.size() < 2 || key.size() < 2 || value.size() < 2)
    return emitError() << "expects a query, key and value of rank 2 or more"
                       << C2;
  if (!areCompatibleDims(query.back(), key.back()))
    return emitError() << "has queries of size " << query.back()
                       << ", but keys of size " << key.back() << C3;
  int64_t numKeys = key.end()[-2], numValues = value.end()[-2];
  if (!areCompatibleDims(numKeys, numValues))
    return emitError() << "has " << numKeys << " keys, but " << numValues
                       << " values" << C4;
  SmallVector<int64_t> batch, shape;
  if (failed(verifySameElementType(op.getOperands(), emitError, C5)) ||
      failed(broadcastShapes(query.drop_back(2), key.drop_back(2), emitError,
                             batch, C6)) ||
      failed(broadcastShapes(batch, value.drop_back(2), emitError, shape, C6)))
    return failure();
  shape.append({query.end()[-2], std::max(numKeys, numValues)});
  if (failed(verifyLimits(type.clone(shape), emitError)))
    return failure();
  if (op.getMask() &&
      !broadcastsTo(getTensorType(op.getMask()).getShape(), shape))
    return emitError() << "expects a mask that broadcasts to "
                       << type.clone(shape) << ", but got "
                       << op.getMask().getType() << C7;
  shape.back() = value.back();
  types.push_back(type.clone(shape));
  return success();
}

SmallVector<unsigned> AttentionOp::getPermutedOperands() {
  return llvm::to_vector(llvm::seq(getNumOperands()));
}

bool AttentionOp::canFoldPermutation(ArrayRef<int64_t> permutation) {
  return keepsLastDims(permutation, 2) &&
         llvm::all_of(getOperands(), [&](Value operand) {
           return getTensorType(operand).getRank() == getType().getRank();
         });
}

void AttentionOp::foldPermutation(ArrayRef<int64_t>) {}

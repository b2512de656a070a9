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
    return emitError() << "expects operands of rank 2 or more";
  auto getMatrix = [](ArrayRef<int64_t> shape, bool transposed) {
    return transposed ? std::pair(shape.back(), shape.drop_back().back())
                      : std::pair(shape.drop_back().back(), shape.back());
  };
  auto [rows, lhsInner] = getMatrix(lhs, op.getTransposeLhs());
  auto [rhsInner, columns] = getMatrix(rhs, op.getTransposeRhs());
  if (!areCompatibleDims(lhsInner, rhsInner))
    return emitError() << "cannot multiply " << lhsInner << " columns by "
                       << rhsInner << " rows";
  SmallVector<int64_t> shape;
  if (failed(verifySameElementType(op.getOperands(), emitError)) ||
      failed(broadcastShapes(lhs.drop_back(2), rhs.drop_back(2), emitError,
                             shape)))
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
                        op.getPostOperands(), emitError);
}

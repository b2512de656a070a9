//===- IndexOps.cpp - Ops that take indices -------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Dialect/NN/Inference.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::detail;

LogicalResult GatherOp::inferTypes(Adaptor op, EmitError emitError,
                                   SmallVectorImpl<Type> &types) {
  RankedTensorType type = getTensorType(op.getInput());
  int64_t axis = op.getAxisAttr().getInt();
  if (failed(verifyAxis(axis, type.getRank(), emitError, C2)))
    return failure();
  SmallVector<int64_t> shape(type.getShape().take_front(axis));
  llvm::append_range(shape, getTensorType(op.getIndices()).getShape());
  llvm::append_range(shape, type.getShape().drop_front(axis + 1));
  types.push_back(type.clone(shape));
  return success();
}

/// Only a vector of indices leaves each dimension in its place.
static bool keepsDims(GatherOp op) {
  return op.getIndices().getType().getRank() == 1;
}

SmallVector<unsigned> GatherOp::getPermutedOperands() {
  if (keepsDims(*this))
    return {0};
  return {};
}

bool GatherOp::canFoldPermutation(ArrayRef<int64_t>) {
  return keepsDims(*this);
}

void GatherOp::foldPermutation(ArrayRef<int64_t> permutation) {
  setAxis(invertPermutationVector(permutation)[getAxis()]);
}

LogicalResult GatherElementsOp::inferTypes(Adaptor op, EmitError emitError,
                                           SmallVectorImpl<Type> &types) {
  RankedTensorType type = getTensorType(op.getInput());
  RankedTensorType indices = getTensorType(op.getIndices());
  int64_t axis = op.getAxisAttr().getInt();
  if (failed(verifyAxis(axis, type.getRank(), emitError, C2)))
    return failure();
  if (indices.getRank() != type.getRank())
    return emitError() << "expects indices with the rank of " << type
                       << ", but got " << indices << C3;
  for (int64_t dim : llvm::seq(type.getRank()))
    if (dim != axis && !type.isDynamicDim(dim) &&
        indices.getDimSize(dim) > type.getDimSize(dim))
      return emitError() << "has indices " << indices
                         << " that reach outside dimension " << dim << " of "
                         << type << C4;
  types.push_back(type.clone(indices.getShape()));
  return success();
}

SmallVector<unsigned> GatherElementsOp::getPermutedOperands() { return {0, 1}; }

void GatherElementsOp::foldPermutation(ArrayRef<int64_t> permutation) {
  setAxis(invertPermutationVector(permutation)[getAxis()]);
}

/// Returns the type of the slices of `input` that the tuples in `indices` name.
/// (C4) and (C5) of `nn.gather_nd` cannot fail if `batchDims` is 0.
static FailureOr<Type> inferSlices(Value input, Value indices,
                                   int64_t batchDims, EmitError emitError) {
  RankedTensorType type = getTensorType(input);
  ArrayRef<int64_t> tuples = getTensorType(indices).getShape();
  if (tuples.empty() || ShapedType::isDynamic(tuples.back()))
    return emitError() << "expects indices with a static last dimension, but "
                       << "got " << indices.getType() << C2;
  if (batchDims < 0 || batchDims >= static_cast<int64_t>(tuples.size()))
    return emitError() << "expects batch_dims from 0 to " << tuples.size() - 1
                       << C4;
  if (batchDims + tuples.back() > type.getRank())
    return emitError() << "indexes " << batchDims + tuples.back()
                       << " dimensions of " << type << C3;
  if (!llvm::equal(tuples.take_front(batchDims),
                   type.getShape().take_front(batchDims), areCompatibleDims))
    return emitError() << "expects " << type << " and " << indices.getType()
                       << " to share their batch dimensions" << C5;
  SmallVector<int64_t> shape(tuples.drop_back());
  llvm::append_range(shape,
                     type.getShape().drop_front(batchDims + tuples.back()));
  return Type(type.clone(shape));
}

LogicalResult GatherNDOp::inferTypes(Adaptor op, EmitError emitError,
                                     SmallVectorImpl<Type> &types) {
  FailureOr<Type> slices =
      inferSlices(op.getInput(), op.getIndices(),
                  op.getBatchDimsAttr().getInt(), emitError);
  if (succeeded(slices))
    types.push_back(*slices);
  return slices;
}

LogicalResult ScatterNDOp::inferTypes(Adaptor op, EmitError emitError,
                                      SmallVectorImpl<Type> &types) {
  if (op.getReduction() == ReduceKind::Mean)
    return emitError() << "expects a reduction other than 'mean'" << C4;
  if (getTensorType(op.getInput()).getElementType().isInteger(1) &&
      (op.getReduction() == ReduceKind::Sum ||
       op.getReduction() == ReduceKind::Prod))
    return emitError() << "can reduce i1 only with 'max' or 'min'" << C5;
  FailureOr<Type> slices =
      inferSlices(op.getInput(), op.getIndices(), /*batchDims=*/0, emitError);
  if (failed(slices))
    return failure();
  types.push_back(op.getInput().getType());
  return verifyType(op.getUpdates(), "updates", *slices, emitError, C6);
}

//===- ReduceOps.cpp - Reductions, scans and searches ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Dialect/NN/Inference.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::detail;

ScalarFnAttr nn::getCombiner(MLIRContext *context, ReduceKind kind) {
  auto get = [&](ScalarKind fn) { return ScalarFnAttr::get(context, fn, {}); };
  switch (kind) {
  case ReduceKind::Sum:
  case ReduceKind::Mean:
    return get(ScalarKind::Add);
  case ReduceKind::Max:
    return get(ScalarKind::Max);
  case ReduceKind::Min:
    return get(ScalarKind::Min);
  case ReduceKind::Prod:
    return get(ScalarKind::Mul);
  }
  llvm_unreachable("unknown reduction");
}

static bool isExtremum(ReduceKind kind) {
  return kind == ReduceKind::Max || kind == ReduceKind::Min;
}

LogicalResult ReduceOp::inferTypes(Adaptor op, EmitError emitError,
                                   SmallVectorImpl<Type> &types) {
  RankedTensorType type = getTensorType(op.getInput());
  if (type.getElementType().isInteger(1) && !isExtremum(op.getKind()))
    return emitError() << "can reduce i1 only with 'max' or 'min'" << C2;
  SmallVector<int64_t> shape(type.getShape());
  int64_t previous = -1;
  for (int64_t axis : op.getAxes()) {
    if (failed(verifyAxis(axis, type.getRank(), emitError, C3)))
      return failure();
    if (axis <= std::exchange(previous, axis))
      return emitError() << "expects distinct axes in ascending order" << C4;
    shape[axis] = 1;
  }
  types.push_back(type.clone(shape));
  return success();
}

void ReduceOp::foldPermutation(ArrayRef<int64_t> permutation) {
  SmallVector<int64_t> axes;
  for (auto [dim, source] : llvm::enumerate(permutation))
    if (llvm::is_contained(getAxes(), source))
      axes.push_back(static_cast<int64_t>(dim));
  setAxes(axes);
}

/// Returns the type of `count` indices along `axis` of `input`.
static FailureOr<RankedTensorType>
inferChoices(Value input, int64_t axis, int64_t count, EmitError emitError) {
  RankedTensorType type = getTensorType(input);
  if (failed(verifyAxis(axis, type.getRank(), emitError, C2)))
    return failure();
  if (ShapedType::isStatic(count) &&
      (count < 0 ||
       (!type.isDynamicDim(axis) && count > type.getDimSize(axis))))
    return emitError() << "cannot choose " << count
                       << " of the elements along axis " << axis << " of "
                       << type << C3;
  SmallVector<int64_t> shape(type.getShape());
  shape[axis] = count;
  return RankedTensorType::get(shape, IntegerType::get(type.getContext(), 64));
}

LogicalResult ArgReduceOp::inferTypes(Adaptor op, EmitError emitError,
                                      SmallVectorImpl<Type> &types) {
  if (!isExtremum(op.getKind()))
    return emitError() << "expects the kind 'max' or 'min'" << C4;
  FailureOr<RankedTensorType> indices =
      inferChoices(op.getInput(), op.getAxisAttr().getInt(), 1, emitError);
  if (succeeded(indices))
    types.push_back(*indices);
  return indices;
}

static LogicalResult inferScan(Value input, IntegerAttr axis,
                               EmitError emitError,
                               SmallVectorImpl<Type> &types) {
  types.push_back(input.getType());
  return verifyAxis(axis.getInt(), getTensorType(input).getRank(), emitError,
                    C2);
}

LogicalResult CumSumOp::inferTypes(Adaptor op, EmitError emitError,
                                   SmallVectorImpl<Type> &types) {
  return inferScan(op.getInput(), op.getAxisAttr(), emitError, types);
}

LogicalResult CumProdOp::inferTypes(Adaptor op, EmitError emitError,
                                    SmallVectorImpl<Type> &types) {
  return inferScan(op.getInput(), op.getAxisAttr(), emitError, types);
}

LogicalResult LogCumSumExpOp::inferTypes(Adaptor op, EmitError emitError,
                                         SmallVectorImpl<Type> &types) {
  return inferScan(op.getInput(), op.getAxisAttr(), emitError, types);
}

LogicalResult TopKOp::inferTypes(Adaptor op, EmitError emitError,
                                 SmallVectorImpl<Type> &types) {
  FailureOr<RankedTensorType> indices =
      inferChoices(op.getInput(), op.getAxisAttr().getInt(),
                   op.getKAttr().getInt(), emitError);
  if (succeeded(indices))
    types.append(
        {getTensorType(op.getInput()).clone(indices->getShape()), *indices});
  return indices;
}

void TopKOp::foldPermutation(ArrayRef<int64_t> permutation) {
  setAxis(llvm::find(permutation, getAxisAttr().getInt()) -
          permutation.begin());
}

//===- SelectionOps.cpp - Ops that choose elements by their values --------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Dialect/NN/Inference.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::detail;

static LogicalResult verifyRankOf(Value value, StringRef name, int64_t rank,
                                  EmitError emitError, Constraint constraint) {
  if (getTensorType(value).getRank() == rank)
    return success();
  return emitError() << "expects '" << name << "' of rank " << rank
                     << ", but got " << value.getType() << constraint;
}

LogicalResult NonZeroOp::inferTypes(Adaptor op, EmitError emitError,
                                    SmallVectorImpl<Type> &types) {
  RankedTensorType type = getTensorType(op.getMask());
  Type i64 = IntegerType::get(type.getContext(), 64);
  types.append({type.clone(i64), RankedTensorType::get({}, i64)});
  return verifyRankOf(op.getMask(), "mask", 1, emitError, C2);
}

LogicalResult SortRowsOp::inferTypes(Adaptor op, EmitError emitError,
                                     SmallVectorImpl<Type> &types) {
  RankedTensorType type = getTensorType(op.getInput());
  types.push_back(RankedTensorType::get(
      type.getShape().take_front(), IntegerType::get(type.getContext(), 64)));
  return verifyRankOf(op.getInput(), "input", 2, emitError, C2);
}

/// Checks boxes, and the list called `name` that has a number for each.
static LogicalResult verifyBoxes(Value boxes, Value list, StringRef name,
                                 EmitError emitError, Constraint constraint) {
  RankedTensorType type = getTensorType(boxes);
  if (type.getRank() != 2 || type.getDimSize(1) != 4)
    return emitError() << "expects boxes of four numbers each, but got " << type
                       << constraint;
  return verifyType(list, name, getTensorType(list).clone({type.getDimSize(0)}),
                    emitError, constraint);
}

LogicalResult SuppressOverlapsOp::inferTypes(Adaptor op, EmitError emitError,
                                             SmallVectorImpl<Type> &types) {
  if (failed(
          verifyBoxes(op.getBoxes(), op.getGroups(), "groups", emitError, C2)))
    return failure();
  RankedTensorType type = getTensorType(op.getBoxes());
  types.push_back(RankedTensorType::get(
      type.getDimSize(0), IntegerType::get(type.getContext(), 1)));
  return verifySameElementType({op.getBoxes(), op.getThreshold()}, emitError,
                               C3);
}

LogicalResult RoiPoolOp::inferTypes(Adaptor op, EmitError emitError,
                                    SmallVectorImpl<Type> &types) {
  if (failed(verifyRankOf(op.getImages(), "images", 4, emitError, C2)) ||
      failed(
          verifyBoxes(op.getBoxes(), op.getBatch(), "batch", emitError, C3)) ||
      failed(verifySameElementType({op.getImages(), op.getBoxes()}, emitError,
                                   C4)))
    return failure();
  ArrayRef<int64_t> bins = op.getBins();
  if (bins.size() != 2 || *llvm::min_element(bins) < 1 ||
      *llvm::max_element(bins) > kMaxCount || op.getSamples() > kMaxCount)
    return emitError() << "expects two counts of bins from 1 to " << kMaxCount
                       << ", and from 0 to as many samples" << C5;
  RankedTensorType type = getTensorType(op.getImages());
  types.push_back(type.clone({getTensorType(op.getBoxes()).getDimSize(0),
                              bins[0], bins[1], type.getDimSize(3)}));
  return success();
}

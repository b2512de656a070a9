//===- Strided.cpp - A tensor as part of another --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/NNToDNNL/Strided.h"

#include "Dialect/NN/Inference.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::nn;

Strided Strided::getContiguous(Value value) {
  ArrayRef<int64_t> shape = getTensorType(value).getShape();
  return {value, 0, SmallVector<int64_t>(shape), computeStrides(shape)};
}

void Strided::broadcast(ArrayRef<int64_t> target) {
  for (auto [size, stride] : llvm::zip(shape, strides))
    if (size == 1)
      stride = 0;
  strides.insert(strides.begin(), target.size() - shape.size(), 0);
  shape = llvm::to_vector(target);
}

void Strided::transpose(ArrayRef<int64_t> permutation) {
  applyPermutationToVector(shape, permutation);
  applyPermutationToVector(strides, permutation);
}

/// Fails if a new dimension would span old ones that are not contiguous.
static LogicalResult reshape(Strided &tensor, ArrayRef<int64_t> target) {
  SmallVector<int64_t> strides(target.size(), 0);
  // This goes from the innermost dimension outwards. `run` elements of the old
  // shape, `stride` apart, have yet to be assigned to new dimensions.
  int64_t run = 1, stride = 1;
  size_t next = tensor.shape.size();
  for (size_t dim : llvm::reverse(llvm::seq(target.size()))) {
    while (run % target[dim] != 0) {
      if (tensor.shape[--next] == 1)
        continue;
      if (run == 1)
        stride = tensor.strides[next];
      else if (tensor.strides[next] != run * stride)
        return failure();
      run *= tensor.shape[next];
    }
    strides[dim] = stride;
    stride *= target[dim];
    run /= target[dim];
  }
  tensor.strides = strides;
  return success();
}

/// Turns `tensor`, which describes the input of `result`'s op, into `result`.
static LogicalResult follow(Strided &tensor, OpResult result) {
  ArrayRef<int64_t> shape = getTensorType(result).getShape();
  if (auto op = dyn_cast<TransposeOp>(result.getOwner())) {
    tensor.transpose(op.getPermutation());
  } else if (isa<BroadcastOp>(result.getOwner())) {
    tensor.broadcast(shape);
  } else if (auto op = dyn_cast<SliceOp>(result.getOwner())) {
    for (auto [stride, start, step] :
         llvm::zip(tensor.strides, op.getStarts(), op.getSteps())) {
      if (step < 0)
        return failure();
      tensor.offset += start * stride;
      stride *= step;
    }
  } else if (auto op = dyn_cast<SplitOp>(result.getOwner())) {
    for (int64_t size : op.getSizes().take_front(result.getResultNumber()))
      tensor.offset += size * tensor.strides[op.getAxis()];
  } else if (failed(reshape(tensor, shape))) {
    return failure();
  }
  tensor.shape = llvm::to_vector(shape);
  return success();
}

Strided Strided::trace(Value value) {
  // The runtime holds offsets and strides in 32 bits.
  auto isSmall = [](Value input) {
    RankedTensorType type = getTensorType(input);
    return type.hasStaticShape() && type.getNumElements() <= INT32_MAX;
  };
  SmallVector<OpResult> path;
  while (isa_and_present<BroadcastOp, IdentityOp, ReshapeOp, SliceOp, SplitOp,
                         TransposeOp>(value.getDefiningOp()) &&
         isSmall(value.getDefiningOp()->getOperand(0))) {
    path.push_back(cast<OpResult>(value));
    value = value.getDefiningOp()->getOperand(0);
  }
  Strided tensor = getContiguous(value);
  for (OpResult result : llvm::reverse(path))
    if (failed(follow(tensor, result)))
      tensor = getContiguous(result);
  // A slice of one element may have any step.
  for (auto [size, stride] : llvm::zip(tensor.shape, tensor.strides))
    if (size == 1)
      stride = 0;
  return tensor;
}

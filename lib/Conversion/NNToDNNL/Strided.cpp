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

Strided Strided::getContiguous(Value value, SizeAnalysis &sizes) {
  SizeVector shape = sizes.getShape(value), strides(shape.size(), 1);
  for (size_t dim = shape.size(); dim > 1; --dim)
    strides[dim - 2] = strides[dim - 1] * shape[dim - 1];
  return {value, 0, shape, strides};
}

void Strided::broadcast(ArrayRef<Size> target) {
  for (auto [size, stride] : llvm::zip(shape, strides))
    if (size == 1)
      stride = 0;
  strides.insert(strides.begin(), target.size() - shape.size(), 0);
  shape = SizeVector(target);
}

void Strided::transpose(ArrayRef<int64_t> permutation) {
  applyPermutationToVector(shape, permutation);
  applyPermutationToVector(strides, permutation);
}

/// Fails if a new dimension would span old ones that are not contiguous.
static LogicalResult reshape(Strided &tensor, ArrayRef<Size> target) {
  SizeVector strides(target.size(), 0);
  // This goes from the innermost dimension outwards. `run` elements of the old
  // shape, `stride` apart, have yet to be assigned to new dimensions.
  Size run = 1, stride = 1;
  size_t next = tensor.shape.size();
  for (size_t dim : llvm::reverse(llvm::seq(target.size()))) {
    std::optional<Size> rest;
    while (!(rest = run.divideExactly(target[dim]))) {
      if (next == 0)
        return failure();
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
    run = *rest;
  }
  tensor.strides = strides;
  return success();
}

static LogicalResult slice(Strided &tensor, SliceOp op, SizeAnalysis &sizes) {
  // A slice of at most one element may have any step, and an empty one any
  // start. The runtime takes only offsets and strides that are in range.
  constexpr int64_t kMaxOpenStep = 256;
  auto getList = [&](StringRef name) {
    return sizes.get(cast<SizedOpInterface>(*op).getList(name));
  };
  for (auto [stride, full, size, start, step] :
       llvm::zip(tensor.strides, tensor.shape, sizes.getShape(op),
                 getList("starts"), getList("steps"))) {
    if (!Size(0).isAtMost(step) ||
        (!size.isStatic() && !step.isAtMost(kMaxOpenStep)))
      return failure();
    bool isInside = Size(0).isAtMost(start) && start.isAtMost(full);
    tensor.offset += (isInside ? start : Size::ifZero(size, 0, start)) * stride;
    stride *= step;
  }
  return success();
}

/// Turns `tensor`, which describes the input of `result`'s op, into `result`.
static LogicalResult follow(Strided &tensor, OpResult result,
                            SizeAnalysis &sizes) {
  SizeVector shape = sizes.getShape(result);
  if (auto op = dyn_cast<TransposeOp>(result.getOwner())) {
    tensor.transpose(op.getPermutation());
  } else if (isa<BroadcastOp>(result.getOwner())) {
    for (auto [stride, own, full] :
         llvm::zip(tensor.strides, tensor.shape,
                   ArrayRef(shape).take_back(tensor.shape.size())))
      if (own != full)
        stride = Size::ifZero(own - 1, 0, stride);
    tensor.broadcast(shape);
  } else if (auto op = dyn_cast<SliceOp>(result.getOwner())) {
    if (failed(slice(tensor, op, sizes)))
      return failure();
  } else if (auto op = dyn_cast<SplitOp>(result.getOwner())) {
    for (int64_t size : op.getSizes().take_front(result.getResultNumber()))
      tensor.offset += size * tensor.strides[op.getAxis()];
  } else if (failed(reshape(tensor, shape))) {
    return failure();
  }
  tensor.shape = shape;
  return success();
}

Strided Strided::trace(Value value, SizeAnalysis &sizes) {
  SmallVector<OpResult> path;
  while (
      isa_and_present<BroadcastOp, IdentityOp, ReshapeOp, SliceOp, SplitOp,
                      TransposeOp>(value.getDefiningOp()) &&
      !llvm::is_contained(
          getTensorType(value.getDefiningOp()->getOperand(0)).getShape(), 0)) {
    path.push_back(cast<OpResult>(value));
    value = value.getDefiningOp()->getOperand(0);
  }
  Strided tensor = getContiguous(value, sizes);
  for (OpResult result : llvm::reverse(path))
    if (failed(follow(tensor, result, sizes)))
      tensor = getContiguous(result, sizes);
  // A slice of one element may have any step.
  for (auto [size, stride] : llvm::zip(tensor.shape, tensor.strides))
    if (size == 1)
      stride = 0;
  return tensor;
}

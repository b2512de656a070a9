//===- Blocking.cpp - Channels in blocks ----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Target/CPU/Blocking.h"

#include "Dialect/NN/Inference.h"
#include "Target/CPU/NativeKernels.h"
#include "Target/CPU/Steps.h"
#include "Target/CPU/Workload.h"

using namespace mlir;
using namespace mlir::nn;

bool nn::hasBlockableTypes(Operation *op) {
  int64_t rank = getTensorType(op->getResult(0)).getRank();
  return rank >= 3 && rank <= 5 && hasPlainF32Types(op) && !hasOpenSizes(op);
}

bool nn::staysPlain(OpOperand &operand, int64_t block) {
  Operation *op = operand.getOwner();
  return operand.getOperandNumber() == 0 && isa<ConvOp, FusedConvOp>(op) &&
         Product::get(op)->readsPlanes(block);
}

bool nn::canFollowBlocks(Operation *op, ArrayRef<int64_t> permutation,
                         int64_t block) {
  if (!isa<ElementwiseOpInterface, ConcatOp, ReduceOp>(op) ||
      !hasBlockableTypes(op))
    return false;
  RankedTensorType type = getTensorType(op->getResult(0));
  int64_t channelDim = permutation[1];
  if (auto concat = dyn_cast<ConcatOp>(op))
    return static_cast<int64_t>(concat.getAxis()) == channelDim &&
           llvm::all_of(concat.getInputs(), [&](Value input) {
             return getTensorType(input).getDimSize(channelDim) % block == 0;
           });
  if (auto reduce = dyn_cast<ReduceOp>(op))
    return reduce.getKind() == ReduceKind::Mean &&
           std::is_permutation(permutation.begin() + 2, permutation.end(),
                               reduce.getAxes().begin(),
                               reduce.getAxes().end());

  // Padding would cost time that no interface reports, so allow none.
  if (type.getDimSize(channelDim) % block != 0 ||
      !Step::get(cast<ElementwiseOpInterface>(op).getScalarFn()))
    return false;
  return llvm::all_of(op->getOperands(), [&](Value operand) {
    RankedTensorType own = getTensorType(operand);
    int64_t dim = channelDim - (type.getRank() - own.getRank());
    return own == type || own.getNumElements() == 1 ||
           (dim >= 0 && own.getDimSize(dim) == own.getNumElements());
  });
}

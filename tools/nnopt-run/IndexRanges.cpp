//===- IndexRanges.cpp - Finds the inputs that index tables ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "IndexRanges.h"

#include "nnopt/Dialect/NN/NNOps.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::nn;

/// Returns the size of the dimension that `use` indexes, if it does.
static std::optional<int64_t> getIndexedSize(OpOperand &use) {
  return llvm::TypeSwitch<Operation *, std::optional<int64_t>>(use.getOwner())
      .Case<GatherOp, GatherElementsOp>([&](auto op) -> std::optional<int64_t> {
        if (&use != &op.getIndicesMutable())
          return std::nullopt;
        // Only 0 is sure to be in the range of a table that is open.
        int64_t size = op.getInput().getType().getDimSize(op.getAxis());
        return ShapedType::isDynamic(size) ? 1 : size;
      })
      .Default([](Operation *) { return std::nullopt; });
}

static std::optional<int64_t> findIndexRange(Value input) {
  std::optional<int64_t> range;
  llvm::SetVector<Value> copies;
  copies.insert(input);
  for (size_t next = 0; next < copies.size(); ++next) {
    for (OpOperand &use : copies[next].getUses()) {
      if (std::optional<int64_t> size = getIndexedSize(use))
        range = std::min(*size, range.value_or(*size));
      else if (isa<BroadcastOp, CastOp, ConcatOp, IdentityOp, ReshapeOp,
                   SliceOp, TransposeOp>(use.getOwner()))
        copies.insert(use.getOwner()->getResult(0));
    }
  }
  return range;
}

std::vector<std::optional<int64_t>> nnopt::findIndexRanges(ModuleOp module) {
  std::vector<std::optional<int64_t>> ranges;
  for (auto function : module.getOps<func::FuncOp>())
    if (function.isPublic())
      llvm::transform(function.getArguments(), std::back_inserter(ranges),
                      findIndexRange);
  return ranges;
}

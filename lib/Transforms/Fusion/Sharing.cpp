//===- Sharing.cpp - One op for several that are equal --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Each layer of a transformer prepares the same mask and the same positions.
// MLIR's CSE would also merge weights, which fusion needs to have one use.
//
//===----------------------------------------------------------------------===//

#include "Transforms/Fusion/Patterns.h"
#include "nnopt/Dialect/NN/NNDialect.h"
#include "nnopt/Dialect/NN/NNOps.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/RegionKindInterface.h"

#include <unordered_map>

using namespace mlir;
using namespace mlir::nn;

/// Constants are equal if their elements are, and other values if they are one.
static const void *getContentKey(Value value) {
  auto constant = value.getDefiningOp<ConstantOp>();
  return constant ? constant.getValue().getAsOpaquePointer()
                  : value.getAsOpaquePointer();
}

/// A copy of a layer may be about to take post-ops, or a format, of its own.
static bool isShareable(Operation *op) {
  // Positions are computed from sizes, through the first two. A cache can grow
  // in place only behind the last assumption, so no layer must repeat one.
  if (isa<arith::IndexCastOp, tensor::FromElementsOp, tensor::ExtractOp>(op) ||
      op->hasAttr(kAssumptionAttrName))
    return true;
  return isa_and_present<NNDialect>(op->getDialect()) &&
         isMemoryEffectFree(op) &&
         !isa<AttentionOp, ConstantOp, FusedMatmulOp,
              LayoutSensitiveOpInterface, MatmulOp>(op);
}

static int64_t shareWithin(Block &block) {
  int64_t count = 0;
  std::unordered_multimap<size_t, Operation *> seen;
  for (Operation &op : llvm::make_early_inc_range(block)) {
    if (!isShareable(&op))
      continue;
    size_t hash = OperationEquivalence::computeHash(
        &op, [](Value value) { return llvm::hash_value(getContentKey(value)); },
        OperationEquivalence::ignoreHashValue,
        OperationEquivalence::IgnoreLocations);
    auto isEqual = [&](const auto &entry) {
      return OperationEquivalence::isEquivalentTo(
          entry.second, &op,
          [](Value lhs, Value rhs) {
            return success(getContentKey(lhs) == getContentKey(rhs));
          },
          /*markEquivalent=*/nullptr, OperationEquivalence::IgnoreLocations);
    };
    auto [begin, end] = seen.equal_range(hash);
    auto earlier = std::find_if(begin, end, isEqual);
    if (earlier == end) {
      seen.emplace(hash, &op);
      continue;
    }

    SetVector<Value> operands(llvm::from_range, op.getOperands());
    op.replaceAllUsesWith(earlier->second);
    op.erase();
    for (Value operand : operands)
      if (auto constant = operand.getDefiningOp<ConstantOp>();
          constant && constant.use_empty())
        constant.erase();
    ++count;
  }
  return count;
}

int64_t nn::shareEqualOps(Operation *root) {
  SmallVector<Block *> blocks;
  root->walk([&](Block *block) {
    if (mayHaveSSADominance(*block->getParent()))
      blocks.push_back(block);
  });
  int64_t count = 0;
  for (Block *block : blocks)
    count += shareWithin(*block);
  return count;
}

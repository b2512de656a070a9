//===- PrepareControlFlow.cpp - Tensors in loops and branches -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "CodeGen/Prepare/InPlace.h"
#include "nnopt/CodeGen/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Interfaces/DestinationStyleOpInterface.h"

namespace mlir::nn {
#define GEN_PASS_DEF_PREPARECONTROLFLOWPASS
#include "nnopt/CodeGen/Passes.h.inc"
} // namespace mlir::nn

using namespace mlir;

/// Has `operand`, if it is a tensor, read a copy that is made just before.
static void readCopy(OpOperand &operand) {
  OpBuilder builder(operand.getOwner());
  if (auto type = dyn_cast<RankedTensorType>(operand.get().getType()))
    operand.set(bufferization::AllocTensorOp::create(
        builder, operand.getOwner()->getLoc(), type, ValueRange(),
        operand.get()));
}

/// A loop must keep each tensor that it carries in one buffer, so this copies
/// each of `yielded` into the buffer of the matching `carried` value.
static void yieldInPlace(MutableOperandRange yielded, ValueRange carried) {
  SmallVector<std::pair<OpOperand *, Value>> moves;
  for (auto [operand, target] : llvm::zip(yielded, carried)) {
    if (!isa<RankedTensorType>(target.getType()) ||
        target.getType() != operand.get().getType() ||
        nn::updatesInPlace(operand.get(), target))
      continue;
    // All are read before any is written, since the loop may swap them.
    readCopy(operand);
    moves.emplace_back(&operand, target);
  }
  OpBuilder builder(yielded.getOwner());
  for (auto [operand, target] : moves)
    operand->set(
        bufferization::MaterializeInDestinationOp::create(
            builder, yielded.getOwner()->getLoc(), operand->get(), target)
            .getResult());
}

static void addCopies(Operation *op) {
  if (auto loop = dyn_cast<scf::ForOp>(op)) {
    yieldInPlace(cast<scf::YieldOp>(loop.getBody()->back()).getResultsMutable(),
                 loop.getRegionIterArgs());
  } else if (auto loop = dyn_cast<scf::WhileOp>(op)) {
    yieldInPlace(loop.getConditionOp().getArgsMutable(),
                 loop.getBeforeArguments());
    yieldInPlace(loop.getYieldOp().getResultsMutable(),
                 loop.getAfterArguments());
  } else if (isa<arith::SelectOp>(op) ||
             (isa<scf::YieldOp>(op) &&
              isa<scf::IfOp, scf::IndexSwitchOp>(op->getParentOp()))) {
    // The result of a select or branch gets a buffer of its own. Bufferization
    // may refuse a value that aliases several tensors, and does not notice that
    // a switch's result does.
    llvm::for_each(op->getOpOperands(), readCopy);
  }
}

namespace {
struct PrepareControlFlow
    : nn::impl::PrepareControlFlowPassBase<PrepareControlFlow> {
  void runOnOperation() override { getOperation()->walk(addCopies); }
};
} // namespace

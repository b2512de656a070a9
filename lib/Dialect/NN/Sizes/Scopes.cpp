//===- Scopes.cpp - The blocks that hold whole layers ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Dialect/NN/Sizes/Scopes.h"

#include "nnopt/Dialect/NN/NNOps.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Iterators.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

using namespace mlir;
using namespace mlir::nn;

/// Returns whether `op` would be graph flow if it stood in a scope.
static bool opensScopes(Operation *op) {
  if (!isa<scf::ForOp, scf::WhileOp>(op))
    return isa<scf::IfOp>(op);
  // Once the layers are lowered, the `rt.poll` near the end is the quickest
  // sign.
  return op
      ->walk<WalkOrder::PreOrder, ReverseIterator>([](Operation *inner) {
        StringRef dialect = inner->getName().getDialectNamespace();
        bool isLayer = dialect == "nn" && !isa<ConstantOp>(inner);
        return WalkResult(failure(isLayer || dialect == "rt"));
      })
      .wasInterrupted();
}

bool nn::isGraphFlow(Operation *op) {
  return opensScopes(op) && isScope(op->getBlock());
}

Block *nn::getScope(Block *block) {
  Operation *parent = block ? block->getParentOp() : nullptr;
  if (!parent)
    return nullptr;
  if (isa<FunctionOpInterface>(parent))
    return &block->getParent()->front();
  Block *outer = getScope(parent->getBlock());
  return outer && outer == parent->getBlock() && opensScopes(parent) ? block
                                                                     : outer;
}

Block *nn::getScope(Operation *op) {
  auto function = dyn_cast<FunctionOpInterface>(op);
  if (!function)
    return getScope(op->getBlock());
  return function.isExternal() ? nullptr : &function.front();
}

SmallVector<Operation *> nn::getOpsInScope(Block &scope) {
  SmallVector<Operation *> ops;
  scope.getParent()->walk<WalkOrder::PreOrder>([&](Operation *op) {
    ops.push_back(op);
    return isa<FunctionOpInterface>(op) || isGraphFlow(op)
               ? WalkResult::skip()
               : WalkResult::advance();
  });
  return ops;
}

void nn::forEachScope(Operation *root, function_ref<void(Block &)> visit) {
  SmallVector<Block *> scopes;
  root->walk([&](FunctionOpInterface function) {
    if (!function.isExternal())
      scopes.push_back(&function.front());
  });
  for (size_t next = 0; next < scopes.size(); ++next) {
    Block &scope = *scopes[next];
    visit(scope);
    for (Operation &op : scope)
      if (opensScopes(&op))
        for (Region &region : op.getRegions())
          llvm::append_range(scopes, llvm::make_pointer_range(region));
  }
}

Operation *nn::findLastAssumption(Block &block) {
  auto find = [](Operation *op) {
    return WalkResult(failure(op->hasAttr(kAssumptionAttrName)));
  };
  for (Operation &op : llvm::reverse(block))
    if (op.walk(find).wasInterrupted())
      return &op;
  return nullptr;
}

SmallVector<Junction, 2> Junction::getAll(Operation *op) {
  if (auto loop = dyn_cast<scf::ForOp>(op))
    return {{{{op, loop.getNumControlOperands()},
              {loop.getBody()->getTerminator(), 0}},
             loop.getBody(),
             loop.getNumInductionVars(),
             op}};
  if (auto loop = dyn_cast<scf::WhileOp>(op))
    return {{{{op, 0}, {loop.getYieldOp(), 0}}, loop.getBeforeBody()},
            {{{loop.getConditionOp(), 1}}, loop.getAfterBody(), 0, op}};
  auto branch = dyn_cast<scf::IfOp>(op);
  if (!branch || branch.getElseRegion().empty())
    return {};
  return {{{{branch.thenYield(), 0}, {branch.elseYield(), 0}}, nullptr, 0, op}};
}

SmallVector<OpOperand *, 2> Junction::getSources(unsigned position) const {
  SmallVector<OpOperand *, 2> sources;
  for (auto [op, first] : senders)
    sources.push_back(&op->getOpOperand(first + position));
  return sources;
}

SmallVector<Value, 2> Junction::getTargets(unsigned position) const {
  SmallVector<Value, 2> targets;
  if (receiver)
    targets.push_back(receiver->getArgument(firstArgument + position));
  if (owner)
    targets.push_back(owner->getResult(position));
  return targets;
}

//===- InPlace.cpp - Tensors that a loop keeps in one buffer --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "CodeGen/Prepare/InPlace.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Interfaces/DestinationStyleOpInterface.h"

using namespace mlir;

static bool isLastUse(OpOperand &use) {
  Operation *user = use.getOwner();
  return llvm::all_of(use.get().getUses(), [&](OpOperand &other) {
    Operation *peer =
        user->getBlock()->findAncestorOpInBlock(*other.getOwner());
    return &other == &use || (peer && peer->isBeforeInBlock(user));
  });
}

bool nn::updatesInPlace(Value value, Value carried) {
  while (auto result = dyn_cast<OpResult>(value)) {
    OpOperand *overwritten = nullptr;
    if (auto writer = dyn_cast<DestinationStyleOpInterface>(result.getOwner()))
      overwritten = writer.getTiedOpOperand(result);
    else if (auto loop = dyn_cast<scf::ForOp>(result.getOwner());
             loop && staysInPlace(loop, result.getResultNumber()))
      overwritten = loop.getTiedLoopInit(result);
    if (!overwritten || !isLastUse(*overwritten))
      return false;
    value = overwritten->get();
  }
  return value == carried;
}

bool nn::staysInPlace(Operation *loop, unsigned position) {
  SmallVector<Junction, 2> junctions = Junction::getAll(loop);
  Type type = junctions.front().getTargets(position).front().getType();
  if (!isa<RankedTensorType>(type))
    return true;
  // Each block passes on what it receives at the other junction, or in an
  // `scf.for` at the same one.
  return llvm::all_of(
      llvm::zip(junctions, llvm::reverse(junctions)), [&](auto pair) {
        auto &[start, end] = pair;
        return position < start.size() && position < end.size() &&
               updatesInPlace(end.getSources(position).back()->get(),
                              start.getTargets(position).front());
      });
}

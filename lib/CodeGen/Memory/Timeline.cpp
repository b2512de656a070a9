//===- Timeline.cpp - When buffers are in use -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "CodeGen/Memory/Timeline.h"

#include "Dialect/NN/Sizes/Scopes.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Interfaces/ViewLikeInterface.h"

using namespace mlir;
using namespace mlir::nn;

Timeline::Timeline(func::FuncOp func) : aliases(func) { number(func.front()); }

void Timeline::number(Block &scope) {
  for (Operation &op : scope) {
    int64_t start = now++;
    if (isGraphFlow(&op))
      for (Region &region : op.getRegions())
        for (Block &block : region)
          number(block);
    spans[&op] = {start, now - 1};
  }
}

SmallVector<Operation *> Timeline::findUsers(Value buffer) const {
  SmallVector<Operation *> users;
  for (Value alias : aliases.resolve(buffer)) {
    for (Operation *user : alias.getUsers()) {
      // Making a view touches none of its data, but may read a shape.
      auto view = dyn_cast<ViewLikeOpInterface>(user);
      if (!view || view.getViewSource() != alias)
        users.push_back(user);
    }
  }
  return users;
}

Span Timeline::getNeed(Operation *user, Block *home) const {
  while (!spans.contains(user))
    user = user->getParentOp();
  Span need = getSpan(user);
  while (user->getBlock() != home) {
    user = user->getParentOp();
    if (!isa<scf::IfOp>(user))
      need = getSpan(user);
  }
  return need;
}

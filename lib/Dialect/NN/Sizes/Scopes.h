//===- Scopes.h - The blocks that hold whole layers -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A *scope* is the first block of a function, or a block of the branches and
// loops that make up the model's graph. Its ops run on the caller's thread, a
// failed assertion ends the run at once, and it has its own prologue and its
// own buffers. Any other loop only computes elements, like a linalg op.
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_DIALECT_NN_SIZES_SCOPES_H
#define NNOPT_LIB_DIALECT_NN_SIZES_SCOPES_H

#include "mlir/IR/Operation.h"

namespace mlir::nn {

/// Returns whether the blocks of `op` are scopes. It must stand in one, and be
/// an `scf.if`, or an `scf.for` or `scf.while` that has `nn` or `rt` ops.
bool isGraphFlow(Operation *op);

/// Returns the innermost scope that has `block`, or null outside a function.
Block *getScope(Block *block);
/// Returns the scope that `op` is in, or for a function its first block.
Block *getScope(Operation *op);
inline bool isScope(Block *block) { return block && getScope(block) == block; }

/// Returns the ops of `scope`, each before those in its regions, but not the
/// ops of other scopes.
SmallVector<Operation *> getOpsInScope(Block &scope);

/// Visits the scopes of the functions under `root`, each before those that it
/// has after the visit.
void forEachScope(Operation *root, function_ref<void(Block &)> visit);

/// Returns the last op of `block` that is or contains an assumption, or null.
Operation *findLastAssumption(Block &block);

/// A place where the values of several ops continue as one: the results of a
/// branch, or what a loop carries.
struct Junction {
  /// Returns those of an `scf.if`, `scf.for` or `scf.while`. A loop's first is
  /// the one at the start of an iteration.
  static SmallVector<Junction, 2> getAll(Operation *op);

  unsigned size() const {
    return senders.front().first->getNumOperands() - senders.front().second;
  }
  SmallVector<OpOperand *, 2> getSources(unsigned position) const;
  SmallVector<Value, 2> getTargets(unsigned position) const;

  /// Each op that passes values, and how many other operands come before them.
  SmallVector<std::pair<Operation *, unsigned>, 2> senders;
  /// The block that receives them, if any, and its number of other arguments.
  Block *receiver = nullptr;
  unsigned firstArgument = 0;
  /// The op whose results they become, if any.
  Operation *owner = nullptr;
};

} // namespace mlir::nn

#endif // NNOPT_LIB_DIALECT_NN_SIZES_SCOPES_H

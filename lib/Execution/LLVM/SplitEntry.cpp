//===- SplitEntry.cpp - Cuts a long entry point into parts ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// What lives long in an entry point is addresses, which each part computes
// again from the table of buffers. Whatever else a later part needs, such as a
// size, passes through the stack. Branches and loops stay in the entry point.
//
//===----------------------------------------------------------------------===//

#include "Execution/LLVM/SplitEntry.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/ADT/SCCIterator.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/CFG.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Local.h"

#include <deque>

using namespace llvm;

/// A part has this many instructions, besides those that fetch its operands.
static constexpr size_t kPartSize = 256;

/// Returns whether `value` stays in the entry point, and is passed to a part.
static bool isPassed(Value *value) { return isa<Argument, AllocaInst>(value); }

/// Returns the instructions that would give the same address at any time.
static DenseSet<Value *> findAddresses(Function &entry) {
  DenseSet<Value *> addresses;
  auto isFixed = [&](Value *value) {
    return isa<Constant>(value) || isPassed(value) || addresses.contains(value);
  };
  for (Instruction &instruction : entry.front()) {
    // Nothing writes the table, which is the last argument.
    auto *load = dyn_cast<LoadInst>(&instruction);
    bool readsTable = load && getUnderlyingObject(load->getPointerOperand()) ==
                                  entry.getArg(entry.arg_size() - 1);
    if ((readsTable || isa<CastInst, GetElementPtrInst>(instruction)) &&
        all_of(instruction.operand_values(), isFixed))
      addresses.insert(&instruction);
  }
  return addresses;
}

/// Inserts before `user` a copy of each of `addresses` that it needs.
static void copyAddresses(Instruction *user,
                          const DenseSet<Value *> &addresses) {
  SmallVector<Instruction *> pending = {user};
  while (!pending.empty()) {
    Instruction *next = pending.pop_back_val();
    for (Use &use : next->operands()) {
      if (!addresses.contains(use))
        continue;
      pending.push_back(cast<Instruction>(use)->clone());
      pending.back()->insertBefore(next->getIterator());
      use.set(pending.back());
    }
  }
}

/// Replaces `steps` with a call to a new function that holds them.
static void outlineSteps(ArrayRef<Instruction *> steps,
                         const DenseSet<Value *> &addresses) {
  Function *entry = steps.front()->getFunction();
  IRBuilder<> builder(steps.back()->getNextNode());
  BasicBlock *body = BasicBlock::Create(entry->getContext());
  for (Instruction *step : steps) {
    step->moveBefore(*body, body->end());
    copyAddresses(step, addresses);
  }
  SetVector<Value *> passed;
  for (Instruction &instruction : *body)
    passed.insert_range(
        make_filter_range(instruction.operand_values(), isPassed));

  SmallVector<Type *> types;
  for (Value *value : passed)
    types.push_back(value->getType());
  Function *part = Function::Create(
      FunctionType::get(builder.getVoidTy(), types, /*isVarArg=*/false),
      GlobalValue::InternalLinkage, entry->getName() + ".part",
      entry->getParent());
  part->addFnAttrs(
      AttrBuilder(entry->getContext(), entry->getAttributes().getFnAttrs()));
  body->insertInto(part);
  DenseMap<Value *, Value *> parameters;
  for (auto [value, parameter] : zip(passed, part->args()))
    parameters[value] = &parameter;
  for (Instruction &instruction : *body)
    for (Use &use : instruction.operands())
      if (Value *parameter = parameters.lookup(use))
        use.set(parameter);
  ReturnInst::Create(entry->getContext(), body);
  builder.CreateCall(part, passed.getArrayRef());
}

namespace {
/// A run of instructions within one block.
struct Part {
  std::deque<Instruction *> steps;
  bool isOutlined = false;
};
} // namespace

/// Has each of `parts` load what it uses of the earlier ones' results, unless
/// both stay in the entry point.
static void passThroughStack(Function &entry, MutableArrayRef<Part> parts) {
  DenseMap<Value *, Part *> owners;
  DenseMap<Value *, AllocaInst *> homes;
  auto getHome = [&](Instruction *result, Part &owner) {
    AllocaInst *&home = homes[result];
    if (home)
      return home;
    IRBuilder<> builder(&entry.front().front());
    home = builder.CreateAlloca(result->getType());
    builder.SetInsertPoint(
        (owner.isOutlined ? owner.steps.back() : result)->getNextNode());
    Instruction *store = builder.CreateStore(result, home);
    if (owner.isOutlined)
      owner.steps.push_back(store);
    return home;
  };
  for (Part &part : parts) {
    DenseMap<Value *, Instruction *> loads;
    for (Instruction *step : to_vector(part.steps)) {
      owners[step] = &part;
      for (Use &use : step->operands()) {
        Part *owner = owners.lookup(use);
        if (!owner || owner == &part ||
            (!owner->isOutlined && !part.isOutlined))
          continue;
        Instruction *&load = loads[use];
        if (!load) {
          AllocaInst *home = getHome(cast<Instruction>(use), *owner);
          load =
              IRBuilder<>(part.steps.front()).CreateLoad(use->getType(), home);
          part.steps.push_front(load);
        }
        use.set(load);
      }
    }
  }
}

/// Returns the blocks that are long enough to split. Those of a loop may
/// compute, and so must be optimised.
static DenseSet<BasicBlock *> findLongBlocks(Function &entry) {
  DenseSet<BasicBlock *> blocks;
  for (auto component = scc_begin(&entry); !component.isAtEnd(); ++component)
    if (!component.hasCycle() && component->front()->size() > kPartSize)
      blocks.insert(component->front());
  return blocks;
}

static void splitEntryPoint(Function &entry) {
  DenseSet<BasicBlock *> longBlocks = findLongBlocks(entry);
  if (longBlocks.empty())
    return;
  EliminateUnreachableBlocks(entry);
  // The optimiser brings these back afterwards.
  SmallVector<PHINode *> phis;
  for (BasicBlock &block : entry)
    append_range(phis, make_pointer_range(block.phis()));
  for (PHINode *phi : phis)
    DemotePHIToStack(phi);

  DenseSet<Value *> addresses = findAddresses(entry);
  SmallVector<Part, 0> parts;
  for (BasicBlock *block : ReversePostOrderTraversal<Function *>(&entry)) {
    // The last part of a block leaves it, and so stays.
    parts.emplace_back();
    for (Instruction &instruction : *block) {
      if (isPassed(&instruction) || addresses.contains(&instruction))
        continue;
      if (parts.back().steps.size() == kPartSize &&
          longBlocks.contains(block)) {
        parts.back().isOutlined = true;
        parts.emplace_back();
      }
      parts.back().steps.push_back(&instruction);
    }
  }
  passThroughStack(entry, parts);
  for (const Part &part : parts)
    if (part.isOutlined)
      outlineSteps(to_vector(part.steps), addresses);
  for (Instruction &instruction : make_early_inc_range(reverse(entry.front())))
    if (addresses.contains(&instruction) && instruction.use_empty())
      instruction.eraseFromParent();
}

void mlir::nnopt::splitEntryPoints(Module &module) {
  // The parts that join the list have internal linkage, like the loops.
  for (Function &function : module)
    if (function.hasExternalLinkage() && !function.isDeclaration())
      splitEntryPoint(function);
}

//===- SplitEntry.cpp - Cuts a long entry point into parts ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// What lives long in an entry point is addresses, which each part computes
// again from the table of buffers. Whatever else a later part needs, such as a
// size, passes through the stack.
//
//===----------------------------------------------------------------------===//

#include "Execution/LLVM/SplitEntry.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"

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

using Part = std::deque<Instruction *>;

/// Has each of `parts` load what it uses of the earlier ones' results.
static void passThroughStack(MutableArrayRef<Part> parts) {
  DenseMap<Value *, size_t> owners;
  DenseMap<Value *, AllocaInst *> homes;
  for (auto [number, part] : enumerate(parts)) {
    DenseMap<Value *, Instruction *> loads;
    for (Instruction *step : Part(part)) {
      owners[step] = number;
      for (Use &use : step->operands()) {
        auto owner = owners.find(use);
        if (owner == owners.end() || owner->second == number)
          continue;
        AllocaInst *&home = homes[use];
        if (!home) {
          Part &earlier = parts[owner->second];
          IRBuilder<> builder(&step->getParent()->front());
          home = builder.CreateAlloca(use->getType());
          builder.SetInsertPoint(earlier.back()->getNextNode());
          earlier.push_back(builder.CreateStore(use, home));
        }
        Instruction *&load = loads[use];
        if (!load) {
          load = IRBuilder<>(part.front()).CreateLoad(use->getType(), home);
          part.push_front(load);
        }
        use.set(load);
      }
    }
  }
}

static void splitEntryPoint(Function &entry) {
  DenseSet<Value *> addresses = findAddresses(entry);
  SmallVector<Part, 0> parts(1);
  for (Instruction &instruction : entry.front()) {
    if (isPassed(&instruction) || addresses.contains(&instruction))
      continue;
    if (parts.back().size() == kPartSize)
      parts.emplace_back();
    parts.back().push_back(&instruction);
  }
  passThroughStack(parts);
  // The last part returns, and so stays.
  for (const Part &part : drop_end(parts))
    outlineSteps(SmallVector<Instruction *>(part.begin(), part.end()),
                 addresses);
  for (Instruction &instruction : make_early_inc_range(reverse(entry.front())))
    if (addresses.contains(&instruction) && instruction.use_empty())
      instruction.eraseFromParent();
}

void mlir::nnopt::splitEntryPoints(Module &module) {
  // The parts that join the list have internal linkage, like the loops.
  for (Function &function : module)
    if (function.hasExternalLinkage() && function.size() == 1)
      splitEntryPoint(function);
}

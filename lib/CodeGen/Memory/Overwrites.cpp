//===- Overwrites.cpp - Which writes may happen in place ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// One-Shot analysis compares each read of a buffer with each write, for each
// operand, which is cubic along a chain of in-place sums. Here the ops are
// visited once, in order, and a buffer only remembers its last reader. A view
// is never copied; a write is in place if no later op reads the buffer.
//
// A loop or branch counts as one write of each tensor that it carries. Inside
// it, that tensor is treated as a separate buffer, and the value that is
// yielded must be in that same buffer.
//
//===----------------------------------------------------------------------===//

#include "CodeGen/Memory/Overwrites.h"

#include "CodeGen/Memory/BufferLayout.h"
#include "Dialect/NN/Sizes/SizeAnalysis.h"
#include "nnopt/Dialect/RT/RTOps.h"

#include "mlir/Analysis/TopologicalSortUtils.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

#include <deque>

using namespace mlir;
using namespace mlir::bufferization;
using namespace mlir::nn;

namespace {
struct Buffer {
  /// Only this block's own ops may write it, since nested ones may repeat.
  Block *block;
  bool isWritable;
  /// The operand of its first write, if that needs no earlier contents.
  OpOperand *origin = nullptr;
  /// These two are ops of `block`. The reads may be nested in `lastReader`.
  Operation *lastWriter = nullptr;
  Operation *lastReader = nullptr;
  SmallVector<OpOperand *, 2> lastReads = {};
};

/// Where a tensor lies.
struct Place {
  Buffer *buffer = nullptr;
  bool isWhole = true;
};

class OverwriteAnalysis {
public:
  explicit OverwriteAnalysis(const AnalysisState &state) : state(state) {}

  LogicalResult visitFunction(func::FuncOp func);

  Overwrites found;

private:
  Place allocate(Block *block, bool isWritable = true) {
    return {&buffers.emplace_back(Buffer{block, isWritable})};
  }
  bool isWritable(Operation *owner, Value value) const {
    return cast<BufferizableOpInterface>(owner).isWritable(value, state);
  }
  void bind(Value tensor, Place place);
  bool canWriteInPlace(OpOperand &write, Operation *op) const;
  std::optional<Place> placeWrite(OpOperand &write);
  LogicalResult visitOps(Block &block);
  LogicalResult visitCarrying(Block &block, ValueRange carried,
                              ValueRange yielded);
  LogicalResult visitLoop(Operation *loop, MutableArrayRef<OpOperand> inits);
  LogicalResult visitBranch(scf::IfOp branch);
  LogicalResult visitPlainOp(Operation *op);
  void claimOutput(MaterializeInDestinationOp store, SizeAnalysis &sizes);
  void claimVariable(MaterializeInDestinationOp store, SizeAnalysis &sizes);

  const AnalysisState &state;
  std::deque<Buffer> buffers;
  DenseMap<Value, Place> places;
};
} // namespace

static bool isTensor(Value value) { return isa<TensorType>(value.getType()); }

/// Returns whether `op` can be analysed here, as far as it alone shows.
static bool isFollowed(Operation *op) {
  if (llvm::any_of(op->getRegions(), [](Region &region) {
        return !region.empty() && !region.hasOneBlock();
      }))
    return false;
  if (llvm::none_of(op->getOperands(), isTensor) &&
      llvm::none_of(op->getResults(), isTensor))
    return true;
  // A tiled loop would copy each tile, where One-Shot updates it in place.
  if (isa<tensor::InsertSliceOp>(op))
    return isa<func::FuncOp>(op->getParentOp()) || isScope(op->getBlock());
  if (op->hasTrait<OpTrait::IsTerminator>() &&
      !isa<func::FuncOp, scf::ForOp, scf::IfOp, scf::WhileOp>(
          op->getParentOp()))
    return false;
  if (auto view = dyn_cast<ToTensorOp>(op))
    return view.getRestrict() && !view.getWritable();
  return isa<BufferizableOpInterface>(op) &&
         !isa<CallOpInterface, ToBufferOp>(op);
}

void OverwriteAnalysis::bind(Value tensor, Place place) {
  places[tensor] = place;
  Buffer &buffer = *place.buffer;
  for (OpOperand &use : tensor.getUses()) {
    // Taking a view counts as a read of the buffer, on behalf of the ops that
    // later read the view.
    Operation *reader = buffer.block->findAncestorOpInBlock(*use.getOwner());
    if (!reader || (state.bufferizesToMemoryWrite(use) &&
                    !state.bufferizesToMemoryRead(use)))
      continue;
    if (!buffer.lastReader || buffer.lastReader->isBeforeInBlock(reader)) {
      buffer.lastReader = reader;
      buffer.lastReads.clear();
    }
    if (buffer.lastReader == reader)
      buffer.lastReads.push_back(&use);
  }
}

/// `op` is the owner of `write`, or the branch that carries its tensor.
bool OverwriteAnalysis::canWriteInPlace(OpOperand &write, Operation *op) const {
  const Buffer &buffer = *places.lookup(write.get()).buffer;
  if (!buffer.isWritable)
    return false;
  if (buffer.block != op->getBlock())
    return false;
  if (buffer.lastWriter == op)
    return false;
  if (buffer.lastReader != op)
    return !buffer.lastReader || buffer.lastReader->isBeforeInBlock(op);
  return llvm::all_of(buffer.lastReads, [&](OpOperand *read) {
    if (read->get() != write.get())
      return false;
    // The reads within a branch are checked when it is visited.
    if (read == &write || isa<scf::IfOp>(op))
      return true;
    return read->getOwner() == op &&
           cast<BufferizableOpInterface>(op).bufferizesToElementwiseAccess(
               state, {read, &write});
  });
}

/// Returns where `write` goes, or nothing if it may neither stay nor move.
std::optional<Place> OverwriteAnalysis::placeWrite(OpOperand &write) {
  Operation *op = write.getOwner();
  Value tensor = write.get();
  Place place = places.lookup(tensor);
  bool isEmpty = tensor.getDefiningOp<tensor::EmptyOp>();
  bool isPinned =
      cast<BufferizableOpInterface>(op).mustBufferizeInPlace(write, state);
  // Ops that happen to share an empty tensor have no reason to share a buffer.
  bool isShared = isEmpty && !tensor.hasOneUse();
  if (!isShared && canWriteInPlace(write, op)) {
    if (isEmpty)
      place.buffer->origin = &write;
  } else if (isPinned) {
    return std::nullopt;
  } else {
    place = allocate(op->getBlock());
    if (isEmpty || !state.bufferizesToMemoryRead(write)) {
      place.buffer->origin = &write;
      found.fresh.push_back(&write);
    } else {
      found.copied.push_back(&write);
    }
  }
  place.buffer->lastWriter = op;
  return place;
}

/// Fails unless each tensor of `yielded` lies where that of `carried` did.
LogicalResult OverwriteAnalysis::visitCarrying(Block &block, ValueRange carried,
                                               ValueRange yielded) {
  SmallVector<Buffer *> starts(std::max(carried.size(), yielded.size()));
  for (auto [tensor, start] : llvm::zip(carried, starts)) {
    if (tensor && isTensor(tensor)) {
      start = allocate(&block).buffer;
      bind(tensor, {start});
    }
  }
  return success(succeeded(visitOps(block)) &&
                 llvm::all_of(llvm::zip(yielded, starts), [&](auto pair) {
                   Place end = places.lookup(std::get<0>(pair));
                   return end.isWhole && end.buffer == std::get<1>(pair);
                 }));
}

LogicalResult OverwriteAnalysis::visitLoop(Operation *loop,
                                           MutableArrayRef<OpOperand> inits) {
  for (auto [number, init] : llvm::enumerate(inits)) {
    if (!isTensor(init.get()))
      continue;
    std::optional<Place> place = placeWrite(init);
    if (!place || number >= loop->getNumResults() ||
        !isTensor(loop->getResult(number)))
      return failure();
    bind(loop->getResult(number), *place);
  }
  if (auto counted = dyn_cast<scf::ForOp>(loop))
    return visitCarrying(*counted.getBody(), counted.getRegionIterArgs(),
                         counted.getYieldedValues());
  auto open = cast<scf::WhileOp>(loop);
  if (failed(visitCarrying(*open.getBeforeBody(), open.getBeforeArguments(),
                           open.getConditionOp().getArgs())))
    return failure();
  return visitCarrying(*open.getAfterBody(), open.getAfterArguments(),
                       open.getYieldOp().getResults());
}

/// Follows a branch that may update tensors, and else yields them as they are.
LogicalResult OverwriteAnalysis::visitBranch(scf::IfOp branch) {
  SmallVector<Value> carried(branch.getNumResults());
  for (OpResult result : branch.getResults()) {
    if (!isTensor(result))
      continue;
    OpOperand &kept =
        branch.elseYield()->getOpOperand(result.getResultNumber());
    Place place = places.lookup(kept.get());
    if (!place.buffer || !canWriteInPlace(kept, branch))
      return failure();
    place.buffer->lastWriter = branch;
    bind(result, place);
    carried[result.getResultNumber()] = kept.get();
  }
  for (Region &region : branch->getRegions())
    for (Block &block : region)
      if (failed(visitCarrying(block, carried, block.back().getOperands())))
        return failure();
  return success();
}

LogicalResult OverwriteAnalysis::visitPlainOp(Operation *op) {
  for (OpOperand &operand : op->getOpOperands()) {
    if (!isTensor(operand.get()) || op->hasTrait<OpTrait::IsTerminator>())
      continue;
    std::optional<Place> place = state.bufferizesToMemoryWrite(operand)
                                     ? placeWrite(operand)
                                     : places.lookup(operand.get());
    if (!place)
      return failure();
    for (AliasingValue alias : state.getAliasingValues(operand)) {
      // A result that may alias any of several tensors has no single buffer,
      // which this analysis cannot represent.
      if (!alias.isDefinite || !isa<OpResult>(alias.value) ||
          places.contains(alias.value))
        return failure();
      bind(alias.value,
           {place->buffer,
            place->isWhole && alias.relation == BufferRelation::Equivalent});
    }
  }
  for (Value result : op->getResults())
    if (isTensor(result) && !places.contains(result))
      bind(result, allocate(op->getBlock(), isWritable(op, result)));
  for (Region &region : op->getRegions())
    for (Block &block : region)
      if (llvm::any_of(block.getArguments(), isTensor) ||
          failed(visitOps(block)))
        return failure();
  return success();
}

LogicalResult OverwriteAnalysis::visitOps(Block &block) {
  auto visit = [&](Operation &op) {
    if (auto loop = dyn_cast<scf::ForOp>(op))
      return visitLoop(loop, loop.getInitsMutable());
    if (auto loop = dyn_cast<scf::WhileOp>(op))
      return visitLoop(loop, loop->getOpOperands());
    if (auto branch = dyn_cast<scf::IfOp>(op))
      return visitBranch(branch);
    return visitPlainOp(&op);
  };
  return success(
      llvm::all_of(block, [&](Operation &op) { return succeeded(visit(op)); }));
}

/// A stored tensor stays in its buffer to the end, so the output can be that
/// buffer from the start.
void OverwriteAnalysis::claimOutput(MaterializeInDestinationOp store,
                                    SizeAnalysis &sizes) {
  Place place = places.lookup(store.getSource());
  OpOperand *origin = place.buffer->origin;
  TensorType type = store.getSource().getType();
  if (!origin || !place.isWhole || !store.getRestrict() || !type.hasRank() ||
      origin->get().getType() != type ||
      !sizes.haveSameShape(origin->get(), store.getSource()))
    return;
  Operation *view = store.getDest().getDefiningOp();
  if (view && !view->isBeforeInBlock(origin->getOwner()))
    return;
  place.buffer->origin = nullptr;
  found.outputs.emplace_back(origin, store.getDest());
}

/// Moves the ops that compute `value` before `op`, if they only compute sizes
/// and ask for memory. Returns whether `value` is there by then.
static bool hoistBefore(Value value, Operation *op) {
  SetVector<Operation *> late;
  auto need = [&](Value needed) {
    Operation *producer = needed.getDefiningOp();
    if (producer && producer->getBlock() == op->getBlock() &&
        !producer->isBeforeInBlock(op))
      late.insert(producer);
  };
  need(value);
  for (size_t next = 0; next < late.size(); ++next) {
    Operation *producer = late[next];
    if (llvm::any_of(producer->getResults(), isTensor) ||
        (!isPure(producer) &&
         !isa<rt::AllocateOutputOp, rt::ReserveOp>(producer)))
      return false;
    llvm::for_each(producer->getOperands(), need);
  }
  for (Operation *producer : topologicalSort(late))
    producer->moveBefore(op);
  return true;
}

/// As above, for what a branch or an iteration passes on. Nothing reads that
/// memref before the block ends.
void OverwriteAnalysis::claimVariable(MaterializeInDestinationOp store,
                                      SizeAnalysis &sizes) {
  Place place = places.lookup(store.getSource());
  OpOperand *origin = place.buffer->origin;
  if (!origin || !place.isWhole || !store.getRestrict() ||
      place.buffer->block != store->getBlock())
    return;
  auto type = dyn_cast<RankedTensorType>(origin->get().getType());
  auto stored = dyn_cast<MemRefType>(store.getDest().getType());
  if (!type || !stored || !stored.getLayout().isIdentity() ||
      type.getElementType() != stored.getElementType() ||
      sizes.getNumElements(origin->get()) !=
          sizes.getNumElements(store.getDest()) ||
      !hoistBefore(store.getDest(), origin->getOwner()))
    return;
  OpBuilder builder(origin->getOwner());
  place.buffer->origin = nullptr;
  found.outputs.emplace_back(
      origin, reshapeBuffer(builder, store.getLoc(), store.getDest(),
                            getPlainBufferType(type),
                            sizes.getShape(origin->get()), sizes));
  found.needless.push_back(store);
}

LogicalResult OverwriteAnalysis::visitFunction(func::FuncOp func) {
  if (func.isExternal())
    return success();
  Block &body = func.front();
  for (Value argument : body.getArguments())
    if (isTensor(argument))
      bind(argument, allocate(&body, isWritable(func, argument)));
  if (failed(visitOps(body)))
    return failure();
  forEachScope(func, [&](Block &scope) {
    SizeAnalysis sizes(scope);
    for (MaterializeInDestinationOp store : getFinalStores(&scope.back())) {
      if (&scope == &body)
        claimOutput(store, sizes);
      else
        claimVariable(store, sizes);
    }
  });
  return success();
}

std::optional<Overwrites> nn::analyzeOverwrites(ModuleOp module,
                                                const AnalysisState &state) {
  WalkResult walked = module.walk([](Operation *op) {
    return isFollowed(op) ? WalkResult::advance() : WalkResult::interrupt();
  });
  if (walked.wasInterrupted())
    return std::nullopt;
  OverwriteAnalysis analysis(state);
  for (Operation &op : module.getOps()) {
    auto func = dyn_cast<func::FuncOp>(op);
    if (func ? failed(analysis.visitFunction(func))
             : op.getNumRegions() + op.getNumResults() > 0)
      return std::nullopt;
  }
  DenseSet<OpOperand *> claimed(llvm::from_range,
                                llvm::make_first_range(analysis.found.outputs));
  llvm::erase_if(analysis.found.fresh,
                 [&](OpOperand *write) { return claimed.contains(write); });
  return std::move(analysis.found);
}

SmallVector<MaterializeInDestinationOp>
nn::getFinalStores(Operation *terminator) {
  SmallVector<MaterializeInDestinationOp> stores;
  for (Operation *op = terminator->getPrevNode();
       op && op->getNumRegions() == 0 &&
       llvm::none_of(op->getResults(), isTensor);
       op = op->getPrevNode())
    if (auto store = dyn_cast<MaterializeInDestinationOp>(op))
      stores.push_back(store);
  std::reverse(stores.begin(), stores.end());
  return stores;
}

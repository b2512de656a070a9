//===- PlaceConcats.cpp - Concatenation without copies --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// One-shot bufferization does not see that writes to disjoint slices leave each
// other alone, so this works on buffers. Later concatenations go first, and so
// nested ones end up as slices of slices of one allocation.
//
//===----------------------------------------------------------------------===//

#include "CodeGen/Memory/BufferLayout.h"
#include "Dialect/DNNL/KernelParts.h"
#include "nnopt/CodeGen/Passes.h"
#include "nnopt/Dialect/DNNL/DNNLOps.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/PatternMatch.h"

namespace mlir::nn {
#define GEN_PASS_DEF_PLACECONCATSPASS
#include "nnopt/CodeGen/Passes.h.inc"
} // namespace mlir::nn

using namespace mlir;
using namespace mlir::nn;

static MemRefType getBufferType(Value buffer) {
  return cast<MemRefType>(buffer.getType());
}

/// Returns whether `op` joins the last dimension of plain f32 memrefs, and
/// their shapes are known at the start.
static bool joinsRows(Operation *op, nn::SizeAnalysis &sizes) {
  auto concat = dyn_cast<dnnl::ConcatOp>(op);
  if (!concat || concat->getNumResults() != 0 || concat.getAxis() != 1)
    return false;
  Value whole = concat.getOutputs().front();
  nn::SizeVector full = sizes.getShape(whole);
  auto views = cast<dnnl::PrimitiveOpInterface>(op).getViews();
  return getBufferType(whole).getElementType().isF32() && full.size() > 1 &&
         !nn::dependsOnData(full) &&
         llvm::all_of(llvm::zip(views, op->getOperands()), [&](auto pair) {
           auto [view, buffer] = pair;
           ArrayRef<int64_t> shape = getBufferType(buffer).getShape();
           return view.getOrder() == "ab" && !shape.empty() &&
                  llvm::equal(llvm::drop_end(sizes.getShape(buffer)),
                              llvm::drop_end(full)) &&
                  ShapedType::isStatic(shape.back()) &&
                  view.getDims().back() == shape.back();
         });
}

static bool isWritten(OpOperand &use) {
  auto op = cast<DestinationStyleOpInterface>(use.getOwner());
  return op.isDpsInit(&use);
}

namespace {
class Placer {
public:
  explicit Placer(Block &body)
      : sizes(*nn::getScope(&body)), rewriter(body.getParentOp(), &sizes) {
    for (auto [time, op] : llvm::enumerate(body)) {
      times[&op] = time;
      if (joinsRows(&op, sizes))
        rowConcats.insert(&op);
    }
  }

  void place(dnnl::ConcatOp concat);

private:
  bool holdsOnly(dnnl::ConcatOp concat) const;
  bool canMove(Value piece, dnnl::ConcatOp concat) const;
  void moveToStart(memref::AllocOp alloc);
  Value createSlice(Value whole, int64_t begin, int64_t size);
  void createCopy(Location loc, Value from, Value to);

  nn::SizeAnalysis sizes;
  IRRewriter rewriter;
  DenseMap<Operation *, size_t> times;
  /// The ops that join rows and are still there.
  DenseSet<Operation *> rowConcats;
  /// The slices that stand for allocations.
  DenseSet<Value> moved;
};
} // namespace

/// Returns whether the result's buffer holds nothing else at any time, so that
/// a piece can be written earlier, and read later.
bool Placer::holdsOnly(dnnl::ConcatOp concat) const {
  Value whole = concat.getOutputs().front();
  if ((!whole.getDefiningOp<memref::AllocOp>() && !moved.contains(whole)) ||
      whole.getParentBlock() != concat->getBlock())
    return false;
  SmallVector<Value> aliases = {whole};
  while (!aliases.empty()) {
    Value alias = aliases.pop_back_val();
    for (Operation *user : alias.getUsers()) {
      if (isa<ViewLikeOpInterface>(user))
        llvm::append_range(aliases, user->getResults());
      else if (user != concat && (!isa<MemoryEffectOpInterface>(user) ||
                                  hasEffect<MemoryEffects::Write>(user, alias)))
        return false;
    }
  }
  return true;
}

bool Placer::canMove(Value piece, dnnl::ConcatOp concat) const {
  if (!piece.getDefiningOp<memref::AllocOp>() ||
      llvm::count(piece.getUsers(), concat.getOperation()) != 1)
    return false;
  return llvm::all_of(piece.getUses(), [&](OpOperand &use) {
    Operation *user = use.getOwner();
    if (user->getBlock() != concat->getBlock())
      return false;
    bool isLater = times.lookup(user) > times.lookup(concat);
    // Concatenations are placed last to first, so an earlier one can still
    // adapt to this slice, but a later one cannot.
    if (rowConcats.contains(user))
      return !isLater;
    return takesSlice(use) && !(isLater && isWritten(use));
  });
}

void Placer::moveToStart(memref::AllocOp alloc) {
  Block *block = alloc->getBlock();
  alloc.getDynamicSizesMutable().assign(nn::getDynamicSizes(
      rewriter, alloc.getLoc(), alloc.getType(), sizes.getShape(alloc), sizes));
  rewriter.setInsertionPointToStart(block);
  if (block->isEntryBlock() && !alloc.getType().hasStaticShape())
    sizes.enterPrologue(rewriter);
  rewriter.moveOpBefore(alloc, block, rewriter.getInsertionPoint());
}

Value Placer::createSlice(Value whole, int64_t begin, int64_t size) {
  nn::SizeVector shape = sizes.getShape(whole);
  nn::SizeVector offsets(shape.size(), 0), steps(shape.size(), 1);
  offsets.back() = begin;
  shape.back() = size;
  rewriter.setInsertionPointAfterValue(whole);
  auto get = [&](ArrayRef<nn::Size> list) {
    return sizes.getMixed(rewriter, whole.getLoc(), list);
  };
  return memref::SubViewOp::create(rewriter, whole.getLoc(), whole,
                                   get(offsets), get(shape), get(steps));
}

void Placer::createCopy(Location loc, Value from, Value to) {
  nn::SizeVector shape = sizes.getShape(from);
  int64_t columns = shape.pop_back_val().getStatic();
  nn::Size count = nn::Size::product(shape);
  dnnl::Number rows(count.isStatic() ? Value()
                                     : sizes.materialize(rewriter, loc, count),
                    sizes.getTypical(count));
  dnnl::KernelParts parts;
  parts.inputs.push_back({from, "src", {1, columns, rows, 1}, "acdb"});
  parts.outputs.push_back({to, "dst", {1, columns, rows, 1}, "acdb"});
  parts.create(rewriter, loc, native::MapOp::getOperationName());
}

void Placer::place(dnnl::ConcatOp concat) {
  if (!rowConcats.contains(concat))
    return;
  bool isExclusive = holdsOnly(concat);
  auto isMovable = [&](Value piece) {
    return isExclusive && canMove(piece, concat);
  };
  // oneDNN copies in one pass, but takes no slices.
  if (llvm::none_of(concat.getInputs(), isMovable) &&
      llvm::none_of(concat->getOperands(),
                    [&](Value buffer) { return moved.contains(buffer); }))
    return;

  Value whole = concat.getOutputs().front();
  if (auto alloc = whole.getDefiningOp<memref::AllocOp>())
    moveToStart(alloc);
  int64_t begin = 0;
  for (Value piece : llvm::to_vector(concat.getInputs())) {
    int64_t size = getBufferType(piece).getShape().back();
    Value slice = createSlice(whole, begin, size);
    begin += size;
    if (isMovable(piece)) {
      rewriter.replaceOp(piece.getDefiningOp(), slice);
      moved.insert(slice);
    } else {
      rewriter.setInsertionPoint(concat);
      createCopy(concat.getLoc(), piece, slice);
    }
  }
  rowConcats.erase(concat);
  rewriter.eraseOp(concat);
}

namespace {
struct PlaceConcats : nn::impl::PlaceConcatsPassBase<PlaceConcats> {
  void runOnOperation() override {
    nn::forEachScope(getOperation(), [](Block &scope) {
      for (Block &block : *scope.getParent()) {
        Placer placer(block);
        auto concats = llvm::to_vector(block.getOps<dnnl::ConcatOp>());
        for (dnnl::ConcatOp concat : llvm::reverse(concats))
          placer.place(concat);
      }
    });
  }
};
} // namespace

//===- Slots.cpp - Memory for buffers of dynamic shape --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "CodeGen/Memory/Slots.h"

#include "CodeGen/Memory/BufferLayout.h"
#include "nnopt/Dialect/RT/RTOps.h"

#include "mlir/Interfaces/DataLayoutInterfaces.h"
#include "llvm/ADT/MapVector.h"

using namespace mlir;
using namespace mlir::nn;

int64_t nn::getElementPitch(MemRefType type) {
  // LLVM gives an i48 eight bytes.
  return static_cast<int64_t>(
      llvm::PowerOf2Ceil(DataLayout().getTypeSize(type.getElementType())));
}

namespace {
struct Tenant {
  Lifetime life;
  SizeVector shape;
  Size bytes;
  int64_t typicalBytes;
};

struct Slot {
  /// Moves `tenant` in, unless another is there at the time.
  bool admit(const Tenant &tenant) {
    auto next = tenants.lower_bound(tenant.life.first);
    if (dependsOnData(tenant.shape) != isLate ||
        (next != tenants.end() && next->second->life.first <= tenant.life.last))
      return false;
    tenants.emplace(tenant.life.last, &tenant);
    return true;
  }

  /// Whether the sizes depend on data, so that each tenant must make its own
  /// room when its time comes.
  bool isLate;
  /// By their last use.
  std::map<int64_t, const Tenant *> tenants = {};
};
} // namespace

static Value reserve(OpBuilder &builder, size_t slot, const Tenant &tenant,
                     SizeAnalysis &sizes) {
  memref::AllocOp alloc = tenant.life.alloc;
  return rt::ReserveOp::create(
      builder, alloc.getLoc(),
      MemRefType::get(ShapedType::kDynamic, builder.getI8Type()), slot,
      /*shift=*/Value(), alloc.getType(),
      getDynamicSizes(builder, alloc.getLoc(), alloc.getType(), tenant.shape,
                      sizes));
}

/// Makes room for all of `slot`'s tenants at once, and returns its bytes.
static Value reserveEarly(OpBuilder &builder, size_t number, const Slot &slot,
                          SizeAnalysis &sizes) {
  SmallVector<const Tenant *> largest;
  for (const Tenant *tenant : llvm::make_second_range(slot.tenants)) {
    auto holds = [](const Tenant *outer, const Tenant *inner) {
      return inner->bytes.isAtMost(outer->bytes);
    };
    if (llvm::any_of(largest, [&](auto other) { return holds(other, tenant); }))
      continue;
    llvm::erase_if(largest, [&](auto other) { return holds(tenant, other); });
    largest.push_back(tenant);
  }
  Value bytes;
  for (const Tenant *tenant : largest)
    bytes = reserve(builder, number, *tenant, sizes);
  return bytes;
}

/// Renumbers the pairs of slots that hold what branches and loops pass on, so
/// that those of different times are the same. Returns how many slots remain.
static size_t shareVariables(func::FuncOp func, const Timeline &timeline) {
  llvm::MapVector<uint64_t, SmallVector<rt::ReserveOp>> variables;
  func.walk([&](rt::ReserveOp op) { variables[op.getSlot()].push_back(op); });
  // The time until which each pair is taken.
  SmallVector<int64_t> ends;
  for (ArrayRef<rt::ReserveOp> ops : llvm::make_second_range(variables)) {
    Block *home = ops.front()->getBlock();
    for (rt::ReserveOp op : ops)
      while (!home->findAncestorOpInBlock(*op))
        home = home->getParentOp()->getBlock();
    Span life;
    for (rt::ReserveOp op : ops) {
      life.include(timeline.getNeed(op, home));
      for (Operation *user : timeline.findUsers(op))
        life.include(timeline.getNeed(user, home));
    }
    int64_t *end =
        llvm::find_if(ends, [&](int64_t time) { return time < life.first; });
    if (end == ends.end())
      end = &ends.emplace_back();
    *end = life.last;
    for (rt::ReserveOp op : ops)
      op.setSlot(2 * (end - ends.begin()));
  }
  return 2 * ends.size();
}

/// An allocation, and the bytes of the slot that it has been given.
using Placement = std::pair<memref::AllocOp, Value>;

/// Gives the `buffers` of `scope` the slots from `firstSlot` on. Returns how
/// many they take.
static size_t placeScope(Block &scope, ArrayRef<Lifetime> buffers,
                         size_t firstSlot, const Timeline &timeline,
                         SmallVectorImpl<Placement> &placed) {
  SizeAnalysis sizes(scope);
  SmallVector<Tenant, 0> tenants;
  for (Lifetime life : buffers) {
    SizeVector shape = sizes.getShape(life.alloc);
    // Making room may move what the slot holds.
    if (dependsOnData(shape) || life.isEmpty())
      life.include(timeline.getSpan(life.alloc));
    Size bytes = Size::product(shape) * getElementPitch(life.alloc.getType());
    tenants.push_back({life, shape, bytes, sizes.getTypical(bytes)});
  }

  // Going from the largest down makes buffers of like sizes share a slot.
  llvm::stable_sort(tenants, [](const Tenant &a, const Tenant &b) {
    return a.typicalBytes > b.typicalBytes;
  });
  SmallVector<Slot, 0> slots;
  for (const Tenant &tenant : tenants)
    if (llvm::none_of(slots, [&](Slot &slot) { return slot.admit(tenant); }))
      slots.emplace_back(Slot{dependsOnData(tenant.shape)}).admit(tenant);

  OpBuilder builder(scope.getParentOp());
  for (auto [position, slot] : llvm::enumerate(slots)) {
    size_t number = firstSlot + position;
    sizes.enterPrologue(builder);
    Value bytes =
        slot.isLate ? Value() : reserveEarly(builder, number, slot, sizes);
    for (const Tenant *tenant : llvm::make_second_range(slot.tenants)) {
      builder.setInsertionPoint(tenant->life.alloc);
      placed.emplace_back(tenant->life.alloc,
                          bytes ? bytes
                                : reserve(builder, number, *tenant, sizes));
    }
  }
  return slots.size();
}

void nn::placeInSlots(func::FuncOp func, ArrayRef<Lifetime> buffers,
                      const Timeline &timeline) {
  DenseMap<Block *, SmallVector<Lifetime, 0>> byScope;
  for (const Lifetime &life : buffers)
    byScope[life.alloc->getBlock()].push_back(life);
  // A scope must not move the slots of those around it, but it may reuse those
  // of its siblings.
  DenseMap<Block *, size_t> slotsTaken;
  slotsTaken[func->getBlock()] = shareVariables(func, timeline);
  SmallVector<Placement> placed;
  forEachScope(func, [&](Block &scope) {
    size_t first = slotsTaken.lookup(scope.getParentOp()->getBlock());
    slotsTaken[&scope] =
        first + placeScope(scope, byScope[&scope], first, timeline, placed);
  });

  // The analyses refer to the allocations, so they all go at the end.
  for (auto [alloc, bytes] : placed) {
    IRRewriter rewriter(alloc);
    Value zero = arith::ConstantOp::create(rewriter, alloc.getLoc(),
                                           rewriter.getIndexAttr(0));
    rewriter.replaceOpWithNewOp<memref::ViewOp>(alloc, alloc.getType(), bytes,
                                                zero, alloc.getDynamicSizes());
  }
}

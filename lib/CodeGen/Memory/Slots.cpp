//===- Slots.cpp - Memory for buffers of dynamic shape --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "CodeGen/Memory/Slots.h"

#include "CodeGen/Memory/BufferLayout.h"
#include "nnopt/Dialect/RT/RTOps.h"

#include "mlir/Interfaces/DataLayoutInterfaces.h"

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
    auto next = tenants.lower_bound(tenant.life.firstUse);
    if (dependsOnData(tenant.shape) != isLate ||
        (next != tenants.end() &&
         next->second->life.firstUse <= tenant.life.lastUse))
      return false;
    tenants.emplace(tenant.life.lastUse, &tenant);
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
      alloc.getType(),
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

void nn::placeInSlots(func::FuncOp func, ArrayRef<Lifetime> buffers) {
  if (buffers.empty())
    return;
  SizeAnalysis sizes(func);
  SmallVector<Tenant, 0> tenants;
  for (Lifetime life : buffers) {
    SizeVector shape = sizes.getShape(life.alloc);
    // Making room may move what the slot holds.
    if (dependsOnData(shape) || life.firstUse > life.lastUse) {
      life.firstUse = life.creation;
      life.lastUse = std::max(life.lastUse, life.creation);
    }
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

  // The analysis refers to the allocations, so they all go at the end.
  OpBuilder builder(func);
  SmallVector<std::pair<memref::AllocOp, Value>> placed;
  for (auto [number, slot] : llvm::enumerate(slots)) {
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
  for (auto [alloc, bytes] : placed) {
    IRRewriter rewriter(alloc);
    Value zero = arith::ConstantOp::create(rewriter, alloc.getLoc(),
                                           rewriter.getIndexAttr(0));
    rewriter.replaceOpWithNewOp<memref::ViewOp>(alloc, alloc.getType(), bytes,
                                                zero, alloc.getDynamicSizes());
  }
}

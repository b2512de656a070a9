//===- PlanMemory.cpp - Places allocations in one arena -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A buffer lives from the first to the last op that touches it or a view of
// it. The largest buffers are placed first, each at the lowest offset that is
// free throughout its life.
//
//===----------------------------------------------------------------------===//

#include "CodeGen/Memory/Occupancy.h"
#include "CodeGen/Memory/Slots.h"
#include "Dialect/NN/Sizes/Scopes.h"
#include "nnopt/CodeGen/Passes.h"
#include "nnopt/Transforms/ArgumentRoles.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Interfaces/ViewLikeInterface.h"

namespace mlir::nn {
#define GEN_PASS_DEF_PLANMEMORYPASS
#include "nnopt/CodeGen/Passes.h.inc"
} // namespace mlir::nn

using namespace mlir;
using namespace mlir::nn;

/// A cache line, and the widest vector.
static constexpr int64_t kAlignment = 64;

namespace {
struct Allocation : Lifetime {
  int64_t bytes;
  int64_t offset = 0;
};
} // namespace

static LogicalResult collectBuffers(func::FuncOp func, const Timeline &timeline,
                                    SmallVectorImpl<Lifetime> &buffers) {
  SmallVector<memref::AllocOp> allocs;
  func.walk([&](memref::AllocOp alloc) { allocs.push_back(alloc); });
  for (memref::AllocOp alloc : allocs) {
    MemRefType type = alloc.getType();
    auto refuse = [&](StringRef reason) {
      return emitError(alloc.getLoc())
             << "cannot plan a " << type << " that " << reason;
    };
    if (!type.getLayout().isIdentity() || type.getMemorySpace())
      return refuse("has a layout or a memory space");
    Block *home = alloc->getBlock();
    SmallVector<Operation *> users = timeline.findUsers(alloc);
    if (llvm::any_of(users, llvm::IsaPred<func::ReturnOp, memref::DeallocOp>))
      return refuse("is returned or freed");
    if (!isScope(home) || !func.getBody().hasOneBlock() ||
        llvm::is_contained(users, &home->back()))
      return refuse("is allocated under control flow");
    Lifetime &buffer = buffers.emplace_back(Lifetime{{}, alloc});
    for (Operation *user : users)
      buffer.include(timeline.getNeed(user, home));
  }
  return success();
}

/// Sets each buffer's offset, and returns the size of the arena.
static int64_t assignOffsets(MutableArrayRef<Allocation> buffers) {
  auto order = llvm::to_vector(llvm::make_pointer_range(buffers));
  llvm::stable_sort(order, [](const Allocation *a, const Allocation *b) {
    return std::pair(-a->bytes, a->first) < std::pair(-b->bytes, b->first);
  });
  int64_t lastTime = 0;
  for (const Allocation &buffer : buffers)
    lastTime = std::max(lastTime, buffer.last);

  Occupancy occupancy(lastTime + 1);
  int64_t arenaBytes = 0;
  for (Allocation *buffer : order) {
    // One that nothing touches can lie anywhere.
    if (!buffer->isEmpty())
      buffer->offset =
          occupancy.take(buffer->bytes, buffer->first, buffer->last);
    arenaBytes = std::max(arenaBytes, buffer->offset + buffer->bytes);
  }
  return arenaBytes;
}

namespace {
struct PlanMemory : nn::impl::PlanMemoryPassBase<PlanMemory> {
  void runOnOperation() override {
    func::FuncOp func = getOperation();
    if (!func.isPublic())
      return;
    SmallVector<Lifetime, 0> lives, dynamic;
    Timeline timeline(func);
    if (failed(collectBuffers(func, timeline, lives)))
      return signalPassFailure();
    SmallVector<Allocation, 0> buffers;
    for (Lifetime &life : lives) {
      MemRefType type = life.alloc.getType();
      if (type.hasStaticShape())
        buffers.push_back(
            {life,
             static_cast<int64_t>(llvm::alignTo(
                 type.getNumElements() * getElementPitch(type), kAlignment))});
      else
        dynamic.push_back(life);
    }
    placeInSlots(func, dynamic, timeline);

    IRRewriter rewriter(func);
    if (failed(func.insertArgument(
            func.getNumArguments(),
            MemRefType::get({assignOffsets(buffers)}, rewriter.getI8Type()),
            rewriter.getDictionaryAttr(
                rewriter.getNamedAttr(kArenaAttrName, rewriter.getUnitAttr())),
            func.getLoc())))
      return signalPassFailure();
    for (Allocation &buffer : buffers) {
      rewriter.setInsertionPoint(buffer.alloc);
      Value offset =
          arith::ConstantOp::create(rewriter, buffer.alloc.getLoc(),
                                    rewriter.getIndexAttr(buffer.offset));
      rewriter.replaceOpWithNewOp<memref::ViewOp>(
          buffer.alloc, buffer.alloc.getType(), func.getArguments().back(),
          offset, ValueRange());
    }
  }
};
} // namespace

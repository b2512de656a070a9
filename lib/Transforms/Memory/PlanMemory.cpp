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

#include "nnopt/Transforms/ArgumentRoles.h"
#include "nnopt/Transforms/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Bufferization/Transforms/BufferViewFlowAnalysis.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Interfaces/DataLayoutInterfaces.h"
#include "mlir/Interfaces/ViewLikeInterface.h"

namespace mlir::nn {
#define GEN_PASS_DEF_PLANMEMORYPASS
#include "nnopt/Transforms/Passes.h.inc"
} // namespace mlir::nn

using namespace mlir;
using namespace mlir::nn;

/// A cache line, and the widest vector.
static constexpr int64_t kAlignment = 64;

namespace {
struct Buffer {
  memref::AllocOp alloc;
  int64_t bytes;
  int64_t firstUse = INT64_MAX;
  int64_t lastUse = 0;
  std::optional<int64_t> offset = std::nullopt;
  SmallVector<const Buffer *> liveTogether = {};
};
} // namespace

static LogicalResult collectBuffers(func::FuncOp func,
                                    SmallVectorImpl<Buffer> &buffers) {
  Block &body = func.front();
  DenseMap<Operation *, int64_t> times;
  for (auto [time, op] : llvm::enumerate(body))
    times[&op] = static_cast<int64_t>(time);
  SmallVector<memref::AllocOp> allocs;
  func.walk([&](memref::AllocOp alloc) { allocs.push_back(alloc); });

  BufferViewFlowAnalysis aliases(func);
  DataLayout dataLayout = DataLayout::closest(func);
  for (memref::AllocOp alloc : allocs) {
    MemRefType type = alloc.getType();
    auto refuse = [&](StringRef reason) {
      return emitError(alloc.getLoc())
             << "cannot plan a " << type << " that " << reason;
    };
    if (!type.hasStaticShape() || !type.getLayout().isIdentity() ||
        type.getMemorySpace())
      return refuse("is not static and plain");
    if (alloc->getBlock() != &body || !func.getBody().hasOneBlock())
      return refuse("is allocated under control flow");

    uint64_t bytes =
        type.getNumElements() * dataLayout.getTypeSize(type.getElementType());
    Buffer &buffer = buffers.emplace_back(
        Buffer{alloc, static_cast<int64_t>(llvm::alignTo(bytes, kAlignment))});
    for (Value alias : aliases.resolve(alloc)) {
      for (Operation *user : alias.getUsers()) {
        if (isa<func::ReturnOp, memref::DeallocOp>(user))
          return refuse("is returned or freed");
        // Making a view touches no data.
        if (isa<ViewLikeOpInterface>(user))
          continue;
        int64_t time = times.lookup(body.findAncestorOpInBlock(*user));
        buffer.firstUse = std::min(buffer.firstUse, time);
        buffer.lastUse = std::max(buffer.lastUse, time);
      }
    }
  }
  return success();
}

/// Sets each buffer's offset, and returns the size of the arena.
static int64_t assignOffsets(MutableArrayRef<Buffer> buffers) {
  auto order = llvm::to_vector(llvm::make_pointer_range(buffers));
  llvm::stable_sort(order, [](const Buffer *a, const Buffer *b) {
    return a->firstUse < b->firstUse;
  });
  SmallVector<Buffer *> live;
  for (Buffer *buffer : order) {
    llvm::erase_if(
        live, [&](Buffer *other) { return other->lastUse < buffer->firstUse; });
    for (Buffer *other : live) {
      other->liveTogether.push_back(buffer);
      buffer->liveTogether.push_back(other);
    }
    live.push_back(buffer);
  }

  llvm::stable_sort(order, [](const Buffer *a, const Buffer *b) {
    return a->bytes > b->bytes;
  });
  int64_t arenaBytes = 0;
  for (Buffer *buffer : order) {
    SmallVector<std::pair<int64_t, int64_t>> taken;
    for (const Buffer *other : buffer->liveTogether)
      if (other->offset)
        taken.emplace_back(*other->offset, *other->offset + other->bytes);
    llvm::sort(taken);
    int64_t offset = 0;
    for (auto [begin, end] : taken)
      if (begin < offset + buffer->bytes)
        offset = std::max(offset, end);
    buffer->offset = offset;
    arenaBytes = std::max(arenaBytes, offset + buffer->bytes);
  }
  return arenaBytes;
}

namespace {
struct PlanMemory : nn::impl::PlanMemoryPassBase<PlanMemory> {
  void runOnOperation() override {
    func::FuncOp func = getOperation();
    if (!func.isPublic())
      return;
    SmallVector<Buffer, 0> buffers;
    if (failed(collectBuffers(func, buffers)))
      return signalPassFailure();

    IRRewriter rewriter(func);
    if (failed(func.insertArgument(
            func.getNumArguments(),
            MemRefType::get({assignOffsets(buffers)}, rewriter.getI8Type()),
            rewriter.getDictionaryAttr(
                rewriter.getNamedAttr(kArenaAttrName, rewriter.getUnitAttr())),
            func.getLoc())))
      return signalPassFailure();
    for (Buffer &buffer : buffers) {
      rewriter.setInsertionPoint(buffer.alloc);
      Value offset = arith::ConstantOp::create(
          rewriter, buffer.alloc.getLoc(),
          rewriter.getIndexAttr(buffer.offset.value_or(0)));
      rewriter.replaceOpWithNewOp<memref::ViewOp>(
          buffer.alloc, buffer.alloc.getType(), func.getArguments().back(),
          offset, ValueRange());
    }
  }
};
} // namespace

//===- Addresses.cpp - Memrefs from addresses -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "CodeGen/ABI/Addresses.h"

#include "Conversion/ParallelToRuntime/Captures.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/Iterators.h"

using namespace mlir;

void nn::eraseDeadOps(Block &block) {
  block.walk<WalkOrder::PostOrder, ReverseIterator>([](Operation *op) {
    if (op->getNumRegions() == 0 && isOpTriviallyDead(op))
      op->erase();
  });
}

/// Gives `address` directly to each use that only needs `buffer`'s address.
/// Most uses are of that kind, and building a memref descriptor takes many ops.
static void forwardAddress(Value buffer, Value address) {
  for (Operation *extract : llvm::make_early_inc_range(buffer.getUsers())) {
    if (!isa<memref::ExtractAlignedPointerAsIndexOp>(extract) ||
        !extract->hasOneUse())
      continue;
    auto cast = dyn_cast<arith::IndexCastOp>(*extract->user_begin());
    if (!cast || !cast->hasOneUse())
      continue;
    if (auto pointer = dyn_cast<LLVM::IntToPtrOp>(*cast->user_begin())) {
      pointer.replaceAllUsesWith(address);
      pointer.erase();
      cast.erase();
      extract->erase();
    }
  }
}

void nn::replaceWithAddress(ImplicitLocOpBuilder &builder,
                            const LLVMTypeConverter &converter, Value buffer,
                            Value address,
                            function_ref<Value(int64_t)> getSize) {
  forwardAddress(buffer, address);
  auto type = cast<MemRefType>(buffer.getType());
  // An input's sizes are asked for far more often than its descriptor.
  for (Operation *user : llvm::make_early_inc_range(buffer.getUsers())) {
    auto query = dyn_cast<memref::DimOp>(user);
    std::optional<int64_t> dim =
        query ? query.getConstantIndex() : std::nullopt;
    if (!dim || *dim < 0 || *dim >= type.getRank() || !type.isDynamicDim(*dim))
      continue;
    query.replaceAllUsesWith(
        arith::IndexCastOp::create(builder, query.getType(), getSize(*dim))
            .getResult());
    query.erase();
  }
  if (!buffer.use_empty())
    buffer.replaceAllUsesWith(
        createBufferAt(builder, converter, type, address, getSize));
}

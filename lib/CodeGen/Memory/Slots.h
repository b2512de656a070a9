//===- Slots.h - Memory for buffers of dynamic shape ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_CODEGEN_MEMORY_SLOTS_H
#define NNOPT_LIB_CODEGEN_MEMORY_SLOTS_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace mlir::nn {

/// A buffer's life, from the first to the last of its function's ops that need
/// it.
struct Lifetime {
  memref::AllocOp alloc;
  int64_t firstUse = INT64_MAX;
  int64_t lastUse = 0;
  /// When `alloc` itself runs.
  int64_t creation = 0;
};

/// Replaces each of `buffers` with a view of a slot, which it shares with
/// others that live at other times.
void placeInSlots(func::FuncOp func, ArrayRef<Lifetime> buffers);

/// Returns the bytes from one element of `type` to the next.
int64_t getElementPitch(MemRefType type);

} // namespace mlir::nn

#endif // NNOPT_LIB_CODEGEN_MEMORY_SLOTS_H

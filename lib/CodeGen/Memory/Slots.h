//===- Slots.h - Memory for buffers of dynamic shape ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_CODEGEN_MEMORY_SLOTS_H
#define NNOPT_LIB_CODEGEN_MEMORY_SLOTS_H

#include "CodeGen/Memory/Timeline.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace mlir::nn {

/// A buffer, and the time during which it is needed.
struct Lifetime : Span {
  memref::AllocOp alloc;
};

/// Replaces each of `buffers` with a view of a slot, which it shares with
/// others that live at other times. The slots that `func` reserves already are
/// shared in the same way.
void placeInSlots(func::FuncOp func, ArrayRef<Lifetime> buffers,
                  const Timeline &timeline);

/// Returns the bytes from one element of `type` to the next.
int64_t getElementPitch(MemRefType type);

} // namespace mlir::nn

#endif // NNOPT_LIB_CODEGEN_MEMORY_SLOTS_H

//===- Captures.h - What an outlined loop is given ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_CONVERSION_PARALLELTORUNTIME_CAPTURES_H
#define NNOPT_LIB_CONVERSION_PARALLELTORUNTIME_CAPTURES_H

#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/ImplicitLocOpBuilder.h"

namespace mlir {
class LLVMTypeConverter;
} // namespace mlir

namespace mlir::nn {

/// A value from outside a loop, and the LLVM value that stands for it in a
/// call.
struct Capture {
  /// Builds the argument, in the caller.
  Value pack(ImplicitLocOpBuilder &builder) const;
  /// Builds what replaces `value`, in the callee.
  Value unpack(ImplicitLocOpBuilder &builder,
               const LLVMTypeConverter &converter, Value argument) const;

  Value value;
  /// Null if LLVM has no type for the value.
  Type argumentType;
  /// Set for a memref that travels as the address of its first element.
  MemRefType addressed = {};
  /// No other capture writes this memory, or reads what this one writes.
  bool isNoAlias = false;
};

/// Returns how to pass `values`, which `loop` uses.
SmallVector<Capture> getCaptures(ArrayRef<Value> values, Operation *loop,
                                 const LLVMTypeConverter &converter);

/// Returns a memref of `type`, which has the offset 0, for the memory at
/// `address`. One of dynamic shape must have the identity layout, and `getSize`
/// builds each dynamic size as an i64.
Value createBufferAt(ImplicitLocOpBuilder &builder,
                     const LLVMTypeConverter &converter, MemRefType type,
                     Value address, function_ref<Value(int64_t)> getSize);

Value castValue(ImplicitLocOpBuilder &builder, Value value, Type type);

} // namespace mlir::nn

#endif // NNOPT_LIB_CONVERSION_PARALLELTORUNTIME_CAPTURES_H

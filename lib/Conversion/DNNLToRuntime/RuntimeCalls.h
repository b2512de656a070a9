//===- RuntimeCalls.h - Calls into the runtime's C ABI --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_CONVERSION_DNNLTORUNTIME_RUNTIMECALLS_H
#define NNOPT_LIB_CONVERSION_DNNLTORUNTIME_RUNTIMECALLS_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/ImplicitLocOpBuilder.h"
#include "mlir/IR/SymbolTable.h"

namespace mlir::nn {

/// Calls a function of Runtime.h, and declares it if need be.
func::CallOp callRuntime(ImplicitLocOpBuilder &builder, SymbolTable &symbols,
                         StringRef name, ValueRange arguments,
                         TypeRange results = {});

Value createI64(ImplicitLocOpBuilder &builder, int64_t value);

/// Allocates `count` values of `type` at the start of `func`, and so only once.
Value createStackSlot(func::FuncOp func, Type type, int64_t count = 1);

/// Returns the address of a memref's first element, or null for no memref.
Value getAddress(ImplicitLocOpBuilder &builder, Value buffer);

/// Returns whether `func`'s first argument is the runtime's context.
bool hasContext(func::FuncOp func);
Value getOrAddContext(func::FuncOp func);

/// Returns the names of the source nodes of `op` and of the ops inside it, or
/// else its line.
SmallVector<Attribute> getNodeNames(Operation *op);

/// Returns the address of a C string that names `op`'s nodes, and then says
/// `text`.
Value createMessage(ImplicitLocOpBuilder &builder, SymbolTable &symbols,
                    Operation *op, StringRef text);

} // namespace mlir::nn

#endif // NNOPT_LIB_CONVERSION_DNNLTORUNTIME_RUNTIMECALLS_H

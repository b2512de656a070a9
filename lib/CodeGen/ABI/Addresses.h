//===- Addresses.h - Memrefs from addresses -------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_CODEGEN_ABI_ADDRESSES_H
#define NNOPT_LIB_CODEGEN_ABI_ADDRESSES_H

#include "mlir/Conversion/LLVMCommon/TypeConverter.h"
#include "mlir/IR/ImplicitLocOpBuilder.h"

namespace mlir::nn {

/// Erases the ops whose results nothing uses, such as views that only gave an
/// address.
void eraseDeadOps(Block &block);

/// Has the users of `buffer`, which has the identity layout, use the memory at
/// `address`. `getSize` builds a dynamic dimension's size as an i64.
void replaceWithAddress(ImplicitLocOpBuilder &builder,
                        const LLVMTypeConverter &converter, Value buffer,
                        Value address, function_ref<Value(int64_t)> getSize);

} // namespace mlir::nn

#endif // NNOPT_LIB_CODEGEN_ABI_ADDRESSES_H

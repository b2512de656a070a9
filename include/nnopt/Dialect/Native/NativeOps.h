//===- NativeOps.h - The native dialect -----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_DIALECT_NATIVE_NATIVEOPS_H
#define NNOPT_DIALECT_NATIVE_NATIVEOPS_H

#include "nnopt/Dialect/DNNL/DNNLBase.h"

#include "nnopt/Dialect/Native/NativeDialect.h.inc"

#define GET_OP_CLASSES
#include "nnopt/Dialect/Native/NativeOps.h.inc"

namespace mlir::native {
/// Replaces each `dnnl.native_NAME` under `root`, as the generic form and
/// bytecode may have it, by `native.NAME`.
void replaceFormerOps(Operation *root);
} // namespace mlir::native

#endif // NNOPT_DIALECT_NATIVE_NATIVEOPS_H

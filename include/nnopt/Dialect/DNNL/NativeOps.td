//===- NativeOps.td - The native dialect, at its released path ------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_DIALECT_DNNL_NATIVEOPS_TD
#define NNOPT_DIALECT_DNNL_NATIVEOPS_TD

include "nnopt/Dialect/Native/NativeOps.td"

#endif // NNOPT_DIALECT_DNNL_NATIVEOPS_TD

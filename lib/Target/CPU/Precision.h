//===- Precision.h - Which products may run in bf16 -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_TARGET_CPU_PRECISION_H
#define NNOPT_LIB_TARGET_CPU_PRECISION_H

#include "mlir/IR/Operation.h"

namespace mlir::nn {

class SizeAnalysis;

/// Parses a `precision` option, which is `f32` or `bf16`.
FailureOr<bool> allowsBFloat16(StringRef precision, bool isStrict,
                               Location loc);

/// Returns whether `op` is a convolution or matmul of f32 that is faster with
/// its operands rounded to bf16.
bool gainsFromBFloat16(Operation *op, SizeAnalysis &sizes);

} // namespace mlir::nn

#endif // NNOPT_LIB_TARGET_CPU_PRECISION_H

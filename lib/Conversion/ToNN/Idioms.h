//===- Idioms.h - Ops that other dialects spell in pieces -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// TOSA and linalg have no ReLU, mean or padded pooling of their own. These
// functions build one op, and merge it with the pieces that came before.
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_CONVERSION_TONN_IDIOMS_H
#define NNOPT_LIB_CONVERSION_TONN_IDIOMS_H

#include "Conversion/ToNN/NNBuilder.h"
#include "Dialect/NN/Window.h"

namespace mlir::nn {

/// Keeps NaN, as do `createMax` and `createMin`.
Value createClamp(NNBuilder &b, Value value, double low, double high);
Value createMax(NNBuilder &b, Value lhs, Value rhs);
Value createMin(NNBuilder &b, Value lhs, Value rhs);

/// Creates `value > limit ? value : limit`, or the same with `<`, which turns
/// NaN into the limit. `limit` is a uniform constant.
Value createLimitOfNaN(NNBuilder &b, Value value, Value limit, bool isLower);

Value createMul(NNBuilder &b, Value lhs, Value rhs);
Value createDiv(NNBuilder &b, Value lhs, Value rhs);
Value createReduce(NNBuilder &b, Value value, ReduceKind kind,
                   ArrayRef<int64_t> axes);

/// The caller raises the result to at least `floor`, so that padding with a
/// value up to that makes no difference.
Value createMaxPool(NNBuilder &b, Value value, DataFormat format,
                    const Window &window, double floor);
/// Leaves the window's own pads out of the count.
Value createAvgPool(NNBuilder &b, Value value, DataFormat format,
                    const Window &window);
Value createConv(NNBuilder &b, Value value, Value filter, DataFormat format,
                 const Window &window, int64_t groups);

} // namespace mlir::nn

#endif // NNOPT_LIB_CONVERSION_TONN_IDIOMS_H

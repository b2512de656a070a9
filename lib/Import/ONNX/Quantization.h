//===- Quantization.h - Imports quantised tensors -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_IMPORT_ONNX_QUANTIZATION_H
#define NNOPT_LIB_IMPORT_ONNX_QUANTIZATION_H

#include "Import/ONNX/Handlers.h"

// Like the methods of `Node`, these accept null after an error and return it.

namespace mlir::nnopt {

/// Dequantises `value` by parameters that each have one element, or are vectors
/// along `axis`. The zero point may be null.
Value createDequantize(Node &node, Value value, Value scale, Value zeroPoint,
                       std::optional<int64_t> axis = {});

/// Quantises `value` by parameters of one element, to the zero point's type, or
/// else to `fallback`.
Value createQuantize(Node &node, Value value, Value scale, Value zeroPoint,
                     Type fallback);

/// Returns the width of integers that ONNX keeps several to a byte, or 0.
int64_t findPackedBits(Value value);

/// Gives a parameter that has one element rank 0, and leaves any other.
Value dropUnitDims(Node &node, Value parameter);

} // namespace mlir::nnopt

#endif // NNOPT_LIB_IMPORT_ONNX_QUANTIZATION_H

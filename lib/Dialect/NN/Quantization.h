//===- Quantization.h - Facts about quantised tensors ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_DIALECT_NN_QUANTIZATION_H
#define NNOPT_LIB_DIALECT_NN_QUANTIZATION_H

#include "Dialect/NN/Inference.h"

namespace mlir::nn {

/// The least and the greatest integer of a quantised tensor.
struct QuantizedRange {
  static QuantizedRange get(Type element, std::optional<uint64_t> bits = {}) {
    auto width =
        static_cast<int64_t>(bits.value_or(element.getIntOrFloatBitWidth()));
    if (element.isUnsignedInteger())
      return {0, static_cast<int64_t>(llvm::maxUIntN(width))};
    return {llvm::minIntN(width), llvm::maxIntN(width)};
  }
  static QuantizedRange get(QuantizeOp op) {
    return get(op.getTo(), op.getBits());
  }

  int64_t low, high;
};

/// One constant scale and zero point for a whole tensor.
struct UniformScale {
  /// `op` is a quantisation, a dequantisation, or any other op or null. Returns
  /// nothing unless the floats are f32, the integers fill their type, and the
  /// scale is positive and far from the ends of its range.
  static std::optional<UniformScale> match(Operation *op);

  bool operator==(const UniformScale &other) const {
    return element == other.element && scale == other.scale &&
           zeroPoint == other.zeroPoint;
  }
  /// Returns the integer that `value` becomes.
  int64_t quantize(float value) const;

  Type element;
  float scale;
  int64_t zeroPoint;
};

/// Creates a constant of rank 0.
Value createInteger(OpBuilder &builder, Location loc, Type element,
                    int64_t value);

/// Computes a dequantisation of constants, however large it is, and unpacks
/// them if need be. Returns null if an operand is not constant.
ElementsAttr evaluateDequantize(DequantizeOp op);

} // namespace mlir::nn

#endif // NNOPT_LIB_DIALECT_NN_QUANTIZATION_H

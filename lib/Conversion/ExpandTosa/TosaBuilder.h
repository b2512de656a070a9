//===- TosaBuilder.h - The helpers of TOSA's pseudocode -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_CONVERSION_EXPANDTOSA_TOSABUILDER_H
#define NNOPT_LIB_CONVERSION_EXPANDTOSA_TOSABUILDER_H

#include "Conversion/NNToLinalg/LinalgBuilder.h"

namespace mlir::nn::from_tosa {

/// Builds the replacement of one TOSA op, all of whose shapes are static.
class TosaBuilder : public LinalgBuilder {
public:
  TosaBuilder(RewriterBase &rewriter, Operation *op)
      : LinalgBuilder(rewriter, op->getLoc()),
        resultType(getTensorType(op->getResult(0))) {}

  ArrayRef<int64_t> getResultShape() const { return resultType.getShape(); }
  Type getResultElement() const { return resultType.getElementType(); }

  /// Computes each element of the op's result.
  Value mapResult(ArrayRef<Access> inputs, Body body);
  Access broadcast(Value tensor) const {
    return Access::broadcast(tensor, getResultShape());
  }

  /// Returns the only element of `tensor`, such as a zero point.
  Value getScalar(Value tensor);
  /// Returns an op's zero point, which for floats can only be 0.
  Value getZeroPoint(Value tensor);
  /// Converts `value` to `type`, and subtracts its zero point.
  Value center(Value value, Value zeroPoint, Type type);

  /// Pads a channels-last image by two amounts for each spatial dimension.
  Value padImage(Value image, ArrayRef<int64_t> pairs, Value scalar);
  /// Returns the spatial indices of an element of a window. The loops from 1 on
  /// choose the window, and those from `kernelLoop` on the element.
  Indices slide(int64_t kernelLoop, ArrayRef<int64_t> strides,
                ArrayRef<int64_t> dilations);

  /// Converts an integer of any signedness to an i64.
  Value extend(Value value, bool isUnsigned);
  /// Keeps the low bits of `value`, in a `type` of any signedness.
  Value truncate(Value value, Type type);
  /// As above, but gives the nearest number that fits.
  Value clip(Value value, Type type, bool isUnsigned);
  /// Divides an i64 by 2 to the power of `shift`, and rounds ties upwards.
  Value shiftRounding(Value value, Value shift);

private:
  Value reinterpret(Value value, Type type);

  RankedTensorType resultType;
};

} // namespace mlir::nn::from_tosa

#endif // NNOPT_LIB_CONVERSION_EXPANDTOSA_TOSABUILDER_H

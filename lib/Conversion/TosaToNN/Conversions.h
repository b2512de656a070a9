//===- Conversions.h - The families of TOSA ops ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_CONVERSION_TOSATONN_CONVERSIONS_H
#define NNOPT_LIB_CONVERSION_TOSATONN_CONVERSIONS_H

#include "Conversion/ToNN/Idioms.h"

#include "mlir/Dialect/Tosa/IR/TosaOps.h"

namespace mlir::nn::from_tosa {

// Each returns none for an op of another family, and null for one that stays.
std::optional<Value> convertLayer(NNBuilder &b, Operation *op);
std::optional<Value> convertElementwise(NNBuilder &b, Operation *op);
std::optional<Value> convertMovement(NNBuilder &b, Operation *op);

/// TOSA's modes are strings in MLIR 21, and enums from 22 on.
template <typename Mode>
StringRef getModeName(Mode mode) {
  if constexpr (std::is_enum_v<Mode>)
    return tosa::stringifyEnum(mode);
  else
    return mode;
}

/// Returns whether `op` keeps NaN, as nn's ops do, and refuses it if not.
template <typename Op>
bool checkKeepsNaN(NNBuilder &b, Op op) {
  if (getModeName(op.getNanMode()) == "PROPAGATE" ||
      !isa<FloatType>(getElementTypeOrSelf(op.getType())))
    return true;
  b.refuse("it ignores NaN");
  return false;
}

inline bool isZero(Value value) { return matchUniform(value) == 0.0; }

} // namespace mlir::nn::from_tosa

#endif // NNOPT_LIB_CONVERSION_TOSATONN_CONVERSIONS_H

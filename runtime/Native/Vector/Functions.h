//===- Functions.h - Transcendental functions of vectors ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_RUNTIME_NATIVE_VECTOR_FUNCTIONS_H
#define NNOPT_RUNTIME_NATIVE_VECTOR_FUNCTIONS_H

#include "Native/Vector/Vector.h"

namespace nnopt::runtime::NNOPT_ISA {

template <typename V>
NNOPT_INLINE inline V abs(V x) {
  return V(Bits<V>(x) & INT32_MAX);
}

/// Evaluates a polynomial, given from its constant term up.
template <typename V, typename... Terms>
NNOPT_INLINE inline V evaluate(V x, float constant, Terms... higher) {
  if constexpr (sizeof...(higher) == 0)
    return splat<V>(constant);
  else
    return evaluate(x, higher...) * x + constant;
}

inline constexpr float kLog2E = 1.44269504F;
/// Adding this, 1.5 * 2^23, rounds to an integer and leaves it in the low bits.
inline constexpr float kRounder = 12582912.0F;

/// Within 2e-7 of 2^x, relatively. It is 0 below -126.5, and infinite above
/// 127.5.
template <typename V>
NNOPT_INLINE inline V exp2(V x) {
  x = clamp(x, -127, 128);
  // The integer gets the bias of a float's exponent.
  constexpr float kShifter = kRounder + 127;
  V shifted = x + kShifter;
  V rest = x - (shifted - kShifter);
  // Fitted for the least relative error from -1/2 to 1/2.
  V series = evaluate(rest, 1.0F, 0.693146978F, 0.240222421F, 0.0555073374F,
                      0.00967151266F, 0.00132647269F);
  return series * V(Bits<V>(shifted) << 23);
}

template <typename V>
NNOPT_INLINE inline V exp(V x) {
  return exp2(x * kLog2E);
}

/// Returns `y * logistic(factor * x)`.
template <typename V>
NNOPT_INLINE inline V gate(V y, float factor, V x) {
  return y / (1.0F + exp2(-kLog2E * factor * x));
}

template <typename V>
NNOPT_INLINE inline V tanh(V x) {
  // Near 0 the quotient would cancel, and the series is short.
  V square = x * x;
  V series = evaluate(square, 1.0F, -1.0F / 3, 2.0F / 15, -17.0F / 315);
  return square < 0.0625F ? x * series : 1.0F - 2.0F / (1.0F + exp(x + x));
}

} // namespace nnopt::runtime::NNOPT_ISA

#endif // NNOPT_RUNTIME_NATIVE_VECTOR_FUNCTIONS_H

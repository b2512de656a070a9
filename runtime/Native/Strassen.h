//===- Strassen.h - The sums of Strassen's algorithm ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Quarters count along the rows, so `b` is the top right and `c` the bottom
// left. The functions take floats or vectors.
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_RUNTIME_NATIVE_STRASSEN_H
#define NNOPT_RUNTIME_NATIVE_STRASSEN_H

#include "Native/Routines.h"

#include <array>
#include <cstring>

namespace nnopt::runtime {

template <typename T>
using Operands = std::array<T, kStrassenProducts>;

template <typename T>
[[gnu::always_inline]] inline Operands<T> getLeftOperands(T a, T b, T c, T d) {
  return {a + d, c + d, a, d, a + b, c - a, b - d};
}

template <typename T>
[[gnu::always_inline]] inline Operands<T> getRightOperands(T a, T b, T c, T d) {
  return {a + d, a, b - d, c - a, d, a + b, c + d};
}

template <typename T>
[[gnu::always_inline]] inline std::array<T, 4>
getQuarters(const Operands<T> &p) {
  return {p[0] + p[3] - p[4] + p[6], p[2] + p[4], p[1] + p[3],
          p[0] - p[1] + p[2] + p[5]};
}

/// Brings a row or column to about the size 1 and back, without rounding.
struct Balance {
  /// `size` is the sum of its magnitudes.
  [[gnu::always_inline]] explicit Balance(float size) {
    // Neither factor may be denormal, since kernels take those for zero.
    constexpr uint32_t kExponent = 0x7F800000, kSmallest = 0x00800000,
                       kLargest = 0x7E800000;
    uint32_t bits;
    std::memcpy(&bits, &size, sizeof(bits));
    bits &= kExponent;
    isFinite = bits != kExponent;
    bits = bits < kSmallest ? kSmallest : bits > kLargest ? kLargest : bits;
    std::memcpy(&up, &bits, sizeof(bits));
    down = 1 / up;
    // Zeros must give exact zeros, and anything that is not finite NaN.
    up = size == 0 ? 0 : isFinite ? up : size - size; // NOLINT(*-redundant-*)
  }

  /// If not, it must be taken for zeros, so that it spoils no other.
  bool isFinite;
  float down, up;
};

} // namespace nnopt::runtime

#endif // NNOPT_RUNTIME_NATIVE_STRASSEN_H

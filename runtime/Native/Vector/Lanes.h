//===- Lanes.h - Moves numbers between the lanes of vectors ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_RUNTIME_NATIVE_VECTOR_LANES_H
#define NNOPT_RUNTIME_NATIVE_VECTOR_LANES_H

#include "Native/Vector/Vector.h"

namespace nnopt::runtime::NNOPT_ISA {

using LaneNumbers = std::make_integer_sequence<int, kLanes>;

/// Returns the lanes of `x` that `from` names.
NNOPT_INLINE inline Vector permute(Vector x, Bits<Vector> from) {
#if defined(__AVX512F__)
  return __builtin_ia32_permvarsf512(x, from);
#elif defined(__AVX2__)
  return __builtin_ia32_permvarsf256(x, from);
#else
  return Vector{x[from[0]], x[from[1]], x[from[2]], x[from[3]]};
#endif
}

/// Cuts two vectors into blocks of `Block` lanes, and swaps the odd ones of `a`
/// with the even ones of `b`.
template <int Block, int... Lane>
NNOPT_INLINE inline void swapBlocks(Vector &a, Vector &b,
                                    std::integer_sequence<int, Lane...>) {
  Vector evens = __builtin_shufflevector(
      a, b, (Lane & Block ? kLanes + Lane - Block : Lane)...);
  b = __builtin_shufflevector(a, b,
                              (Lane & Block ? kLanes + Lane : Lane + Block)...);
  a = evens;
}

template <int Block = kLanes / 2>
NNOPT_INLINE inline void transpose(Vector (&rows)[kLanes]) {
  unroll<kLanes>([&](auto i) NNOPT_INLINE {
    if constexpr ((i & Block) == 0)
      swapBlocks<Block>(rows[i], rows[i + Block], LaneNumbers());
  });
  if constexpr (Block > 1)
    transpose<Block / 2>(rows);
}

/// Returns the sum of each of `rows` in a lane, and destroys them.
template <int Block = kLanes / 2>
NNOPT_INLINE inline Vector sumEach(Vector (&rows)[kLanes]) {
  unroll<Block>([&](auto i) NNOPT_INLINE {
    swapBlocks<Block>(rows[i], rows[i + Block], LaneNumbers());
    rows[i] += rows[i + Block];
  });
  if constexpr (Block > 1)
    return sumEach<Block / 2>(rows);
  else
    return rows[0];
}

/// Combines the lanes of `x` pairwise.
template <int Block = kLanes / 2, typename Combine>
NNOPT_INLINE inline float foldLanes(Vector x, Combine combine) {
  Vector other = x;
  swapBlocks<Block>(x, other, LaneNumbers());
  if constexpr (Block > 1)
    return foldLanes<Block / 2>(combine(x, other), combine);
  else
    return combine(x, other)[0];
}

NNOPT_INLINE inline float sumLanes(Vector x) {
  return foldLanes(x, [](Vector a, Vector b) { return a + b; });
}

/// Applies `map` to each vector of a bundle, or to a single one.
template <typename V, typename Map>
NNOPT_INLINE inline V mapVectors(V x, Map map) {
  constexpr int64_t kCount = std::is_same_v<V, Vector> ? 1 : 4;
  Vector parts[kCount];
  std::memcpy(parts, &x, sizeof(x));
  unroll<kCount>([&](auto i) NNOPT_INLINE { parts[i] = map(parts[i]); });
  std::memcpy(&x, parts, sizeof(x));
  return x;
}

/// Combines the vectors of a bundle, and leaves a single vector as it is.
template <typename V, typename Combine>
NNOPT_INLINE inline Vector foldVectors(V x, Combine combine) {
  if constexpr (std::is_same_v<V, Vector>) {
    return x;
  } else {
    Vector parts[4];
    std::memcpy(parts, &x, sizeof(x));
    return combine(combine(parts[0], parts[1]), combine(parts[2], parts[3]));
  }
}

} // namespace nnopt::runtime::NNOPT_ISA

#endif // NNOPT_RUNTIME_NATIVE_VECTOR_LANES_H

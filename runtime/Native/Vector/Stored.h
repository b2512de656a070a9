//===- Stored.h - Vectors in each kind of storage -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_RUNTIME_NATIVE_VECTOR_STORED_H
#define NNOPT_RUNTIME_NATIVE_VECTOR_STORED_H

#include "Native/Vector/Vector.h"

#ifdef __F16C__
#include <immintrin.h>
#endif

namespace nnopt::runtime::NNOPT_ISA {

template <Storage Kind>
struct Stored;

template <>
struct Stored<Storage::F32> {
  using Element = float;
  NNOPT_INLINE static Vector load(const Element *from) {
    return Whole().load(from);
  }
};

#ifdef __F16C__
using Halves = uint16_t __attribute__((vector_size(sizeof(Vector) / 2)));
using Words = uint32_t __attribute__((vector_size(sizeof(Vector))));

template <Storage Kind>
struct Stored {
  using Element = uint16_t;

  NNOPT_INLINE static Vector load(const Element *from) {
    Halves halves;
    std::memcpy(&halves, from, sizeof(halves));
    if constexpr (Kind == Storage::BF16)
      return Vector(__builtin_convertvector(halves, Words) << 16);
#ifdef __AVX512F__
    return _mm512_cvtph_ps(__m256i(halves));
#else
    return _mm256_cvtph_ps(__m128i(halves));
#endif
  }

  NNOPT_INLINE static void store(Element *to, Vector x) {
#ifdef __AVX512F__
    auto halves = Halves(_mm512_cvtps_ph(x, _MM_FROUND_TO_ZERO));
#else
    auto halves = Halves(_mm256_cvtps_ph(x, _MM_FROUND_TO_ZERO));
#endif
    if constexpr (Kind == Storage::BF16)
      halves = __builtin_convertvector(Words(x) >> 16, Halves);
    std::memcpy(to, &halves, sizeof(halves));
  }
};
#endif

/// Calls `body` with a `Stored` of that kind, if it is narrow and this
/// instruction set converts it quickly.
template <typename Body>
NNOPT_INLINE inline void ifNarrow(Storage storage, Body body) {
#ifdef __F16C__
  if (storage == Storage::F16)
    body(Stored<Storage::F16>());
  else if (storage == Storage::BF16)
    body(Stored<Storage::BF16>());
#endif
}

} // namespace nnopt::runtime::NNOPT_ISA

#endif // NNOPT_RUNTIME_NATIVE_VECTOR_STORED_H

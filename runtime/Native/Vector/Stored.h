//===- Stored.h - Vectors in each kind of storage -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_RUNTIME_NATIVE_VECTOR_STORED_H
#define NNOPT_RUNTIME_NATIVE_VECTOR_STORED_H

#include "Native/Vector/Vector.h"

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
    if constexpr (Kind == Storage::BF16) {
      Halves halves;
      std::memcpy(&halves, from, sizeof(halves));
      return Vector(__builtin_convertvector(halves, Words) << 16);
    }
    Vector x;
    asm("vcvtph2ps %1, %0"
        : "=v"(x)
        : "m"(*reinterpret_cast<const Element(*)[kLanes]>(from)));
    return x;
  }

  /// Rounds towards zero.
  NNOPT_INLINE static void store(Element *to, Vector x) {
    Halves halves;
    if constexpr (Kind == Storage::BF16)
      halves = __builtin_convertvector(Words(x) >> 16, Halves);
    else
      asm("vcvtps2ph $3, %1, %0" : "=v"(halves) : "v"(x));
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

//===- Integers.h - Vectors of integers -----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_RUNTIME_NATIVE_VECTOR_INTEGERS_H
#define NNOPT_RUNTIME_NATIVE_VECTOR_INTEGERS_H

#include "Native/Integer/IntegerRoutines.h"
#include "Native/Vector/Vector.h"

namespace nnopt::runtime::NNOPT_ISA {

template <typename T, int64_t Count>
struct VectorOf {
  // An alias would drop the attribute of a dependent type.
  // NOLINTNEXTLINE(modernize-use-using)
  typedef T Type __attribute__((vector_size(Count * sizeof(T))));
};
using Ints = VectorOf<int32_t, kLanes>::Type;
/// The same bits, for arithmetic that wraps around.
using Words = VectorOf<uint32_t, kLanes>::Type;
/// A byte for each lane.
using LaneBytes = VectorOf<uint8_t, kLanes>::Type;

#if defined(__AVX512VNNI__) || defined(__AVXVNNI__)
#define NNOPT_VNNI
inline constexpr bool kHasVnni = true;
#else
inline constexpr bool kHasVnni = false;
#endif

template <typename V>
NNOPT_INLINE inline V loadAs(const void *from) {
  V value;
  std::memcpy(&value, from, sizeof(value));
  return value;
}

template <typename V>
NNOPT_INLINE inline void storeAs(void *to, V value) {
  std::memcpy(to, &value, sizeof(value));
}

/// Gives each lane a byte.
NNOPT_INLINE inline Ints loadBytes(Whole, const uint8_t *from) {
  return __builtin_convertvector(loadAs<LaneBytes>(from), Ints);
}

/// Stores the low byte of each lane.
NNOPT_INLINE inline void storeBytes(Whole, uint8_t *to, Words value) {
  storeAs(to, __builtin_convertvector(value, LaneBytes));
}

#ifdef __AVX512BW__
NNOPT_INLINE inline Ints loadBytes(Part part, const uint8_t *from) {
  using Chars = VectorOf<char, kLanes>::Type;
  return __builtin_convertvector(LaneBytes(__builtin_ia32_loaddquqi128_mask(
                                     reinterpret_cast<const Chars *>(from),
                                     Chars{}, (1U << part.count) - 1)),
                                 Ints);
}

NNOPT_INLINE inline void storeBytes(Part part, uint8_t *to, Words value) {
  using Chars = VectorOf<char, kLanes>::Type;
  __builtin_ia32_storedquqi128_mask(reinterpret_cast<Chars *>(to),
                                    __builtin_convertvector(value, Chars),
                                    (1U << part.count) - 1);
}
#else
NNOPT_INLINE inline Ints loadBytes(Part part, const uint8_t *from) {
  Ints lanes = {};
  for (int64_t lane = 0; lane < part.count; ++lane)
    lanes[lane] = from[lane];
  return lanes;
}

NNOPT_INLINE inline void storeBytes(Part part, uint8_t *to, Words value) {
  for (int64_t lane = 0; lane < part.count; ++lane)
    to[lane] = static_cast<uint8_t>(value[lane]);
}
#endif

// The names of the builtins for these instructions differ among compilers, and
// the header of intrinsics is slow to parse.

/// Adds the products of two signed halves to each lane.
NNOPT_INLINE inline Words addPairProducts(Words sum, Words lhs, Words rhs) {
#if defined(__AVX512VNNI__)
  asm("vpdpwssd %2, %1, %0" : "+v"(sum) : "v"(lhs), "v"(rhs));
#elif defined(__AVXVNNI__)
  asm("%{vex%} vpdpwssd %2, %1, %0" : "+x"(sum) : "x"(lhs), "x"(rhs));
#elif defined(__AVX2__)
  Words products;
  asm("vpmaddwd %3, %2, %1\n\tvpaddd %1, %0, %0"
      : "+v"(sum), "=&v"(products)
      : "v"(lhs), "v"(rhs));
#elif defined(__x86_64__)
  asm("pmaddwd %1, %0" : "+x"(lhs) : "x"(rhs));
  sum += lhs;
#else
  sum += Words((Ints(lhs << 16) >> 16) * (Ints(rhs << 16) >> 16)) +
         Words((Ints(lhs) >> 16) * (Ints(rhs) >> 16));
#endif
  return sum;
}

#ifdef __AVX2__
/// Adds the products of four unsigned and four signed bytes to each lane.
NNOPT_INLINE inline Words addByteProducts(Words sum, Words lhs, Words rhs) {
#if defined(__AVX512VNNI__)
  asm("vpdpbusd %2, %1, %0" : "+v"(sum) : "v"(lhs), "v"(rhs));
#elif defined(__AVXVNNI__)
  asm("%{vex%} vpdpbusd %2, %1, %0" : "+x"(sum) : "x"(lhs), "x"(rhs));
#else
  // No register is left for the ones.
  static constexpr Words kOnes = Words{} + 0x10001;
  Words products;
  asm("vpmaddubsw %3, %2, %1\n\tvpmaddwd %4, %1, %1\n\tvpaddd %1, %0, %0"
      : "+v"(sum), "=&v"(products)
      : "v"(lhs), "v"(rhs), "m"(kOnes));
#endif
  return sum;
}

void multiplyBytes(const IntegerProduct &product);
void roundRow(const float *src, int64_t size, const QuantizedPanel &panel,
              const RoundedRows &dst);
void multiplyRounded(const Product &product, const RoundedRows &rows,
                     const QuantizedPanel &panel);
#endif

void multiplyPairs(const IntegerProduct &product);
void multiplyLanes(const IntegerProduct &product);

} // namespace nnopt::runtime::NNOPT_ISA

#endif // NNOPT_RUNTIME_NATIVE_VECTOR_INTEGERS_H

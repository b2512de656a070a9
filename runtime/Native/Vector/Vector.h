//===- Vector.h - The widest vector of an instruction set -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The compiler's vector extension gives one source for every instruction set.
// NNOPT_ISA names the namespace that keeps their code apart.
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_RUNTIME_NATIVE_VECTOR_VECTOR_H
#define NNOPT_RUNTIME_NATIVE_VECTOR_VECTOR_H

#include "Native/Routines.h"

#include <cstring>
#include <type_traits>
#include <utility>

#define NNOPT_INLINE __attribute__((always_inline))

namespace nnopt::runtime::NNOPT_ISA {

inline constexpr int64_t kLanes = NNOPT_LANES;
inline constexpr int64_t kRegisters = kLanes == 16 ? 32 : 16;
inline constexpr int64_t kPanelVectors = kRegisters / 8;

using Vector = float __attribute__((vector_size(kLanes * sizeof(float))));
/// Several vectors, whose instructions alternate. That hides the latency of a
/// long formula.
using Bundle = float __attribute__((vector_size(4 * sizeof(Vector))));

template <typename V = Vector>
NNOPT_INLINE inline V splat(float value) {
  return value - V{};
}

/// These keep a NaN in `x`.
template <typename V>
NNOPT_INLINE inline V atLeast(V x, V low) {
  return low > x ? low : x;
}
template <typename V>
NNOPT_INLINE inline V atMost(V x, V high) {
  return high < x ? high : x;
}
template <typename V>
NNOPT_INLINE inline V clamp(V x, float low, float high) {
  return atMost(atLeast(x, splat<V>(low)), splat<V>(high));
}

/// The integers that have the bits of a `V`.
template <typename V>
using Bits = decltype(V{} < V{});

/// Accesses all of a vector's lanes.
template <typename V>
struct WholeOf {
  NNOPT_INLINE V load(const float *from, float = 0) const {
    V value;
    std::memcpy(&value, from, sizeof(value));
    return value;
  }
  NNOPT_INLINE void store(float *to, V value) const {
    std::memcpy(to, &value, sizeof(value));
  }
};
using Whole = WholeOf<Vector>;

/// Accesses the first `count` lanes, which are not all.
struct Part {
#ifdef __AVX512F__
  NNOPT_INLINE Vector load(const float *from, float fill = 0) const {
    return __builtin_ia32_loadups512_mask(from, splat(fill), (1U << count) - 1);
  }
  NNOPT_INLINE void store(float *to, Vector value) const {
    __builtin_ia32_storeups512_mask(to, value, (1U << count) - 1);
  }
#else
  // The masked stores of AVX2 would be slower on some CPUs.
  NNOPT_INLINE Vector load(const float *from, float fill = 0) const {
    float lanes[kLanes];
    Whole().store(lanes, splat(fill));
    copy(from, lanes);
    return Whole().load(lanes);
  }
  NNOPT_INLINE void store(float *to, Vector value) const {
    float lanes[kLanes];
    Whole().store(lanes, value);
    copy(lanes, to);
  }

  template <int64_t Width = kLanes / 2>
  NNOPT_INLINE void copy(const float *from, float *to) const {
    int64_t done = count & Width;
    if (done != 0)
      std::memcpy(to, from, Width * sizeof(float));
    if constexpr (Width > 1)
      copy<Width / 2>(from + done, to + done);
  }
#endif

  /// Returns `x` with `fill` in the other lanes.
  NNOPT_INLINE Vector blend(Vector x, float fill) const {
    static constexpr int32_t kNumbers[] = {0, 1, 2,  3,  4,  5,  6,  7,
                                           8, 9, 10, 11, 12, 13, 14, 15};
    Bits<Vector> lanes;
    std::memcpy(&lanes, kNumbers, sizeof(lanes));
    return lanes < static_cast<int32_t>(count) ? x : splat(fill);
  }

  int64_t count;
};

/// Calls `body(index, access)` for each vector of `size` elements.
template <typename Body>
NNOPT_INLINE inline void forEachVector(int64_t size, Body body) {
  int64_t index = 0;
  for (; index + kLanes <= size; index += kLanes)
    body(index, Whole());
  if (index < size)
    body(index, Part{size - index});
}

/// The same, in bundles as far as they go.
template <typename Body>
NNOPT_INLINE inline void forEachBundle(int64_t size, Body body) {
  constexpr int64_t kLength = sizeof(Bundle) / sizeof(float);
  int64_t done = 0;
  for (; done + kLength <= size; done += kLength)
    body(done, WholeOf<Bundle>());
  forEachVector(size - done, [&](int64_t index, auto access)
                                 NNOPT_INLINE { body(done + index, access); });
}

/// As forEachVector but faster, for a body that may see an element twice.
template <typename Body>
NNOPT_INLINE inline void coverWithVectors(int64_t size, Body body) {
  if (size < kLanes)
    return body(0, Part{size});
  for (int64_t index = 0; index < size; index += kLanes)
    body(index + kLanes <= size ? index : size - kLanes, Whole());
}

template <typename Body, int64_t... Indices>
NNOPT_INLINE inline void unroll(Body body,
                                std::integer_sequence<int64_t, Indices...>) {
  (body(std::integral_constant<int64_t, Indices>()), ...);
}

/// Calls `body` with each constant below `Count`, so that the arrays that it
/// indexes can live in registers.
template <int64_t Count, typename Body>
NNOPT_INLINE inline void unroll(Body body) {
  unroll(body, std::make_integer_sequence<int64_t, Count>());
}

/// With every register taken, any load that the compiler moved ahead of this
/// step would spill a sum.
NNOPT_INLINE inline void keepInOrder(Vector &sum) {
#ifdef __x86_64__
  asm volatile("" : "+v"(sum) : : "memory");
#endif
}

/// Calls `body` with a function `(access, value, row, column)` that finishes
/// and stores a value which includes the bias. The function is specialised to
/// omit unused steps, which would compete with the multiplications.
template <typename Body>
NNOPT_INLINE inline void withFinish(const Finish &finish, const Rows &result,
                                    Body body) {
  auto specialise = [&](auto adds, auto clamps) NNOPT_INLINE {
    body([&](auto access, Vector value, int64_t row, int64_t column)
             NNOPT_INLINE {
               if (adds)
                 value += access.load(finish.addend[row] + column);
               if (clamps >= 1)
                 value = atLeast(value, splat(finish.low));
               if (clamps == 2)
                 value = atMost(value, splat(finish.high));
               access.store(result[row] + column, value);
             });
  };
  using std::integral_constant;
  if (finish.addend.data)
    specialise(std::true_type(), integral_constant<int, 2>());
  else if (finish.high < kInfinity)
    specialise(std::false_type(), integral_constant<int, 2>());
  else if (finish.low > -kInfinity)
    specialise(std::false_type(), integral_constant<int, 1>());
  else
    specialise(std::false_type(), integral_constant<int, 0>());
}

/// Finishes and stores `value` as withFinish does, but decides at run time
/// which steps apply.
template <typename Access>
NNOPT_INLINE inline void storeFinished(Access access, Vector value,
                                       const Finish &finish, Rows result,
                                       int64_t row, int64_t column) {
  if (finish.addend.data)
    value += access.load(finish.addend[row] + column);
  access.store(result[row] + column, clamp(value, finish.low, finish.high));
}

void multiply(const Product &product, const Panel &panel);
bool fits(Storage storage, const float *data, int64_t size);
void narrow(Storage storage, const float *src, void *dst, int64_t size);
void widen(Storage storage, const void *src, float *dst, int64_t size);
void dequantize(const QuantizedPanel &panel, int64_t firstRow, int64_t rows,
                float *dst);
void multiplyQuantized(const Product &product, const QuantizedPanel &panel);
void convolveDepthwise(const DepthwiseLines &lines);
void poolMax(const Patch &patch, float *dst);
void poolSum(const Patch &patch, float factor, float *dst);
Formula findFormula(const char *algorithm);
void applyStage(const Stage &stage, ConstRows src, Rows dst, int64_t rows,
                int64_t columns);
void normalize(const Normalization &row);
void exponentiate(const Scores &scores, Exponentials *byRow);
void multiplyByTransposed(const SmallProduct &product);
void multiplyUnpacked(const SmallProduct &product);
void scaleRow(const float *src, float factor, float *dst, int64_t size);
void copyPadded(ConstRows src, Rows dst, int64_t rows, int64_t columns);
void transposePadded(ConstRows src, Rows dst, int64_t rows, int64_t columns);
InputTransform getInputTransform(int64_t points);
OutputTransform getOutputTransform(int64_t points, int64_t outputs);
void multiplyFewTiles(const FewTiles &tiles);
void splitRows(const RowPair &pair);
void mergeQuarters(const Quarters &quarters);

} // namespace nnopt::runtime::NNOPT_ISA

#endif // NNOPT_RUNTIME_NATIVE_VECTOR_VECTOR_H

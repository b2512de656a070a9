//===- IntegerRows.cpp - Passes over rows of integers ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Native/Vector/Integers.h"
#include "Native/Vector/Lanes.h"

namespace nnopt::runtime::NNOPT_ISA {

/// Adding 1.5 * 2^23 rounds a float to the nearest even integer, and leaves
/// that in the low bits.
static constexpr float kRounder = 12582912.0F;

/// NaN becomes `low`.
NNOPT_INLINE static inline Vector saturate(Vector x, float low, float high) {
  x = x > splat(low) ? x : splat(low);
  return x < splat(high) ? x : splat(high);
}

/// Only the low byte of each lane is meant.
NNOPT_INLINE static inline Words roundToBytes(Vector x,
                                              const Rounding &rounding) {
  return Words(saturate(x, rounding.low, rounding.high) + kRounder) +
         static_cast<uint32_t>(rounding.zeroPoint);
}

/// Calls `store(access, value, row, column)` with each vector of scaled sums.
/// Going down the columns keeps their factors in registers.
template <bool HoldsFloats, typename Store>
NNOPT_INLINE static inline void forEachScaled(const ScaledSums sums,
                                              Store store) {
  forEachVector(sums.columns, [&](int64_t c, auto access) NNOPT_INLINE {
    Vector scale = Whole().load(sums.scales + c);
    Vector bias = Whole().load(sums.bias + c);
    for (int64_t row = 0; row < sums.rows; ++row) {
      auto bits = loadAs<Ints>(sums.data[row] + c);
      Vector value =
          HoldsFloats ? Vector(bits) : __builtin_convertvector(bits, Vector);
      store(access, value * scale + bias, row, c);
    }
  });
}

static void scaleSums(const ScaledSums &sums, const Finish &given, Rows dst) {
  const Finish finish = given;
  withFinish(finish, dst, [&](auto store) NNOPT_INLINE {
    forEachScaled<false>(sums, store);
  });
}

static void requantize(const ScaledSums &sums, const Residual *given,
                       const Rounding &givenRounding, RowsOf<uint8_t> dst) {
  const Rounding rounding = givenRounding;
  auto roundAfter = [&](auto step) NNOPT_INLINE {
    auto store = [&](auto access, Vector x, int64_t row,
                     int64_t c) NNOPT_INLINE {
      storeBytes(access, dst[row] + c,
                 roundToBytes(step(access, x, row, c), rounding));
    };
    if (sums.holdsFloats)
      forEachScaled<true>(sums, store);
    else
      forEachScaled<false>(sums, store);
  };
  if (!given)
    return roundAfter([](auto, Vector x, int64_t, int64_t)
                          NNOPT_INLINE { return x; });

  const Residual residual = *given;
  roundAfter([&](auto access, Vector x, int64_t row, int64_t c) NNOPT_INLINE {
    if (residual.rounds)
      x = saturate(x, residual.low, residual.high) + kRounder - kRounder;
    Vector addend = __builtin_convertvector(
        loadBytes(access, residual.addend[row] + c), Vector);
    return x * residual.factor +
           (addend * residual.addendFactor + residual.shift);
  });
}

static void addOuterProduct(RowsOf<int32_t> sums, const int32_t *byRow,
                            int64_t rows, const int32_t *byColumn,
                            int64_t columns) {
  for (int64_t row = 0; row < rows; ++row) {
    auto factor = static_cast<uint32_t>(byRow[row]);
    for (int64_t c = 0; c < columns; c += kLanes)
      storeAs(sums[row] + c, loadAs<Words>(sums[row] + c) +
                                 loadAs<Words>(byColumn + c) * factor);
  }
}

static int32_t sumBytes(const uint8_t *src, int64_t size) {
  Words sums = {};
  forEachVector(size, [&](int64_t c, auto access) NNOPT_INLINE {
    sums += Words(loadBytes(access, src + c));
  });
  uint32_t total = 0;
  unroll<kLanes>([&](auto lane) NNOPT_INLINE { total += sums[int{lane}]; });
  return static_cast<int32_t>(total);
}

static void widenBytes(const uint8_t *src, int32_t zeroPoint, int16_t *dst,
                       int64_t size) {
  constexpr int64_t kCount = 2 * kLanes;
  using Narrow = VectorOf<uint8_t, kCount>::Type;
  using Wide = VectorOf<int16_t, kCount>::Type;
  auto zero = static_cast<int16_t>(zeroPoint);
  int64_t c = 0;
  for (; c + kCount <= size; c += kCount)
    storeAs(dst + c,
            __builtin_convertvector(loadAs<Narrow>(src + c), Wide) - zero);
  for (; c < size; ++c)
    dst[c] = static_cast<int16_t>(src[c] - zero);
}

template <int64_t Count = 4 * kLanes>
static void maxBytes(const uint8_t *const *rows, int64_t count, uint8_t *dst,
                     int64_t size) {
  if constexpr (Count > 1)
    if (size < Count)
      return maxBytes<Count / 4 + (Count < 4)>(rows, count, dst, size);
  using Run = typename VectorOf<uint8_t, Count>::Type;
  for (int64_t next = 0; next < size; next += Count) {
    int64_t c = next + Count <= size ? next : size - Count;
    Run greatest = {};
    for (int64_t row = 0; row < count; ++row)
      greatest = atLeast(greatest, loadAs<Run>(rows[row] + c));
    storeAs(dst + c, greatest);
  }
}

static Extremes findExtremes(ConstRows src, int64_t rows, int64_t columns) {
  Vector low = {}, high = {};
  for (int64_t row = 0; row < rows; ++row)
    forEachBundle(columns, [&](int64_t c, auto access) NNOPT_INLINE {
      // A NaN must be dropped before it can hide another lane of the bundle.
      auto x = access.load(src[row] + c);
      low = atMost(low, foldVectors(atMost(decltype(x){}, x), atMost<Vector>));
      high = atLeast(high,
                     foldVectors(atLeast(decltype(x){}, x), atLeast<Vector>));
    });
  return {foldLanes(low, atMost<Vector>), foldLanes(high, atLeast<Vector>)};
}

static void quantize(const float *src, float scale, const Rounding &given,
                     uint8_t *dst, int64_t size) {
  const Rounding rounding = given;
  forEachVector(size, [&](int64_t c, auto access) NNOPT_INLINE {
    storeBytes(access, dst + c,
               roundToBytes(access.load(src + c) / scale, rounding));
  });
}

#ifndef __AVX2__
static constexpr std::nullptr_t multiplyBytes = nullptr, roundRow = nullptr,
                                multiplyRounded = nullptr;
#endif

extern const IntegerRoutines integerRoutines = {
    NNOPT_ISA_NAME, kLanes,          kPanelVectors,   !kHasVnni,
    multiplyBytes,  roundRow,        multiplyRounded, multiplyPairs,
    multiplyLanes,  addOuterProduct, scaleSums,       requantize,
    sumBytes,       widenBytes,      maxBytes,        findExtremes,
    quantize};

} // namespace nnopt::runtime::NNOPT_ISA

//===- Windows.cpp - Depthwise convolution and pooling --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Native/Vector/Vector.h"

namespace nnopt::runtime::NNOPT_ISA {

/// Computes `Count` neighbouring pixels at a time. With a known `Width` and
/// `Stride`, each input is loaded once for all the windows that hold it. Where
/// they are 0, the row's own are used.
template <int64_t Count, int64_t Width, int64_t Stride>
static void convolvePixels(const DepthwiseRow &given) {
  static_assert(Count <= DepthwiseRow::kOverhang);
  // A copy, which no store can alias.
  const DepthwiseRow row = given;
  for (int64_t first = 0; first < row.count; first += Count) {
    coverWithVectors(row.channels, [&](int64_t c, auto access) NNOPT_INLINE {
      Vector sums[Count];
      Vector bias =
          row.finish.bias ? access.load(row.finish.bias + c) : Vector{};
      unroll<Count>([&](auto i) NNOPT_INLINE { sums[i] = bias; });

      const float *weights = row.weights + c;
      auto loadWeight = [&]() NNOPT_INLINE {
        return access.load(std::exchange(weights, weights + row.channels));
      };
      for (int64_t y = 0; y < row.height; ++y) {
        const float *const *pixels = row.pixels[y] + first * row.stride;
        if constexpr (Width == 0) {
          for (int64_t x = 0; x < row.width; ++x, pixels += row.dilation) {
            Vector weight = loadWeight();
            unroll<Count>([&](auto i) NNOPT_INLINE {
              sums[i] += weight * access.load(pixels[i * row.stride] + c);
            });
          }
        } else {
          Vector taps[Width];
          unroll<Width>([&](auto x) NNOPT_INLINE { taps[x] = loadWeight(); });
          unroll<(Count - 1) * Stride + Width>([&](auto x) NNOPT_INLINE {
            constexpr int64_t kColumn = x;
            Vector input = access.load(pixels[kColumn] + c);
            unroll<Count>([&](auto i) NNOPT_INLINE {
              constexpr int64_t kTap = kColumn - i * Stride;
              if constexpr (kTap >= 0 && kTap < Width)
                sums[i] += taps[kTap] * input;
            });
          });
        }
      }
      unroll<Count>([&](auto i) NNOPT_INLINE {
        if (first + i < row.count)
          storeFinished(access, sums[i], row.finish, row.result, first + i, c);
      });
    });
  }
}

template <int64_t Count>
static void convolveRow(const DepthwiseRow &row) {
  auto convolve = convolvePixels<Count, 0, 0>;
  unroll<3>([&](auto index) {
    constexpr int64_t kWidth = 2 * index + 3;
    if (row.width == kWidth && row.dilation == 1 && row.stride <= 2)
      convolve = row.stride == 1 ? convolvePixels<Count, kWidth, 1>
                                 : convolvePixels<Count, kWidth, 2>;
  });
  convolve(row);
}

void convolveDepthwise(const DepthwiseRow &row) {
  // Take the shorter block if it needs no more rounds, or wastes nothing.
  if (row.count % 7 == 0 || (row.count + 6) / 7 == (row.count + 7) / 8)
    convolveRow<7>(row);
  else
    convolveRow<8>(row);
}

/// Folds each channel's pixels with `combine`, and stores `finish` of that.
template <typename Combine, typename Complete>
NNOPT_INLINE static inline void pool(const Patch patch, float *dst, float start,
                                     Combine combine, Complete complete) {
  auto poolVectors = [&](auto count, int64_t c, auto access) NNOPT_INLINE {
    Vector values[count];
    unroll<count>([&](auto i) NNOPT_INLINE { values[i] = splat(start); });
    // Sums of runs round less than one long sum.
    constexpr int64_t kRun = 512;
    for (int64_t y = 0; y < patch.height; ++y) {
      const float *pixel = patch.data + y * patch.rowStride + c;
      for (int64_t left = patch.width; left > 0; left -= kRun) {
        Vector inRun[count];
        unroll<count>([&](auto i) NNOPT_INLINE {
          inRun[i] = access.load(pixel + i * kLanes);
        });
        pixel += patch.columnStride;
        for (int64_t x = left < kRun ? left : kRun; --x > 0;
             pixel += patch.columnStride)
          unroll<count>([&](auto i) NNOPT_INLINE {
            inRun[i] = combine(inRun[i], access.load(pixel + i * kLanes));
          });
        unroll<count>([&](auto i) NNOPT_INLINE {
          values[i] = combine(values[i], inRun[i]);
        });
      }
    }
    unroll<count>([&](auto i) NNOPT_INLINE {
      access.store(dst + c + i * kLanes, complete(values[i]));
    });
  };
  constexpr std::integral_constant<int64_t, 4> kTogether;
  int64_t done = 0;
  for (; done + kTogether * kLanes <= patch.channels;
       done += kTogether * kLanes)
    poolVectors(kTogether, done, Whole());
  forEachVector(
      patch.channels - done, [&](int64_t c, auto access) NNOPT_INLINE {
        poolVectors(std::integral_constant<int64_t, 1>(), done + c, access);
      });
}

void poolMax(const Patch &patch, float *dst) {
  auto combine = [](Vector most, Vector x) {
    // A NaN in `x` sets all bits of the lane. That is a NaN too, which later
    // steps keep.
    return Vector(Bits<Vector>(atLeast(most, x)) |
                  (x != x)); // NOLINT(*-redundant-*)
  };
  pool(patch, dst, -kInfinity, combine, [](Vector most) { return most; });
}

void poolSum(const Patch &patch, float factor, float *dst) {
  pool(
      patch, dst, 0, [](Vector sum, Vector x) { return sum + x; },
      [&](Vector sum) { return sum * factor; });
}

} // namespace nnopt::runtime::NNOPT_ISA

//===- Windows.cpp - The maximum and the sum of a window ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Native/Vector/Vector.h"

namespace nnopt::runtime::NNOPT_ISA {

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

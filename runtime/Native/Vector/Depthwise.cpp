//===- Depthwise.cpp - Convolution within the lanes of a vector -----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A small group of channels takes one depthwise round for each of its members.
// Between the rounds the sums rotate within their group, so that each meets all
// the group's inputs, and no lane is idle.
//
//===----------------------------------------------------------------------===//

#include "Native/Vector/Lanes.h"

namespace nnopt::runtime::NNOPT_ISA {

/// Returns the number of the next lane in each lane's group.
static Bits<Vector> getRotation(int64_t group) {
  Bits<Vector> from = {};
  for (int lane = 0; lane < kLanes; ++lane)
    from[lane] = (lane & -group) | ((lane + 1) & (group - 1));
  return from;
}

/// Adds a row of pixels to the sums of the lines from `First` to `Last`. With a
/// known `Width` and `Stride`, each input is loaded once for all the windows
/// that hold it. Where they are 0, the lines' own are used.
template <int64_t First, int64_t Last, int64_t Width, int64_t Stride,
          int64_t Lines, int64_t Count, typename Load>
NNOPT_INLINE static inline void
addRow(Vector (&sums)[Lines][Count], const DepthwiseLines &lines,
       const float *weights, const float *const *pixels, Load load) {
  auto forEachLine = [](auto body) NNOPT_INLINE {
    unroll<Last - First + 1>([&](auto i) NNOPT_INLINE { body(First + i); });
  };
  auto loadWeight = [&](int64_t line, int64_t x) NNOPT_INLINE {
    int64_t width = Width ? Width : lines.width;
    return Whole().load(weights + (x - line * lines.shift * width) * kLanes);
  };
  if constexpr (Width == 0) {
    for (int64_t x = 0; x < lines.width; ++x, pixels += lines.dilation) {
      Vector taps[Lines];
      forEachLine([&](int64_t l) NNOPT_INLINE { taps[l] = loadWeight(l, x); });
      unroll<Count>([&](auto i) NNOPT_INLINE {
        Vector input = load(pixels[i * lines.stride]);
        forEachLine([&](int64_t l)
                        NNOPT_INLINE { sums[l][i] += taps[l] * input; });
      });
    }
  } else {
    Vector taps[Lines][Width];
    forEachLine([&](int64_t l) NNOPT_INLINE {
      unroll<Width>([&](auto x)
                        NNOPT_INLINE { taps[l][x] = loadWeight(l, x); });
    });
    unroll<(Count - 1) * Stride + Width>([&](auto x) NNOPT_INLINE {
      constexpr int64_t kColumn = x;
      Vector input = load(pixels[kColumn]);
      unroll<Count>([&](auto i) NNOPT_INLINE {
        constexpr int64_t kTap = kColumn - i * Stride;
        if constexpr (kTap >= 0 && kTap < Width)
          forEachLine([&](int64_t l) NNOPT_INLINE {
            sums[l][i] += taps[l][kTap] * input;
            keepInOrder(sums[l][i]);
          });
      });
    });
  }
}

/// Computes `Count` neighbouring pixels of each line, for a vector of channels.
template <int64_t Lines, int64_t Count, int64_t Width, int64_t Stride,
          typename Access>
NNOPT_INLINE static inline void
convolveTile(const DepthwiseLines &lines, Bits<Vector> rotation,
             const float *weights, int64_t first, int64_t c, Access access) {
  static_assert(Count <= DepthwiseLines::kOverhang);
  Vector sums[Lines][Count];
  auto forEachSum = [&](auto body) NNOPT_INLINE {
    unroll<Lines>([&](auto l) NNOPT_INLINE {
      unroll<Count>([&](auto i) NNOPT_INLINE { body(sums[l][i]); });
    });
  };
  const Finish &finish = lines.finish;
  Vector bias = finish.bias ? access.load(finish.bias + c) : Vector{};
  forEachSum([&](Vector &sum) NNOPT_INLINE { sum = bias; });

  auto load = [&](const float *pixel)
                  NNOPT_INLINE { return access.load(pixel + c); };
  int64_t rowFloats = (Width ? Width : lines.width) * kLanes;
  for (int64_t round = lines.group; round > 0; --round) {
    int64_t y = lines.firstRow;
    const float *const *pixels = lines.pixels.data + first * lines.stride;
    const float *taps = weights + y * rowFloats;
    auto addRowsBelow = [&](int64_t end, auto top, auto bottom) NNOPT_INLINE {
      for (end = end < lines.endRow ? end : lines.endRow; y < end;
           ++y, pixels += lines.pixels.pitch, taps += rowFloats)
        addRow<top, bottom, Width, Stride>(sums, lines, taps, pixels, load);
    };
    constexpr std::integral_constant<int64_t, 0> kUpper;
    constexpr std::integral_constant<int64_t, Lines - 1> kLower;
    if constexpr (Lines > 1) {
      addRowsBelow(lines.shift, kUpper, kUpper);
      addRowsBelow(lines.height, kUpper, kLower);
    }
    addRowsBelow(lines.endRow, kLower, kLower);
    if (lines.group > 1)
      forEachSum([&](Vector &sum)
                     NNOPT_INLINE { sum = permute(sum, rotation); });
    weights += lines.height * rowFloats;
  }

  int64_t left = lines.count - first;
  auto forEachPixel = [&](auto rows, auto body) NNOPT_INLINE {
    unroll<Lines>([&](auto l) NNOPT_INLINE {
      auto *pixel = rows[l * lines.count + first] + c;
      unroll<Count>([&](auto i) NNOPT_INLINE {
        if (i == 0 || i < left)
          body(sums[l][i], pixel);
        pixel += rows.pitch;
        // The compiler would otherwise keep an offset for each, in memory.
        asm("" : "+r"(pixel));
      });
    });
  };
  if (finish.addend.data)
    forEachPixel(finish.addend,
                 [&](Vector &sum, const float *addend)
                     NNOPT_INLINE { sum += access.load(addend); });
  if (finish.low > -kInfinity || finish.high < kInfinity)
    forEachSum([&](Vector &sum)
                   NNOPT_INLINE { sum = clamp(sum, finish.low, finish.high); });
  forEachPixel(lines.result, [&](Vector sum, float *to)
                                 NNOPT_INLINE { access.store(to, sum); });
}

/// A vector of channels goes along the whole line, so that its weights, and the
/// pixels that neighbouring tiles share, stay in the nearest cache.
template <int64_t Lines, int64_t Count, int64_t Width, int64_t Stride,
          bool IsWhole = true>
static void convolveTiles(const DepthwiseLines &given) {
  // A copy, which no store can alias.
  const DepthwiseLines lines = given;
  Bits<Vector> rotation =
      lines.group > 1 ? getRotation(lines.group) : Bits<Vector>{};
  int64_t perChannel = lines.group * lines.height * lines.width;
  for (int64_t c = lines.firstChannel; c < lines.endChannel; c += kLanes) {
    const float *weights = lines.weights + c * perChannel;
    int64_t last = lines.endChannel - kLanes;
    for (int64_t first = 0; first < lines.count; first += Count) {
      if constexpr (IsWhole)
        convolveTile<Lines, Count, Width, Stride>(
            lines, rotation, weights, first, c < last ? c : last, Whole());
      else
        convolveTile<Lines, Count, Width, Stride>(
            lines, rotation, weights, first, 0, Part{lines.endChannel});
    }
  }
}

template <int64_t Lines, int64_t Count>
static void convolveWindows(const DepthwiseLines &lines) {
  auto convolve = convolveTiles<Lines, Count, 0, 0>;
  unroll<3>([&](auto index) {
    constexpr int64_t kWidth = 2 * index + 3;
    if (lines.width == kWidth && lines.dilation == 1 && lines.stride <= 2)
      convolve = lines.stride == 1 ? convolveTiles<Lines, Count, kWidth, 1>
                                   : convolveTiles<Lines, Count, kWidth, 2>;
  });
  convolve(lines);
}

template <int64_t Lines>
static void convolveLines(const DepthwiseLines &lines) {
  // Take the shorter tile if it needs no more rounds, or wastes nothing.
  if (lines.count % 7 == 0 || (lines.count + 6) / 7 == (lines.count + 7) / 8)
    convolveWindows<Lines, 7>(lines);
  else
    convolveWindows<Lines, 8>(lines);
}

void convolveDepthwise(const DepthwiseLines &lines) {
  bool isWhole = lines.endChannel >= kLanes;
  if constexpr (kRegisters >= 32)
    if (isWhole && lines.shift > 0)
      return convolveLines<2>(lines);
  for (int64_t index = 0; index <= (lines.shift > 0); ++index) {
    DepthwiseLines line = lines;
    int64_t top = index * lines.shift, bottom = top + lines.height;
    int64_t skipped = top > lines.firstRow ? top - lines.firstRow : 0;
    line.pixels = lines.pixels.from(skipped);
    line.firstRow = lines.firstRow + skipped - top;
    line.endRow = (lines.endRow < bottom ? lines.endRow : bottom) - top;
    line.result = lines.result.from(index * lines.count);
    line.finish.addend = lines.finish.addend.from(index * lines.count);
    if (isWhole)
      convolveLines<1>(line);
    else
      convolveTiles<1, 8, 0, 0, /*IsWhole=*/false>(line);
  }
}

} // namespace nnopt::runtime::NNOPT_ISA

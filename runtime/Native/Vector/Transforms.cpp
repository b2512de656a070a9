//===- Transforms.cpp - Winograd's transforms, in one dimension -----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// With M the polynomial whose roots are the finite points, the input transform
// has a row M(x) / (x - p) for each of them, and M itself for infinity. The
// output transform has the powers of the points.
//
//===----------------------------------------------------------------------===//

#include "Native/Vector/Vector.h"
#include "Native/WinogradPoints.h"

namespace nnopt::runtime::NNOPT_ISA {

/// Sums every other element from `first` on, weighted by the terms of
/// `multiplyRootPairs(Points, Skipped)`.
template <int64_t Points, int64_t Skipped>
NNOPT_INLINE static inline Vector weigh(const Vector *first) {
  constexpr int64_t kDegree = Points / 2 - (Skipped < 0 ? 1 : 2);
  Vector sum = first[2 * kDegree];
  unroll<kDegree>([&](auto i) NNOPT_INLINE {
    constexpr float kTerm = multiplyRootPairs(Points, Skipped).terms[i];
    sum += kTerm * first[2 * i];
  });
  return sum;
}

template <int64_t Points>
static void transformInput(const float *const *pixels, int64_t offset,
                           Rows points, int64_t channels) {
  const float *sources[Points];
  unroll<Points>([&](auto i) NNOPT_INLINE { sources[i] = pixels[i] + offset; });
  coverWithVectors(channels, [&](int64_t c, auto access) NNOPT_INLINE {
    Vector x[Points];
    unroll<Points>([&](auto i)
                       NNOPT_INLINE { x[i] = access.load(sources[i] + c); });
    access.store(points[0] + c, weigh<Points, -1>(x));
    unroll<Points / 2 - 1>([&](auto pair) NNOPT_INLINE {
      constexpr float kPoint = getWinogradPoint(Points, pair);
      Vector even = weigh<Points, pair>(x + 2);
      Vector odd = weigh<Points, pair>(x + 1);
      access.store(points[2 * pair + 1] + c, even + kPoint * odd);
      access.store(points[2 * pair + 2] + c, even - kPoint * odd);
    });
    access.store(points[Points - 1] + c, weigh<Points, -1>(x + 1));
  });
}

static constexpr double raise(double base, int64_t exponent) {
  return exponent == 0 ? 1 : base * raise(base, exponent - 1);
}

template <int64_t Points, int64_t Outputs>
static void transformOutput(ConstRows points, Rows pixels, int64_t count,
                            int64_t channels, const Finish &given) {
  constexpr int64_t kPairs = Points / 2 - 1;
  const Finish finish = given;
  withFinish(finish, pixels, [&](auto store) NNOPT_INLINE {
    forEachVector(channels, [&](int64_t c, auto access) NNOPT_INLINE {
      // Each pair's sum serves the even powers, and its difference the odd
      // ones.
      Vector combined[kPairs][2];
      unroll<kPairs>([&](auto pair) NNOPT_INLINE {
        Vector plus = access.load(points[2 * pair + 1] + c);
        Vector minus = access.load(points[2 * pair + 2] + c);
        combined[pair][0] = plus + minus;
        combined[pair][1] = plus - minus;
      });
      Vector bias = finish.bias ? access.load(finish.bias + c) : Vector{};
      unroll<Outputs>([&](auto i) NNOPT_INLINE {
        if (i >= count)
          return;
        Vector sum = bias;
        if (i == 0)
          sum += access.load(points[0] + c);
        if (i == Outputs - 1)
          sum += access.load(points[Points - 1] + c);
        constexpr int64_t kExponent = i;
        unroll<kPairs>([&](auto pair) NNOPT_INLINE {
          constexpr float kPower =
              raise(getWinogradPoint(Points, pair), kExponent);
          sum += kPower * combined[pair][kExponent % 2];
        });
        store(access, sum, i, c);
      });
    });
  });
}

/// Calls `visit` with each size of transform, as a constant.
template <typename Visit>
static void forEachSize(Visit visit) {
  unroll<kMaxWinogradPoints / 2 - 1>([&](auto index) {
    visit(std::integral_constant<int64_t, 2 * index + 4>());
  });
}

InputTransform getInputTransform(int64_t points) {
  InputTransform found = nullptr;
  forEachSize([&](auto size) {
    if (size == points)
      found = transformInput<size>;
  });
  return found;
}

OutputTransform getOutputTransform(int64_t points, int64_t outputs) {
  OutputTransform found = nullptr;
  forEachSize([&](auto size) {
    // Filters of odd length leave an even number of outputs.
    constexpr int64_t kPoints = size;
    unroll<kPoints / 2 - 1>([&](auto index) {
      constexpr int64_t kOutputs = 2 * index + 2;
      if (kPoints == points && kOutputs == outputs)
        found = transformOutput<kPoints, kOutputs>;
    });
  });
  return found;
}

} // namespace nnopt::runtime::NNOPT_ISA

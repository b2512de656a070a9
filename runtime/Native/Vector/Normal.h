//===- Normal.h - The standard normal distribution --------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_RUNTIME_NATIVE_VECTOR_NORMAL_H
#define NNOPT_RUNTIME_NATIVE_VECTOR_NORMAL_H

#include "Native/Vector/Functions.h"
#include "Native/Vector/Lanes.h"

namespace nnopt::runtime::NNOPT_ISA {

/// The density at 0.
inline constexpr double kPeakDensity = 0.3989422804014327;

/// Taylor series of the upper tail, around the multiples of `kSpacing`, and in
/// units of that. The last piece is zero, and serves all that lies beyond.
struct TailPieces {
  static constexpr int kPieces = 16, kTerms = 6;
  static constexpr double kSpacing = 0.36;

  constexpr TailPieces() {
    for (int piece = 0; piece + 1 < kPieces; ++piece) {
      // The library's exp and erf are not constexpr. These series have enough
      // terms for f64, and no cancellation.
      double x = piece * kSpacing, growth = 0, area = 0, even = 1, odd = x;
      for (int n = 1; n < 100; ++n) {
        growth += even;
        area += odd;
        even *= x * x / (2 * n);
        odd *= x * x / (2 * n + 1);
      }
      double factor = kPeakDensity / growth;
      terms[0][piece] = static_cast<float>(0.5 - factor * area);
      // The derivatives are the density times Hermite's polynomials.
      double hermite = 1, previous = 0;
      for (int n = 1; n < kTerms; ++n) {
        factor *= -kSpacing / n;
        terms[n][piece] = static_cast<float>(factor * hermite);
        double next = x * hermite - (n - 1) * previous;
        previous = hermite;
        hermite = next;
      }
    }
  }

  alignas(64) float terms[kTerms][kPieces] = {};
};

/// Returns the probability beyond `x`, which is not negative, within 2e-7.
template <typename V>
NNOPT_INLINE inline V getUpperTail(V x) {
  if constexpr (kLanes == TailPieces::kPieces) {
    // A register holds one term of all the pieces, which is twice as fast.
    static constexpr TailPieces kTable;
    constexpr float kPerUnit = 1 / TailPieces::kSpacing;
    V position = atMost(x * kPerUnit, splat<V>(TailPieces::kPieces - 1));
    V piece = position + kRounder, rest = position - (piece - kRounder);
    auto lookUp = [&](int64_t term) NNOPT_INLINE {
      return mapVectors(piece, [&](Vector from) NNOPT_INLINE {
        return permute(Whole().load(kTable.terms[term]), Bits<Vector>(from));
      });
    };
    V sum = lookUp(TailPieces::kTerms - 1);
    unroll<TailPieces::kTerms - 1>([&](auto done) NNOPT_INLINE {
      sum = sum * rest + lookUp(TailPieces::kTerms - 2 - done);
    });
    return sum;
  } else {
    // Abramowitz and Stegun, 26.2.17.
    V t = 1.0F / (1.0F + 0.2316419F * x);
    constexpr float kDensity = kPeakDensity;
    V series = evaluate(t, kDensity * 0.319381530F, kDensity * -0.356563782F,
                        kDensity * 1.781477937F, kDensity * -1.821255978F,
                        kDensity * 1.330274429F);
    return series * t * exp2(-0.5F * kLog2E * x * x);
  }
}

template <typename V>
NNOPT_INLINE inline V normalDistribution(V x) {
  V tail = getUpperTail(abs(x));
  return x > 0.0F ? 1.0F - tail : tail;
}

} // namespace nnopt::runtime::NNOPT_ISA

#endif // NNOPT_RUNTIME_NATIVE_VECTOR_NORMAL_H

//===- WinogradPoints.h - Where Winograd's polynomials are sampled --------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A transform of size 2n + 2 samples at 0, at n pairs +p and -p, and at
// infinity, in that order. The pairs share their even and odd terms.
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_RUNTIME_NATIVE_WINOGRADPOINTS_H
#define NNOPT_RUNTIME_NATIVE_WINOGRADPOINTS_H

#include "Support/Limits.h"

namespace nnopt::runtime {

using nnopt::kMaxWinogradPoints;

/// Returns the positive point of a pair. Rounding errors are least when the
/// points lie in nearly reciprocal couples.
constexpr double getWinogradPoint(int64_t points, int64_t pair) {
  constexpr double kPoints[][4] = {
      {1}, {0.625, 1.5}, {0.5, 1, 2}, {0.4375, 0.8125, 1.25, 2.25}};
  return kPoints[points / 2 - 2][pair];
}

/// Returns the value of a finite point.
constexpr double locateWinogradPoint(int64_t points, int64_t index) {
  return index == 0 ? 0
                    : getWinogradPoint(points, (index - 1) / 2) *
                          (index % 2 == 1 ? 1 : -1);
}

/// Returns the reciprocal of Lagrange's denominator for a point.
constexpr double getLagrangeFactor(int64_t points, int64_t index) {
  double factor = 1;
  for (int64_t other = 0; index < points - 1 && other < points - 1; ++other)
    if (other != index)
      factor /= locateWinogradPoint(points, index) -
                locateWinogradPoint(points, other);
  return factor;
}

/// A polynomial in x^2, from its constant term up.
struct EvenPolynomial {
  double terms[kMaxWinogradPoints / 2];
};

/// Returns the product of x^2 - p^2 over all pairs but the one `skipped`.
constexpr EvenPolynomial multiplyRootPairs(int64_t points,
                                           int64_t skipped = -1) {
  EvenPolynomial product = {{1}};
  for (int64_t pair = 0; pair < points / 2 - 1; ++pair) {
    if (pair == skipped)
      continue;
    double point = getWinogradPoint(points, pair);
    for (int64_t i = kMaxWinogradPoints / 2 - 1; i >= 0; --i)
      product.terms[i] =
          (i > 0 ? product.terms[i - 1] : 0) - point * point * product.terms[i];
  }
  return product;
}

} // namespace nnopt::runtime

#endif // NNOPT_RUNTIME_NATIVE_WINOGRADPOINTS_H

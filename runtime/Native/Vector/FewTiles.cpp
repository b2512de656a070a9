//===- FewTiles.cpp - Winograd's products from the plain filters ----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Native/Vector/Vector.h"
#include "Native/WinogradPoints.h"

namespace nnopt::runtime::NNOPT_ISA {

static constexpr int64_t kPoints = FewTiles::kPoints, kTiles = FewTiles::kTiles;
static constexpr int64_t kFilterFloats = FewTiles::kTaps * kLanes;

/// Returns the value of a polynomial of three terms at one of the points.
template <int64_t Point, typename Get>
NNOPT_INLINE static inline Vector sample(Get get) {
  if constexpr (Point == 0 || Point == kPoints - 1) {
    return get(Point == 0 ? 0 : 2);
  } else {
    // The two points of a pair share the even terms.
    constexpr float kAt = locateWinogradPoint(kPoints, Point);
    Vector even = get(0) + (kAt * kAt) * get(2);
    return even + kAt * get(1);
  }
}

/// Adds `count` inputs to the products of one row of points.
template <int64_t Row>
static void addInputs(const float *samples, const float *filters, int64_t count,
                      Rows products, bool isFirst, bool isLast) {
  products = products.from(Row * kPoints * kTiles);
  samples += Row * kPoints * kTiles * FewTiles::kInputs;
  Vector sums[kPoints * kTiles] = {};
  // Each row of points fetches its part of the next block of filters.
  constexpr int64_t kStep = kFilterFloats / kPoints;
  const float *ahead =
      filters + FewTiles::kInputs * (2 * kFilterFloats + Row * kStep);
  for (; count > 0; --count, ++samples, filters += kFilterFloats) {
    __builtin_prefetch(ahead, /*rw=*/0, /*locality=*/2);
    __builtin_prefetch(ahead + kStep / 2, /*rw=*/0, /*locality=*/2);
    ahead += kStep;
    Vector terms[3];
    unroll<3>([&](auto x) NNOPT_INLINE {
      terms[x] = sample<Row>([&](int64_t y) NNOPT_INLINE {
        return Whole().load(filters + (3 * y + x) * kLanes);
      });
    });
    unroll<kPoints>([&](auto point) NNOPT_INLINE {
      Vector weight =
          sample<point>([&](int64_t x) NNOPT_INLINE { return terms[x]; });
      unroll<kTiles>([&](auto tile) NNOPT_INLINE {
        int64_t index = point * kTiles + tile;
        sums[index] += weight * samples[index * FewTiles::kInputs];
        keepInOrder(sums[index]);
      });
    });
  }
  unroll<kPoints * kTiles>([&](auto index) NNOPT_INLINE {
    constexpr float kFactor = getLagrangeFactor(kPoints, Row) *
                              getLagrangeFactor(kPoints, index / kTiles);
    Vector sum = sums[index];
    if (!isFirst)
      sum += Whole().load(products[index]);
    Whole().store(products[index], isLast ? sum * kFactor : sum);
  });
}

void multiplyFewTiles(const FewTiles &tiles) {
  if constexpr (kRegisters >= 32) {
    for (int64_t first = 0; first < tiles.inputs; first += FewTiles::kInputs) {
      int64_t left = tiles.inputs - first;
      bool isLast = left <= FewTiles::kInputs;
      unroll<kPoints>([&](auto row) {
        addInputs<row>(tiles.samples + first * kPoints * kPoints * kTiles,
                       tiles.filters + first * kFilterFloats,
                       isLast ? left : FewTiles::kInputs, tiles.products,
                       first == 0, isLast);
      });
    }
  }
}

} // namespace nnopt::runtime::NNOPT_ISA

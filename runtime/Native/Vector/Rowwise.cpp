//===- Rowwise.cpp - Elementwise stages and normalisations ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Native/Vector/Formulas.h"
#include "Native/Vector/Lanes.h"

#include <cmath>

namespace nnopt::runtime::NNOPT_ISA {

template <typename Apply>
static void mapRows(const Stage stage, ConstRows src, Rows dst, int64_t rows,
                    int64_t columns, Apply apply) {

  if (!stage.scale.data && !stage.addend.data && src.pitch == columns &&
      dst.pitch == columns)
    columns *= std::exchange(rows, 1);
  auto mapAll = [&](auto scales, auto adds) NNOPT_INLINE {
    for (int64_t row = 0; row < rows; ++row) {
      const float *from = src[row];
      const float *scale = scales ? stage.scale[row] : nullptr;
      const float *addend = adds ? stage.addend[row] : nullptr;
      float *to = dst[row];
      forEachBundle(columns, [&](int64_t c, auto access) NNOPT_INLINE {
        auto x = access.load(from + c);
        if (scales)
          x *= access.load(scale + c);
        if (adds)
          x += access.load(addend + c);
        access.store(to + c, apply(x));
      });
    }
  };
  if (stage.scale.data && stage.addend.data)
    mapAll(std::true_type(), std::true_type());
  else if (stage.scale.data)
    mapAll(std::true_type(), std::false_type());
  else if (stage.addend.data)
    mapAll(std::false_type(), std::true_type());
  else
    mapAll(std::false_type(), std::false_type());
}

Formula findFormula(const char *algorithm) {
  Formula position = 0, found = kIdentity;
  listFormulas(/*alpha=*/0, /*beta=*/0, [&](const char *name, auto) {
    if (std::strcmp(name, algorithm) == 0)
      found = position;
    ++position;
  });
  return found;
}

/// Division is rare, and so is not compiled once for each formula.
static void divideRows(ConstRows src, ConstRows divisors, Rows dst,
                       int64_t rows, int64_t columns) {
  for (int64_t row = 0; row < rows; ++row)
    forEachVector(columns, [&](int64_t c, auto access) NNOPT_INLINE {
      access.store(dst[row] + c,
                   access.load(src[row] + c) / access.load(divisors[row] + c));
    });
}

void applyStage(const Stage &stage, ConstRows src, Rows dst, int64_t rows,
                int64_t columns) {
  if (stage.divides)
    return divideRows(src, stage.scale, dst, rows, columns);
  Formula position = 0, wanted = stage.formula;
  listFormulas(stage.alpha, stage.beta,
               [&](const char *, auto apply) NNOPT_INLINE {
                 if (position++ == wanted)
                   mapRows(stage, src, dst, rows, columns, apply);
               });
}

/// Returns the sum of `term(index, access)` over `size` elements. It works in
/// blocks, so that rounding errors do not grow with the size.
template <typename Term>
NNOPT_INLINE static inline double sumVectors(int64_t size, Term term) {
  constexpr int64_t kBlock = 1024;
  double total = 0;
  for (int64_t first = 0; first < size; first += kBlock) {
    Vector sum = {};
    forEachBundle(size - first < kBlock ? size - first : kBlock,
                  [&](int64_t c, auto access) NNOPT_INLINE {
                    sum +=
                        foldVectors(term(first + c, access),
                                    [](Vector a, Vector b) { return a + b; });
                  });
    total += sumLanes(sum);
  }
  return total;
}

void normalize(const Normalization &given) {
  const Normalization row = given;
  double share = 1.0 / row.size;
  double sum = sumVectors(row.size, [&](int64_t c, auto access) NNOPT_INLINE {
    auto x = access.load(row.src + c);
    if (row.addend)
      x += access.load(row.addend + c);
    access.store(row.dst + c, x);
    return x;
  });
  float mean = row.subtractsMean ? static_cast<float>(sum * share) : 0;
  double squares =
      sumVectors(row.size, [&](int64_t c, auto access) NNOPT_INLINE {
        auto deviation = access.load(row.dst + c, mean) - mean;
        return deviation * deviation;
      });
  float factor =
      1 / std::sqrt(static_cast<float>(squares * share) + row.epsilon);
  forEachBundle(row.size, [&](int64_t c, auto access) NNOPT_INLINE {
    auto x = (access.load(row.dst + c) - mean) * factor;
    if (row.scale)
      x *= access.load(row.scale + c);
    if (row.shift)
      x += access.load(row.shift + c);
    access.store(row.dst + c, x);
  });
}

// Each step goes through all the rows, so that their latencies overlap.
void exponentiate(const Scores &given, Exponentials *byRow) {
  const Scores scores = given;
  for (int64_t r = 0; r < scores.rows; ++r) {
    float *row = scores.data[r];
    const float *mask = scores.masks ? scores.masks[r] : nullptr;
    Vector greatest = splat(-kInfinity);
    auto addMask = [&](auto getMask) NNOPT_INLINE {
      forEachBundle(scores.columns, [&](int64_t c, auto access) NNOPT_INLINE {
        auto x = access.load(row + c) * scores.scale + getMask(c, access);
        if constexpr (std::is_same_v<decltype(access), Part>)
          // Past the end there is -infinity, which adds nothing to the sum.
          x = access.blend(x, -kInfinity);
        greatest = atLeast(greatest, foldVectors(x, atLeast<Vector>));
        WholeOf<decltype(x)>().store(row + c, x);
      });
    };
    if (mask && !scores.repeatsMask)
      addMask([&](int64_t c, auto access)
                  NNOPT_INLINE { return access.load(mask + c); });
    else
      addMask([each = mask ? *mask : 0.0F](int64_t, auto)
                  NNOPT_INLINE { return each; });
    byRow[r].greatest = foldLanes(greatest, atLeast<Vector>);
  }
  int64_t padded = (scores.columns + kLanes - 1) / kLanes * kLanes;
  for (int64_t r = 0; r < scores.rows; ++r) {
    float *row = scores.data[r];
    // A part of a row may be all masked, and must then count for nothing.
    float shift = byRow[r].greatest == -kInfinity ? 0 : byRow[r].greatest;
    byRow[r].sum = static_cast<float>(
        sumVectors(padded, [&](int64_t c, auto access) NNOPT_INLINE {
          auto power = exp(access.load(row + c) - shift);
          access.store(row + c, power);
          return power;
        }));
  }
}

void scaleRow(const float *src, float factor, float *dst, int64_t size) {
  forEachVector(size, [&](int64_t c, auto access) NNOPT_INLINE {
    access.store(dst + c, access.load(src + c) * factor);
  });
}

} // namespace nnopt::runtime::NNOPT_ISA

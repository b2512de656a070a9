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
  for (int64_t row = 0; row < rows; ++row) {
    const float *from = src[row], *scale = stage.scale.from(row).data,
                *addend = stage.addend.from(row).data;
    float *to = dst[row];
    auto mapRow = [&](auto prepare) NNOPT_INLINE {
      forEachBundle(columns, [&](int64_t c, auto access) NNOPT_INLINE {
        auto load = [&](const float *operand)
                        NNOPT_INLINE { return access.load(operand + c); };
        access.store(to + c, apply(prepare(load(from), load)));
      });
    };
    if (scale && addend)
      mapRow([&](auto x, auto load)
                 NNOPT_INLINE { return x * load(scale) + load(addend); });
    else if (scale)
      mapRow([&](auto x, auto load) NNOPT_INLINE { return x * load(scale); });
    else if (addend)
      mapRow([&](auto x, auto load) NNOPT_INLINE { return x + load(addend); });
    else
      mapRow([](auto x, auto) NNOPT_INLINE { return x; });
  }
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

void applyStage(const Stage &stage, ConstRows src, Rows dst, int64_t rows,
                int64_t columns) {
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
    forEachVector(size - first < kBlock ? size - first : kBlock,
                  [&](int64_t c, auto access)
                      NNOPT_INLINE { sum += term(first + c, access); });
    unroll<kLanes>([&](int64_t lane) NNOPT_INLINE { total += sum[lane]; });
  }
  return total;
}

void normalize(const Normalization &given) {
  const Normalization row = given;
  double sum = sumVectors(row.size, [&](int64_t c, auto access) NNOPT_INLINE {
    Vector x = access.load(row.src + c);
    if (row.addend)
      x += access.load(row.addend + c);
    access.store(row.dst + c, x);
    return x;
  });
  float mean = row.subtractsMean ? static_cast<float>(sum / row.size) : 0;
  double squares =
      sumVectors(row.size, [&](int64_t c, auto access) NNOPT_INLINE {
        Vector deviation = access.load(row.dst + c, mean) - mean;
        return deviation * deviation;
      });
  auto factor =
      static_cast<float>(1 / std::sqrt(squares / row.size + row.epsilon));
  forEachVector(row.size, [&](int64_t c, auto access) NNOPT_INLINE {
    Vector x = (access.load(row.dst + c) - mean) * factor;
    if (row.scale)
      x *= access.load(row.scale + c);
    if (row.shift)
      x += access.load(row.shift + c);
    access.store(row.dst + c, x);
  });
}

Exponentials exponentiate(float *row, float scale, const float *mask,
                          int64_t size) {
  static constexpr float kZeros[kLanes] = {};
  Vector greatest = splat(-kInfinity);
  forEachVector(size, [&](int64_t c, auto access) NNOPT_INLINE {
    // Past the end this gives -infinity, which adds nothing to the sum.
    Vector x = access.load(row + c) * scale +
               access.load(mask ? mask + c : kZeros, -kInfinity);
    greatest = atLeast(greatest, x);
    Whole().store(row + c, x);
  });
  float most = foldLanes(greatest, atLeast<Vector>);
  // A part of a row may be all masked, and must then count for nothing.
  float shift = most == -kInfinity ? 0 : most;
  constexpr int64_t kBlock = 1024;
  double total = 0;
  for (int64_t first = 0; first < size; first += kBlock) {
    int64_t end = size - first < kBlock ? size : first + kBlock;
    Vector sum = {};
    for (int64_t c = first; c < end; c += kLanes) {
      Vector power = exp(Whole().load(row + c) - shift);
      Whole().store(row + c, power);
      sum += power;
    }
    total += foldLanes(sum, [](Vector a, Vector b) { return a + b; });
  }
  return {most, static_cast<float>(total)};
}

void scaleRow(const float *src, float factor, float *dst, int64_t size) {
  forEachVector(size, [&](int64_t c, auto access) NNOPT_INLINE {
    access.store(dst + c, access.load(src + c) * factor);
  });
}

} // namespace nnopt::runtime::NNOPT_ISA

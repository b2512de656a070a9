//===- Unpacked.cpp - Matrices that are not in panels ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Native/Vector/Lanes.h"

namespace nnopt::runtime::NNOPT_ISA {

/// How many rows of a matrix are fetched ahead of their use.
static constexpr int64_t kRowsAhead = 32;

void multiplyByTransposed(const SmallProduct &given) {
  // A copy, which no store can alias.
  const SmallProduct product = given;
  int64_t share = (kLanes + product.rows - 1) / product.rows;
  for (int64_t first = 0; first < product.columns; first += kLanes) {
    // Past the end, lanes repeat the last column.
    auto multiplyBlock = [&](auto getColumn) NNOPT_INLINE {
      for (int64_t row = 0; row < product.rows; ++row) {
        // The loads go across the rows of `rhs`, which the hardware does not
        // foresee. Each row of `lhs` fetches a share of a later block.
        const float *ahead = product.rhs[first + kRowsAhead + row * share];
        Vector sums[kLanes] = {};
        forEachVector(product.depth, [&](int64_t k, auto access) NNOPT_INLINE {
          for (int64_t i = 0; i < share; ++i)
            __builtin_prefetch(ahead + i * product.rhs.pitch + k);
          Vector left = access.load(product.lhs[row] + k);
          unroll<kLanes>([&](auto i) NNOPT_INLINE {
            sums[i] += left * access.load(product.rhs[getColumn(i)] + k);
          });
        });
        Whole().store(product.result[row] + first, sumEach(sums));
      }
    };
    int64_t last = product.columns - 1;
    if (first + kLanes <= product.columns)
      multiplyBlock([&](int64_t i) NNOPT_INLINE { return first + i; });
    else
      multiplyBlock([&](int64_t i) NNOPT_INLINE {
        return first + i < last ? first + i : last;
      });
  }
}

template <int64_t Height, int64_t Width, typename Access>
NNOPT_INLINE static inline void sumRows(const SmallProduct &product,
                                        int64_t row, int64_t column,
                                        Access access) {
  Vector sums[Height][Width] = {};
  for (int64_t k = 0; k < product.depth; ++k) {
    unroll<Width>([&](auto v) NNOPT_INLINE {
      const float *from = product.rhs[k] + column + v * kLanes;
      __builtin_prefetch(from + kRowsAhead * product.rhs.pitch);
      Vector right = access.load(from);
      unroll<Height>([&](auto r) NNOPT_INLINE {
        sums[r][v] += product.lhs[row + r][k] * right;
      });
    });
  }
  unroll<Height>([&](auto r) NNOPT_INLINE {
    unroll<Width>([&](auto v) NNOPT_INLINE {
      Whole().store(product.result[row + r] + column + v * kLanes, sums[r][v]);
    });
  });
}

void multiplyUnpacked(const SmallProduct &given) {
  const SmallProduct product = given;
  constexpr int64_t kHeight = kRegisters / 8 + 1, kWidth = 4;
  for (int64_t row = 0; row < product.rows; row += kHeight) {
    int64_t height =
        product.rows - row < kHeight ? product.rows - row : kHeight;
    unroll<kHeight>([&](auto index) {
      constexpr int64_t kRows = index + 1;
      if (height != kRows)
        return;
      int64_t done = 0;
      for (; done + kWidth * kLanes <= product.columns; done += kWidth * kLanes)
        sumRows<kRows, kWidth>(product, row, done, Whole());
      forEachVector(product.columns - done,
                    [&](int64_t c, auto access) NNOPT_INLINE {
                      sumRows<kRows, 1>(product, row, done + c, access);
                    });
    });
  }
}

void copyPadded(ConstRows src, Rows dst, int64_t rows, int64_t columns) {
  for (int64_t row = 0; row < rows; ++row)
    forEachVector(columns, [&](int64_t c, auto access) NNOPT_INLINE {
      Vector x = access.load(src[row] + c);
      // A call of memcpy, which the compiler would make of this, is slower.
      asm("" : : : "memory");
      Whole().store(dst[row] + c, x);
    });
}

void transposePadded(ConstRows src, Rows dst, int64_t rows, int64_t columns) {
  for (int64_t first = 0; first < rows; first += kLanes) {
    forEachVector(columns, [&](int64_t c, auto access) NNOPT_INLINE {
      Vector block[kLanes];
      unroll<kLanes>([&](auto i) NNOPT_INLINE {
        block[i] =
            first + i < rows ? access.load(src[first + i] + c) : Vector{};
      });
      transpose(block);
      unroll<kLanes>([&](auto i) NNOPT_INLINE {
        if (std::is_same_v<decltype(access), Whole> || c + i < columns)
          Whole().store(dst[c + i] + first, block[i]);
      });
    });
  }
}

} // namespace nnopt::runtime::NNOPT_ISA

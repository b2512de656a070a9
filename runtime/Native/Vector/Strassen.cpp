//===- Strassen.cpp - The passes around Strassen's products ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Native/Strassen.h"

#include "Native/Vector/Functions.h"
#include "Native/Vector/Lanes.h"

namespace nnopt::runtime::NNOPT_ISA {

void splitRows(const RowPair &given) {
  // A copy, which no store can alias.
  const RowPair pair = given;
  auto load = [&](int64_t row, int64_t c) NNOPT_INLINE {
    return Whole().load(pair.rows[row] + c) * Whole().load(pair.scales + c);
  };
  Vector sizes[2] = {};
  for (int64_t c = 0; c < pair.half; c += kLanes)
    unroll<2>([&](auto row) NNOPT_INLINE {
      sizes[row] += abs(load(row, c)) + abs(load(row, pair.half + c));
    });
  auto getSize = [&](int64_t row) NNOPT_INLINE {
    float size = sumLanes(sizes[row]);
    if (size != kInfinity)
      return size;
    // The sum may just have overflowed. Only a true infinity gives NaN here.
    Vector zeros = {};
    for (int64_t c = 0; c < 2 * pair.half; c += kLanes)
      zeros += load(row, c) * 0.0F;
    return std::numeric_limits<float>::max() + sumLanes(zeros);
  };
  Balance top(getSize(0)), bottom(getSize(1));
  pair.factors[0] = top.up;
  pair.factors[1] = bottom.up;
  auto balance = [&](int64_t row, int64_t c) NNOPT_INLINE {
    const Balance &own = row == 0 ? top : bottom;
    return own.isFinite ? load(row, c) * own.down : Vector{};
  };
  for (int64_t c = 0; c < pair.half; c += kLanes) {
    auto operands = getLeftOperands(balance(0, c), balance(0, pair.half + c),
                                    balance(1, c), balance(1, pair.half + c));
    unroll<kStrassenProducts>([&](auto i) NNOPT_INLINE {
      Whole().store(pair.operands[i] + c, operands[i]);
    });
  }
}

void mergeQuarters(const Quarters &given) {
  const Quarters all = given;
  withFinish(all.finish, all.result, [&](auto store) NNOPT_INLINE {
    for (int64_t top = 0; top < all.rows; top += 2) {
      for (int64_t c = 0; c < all.half; c += kLanes) {
        Operands<Vector> products;
        unroll<kStrassenProducts>([&](auto i) NNOPT_INLINE {
          products[i] = Whole().load(all.products[i][top / 2] + c);
        });
        auto quarters = getQuarters(products);
        unroll<4>([&](auto i) NNOPT_INLINE {
          int64_t row = top + i / 2, column = c + i % 2 * all.half;
          if (row == all.rows || column >= all.columns)
            return;
          Vector value = quarters[i] *
                         Whole().load(all.columnFactors + column) *
                         all.rowFactors[row];
          if (all.finish.bias)
            value += Whole().load(all.finish.bias + column);
          if (column + kLanes <= all.columns)
            store(Whole(), value, row, column);
          else
            store(Part{all.columns - column}, value, row, column);
        });
      }
    }
  });
}

} // namespace nnopt::runtime::NNOPT_ISA

//===- QuantizedRounded.cpp - Bytes times quantised weights ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Native/Vector/Lanes.h"
#include "Native/Vector/QuantizedTiles.h"

#ifdef __AVX2__
namespace nnopt::runtime::NNOPT_ISA {

/// Puts the even ones of each eight lanes before the odd ones, as the low and
/// the high halves of a word's bytes hold their weights.
template <int... Lane>
NNOPT_INLINE static inline Vector
groupByParity(Vector x, std::integer_sequence<int, Lane...>) {
  return __builtin_shufflevector(
      x, x, (Lane / 8 * 8 + Lane % 4 * 2 + Lane % 8 / 4)...);
}

void roundRow(const float *src, int64_t size, const QuantizedPanel &panel,
              const RoundedRows &dst) {
  // A sum with this has its integer part, rounded to even, in its low bits.
  constexpr float kShift = 0x1.8p23F;
  constexpr float kMost = 127;
  const int64_t length = dst.span, end = panel.blocks * panel.block;
  const bool isHalved = panel.bits == 4;
  const int32_t zeroPoint = panel.zeroPoint;
  auto *bytes = reinterpret_cast<uint8_t *>(dst.bytes.data);
  RoundedSpan *span = dst.spans.data;
  auto load = [&](int64_t k) NNOPT_INLINE {
    return k + kLanes <= size ? Whole().load(src + k)
           : k < size         ? Part{size - k}.load(src + k)
                              : Vector{};
  };
  // As integers, magnitudes keep their order, and NaN is the greatest.
  auto takeGreater = [](Vector a, Vector b) NNOPT_INLINE {
    return Vector(Ints(a) < Ints(b) ? Ints(b) : Ints(a));
  };
  for (int64_t begin = 0; begin < end; begin += length) {
    Vector magnitudes = {}, sums = {};
    for (int64_t k = begin; k < begin + length; k += kLanes)
      magnitudes = takeGreater(magnitudes, Vector(Ints(load(k)) & INT32_MAX));
    float greatest = foldLanes(magnitudes, takeGreater);
    constexpr float kLeast = kMost * std::numeric_limits<float>::min();
    float factor = greatest >= kLeast ? kMost / greatest : 0;
    for (int64_t k = begin; k < begin + length; k += kLanes) {
      Vector x = isHalved ? groupByParity(load(k), LaneNumbers()) : load(k);
      Vector shifted = x * factor + kShift;
      sums += shifted - kShift;
      storeBytes(Whole(), bytes + k, Words(shifted));
    }
    // An infinity or a NaN leaves no other value of its span any meaning.
    float sum = sumLanes(sums);
    *span++ = greatest < kInfinity
                  ? RoundedSpan{greatest * (1 / kMost), sum,
                                -zeroPoint * int32_t(sum)}
                  : RoundedSpan{std::numeric_limits<float>::quiet_NaN(), 0, 0};
  }
}

namespace {
/// A span's sums of products of unsigned and signed bytes.
struct SpanSums {
#ifdef NNOPT_VNNI
  NNOPT_INLINE void start(int32_t offset) { sums = Words(Ints{} + offset); }
  NNOPT_INLINE void add(Words weights, Words inputs) {
    sums = addByteProducts(sums, weights, inputs);
  }
  NNOPT_INLINE Ints finish(int32_t) const { return Ints(sums); }
#else
  // Each half of a word sums on its own, until the span ends.
  NNOPT_INLINE void start(int32_t) { sums = Words{}; }
  NNOPT_INLINE void add(Words weights, Words inputs) {
    Words products;
    asm("vpmaddubsw %3, %2, %1\n\tvpaddw %1, %0, %0"
        : "+v"(sums), "=&v"(products)
        : "v"(weights), "v"(inputs));
  }
  NNOPT_INLINE Ints finish(int32_t offset) const {
    return Ints(
        addPairProducts(Words(Ints{} + offset), sums, Words{} + 0x10001));
  }
#endif

  Words sums;
};
} // namespace

template <int64_t Height, int Width>
[[gnu::noinline]] static void
multiplyByteTile(const Product &product, const RoundedRows &rows,
                 const QuantizedPanel &given, int64_t row, Lookahead &next) {
  const QuantizedPanel panel = given;
  Lookahead ahead = next;
  RowsOf<int8_t> bytes = rows.bytes.from(row);
  RowsOf<RoundedSpan> span = rows.spans.from(row);
  const int64_t length = rows.span;
  const uint32_t *words = panel.words;
  Vector totals[Height][kQuantizedVectors] = {};
  for (int64_t block = 0, left = panel.block; block < panel.blocks;
       ++span.data) {
    if (row == 0)
      Lookahead::fetchParameters(panel, block);
    SpanSums sums[Height][kQuantizedVectors];
    unroll<Height>([&](auto r) NNOPT_INLINE {
      unroll<kQuantizedVectors>(
          [&](auto v) NNOPT_INLINE { sums[r][v].start(span[r]->offset); });
    });
    const int8_t *stop = bytes.data + length;
    do {
      ahead.fetchWords();
      unroll<8 / Width>([&](auto half) NNOPT_INLINE {
        Words weights[kQuantizedVectors];
        unroll<kQuantizedVectors>([&](auto v) NNOPT_INLINE {
          weights[v] = loadAs<Words>(words + v * kLanes);
          if constexpr (Width == 4)
            weights[v] = weights[v] >> uint32_t(4 * half) & 0x0F0F0F0F;
        });
        unroll<Height>([&](auto r) NNOPT_INLINE {
          Words four = Words{} + loadAs<uint32_t>(bytes[r] + 4 * half);
          unroll<kQuantizedVectors>(
              [&](auto v) NNOPT_INLINE { sums[r][v].add(weights[v], four); });
        });
      });
      words += kPanelColumns;
      bytes.data += 32 / Width;
    } while (bytes.data != stop);
    unroll<kQuantizedVectors>([&](auto v) NNOPT_INLINE {
      Vector scales = loadParameters(panel, panel.scales, block, v);
      auto addSpans = [&](auto correct) NNOPT_INLINE {
        unroll<Height>([&](auto r) NNOPT_INLINE {
          Vector sum = __builtin_convertvector(
              sums[r][v].finish(span[r]->offset), Vector);
          totals[r][v] +=
              correct(sum, span[r]->sum) * (scales * span[r]->scale);
        });
      };
      if (!panel.zeroPoints)
        return addSpans([](Vector sum, float) NNOPT_INLINE { return sum; });
      Vector zeros = loadParameters(panel, panel.zeroPoints, block, v);
      addSpans([&](Vector sum, float inputs)
                   NNOPT_INLINE { return sum - zeros * inputs; });
    });
    left -= length;
    if (left == 0) {
      left = panel.block;
      ++block;
    }
  }
  storeTile(totals, panel.columns, product.finish, product.result, row);
  next = ahead;
}

void multiplyRounded(const Product &product, const RoundedRows &rows,
                     const QuantizedPanel &panel) {
  // Each result takes two registers, for its span's sum and for its total.
  constexpr int64_t kMaxRows = kLanes == 16 ? 4 : 3;
  forEachTile<kMaxRows>(
      panel, product.rows, [&](auto height, int64_t row, Lookahead &ahead) {
#ifdef NNOPT_VNNI
        if (panel.bits == 8)
          return multiplyByteTile<height, 8>(product, rows, panel, row, ahead);
#endif
        multiplyByteTile<height, 4>(product, rows, panel, row, ahead);
      });
}

} // namespace nnopt::runtime::NNOPT_ISA
#endif

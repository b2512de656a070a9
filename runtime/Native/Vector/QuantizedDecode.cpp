//===- QuantizedDecode.cpp - Floats times quantised weights ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Native/Vector/QuantizedTiles.h"

namespace nnopt::runtime::NNOPT_ISA {

namespace {
/// Turns a panel's integers, less their zero points, into floats.
template <int Width, bool HasZeros>
struct Decoder {
  static constexpr int64_t kPerWord = 32 / Width;
  static constexpr bool kLooksUp = Width == 4 && kLanes == 16;

  NNOPT_INLINE explicit Decoder(const QuantizedPanel &panel) {
    unroll<kLanes>([&](int64_t i)
                       NNOPT_INLINE { table[i] = i - panel.zeroPoint; });
    for (Vector &zero : zeros)
      zero = splat(panel.zeroPoint);
  }
  NNOPT_INLINE void enter(const QuantizedPanel &panel, int64_t block) {
    if constexpr (HasZeros)
      unroll<kQuantizedVectors>([&](auto v) NNOPT_INLINE {
        zeros[v] = loadParameters(panel, panel.zeroPoints, block, v);
      });
  }
  NNOPT_INLINE Vector get(Ints words, int64_t position, int64_t v) const {
    words >>= int32_t(position * Width);
    if constexpr (kLooksUp) {
      // The instruction reads only the low four bits of an index.
      Vector value;
      asm("vpermps %2, %1, %0" : "=v"(value) : "v"(words), "v"(table));
      return HasZeros ? value - zeros[v] : value;
    }
    return __builtin_convertvector(words & ((1 << Width) - 1), Vector) -
           zeros[v];
  }

  Vector table, zeros[kQuantizedVectors];
};

} // namespace

template <typename Body>
NNOPT_INLINE static inline void withDecoder(const QuantizedPanel &panel,
                                            Body body) {
  if (panel.bits == 4)
    panel.zeroPoints ? body(Decoder<4, true>(panel))
                     : body(Decoder<4, false>(panel));
  else
    panel.zeroPoints ? body(Decoder<8, true>(panel))
                     : body(Decoder<8, false>(panel));
}

void dequantize(const QuantizedPanel &given, int64_t firstRow, int64_t rows,
                float *dst) {
  const QuantizedPanel panel = given;
  int64_t vectors = (panel.columns + kLanes - 1) / kLanes;
  withDecoder(panel, [&](auto decoder) NNOPT_INLINE {
    constexpr int64_t kPerWord = decltype(decoder)::kPerWord;
    const uint32_t *words = panel.words + firstRow / kPerWord * kPanelColumns;
    for (int64_t k = firstRow, block = k / panel.block, end = k + rows; k < end;
         ++block) {
      decoder.enter(panel, block);
      Lookahead::fetchParameters(panel, block);
      Vector scales[kQuantizedVectors];
      unroll<kQuantizedVectors>([&](auto v) NNOPT_INLINE {
        scales[v] = loadParameters(panel, panel.scales, block, v);
      });
      for (int64_t stop = (block + 1) * panel.block; k < stop && k < end;
           k += kPerWord) {
        unroll<kQuantizedVectors>([&](auto v) NNOPT_INLINE {
          if (v >= vectors)
            return;
          Ints packed = loadAs<Ints>(words + v * kLanes);
          unroll<kPerWord>([&](auto i) NNOPT_INLINE {
            Whole().store(dst + (i * vectors + v) * kLanes,
                          decoder.get(packed, i, v) * scales[v]);
          });
        });
        words += kPanelColumns;
        dst += kPerWord * vectors * kLanes;
      }
    }
  });
}

template <int64_t Height, typename Decoder>
[[gnu::noinline]] static void multiplyFloatTile(const Product &product,
                                                const QuantizedPanel &given,
                                                int64_t row, Lookahead &next) {
  const QuantizedPanel panel = given;
  Decoder decoder(panel);
  Lookahead ahead = next;
  // A single row alternates between two sums, to hide their latency.
  constexpr int64_t kSums = Height == 1 ? 2 : Height;
  ConstRows lhs = product.lhs.from(row);
  const uint32_t *words = panel.words;
  Vector totals[Height][kQuantizedVectors] = {};
  for (int64_t block = 0, k = 0, depth = product.depth; k < depth; ++block) {
    decoder.enter(panel, block);
    if (row == 0)
      Lookahead::fetchParameters(panel, block);
    Vector sums[kSums][kQuantizedVectors] = {};
    for (int64_t stop = k + panel.block < depth ? k + panel.block : depth;
         k < stop; k += Decoder::kPerWord, words += kPanelColumns) {
      ahead.fetchWords();
      unroll<Decoder::kPerWord>([&](auto i) NNOPT_INLINE {
        Vector weights[kQuantizedVectors];
        unroll<kQuantizedVectors>([&](auto v) NNOPT_INLINE {
          weights[v] = decoder.get(loadAs<Ints>(words + v * kLanes), i, v);
        });
        unroll<Height>([&](auto r) NNOPT_INLINE {
          Vector element = splat(lhs[r][k + i]);
          unroll<kQuantizedVectors>([&](auto v) NNOPT_INLINE {
            Vector &sum = sums[Height == 1 ? i % 2 : r][v];
            sum += element * weights[v];
            keepInOrder(sum);
          });
        });
      });
    }
    unroll<kQuantizedVectors>([&](auto v) NNOPT_INLINE {
      Vector scales = loadParameters(panel, panel.scales, block, v);
      unroll<kSums>([&](auto r) NNOPT_INLINE {
        totals[r % Height][v] += sums[r][v] * scales;
      });
    });
  }
  storeTile(totals, panel.columns, product.finish, product.result, row);
  next = ahead;
}

void multiplyQuantized(const Product &product, const QuantizedPanel &panel) {
  // The sums of a block fill the registers, and the totals wait in memory.
  constexpr int64_t kMaxRows = kLanes == 16 ? 8 : 5;
  withDecoder(panel, [&](auto decoder) {
    forEachTile<kMaxRows>(panel, product.rows,
                          [&](auto height, int64_t row, Lookahead &ahead) {
                            multiplyFloatTile<height, decltype(decoder)>(
                                product, panel, row, ahead);
                          });
  });
}

} // namespace nnopt::runtime::NNOPT_ISA

//===- Multiply.cpp - Rows times a panel ----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A tile of the result stays in registers while a row of the panel is loaded
// and an element of each left row is broadcast. The left side needs no packing.
//
//===----------------------------------------------------------------------===//

#include "Native/Vector/Stored.h"

namespace nnopt::runtime::NNOPT_ISA {

/// Three quarters of the registers accumulate, and each row needs a pointer.
static constexpr int64_t getMaxRows(int64_t vectors) {
  int64_t rows = kRegisters * 3 / 4 / vectors;
  return rows < 8 ? rows : 8;
}

static constexpr int64_t kUnroll = 4;

namespace {
/// Prefetches the next panel, at a pace that finishes it just as the
/// multiplication by this one ends.
struct Prefetcher {
  void fetch() {
    constexpr int64_t kLine = 64;
    __builtin_prefetch(address, /*rw=*/0, /*locality=*/2);
    if (__builtin_expect(step > kLine, false))
      for (int64_t offset = kLine; offset < step; offset += kLine)
        __builtin_prefetch(address + offset, /*rw=*/0, /*locality=*/2);
    address += step;
  }

  const char *address;
  int64_t step;
};
} // namespace

/// Drops the first row. The compiler would otherwise keep an address for each
/// row of a tile, in memory.
template <typename T>
NNOPT_INLINE static inline void advance(RowsOf<T> &rows) {
  rows.data += rows.pitch;
  asm("" : "+r"(rows.data));
}

template <int64_t Height, int64_t Width, typename Kind>
static void multiplyTiles(const Product &given, const Panel &panel, int64_t row,
                          int64_t tiles, Prefetcher &next) {
  // Copies, which no store can alias. All but `product` move along the rows.
  const Product product = given;
  Finish finish = product.finish;
  finish.addend = finish.addend.data ? finish.addend.from(row) : ConstRows();
  Rows result = product.result.from(row);
  const float *nextRow = product.lhs[row];
  const int64_t *nextOffset =
      product.rowOffsets ? product.rowOffsets + row : nullptr;
  Prefetcher prefetcher = next;
  Part tail{panel.columns % kLanes};

  for (; tiles > 0; --tiles) {
    const float *lhs[Height];
    if (nextOffset)
      unroll<Height>([&](auto r) NNOPT_INLINE {
        lhs[r] = product.lhs.data + *nextOffset++;
      });
    else
      unroll<Height>([&](auto r) NNOPT_INLINE {
        lhs[r] = std::exchange(nextRow, nextRow + product.lhs.pitch);
      });
    auto prefetchRows = [](ConstRows rows) NNOPT_INLINE {
      unroll<Height>([&](auto) NNOPT_INLINE {
        __builtin_prefetch(rows.data);
        advance(rows);
      });
    };
    prefetchRows(result);
    if (finish.addend.data)
      prefetchRows(finish.addend);
    Vector sums[Height][Width];
    unroll<Width>([&](auto v) NNOPT_INLINE {
      Vector bias =
          finish.bias ? Whole().load(finish.bias + v * kLanes) : Vector{};
      unroll<Height>([&](auto r) NNOPT_INLINE { sums[r][v] = bias; });
    });

    const auto *rhs = static_cast<const typename Kind::Element *>(panel.data);
    auto accumulate = [&](int64_t k) NNOPT_INLINE {
      Vector factors[Width];
      unroll<Width>([&](auto v) NNOPT_INLINE {
        factors[v] = Kind::load(rhs + v * kLanes);
      });
      rhs += Width * kLanes;
      unroll<Height>([&](auto r) NNOPT_INLINE {
        Vector element = splat(lhs[r][k]);
        unroll<Width>([&](auto v) NNOPT_INLINE {
          sums[r][v] += element * factors[v];
          keepInOrder(sums[r][v]);
        });
      });
    };
    for (int64_t tap = 0; tap < product.taps; ++tap) {
      int64_t k = product.tapOffsets ? product.tapOffsets[tap] : 0;
      int64_t end = k + product.depth;
      for (int64_t whole = end - product.depth % kUnroll; k != whole;
           k += kUnroll) {
        prefetcher.fetch();
        unroll<kUnroll>([&](auto i) NNOPT_INLINE { accumulate(k + i); });
      }
      for (; k < end; ++k)
        accumulate(k);
    }

    auto storeTile = [&](auto last, auto store) NNOPT_INLINE {
      unroll<Height>([&](auto r) NNOPT_INLINE {
        unroll<Width - 1>([&](auto v) NNOPT_INLINE {
          store(Whole(), sums[r][v], 0, v * kLanes);
        });
        store(last, sums[r][Width - 1], 0, (Width - 1) * kLanes);
        advance(result);
        finish.addend.data += finish.addend.pitch;
      });
    };
    auto storeAny = [&](auto access, Vector value, int64_t r, int64_t c)
                        NNOPT_INLINE {
                          storeFinished(access, value, finish, result, r, c);
                        };
    // Narrow matrices are large, so their sums are long beside the stores.
    if (tail.count != 0)
      storeTile(tail, storeAny);
    else if constexpr (std::is_same_v<typename Kind::Element, float>)
      withFinish(finish, result,
                 [&](auto store) NNOPT_INLINE { storeTile(Whole(), store); });
    else
      storeTile(Whole(), storeAny);
  }
  next = prefetcher;
}

template <int64_t Width, typename Kind>
static void multiplyPanel(const Product &product, const Panel &panel) {
  // Tiles of nearly equal heights leave none too short to hide the latency.
  constexpr int64_t kMaxRows = getMaxRows(Width);
  int64_t tiles = (product.rows + kMaxRows - 1) / kMaxRows;
  int64_t height = product.rows / tiles, taller = product.rows % tiles;
  constexpr int64_t kBytesPerFetch =
      kUnroll * Width * kLanes * sizeof(typename Kind::Element);
  Prefetcher prefetcher{static_cast<const char *>(panel.next),
                        (kBytesPerFetch + tiles - 1) / tiles};
  unroll<kMaxRows>([&](auto index) {
    constexpr int64_t kHeight = kMaxRows - index;
    if (kHeight == height + 1 && taller > 0)
      multiplyTiles<kHeight, Width, Kind>(product, panel, 0, taller,
                                          prefetcher);
    if (kHeight == height)
      multiplyTiles<kHeight, Width, Kind>(product, panel, taller * (height + 1),
                                          tiles - taller, prefetcher);
  });
}

void multiply(const Product &product, const Panel &panel) {
  int64_t vectors = (panel.columns + kLanes - 1) / kLanes;
  auto multiplyStored = [&](auto kind) {
    unroll<kPanelVectors + 1>([&](auto index) {
      if (vectors == index + 1)
        multiplyPanel<index + 1, decltype(kind)>(product, panel);
    });
  };
  if (panel.storage == Storage::F32)
    multiplyStored(Stored<Storage::F32>());
  else
    ifNarrow(panel.storage, multiplyStored);
}

} // namespace nnopt::runtime::NNOPT_ISA

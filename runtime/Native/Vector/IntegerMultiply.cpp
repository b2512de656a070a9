//===- IntegerMultiply.cpp - Products of integers -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// A tile of sums stays in registers while a row of the panel is loaded and a
// word of each left row is broadcast. The left side needs no packing.

#include "Native/Vector/Integers.h"

namespace nnopt::runtime::NNOPT_ISA {

static constexpr int64_t kWord = sizeof(int32_t);

namespace {
/// These three say how a step multiplies its operands.
struct Pairs {
  static constexpr bool kBroadcasts = true;
  NNOPT_INLINE static Words add(Words sum, Words lhs, Words rhs) {
    return addPairProducts(sum, lhs, rhs);
  }
};

struct Lanes : Pairs {
  static constexpr bool kBroadcasts = false;
};

#ifdef __AVX2__
struct Bytes {
  static constexpr bool kBroadcasts = true;
  NNOPT_INLINE static Words add(Words sum, Words lhs, Words rhs) {
    return addByteProducts(sum, lhs, rhs);
  }
};
#endif
} // namespace

/// With every register taken, any load that the compiler moved ahead of this
/// step would spill a sum.
NNOPT_INLINE static inline void holdInPlace(Words &sum) {
#ifdef __x86_64__
  asm volatile("" : "+v"(sum) : : "memory");
#endif
}

/// Returns where the prefetching of the next panel has got to.
template <int64_t Height, int64_t Width, typename Kind>
static const char *multiplyTiles(const IntegerProduct &given, int64_t row,
                                 int64_t tiles, const char *next,
                                 int64_t nextStep) {
  // A copy, which no store can alias.
  const IntegerProduct product = given;
  for (; tiles > 0; --tiles, row += Height) {
    const uint8_t *lhs[Height];
    unroll<Height>([&](auto r) NNOPT_INLINE {
      lhs[r] = product.lhs + product.rowOffsets[row + r];
    });
    Words sums[Height][Width];
    unroll<Width>([&](auto v) NNOPT_INLINE {
      auto start = loadAs<Words>(product.start + v * kLanes);
      unroll<Height>([&](auto r) NNOPT_INLINE { sums[r][v] = start; });
    });

    const int32_t *rhs = product.panel;
    auto accumulate = [&](int64_t offset) NNOPT_INLINE {
      Words factors[Width];
      unroll<Width>([&](auto v) NNOPT_INLINE {
        factors[v] = loadAs<Words>(rhs + v * kLanes);
      });
      rhs += Width * kLanes;
      unroll<Height>([&](auto r) NNOPT_INLINE {
        Words word = {};
        if constexpr (Kind::kBroadcasts)
          word += loadAs<uint32_t>(lhs[r] + offset);
        unroll<Width>([&](auto v) NNOPT_INLINE {
          if constexpr (!Kind::kBroadcasts)
            word = Words(loadBytes(Whole(), lhs[r] + offset + v * kLanes));
          sums[r][v] = Kind::add(sums[r][v], word, factors[v]);
          holdInPlace(sums[r][v]);
        });
      });
    };
    for (int64_t tap = 0; tap < product.taps; ++tap) {
      int64_t offset = product.tapOffsets[tap];
      if constexpr (Kind::kBroadcasts) {
        int64_t end = offset + product.wordsPerTap * kWord;
        do {
          __builtin_prefetch(next, /*rw=*/0, /*locality=*/2);
          next += nextStep;
          accumulate(offset);
        } while ((offset += kWord) != end);
      } else {
        accumulate(offset);
      }
    }

    int32_t *to = product.sums[row];
    unroll<Height>([&](auto r) NNOPT_INLINE {
      unroll<Width>([&](auto v)
                        NNOPT_INLINE { storeAs(to + v * kLanes, sums[r][v]); });
      to += product.sums.pitch;
    });
  }
  return next;
}

template <int64_t Width, typename Kind>
static void multiplyPanel(const IntegerProduct &product) {
  // Three quarters of the registers accumulate, and each row needs a pointer.
  constexpr int64_t kFitting = kRegisters * 3 / 4 / Width;
  constexpr int64_t kMaxRows = kFitting < 8 ? kFitting : 8;
  // Tiles of nearly equal heights leave none too short to hide the latency.
  int64_t tiles = (product.rows + kMaxRows - 1) / kMaxRows;
  int64_t height = product.rows / tiles, taller = product.rows % tiles;

  constexpr int64_t kLine = 64;
  int64_t share =
      product.next ? (Width * kLanes * kWord + tiles - 1) / tiles : 0;
  int64_t step = share < kLine ? share : kLine;
  const auto *next =
      static_cast<const char *>(product.next ? product.next : product.panel);
  unroll<kMaxRows>([&](auto index) {
    constexpr int64_t kHeight = kMaxRows - index;
    if (kHeight == height + 1 && taller > 0)
      next =
          multiplyTiles<kHeight, Width, Kind>(product, 0, taller, next, step);
    if (kHeight == height)
      multiplyTiles<kHeight, Width, Kind>(product, taller * (height + 1),
                                          tiles - taller, next, step);
  });
}

template <typename Kind>
static void multiplyAs(const IntegerProduct &product) {
  unroll<kPanelVectors>([&](auto index) {
    if (product.vectors == index + 1)
      multiplyPanel<index + 1, Kind>(product);
  });
}

#ifdef __AVX2__
void multiplyBytes(const IntegerProduct &product) {
  multiplyAs<Bytes>(product);
}
#endif

void multiplyPairs(const IntegerProduct &product) {
  multiplyAs<Pairs>(product);
}

void multiplyLanes(const IntegerProduct &product) {
  multiplyAs<Lanes>(product);
}

} // namespace nnopt::runtime::NNOPT_ISA

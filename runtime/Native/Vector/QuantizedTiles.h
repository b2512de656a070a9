//===- QuantizedTiles.h - Tiles of a quantised panel ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_RUNTIME_NATIVE_VECTOR_QUANTIZEDTILES_H
#define NNOPT_RUNTIME_NATIVE_VECTOR_QUANTIZEDTILES_H

// A lane belongs to a column, so no sum crosses lanes. A tile sums one block
// of weights as they are, and scales that sum once.

#include "Native/Integer/QuantizedPanel.h"
#include "Native/Vector/Integers.h"
#include "Native/Vector/Stored.h"

namespace nnopt::runtime::NNOPT_ISA {

inline constexpr int64_t kQuantizedVectors = getQuantizedVectors(kLanes);
inline constexpr int64_t kPanelColumns = kQuantizedVectors * kLanes;

/// Loads the scales or the zero points of the vector `v` of a block.
NNOPT_INLINE inline Vector loadParameters(const QuantizedPanel &panel,
                                          const void *from, int64_t block,
                                          int64_t v) {
  int64_t index = block * kPanelColumns + v * kLanes;
  Vector values = {};
  if (panel.storage == Storage::F32)
    values = Whole().load(static_cast<const float *>(from) + index);
  ifNarrow(panel.storage, [&](auto kind) NNOPT_INLINE {
    values = kind.load(static_cast<const uint16_t *>(from) + index);
  });
  return values;
}

/// Fetches what lies ahead of a panel's reader, at a pace that covers a panel
/// in the time that all its tiles take.
struct Lookahead {
  static constexpr int64_t kLine = 64;
  static constexpr int64_t kRowBytes = kPanelColumns * sizeof(uint32_t);

  Lookahead(const QuantizedPanel &panel, int64_t tiles)
      : step((kRowBytes + tiles - 1) / tiles) {
    // One tile reads as fast as memory delivers, so this covers its latency.
    constexpr int64_t kNearBytes = 6 << 10;
    int64_t bytes = panel.blocks * panel.block * panel.bits / 32 * kRowBytes;
    words = reinterpret_cast<const char *>(panel.words) +
            (tiles == 1 ? kNearBytes : bytes);
  }
  NNOPT_INLINE void fetchWords() {
    unroll<(kRowBytes + kLine - 1) / kLine>(
        [&](int64_t i) NNOPT_INLINE { __builtin_prefetch(words + i * kLine); });
    words += step;
  }
  /// Fetches the parameters of the same block in the next panel.
  NNOPT_INLINE static void fetchParameters(const QuantizedPanel &panel,
                                           int64_t block) {
    int64_t bytes = panel.storage == Storage::F32 ? kRowBytes : kRowBytes / 2;
    for (const void *from : {panel.scales, panel.zeroPoints})
      for (int64_t i = 0; from && i < bytes; i += kLine)
        __builtin_prefetch(static_cast<const char *>(from) +
                           (panel.blocks + block) * bytes + i);
  }

  const char *words;
  int64_t step;
};

/// Calls `body(height, row, ahead)` for tiles of nearly equal heights.
template <int64_t MaxRows, typename Body>
NNOPT_INLINE inline void forEachTile(const QuantizedPanel &panel, int64_t rows,
                                     Body body) {
  int64_t tiles = (rows + MaxRows - 1) / MaxRows;
  Lookahead ahead(panel, tiles);
  for (int64_t tile = 0, row = 0; tile < tiles; ++tile) {
    int64_t height = rows / tiles + (tile < rows % tiles);
    unroll<MaxRows>([&](auto index) NNOPT_INLINE {
      if (height == index + 1)
        body(std::integral_constant<int64_t, index + 1>(), row, ahead);
    });
    row += height;
  }
}

template <int64_t Height>
NNOPT_INLINE inline void
storeTile(const Vector (&totals)[Height][kQuantizedVectors], int64_t columns,
          const Finish &finish, Rows result, int64_t row) {
  unroll<kQuantizedVectors>([&](auto v) NNOPT_INLINE {
    int64_t first = v * kLanes;
    auto store = [&](auto access) NNOPT_INLINE {
      Vector bias = finish.bias ? Whole().load(finish.bias + first) : Vector{};
      unroll<Height>([&](auto r) NNOPT_INLINE {
        storeFinished(access, totals[r][v] + bias, finish, result, row + r,
                      first);
      });
    };
    if (first + kLanes <= columns)
      store(Whole());
    else if (first < columns)
      store(Part{columns - first});
  });
}

} // namespace nnopt::runtime::NNOPT_ISA

#endif // NNOPT_RUNTIME_NATIVE_VECTOR_QUANTIZEDTILES_H

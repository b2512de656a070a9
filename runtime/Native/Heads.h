//===- Heads.h - Where attention's operands lie ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_RUNTIME_NATIVE_HEADS_H
#define NNOPT_RUNTIME_NATIVE_HEADS_H

#include "Native/Loader.h"

namespace nnopt::runtime {

/// What both kinds of attention know of their operands. A *head* is a matrix of
/// keys with one of values. Its *rows* are all the queries that attend to it:
/// those of a whole group, where keys and values repeat along some dimension.
class Heads {
public:
  explicit Heads(Loader &loader);

  /// An address or a distance for each operand.
  template <typename T>
  struct PerOperand {
    T query, key, value, mask, dst;
  };
  using Place = PerOperand<float *>;
  using Strides = PerOperand<int64_t>;

  /// The mask's address is null if there is none.
  Place locateHead(const Memory &memory, int64_t head) const;
  /// Some rows of a head.
  struct Block {
    static constexpr int64_t kMaxRows = 48;

    int64_t size;
    const float *queries[kMaxRows], *masks[kMaxRows];
    float *results[kMaxRows];
  };
  /// The masks start at `firstKey`.
  Block locateRows(const Place &head, Range rows, int64_t firstKey = 0) const;

  /// Turns scores into weights that do not yet sum to 1.
  void weigh(const Block &block, Rows scores, int64_t keyCount,
             Exponentials *totals) const {
    routines.exponentiate({scores, block.size, keyCount, scale,
                           operands.mask ? block.masks : nullptr,
                           byKey.mask == 0},
                          totals);
  }

  const Routines &routines;
  int64_t count = 1, rows = 1, keys, keyDepth, valueDepth;
  /// From one key to the next, and along a key or a value.
  Strides byKey = {}, byDepth = {};

private:
  struct Dimension {
    int64_t size;
    Strides strides;
  };
  /// The innermost dimension comes first.
  using Dimensions = std::vector<Dimension>;
  static Place advance(Place place, const Dimensions &dimensions,
                       int64_t index);

  float scale;
  PerOperand<Operand> operands;
  Strides starts = {};
  Dimensions headDimensions, rowDimensions;
};

} // namespace nnopt::runtime

#endif // NNOPT_RUNTIME_NATIVE_HEADS_H

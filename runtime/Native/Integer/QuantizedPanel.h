//===- QuantizedPanel.h - Columns of weights of 4 or 8 bits ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_RUNTIME_NATIVE_INTEGER_QUANTIZEDPANEL_H
#define NNOPT_RUNTIME_NATIVE_INTEGER_QUANTIZEDPANEL_H

#include "Native/Routines.h"

namespace nnopt::runtime {

/// The vectors across a quantised panel.
constexpr int64_t getQuantizedVectors(int64_t lanes) {
  return lanes == 16 ? 3 : 2;
}

/// A few columns of a matrix of unsigned integers, each of which stands for
/// `(integer - zero point) * scale`. Its rows are filled up to whole blocks.
struct QuantizedPanel {
  /// A word holds neighbouring rows of one column, the first in its low bits.
  const uint32_t *words;
  /// These have a row for each block. Without `zeroPoints`, all are
  /// `zeroPoint`.
  const void *scales, *zeroPoints;
  Storage storage;
  int32_t zeroPoint;
  int64_t bits, columns;
  /// The rows of a block, and the number of blocks.
  int64_t block, blocks;
};

/// A few neighbouring floats that were rounded to signed bytes by one scale.
struct RoundedSpan {
  float scale;
  /// The sum of the bytes, and what the panel's one zero point makes of that.
  float sum;
  int32_t offset;
};

/// Rows of spans, each of which lies within one block of a panel.
struct RoundedRows {
  /// The longest span. Its sum of products is exact as a float, or, where sums
  /// saturate and the weights have 4 bits, in the halves of a word.
  static constexpr int64_t getMaxSpan(bool saturates) {
    return saturates ? 32 : 256;
  }
  RoundedRows from(int64_t row) const {
    return {bytes.from(row), spans.from(row), span};
  }

  RowsOf<int8_t> bytes;
  RowsOf<RoundedSpan> spans;
  /// The elements of a span, which are whole vectors.
  int64_t span;
};

} // namespace nnopt::runtime

#endif // NNOPT_RUNTIME_NATIVE_INTEGER_QUANTIZEDPANEL_H

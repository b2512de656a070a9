//===- IntegerRoutines.h - Inner loops on bytes ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_RUNTIME_NATIVE_INTEGER_INTEGERROUTINES_H
#define NNOPT_RUNTIME_NATIVE_INTEGER_INTEGERROUTINES_H

// Like those of Routines.h, these are compiled once per instruction set. A
// *word* is 32 bits that one lane multiplies and adds up at once: four bytes,
// or a pair of 16-bit integers. Sums wrap around.

#include "Native/Routines.h"

namespace nnopt::runtime {

/// `sums = start + lhs * panel`. A row of `lhs` comes in `taps` pieces, so that
/// a convolution reads its windows where they lie. Offsets count bytes.
struct IntegerProduct {
  const uint8_t *lhs;
  const int64_t *rowOffsets;
  int64_t rows;
  const int64_t *tapOffsets;
  int64_t taps, wordsPerTap;
  /// For each word of a row of `lhs`, a word for each lane of `vectors`.
  const int32_t *panel;
  int64_t vectors;
  /// What will be needed next, to be fetched meanwhile.
  const void *next;
  const int32_t *start;
  RowsOf<int32_t> sums;
};

/// A block of sums, which stand for `sum * scales + bias`. Each row has room
/// for whole vectors.
struct ScaledSums {
  RowsOf<const int32_t> data;
  int64_t rows, columns;
  const float *scales, *bias;
  /// Whether `data` holds the bits of floats instead.
  bool holdsFloats = false;
};

/// Rounding to bytes. The bounds are those of the value before `zeroPoint` is
/// added.
struct Rounding {
  float low, high;
  int32_t zeroPoint;
};

/// Replaces `x` with `x * factor + addend * addendFactor + shift`. If `rounds`,
/// `x` is first clamped and rounded.
struct Residual {
  RowsOf<const uint8_t> addend;
  bool rounds;
  float low, high;
  float factor, addendFactor, shift;
};

/// The least and the greatest of some floats.
struct Extremes {
  float low = 0, high = 0;
};

struct RoundedRows;

struct IntegerRoutines {
  const char *name;
  int64_t lanes;
  /// The most vectors across a panel.
  int64_t panelVectors;
  /// Whether `multiplyBytes` clamps the sum of each two neighbouring products
  /// to 16 bits, as it does without VNNI.
  bool saturates;

  /// Unsigned bytes on the left, and signed ones in the panel. It may be null.
  void (*multiplyBytes)(const IntegerProduct &);
  /// These two are null where that is. The first rounds one row for the second,
  /// which reads such rows in place of the product's `lhs`. Where sums
  /// saturate, the panel must have 4 bits.
  void (*roundRow)(const float *src, int64_t size, const QuantizedPanel &,
                   const RoundedRows &dst);
  void (*multiplyRounded)(const Product &, const RoundedRows &,
                          const QuantizedPanel &);
  void (*multiplyPairs)(const IntegerProduct &);
  /// Each lane has a byte of its own from each tap, and a weight of 16 bits.
  void (*multiplyLanes)(const IntegerProduct &);

  /// Adds `byRow * byColumn` to each sum.
  void (*addOuterProduct)(RowsOf<int32_t> sums, const int32_t *byRow,
                          int64_t rows, const int32_t *byColumn,
                          int64_t columns);
  /// Ignores the bias of `finish`. `dst` may be where the sums are.
  void (*scaleSums)(const ScaledSums &, const Finish &finish, Rows dst);
  /// `residual` may be null.
  void (*requantize)(const ScaledSums &, const Residual *residual,
                     const Rounding &, RowsOf<uint8_t> dst);

  int32_t (*sumBytes)(const uint8_t *src, int64_t size);
  void (*widenBytes)(const uint8_t *src, int32_t zeroPoint, int16_t *dst,
                     int64_t size);
  /// Takes the greatest of `count` rows, none of which `dst` may overlap.
  void (*maxBytes)(const uint8_t *const *rows, int64_t count, uint8_t *dst,
                   int64_t size);
  /// Counts 0 among the floats, and no NaN.
  Extremes (*findExtremes)(ConstRows src, int64_t rows, int64_t columns);
  void (*quantize)(const float *src, float scale, const Rounding &,
                   uint8_t *dst, int64_t size);
};

/// Returns the routines for the instruction set that oneDNN uses.
const IntegerRoutines &getIntegerRoutines();

} // namespace nnopt::runtime

#endif // NNOPT_RUNTIME_NATIVE_INTEGER_INTEGERROUTINES_H

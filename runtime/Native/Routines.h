//===- Routines.h - The vectorised inner loops ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The files in Vector/ are compiled once per instruction set, and are reached
// only through a table of functions. A routine runs on one thread and knows
// nothing of tensors. Sizes and distances count floats.
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_RUNTIME_NATIVE_ROUTINES_H
#define NNOPT_RUNTIME_NATIVE_ROUTINES_H

#include <cstdint>
#include <limits>

namespace nnopt::runtime {

/// Rows that lie `pitch` apart. A pitch of 0 repeats one row.
template <typename T>
struct RowsOf {
  T *operator[](int64_t row) const { return data + row * pitch; }
  /// Drops the leading rows and columns. If `data` is null, it stays null.
  RowsOf from(int64_t row, int64_t column = 0) const {
    return {data ? (*this)[row] + column : nullptr, pitch};
  }
  /// Keeps one row in `step`.
  RowsOf every(int64_t step) const { return {data, pitch * step}; }
  operator RowsOf<const T>() const { return {data, pitch}; }

  T *data = nullptr;
  int64_t pitch = 0;
};
using Rows = RowsOf<float>;
using ConstRows = RowsOf<const float>;

inline constexpr float kInfinity = std::numeric_limits<float>::infinity();

/// What is done to a result while it is in registers:
/// `clamp(x + bias + addend)`. The addend may be the destination.
struct Finish {
  const float *bias = nullptr;
  ConstRows addend = {};
  float low = -kInfinity;
  float high = kInfinity;
};

/// `result = lhs * panel`. A row of `lhs` comes in `taps` pieces of `depth`
/// elements, so that a convolution reads its windows where they lie.
struct Product {
  ConstRows lhs;
  Rows result;
  int64_t rows;
  int64_t depth;
  int64_t taps = 1;
  /// If set, these replace the pitch of `lhs` and place the pieces.
  const int64_t *rowOffsets = nullptr;
  const int64_t *tapOffsets = nullptr;
  Finish finish = {};
};

/// How the floats of a matrix are kept. The narrow kinds take half the room,
/// and are only for values that they hold exactly.
enum class Storage { F32, F16, BF16 };

/// A few columns of a matrix, with each row filled up to whole vectors.
struct Panel {
  const void *data;
  int64_t columns;
  /// What will be needed next, to be fetched meanwhile.
  const void *next;
  Storage storage;
};

struct QuantizedPanel;

/// `result = lhs * rhs`, for so few rows that `rhs` is not worth packing. Each
/// row of the result has room for whole vectors.
struct SmallProduct {
  const float *const *lhs;
  ConstRows rhs;
  Rows result;
  int64_t rows, depth, columns;
};

/// Rows in which each `x` of `row * scale + mask` is to be replaced with
/// `exp(x - greatest)`. They have room for whole vectors.
struct Scores {
  Rows data;
  int64_t rows, columns;
  float scale;
  /// An address for each row, or null.
  const float *const *masks;
  /// Whether one element of a mask serves its whole row.
  bool repeatsMask;
};

/// What a softmax needs to know of a row, or of a part of one.
struct Exponentials {
  float greatest;
  float sum;
};

/// One or two lines of the result of a depthwise convolution, or of one whose
/// groups divide a vector.
struct DepthwiseLines {
  /// The routine may look this many windows beyond a line's end.
  static constexpr int64_t kOverhang = 8;

  /// The addresses of the padded input's pixels, for the rows of the windows
  /// from `firstRow` to `endRow`. The other rows are padding.
  RowsOf<const float *const> pixels;
  int64_t firstRow, endRow;
  /// How many rows lower the second line's windows lie, or 0 for one line. It
  /// is at most `height`.
  int64_t shift;
  /// By vector of channels, round, row, column and lane. The last vector ends
  /// with the last channel, so it may overlap the one before. In each of
  /// `group` rounds, a lane's input serves the output that many places on in
  /// its group.
  const float *weights;
  int64_t height, width, stride, dilation, group;
  /// The first is a multiple of the lanes.
  int64_t firstChannel, endChannel;
  Rows result;
  /// The pixels in a line.
  int64_t count;
  /// Its addend may not be the destination.
  Finish finish;
};

/// The pixels of one pooling window.
struct Patch {
  const float *data;
  int64_t height, width;
  int64_t rowStride, columnStride;
  int64_t channels;
};

/// A position in the list of Vector/Formulas.h.
using Formula = int;
inline constexpr Formula kIdentity = 0;

/// `formula(x * scale + addend)`, where either operand may be absent. If it
/// `divides`, it is just `x / scale`.
struct Stage {
  ConstRows scale = {};
  ConstRows addend = {};
  Formula formula = kIdentity;
  float alpha = 0;
  float beta = 0;
  bool divides = false;
};

/// The normalisation of `src + addend`. All but `src` and `dst` may be null.
struct Normalization {
  const float *src, *addend, *scale, *shift;
  float *dst;
  int64_t size;
  float epsilon;
  bool subtractsMean;
};

/// One dimension of Winograd's input transform: from the channels of several
/// pixels, each from `offset` on, to as many rows.
using InputTransform = void (*)(const float *const *pixels, int64_t offset,
                                Rows points, int64_t channels);
/// One dimension of the output transform, of which `count` pixels are kept.
using OutputTransform = void (*)(ConstRows points, Rows pixels, int64_t count,
                                 int64_t channels, const Finish &finish);

/// The products of Winograd's 4x4 tiles of a 3x3 filter, for one vector of
/// outputs. The filters are sampled in registers.
struct FewTiles {
  static constexpr int64_t kTiles = 4, kPoints = 6, kTaps = 9, kInputs = 32;

  /// By block of `kInputs` inputs, point, tile and input.
  const float *samples;
  /// By input, tap and lane. What follows them is fetched meanwhile.
  const float *filters;
  int64_t inputs;
  /// By point and tile.
  Rows products;
};

/// Strassen's algorithm has this many products of quarters.
inline constexpr int64_t kStrassenProducts = 7;

/// Two rows of the left side of Strassen's algorithm.
struct RowPair {
  const float *rows[2];
  /// Multiplies both rows first.
  const float *scales;
  /// The length of half a row, in whole vectors.
  int64_t half;
  /// Gets a row for each product.
  Rows operands;
  /// Gets what each row's results must be multiplied by.
  float *factors;
};

/// Strassen's products, which become two rows of `2 * half` for each of theirs.
struct Quarters {
  /// These may lie in the result, each where a quarter of its own rows goes.
  Rows products[kStrassenProducts];
  const float *rowFactors, *columnFactors;
  Rows result;
  /// `half` is in whole vectors. Only `columns` of the result are written.
  int64_t rows, half, columns;
  Finish finish;
};

struct Routines {
  const char *name;
  int64_t lanes;
  /// The vectors across a panel. A matrix's last panel may have one more.
  int64_t panelVectors;

  void (*multiply)(const Product &, const Panel &);
  /// Returns whether these routines can keep all the floats in a narrow kind.
  bool (*fits)(Storage, const float *data, int64_t size);
  /// These convert whole vectors.
  void (*narrow)(Storage, const float *src, void *dst, int64_t size);
  void (*widen)(Storage, const void *src, float *dst, int64_t size);
  /// Writes some rows of a panel as `multiply` takes them, and up to 7 more.
  void (*dequantize)(const QuantizedPanel &, int64_t firstRow, int64_t rows,
                     float *dst);
  /// Decodes in registers. The product has one tap, of a multiple of 8.
  void (*multiplyQuantized)(const Product &, const QuantizedPanel &);
  void (*convolveDepthwise)(const DepthwiseLines &);
  void (*poolMax)(const Patch &, float *dst);
  void (*poolSum)(const Patch &, float factor, float *dst);
  /// Returns kIdentity for an eltwise algorithm that has no formula.
  Formula (*findFormula)(const char *algorithm);
  void (*applyStage)(const Stage &, ConstRows src, Rows dst, int64_t rows,
                     int64_t columns);
  void (*normalize)(const Normalization &);
  void (*exponentiate)(const Scores &, Exponentials *byRow);
  /// A row of `rhs` gives a column of the result.
  void (*multiplyByTransposed)(const SmallProduct &);
  void (*multiplyUnpacked)(const SmallProduct &);
  void (*scaleRow)(const float *src, float factor, float *dst, int64_t size);
  /// These take `rows` and `columns` of `src`, and fill up each row of `dst` to
  /// whole vectors with zeros.
  void (*copyPadded)(ConstRows src, Rows dst, int64_t rows, int64_t columns);
  void (*transposePadded)(ConstRows src, Rows dst, int64_t rows,
                          int64_t columns);
  /// These return null for sizes that have no transform.
  InputTransform (*getInputTransform)(int64_t points);
  OutputTransform (*getOutputTransform)(int64_t points, int64_t outputs);
  /// Null if the registers are too few.
  void (*multiplyFewTiles)(const FewTiles &);
  void (*splitRows)(const RowPair &);
  void (*mergeQuarters)(const Quarters &);
};

/// Returns the routines for the instruction set that oneDNN uses, so that
/// ONEDNN_MAX_CPU_ISA caps both.
const Routines &getRoutines();

} // namespace nnopt::runtime

#endif // NNOPT_RUNTIME_NATIVE_ROUTINES_H

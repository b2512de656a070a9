//===- PackedMatrix.h - The right side of a product -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_RUNTIME_NATIVE_PACKEDMATRIX_H
#define NNOPT_RUNTIME_NATIVE_PACKEDMATRIX_H

#include "Native/Routines.h"
#include "Native/Tasks.h"

#include <algorithm>

namespace nnopt::runtime {

/// A matrix of this many floats does not stay in a core's cache between runs.
inline constexpr int64_t kMinStreamedFloats = 64 << 10;

/// Returns the product that adds the terms `range` of each sum to those before
/// them. They count in taps if it has several.
Product getPart(const Product &product, Range range);

/// The right side of a product.
struct Factor {
  const float *matrix;
  Range units;
  /// What the caller will multiply by next.
  const float *next;
  /// The row of the matrix that the first term of each sum meets.
  int64_t firstRow = 0;
  /// Room for the layout's `getSpareSize()` floats.
  float *spare = nullptr;
};

/// How a matrix is laid out in panels. With several groups it is block
/// diagonal: each group of columns reads its own part of a left row.
///
/// Threads share the columns by *units*: the panels, or else the groups. Sizes
/// and offsets count floats, even if each holds two narrow elements.
class PackedLayout {
public:
  /// `depth` and `columns` are those of one group. The panels are as wide as
  /// lets `sharers` threads divide them evenly.
  PackedLayout(const Routines &routines, int64_t depth, int64_t columns,
               int64_t groups = 1, int64_t sharers = 1,
               Storage storage = Storage::F32);

  Storage getStorage() const { return storage; }
  int64_t getSize() const { return groups * groupSize; }
  int64_t getSpareSize() const;
  int64_t getUnits() const { return groups > 1 ? groups : panels; }
  /// Returns the units that together have about this many columns.
  int64_t getUnitsFor(int64_t wanted) const;
  Range getColumns(Range units) const;
  /// Returns where the data of a unit starts.
  int64_t getOffset(int64_t unit) const;
  /// Returns where a row of a unit's first panel starts.
  int64_t getOffset(int64_t unit, int64_t row) const;

  /// Where a panel lies, and which columns it holds.
  struct Place {
    int64_t offset;
    /// The length of a row, with its padding.
    int64_t width;
    Range columns;
  };
  int64_t getPanels() const { return groups * panels; }
  Place getPlace(int64_t panel) const;

  /// Writes a panel of the f32 matrix whose elements `get(row, column)` gives.
  template <typename Get>
  void pack(float *matrix, int64_t panel, Get get) const {
    Place place = getPlace(panel);
    float *to = matrix + place.offset;
    for (int64_t row = 0; row < depth; ++row, to += place.width) {
      for (int64_t i = 0; i < place.columns.size(); ++i)
        to[i] = get(row, place.columns.begin + i);
      std::fill(to + place.columns.size(), to + place.width, 0.0F);
    }
  }

  /// The same for a matrix whose rows and columns lie at these distances. One
  /// of them must be 1 if the storage is narrow.
  void pack(float *matrix, int64_t panel, const float *data, int64_t rowStride,
            int64_t columnStride) const;

  /// Computes the columns of the factor's units. The product's result and
  /// finish start at the first of those.
  void multiply(Product product, const Factor &factor) const;

private:
  int64_t toFloats(int64_t elements) const {
    return storage == Storage::F32 ? elements : elements / 2;
  }
  const float *locate(const float *matrix, const Place &place,
                      int64_t row) const {
    return matrix + place.offset + toFloats(row * place.width);
  }
  bool widens(const Product &product) const;
  void multiplyInOrder(Product product, const Factor &factor) const;
  /// `range` is as for `getPart`.
  void multiplyPart(const Product &product, Factor factor, Range range) const;
  /// Here the factor's units are panels.
  void multiplyPanels(Product product, const Factor &factor) const;

  const Routines *routines;
  int64_t depth, columns, groups;
  Storage storage;
  /// These are of one group.
  int64_t panelWidth, panels, groupSize;
};

} // namespace nnopt::runtime

#endif // NNOPT_RUNTIME_NATIVE_PACKEDMATRIX_H

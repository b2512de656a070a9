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

/// How a matrix is laid out in panels. With several groups it is block
/// diagonal: each group of columns reads its own part of a left row.
///
/// Threads share the columns by *units*: the panels, or else the groups.
class PackedLayout {
public:
  /// `depth` and `columns` are those of one group.
  PackedLayout(const Routines &routines, int64_t depth, int64_t columns,
               int64_t groups = 1);

  int64_t getSize() const { return groups * groupSize; }
  int64_t getUnits() const { return groups > 1 ? groups : panels; }
  /// Returns the units that together have about this many columns.
  int64_t getUnitsFor(int64_t wanted) const;
  Range getColumns(Range units) const;
  /// Returns where the data of a unit starts.
  int64_t getOffset(int64_t unit) const;

  /// Where a panel lies, and which columns it holds.
  struct Place {
    int64_t offset;
    /// The length of a row, with its padding.
    int64_t width;
    Range columns;
  };
  int64_t getPanels() const { return groups * panels; }
  Place getPlace(int64_t panel) const;

  /// Writes a panel of the matrix whose elements `get(row, column)` gives.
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

  /// Computes the columns of `units`. The product's result and finish start at
  /// the first of those, and `next` is what the caller will multiply by next.
  void multiply(Product product, const float *matrix, Range units,
                const float *next) const;

private:
  void multiplyPanels(const Product &product, const float *matrix, Range range,
                      int64_t firstRow, const float *next) const;

  const Routines *routines;
  int64_t depth, columns, groups;
  /// These are of one group.
  int64_t panelWidth, panels, groupSize;
};

} // namespace nnopt::runtime

#endif // NNOPT_RUNTIME_NATIVE_PACKEDMATRIX_H

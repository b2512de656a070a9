//===- PackedMatrix.cpp - The right side of a product ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Native/PackedMatrix.h"

using namespace nnopt::runtime;

/// The most floats of the left side that are read again for each panel, so that
/// they stay in a core's cache.
static constexpr int64_t kMaxLhsFloats = 48 << 10;
/// Shorter sums would spend too much on loading and storing the result.
static constexpr int64_t kMinDepth = 256;

PackedLayout::PackedLayout(const Routines &routines, int64_t depth,
                           int64_t columns, int64_t groups)
    : routines(&routines), depth(depth), columns(columns), groups(groups),
      panelWidth(routines.panelVectors * routines.lanes),
      // A last panel of only one vector would leave the multipliers idle, so
      // that vector joins the panel before it.
      panels(
          std::max<int64_t>(1, divideUp(columns - routines.lanes, panelWidth))),
      groupSize(depth * roundUp(columns, routines.lanes)) {}

int64_t PackedLayout::getUnitsFor(int64_t wanted) const {
  return divideUp(wanted, groups > 1 ? columns : panelWidth);
}

Range PackedLayout::getColumns(Range units) const {
  if (groups > 1)
    return {units.begin * columns, units.end * columns};
  return {units.begin * panelWidth,
          units.end == panels ? columns : units.end * panelWidth};
}

int64_t PackedLayout::getOffset(int64_t unit) const {
  return unit * (groups > 1 ? groupSize : panelWidth * depth);
}

PackedLayout::Place PackedLayout::getPlace(int64_t panel) const {
  int64_t group = groups > 1 ? panel / panels : 0;
  panel -= group * panels;
  int64_t first = panel * panelWidth;
  int64_t count = panel + 1 == panels ? columns - first : panelWidth;
  return {group * groupSize + first * depth,
          count == panelWidth ? count : roundUp(count, routines->lanes),
          {group * columns + first, group * columns + first + count}};
}

void PackedLayout::multiplyPanels(const Product &product, const float *matrix,
                                  Range range, int64_t firstRow,
                                  const float *next) const {
  auto getData = [&](const Place &place) {
    return matrix + place.offset + firstRow * place.width;
  };
  Product shifted = product;
  Place place = getPlace(range.begin);
  for (int64_t panel = range.begin; panel < range.end; ++panel) {
    Place following = getPlace(std::min(panel + 1, range.end - 1));
    int64_t count = place.columns.size();
    routines->multiply(shifted,
                       {getData(place), count,
                        panel + 1 < range.end ? getData(following) : next});
    shifted.result.data += count;
    shifted.finish.addend = shifted.finish.addend.from(0, count);
    if (shifted.finish.bias)
      shifted.finish.bias += count;
    if (groups > 1 && (panel + 1) % panels == 0)
      shifted.lhs.data += product.depth;
    place = following;
  }
}

void PackedLayout::multiply(Product product, const float *matrix, Range units,
                            const float *next) const {
  if (groups > 1) {
    product.lhs.data += units.begin * product.depth;
    return multiplyPanels(product, matrix,
                          {units.begin * panels, units.end * panels}, 0, next);
  }
  int64_t most = std::max(kMinDepth, kMaxLhsFloats / product.rows);
  if (depth <= most || units.size() == 1)
    return multiplyPanels(product, matrix, units, 0, next);

  // A long sum goes in parts, of whole taps if there are several.
  int64_t step = product.taps > 1 ? product.depth : 1;
  Partition parts = Partition::get(depth / step, most / step);
  Place first = getPlace(units.begin);
  for (int64_t index = 0; index < parts.parts; ++index) {
    Range range = parts[index];
    Product part = product;
    if (product.taps > 1) {
      part.tapOffsets += range.begin;
      part.taps = range.size();
    } else {
      part.lhs.data += range.begin;
      part.depth = range.size();
    }
    bool isLast = index + 1 == parts.parts;
    if (!isLast)
      part.finish = {product.finish.bias, product.finish.addend};
    if (index > 0) {
      part.finish.bias = nullptr;
      part.finish.addend = product.result;
    }
    multiplyPanels(
        part, matrix, units, range.begin * step,
        isLast ? next : matrix + first.offset + range.end * step * first.width);
  }
}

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

/// With more rows than this, to widen a narrow matrix once is cheaper than to
/// do so for each tile.
static constexpr int64_t kMaxNarrowRows = 32;
/// The longest part of a panel that is widened or fetched ahead at once.
static constexpr int64_t kMaxPartDepth = 384;

/// A last panel of only one vector would leave the multipliers idle, so that
/// vector joins the panel before it.
static int64_t countPanels(const Routines &routines, int64_t columns,
                           int64_t width) {
  return std::max<int64_t>(1, divideUp(columns - routines.lanes, width));
}

static int64_t choosePanelWidth(const Routines &routines, int64_t columns,
                                int64_t sharers) {
  // Panels of three vectors fill the registers as well as those of four.
  int64_t wide = routines.panelVectors * routines.lanes,
          narrow = 3 * routines.lanes;
  auto getLargestShare = [&](int64_t width) {
    return width * divideUp(countPanels(routines, columns, width), sharers);
  };
  constexpr double kMinGain = 1.04;
  return sharers > 1 && narrow < wide &&
                 getLargestShare(wide) > kMinGain * getLargestShare(narrow)
             ? narrow
             : wide;
}

PackedLayout::PackedLayout(const Routines &routines, int64_t depth,
                           int64_t columns, int64_t groups, int64_t sharers,
                           Storage storage)
    : routines(&routines), depth(depth), columns(columns), groups(groups),
      storage(storage),
      panelWidth(choosePanelWidth(routines, columns, sharers)),
      panels(countPanels(routines, columns, panelWidth)),
      groupSize(toFloats(depth * roundUp(columns, routines.lanes))) {}

int64_t PackedLayout::getSpareSize() const {
  return storage == Storage::F32
             ? 0
             : kMaxPartDepth * (panelWidth + routines->lanes);
}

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
  return unit * (groups > 1 ? groupSize : toFloats(panelWidth * depth));
}

int64_t PackedLayout::getOffset(int64_t unit, int64_t row) const {
  Place place = getPlace(groups > 1 ? unit * panels : unit);
  return place.offset + toFloats(row * place.width);
}

PackedLayout::Place PackedLayout::getPlace(int64_t panel) const {
  int64_t group = groups > 1 ? panel / panels : 0;
  panel -= group * panels;
  int64_t first = panel * panelWidth;
  int64_t count = panel + 1 == panels ? columns - first : panelWidth;
  return {group * groupSize + toFloats(first * depth),
          count == panelWidth ? count : roundUp(count, routines->lanes),
          {group * columns + first, group * columns + first + count}};
}

void PackedLayout::pack(float *matrix, int64_t panel, const float *data,
                        int64_t rowStride, int64_t columnStride) const {
  if (depth == 0)
    return;
  if (rowStride != 1 && columnStride != 1)
    return pack(matrix, panel, [&](int64_t row, int64_t column) {
      return data[row * rowStride + column * columnStride];
    });
  Place place = getPlace(panel);
  matrix += place.offset;
  data += place.columns.begin * columnStride;
  auto copy = [&](int64_t first, int64_t count, float *to) {
    const float *from = data + first * rowStride;
    if (columnStride == 1)
      routines->copyPadded({from, rowStride}, {to, place.width}, count,
                           place.columns.size());
    else
      routines->transposePadded({from, columnStride}, {to, place.width},
                                place.columns.size(), count);
  };
  if (storage == Storage::F32)
    return copy(0, depth, matrix);
  constexpr int64_t kBlockFloats = 5 << 10;
  alignas(64) float block[kBlockFloats];
  for (int64_t first = 0, most = kBlockFloats / place.width; first < depth;
       first += most) {
    int64_t count = std::min(most, depth - first);
    copy(first, count, block);
    routines->narrow(storage, block, matrix + toFloats(first * place.width),
                     count * place.width);
  }
}

static void shiftColumns(Product &product, int64_t count) {
  product.result.data += count;
  product.finish.addend = product.finish.addend.from(0, count);
  if (product.finish.bias)
    product.finish.bias += count;
}

bool PackedLayout::widens(const Product &product) const {
  return storage != Storage::F32 && product.rows > kMaxNarrowRows;
}

void PackedLayout::multiplyPanels(Product product, const Factor &factor) const {
  auto [begin, end] = factor.units;
  Place place = getPlace(begin);
  for (int64_t index = begin; index < end; ++index) {
    Place following = getPlace(std::min(index + 1, end - 1));
    Panel panel{
        locate(factor.matrix, place, factor.firstRow), place.columns.size(),
        index + 1 < end ? locate(factor.matrix, following, factor.firstRow)
                        : factor.next,
        storage};
    if (widens(product)) {
      routines->widen(storage, panel.data, factor.spare,
                      product.depth * place.width);
      panel = {factor.spare, panel.columns, panel.next, Storage::F32};
    }
    routines->multiply(product, panel);
    shiftColumns(product, panel.columns);
    if (groups > 1 && (index + 1) % panels == 0)
      product.lhs.data += product.depth;
    place = following;
  }
}

Product nnopt::runtime::getPart(const Product &product, Range range) {
  Product part = product;
  if (product.taps > 1) {
    part.tapOffsets += range.begin;
    part.taps = range.size();
  } else {
    part.lhs.data += range.begin;
    part.depth = range.size();
  }
  if (range.end < (product.taps > 1 ? product.taps : product.depth))
    part.finish = {product.finish.bias, product.finish.addend};
  if (range.begin > 0) {
    part.finish.bias = nullptr;
    part.finish.addend = product.result;
  }
  return part;
}

void PackedLayout::multiplyPart(const Product &product, Factor factor,
                                Range range) const {
  factor.firstRow += range.begin * (product.taps > 1 ? product.depth : 1);
  multiplyPanels(getPart(product, range), factor);
}

/// Reads the matrix as it lies in memory, and fetches a little ahead.
void PackedLayout::multiplyInOrder(Product product,
                                   const Factor &factor) const {
  // One tile reads each weight once, so it can fetch within its own panel.
  constexpr int64_t kTileRows = 6, kFloatsAhead = 1 << 10;
  bool isOneTile = product.rows <= kTileRows;
  // The first part is not fetched ahead, so it should be short. But each part
  // loads and stores the result, which costs more beside more arithmetic.
  constexpr int64_t kDepthPerRow = 16;
  int64_t most =
      isOneTile ? depth : std::min(kDepthPerRow * product.rows, kMaxPartDepth);
  int64_t length =
      roundUp(divideUp(depth, divideUp(depth, most)), kDepthPerRow);
  for (int64_t panel = factor.units.begin; panel < factor.units.end; ++panel) {
    Place place = getPlace(panel);
    for (int64_t first = 0; first < depth; first += length) {
      Range range{first, std::min(first + length, depth)};
      bool isLast = range.end == depth && panel + 1 == factor.units.end;
      Factor part = factor;
      part.units = {panel, panel + 1};
      if (isOneTile)
        part.next = factor.matrix + place.offset + kFloatsAhead;
      else if (!isLast)
        part.next = locate(factor.matrix, place, range.end);
      multiplyPart(product, part, range);
    }
    shiftColumns(product, place.columns.size());
  }
}

void PackedLayout::multiply(Product product, const Factor &factor) const {
  Factor part = factor;
  if (groups > 1) {
    product.lhs.data += factor.units.begin * product.depth;
    part.units = {factor.units.begin * panels, factor.units.end * panels};
    return multiplyPanels(product, part);
  }
  int64_t terms = product.depth * product.taps;
  int64_t most = factor.units.size() == 1
                     ? terms
                     : std::max(kMinDepth, kMaxLhsFloats / product.rows);
  if (product.depth == depth && depth <= most &&
      depth * columns >= kMinStreamedFloats)
    return multiplyInOrder(product, factor);
  if (widens(product))
    most = std::min(most, kMaxPartDepth);
  if (terms <= most)
    return multiplyPanels(product, factor);

  // A long sum goes in parts, of whole taps if there are several.
  int64_t step = product.taps > 1 ? product.depth : 1;
  Partition parts = Partition::get(terms / step, most / step);
  Place first = getPlace(factor.units.begin);
  for (int64_t index = 0; index < parts.parts; ++index) {
    Range range = parts[index];
    part.next =
        index + 1 == parts.parts
            ? factor.next
            : locate(factor.matrix, first, factor.firstRow + range.end * step);
    multiplyPart(product, part, range);
  }
}

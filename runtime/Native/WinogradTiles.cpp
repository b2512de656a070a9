//===- WinogradTiles.cpp - From pixels to samples, and back ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Native/WinogradTiles.h"

#include "Native/WinogradPoints.h"
#include "Support/Winograd.h"

#include <cmath>

using namespace nnopt::runtime;

Transform::Transform(const Routines &routines, const Axis &axis,
                     int64_t outputs)
    : outputs(outputs), taps(axis.taps), points(outputs + taps - 1),
      step(taps == 1 ? 1 : axis.dilation),
      tiles(nnopt::countWinogradTiles(axis.outputs, outputs, step)),
      input(routines.getInputTransform(points)),
      output(routines.getOutputTransform(points, outputs)) {
  Loader::require(axis.stride == 1 && (output || points == 1),
                  "a stride of 1, and a tile that has a transform");
}

double Transform::getFilterFactor(int64_t point, int64_t tap) const {
  if (point == points - 1)
    return tap == taps - 1;
  // Lagrange's denominators go here, where they are paid for only once.
  return std::pow(locateWinogradPoint(points, point), tap) *
         getLagrangeFactor(points, point);
}

WinogradTiles::WinogradTiles(Loader &loader, const Filter &filter)
    : WinogradTiles(loader, filter,
                    loader.description.getIntegers("tile", 2, 1)) {}

WinogradTiles::WinogradTiles(Loader &loader, const Filter &filter,
                             const Dims &tile)
    : geometry(loader, filter, loader.getShape("src"), loader.getShape("dst")),
      down(loader.routines, geometry.down, tile[0]),
      across(loader.routines, geometry.across, tile[1]),
      zeros(loader.getZeros(filter.name, geometry.src.channels)),
      src(loader.bindImages("src", geometry.src)),
      dst(loader.bindImages("dst", geometry.dst)),
      epilogue(Chain::getEpilogue(loader, "post_ops", geometry.dst, "bias")) {
  Loader::require(getPoints() > 1 && !loader.description.hasOption("pre_ops"),
                  "a tile of several pixels, and no pre-ops");
}

WinogradTiles::Corner WinogradTiles::getCorner(int64_t tile) const {
  int64_t row = tile / across.tiles;
  return {row / down.tiles, down.locate(row % down.tiles),
          across.locate(tile % across.tiles)};
}

void WinogradTiles::transformInput(const Memory &memory, int64_t tile,
                                   Target to, Range channels) const {
  constexpr int64_t kMaxPixels = kMaxWinogradPoints * kMaxWinogradPoints;
  const Shape &shape = geometry.src;
  Corner corner = getCorner(tile);
  ConstRows image = src.get(memory).from(corner.image * shape.getPixels());
  // Column after column.
  const float *pixels[kMaxPixels];
  for (int64_t j = 0; j < across.points; ++j) {
    for (int64_t i = 0; i < down.points; ++i) {
      int64_t y = geometry.down.locate(corner.y, i);
      int64_t x = geometry.across.locate(corner.x, j);
      bool isInside = y >= 0 && y < shape.height && x >= 0 && x < shape.width;
      pixels[j * down.points + i] =
          isInside ? image[y * shape.width + x] : zeros;
    }
  }
  if (!down.input || !across.input)
    return (down.input ? down.input : across.input)(pixels, channels.begin,
                                                    to.points, channels.size());

  alignas(64) float between[kMaxPixels][kMaxChannels];
  const float *firstRow[kMaxWinogradPoints];
  for (int64_t j = 0; j < across.points; ++j)
    firstRow[j] = between[j];
  int64_t rowPitch = across.points * kMaxChannels;
  for (int64_t c = channels.begin; c < channels.end;
       c += to.block, to.points.data += to.blockStride) {
    int64_t count = std::min(to.block, channels.end - c);
    for (int64_t j = 0; j < across.points; ++j)
      down.input(pixels + j * down.points, c, {between[j], rowPitch}, count);
    for (int64_t i = 0; i < down.points; ++i)
      across.input(firstRow, i * rowPitch, to.points.from(i * across.points),
                   count);
  }
}

void WinogradTiles::transformOutput(const Memory &memory, int64_t tile,
                                    ConstRows from, Range columns) const {
  const Shape &shape = geometry.dst;
  Corner corner = getCorner(tile);
  int64_t height = down.countOutputs(corner.y, shape.height);
  int64_t width = across.countOutputs(corner.x, shape.width);
  int64_t line = shape.width * down.step;
  int64_t first =
      (corner.image * shape.height + corner.y) * shape.width + corner.x;
  Rows result = dst.get(memory).from(0, columns.begin);
  auto getFinish = [&](int64_t row, int64_t column, int64_t step) {
    Finish finish = epilogue.getFinish(memory, row, columns.begin + column);
    finish.addend = finish.addend.every(step);
    return finish;
  };

  if (!across.output)
    down.output(from, result.from(first).every(line), height, columns.size(),
                getFinish(first, 0, line));
  alignas(
      64) float between[kMaxWinogradPoints * kMaxWinogradPoints][kMaxChannels];
  for (int64_t c = 0; across.output && c < columns.size(); c += kMaxChannels) {
    int64_t count = std::min(kMaxChannels, columns.size() - c);
    ConstRows rows = from.from(0, c);
    if (down.output) {
      for (int64_t j = 0; j < across.points; ++j)
        down.output({rows[j], rows.pitch * across.points},
                    {between[j], across.points * kMaxChannels}, height, count,
                    {});
      rows = {between[0], kMaxChannels};
    }
    for (int64_t i = 0, row = first; i < height; ++i, row += line)
      across.output(rows.from(i * across.points),
                    result.from(row, c).every(across.step), width, count,
                    getFinish(row, c, across.step));
  }
  for (int64_t i = 0, row = first; epilogue.hasStages() && i < height;
       ++i, row += line)
    epilogue.applySpaced(memory, result.from(row), result.from(row), row, width,
                         across.step, columns);
}

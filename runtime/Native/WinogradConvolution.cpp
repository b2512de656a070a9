//===- WinogradConvolution.cpp - Convolution with fewer products ----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Input tiles and filters are taken as polynomials, and sampled at a grid of
// points. At each point the convolution is one matrix product, of tiles by
// channels, and interpolating those products gives the output tiles. Under a
// dilation, a tile's pixels lie that far apart, and tiles interleave.
//
//===----------------------------------------------------------------------===//

#include "Native/Chain.h"
#include "Native/Factories.h"
#include "Native/Filter.h"
#include "Native/WinogradPoints.h"
#include "Support/Winograd.h"

#include <array>
#include <cmath>

using namespace nnopt::runtime;

/// The channels that go through both dimensions of a transform together.
static constexpr int64_t kTransformChannels = 64;
static constexpr int64_t kBlockColumns = 64;
/// Up to this many floats of weights, each thread reads all of them for its own
/// tiles. Beyond, each takes all the tiles and a share of the weights.
static constexpr int64_t kMaxRereadWeights = 3072 << 10;
static constexpr int64_t kMinOwnTiles = 12;
static constexpr int64_t kOwnTiles = 30;
static constexpr int64_t kSharedTiles = 72;

namespace {
/// One dimension of the algorithm.
struct Transform {
  Transform(const Routines &routines, const Axis &axis, int64_t outputs);
  /// Returns the weight of a filter's tap in its sample at a point.
  double getFilterFactor(int64_t point, int64_t tap) const;
  /// Returns the position of a tile's first output.
  int64_t locate(int64_t tile) const {
    return step == 1 ? tile * outputs
                     : tile / step * step * outputs + tile % step;
  }
  /// Returns how many of the outputs from `first` on lie below `size`.
  int64_t countOutputs(int64_t first, int64_t size) const {
    return first + outputs * step <= size ? outputs
                                          : divideUp(size - first, step);
  }

  int64_t outputs, taps, points, step, tiles;
  InputTransform input;
  OutputTransform output;
};

class WinogradConvolution : public NativeKernel {
public:
  WinogradConvolution(Loader &loader, const Filter &filter, const Dims &tile);
  void run(const Memory &memory) const override;

private:
  /// A matrix for each point, with a row for each tile of a block.
  struct Samples {
    Rows getMatrix(int64_t point) const {
      return {data + point * stride, pitch};
    }
    Rows getTile(int64_t tile) const { return {data + tile * pitch, stride}; }

    float *data;
    int64_t pitch, stride;
  };
  /// The first output pixel of a tile.
  struct Corner {
    int64_t image, y, x;
  };

  void transformFilter(const Filter &filter, const float *given, int64_t panel,
                       float *matrices) const;
  Corner getCorner(int64_t tile) const;
  void transformInput(const Memory &memory, int64_t tile, Rows to) const;
  void transformOutput(const Memory &memory, int64_t tile, ConstRows from,
                       Range columns) const;
  void computeColumns(const Memory &memory, const Samples &inputs, Range tiles,
                      Range units) const;

  Geometry geometry;
  Transform down, across;
  int64_t points, groupInputs;
  PackedLayout layout;
  const float *weights;
  const float *zeros;
  Operand src, dst;
  Chain epilogue;
  /// A task is a block of tiles and a share of the blocks of units.
  Partition tileBlocks, unitBlocks, shares;
  Samples inputLayout, outputLayout;
  Scratch inputSamples, outputSamples;
};
} // namespace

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
  auto locate = [&](int64_t index) {
    return index == 0 ? 0
                      : getWinogradPoint(points, (index - 1) / 2) *
                            (index % 2 == 1 ? 1 : -1);
  };
  // Lagrange's denominators go here, where they are paid for only once.
  double factor = std::pow(locate(point), tap);
  for (int64_t other = 0; other < points - 1; ++other)
    if (other != point)
      factor /= locate(point) - locate(other);
  return factor;
}

WinogradConvolution::WinogradConvolution(Loader &loader, const Filter &filter,
                                         const Dims &tile)
    : geometry(loader, filter, loader.getShape("src"), loader.getShape("dst")),
      down(loader.routines, geometry.down, tile[0]),
      across(loader.routines, geometry.across, tile[1]),
      points(down.points * across.points), groupInputs(filter.inputs),
      layout(loader.routines, filter.inputs, filter.outputs, filter.groups),
      zeros(loader.getZeros(filter.name, geometry.src.channels)),
      src(loader.bindImages("src", geometry.src)),
      dst(loader.bindImages("dst", geometry.dst)),
      epilogue(Chain::getEpilogue(loader, "post_ops", geometry.dst, "bias")) {
  Loader::require(points > 1 && !loader.description.hasOption("pre_ops"),
                  "a tile of several pixels, and no pre-ops");
  weights = loader.pack(filter.name, "winograd", points * layout.getSize(),
                        [&](const float *given, float *matrices) {
                          runTasks(layout.getPanels(), [&](int64_t panel) {
                            transformFilter(filter, given, panel, matrices);
                          });
                        });

  int64_t tiles = geometry.dst.images * down.tiles * across.tiles;
  int64_t units = layout.getUnits();
  // Threads that divide the weights each transform the tiles for themselves,
  // which costs less than passing the samples between their caches.
  bool dividesWeights = units >= loader.threads &&
                        (points * layout.getSize() > kMaxRereadWeights ||
                         (tiles < loader.threads * kMinOwnTiles &&
                          geometry.dst.channels > 2 * tiles));
  int64_t sharers = dividesWeights ? loader.threads : 1;
  tileBlocks = dividesWeights
                   ? Partition::get(tiles, kSharedTiles)
                   : Partition::get(tiles, kOwnTiles, loader.threads);
  unitBlocks =
      Partition::get(units, layout.getUnitsFor(kBlockColumns), sharers);
  shares = {unitBlocks.parts, sharers};

  // An odd number of cache lines between points spreads them over the sets.
  auto getLayout = [&](int64_t channels) {
    constexpr int64_t kLine = 16;
    int64_t pitch = roundUp(channels, loader.routines.lanes);
    return Samples{nullptr, pitch,
                   (divideUp(tileBlocks.getLargest() * pitch, kLine) | 1) *
                       kLine};
  };
  inputLayout = getLayout(geometry.src.channels);
  int64_t widest = 0;
  for (int64_t block = 0; block < unitBlocks.parts; ++block)
    widest = std::max(widest, layout.getColumns(unitBlocks[block]).size());
  outputLayout = getLayout(widest);
  inputSamples = loader.reservePerThread(points * inputLayout.stride);
  outputSamples = loader.reservePerThread(points * outputLayout.stride);
}

void WinogradConvolution::transformFilter(const Filter &filter,
                                          const float *given, int64_t panel,
                                          float *matrices) const {
  using Factors =
      std::array<std::array<float, kMaxWinogradPoints>, kMaxWinogradPoints>;
  auto getFactors = [](const Transform &transform) {
    Factors factors = {};
    for (int64_t point = 0; point < transform.points; ++point)
      for (int64_t tap = 0; tap < transform.taps; ++tap)
        factors[point][tap] = transform.getFilterFactor(point, tap);
    return factors;
  };
  Factors downFactors = getFactors(down), acrossFactors = getFactors(across);

  // The filters of a few outputs go side by side, for the compiler to
  // vectorise.
  constexpr int64_t kTogether = 16;
  using Lanes = std::array<float, kTogether>;
  auto combine = [](const auto &factors, int64_t taps, auto get) {
    Lanes sum = {};
    for (int64_t tap = 0; tap < taps; ++tap)
      for (int64_t i = 0; i < kTogether; ++i)
        sum[i] += factors[tap] * get(tap)[i];
    return sum;
  };
  PackedLayout::Place place = layout.getPlace(panel);
  for (int64_t input = 0; input < filter.inputs; ++input) {
    for (int64_t first = 0; first < place.width; first += kTogether) {
      Lanes taps[kMaxWinogradPoints * kMaxWinogradPoints],
          row[kMaxWinogradPoints];
      for (int64_t tap = 0; tap < filter.getTaps(); ++tap)
        for (int64_t i = 0; i < kTogether; ++i)
          taps[tap][i] = first + i < place.columns.size()
                             ? given[filter.locate(
                                   place.columns.begin + first + i, input, tap)]
                             : 0;
      float *to = matrices + place.offset + input * place.width + first;
      for (int64_t y = 0; y < down.points; ++y) {
        for (int64_t x = 0; x < across.taps; ++x)
          row[x] =
              combine(downFactors[y], down.taps, [&](int64_t tap) -> Lanes & {
                return taps[tap * across.taps + x];
              });
        for (int64_t x = 0; x < across.points; ++x, to += layout.getSize()) {
          Lanes sample =
              combine(acrossFactors[x], across.taps,
                      [&](int64_t tap) -> Lanes & { return row[tap]; });
          std::copy_n(sample.begin(), std::min(kTogether, place.width - first),
                      to);
        }
      }
    }
  }
}

WinogradConvolution::Corner WinogradConvolution::getCorner(int64_t tile) const {
  int64_t row = tile / across.tiles;
  return {row / down.tiles, down.locate(row % down.tiles),
          across.locate(tile % across.tiles)};
}

void WinogradConvolution::transformInput(const Memory &memory, int64_t tile,
                                         Rows to) const {
  const Shape &shape = geometry.src;
  Corner corner = getCorner(tile);
  ConstRows image = src.get(memory).from(corner.image * shape.getPixels());
  // Column after column.
  const float *pixels[kMaxWinogradPoints * kMaxWinogradPoints];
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
    return (down.input ? down.input : across.input)(pixels, 0, to,
                                                    shape.channels);

  alignas(64) float between[kMaxWinogradPoints * kMaxWinogradPoints]
                           [kTransformChannels];
  const float *firstRow[kMaxWinogradPoints];
  for (int64_t j = 0; j < across.points; ++j)
    firstRow[j] = between[j];
  int64_t rowPitch = across.points * kTransformChannels;
  for (int64_t c = 0; c < shape.channels; c += kTransformChannels) {
    int64_t count = std::min(kTransformChannels, shape.channels - c);
    for (int64_t j = 0; j < across.points; ++j)
      down.input(pixels + j * down.points, c, {between[j], rowPitch}, count);
    for (int64_t i = 0; i < down.points; ++i)
      across.input(firstRow, i * rowPitch, to.from(i * across.points, c),
                   count);
  }
}

void WinogradConvolution::transformOutput(const Memory &memory, int64_t tile,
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
  alignas(64) float between[kMaxWinogradPoints * kMaxWinogradPoints]
                           [kTransformChannels];
  for (int64_t c = 0; across.output && c < columns.size();
       c += kTransformChannels) {
    int64_t count = std::min(kTransformChannels, columns.size() - c);
    ConstRows rows = from.from(0, c);
    if (down.output) {
      for (int64_t j = 0; j < across.points; ++j)
        down.output({rows[j], rows.pitch * across.points},
                    {between[j], across.points * kTransformChannels}, height,
                    count, {});
      rows = {between[0], kTransformChannels};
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

void WinogradConvolution::computeColumns(const Memory &memory,
                                         const Samples &inputs, Range tiles,
                                         Range units) const {
  Samples outputs = outputLayout;
  outputs.data = outputSamples.get(memory);
  for (int64_t point = 0; point < points; ++point) {
    const float *matrix = weights + point * layout.getSize();
    const float *next =
        point + 1 < points
            ? matrix + layout.getSize() + layout.getOffset(units.begin)
            : weights + layout.getOffset(units.end % layout.getUnits());
    layout.multiply({inputs.getMatrix(point), outputs.getMatrix(point),
                     tiles.size(), groupInputs},
                    {matrix, units, next});
  }
  for (int64_t tile = tiles.begin; tile < tiles.end; ++tile)
    transformOutput(memory, tile, outputs.getTile(tile - tiles.begin),
                    layout.getColumns(units));
}

void WinogradConvolution::run(const Memory &memory) const {
  runTasks(shares.parts * tileBlocks.parts, [&](int64_t task) {
    Range tiles = tileBlocks[task % tileBlocks.parts];
    Range share = shares[task / tileBlocks.parts];
    Samples inputs = inputLayout;
    inputs.data = inputSamples.get(memory);
    for (int64_t tile = tiles.begin; tile < tiles.end; ++tile)
      transformInput(memory, tile, inputs.getTile(tile - tiles.begin));
    for (int64_t block = share.begin; block < share.end; ++block)
      computeColumns(memory, inputs, tiles, unitBlocks[block]);
  });
}

std::unique_ptr<Kernel>
nnopt::runtime::buildWinogradConvolution(Loader &loader) {
  const Dims &tile = loader.description.getIntegers("tile", 2, 1);
  return loader.finish(
      std::make_unique<WinogradConvolution>(loader, Filter(loader, "weights"),
                                            tile),
      "winograd_" + std::to_string(tile[0]) + "x" + std::to_string(tile[1]));
}

//===- WinogradConvolution.cpp - Convolution with fewer products ----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Native/Factories.h"
#include "Native/WinogradPoints.h"
#include "Native/WinogradTiles.h"

#include <array>

using namespace nnopt::runtime;

static constexpr int64_t kBlockColumns = 64;
/// Up to this many floats of weights, each thread reads all of them for its own
/// tiles. Beyond, each takes all the tiles and a share of the weights.
static constexpr int64_t kMaxRereadWeights = 3072 << 10;
static constexpr int64_t kMinOwnTiles = 12;
static constexpr int64_t kOwnTiles = 30;
static constexpr int64_t kSharedTiles = 72;

namespace {
class WinogradConvolution : public NativeKernel {
public:
  WinogradConvolution(Loader &loader, const Filter &filter);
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

  void transformFilter(const Filter &filter, const float *given, int64_t panel,
                       float *matrices) const;
  /// Returns the input channels that some units read.
  Range getInputs(Range units) const {
    return isGrouped ? Range{units.begin * groupInputs, units.end * groupInputs}
                     : Range{0, groupInputs};
  }
  void computeColumns(const Memory &memory, const Samples &inputs, Range block,
                      Range units, const float *last) const;

  WinogradTiles tiles;
  int64_t points, groupInputs;
  bool isGrouped;
  PackedLayout layout;
  const float *weights;
  /// A task is a block of tiles and a block of units.
  Partition tileBlocks, unitBlocks;
  Samples inputLayout, outputLayout;
  Scratch inputSamples, outputSamples;
};
} // namespace

WinogradConvolution::WinogradConvolution(Loader &loader, const Filter &filter)
    : tiles(loader, filter), points(tiles.getPoints()),
      groupInputs(filter.inputs), isGrouped(filter.groups > 1),
      layout(loader.routines, groupInputs, filter.outputs, filter.groups) {
  weights = loader.pack(filter.name, "winograd", points * layout.getSize(),
                        [&](const float *given, float *matrices) {
                          runTasks(layout.getPanels(), [&](int64_t panel) {
                            transformFilter(filter, given, panel, matrices);
                          });
                        });

  const Geometry &geometry = tiles.geometry;
  int64_t count = tiles.getCount(), units = layout.getUnits();
  // Threads that divide the weights each transform the tiles for themselves,
  // which costs less than passing the samples between their caches.
  bool dividesWeights = units >= loader.threads &&
                        (points * layout.getSize() > kMaxRereadWeights ||
                         (count < loader.threads * kMinOwnTiles &&
                          geometry.dst.channels > 2 * count));
  int64_t sharers = dividesWeights ? loader.threads : 1;
  tileBlocks = dividesWeights
                   ? Partition::get(count, kSharedTiles)
                   : Partition::get(count, kOwnTiles, loader.threads);
  unitBlocks = Partition::get(
      units,
      isGrouped ? kBlockColumns / std::max<int64_t>(filter.outputs, 1)
                : layout.getUnitsFor(kBlockColumns),
      sharers);

  auto getLayout = [&](int64_t channels) {
    int64_t pitch = roundUp(channels, loader.routines.lanes);
    return Samples{nullptr, pitch,
                   spreadOverSets(tileBlocks.getLargest() * pitch)};
  };
  inputLayout = getLayout(getInputs({0, unitBlocks.getLargest()}).size());
  int64_t widest = 0;
  for (int64_t block = 0; block < unitBlocks.parts; ++block)
    widest = std::max(widest, layout.getColumns(unitBlocks[block]).size());
  outputLayout = getLayout(widest);
  inputSamples = loader.reservePerThread(points * inputLayout.stride);
  outputSamples = loader.reservePerThread(points * outputLayout.stride);
  for (int64_t thread = 0; thread < loader.threads; ++thread) {
    int64_t task =
        tileBlocks.parts * unitBlocks.parts * thread / loader.threads;
    firstWeights.push_back(
        weights + layout.getOffset(unitBlocks[task % unitBlocks.parts].begin));
  }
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
  const Transform &down = tiles.down, &across = tiles.across;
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

/// `last` is what the thread will multiply by afterwards.
void WinogradConvolution::computeColumns(const Memory &memory,
                                         const Samples &inputs, Range block,
                                         Range units, const float *last) const {
  Samples outputs = outputLayout;
  outputs.data = outputSamples.get(memory);
  // The samples start with the first group's, so the weights must too.
  int64_t skipped = isGrouped ? units.begin : 0;
  Range own{units.begin - skipped, units.end - skipped};
  for (int64_t point = 0; point < points; ++point) {
    const float *matrix =
        weights + point * layout.getSize() + layout.getOffset(skipped);
    const float *next = point + 1 < points ? matrix + layout.getSize() +
                                                 layout.getOffset(own.begin)
                                           : last;
    layout.multiply({inputs.getMatrix(point), outputs.getMatrix(point),
                     block.size(), groupInputs},
                    {matrix, own, next});
  }
  for (int64_t tile = block.begin; tile < block.end; ++tile)
    tiles.transformOutput(memory, tile, outputs.getTile(tile - block.begin),
                          layout.getColumns(units));
}

void WinogradConvolution::run(const Memory &memory) const {
  int64_t parts = unitBlocks.parts, count = tileBlocks.parts * parts;
  runTasks(count, [&](int64_t task, int64_t previous) {
    Range block = tileBlocks[task / parts], units = unitBlocks[task % parts];
    Samples inputs = inputLayout;
    inputs.data = inputSamples.get(memory);
    if (isGrouped || previous == kNoTask || previous / parts != task / parts)
      for (int64_t tile = block.begin; tile < block.end; ++tile)
        tiles.transformInput(memory, tile, {inputs.getTile(tile - block.begin)},
                             getInputs(units));
    computeColumns(
        memory, inputs, block, units,
        getNextWeights(memory, task, count,
                       weights +
                           layout.getOffset(units.end % layout.getUnits())));
  });
}

std::unique_ptr<Kernel>
nnopt::runtime::buildWinogradConvolution(Loader &loader) {
  const Dims &tile = loader.description.getIntegers("tile", 2, 1);
  Filter filter(loader, "weights");
  std::unique_ptr<NativeKernel> kernel =
      createFewTileConvolution(loader, filter);
  if (!kernel)
    kernel = std::make_unique<WinogradConvolution>(loader, filter);
  return loader.finish(std::move(kernel), "winograd_" +
                                              std::to_string(tile[0]) + "x" +
                                              std::to_string(tile[1]));
}

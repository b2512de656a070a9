//===- DepthwiseBlock.cpp - Depthwise convolution, row by row -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The pointwise convolution before it (the expansion) fills a ring buffer with
// as many rows as the window spans. The one after it (the projection) consumes
// each row as soon as it is ready. So the wide tensors between the three never
// leave a core's cache.
//
//===----------------------------------------------------------------------===//

#include "Native/Chain.h"
#include "Native/Factories.h"
#include "Native/Filter.h"

#include <optional>

using namespace nnopt::runtime;

/// The floats that one task computes if there is no expansion.
static constexpr int64_t kTaskFloats = 32 << 10;
/// With fewer lines than this for each, threads divide the channels, as they do
/// in the layer before.
static constexpr int64_t kMinOwnLines = 6, kShareChannels = 128;

namespace {
/// A pointwise convolution, of some rows at a time.
class Pointwise {
public:
  Pointwise(Loader &loader, const std::string &prefix, const std::string &chain,
            const Shape &src, const Shape &dst)
      : depth(src.channels), columns(dst.channels),
        layout(loader.routines, depth, columns),
        epilogue(Chain::getEpilogue(loader, chain, dst, prefix + "bias")) {
    std::string name = prefix + "weights";
    Filter filter(loader, name);
    Loader::require(filter.groups == 1 && filter.getTaps() == 1 &&
                        filter.inputs == depth && filter.outputs == columns,
                    "pointwise weights that match the channels");
    weights = filter.pack(loader, layout);
  }

  void run(const Memory &memory, ConstRows src, Rows dst, Range rows) const {
    Product product{src, dst, rows.size(), depth};
    product.finish = epilogue.getFinish(memory, rows.begin, 0);
    layout.multiply(product, {weights, {0, layout.getUnits()}, weights});
    epilogue.apply(memory, dst, dst, rows, {0, columns});
  }

private:
  int64_t depth, columns;
  PackedLayout layout;
  Chain epilogue;
  const float *weights;
};

class DepthwiseBlock : public NativeKernel {
public:
  DepthwiseBlock(Loader &loader, const Filter &filter);
  void run(const Memory &memory) const override;

private:
  void divideWork(int64_t threads);
  void computeBand(const Memory &memory, Range band, Range channels,
                   bool continues) const;
  Range getRowsInside(int64_t y, int64_t shift) const;
  Rows getInput(const Memory &memory, int64_t row) const;
  void listPixels(ConstRows row, const float **pixels) const;

  const Routines &routines;
  /// That of the depthwise convolution alone.
  Geometry geometry;
  std::optional<Pointwise> expand, project;
  Chain epilogue;
  Operand src, dst;
  const float *weights;
  const float *zeros;
  int64_t group;
  /// The most lines of the result that are computed together.
  int64_t lines;
  int64_t tableWidth, ringRows = 0;
  Scratch table, ring, filtered;
  /// A task is a band of all the images' lines, and a share of the vectors of
  /// channels.
  TaperedPartition bands;
  Partition shares;
};
} // namespace

/// Returns the shape of `name` as the depthwise convolution has it.
static Shape getInnerShape(const Loader &loader, const std::string &name,
                           const Filter &filter) {
  Shape shape = loader.getShape(name);
  shape.channels = filter.groups * filter.inputs;
  return shape;
}

/// Lays the weights out as `DepthwiseLines` describes.
static const float *packRounds(Loader &loader, const Filter &filter) {
  int64_t lanes = loader.routines.lanes, group = filter.inputs;
  int64_t channels = filter.groups * group;
  auto fill = [&](const float *given, float *to) {
    for (int64_t vector = 0; vector < channels; vector += lanes) {
      int64_t first = std::max<int64_t>(std::min(vector, channels - lanes), 0);
      for (int64_t round = 0; round < group; ++round)
        for (int64_t tap = 0; tap < filter.getTaps(); ++tap)
          for (int64_t c = first; c < first + lanes; ++c) {
            int64_t input = c % group;
            int64_t output = c - input + (input + round) % group;
            *to++ = c < channels ? given[filter.locate(output, input, tap)] : 0;
          }
    }
  };
  return loader.pack(filter.name, "rounds",
                     roundUp(channels, lanes) * group * filter.getTaps(), fill);
}

DepthwiseBlock::DepthwiseBlock(Loader &loader, const Filter &filter)
    : routines(loader.routines),
      geometry(loader, filter, getInnerShape(loader, "src", filter),
               getInnerShape(loader, "dst", filter)),
      epilogue(Chain::getEpilogue(
          loader,
          loader.description.hasTensor("project_weights") ? "depthwise_ops"
                                                          : "post_ops",
          geometry.dst, "bias")),
      zeros(loader.getZeros(filter.name, geometry.src.channels)),
      group(filter.inputs),
      lines(geometry.down.dilation == 1 &&
                    geometry.down.stride <= geometry.down.taps
                ? 2
                : 1),
      tableWidth(geometry.across.getReach() +
                 DepthwiseLines::kOverhang * geometry.across.stride) {
  Loader::require(!epilogue.readsDestination() &&
                      !loader.description.hasOption("pre_ops"),
                  "no sum or pre-ops on a depthwise convolution");
  Loader::require(filter.outputs == group && routines.lanes % group == 0,
                  "depthwise weights");
  weights = packRounds(loader, filter);
  int64_t channels = geometry.src.channels;
  int64_t shift = (lines - 1) * geometry.down.stride;
  constexpr int64_t kFloatsPerPointer = sizeof(uintptr_t) / sizeof(float);
  table = loader.reservePerThread((filter.height + shift) * tableWidth *
                                  kFloatsPerPointer);

  Shape from = geometry.src, to = geometry.dst;
  if (loader.description.hasTensor("expand_weights")) {
    from = loader.getShape("src");
    expand.emplace(loader, "expand_", "expand_ops", from, geometry.src);
    ringRows = std::min(geometry.down.getSpan() + shift, from.height);
    ring = loader.reservePerThread(ringRows * from.width * channels);
  }
  if (loader.description.hasTensor("project_weights")) {
    to = loader.getShape("dst");
    project.emplace(loader, "project_", "post_ops", geometry.dst, to);
    filtered = loader.reservePerThread(lines * to.width * channels);
  }
  src = loader.bindImages("src", from);
  dst = loader.bindImages("dst", to);
  divideWork(loader.threads);
}

void DepthwiseBlock::divideWork(int64_t threads) {
  const Shape &to = geometry.dst;
  int64_t height = to.images * to.height, lineFloats = to.width * to.channels;
  // A part-filled vector stays with the one that it overlaps.
  int64_t vectors = std::max<int64_t>(to.channels / routines.lanes, 1);
  bool isAlone = !expand && !project;
  if (isAlone && height < threads * kMinOwnLines &&
      to.channels >= threads * kShareChannels) {
    bands = {height, height, height, /*threads=*/1};
    shares = Partition::get(vectors, kShareChannels / routines.lanes, threads);
    return;
  }
  // A thread that takes over a band expands its first rows again.
  int64_t most =
      expand ? height : kTaskFloats / std::max<int64_t>(lineFloats, 1);
  bands = {height, roundUp(std::max(most, lines), lines), lines, threads};
  shares = {vectors, 1};
}

void DepthwiseBlock::listPixels(ConstRows row, const float **pixels) const {
  int64_t left = std::min(geometry.across.padBegin, tableWidth);
  int64_t count = std::min(geometry.src.width, tableWidth - left);
  std::fill_n(pixels, left, zeros);
  for (int64_t x = 0; x < count; ++x)
    pixels[left + x] = row[x];
  std::fill(pixels + left + count, pixels + tableWidth, zeros);
}

/// Rows count through all the images.
Rows DepthwiseBlock::getInput(const Memory &memory, int64_t row) const {
  const Shape &from = geometry.src;
  if (!expand)
    return src.get(memory).from(row * from.width);
  return {ring.get(memory) + row % ringRows * from.width * from.channels,
          from.channels};
}

/// Returns the rows of line `y`'s windows that miss the padding, with `shift`
/// more for the line after it.
Range DepthwiseBlock::getRowsInside(int64_t y, int64_t shift) const {
  Axis both = geometry.down;
  both.taps += shift;
  return both.getTapsInside(y);
}

/// If it `continues`, the ring holds the rows of the line before the band.
void DepthwiseBlock::computeBand(const Memory &memory, Range band,
                                 Range channels, bool continues) const {
  const auto &[from, to, down, across] = geometry;
  RowsOf<const float *> pixels{table.get<const float *>(memory), tableWidth};
  // The rows before this one are in the ring, as far as they are needed.
  int64_t unexpanded = 0;
  if (int64_t y = band.begin % to.height; continues && y > 0)
    if (Range taps = down.getTapsInside(y - 1); taps.size() > 0)
      unexpanded = band.begin / to.height * from.height +
                   down.locate(y - 1, taps.end - 1) + 1;

  for (int64_t line = band.begin, count; line < band.end; line += count) {
    int64_t top = line / to.height * from.height, y = line % to.height;
    count = std::min({lines, band.end - line, to.height - y});
    int64_t shift = (count - 1) * down.stride;
    Range taps = getRowsInside(y, shift);
    if (expand && taps.size() > 0 && from.width > 0) {
      unexpanded =
          std::max(unexpanded, top + std::max<int64_t>(down.locate(y), 0));
      for (int64_t end = top + down.locate(y, taps.end - 1) + 1;
           unexpanded < end;) {
        int64_t stop = std::min(end, roundUp(unexpanded + 1, ringRows));
        Range rows{unexpanded * from.width, stop * from.width};
        expand->run(memory, src.get(memory).from(rows.begin),
                    getInput(memory, unexpanded), rows);
        unexpanded = stop;
      }
    }
    for (int64_t tap = taps.begin; tap < taps.end; ++tap)
      listPixels(getInput(memory, top + down.locate(y, tap)),
                 pixels[tap - taps.begin]);

    Range rows{line * to.width, (line + count) * to.width};
    Rows output = dst.get(memory).from(rows.begin);
    Rows result = project ? Rows{filtered.get(memory), to.channels} : output;
    routines.convolveDepthwise(
        {pixels, taps.begin, taps.end, shift, weights, down.taps, across.taps,
         across.stride, across.dilation, group, channels.begin, channels.end,
         result, to.width, epilogue.getFinish(memory, rows.begin, 0)});
    result = result.from(0, channels.begin);
    epilogue.apply(memory, result, result, rows, channels);
    if (project)
      project->run(memory, result, output, rows);
  }
}

void DepthwiseBlock::run(const Memory &memory) const {
  runTasks(
      bands.getParts() * shares.parts, [&](int64_t task, int64_t previous) {
        Range band = bands[task / shares.parts],
              share = shares[task % shares.parts];
        if (band.size() == 0)
          return;
        computeBand(memory, band,
                    {share.begin * routines.lanes,
                     share.end == shares.size ? geometry.dst.channels
                                              : share.end * routines.lanes},
                    expand && previous != kNoTask && previous + 1 == task &&
                        bands[previous].size() > 0);
      });
}

bool nnopt::runtime::hasNarrowGroups(const Loader &loader,
                                     const Filter &filter) {
  const auto &postOps = loader.description.getChain("post_ops");
  return filter.groups > 1 && filter.inputs == filter.outputs &&
         filter.inputs > 0 && filter.inputs < loader.routines.lanes &&
         loader.routines.lanes % filter.inputs == 0 &&
         loader.hasChannelsLast("src") &&
         !loader.description.hasOption("pre_ops") &&
         (postOps.empty() || postOps.front().kind != PostOp::Kind::Sum);
}

std::unique_ptr<Kernel>
nnopt::runtime::buildNativeDepthwiseBlock(Loader &loader) {
  return loader.finish(
      std::make_unique<DepthwiseBlock>(loader, Filter(loader, "weights")),
      "depthwise");
}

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

/// The floats that one task computes if there is no expansion. With one, each
/// task starts by recomputing rows, so tasks are sized differently.
static constexpr int64_t kTaskFloats = 32 << 10;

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
  void run(const Memory &memory) const override {
    runTasks(bands.parts,
             [&](int64_t band) { computeBand(memory, bands[band]); });
  }

private:
  void computeBand(const Memory &memory, Range band) const;
  void listPixels(ConstRows row, const float **pixels) const;

  const Routines &routines;
  /// That of the depthwise convolution alone.
  Geometry geometry;
  std::optional<Pointwise> expand, project;
  Chain epilogue;
  Operand src, dst;
  const float *weights;
  const float *zeros;
  int64_t tableWidth;
  Scratch table, ring, filtered;
  /// Divides the rows of all the images among the tasks.
  Partition bands;
};
} // namespace

/// Returns the shape of `name` as the depthwise convolution has it.
static Shape getInnerShape(const Loader &loader, const std::string &name,
                           const Filter &filter) {
  Shape shape = loader.getShape(name);
  shape.channels = filter.groups;
  return shape;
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
      zeros(loader.getZeros(filter.name, filter.groups)),
      tableWidth(geometry.across.getReach() +
                 DepthwiseRow::kOverhang * geometry.across.stride) {
  Loader::require(!epilogue.readsDestination() &&
                      !loader.description.hasOption("pre_ops"),
                  "no sum or pre-ops on a depthwise convolution");
  int64_t channels = filter.groups;
  weights =
      loader.pack(filter.name, "taps", filter.getTaps() * channels,
                  [&](const float *given, float *to) {
                    for (int64_t tap = 0; tap < filter.getTaps(); ++tap)
                      for (int64_t channel = 0; channel < channels; ++channel)
                        to[tap * channels + channel] =
                            given[filter.locate(channel, 0, tap)];
                  });
  constexpr int64_t kFloatsPerPointer = sizeof(uintptr_t) / sizeof(float);
  table =
      loader.reservePerThread(filter.height * tableWidth * kFloatsPerPointer);

  Shape from = geometry.src, to = geometry.dst;
  if (loader.description.hasTensor("expand_weights")) {
    from = loader.getShape("src");
    expand.emplace(loader, "expand_", "expand_ops", from, geometry.src);
    ring = loader.reservePerThread(
        std::min(geometry.down.getSpan(), from.height) * from.width * channels);
  }
  if (loader.description.hasTensor("project_weights")) {
    to = loader.getShape("dst");
    project.emplace(loader, "project_", "post_ops", geometry.dst, to);
    filtered = loader.reservePerThread(to.width * channels);
  }
  src = loader.bindImages("src", from);
  dst = loader.bindImages("dst", to);
  // Neighbouring bands both expand the rows that they share.
  bands = Partition::get(
      to.images * to.height,
      expand ? to.height : kTaskFloats / (to.width * channels), loader.threads);
}

void DepthwiseBlock::listPixels(ConstRows row, const float **pixels) const {
  int64_t left = std::min(geometry.across.padBegin, tableWidth);
  int64_t count = std::min(geometry.src.width, tableWidth - left);
  std::fill_n(pixels, left, zeros);
  for (int64_t x = 0; x < count; ++x)
    pixels[left + x] = row[x];
  std::fill(pixels + left + count, pixels + tableWidth, zeros);
}

void DepthwiseBlock::computeBand(const Memory &memory, Range band) const {
  const auto &[from, to, down, across] = geometry;
  int64_t channels = to.channels;
  RowsOf<const float *> pixels{table.get<const float *>(memory), tableWidth};
  // Rows count through all the images. Those before this one are in the ring.
  int64_t unexpanded = 0;
  auto getInput = [&, &from = from, &down = down](int64_t row) -> Rows {
    if (!expand)
      return src.get(memory).from(row * from.width);
    int64_t slot = row % std::min(down.getSpan(), from.height);
    return {ring.get(memory) + slot * from.width * channels, channels};
  };

  for (int64_t row = band.begin; row < band.end; ++row) {
    int64_t top = row / to.height * from.height, y = row % to.height;
    Range taps = down.getTapsInside(y);
    if (expand && taps.size() > 0 && from.width > 0) {
      unexpanded =
          std::max(unexpanded, top + std::max<int64_t>(down.locate(y), 0));
      for (; unexpanded <= top + down.locate(y, taps.end - 1); ++unexpanded) {
        Range rows{unexpanded * from.width, (unexpanded + 1) * from.width};
        expand->run(memory, src.get(memory).from(rows.begin),
                    getInput(unexpanded), rows);
      }
    }
    for (int64_t tap = taps.begin; tap < taps.end; ++tap)
      listPixels(getInput(top + down.locate(y, tap)), pixels[tap - taps.begin]);

    Range rows{row * to.width, (row + 1) * to.width};
    Rows output = dst.get(memory).from(rows.begin);
    Rows result = project ? Rows{filtered.get(memory), channels} : output;
    routines.convolveDepthwise(
        {pixels, weights + taps.begin * across.taps * channels, taps.size(),
         across.taps, across.stride, across.dilation, channels, result,
         to.width, epilogue.getFinish(memory, rows.begin, 0)});
    epilogue.apply(memory, result, result, rows, {0, channels});
    if (project)
      project->run(memory, result, output, rows);
  }
}

std::unique_ptr<Kernel>
nnopt::runtime::buildNativeDepthwiseBlock(Loader &loader) {
  return loader.finish(
      std::make_unique<DepthwiseBlock>(loader, Filter(loader, "weights")),
      "depthwise");
}

//===- TapConvolution.cpp - Convolution one tap at a time -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Where windows lie mostly in the padding, as dilated ones do on a small image,
// each tap is a product of its own, for only the pixels where it meets the
// input. The weights lie as the direct convolution has them, so each size can
// have the faster of the two.
//
//===----------------------------------------------------------------------===//

#include "Native/Chain.h"
#include "Native/Factories.h"
#include "Native/Filter.h"

using namespace nnopt::runtime;

namespace {
class TapConvolution : public NativeKernel {
public:
  TapConvolution(Loader &loader, const Filter &filter);
  void run(const Memory &memory) const override {
    runTasks(bands.parts * shares.parts, [&](int64_t task) {
      computeBand(memory, bands[task % bands.parts],
                  shares[task / bands.parts]);
    });
  }

private:
  /// The most pixels that go through a tap's weights together.
  static constexpr int64_t kBlockPixels = 216;

  void addTap(const Memory &memory, Range band, Range units, int64_t tap) const;
  void computeBand(const Memory &memory, Range band, Range units) const;

  const Routines &routines;
  Geometry geometry;
  PackedLayout layout;
  const float *weights;
  int64_t inputs;
  Operand src, dst;
  const float *bias;
  Chain epilogue;
  /// A task is a band of the images' lines, and a share of the units.
  Partition bands, shares;
  /// A band's results so far, and a block's terms for one tap.
  Scratch sums, terms;
  int64_t pitch = 0;
};
} // namespace

TapConvolution::TapConvolution(Loader &loader, const Filter &filter)
    : routines(loader.routines),
      geometry(loader, filter, loader.getShape("src"), loader.getShape("dst")),
      layout(filter.chooseLayout(loader)), weights(filter.pack(loader, layout)),
      inputs(filter.inputs), src(loader.bindImages("src", geometry.src)),
      dst(loader.bindImages("dst", geometry.dst)),
      bias(Chain::bindBias(loader, "bias", geometry.dst.channels)),
      epilogue(loader, "post_ops", geometry.dst) {
  constexpr int64_t kBandPixels = 512, kShareColumns = 128;
  int64_t units = layout.getUnits(), width = geometry.dst.width;
  bool sharesUnits = units % loader.threads == 0 || units > 4 * loader.threads;
  shares = Partition::get(units, layout.getUnitsFor(kShareColumns),
                          sharesUnits ? loader.threads : 1);
  bands = Partition::get(geometry.dst.images * geometry.dst.height,
                         kBandPixels / width, sharesUnits ? 1 : loader.threads);
  for (int64_t share = 0; share < shares.parts; ++share)
    pitch = std::max(pitch, layout.getColumns(shares[share]).size());
  pitch = roundUp(pitch, routines.lanes);
  sums = loader.reservePerThread(bands.getLargest() * width * pitch);
  terms = loader.reservePerThread(kBlockPixels * pitch);
}

void TapConvolution::addTap(const Memory &memory, Range band, Range units,
                            int64_t tap) const {
  const auto &[from, to, down, across] = geometry;
  int64_t tapY = tap / across.taps, tapX = tap % across.taps;
  Range ys = down.getPositionsInside(tapY),
        xs = across.getPositionsInside(tapX);
  // Where each pixel of a block reads, and which row of the sums it adds to.
  int64_t offsets[kBlockPixels], rows[kBlockPixels], count = 0;
  Rows results{sums.get(memory), pitch}, block{terms.get(memory), pitch};
  int64_t columns = layout.getColumns(units).size();
  auto flush = [&](int64_t nextTap) {
    bool isOneRun = rows[count - 1] - rows[0] == count - 1;
    Product product{src.get(memory), block, count, inputs, /*taps=*/1, offsets};
    if (isOneRun)
      product.finish.addend = product.result = results.from(rows[0]);
    layout.multiply(product,
                    {weights, units,
                     weights + layout.getOffset(units.begin, nextTap * inputs),
                     tap * inputs});
    for (int64_t first = 0, end = 1; !isOneRun && first < count;
         first = end++) {
      while (end < count && rows[end] == rows[end - 1] + 1)
        ++end;
      Rows run = results.from(rows[first]);
      routines.applyStage({{}, run}, block.from(first), run, end - first,
                          columns);
    }
    count = 0;
  };

  auto isInside = [&, &to = to](int64_t line) {
    return line % to.height >= ys.begin && line % to.height < ys.end;
  };
  int64_t pixels = 0;
  for (int64_t line = band.begin; line < band.end; ++line)
    pixels += isInside(line) ? xs.size() : 0;
  if (pixels == 0)
    return;
  int64_t most = Partition::get(pixels, kBlockPixels).getLargest();
  for (int64_t line = band.begin; line < band.end; ++line) {
    if (!isInside(line))
      continue;
    int64_t y =
        line / to.height * from.height + down.locate(line % to.height, tapY);
    for (int64_t x = xs.begin; x < xs.end; ++x) {
      if (count == most)
        flush(tap);
      offsets[count] = (y * from.width + across.locate(x, tapX)) * src.pitch;
      rows[count++] = (line - band.begin) * to.width + x;
    }
  }
  flush(tap + 1);
}

void TapConvolution::computeBand(const Memory &memory, Range band,
                                 Range units) const {
  Range columns = layout.getColumns(units);
  Range rows{band.begin * geometry.dst.width, band.end * geometry.dst.width};
  Rows results{sums.get(memory), pitch};
  if (bias)
    routines.applyStage({}, {bias + columns.begin, 0}, results, rows.size(),
                        columns.size());
  else
    std::fill_n(results.data, rows.size() * pitch, 0.0F);
  for (int64_t tap = 0; tap < geometry.down.taps * geometry.across.taps; ++tap)
    addTap(memory, band, units, tap);
  epilogue.apply(memory, results,
                 dst.get(memory).from(rows.begin, columns.begin), rows,
                 columns);
}

/// Returns the share of a window's taps that lie inside the input, on average.
static double getShareInside(const Axis &axis) {
  double inside = 0;
  for (int64_t tap = 0; tap < axis.taps; ++tap)
    inside += axis.getPositionsInside(tap).size();
  return inside / axis.taps / axis.outputs;
}

bool nnopt::runtime::isMostlyPadding(const Loader &loader,
                                     const Filter &filter) {
  // To add a tap's terms to the sums costs as much as this many more inputs.
  constexpr double kAdditionCost = 8, kMaxCost = 0.8;
  if (filter.getTaps() == 1 || !loader.hasChannelsLast("src") ||
      loader.description.hasOption("pre_ops"))
    return false;
  Geometry geometry(loader, filter, loader.getShape("src"),
                    loader.getShape("dst"));
  return geometry.dst.getRows() > 0 &&
         getShareInside(geometry.down) * getShareInside(geometry.across) *
                 (1 + kAdditionCost / filter.inputs) <
             kMaxCost;
}

std::unique_ptr<Kernel> nnopt::runtime::buildTapConvolution(Loader &loader) {
  return loader.finish(
      std::make_unique<TapConvolution>(loader, Filter(loader, "weights")),
      "direct_taps");
}

//===- DirectConvolution.cpp - Convolution as one product -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Each pixel of the result is a row of the product, and reads its window in
// place through a table of offsets. If the input needs padding, or its channels
// come first, each task copies the band of it that it reads. Of a long signal,
// only the ends are copied.
//
//===----------------------------------------------------------------------===//

#include "Native/Chain.h"
#include "Native/Factories.h"
#include "Native/Filter.h"

#include <optional>

using namespace nnopt::runtime;

/// Up to this many weights stay in a core's cache, so they are cheap to read
/// again, and a block of rows can be short.
static constexpr int64_t kSmallWeights = 32 << 10;
static constexpr int64_t kShortBlockRows = 48;
static constexpr int64_t kLongBlockRows = 216;
/// This many weights stay in the cache from one block to the next.
static constexpr int64_t kCachedWeights = 160 << 10;
static constexpr int64_t kMinOwnRows = 24;
/// This many rows hide the time that weights take to arrive from memory.
static constexpr int64_t kMinStreamingRows = 96;
/// The least that is worth taking over from another thread, in rows and in
/// multiplications.
static constexpr int64_t kShortRows = 12, kMinTaskWork = 1 << 18;
static constexpr int64_t kRowsPerSharedRow = 4;
static constexpr int64_t kTaskColumns = 64;
/// How many floats of the input go through the fused elementwise ops at once.
static constexpr int64_t kPreparedFloats = 48 << 10;
/// Less work than this many multiplications is not worth waking the threads.
static constexpr int64_t kMinSharedWork = 1 << 14;

namespace {
class DirectConvolution : public NativeKernel {
public:
  DirectConvolution(Loader &loader, const Filter &filter);
  void run(const Memory &memory) const override;
  Storage getStorage() const { return layout.getStorage(); }

private:
  struct Task {
    int64_t band;
    Range units;
    /// What the thread will multiply by afterwards.
    const float *next;
    /// Whether the thread's scratch memory holds the band's input already.
    bool isPrepared = false;
  };

  bool preparesInput() const { return padded || prologue.hasStages(); }
  Task getTask(int64_t number) const;
  void placeTaps(const Shape &shape, int64_t pitch);
  void placeWindows(Range rows, int64_t skipped, int64_t *offsets) const;
  void divideWork(int64_t threads);
  Range getPaddedRows(Range band) const;
  void copyRow(ConstRows from, float *to, int64_t row) const;
  void computeBand(const Memory &memory, const Task &task) const;
  void computeAlongSignals(const Memory &memory, Product product, Range rows,
                           const Task &task) const;
  void computeBlock(const Memory &memory, Product product, Range rows,
                    const Task &task) const;

  Geometry geometry;
  PackedLayout layout;
  const float *weights;
  Operand src, dst;
  Chain prologue, epilogue;
  bool isPlanar;
  /// Whether each image is one long row of pixels, with padding at its ends.
  bool hasLongSignals = false;
  /// The shape of the padded copy, if there is one.
  std::optional<Shape> padded;
  Scratch copy, prepared, spare;
  int64_t depth;
  /// Empty if the pixels of `src` are the rows.
  std::vector<int64_t> tapOffsets;
  /// A task is a band of rows and a share of the units. With a padded copy,
  /// bands are of whole rows of the images.
  TaperedPartition bands;
  Partition shares;
  /// The rows that go through all the panels together.
  int64_t blockRows;
  /// Whether neighbouring tasks have the input in common, or else the weights.
  bool goesByBand;
};
} // namespace

DirectConvolution::DirectConvolution(Loader &loader, const Filter &filter)
    : geometry(loader, filter, loader.getShape("src"), loader.getShape("dst")),
      layout(filter.chooseLayout(loader)), weights(filter.pack(loader, layout)),
      src(loader.bind("src")), dst(loader.bindImages("dst", geometry.dst)),
      prologue(loader, "pre_ops", geometry.src),
      epilogue(Chain::getEpilogue(loader, "post_ops", geometry.dst, "bias")),
      isPlanar(!loader.hasChannelsLast("src")), depth(filter.inputs) {
  const Description::Tensor &tensor = loader.description.getTensor("src");
  Loader::require(!isPlanar || (tensor.order == "abcd" && !tensor.isPitched),
                  "'src' in the order acdb or abcd");
  const auto &[from, to, down, across] = geometry;
  hasLongSignals = !isPlanar && across.isPadded() && from.height == 1 &&
                   !down.isPadded() && to.width > kLongBlockRows;
  if (hasLongSignals) {
    placeTaps(from, src.pitch);
  } else if (isPlanar || down.isPadded() || across.isPadded()) {
    padded = {from.images, from.channels, down.getReach(), across.getReach()};
    placeTaps(*padded, from.channels);
  } else if (filter.getTaps() > 1 || from.getPixels() != to.getPixels()) {
    placeTaps(from, src.pitch);
  }
  loader.requireOfSizes(!prologue.hasStages() || tapOffsets.empty(),
                        "pre-ops only on a pointwise convolution");
  divideWork(loader.threads);
  if (prologue.hasStages())
    prepared = loader.reservePerThread(blockRows * from.channels);
  if (layout.getSpareSize() > 0)
    spare = loader.reservePerThread(layout.getSpareSize());
  if (padded) {
    int64_t mostRows = 0;
    for (int64_t part = 0; part < bands.getParts(); ++part)
      if (Range band = bands[part]; band.size() > 0)
        mostRows = std::max(mostRows, getPaddedRows(band).size());
    copy = loader.reservePerThread(mostRows * padded->width * from.channels);
  }
  if (hasLongSignals)
    copy = loader.reservePerThread(
        ((blockRows - 1) * across.stride + across.getSpan()) * src.pitch);
  int64_t count = bands.getParts() * shares.parts;
  for (int64_t thread = 0; count > 0 && thread < loader.threads; ++thread)
    firstWeights.push_back(
        weights +
        layout.getOffset(getTask(count * thread / loader.threads).units.begin));
  planBytes += tapOffsets.size() * sizeof(int64_t);
}

void DirectConvolution::placeTaps(const Shape &shape, int64_t pitch) {
  const auto &[from, to, down, across] = geometry;
  // A row of the window is one long tap if nothing lies between its pixels.
  int64_t merged = across.dilation == 1 && pitch == depth ? across.taps : 1;
  depth *= merged;
  for (int64_t y = 0; y < down.taps; ++y)
    for (int64_t x = 0; x < across.taps; x += merged)
      tapOffsets.push_back(
          (y * down.dilation * shape.width + x * across.dilation) * pitch);
}

/// Writes where each row's window starts, in `src` or in its padded copy, of
/// which `skipped` floats lie before the band.
void DirectConvolution::placeWindows(Range rows, int64_t skipped,
                                     int64_t *offsets) const {
  const auto &[from, to, down, across] = geometry;
  const Shape &shape = padded ? *padded : from;
  int64_t pitch = padded ? from.channels : src.pitch;
  int64_t step = across.stride * pitch, line = rows.begin / to.width;
  int64_t x = rows.begin % to.width;
  int64_t image = line / to.height, y = line % to.height;
  for (int64_t left = rows.size(); left > 0; x = 0) {
    int64_t count = std::min(left, to.width - x);
    int64_t first =
        (image * shape.height + y * down.stride) * shape.width * pitch -
        skipped;
    for (int64_t i = 0; i < count; ++i)
      *offsets++ = first + (x + i) * step;
    left -= count;
    if (++y == to.height) {
      y = 0;
      ++image;
    }
  }
}

void DirectConvolution::divideWork(int64_t threads) {
  const auto &[from, to, down, across] = geometry;
  int64_t rows = to.getRows(), units = layout.getUnits();
  if (rows * layout.getSize() < kMinSharedWork)
    threads = 1;
  blockRows =
      layout.getSize() <= kSmallWeights ? kShortBlockRows : kLongBlockRows;
  if (prologue.hasStages())
    blockRows =
        std::clamp(kPreparedFloats / from.channels, kMinOwnRows, blockRows);

  // If threads divide the rows, each finds its input in its own cache, but must
  // fetch all the weights. That pays only with enough rows to hide the fetch.
  int64_t items = padded ? to.images * to.height : rows;
  int64_t enoughRows = threads * kMinOwnRows / (prologue.hasStages() ? 2 : 1);
  bool sharesRows = (rows >= enoughRows && items >= threads) || units < threads;
  // A few long bands would leave a thread that is done nothing to help with, so
  // their columns are cut too. With few rows, that is the only cut.
  constexpr int64_t kEnoughBands = 4;
  bool hasFewBands =
      !preparesInput() && layout.getSize() >= kMinStreamedFloats &&
      units >= 2 * threads && rows < kEnoughBands * threads * blockRows;
  sharesRows &= !hasFewBands || rows >= threads * kMinStreamingRows;
  goesByBand = sharesRows || preparesInput();
  int64_t height = blockRows;
  // Neighbouring bands both copy the rows that their windows share.
  if (padded)
    height = std::max(blockRows / to.width, kRowsPerSharedRow *
                                                (down.getSpan() - down.stride) /
                                                down.stride);
  int64_t shortRows =
      kShortRows * divideUp(kMinTaskWork / kShortRows, layout.getSize() + 1);
  // Short bands would fetch large weights again, and a thread's first block
  // must be long enough to hide their fetch.
  bool isCached = layout.getSize() <= kCachedWeights;
  if (!isCached ||
      (layout.getSize() > kSmallWeights && rows < threads * 2 * kMinOwnRows))
    shortRows = std::max(rows, shortRows);
  bands = {items, std::max<int64_t>(height, 1),
           padded ? divideUp(shortRows, to.width) : shortRows,
           sharesRows ? threads : 1};
  // Instead, a thread that is done can take over some of a band's columns.
  bool keepsColumns =
      sharesRows && (isCached || !(preparesInput() || hasFewBands));
  shares = keepsColumns || threads == 1
               ? Partition{units, 1}
               : Partition::get(units, layout.getUnitsFor(kTaskColumns),
                                sharesRows ? 1 : threads);
}

/// Rows count through all the images.
Range DirectConvolution::getPaddedRows(Range band) const {
  auto getTop = [&](int64_t row) {
    return row / geometry.dst.height * padded->height +
           row % geometry.dst.height * geometry.down.stride;
  };
  return {getTop(band.begin), getTop(band.end - 1) + geometry.down.getSpan()};
}

/// Writes a row of the padded copy.
void DirectConvolution::copyRow(ConstRows from, float *to, int64_t row) const {
  const Shape &shape = geometry.src;
  int64_t channels = shape.channels, image = row / padded->height;
  int64_t y = row % padded->height - geometry.down.padBegin;
  int64_t left = std::min(geometry.across.padBegin, padded->width);
  int64_t count = y >= 0 && y < shape.height
                      ? std::min(shape.width, padded->width - left)
                      : 0;
  std::fill_n(to, left * channels, 0.0F);
  std::fill(to + (left + count) * channels, to + padded->width * channels,
            0.0F);
  to += left * channels;
  if (count == 0)
    return;
  if (isPlanar) {
    ConstRows planes{from.data +
                         (image * channels * shape.height + y) * shape.width,
                     shape.getPixels()};
    auto interleave = [&](auto numPlanes) {
      for (int64_t x = 0; x < count; ++x)
        for (int64_t c = 0; c < numPlanes; ++c)
          to[x * numPlanes + c] = planes[c][x];
    };
    // A colour image has three channels. Passing that as a constant lets the
    // compiler vectorise the loop.
    if (channels == 3)
      interleave(std::integral_constant<int64_t, 3>());
    else
      interleave(channels);
    return;
  }
  from = from.from((image * shape.height + y) * shape.width);
  int64_t run = from.pitch == channels ? count : 1;
  for (int64_t x = 0; x < count; x += run)
    std::copy_n(from[x], run * channels, to + x * channels);
}

void DirectConvolution::computeBlock(const Memory &memory, Product product,
                                     Range rows, const Task &task) const {
  Range columns = layout.getColumns(task.units);
  product.rows = rows.size();
  product.result = product.result.from(rows.begin, columns.begin);
  product.finish = epilogue.getFinish(memory, rows.begin, columns.begin);
  layout.multiply(product, {weights, task.units, task.next, /*firstRow=*/0,
                            spare.get(memory)});
  epilogue.apply(memory, product.result, product.result, rows, columns);
}

void DirectConvolution::computeAlongSignals(const Memory &memory,
                                            Product product, Range rows,
                                            const Task &task) const {
  const auto &[from, to, down, across] = geometry;
  int64_t rowOffsets[kLongBlockRows];
  for (int64_t i = 0; i < rows.size(); ++i)
    rowOffsets[i] = i * across.stride * src.pitch;
  product.rowOffsets = rowOffsets;
  for (int64_t row = rows.begin; row < rows.end;) {
    int64_t x = row % to.width, count = std::min(rows.end - row, to.width - x);
    Range read{across.locate(x),
               across.locate(x + count - 1, across.taps - 1) + 1};
    ConstRows signal = src.get(memory).from(row / to.width * from.width);
    if (read.begin >= 0 && read.end <= from.width) {
      product.lhs = signal.from(read.begin);
    } else {
      Rows end{copy.get(memory), src.pitch};
      for (int64_t at = read.begin; at < read.end; ++at) {
        if (at >= 0 && at < from.width)
          std::copy_n(signal[at], from.channels, end[at - read.begin]);
        else
          std::fill_n(end[at - read.begin], from.channels, 0.0F);
      }
      product.lhs = end;
    }
    computeBlock(memory, product, {row, row + count}, task);
    row += count;
  }
}

void DirectConvolution::computeBand(const Memory &memory,
                                    const Task &task) const {
  Range band = bands[task.band];
  if (band.size() == 0)
    return;
  Product product{src.get(memory), dst.get(memory), /*rows=*/0, depth};
  int64_t rowOffsets[kLongBlockRows], skipped = 0;
  if (!tapOffsets.empty()) {
    product.taps = static_cast<int64_t>(tapOffsets.size());
    product.rowOffsets = rowOffsets;
    product.tapOffsets = tapOffsets.data();
  }
  if (padded) {
    Range rows = getPaddedRows(band);
    Rows to{copy.get(memory), padded->width * padded->channels};
    for (int64_t row = rows.begin; !task.isPrepared && row < rows.end; ++row)
      copyRow(product.lhs, to[row - rows.begin], row);
    product.lhs = {to.data};
    skipped = rows.begin * to.pitch;
    band = {band.begin * geometry.dst.width, band.end * geometry.dst.width};
  }
  Partition blocks = Partition::get(band.size(), blockRows);
  for (int64_t block = 0; block < blocks.parts; ++block) {
    Range rows{band.begin + blocks[block].begin,
               band.begin + blocks[block].end};
    if (hasLongSignals) {
      computeAlongSignals(memory, product, rows, task);
      continue;
    }
    if (product.rowOffsets)
      placeWindows(rows, skipped, rowOffsets);
    else
      product.lhs = src.get(memory).from(rows.begin);
    if (prologue.hasStages()) {
      Rows lhs{prepared.get(memory), geometry.src.channels};
      if (!task.isPrepared)
        prologue.apply(memory, product.lhs, lhs, rows, {0, lhs.pitch});
      product.lhs = lhs;
    }
    computeBlock(memory, product, rows, task);
  }
}

DirectConvolution::Task DirectConvolution::getTask(int64_t number) const {
  int64_t parts = bands.getParts();
  int64_t band = goesByBand ? number / shares.parts : number % parts;
  Range units = shares[goesByBand ? number % shares.parts : number / parts];
  return {band, units,
          weights + layout.getOffset(units.end % layout.getUnits())};
}

void DirectConvolution::run(const Memory &memory) const {
  int64_t count = bands.getParts() * shares.parts;
  // Weights that stay in the cache need no second fetch, so any task can fetch
  // those of the next kernel.
  bool isCached = shares.parts == 1 && layout.getSize() <= kCachedWeights;
  runTasks(count, [&](int64_t number, int64_t previous) {
    Task task = getTask(number);
    task.isPrepared = preparesInput() && previous != kNoTask &&
                      previous / shares.parts == task.band;
    task.next = isCached && memory.next
                    ? memory.next->firstWeights[OpenMP::get().getThreadNum()]
                    : getNextWeights(memory, number, count, task.next);
    computeBand(memory, task);
  });
}

std::unique_ptr<Kernel> nnopt::runtime::buildNativeConvolution(Loader &loader) {
  Filter filter(loader, "weights");
  if (loader.description.hasOption("tile") && filter.getTaps() > 1)
    return buildWinogradConvolution(loader);
  if (loader.description.hasOption("tile") && gainsByStrassen(loader, filter))
    return buildStrassenProduct(loader);
  if (filter.isDepthwise() || hasNarrowGroups(loader, filter))
    return buildNativeDepthwiseBlock(loader);
  if (isMostlyPadding(loader, filter))
    return buildTapConvolution(loader);
  auto kernel = std::make_unique<DirectConvolution>(loader, filter);
  Storage storage = kernel->getStorage();
  return loader.finish(std::move(kernel), storage == Storage::F32 ? "direct"
                                          : storage == Storage::F16
                                              ? "direct_f16"
                                              : "direct_bf16");
}

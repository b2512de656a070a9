//===- QuantizedConvolution.cpp - Products of bytes -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// A task takes a band of one image's rows, and a run of panels. Unless it can
// read the input where it lies, it first copies the rows that it needs into its
// own memory, padded and in the width that the routine takes.

#include "Native/Factories.h"
#include "Native/Integer/ByteFilter.h"
#include "Native/Integer/QuantizedOutput.h"

#include <algorithm>
#include <cstring>
#include <utility>

using namespace nnopt::runtime;

/// The pixels whose sums are computed and then finished at a time. They stay in
/// the first cache. The last block may be longer, so that none is very short.
static constexpr int64_t kBlockPixels = 48, kMaxBlockPixels = 64;

namespace {
class QuantizedConvolution : public NativeKernel {
public:
  QuantizedConvolution(Loader &loader, const ByteFilter &filter,
                       const Geometry &given);

  void run(const Memory &memory) const override {
    output.begin(memory);
    runTasks(geometry.dst.images * bands.parts * runs.parts, [&](int64_t task) {
      int64_t band = task / runs.parts;
      runBand(memory, band / bands.parts, bands[band % bands.parts],
              runs[task % runs.parts]);
    });
  }

private:
  void divideWork(const Loader &loader, const ByteFilter &filter);
  int64_t countInputRows(int64_t rows) const {
    return (rows - 1) * geometry.down.stride + geometry.down.getSpan();
  }
  const uint8_t *getInput(const Memory &memory, int64_t image,
                          Range rows) const;
  void runBand(const Memory &memory, int64_t image, Range rows,
               Range panels) const;
  void sumWindows(const uint8_t *input, const int64_t *offsets, int64_t pixels,
                  int32_t *sums) const;

  const IntegerRoutines &routines;
  Geometry geometry;
  PackedBytes weights;
  QuantizedOutput output;
  Operand src, srcZeroPoint;
  bool isCopied;
  /// Distances in what the routine reads, in bytes.
  int64_t pixelBytes, rowBytes;
  std::vector<int64_t> tapOffsets;
  Partition bands, runs;
  Scratch copy, pixelOffsets, windowSums;
};
} // namespace

/// A pointwise layer sees all its pixels as one column, which it may cut
/// anywhere.
static Geometry joinPixels(Geometry geometry) {
  for (const Axis &axis : {geometry.down, geometry.across})
    if (axis.taps > 1 || axis.inputs != axis.outputs || axis.isPadded())
      return geometry;
  int64_t rows = geometry.dst.getRows();
  geometry.src = {1, geometry.src.channels, rows, 1};
  geometry.dst = {1, geometry.dst.channels, rows, 1};
  geometry.down = {rows, rows, 1, 1, 1, 0};
  geometry.across = {1, 1, 1, 1, 1, 0};
  return geometry;
}

QuantizedConvolution::QuantizedConvolution(Loader &loader,
                                           const ByteFilter &filter,
                                           const Geometry &given)
    : routines(getIntegerRoutines()), geometry(joinPixels(given)),
      weights(loader, filter,
              /*joinsColumns=*/filter.groups == 1 &&
                  given.across.dilation == 1),
      output(loader, loader.getShape("dst")),
      src(loader.bindImages("src", loader.getShape("src"), ElementType::I8)),
      srcZeroPoint(loader.bindScalar("src_zero_point", ElementType::I8)),
      pixelBytes(given.src.channels * weights.getInputBytes()) {
  const Axis &down = geometry.down, &across = geometry.across;
  // A routine reads whole words or vectors, which may end past the input.
  bool readsPast = weights.kind == PackedBytes::Kind::Lanes
                       ? given.src.channels % routines.lanes != 0
                       : weights.depth % sizeof(int32_t) != 0;
  isCopied = weights.kind == PackedBytes::Kind::Pairs || readsPast ||
             down.isPadded() || across.isPadded();
  rowBytes = (isCopied ? across.getReach() : across.inputs) * pixelBytes;

  int64_t perRow = weights.pieces / filter.height;
  for (int64_t piece = 0; piece < weights.pieces; ++piece)
    tapOffsets.push_back(piece / perRow * down.dilation * rowBytes +
                         piece % perRow * across.dilation * pixelBytes);

  divideWork(loader, filter);
  int64_t pixels = bands.getLargest() * across.outputs;
  pixelOffsets = loader.reservePerThread(2 * pixels);
  if (weights.offsets)
    windowSums = loader.reservePerThread(pixels);
  if (isCopied)
    copy = loader.reservePerThread(
        divideUp(countInputRows(bands.getLargest()) * rowBytes, sizeof(float)) +
        routines.lanes);
}

void QuantizedConvolution::divideWork(const Loader &loader,
                                      const ByteFilter &filter) {
  const Shape &dst = geometry.dst;
  constexpr double kLeastSharedProducts = 1 << 18;
  double products = 1.0 * dst.getRows() * dst.channels * weights.pieces *
                    roundUp(weights.depth, sizeof(int32_t));
  int64_t threads = products < kLeastSharedProducts ? 1 : loader.threads;

  // Threads share whichever is smaller, the input or the weights.
  int64_t parts = 1;
  if (dst.getRows() < filter.outputs && threads > 1)
    parts = isCopied ? threads : 4 * threads;
  parts =
      std::max(parts, threads / std::max<int64_t>(dst.images * dst.height, 1));
  runs = {weights.getPanels(), std::min(parts, weights.getPanels())};

  // A band's input is read once for each panel, from the second cache.
  constexpr int64_t kBandBytes = 64 << 10, kBandPixels = 1024;
  int64_t width = std::max<int64_t>(dst.width, 1);
  int64_t rows = std::min(kBandBytes / (rowBytes * geometry.down.stride + 1),
                          kBandPixels / width);
  rows = std::max(rows, divideUp(4 * kBlockPixels, width));
  bands = Partition::get(std::max<int64_t>(dst.height, 1), rows,
                         divideUp(threads, dst.images * runs.parts));
}

const uint8_t *QuantizedConvolution::getInput(const Memory &memory,
                                              int64_t image, Range rows) const {
  const Axis &down = geometry.down, &across = geometry.across;
  int64_t channels = geometry.src.channels;
  auto getRow = [&](int64_t y) {
    return reinterpret_cast<const uint8_t *>(src.get(memory).data) +
           (image * down.inputs + y) * across.inputs * channels;
  };
  int64_t first = down.locate(rows.begin);
  if (!isCopied)
    return getRow(first);

  auto zeroPoint = getScalar<uint8_t>(srcZeroPoint, memory);
  bool widens = weights.kind == PackedBytes::Kind::Pairs;
  int fill = widens ? 0 : zeroPoint;
  auto move = [&](const uint8_t *from, uint8_t *to, int64_t pixels) {
    if (widens)
      routines.widenBytes(from, zeroPoint, reinterpret_cast<int16_t *>(to),
                          pixels * channels);
    else
      std::memcpy(to, from, pixels * channels);
  };
  auto *start = copy.get<uint8_t>(memory);
  int64_t count = countInputRows(rows.size());
  if (!down.isPadded() && across.padBegin == 0 &&
      across.getReach() == across.inputs) {
    move(getRow(first), start, count * across.inputs);
    return start;
  }

  int64_t before = std::min(across.padBegin, across.getReach());
  int64_t inside = std::min(across.inputs, across.getReach() - before);
  uint8_t *to = start;
  for (int64_t y = first; y < first + count; ++y, to += rowBytes) {
    if (y < 0 || y >= down.inputs || inside == 0) {
      std::memset(to, fill, rowBytes);
      continue;
    }
    int64_t end = (before + inside) * pixelBytes;
    std::memset(to, fill, before * pixelBytes);
    move(getRow(y), to + before * pixelBytes, inside);
    std::memset(to + end, fill, rowBytes - end);
  }
  return start;
}

void QuantizedConvolution::sumWindows(const uint8_t *input,
                                      const int64_t *offsets, int64_t pixels,
                                      int32_t *sums) const {
  for (int64_t pixel = 0; pixel < pixels; ++pixel) {
    uint32_t sum = 0;
    for (int64_t offset : tapOffsets)
      sum += routines.sumBytes(input + offsets[pixel] + offset, weights.depth);
    sums[pixel] = static_cast<int32_t>(sum);
  }
}

// With x and w for the bytes, and a and b for their zero points,
// sum((x - a)(w - b)) is sum(xw) - a sum(w - b) - b sum(x).
void QuantizedConvolution::runBand(const Memory &memory, int64_t image,
                                   Range rows, Range panels) const {
  const uint8_t *input = getInput(memory, image, rows);
  int64_t width = geometry.dst.width, pixels = rows.size() * width;
  int64_t firstPixel = (image * geometry.dst.height + rows.begin) * width;
  auto *offsets = pixelOffsets.get<int64_t>(memory);
  for (int64_t y = 0; y < rows.size(); ++y)
    for (int64_t x = 0; x < width; ++x)
      offsets[y * width + x] = y * geometry.down.stride * rowBytes +
                               x * geometry.across.stride * pixelBytes;

  uint32_t zeroPoint = getScalar<uint8_t>(srcZeroPoint, memory);
  auto *byPixel = windowSums.get<int32_t>(memory);
  int64_t summedInput = -1;
  alignas(64) int32_t sums[kMaxBlockPixels * kMaxSumColumns];
  for (int64_t number = panels.begin; number < panels.end; ++number) {
    PackedBytes::Panel panel = weights.getPanel(number);
    const uint8_t *lhs = input + panel.input * weights.getInputBytes();
    if (weights.offsets &&
        std::exchange(summedInput, panel.input) != panel.input)
      sumWindows(lhs, offsets, pixels, byPixel);

    int64_t columns = panel.outputs.size();
    alignas(64) int32_t start[kMaxSumColumns] = {};
    for (int64_t c = 0; weights.sums && c < columns; ++c)
      start[c] = static_cast<int32_t>(-zeroPoint *
                                      weights.sums[panel.outputs.begin + c]);
    QuantizedOutput::Factors factors = output.getFactors(memory, panel.outputs);
    int64_t vectors = divideUp(columns, routines.lanes);
    RowsOf<int32_t> block{sums, vectors * routines.lanes};

    for (int64_t done = 0, count = 0; done < pixels; done += count) {
      count = pixels - done <= kMaxBlockPixels ? pixels - done : kBlockPixels;
      bool prefetches =
          done + count == pixels && number + 1 < weights.getPanels();
      weights.multiply(
          {lhs, offsets + done, count, tapOffsets.data(), weights.pieces,
           weights.words, panel.data, vectors,
           prefetches ? weights.getPanel(number + 1).data : nullptr, start,
           block});
      if (weights.offsets)
        routines.addOuterProduct(block, byPixel + done, count,
                                 weights.offsets + panel.outputs.begin,
                                 columns);
      output.write(memory, block,
                   {firstPixel + done, firstPixel + done + count}, factors);
    }
  }
}

std::unique_ptr<Kernel>
nnopt::runtime::buildNativeQuantizedConvolution(Loader &loader) {
  ByteFilter filter(loader);
  Geometry geometry(loader, filter, loader.getShape("src"),
                    loader.getShape("dst"));
  return loader.finish(
      std::make_unique<QuantizedConvolution>(loader, filter, geometry),
      "integer", getIntegerRoutines().name);
}

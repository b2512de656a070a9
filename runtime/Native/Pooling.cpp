//===- Pooling.cpp - Pooling with channels last ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Native/Factories.h"
#include "Native/Filter.h"

using namespace nnopt::runtime;

namespace {
enum class PoolingKind { Max, MeanWithPadding, MeanWithoutPadding };

class Pooling : public NativeKernel {
public:
  Pooling(Loader &loader, const Axis &down, const Axis &across);
  void run(const Memory &memory) const override {
    runTasks(bands.parts, [&](int64_t band) {
      for (int64_t row = bands[band].begin; row < bands[band].end; ++row)
        poolRow(memory, row);
    });
  }

private:
  void poolRow(const Memory &memory, int64_t row) const;

  const Routines &routines;
  Shape from, to;
  Operand src, dst;
  PoolingKind kind;
  Axis down, across;
  Partition bands;
};

/// The mean of each image. Threads sum runs of pixels, which they have probably
/// written themselves, and then one adds up the runs.
class GlobalMean : public NativeKernel {
public:
  explicit GlobalMean(Loader &loader)
      : routines(loader.routines), shape(loader.getShape("src")),
        src(loader.bindImages("src", shape)),
        dst(loader.bindImages("dst", {shape.images, shape.channels, 1, 1})),
        bands(loader.divideRows(shape.getPixels(),
                                std::min(shape.channels, kMaxCountedChannels))),
        sums(
            loader.reserveShared(shape.images * bands.parts * shape.channels)) {
  }
  void run(const Memory &memory) const override;

private:
  void sumPixels(ConstRows pixels, int64_t count, float factor,
                 float *to) const {
    routines.poolSum({pixels.data, 1, count, 0, pixels.pitch, shape.channels},
                     factor, to);
  }

  /// Runs of wide pixels would be too short to be worth a sum of their own.
  static constexpr int64_t kMaxCountedChannels = 512;

  const Routines &routines;
  Shape shape;
  Operand src, dst;
  /// Of one image.
  Partition bands;
  Scratch sums;
};
} // namespace

static PoolingKind getPoolingKind(const Loader &loader) {
  const std::string &algorithm = loader.description.getAlgorithm();
  if (algorithm == "pooling_max")
    return PoolingKind::Max;
  if (algorithm == "pooling_avg_include_padding")
    return PoolingKind::MeanWithPadding;
  Loader::require(algorithm == "pooling_avg_exclude_padding",
                  "a pooling algorithm");
  return PoolingKind::MeanWithoutPadding;
}

Pooling::Pooling(Loader &loader, const Axis &down, const Axis &across)
    : routines(loader.routines), from(loader.getShape("src")),
      to(loader.getShape("dst")), src(loader.bindImages("src", from)),
      dst(loader.bindImages("dst", to)), kind(getPoolingKind(loader)),
      down(down), across(across),
      bands(loader.divideRows(to.images * to.height, to.width * to.channels *
                                                         down.taps *
                                                         across.taps)) {}

void Pooling::poolRow(const Memory &memory, int64_t row) const {
  int64_t y = row % to.height;
  Range rows = down.getTapsInside(y);
  ConstRows image = src.get(memory).from(row / to.height * from.getPixels());
  Rows result = dst.get(memory).from(row * to.width);
  for (int64_t x = 0; x < to.width; ++x) {
    Range columns = across.getTapsInside(x);
    // A window may lie wholly in the padding, where it has no address.
    bool isEmpty = rows.size() == 0 || columns.size() == 0;
    Patch patch{isEmpty ? image.data
                        : image[down.locate(y, rows.begin) * from.width +
                                across.locate(x, columns.begin)],
                isEmpty ? 0 : rows.size(),
                columns.size(),
                down.dilation * from.width * image.pitch,
                across.dilation * image.pitch,
                to.channels};
    int64_t count = kind == PoolingKind::MeanWithPadding
                        ? down.taps * across.taps
                        : patch.height * patch.width;
    if (kind == PoolingKind::Max)
      routines.poolMax(patch, result[x]);
    else
      routines.poolSum(patch, 1.0F / count, result[x]);
  }
}

void GlobalMean::run(const Memory &memory) const {
  ConstRows pixels = src.get(memory);
  Rows partial{sums.get(memory), shape.channels};
  runTasks(shape.images * bands.parts, [&](int64_t task) {
    Range band = bands[task % bands.parts];
    int64_t first = task / bands.parts * shape.getPixels() + band.begin;
    sumPixels(pixels.from(first), band.size(), 1, partial[task]);
  });
  runTasks(shape.images, [&](int64_t image) {
    sumPixels(partial.from(image * bands.parts), bands.parts,
              1.0F / shape.getPixels(), dst.get(memory)[image]);
  });
}

std::unique_ptr<Kernel> nnopt::runtime::buildNativePooling(Loader &loader) {
  Shape from = loader.getShape("src"), to = loader.getShape("dst");
  // The mean of all of an empty image has a window of no taps.
  bool isEmpty = from.getPixels() == 0;
  const Dims &kernel =
      loader.description.getIntegers("kernel", 2, isEmpty ? 0 : 1);
  auto [down, across] = getAxes(loader, from, to, {kernel[0], kernel[1]});
  bool averages = getPoolingKind(loader) != PoolingKind::Max;
  Loader::require(from.channels == to.channels, "equal channels");
  if (!averages && loader.description.getTensor("src").type == ElementType::I8)
    return buildBytePooling(loader, down, across);
  auto coversAll = [](const Axis &axis) {
    return !axis.isPadded() && axis.taps == axis.inputs;
  };
  if (averages && !isEmpty && coversAll(down) && coversAll(across))
    return loader.finish(std::make_unique<GlobalMean>(loader), "mean");
  return loader.finish(std::make_unique<Pooling>(loader, down, across),
                       "pooling");
}

//===- WinogradTiles.h - From pixels to samples, and back -----------------===//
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

#ifndef NNOPT_RUNTIME_NATIVE_WINOGRADTILES_H
#define NNOPT_RUNTIME_NATIVE_WINOGRADTILES_H

#include "Native/Chain.h"
#include "Native/Filter.h"

namespace nnopt::runtime {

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

class WinogradTiles {
public:
  /// The channels that go through both dimensions of a transform together.
  static constexpr int64_t kMaxChannels = 64;

  /// Where the samples of one tile go.
  struct Target {
    /// A row for each point.
    Rows points;
    /// The channels lie in blocks of this size, and this far apart.
    int64_t block = kMaxChannels, blockStride = kMaxChannels;
  };

  WinogradTiles(Loader &loader, const Filter &filter);

  int64_t getCount() const {
    return geometry.dst.images * down.tiles * across.tiles;
  }
  int64_t getPoints() const { return down.points * across.points; }
  void transformInput(const Memory &memory, int64_t tile, Target to,
                      Range channels) const;
  void transformOutput(const Memory &memory, int64_t tile, ConstRows from,
                       Range columns) const;

  Geometry geometry;
  Transform down, across;

private:
  /// The first output pixel of a tile.
  struct Corner {
    int64_t image, y, x;
  };

  WinogradTiles(Loader &loader, const Filter &filter, const Dims &tile);
  Corner getCorner(int64_t tile) const;

  const float *zeros;
  Operand src, dst;
  Chain epilogue;
};

} // namespace nnopt::runtime

#endif // NNOPT_RUNTIME_NATIVE_WINOGRADTILES_H

//===- FewTileConvolution.cpp - Winograd's algorithm on a small image -----===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The samples of a 3x3 filter take four times its room, and a few tiles would
// spend their time waiting for them. So this kernel keeps the filters as they
// are, and samples them each time that it reads them.
//
//===----------------------------------------------------------------------===//

#include "Native/Factories.h"
#include "Native/WinogradTiles.h"
#include "Support/Winograd.h"

using namespace nnopt::runtime;

static constexpr std::string_view kFewTileForm = "filters by vector";

namespace {
class FewTileConvolution : public NativeKernel {
public:
  FewTileConvolution(Loader &loader, const Filter &filter, WinogradTiles given);
  void run(const Memory &memory) const override;

private:
  static constexpr int64_t kTiles = FewTiles::kTiles;
  static constexpr int64_t kRows =
      FewTiles::kPoints * FewTiles::kPoints * kTiles;

  /// If `isSampled`, the thread's scratch memory holds the tiles' samples.
  void computeVector(const Memory &memory, Range range, int64_t vector,
                     bool isSampled) const;

  const Routines &routines;
  WinogradTiles tiles;
  const float *weights;
  /// The floats of one vector's filters, and of one block of tiles' samples.
  int64_t filterFloats, sampleFloats;
  Scratch samples, products;
};
} // namespace

FewTileConvolution::FewTileConvolution(Loader &loader, const Filter &filter,
                                       WinogradTiles given)
    : routines(loader.routines), tiles(std::move(given)),
      filterFloats(filter.inputs * FewTiles::kTaps * routines.lanes),
      sampleFloats(roundUp(filter.inputs, FewTiles::kInputs) * kRows),
      samples(loader.reservePerThread(
          divideUp(std::min(tiles.getCount(), nnopt::kFewWinogradTiles),
                   kTiles) *
          sampleFloats)),
      products(loader.reservePerThread(kRows * routines.lanes)) {
  int64_t lanes = routines.lanes, vectors = divideUp(filter.outputs, lanes);
  weights = loader.pack(
      filter.name, kFewTileForm, vectors * filterFloats,
      [&](const float *from, float *to) {
        runTasks(vectors, [&](int64_t vector) {
          routines.transposePadded(
              ConstRows{from, filter.outputStride}.from(vector * lanes),
              {to + vector * filterFloats, lanes},
              std::min(lanes, filter.outputs - vector * lanes),
              filter.inputs * FewTiles::kTaps);
        });
      });
  for (int64_t thread = 0; thread < loader.threads; ++thread)
    firstWeights.push_back(weights +
                           vectors * thread / loader.threads * filterFloats);
}

void FewTileConvolution::computeVector(const Memory &memory, Range range,
                                       int64_t vector, bool isSampled) const {
  const Shape &from = tiles.geometry.src, &to = tiles.geometry.dst;
  int64_t lanes = routines.lanes, count = range.size();
  Rows blocks{samples.get(memory), sampleFloats};
  // The last tile fills up its block.
  for (int64_t tile = 0; !isSampled && tile < roundUp(count, kTiles); ++tile)
    tiles.transformInput(
        memory, range.begin + std::min(tile, count - 1),
        {{blocks[tile / kTiles] + tile % kTiles * FewTiles::kInputs,
          kTiles * FewTiles::kInputs},
         FewTiles::kInputs,
         kRows * FewTiles::kInputs},
        {0, from.channels});
  Rows results{products.get(memory), lanes};
  Range columns{vector * lanes, std::min((vector + 1) * lanes, to.channels)};
  for (int64_t tile = 0; tile < count; ++tile) {
    if (tile % kTiles == 0)
      routines.multiplyFewTiles({blocks[tile / kTiles],
                                 weights + vector * filterFloats, from.channels,
                                 results});
    tiles.transformOutput(memory, range.begin + tile,
                          results.from(tile % kTiles).every(kTiles), columns);
  }
}

void FewTileConvolution::run(const Memory &memory) const {
  // An open size may have many more tiles than the typical one had, so they go
  // a few at a time.
  constexpr int64_t kMost = nnopt::kFewWinogradTiles;
  int64_t count = tiles.getCount();
  int64_t vectors = divideUp(tiles.geometry.dst.channels, routines.lanes);
  runTasks(divideUp(count, kMost) * vectors, [&](int64_t task,
                                                 int64_t previous) {
    int64_t first = task / vectors * kMost;
    computeVector(memory, {first, std::min(first + kMost, count)},
                  task % vectors,
                  previous != kNoTask && previous / vectors == task / vectors);
  });
}

std::unique_ptr<NativeKernel>
nnopt::runtime::createFewTileConvolution(Loader &loader, const Filter &filter) {
  if (!loader.routines.multiplyFewTiles || filter.groups > 1 ||
      filter.height != 3 || filter.width != 3 || filter.inputs == 0 ||
      filter.inputStride != FewTiles::kTaps)
    return nullptr;
  WinogradTiles tiles(loader, filter);
  // The weights are packed once, for whichever sizes are typical.
  bool suits =
      tiles.down.outputs == 4 && tiles.across.outputs == 4 &&
      (loader.getGiven(filter.name)
           ? nnopt::areFewWinogradTiles(tiles.getCount(), loader.routines.lanes)
           : loader.isPacked(filter.name, kFewTileForm));
  return suits ? std::make_unique<FewTileConvolution>(loader, filter,
                                                      std::move(tiles))
               : nullptr;
}

//===- Attention.cpp - Scaled dot-product attention -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// With many queries, a task packs a head's keys and values, and takes the
// queries a block at a time, so that the scores never leave the cache. With
// few, as in a decoder's step, it reads a part of the keys and values in place.
//
//===----------------------------------------------------------------------===//

#include "Native/Factories.h"
#include "Native/Heads.h"
#include "Native/PackedMatrix.h"

#include <cmath>
#include <utility>

using namespace nnopt::runtime;

static constexpr int64_t kBlockQueries = Heads::Block::kMaxRows;
/// With more rows than this, packing pays.
static constexpr int64_t kMaxUnpackedRows = 8;

/// Returns how many threads are worth waking.
static int64_t getUsefulThreads(const Loader &loader, const Heads &heads) {
  // To read an element from memory takes as long as several multiplications.
  constexpr double kReadCost = 8, kMinSharedCost = 1 << 17;
  double cost = static_cast<double>(heads.count) * heads.keys *
                (heads.keyDepth + heads.valueDepth) * (heads.rows + kReadCost);
  return cost < kMinSharedCost ? 1 : loader.threads;
}

/// Returns whether whole heads keep all the threads busy.
static bool hasEnoughHeads(const Heads &heads, int64_t threads) {
  return heads.count % threads == 0 || heads.count >= 4 * threads;
}

namespace {
/// Attention over no keys gives zeros.
class EmptyAttention : public NativeKernel {
public:
  explicit EmptyAttention(Heads heads) : heads(std::move(heads)) {}
  void run(const Memory &memory) const override {
    for (int64_t head = 0; heads.valueDepth > 0 && head < heads.count; ++head)
      for (int64_t row = 0; row < heads.rows; ++row)
        std::fill_n(
            heads.locateRows(heads.locateHead(memory, head), {row, row + 1})
                .results[0],
            heads.valueDepth, 0.0F);
  }

private:
  Heads heads;
};

class PackedAttention : public NativeKernel {
public:
  PackedAttention(Loader &loader, Heads given);
  void run(const Memory &memory) const override;

private:
  void attend(const Memory &memory, int64_t head, Range rows) const;

  Heads heads;
  /// The keys and the values' depth, in whole vectors.
  int64_t scorePitch, sumPitch;
  PackedLayout keyLayout, valueLayout;
  Scratch packedKeys, packedValues, scores, sums;
  /// Divides the rows of all the heads.
  Partition tasks;
};

class UnpackedAttention : public NativeKernel {
public:
  UnpackedAttention(Loader &loader, Heads given);
  void run(const Memory &memory) const override;

private:
  void attend(const Memory &memory, int64_t piece) const;
  void merge(const Memory &memory, int64_t head) const;

  Heads heads;
  /// A *piece* is a part of one head's keys.
  Partition parts, tasks;
  int64_t scorePitch, sumPitch;
  Scratch scores;
  /// These have an entry for each row of each piece.
  Scratch sums, totals;
  /// What each part of a row counts for.
  Scratch shares;
};
} // namespace

//===----------------------------------------------------------------------===//
// Many queries
//===----------------------------------------------------------------------===//

PackedAttention::PackedAttention(Loader &loader, Heads given)
    : heads(std::move(given)),
      scorePitch(roundUp(heads.keys, loader.routines.lanes)),
      sumPitch(roundUp(heads.valueDepth, loader.routines.lanes)),
      keyLayout(loader.routines, heads.keyDepth, heads.keys),
      valueLayout(loader.routines, heads.keys, heads.valueDepth),
      packedKeys(loader.reservePerThread(keyLayout.getSize())),
      packedValues(loader.reservePerThread(valueLayout.getSize())),
      scores(loader.reservePerThread(kBlockQueries * scorePitch)),
      sums(loader.reservePerThread(kBlockQueries * sumPitch)) {
  // Threads that divide a head each pack its keys and values.
  int64_t threads = getUsefulThreads(loader, heads);
  int64_t rows = heads.count * heads.rows;
  tasks = {rows, threads > 1 && hasEnoughHeads(heads, threads)
                     ? heads.count
                     : std::min(threads, divideUp(rows, kMaxUnpackedRows))};
}

void PackedAttention::run(const Memory &memory) const {
  runTasks(tasks.parts, [&](int64_t task) {
    for (Range rows = tasks[task]; rows.size() > 0;) {
      int64_t first = rows.begin % heads.rows;
      int64_t count = std::min(rows.size(), heads.rows - first);
      attend(memory, rows.begin / heads.rows, {first, first + count});
      rows.begin += count;
    }
  });
}

void PackedAttention::attend(const Memory &memory, int64_t head,
                             Range rows) const {
  Heads::Place start = heads.locateHead(memory, head);
  float *keys = packedKeys.get(memory), *values = packedValues.get(memory);
  for (int64_t panel = 0; panel < keyLayout.getPanels(); ++panel)
    keyLayout.pack(keys, panel, start.key, heads.byDepth.key, heads.byKey.key);
  for (int64_t panel = 0; panel < valueLayout.getPanels(); ++panel)
    valueLayout.pack(values, panel, start.value, heads.byKey.value,
                     heads.byDepth.value);

  Rows weights{scores.get(memory), scorePitch};
  Rows results{sums.get(memory), sumPitch};
  Partition blocks = Partition::get(rows.size(), kBlockQueries);
  for (int64_t index = 0; index < blocks.parts; ++index) {
    Heads::Block block =
        heads.locateRows(start, {rows.begin + blocks[index].begin,
                                 rows.begin + blocks[index].end});
    int64_t offsets[kBlockQueries];
    for (int64_t row = 0; row < block.size; ++row)
      offsets[row] = block.queries[row] - start.query;
    keyLayout.multiply({{start.query},
                        weights,
                        block.size,
                        heads.keyDepth,
                        /*taps=*/1,
                        offsets},
                       {keys, {0, keyLayout.getUnits()}, values});
    Exponentials totals[kBlockQueries];
    heads.weigh(block, weights, heads.keys, totals);
    valueLayout.multiply({weights, results, block.size, heads.keys},
                         {values, {0, valueLayout.getUnits()}, keys});
    for (int64_t row = 0; row < block.size; ++row)
      heads.routines.scaleRow(results[row], 1 / totals[row].sum,
                              block.results[row], heads.valueDepth);
  }
}

//===----------------------------------------------------------------------===//
// Few queries
//===----------------------------------------------------------------------===//

UnpackedAttention::UnpackedAttention(Loader &loader, Heads given)
    : heads(std::move(given)),
      sumPitch(roundUp(heads.valueDepth, loader.routines.lanes)) {
  // Several passes over a part's values must find them in the cache.
  constexpr int64_t kPartFloats = 32 << 10;
  int64_t threads = getUsefulThreads(loader, heads);
  parts = Partition::get(heads.keys, kPartFloats / sumPitch,
                         hasEnoughHeads(heads, threads) ? 1 : threads);
  int64_t pieces = heads.count * parts.parts;
  tasks = {pieces, threads > 1 ? pieces : 1};
  scorePitch = roundUp(parts.getLargest(), loader.routines.lanes);
  scores = loader.reservePerThread(heads.rows * scorePitch);
  shares = loader.reserveShared(parts.parts);
  sums = loader.reserveShared(pieces * heads.rows * sumPitch);
  totals = loader.reserveShared(pieces * heads.rows * sizeof(Exponentials) /
                                sizeof(float));
}

void UnpackedAttention::run(const Memory &memory) const {
  runTasks(tasks.parts, [&](int64_t task) {
    for (int64_t piece = tasks[task].begin; piece < tasks[task].end; ++piece) {
      attend(memory, piece);
      if (parts.parts == 1)
        merge(memory, piece);
    }
  });
  for (int64_t head = 0; parts.parts > 1 && head < heads.count; ++head)
    merge(memory, head);
}

void UnpackedAttention::attend(const Memory &memory, int64_t piece) const {
  Heads::Place start = heads.locateHead(memory, piece / parts.parts);
  Range keys = parts[piece % parts.parts];
  Rows weights{scores.get(memory), scorePitch};
  Heads::Block block = heads.locateRows(start, {0, heads.rows}, keys.begin);
  heads.routines.multiplyByTransposed(
      {block.queries, ConstRows{start.key, heads.byKey.key}.from(keys.begin),
       weights, heads.rows, heads.keyDepth, keys.size()});
  int64_t first = piece * heads.rows;
  heads.weigh(block, weights, keys.size(),
              totals.get<Exponentials>(memory) + first);
  const float *lhs[kMaxUnpackedRows];
  for (int64_t row = 0; row < heads.rows; ++row)
    lhs[row] = weights[row];
  heads.routines.multiplyUnpacked(
      {lhs, ConstRows{start.value, heads.byKey.value}.from(keys.begin),
       Rows{sums.get(memory), sumPitch}.from(first), heads.rows, keys.size(),
       heads.valueDepth});
}

/// Each part has weighed its values relative to its own greatest score.
void UnpackedAttention::merge(const Memory &memory, int64_t head) const {
  Heads::Block block =
      heads.locateRows(heads.locateHead(memory, head), {0, heads.rows});
  for (int64_t row = 0; row < heads.rows; ++row) {
    int64_t first = head * parts.parts * heads.rows + row;
    RowsOf<Exponentials> own{totals.get<Exponentials>(memory) + first,
                             heads.rows};
    Rows results{sums.get(memory) + first * sumPitch, heads.rows * sumPitch};
    float total = own[0]->sum;
    if (parts.parts > 1) {
      float greatest = -kInfinity, *factors = shares.get(memory);
      for (int64_t part = 0; part < parts.parts; ++part)
        greatest = std::max(greatest, own[part]->greatest);
      total = 0;
      for (int64_t part = 0; part < parts.parts; ++part) {
        factors[part] = std::exp(own[part]->greatest - greatest);
        total += factors[part] * own[part]->sum;
      }
      heads.routines.multiplyUnpacked({&factors, results, results, /*rows=*/1,
                                       parts.parts, heads.valueDepth});
    }
    heads.routines.scaleRow(results[0], 1 / total, block.results[row],
                            heads.valueDepth);
  }
}

std::unique_ptr<Kernel> nnopt::runtime::buildNativeAttention(Loader &loader) {
  Heads heads(loader);
  std::unique_ptr<NativeKernel> kernel;
  if (!heads.count || !heads.rows || !heads.keys || !heads.valueDepth)
    kernel = std::make_unique<EmptyAttention>(std::move(heads));
  else if (heads.rows <= kMaxUnpackedRows && heads.byDepth.key == 1 &&
           heads.byDepth.value == 1)
    kernel = std::make_unique<UnpackedAttention>(loader, std::move(heads));
  else
    kernel = std::make_unique<PackedAttention>(loader, std::move(heads));
  return loader.finish(std::move(kernel), "attention");
}

//===- Tasks.cpp - Shares tasks among threads -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Native/Tasks.h"

#include "Core/OpenMP.h"

#include <algorithm>
#include <atomic>
#include <new>
#include <utility>

using namespace nnopt::runtime;

namespace {
/// One thread's tasks. It takes them from the front, and others from the back.
struct alignas(64) Share {
  /// Returns whether a task was left, which is then the caller's to take.
  bool claim() { return unclaimed.fetch_sub(1, std::memory_order_relaxed) > 0; }

  std::atomic<int64_t> unclaimed, end;
};
} // namespace

TaperedPartition::TaperedPartition(int64_t size, int64_t most, int64_t least,
                                   int64_t threads)
    : shares{size, std::min(size, threads)} {
  if (size == 0)
    return;
  // The short ranges make up a quarter of a share, or at most half.
  constexpr int64_t kShortParts = 3, kShortsPerShare = 12;
  int64_t smallest = size / shares.parts;
  shortSize = least * std::max<int64_t>(smallest / kShortsPerShare / least, 1);
  if (threads > 1 && 2 * shortSize <= most)
    shortParts = std::min(kShortParts, smallest / (2 * shortSize));
  longParts =
      Partition::get(shares.getLargest() - shortParts * shortSize, most).parts;
}

Range TaperedPartition::operator[](int64_t part) const {
  Range share = shares[part / (longParts + shortParts)];
  part %= longParts + shortParts;
  int64_t longSize = share.size() - shortParts * shortSize;
  int64_t skipped = longSize + (part - longParts) * shortSize;
  Range within = part < longParts ? Partition{longSize, longParts}[part]
                                  : Range{skipped, skipped + shortSize};
  return {share.begin + within.begin, share.begin + within.end};
}

void nnopt::runtime::runErasedTasks(int64_t count,
                                    void (*task)(void *, int64_t, int64_t),
                                    void *data) {
  const OpenMP &openMP = OpenMP::get();
  // The team has all the threads even for a few tasks, because OpenMP may
  // release those that a smaller team leaves idle.
  int threads = count > 1 ? openMP.getMaxThreads() : 1;
  Partition partition{count, std::clamp<int64_t>(count, 1, threads)};
  auto *shares = static_cast<Share *>(__builtin_alloca_with_align(
      partition.parts * sizeof(Share), alignof(Share) * 8));
  for (int64_t part = 0; part < partition.parts; ++part)
    new (shares + part) Share{partition[part].size(), partition[part].end};

  // OpenMP may give fewer threads than were asked for, so each thread goes
  // through all the shares, starting with its own.
  openMP.parallel(threads, [=, getThreadNum = openMP.getThreadNum] {
    int64_t own = getThreadNum(), previous = kNoTask;
    if (own >= partition.parts)
      return;
    // The caller has just written this, so it is far away too.
    __builtin_prefetch(data);
    auto run = [&](int64_t number) {
      task(data, number, std::exchange(previous, number));
    };
    for (int64_t next = partition[own].begin; shares[own].claim(); ++next)
      run(next);
    for (int64_t step = 1; step < partition.parts; ++step) {
      Share &share = shares[(own + step) % partition.parts];
      while (share.unclaimed.load(std::memory_order_relaxed) > 0 &&
             share.claim())
        run(share.end.fetch_sub(1, std::memory_order_relaxed) - 1);
    }
  });
}

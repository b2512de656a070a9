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

using namespace nnopt::runtime;

namespace {
/// One thread's tasks. It takes them from the front, and others from the back.
struct alignas(64) Share {
  /// Returns whether a task was left, which is then the caller's to take.
  bool claim() { return unclaimed.fetch_sub(1, std::memory_order_relaxed) > 0; }

  std::atomic<int64_t> unclaimed, end;
};
} // namespace

void nnopt::runtime::runErasedTasks(int64_t count,
                                    void (*task)(void *, int64_t), void *data) {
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
  openMP.parallel(threads, [&] {
    int64_t own = openMP.getThreadNum();
    if (own >= partition.parts)
      return;
    for (int64_t next = partition[own].begin; shares[own].claim(); ++next)
      task(data, next);
    for (int64_t step = 1; step < partition.parts; ++step) {
      Share &share = shares[(own + step) % partition.parts];
      while (share.unclaimed.load(std::memory_order_relaxed) > 0 &&
             share.claim())
        task(data, share.end.fetch_sub(1, std::memory_order_relaxed) - 1);
    }
  });
}

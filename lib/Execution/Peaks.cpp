//===- Peaks.cpp - The best rates of this machine -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Execution/Peaks.h"

#include "Support/HostIsa.h"
#include "nnopt/Runtime/Runtime.h"

#include <sys/mman.h>

#include <algorithm>
#include <chrono>
#include <cstring>
#include <memory>
#include <new>
#include <stdexcept>

using namespace mlir::nnopt;

namespace {
/// The threads that a model would run on.
class Team {
public:
  explicit Team(int threads) : threads(threads) {
    NNOptRtModel *created = nullptr;
    check(nnoptRtCreateModel(threads, &created));
    model.reset(created);
    check(nnoptRtFinishLoad(created));
    NNOptRtContext *caller = nullptr;
    check(nnoptRtCreateContext(created, /*arenaBytes=*/0, &caller));
    context.reset(caller);
  }

  /// Calls `work` with the number of each thread, and returns the least seconds
  /// that this takes in `trials`.
  template <typename Work>
  double time(int trials, Work work) {
    using Clock = std::chrono::steady_clock;
    auto task = [](int64_t begin, int64_t end, void *captures) {
      for (int64_t thread = begin; thread < end; ++thread)
        (*static_cast<Work *>(captures))(thread);
    };
    Clock::duration best = Clock::duration::max();
    for (int trial = 0; trial < trials; ++trial) {
      Clock::time_point start = Clock::now();
      nnoptRtParallelFor(context.get(), threads, task, &work);
      best = std::min(best, Clock::now() - start);
    }
    return std::chrono::duration<double>(best).count();
  }

private:
  static void check(NNOptRtStatus status) {
    if (status != NNOptRtSuccess)
      throw std::runtime_error(nnoptRtGetLastError());
  }

  int threads;
  std::unique_ptr<NNOptRtModel, void (*)(NNOptRtModel *)> model{
      nullptr, nnoptRtDestroyModel};
  std::unique_ptr<NNOptRtContext, void (*)(NNOptRtContext *)> context{
      nullptr, nnoptRtDestroyContext};
};

/// The two loops, for one width of vectors.
struct PeakLoops {
  int lanes;
  void (*multiply)();
  void (*read)(const char *data, int64_t bytes, int64_t streams);
};
} // namespace

/// Independent sums: enough to hide the latency, and few enough for registers.
static constexpr int kPeakSums = 12;
static constexpr int kPeakSteps = 1 << 19;
/// Some prefetchers fill the bus only when they follow several streams.
static constexpr int64_t kMaxStreams = 8;
/// What is read of one stream at a time.
static constexpr int64_t kStreamStep = 256;

template <int Lanes>
[[gnu::always_inline]] static inline void multiplyAndAdd() {
  using Vector [[gnu::vector_size(Lanes * sizeof(float))]] = float;
  // The compiler can neither know the operands nor drop the result.
  volatile float opaque = 0.5F;
  Vector factor = Vector{} + opaque, sums[kPeakSums];
  for (Vector &sum : sums)
    sum = Vector{} + opaque;
  for (int step = 0; step < kPeakSteps; ++step)
#pragma GCC unroll 16
    for (Vector &sum : sums)
      sum = sum * factor + factor;
  for (const Vector &sum : sums)
    for (int lane = 0; lane < Lanes; ++lane)
      opaque = sum[lane];
}

/// Reads `bytes` as `streams` equal parts side by side.
template <int Lanes>
[[gnu::always_inline]] static inline void
readStreams(const char *data, int64_t bytes, int64_t streams) {
  using Vector [[gnu::vector_size(Lanes * sizeof(float))]] = float;
  int64_t part = bytes / streams;
  for (int64_t offset = 0; offset < part; offset += kStreamStep)
    for (const char *at = data + offset; at < data + bytes; at += part)
#pragma GCC unroll 16
      for (size_t i = 0; i < kStreamStep / sizeof(Vector); ++i) [[maybe_unused]]
        Vector unused = reinterpret_cast<const volatile Vector *>(at)[i];
}

#ifdef __x86_64__
[[gnu::target("avx512f")]] static void multiplyAvx512() {
  multiplyAndAdd<16>();
}
[[gnu::target("avx2,fma")]] static void multiplyAvx2() { multiplyAndAdd<8>(); }

[[gnu::target("avx512f")]] static void
readAvx512(const char *data, int64_t bytes, int64_t streams) {
  readStreams<16>(data, bytes, streams);
}
[[gnu::target("avx2")]] static void readAvx2(const char *data, int64_t bytes,
                                             int64_t streams) {
  readStreams<8>(data, bytes, streams);
}
#endif

static PeakLoops getPeakLoops() {
#ifdef __x86_64__
  if (::nnopt::getKernelIsaLevel() == ::nnopt::IsaLevel::AVX512)
    return {16, multiplyAvx512, readAvx512};
  if (::nnopt::getKernelIsaLevel() == ::nnopt::IsaLevel::AVX2)
    return {8, multiplyAvx2, readAvx2};
#endif
  return {4, multiplyAndAdd<4>, readStreams<4>};
}

double mlir::nnopt::measureArithmetic(int threads, int trials) {
  PeakLoops loops = getPeakLoops();
  return 2.0 * loops.lanes * kPeakSums * kPeakSteps * threads /
         Team(threads).time(trials, [&](int64_t) { loops.multiply(); });
}

double mlir::nnopt::measureReading(int threads, int64_t bytes, int trials) {
  // A small buffer is read many times, so that waking the threads does not
  // count.
  constexpr int64_t kMinTrialBytes = 16 << 20,
                    kUnit = kMaxStreams * kStreamStep;
  int64_t share = std::max<int64_t>(bytes / threads / kUnit, 1) * kUnit;
  int64_t repeats = std::max<int64_t>(kMinTrialBytes / share, 1);
  size_t size = share * threads;
  void *mapping = mmap(nullptr, size, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED)
    throw std::bad_alloc();
  auto unmap = [size](char *data) { munmap(data, size); };
  std::unique_ptr<char, decltype(unmap)> data(static_cast<char *>(mapping),
                                              unmap);
  // A model may have huge pages, so its limit must too.
  madvise(mapping, size, MADV_HUGEPAGE);

  Team team(threads);
  // Pages that were never written are all one page of zeros.
  team.time(/*trials=*/1, [&](int64_t thread) {
    std::memset(data.get() + thread * share, 1, share);
  });
  PeakLoops loops = getPeakLoops();
  double best = 0;
  for (int64_t streams = 1; streams <= kMaxStreams; streams *= 2) {
    double seconds = team.time(trials, [&](int64_t thread) {
      for (int64_t repeat = 0; repeat < repeats; ++repeat)
        loops.read(data.get() + thread * share, share, streams);
    });
    best = std::max(best, static_cast<double>(size * repeats) / seconds);
  }
  return best;
}

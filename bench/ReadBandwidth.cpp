//===- ReadBandwidth.cpp - How fast the machine reads its memory ----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// `nnopt-read-bandwidth THREADS BYTES` prints, in GB/s, the best rate at which
// that many threads read a buffer of that size between them.
//
//===----------------------------------------------------------------------===//

#include <omp.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>

static constexpr size_t kLineBytes = 64;
static constexpr size_t kMaxStreams = 8;
static constexpr int kTrials = 5;

/// Reads `lines` cache lines, as `streams` equal parts side by side. One word
/// of a line brings in all of it, so the width of the vectors does not matter.
static void readLines(const char *data, size_t lines, size_t streams) {
  size_t partBytes = lines / streams * kLineBytes;
  for (size_t offset = 0; offset < partBytes; offset += kLineBytes)
    for (size_t stream = 0; stream < streams; ++stream)
      (void)*reinterpret_cast<const volatile uint64_t *>(
          data + stream * partBytes + offset);
}

int main(int argc, char **argv) {
  long threads = argc == 3 ? std::strtol(argv[1], nullptr, 10) : 0;
  long bytes = argc == 3 ? std::strtol(argv[2], nullptr, 10) : 0;
  if (threads < 1 || threads > 1024 || bytes < 1L << 20) {
    std::fputs("usage: nnopt-read-bandwidth THREADS BYTES, with 1 to 1024 "
               "threads and at least 1 MiB\n",
               stderr);
    return 1;
  }
  void *buffer = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (buffer == MAP_FAILED) {
    std::perror("nnopt-read-bandwidth");
    return 1;
  }
  // An engine may use huge pages, so its limit must too.
  madvise(buffer, bytes, MADV_HUGEPAGE);
  char *data = static_cast<char *>(buffer);
  size_t lines = bytes / threads / kLineBytes / kMaxStreams * kMaxStreams;
  size_t shareBytes = lines * kLineBytes;
  // Pages that were never written are all one page of zeros.
#pragma omp parallel for num_threads(threads) schedule(static)
  for (long share = 0; share < threads; ++share)
    std::memset(data + share * shareBytes, 1, shareBytes);

  double best = 0;
  // Some prefetchers fill the bus only when they follow several streams.
  for (size_t streams = 1; streams <= kMaxStreams; streams *= 2) {
    for (int trial = 0; trial < kTrials; ++trial) {
      double start = omp_get_wtime();
#pragma omp parallel for num_threads(threads) schedule(static)
      for (long share = 0; share < threads; ++share)
        readLines(data + share * shareBytes, lines, streams);
      double seconds = omp_get_wtime() - start;
      best =
          std::max(best, static_cast<double>(shareBytes * threads) / seconds);
    }
  }
  std::printf("%.2f\n", best / 1e9);
  return 0;
}

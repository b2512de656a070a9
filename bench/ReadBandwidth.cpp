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

#include "Execution/Peaks.h"

#include <cstdio>
#include <cstdlib>
#include <exception>

int main(int argc, char **argv) {
  long threads = argc == 3 ? std::strtol(argv[1], nullptr, 10) : 0;
  long bytes = argc == 3 ? std::strtol(argv[2], nullptr, 10) : 0;
  if (threads < 1 || threads > 1024 || bytes < 1L << 20) {
    std::fputs("usage: nnopt-read-bandwidth THREADS BYTES, with 1 to 1024 "
               "threads and at least 1 MiB\n",
               stderr);
    return 1;
  }
  try {
    std::printf("%.2f\n", mlir::nnopt::measureReading(static_cast<int>(threads),
                                                      bytes, /*trials=*/5) /
                              1e9);
  } catch (const std::exception &error) {
    std::fprintf(stderr, "nnopt-read-bandwidth: %s\n", error.what());
    return 1;
  }
  return 0;
}

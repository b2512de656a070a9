//===- FmaPeak.cpp - The machine's peak of f32 arithmetic -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// `nnopt-fma-peak THREADS` prints, in GFLOP/s, the best rate at which that many
// threads multiply and add in their widest vector registers.
//
//===----------------------------------------------------------------------===//

#include "Execution/Peaks.h"

#include <cstdio>
#include <cstdlib>
#include <exception>

int main(int argc, char **argv) {
  long threads = argc == 2 ? std::strtol(argv[1], nullptr, 10) : 0;
  if (threads < 1 || threads > 1024) {
    std::fputs("usage: nnopt-fma-peak THREADS, from 1 to 1024\n", stderr);
    return 1;
  }
  try {
    std::printf("%.1f\n", mlir::nnopt::measureArithmetic(
                              static_cast<int>(threads), /*trials=*/200) /
                              1e9);
  } catch (const std::exception &error) {
    std::fprintf(stderr, "nnopt-fma-peak: %s\n", error.what());
    return 1;
  }
  return 0;
}

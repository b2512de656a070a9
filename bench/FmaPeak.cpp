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

#include <omp.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>

/// Independent sums: enough to hide the latency, and few enough for registers.
static constexpr int kSums = 12;
static constexpr int kSteps = 1 << 21;
static constexpr int kTrials = 50;

/// Returns the number of floating-point operations that it did.
template <int Lanes>
[[gnu::always_inline]] static inline double multiplyAndAdd() {
  using Vector [[gnu::vector_size(Lanes * sizeof(float))]] = float;
  // The compiler can neither know the operands nor drop the result.
  volatile float opaque = 0.5F;
  Vector factor = Vector{} + opaque, sums[kSums];
  for (Vector &sum : sums)
    sum = Vector{} + opaque;
  for (int step = 0; step < kSteps; ++step)
#pragma GCC unroll 16
    for (Vector &sum : sums)
      sum = sum * factor + factor;
  for (const Vector &sum : sums)
    for (int lane = 0; lane < Lanes; ++lane)
      opaque = sum[lane];
  return 2.0 * Lanes * kSums * kSteps;
}

#ifdef __x86_64__
[[gnu::target("avx512f")]] static double runAvx512() {
  return multiplyAndAdd<16>();
}

[[gnu::target("avx2,fma")]] static double runAvx2() {
  return multiplyAndAdd<8>();
}
#endif

static double runWidest() {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512f"))
    return runAvx512();
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
    return runAvx2();
#endif
  return multiplyAndAdd<4>();
}

int main(int argc, char **argv) {
  long threads = argc == 2 ? std::strtol(argv[1], nullptr, 10) : 0;
  if (threads < 1 || threads > 1024) {
    std::fputs("usage: nnopt-fma-peak THREADS, from 1 to 1024\n", stderr);
    return 1;
  }
  double best = 0;
  for (int trial = 0; trial < kTrials; ++trial) {
    double flops = 0, start = omp_get_wtime();
#pragma omp parallel num_threads(threads) reduction(+ : flops)
    flops += runWidest();
    best = std::max(best, flops / (omp_get_wtime() - start));
  }
  std::printf("%.1f\n", best / 1e9);
  return 0;
}

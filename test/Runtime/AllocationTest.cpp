//===- AllocationTest.cpp - What a run allocates --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The test program replaces glibc's allocation functions with ones that count.
// Each test records its figures as properties; see them with --gtest_output.
//
//===----------------------------------------------------------------------===//

#include "Harness.h"

#include <atomic>
#include <cerrno>

using namespace nnopt::test;

static std::atomic<size_t> allocations, allocatedBytes, largestBytes;

static void countAllocation(size_t bytes) {
  ++allocations;
  allocatedBytes += bytes;
  size_t largest = largestBytes;
  while (largest < bytes && !largestBytes.compare_exchange_weak(largest, bytes))
    continue;
}

// NOLINTBEGIN: the names and signatures are glibc's.
extern "C" {
void *__libc_malloc(size_t bytes);
void *__libc_memalign(size_t alignment, size_t bytes);

void *malloc(size_t bytes) noexcept {
  countAllocation(bytes);
  return __libc_malloc(bytes);
}

void *aligned_alloc(size_t alignment, size_t bytes) noexcept {
  countAllocation(bytes);
  return __libc_memalign(alignment, bytes);
}

int posix_memalign(void **pointer, size_t alignment, size_t bytes) noexcept {
  void *allocated = aligned_alloc(alignment, bytes);
  if (!allocated)
    return ENOMEM;
  *pointer = allocated;
  return 0;
}
}
// NOLINTEND

namespace {
struct Allocated {
  size_t count, total, largest;
};
} // namespace

/// Returns what one run of a warm kernel allocates.
static Allocated measure(LoadedKernel kernel) {
  kernel.run();
  allocations = allocatedBytes = largestBytes = 0;
  kernel.run();
  Allocated allocated{allocations, allocatedBytes, largestBytes};
  testing::Test::RecordProperty("allocations", allocated.count);
  testing::Test::RecordProperty("bytes", allocated.total);
  testing::Test::RecordProperty("largest", allocated.largest);
  return allocated;
}

/// Checks that a kernel allocates as little for large images as for small ones.
static void expectNoGrowth(
    const std::function<Allocated(Tensor &src, Tensor &dst)> &measureOn) {
  std::vector<size_t> bytes;
  for (int64_t size : {32, 128}) {
    Tensor src({1, 32, size, size}, kNHWC), dst = src;
    bytes.push_back(measureOn(src, dst).total);
  }
  EXPECT_LE(bytes[1], bytes[0]);
}

TEST(Allocation, IsCountedInsideTheRuntime) {
  Model model = createModel();
  allocatedBytes = 0;
  createContext(model, /*arenaBytes=*/1 << 20);
  EXPECT_GE(allocatedBytes, 1U << 20);
}

static void checkConvolution(Given given) {
  expectNoGrowth([&](Tensor &src, Tensor &dst) {
    Tensor weights({32, 32, 3, 3}, "abcd");
    return measure({"convolution",
                    {{"src", src}, {"weights", weights, given}, {"dst", dst}},
                    Window().describe() + " post_ops=sum,eltwise_relu:0:0"});
  });
}

TEST(Allocation, Convolution) { checkConvolution(Given::AtLoad); }

TEST(Allocation, ConvolutionWithRunTimeWeights) {
  checkConvolution(Given::AtRun);
}

TEST(Allocation, Matmul) {
  expectNoGrowth([](Tensor &src, Tensor &dst) {
    Tensor weights({1, 1, src.dims[3], src.dims[3]}, "abcd");
    src.order = dst.order = "abcd";
    return measure(
        {"matmul",
         {{"src", src}, {"weights", weights, Given::AtLoad}, {"dst", dst}}});
  });
}

TEST(Allocation, MaxPoolingGradient) {
  expectNoGrowth([](Tensor &src, Tensor &dst) {
    return measure({"pooling_backward",
                    {{"src", src}, {"diff_dst", src}, {"diff_src", dst}},
                    Window().describe() + " kernel=3,3 algorithm=pooling_max"});
  });
}

TEST(Allocation, TrainingLrn) {
  expectNoGrowth([](Tensor &src, Tensor &dst) {
    Tensor workspace({2 * static_cast<int64_t>(src.data.size())}, "a");
    return measure(
        {"lrn",
         {{"src", src}, {"dst", dst}, {"workspace", workspace}},
         "algorithm=lrn_across_channels size=5 alpha=1 beta=0.75 k=1"});
  });
}

// oneDNN's GEMM, which serves NCHW, allocates and frees a buffer for each
// block.
TEST(Allocation, ConvolutionInNCHWTakesOnlyBlocks) {
  Tensor src({1, 64, 256, 256}, kNCHW), dst = src,
                                        weights({64, 64, 3, 3}, "abcd");
  Allocated allocated = measure(
      {"convolution",
       {{"src", src}, {"weights", weights, Given::AtLoad}, {"dst", dst}},
       Window().describe()});
  EXPECT_LT(allocated.largest, src.data.size() * sizeof(float) / 8);
}

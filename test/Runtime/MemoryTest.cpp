//===- MemoryTest.cpp - What open kernels hold ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "OpenKernel.h"

#include <malloc.h>
#include <unistd.h>

#include <fstream>

using namespace nnopt::test;

static constexpr int64_t kMebibyte = 1 << 20;

static int64_t getHeapBytes() {
  struct mallinfo2 info = mallinfo2();
  return static_cast<int64_t>(info.uordblks + info.hblkhd);
}

static int64_t getResidentBytes() {
  int64_t size = 0, resident = 0;
  std::ifstream("/proc/self/statm") >> size >> resident;
  return resident * sysconf(_SC_PAGESIZE);
}

namespace {
/// A pointwise convolution of an image whose height and width are open.
struct OpenLayer {
  OpenLayer(const std::string &primitive, const Tensor &weights)
      : channels(weights.dims[0]) {
    std::string size = std::to_string(channels);
    std::string image = "=f32:1x" + size + "x$0x$1:acdb ";
    std::string text = primitive + " %src" + image + "%weights=f32:" + size +
                       "x" + size + "x1x1:abcd %dst" + image + "typical=4,4 " +
                       Window{{1, 1}, {1, 1}, {0, 0}, {0, 0}}.describe();
    const void *constants[] = {nullptr, weights.data.data(), nullptr};
    nnoptRtAddKernel(model.get(), text.c_str(), constants);
    context = createContext(model);
  }

  void run(int64_t height, int64_t width) {
    int64_t shape[] = {height, width, channels};
    auto body = [&] {
      auto reserve = [&](int64_t slot) {
        return nnoptRtReserve(context.get(), slot, sizeof(float), 3, shape, "");
      };
      void *buffers[] = {reserve(0), nullptr, reserve(1)};
      nnoptRtExecuteSized(context.get(), 0, buffers, shape);
    };
    ASSERT_EQ(invoke(context, body), NNOptRtSuccess) << nnoptRtGetLastError();
  }

  int64_t channels;
  Model model = createModel();
  Context context{nullptr, nnoptRtDestroyContext};
};
} // namespace

/// Runs `count` different sizes, after enough to fill the caches of plans.
static void expectFlatMemory(const char *primitive, int64_t count,
                             int64_t slack) {
  constexpr int64_t kCached = 300;
  OpenLayer layer(primitive, Tensor({2, 2, 1, 1}, kNCHW, 1));
  layer.run(100, 110);
  int64_t before = 0;
  for (int64_t i = 0; i < kCached + count; ++i) {
    if (i == kCached)
      before = getResidentBytes();
    layer.run(1 + i % 100, 1 + i / 100);
  }
  EXPECT_LT(getResidentBytes() - before, slack);
}

TEST(Memory, IsFlatOverSizesOfANativeKernel) {
  expectFlatMemory("native_convolution", 10000, kMebibyte);
}

TEST(Memory, IsFlatOverSizesOfAPrimitive) {
  expectFlatMemory("convolution", 1000, 8 * kMebibyte);
}

TEST(Memory, SizesAndVariantsShareTheirWeights) {
  // These are large enough to have an allocation of their own.
  Tensor weights({1536, 1536, 1, 1}, kNCHW, 1);
  auto bytes = static_cast<int64_t>(weights.data.size() * sizeof(float));
  for (const char *primitive : {"native_convolution", "convolution"}) {
    SCOPED_TRACE(primitive);
    int64_t before = getHeapBytes();
    OpenLayer first(primitive, weights);
    int64_t loaded = getHeapBytes();
    EXPECT_GE(loaded - before, bytes);
    OpenLayer second(primitive, weights);
    EXPECT_LT(getHeapBytes() - loaded, kMebibyte);
    if (primitive == std::string_view("convolution"))
      continue;
    for (int64_t width : {1, 2, 30, 70})
      second.run(1, width);
    EXPECT_LT(getHeapBytes() - loaded, kMebibyte);
  }
}

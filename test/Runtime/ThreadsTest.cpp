//===- ThreadsTest.cpp - Sharing a model and its threads ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Harness.h"

#include <omp.h>

#include <atomic>
#include <cstring>
#include <thread>

using namespace nnopt::test;

TEST(Threads, CallersWithAContextEachShareAModel) {
  // Run-time weights pass through scratch memory, which must not be shared.
  for (Given given : {Given::AtLoad, Given::AtRun}) {
    Tensor src({1, 4, 8, 8}, kNHWC), weights({8, 4, 3, 3}, "abcd"),
        dst({1, 8, 8, 8}, kNHWC);
    LoadedKernel kernel(
        "convolution",
        {{"src", src}, {"weights", weights, given}, {"dst", dst}},
        Window().describe());
    auto call = [&](unsigned seed) {
      Tensor input(src.dims, kNHWC, seed), output = dst;
      Tensor filter =
          given == Given::AtLoad ? weights : Tensor(weights.dims, "abcd", seed);
      Tensor expected = convolve(input, filter, dst);
      size_t bytes = output.data.size() * sizeof(float);
      Context context = createContext(kernel.model, bytes);
      void *buffers[] = {input.data.data(), filter.data.data(),
                         nnoptRtGetArena(context.get())};
      for (int run = 0; run < 20; ++run) {
        nnoptRtExecute(context.get(), 0, buffers);
        ASSERT_EQ(nnoptRtFinishRun(context.get()), NNOptRtSuccess);
        std::memcpy(output.data.data(), buffers[2], bytes);
        expectClose(output, expected);
      }
    };
    std::vector<std::thread> callers;
    for (unsigned seed = 1; seed <= 4; ++seed)
      callers.emplace_back(call, seed);
    for (std::thread &caller : callers)
      caller.join();
  }
}

TEST(Threads, ParallelForCoversEachIndexOnce) {
  using Visits = std::vector<std::atomic<int>>;
  NNOptRtTask visit = [](int64_t begin, int64_t end, void *visits) {
    for (int64_t i = begin; i < end; ++i)
      ++static_cast<Visits *>(visits)->at(i);
  };
  for (int threads : {1, 3, 4}) {
    Model model = createModel(threads);
    Context context = createContext(model);
    for (int64_t count : {0, 1, 2, 5, 12, 1001}) {
      Visits visits(count);
      nnoptRtParallelFor(context.get(), count, visit, &visits);
      for (const std::atomic<int> &times : visits)
        ASSERT_EQ(times, 1)
            << count << " iterations on " << threads << " threads";
    }
  }
}

TEST(Threads, ParallelForUsesTheModelsThreads) {
  Model model = createModel(3);
  std::atomic<int> shares = 0;
  nnoptRtParallelFor(
      createContext(model).get(), 300,
      [](int64_t, int64_t, void *count) {
        ++*static_cast<std::atomic<int> *>(count);
      },
      &shares);
  EXPECT_EQ(shares, 3);
}

TEST(Threads, TrainingInsideAnOpenMPRegionIsRefused) {
  Tensor src({1, 32, 14, 14}, kNHWC), grad({1, 32, 14, 14}, kNHWC),
      result({32, 32, 1, 1}, kNCHW);
  LoadedKernel kernel(
      "convolution_backward_weights",
      {{"src", src}, {"diff_dst", grad}, {"diff_weights", result}},
      "strides=1,1 dilations=1,1 pad_begin=0,0 pad_end=0,0");
  auto run = [&] { EXPECT_ANY_THROW(kernel.run()); };
#pragma omp parallel num_threads(2)
#pragma omp single
  run();
  EXPECT_NO_THROW(kernel.run());
}

TEST(Threads, TheCallersThreadCountIsLeftAlone) {
  // On a thread of its own, so that the setting ends with the test.
  std::thread([] {
    omp_set_num_threads(7);
    Tensor src({8, 8}, "ab"), dst({8, 8}, "ba");
    LoadedKernel kernel("reorder", {{"src", src}, {"dst", dst}});
    EXPECT_EQ(omp_get_max_threads(), 7);
    kernel.run();
    EXPECT_EQ(omp_get_max_threads(), 7);
    nnoptRtAddKernel(kernel.model.get(), "unknown", nullptr);
    EXPECT_EQ(omp_get_max_threads(), 7);
  }).join();
}

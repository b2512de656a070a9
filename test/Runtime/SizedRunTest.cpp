//===- SizedRunTest.cpp - The calls of a model with open sizes ------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "OpenKernel.h"

#include "Core/Resources.h"

#include <sys/mman.h>

#include <cstring>

using namespace nnopt::test;
using testing::AllOf;
using testing::Each;
using testing::HasSubstr;
using testing::StartsWith;

namespace {
class SizedRun : public testing::Test {
protected:
  char *reserve(int64_t slot, int64_t bytes) {
    return static_cast<char *>(
        nnoptRtReserve(context.get(), slot, 1, 1, &bytes, "'node': "));
  }
  /// Runs a model that fills one slot.
  char *fill(int64_t bytes) {
    char *data = nullptr;
    EXPECT_EQ(invoke(context,
                     [&] { std::memset(data = reserve(0, bytes), 1, bytes); }),
              NNOptRtSuccess);
    return data;
  }
  static bool isResident(char *page) {
    unsigned char flags = 0;
    return mincore(page, 1, &flags) == 0 && (flags & 1);
  }

  static constexpr int64_t kMiB = 1 << 20;
  const int64_t limit = static_cast<int64_t>(nnopt::runtime::getMemoryLimit());
  Model model = createModel();
  Context context = createContext(model);
};
} // namespace

TEST_F(SizedRun, AFailedAssumptionIsNotAnError) {
  int32_t broke = 0;
  EXPECT_NE(invoke(
                context,
                [&] {
                  nnoptRtAssume(context.get(), 0);
                  ADD_FAILURE() << "the run went on";
                },
                {}, &broke),
            NNOptRtSuccess);
  EXPECT_EQ(broke, 1);
  EXPECT_EQ(invoke(
                context,
                [&] {
                  nnoptRtAssume(context.get(), 1);
                  nnoptRtRequire(context.get(), 1, "this one held");
                  nnoptRtRequire(context.get(), 0, "too short");
                  ADD_FAILURE() << "the run went on";
                },
                {}, &broke),
            NNOptRtInvalidArgument);
  EXPECT_EQ(broke, 0);
  EXPECT_STREQ(nnoptRtGetLastError(), "too short");
  fill(1);
}

TEST_F(SizedRun, LoopsDoEachIterationOnceAndStopAfterAFailure) {
  for (int64_t work : {0, 1 << 20}) {
    for (int64_t count : {-1, 0, 1, 7}) {
      std::vector<int> visits(std::max<int64_t>(count, 0));
      invoke(context, [&] {
        nnoptRtSizedFor(
            context.get(), count, work,
            [](int64_t begin, int64_t end, void *data) {
              EXPECT_LT(begin, end);
              while (begin < end)
                ++static_cast<int *>(data)[begin++];
            },
            visits.data());
      });
      EXPECT_THAT(visits, Each(1));
    }
    EXPECT_EQ(invoke(context,
                     [&] {
                       nnoptRtSizedFor(
                           context.get(), 2, work,
                           [](int64_t, int64_t end, void *data) {
                             nnoptRtCheck(static_cast<NNOptRtContext *>(data),
                                          end < 2, "bad index");
                           },
                           context.get());
                       ADD_FAILURE() << "the run went on";
                     }),
              NNOptRtInvalidArgument);
    EXPECT_STREQ(nnoptRtGetLastError(), "bad index");
  }
}

TEST_F(SizedRun, ImpossibleShapesNameTheNode) {
  for (const Index &shape : std::vector<Index>{
           {2, -1}, {0, int64_t{1} << 41}, {int64_t{1} << 40, 1 << 30}}) {
    EXPECT_NE(invoke(context,
                     [&] {
                       nnoptRtReserve(context.get(), 0, 4, 2, shape.data(),
                                      "'node': ");
                     }),
              NNOptRtSuccess);
    EXPECT_THAT(nnoptRtGetLastError(),
                AllOf(StartsWith("'node': "),
                      HasSubstr(std::to_string(shape[1]) + "]")));
  }
}

TEST_F(SizedRun, SlotsAndOutputsShareTheMemoryLimit) {
  int64_t bytes = limit / 5 * 3;
  NNOptRtOutputType type = {1, 1};
  NNOptRtCall call = {nullptr, &type,
                      [](void *, int64_t, const int64_t *, size_t,
                         NNOptRtAllocation *) { return NNOptRtSuccess; },
                      nullptr, nullptr};
  auto allocate = [&] {
    nnoptRtAllocateOutput(context.get(), 0, &bytes, "'output': ");
  };
  EXPECT_EQ(invoke(context, [&] { reserve(0, bytes), reserve(1, bytes); }),
            NNOptRtOutOfMemory);
  EXPECT_THAT(nnoptRtGetLastError(), AllOf(StartsWith("'node': out of memory"),
                                           HasSubstr(std::to_string(bytes))));
  EXPECT_EQ(invoke(
                context, [&] { reserve(0, bytes), allocate(); }, call),
            NNOptRtOutOfMemory);
  EXPECT_THAT(nnoptRtGetLastError(), StartsWith("'output': out of memory"));
  // What one run left behind does not count against the next.
  EXPECT_EQ(invoke(context, [&] { reserve(0, bytes); }), NNOptRtSuccess);
  EXPECT_EQ(invoke(context, [&] { reserve(1, bytes); }), NNOptRtSuccess);
  EXPECT_EQ(invoke(context, allocate, call), NNOptRtSuccess);
}

TEST_F(SizedRun, TheCallerAllocatesOutputs) {
  const int64_t shape[] = {3, 5}, *shapes[] = {nullptr, shape};
  NNOptRtOutputType types[] = {{1, 0}, {4, 2}};
  float data[15];
  NNOptRtCall call = {
      shapes, types,
      [](void *state, int64_t output, const int64_t *, size_t bytes,
         NNOptRtAllocation *allocation) {
        *allocation = {state, static_cast<int64_t>(bytes), "no room"};
        return output == 1 ? NNOptRtSuccess : NNOptRtUnsupported;
      },
      data, nullptr};
  EXPECT_EQ(invoke(
                context,
                [&] {
                  EXPECT_EQ(nnoptRtGetSize(context.get(), 1, 1), 5);
                  EXPECT_EQ(nnoptRtAllocateOutput(context.get(), 1, shape, ""),
                            data);
                  EXPECT_EQ(nnoptRtGetCapacity(context.get(), 1), 60);
                  nnoptRtAllocateOutput(context.get(), 0, nullptr, "'y': ");
                },
                call),
            NNOptRtUnsupported);
  EXPECT_STREQ(nnoptRtGetLastError(), "'y': no room");
}

TEST_F(SizedRun, SlotsGrowWithoutLosingTheirPages) {
  EXPECT_NE(fill(0), nullptr);
  for (int64_t bytes = 1; bytes < 4 * kMiB; bytes = bytes * 3 + 1)
    EXPECT_EQ(reinterpret_cast<uintptr_t>(fill(bytes)) % 64, 0U);
  fill(4 * kMiB);
  invoke(context, [&] {
    char *grown = reserve(0, 40 * kMiB);
    EXPECT_TRUE(isResident(grown + 3 * kMiB));
    EXPECT_FALSE(isResident(grown + 30 * kMiB));
    EXPECT_EQ(reserve(0, 1), grown);
  });
}

TEST_F(SizedRun, AHugeCallsMemoryIsGivenBack) {
  char *far = fill(64 * kMiB) + 60 * kMiB;
  fill(kMiB);
  EXPECT_TRUE(isResident(far));
  for (int run = 0; run < 64; ++run)
    fill(100);
  EXPECT_FALSE(isResident(far));

  invoke(context, [&] {
    *(far = reserve(0, 64 * kMiB) + 60 * kMiB) = 1;
    nnoptRtRequire(context.get(), 0, "failed");
  });
  EXPECT_FALSE(isResident(far));
}

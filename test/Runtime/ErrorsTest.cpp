//===- ErrorsTest.cpp - Failures are status codes -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Harness.h"

#include <array>

using namespace nnopt::test;
using testing::ElementsAre;
using testing::HasSubstr;

static constexpr const char *kDouble =
    "eltwise %src=f32:2:a %dst=f32:2:a algorithm=eltwise_linear alpha=2 beta=0";

static void expectRefusal(const std::string &description,
                          const std::string &cause,
                          NNOptRtStatus status = NNOptRtInvalidArgument) {
  SCOPED_TRACE(description);
  Model model = createModel();
  nnoptRtAddKernel(model.get(), description.c_str(), nullptr);
  EXPECT_EQ(nnoptRtFinishLoad(model.get()), status);
  EXPECT_THAT(nnoptRtGetLastError(), HasSubstr(cause));
  EXPECT_THAT(nnoptRtGetLastError(), HasSubstr(description));
}

TEST(Errors, MalformedDescriptions) {
  expectRefusal("", "empty description");
  expectRefusal("fourier", "unknown primitive 'fourier'");
  expectRefusal("reorder src", "malformed field 'src'");
  expectRefusal("reorder %src=f32:2", "malformed tensor");
  expectRefusal("reorder %src=f99:2:a", "unknown data type 'f99'");
  expectRefusal("reorder %src=f32:2xq:ab", "malformed number 'q'");
  expectRefusal("reorder %src=f32:2x2:aa", "malformed dimension order");
  expectRefusal("reorder %src=f32:0:a", "empty or oversized");
  expectRefusal("reorder %src=f32:4294967296x4294967296:ab",
                "empty or oversized");
  expectRefusal("reorder %src=f32:2:a %src=f32:2:a", "repeated field");
  expectRefusal("reorder %src=f32:2:a", "missing tensor 'dst'");
  expectRefusal("softmax %src=f32:2:a %dst=f32:2:a", "missing option 'axis'");
  expectRefusal("softmax %src=f32:2:a %dst=f32:2:a axis=4294967296",
                "out of range in 'axis'");
}

TEST(Errors, RolesMustBeInTheSchema) {
  expectRefusal("matmul %src=f32:2x2:ab %weights=f32:2x2:ab %bais=f32:1x2:ab "
                "%dst=f32:2x2:ab",
                "unknown role 'bais'");
  expectRefusal("native_layer_normalization %src=f32:1x8x1x1:acdb "
                "%scales=f32:1x8x1x1:acdb %dst=f32:1x8x1x1:acdb epsilon=1",
                "unknown role 'scales'");
  expectRefusal("concat %src0=f32:2:a %src=f32:2:a %dst=f32:4:a axis=0",
                "unknown role 'src'");
  expectRefusal(std::string(kDouble) + " %post0=f32:1:a",
                "unknown role 'post0'");
}

TEST(Errors, AnOutputCannotBeConstant) {
  float data[2] = {};
  const void *constants[] = {nullptr, data};
  Model model = createModel();
  nnoptRtAddKernel(model.get(), "reorder %src=f32:2:a %dst=f32:2:a", constants);
  EXPECT_EQ(nnoptRtFinishLoad(model.get()), NNOptRtInvalidArgument);
  EXPECT_THAT(nnoptRtGetLastError(), HasSubstr("'dst' is written"));
}

TEST(Errors, MalformedChains) {
  std::string kernel = std::string(kDouble) + " post_ops=";
  expectRefusal(kernel + "product", "malformed post-op");
  expectRefusal(kernel + "eltwise_magic:0:0", "unknown algorithm");
  expectRefusal(kernel + "binary_add:post0", "missing tensor 'post0'");
  expectRefusal(kernel + "sum,sum", "only one sum");
}

TEST(Errors, WindowListsMustMatchTheRank) {
  const std::vector<std::string> lists = {"strides", "dilations", "pad_begin",
                                          "pad_end", "kernel"};
  for (const char *primitive :
       {"pooling %src=f32:1x1x4x4:abcd %dst=f32:1x1x6x6:abcd",
        "pooling_backward %diff_dst=f32:1x1x6x6:abcd "
        "%diff_src=f32:1x1x4x4:abcd"}) {
    for (const std::string &wrong : lists) {
      for (const char *values : {"=", "=1", "=1,1,1"}) {
        std::string description =
            std::string(primitive) + " algorithm=pooling_max";
        for (const std::string &list : lists)
          description += " " + list + (list == wrong ? values : "=1,1");
        expectRefusal(description, "wrong number of values in '" + wrong);
      }
    }
  }
}

TEST(Errors, ImpossibleConvolutions) {
  std::string kernel =
      "convolution %src=f32:1x1x4x4:abcd %weights=f32:1x1x1x1:abcd "
      "%dst=f32:1x1x4x4:abcd dilations=1,1 pad_begin=0,0 pad_end=0,0 ";
  expectRefusal(kernel + "strides=1", "wrong number of values in 'strides'");
  expectRefusal(kernel + "strides=0,1", "out of range in 'strides'");
  expectRefusal(kernel + "strides=2,2",
                "could not create a primitive descriptor");
  expectRefusal("convolution %src=f32:4:a %weights=f32:4:a %dst=f32:4:a "
                "strides=1 dilations=1 pad_begin=0 pad_end=0",
                "3 to 5 dimensions");
}

TEST(Errors, ImpossibleNormalisations) {
  std::string lrn = "lrn %src=f32:1x16x4x4:acdb %dst=f32:1x16x4x4:acdb "
                    "algorithm=lrn_across_channels alpha=1 beta=0.75 k=1 ";
  expectRefusal(lrn + "size=4", "must be odd");
  expectRefusal(lrn + "size=5 %workspace=f32:8:a", "'workspace' needs");
  expectRefusal(
      "batch_normalization %src=f32:2x4:ab %scale=f32:3:a %shift=f32:4:a "
      "%dst=f32:2x4:ab %mean=f32:4:a %variance=f32:4:a epsilon=1",
      "reorder");
}

TEST(Errors, UnsupportedByOneDNN) {
  expectRefusal("eltwise %src=f32:2x3:ab %dst=f32:2x3:ba algorithm=eltwise_abs "
                "alpha=0 beta=0",
                "could not create a primitive descriptor", NNOptRtUnsupported);
}

TEST(Errors, ThreadCount) {
  NNOptRtModel *model = nullptr;
  for (int threads : {-1, 0, 1025})
    EXPECT_EQ(nnoptRtCreateModel(threads, &model), NNOptRtInvalidArgument);
  EXPECT_EQ(model, nullptr);
}

TEST(Errors, ArenaTooLarge) {
  NNOptRtContext *context = nullptr;
  EXPECT_EQ(nnoptRtCreateContext(createModel().get(), SIZE_MAX / 2, &context),
            NNOptRtOutOfMemory);
  EXPECT_EQ(context, nullptr);
}

TEST(Errors, TheFirstFailureOfALoadSticks) {
  Model model = createModel();
  for (const char *description : {"first", "second", kDouble})
    nnoptRtAddKernel(model.get(), description, nullptr);
  EXPECT_EQ(nnoptRtFinishLoad(model.get()), NNOptRtInvalidArgument);
  EXPECT_THAT(nnoptRtGetLastError(), HasSubstr("'first'"));
  EXPECT_EQ(nnoptRtGetImplementation(model.get(), 0), nullptr);
  NNOptRtContext *context = nullptr;
  EXPECT_EQ(nnoptRtCreateContext(model.get(), 0, &context),
            NNOptRtInvalidArgument);
}

TEST(Errors, TheFirstFailureOfARunSticksUntilItFinishes) {
  Model model = createModel();
  nnoptRtAddKernel(model.get(), kDouble, nullptr);
  Context context = createContext(model);
  std::array<float, 2> src = {1, 2}, dst = {};
  void *buffers[] = {src.data(), dst.data()};

  nnoptRtExecute(context.get(), 1, buffers);
  nnoptRtExecute(context.get(), 0, buffers);
  nnoptRtParallelFor(
      context.get(), 1,
      [](int64_t, int64_t, void *) { ADD_FAILURE() << "the loop ran"; },
      nullptr);
  EXPECT_EQ(nnoptRtFinishRun(context.get()), NNOptRtInvalidArgument);
  EXPECT_THAT(nnoptRtGetLastError(), HasSubstr("there is no kernel 1"));
  EXPECT_THAT(dst, ElementsAre(0, 0));

  nnoptRtExecute(context.get(), 0, buffers);
  EXPECT_EQ(nnoptRtFinishRun(context.get()), NNOptRtSuccess);
  EXPECT_THAT(dst, ElementsAre(2, 4));

  buffers[1] = nullptr;
  nnoptRtExecute(context.get(), 0, buffers);
  EXPECT_EQ(nnoptRtFinishRun(context.get()), NNOptRtInvalidArgument);
  EXPECT_THAT(nnoptRtGetLastError(), HasSubstr("buffer 1 is null"));
}

TEST(Errors, AFailedCheckOnAnotherThreadReachesTheCaller) {
  Model model = createModel();
  Context context = createContext(model);
  nnoptRtCheck(context.get(), 1, "this one held");
  nnoptRtParallelFor(
      context.get(), 2,
      [](int64_t, int64_t end, void *runtime) {
        nnoptRtCheck(static_cast<NNOptRtContext *>(runtime), end < 2, "first");
      },
      context.get());
  nnoptRtCheck(context.get(), 0, "second");
  EXPECT_EQ(nnoptRtFinishRun(context.get()), NNOptRtInvalidArgument);
  EXPECT_STREQ(nnoptRtGetLastError(), "first");
  EXPECT_EQ(nnoptRtFinishRun(context.get()), NNOptRtSuccess);
}

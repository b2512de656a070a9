//===- OpenKernelsTest.cpp - Kernels at sizes that runs give --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "OpenKernel.h"

#include <cmath>
#include <thread>

using namespace nnopt::test;
using testing::Each;
using testing::HasSubstr;
using testing::IsNan;
using testing::PrintToString;

static Tensor shrink(const Tensor &tensor, double factor) {
  return tensor.map([&](const Index &at) { return tensor[at] * factor; });
}

namespace {
/// Adds a bias and what `dst` held, scales by image and channel, and clips.
struct OpenConvolution {
  OpenConvolution(const std::string &primitive, const Index &filter,
                  Window window, const std::string &options = "")
      : window(window), hasSum(filter.size() == 4 || filter[2] > 1),
        weights(shrink({filter, filter.size() == 4 ? "abcd" : "abcde", 1},
                       1.0 / 16)),
        bias({filter[0] * (filter.size() == 4 ? 1 : filter[1])}, "a", 2),
        kernel(primitive, "strides=" + join(window.strides) +
                              " dilations=" + join(window.dilations) + options +
                              " post_ops=" + (hasSum ? "sum," : "") +
                              "binary_mul:post1,eltwise_relu:0:0") {}

  static std::string join(const Index &pair) {
    return std::to_string(pair[0]) + "," + std::to_string(pair[1]);
  }

  void check(int64_t images, int64_t height, int64_t width,
             const Context *context = nullptr, const char *order = kNHWC) {
    SCOPED_TRACE(PrintToString(Index{images, height, width}));
    const Index &dims = weights.dims;
    int64_t channels = dims.end()[-3] * (dims.size() == 4 ? 1 : dims[0]);
    Tensor src({images, channels, height, width}, order, 3);
    Tensor dst(window.getResultDims(src, bias.dims[0],
                                    {dims.end()[-2], dims.end()[-1]}),
               kNHWC, 4);
    Tensor scale({images, bias.dims[0], 1, 1}, kNHWC, 5);
    Tensor sums = convolve(src, weights, dst, window);
    Tensor expected = dst.map([&](const Index &at) {
      return std::max(0.0F,
                      (sums[at] + bias[{at[1]}] + (hasSum ? dst[at] : 0)) *
                          scale[at]);
    });
    kernel.run({{"src", src},
                {"weights", weights, Given::AtLoad},
                {"bias", bias, Given::AtLoad},
                {"post1", scale},
                {"dst", dst}},
               {{"pad_begin", window.padBegin}, {"pad_end", window.padEnd}},
               context);
    expectClose(dst, expected);
  }

  void checkManySizes(const char *order = kNHWC) {
    for (const Index &size : std::vector<Index>{{1, 6, 7},
                                                {1, 1, 1},
                                                {3, 1, 1},
                                                {0, 4, 4},
                                                {2, 1, 9},
                                                {2, 11, 1},
                                                {1, 17, 19},
                                                {1, 6, 7}})
      check(size[0], size[1], size[2], nullptr, order);
    // Only padding is left.
    window.padBegin = {5, 4};
    window.padEnd = {4, 6};
    check(2, 0, 3, nullptr, order);
    check(1, 2, 0, nullptr, order);
    check(1, 3, 2, nullptr, order);
  }

  Window window;
  bool hasSum;
  Tensor weights, bias;
  OpenKernel kernel;
};
} // namespace

static const Window kUnpadded = {{1, 1}, {1, 1}, {0, 0}, {0, 0}};

TEST(OpenKernels, Convolutions) {
  for (const char *primitive : {"native_convolution", "convolution"}) {
    SCOPED_TRACE(primitive);
    OpenConvolution(primitive, {20, 5, 3, 3}, {}).checkManySizes();
    OpenConvolution(primitive, {20, 5, 3, 3}, {{2, 3}}).checkManySizes();
    OpenConvolution(primitive, {70, 9, 1, 1}, kUnpadded).checkManySizes();
    OpenConvolution(primitive, {3, 4, 2, 3, 3}, {}).checkManySizes();
    OpenConvolution(primitive, {19, 1, 1, 5, 5},
                    {{1, 2}, {1, 1}, {2, 2}, {2, 2}})
        .checkManySizes();
  }
  OpenConvolution("native_convolution", {8, 3, 3, 3}, {}).checkManySizes(kNCHW);
  OpenConvolution("native_convolution", {20, 5, 3, 3}, {}, " tile=2,2")
      .checkManySizes();
  OpenConvolution("native_convolution", {20, 5, 3, 3}, {}, " tile=4,4")
      .checkManySizes();
  OpenConvolution("native_convolution", {11, 2, 2, 3, 3}, {}).checkManySizes();
}

TEST(OpenKernels, WindowsThatAreMostlyPadding) {
  OpenConvolution wide("native_convolution", {85, 64, 3, 3},
                       {{1, 1}, {4, 3}, {4, 3}, {4, 3}});
  for (const Index &size :
       std::vector<Index>{{1, 6, 5}, {2, 3, 3}, {1, 1, 1}, {1, 2, 9}})
    wide.check(size[0], size[1], size[2]);
  EXPECT_THAT(nnoptRtGetImplementation(wide.kernel.model.get(), 0),
              testing::StartsWith("direct_taps:"));
  OpenConvolution("native_convolution", {5, 64, 3, 2},
                  {{2, 3}, {4, 4}, {5, 6}, {4, 4}})
      .checkManySizes();
  OpenConvolution("native_convolution", {4, 3, 40, 1, 6},
                  {{1, 1}, {1, 1}, {0, 3}, {0, 3}})
      .checkManySizes();
  // These have several bands, and several blocks for the middle tap.
  OpenConvolution tall("native_convolution", {2, 16, 3, 3},
                       {{1, 1}, {20, 20}, {20, 20}, {20, 20}});
  tall.check(2, 24, 25);
  tall.check(1, 1, 530);
  // The larger size is a direct convolution, with the same packed weights.
  OpenConvolution dense("native_convolution", {3, 16, 3, 3}, {});
  dense.check(1, 2, 2);
  dense.check(1, 9, 9);
}

TEST(OpenKernels, MoreSizesThanPlansOnSeveralThreads) {
  for (const char *primitive : {"native_convolution", "convolution"}) {
    OpenConvolution convolution(primitive, {2, 2, 1, 1}, kUnpadded);
    convolution.check(1, 1, 4);
    auto call = [&](int64_t height) {
      Context context = createContext(convolution.kernel.model);
      for (int64_t i = 0; i < 150; ++i)
        convolution.check(1, height, 1 + i * 7 % 140, &context);
    };
    std::thread other(call, 1);
    call(2);
    other.join();
  }
}

TEST(OpenKernels, SizesThatDoNotFitAreAnError) {
  for (const char *primitive : {"native_convolution", "convolution"}) {
    OpenKernel kernel(primitive, Window().describe());
    Tensor weights({4, 4, 3, 3}, kNCHW, 1), src({1, 4, 5, 5}, kNHWC, 2);
    Tensor wrong({1, 4, 9, 5}, kNHWC), dst({1, 4, 5, 5}, kNHWC);
    // These are also the typical sizes, with which the kernel must still load.
    EXPECT_THAT(
        [&] {
          kernel.run({{"src", src},
                      {"weights", weights, Given::AtLoad},
                      {"dst", wrong}});
        },
        testing::ThrowsMessage<std::runtime_error>(HasSubstr(primitive)));
    kernel.run(
        {{"src", src}, {"weights", weights, Given::AtLoad}, {"dst", dst}});
    expectClose(dst, convolve(src, weights, dst));
  }
}

TEST(OpenKernels, MalformedDescriptions) {
  float data[2] = {};
  const void *constants[] = {data, nullptr};
  for (auto [text, cause] :
       {std::pair("%src=f32:2:a %dst=f32:$0:a", "missing option 'typical'"),
        {"%src=f32:2:a %dst=f32:$1:a typical=2", "no typical value for '$1'"},
        {"%src=f32:2:a %dst=f32:$q:a typical=2", "malformed number 'q'"},
        {"%src=f32:$0:a %dst=f32:$0:a typical=2", "'src' is open"}}) {
    Model model = createModel();
    nnoptRtAddKernel(model.get(), (std::string("reorder ") + text).c_str(),
                     constants);
    EXPECT_EQ(nnoptRtFinishLoad(model.get()), NNOptRtInvalidArgument);
    EXPECT_THAT(nnoptRtGetLastError(), HasSubstr(cause));
  }
}

TEST(OpenKernels, DepthwiseBlock) {
  Tensor expand({12, 4, 1, 1}, kNCHW, 1), filter({12, 1, 1, 3, 3}, "abcde", 2),
      project({5, 12, 1, 1}, kNCHW, 3);
  Window window{{2, 1}, {1, 1}, {2, 2}, {1, 1}};
  OpenKernel kernel("native_depthwise_block", window.describe());
  for (const Index &dims : std::vector<Index>{{1, 4, 5, 5},
                                              {2, 4, 9, 12},
                                              {1, 4, 1, 1},
                                              {1, 4, 0, 2},
                                              {1, 4, 2, 0}}) {
    Tensor src(dims, kNHWC, 4);
    Tensor wide({dims[0], 12, dims[2], dims[3]}, kNHWC);
    Tensor middle(window.getResultDims(src, 12, {3, 3}), kNHWC);
    Tensor dst(window.getResultDims(src, 5, {3, 3}), kNHWC);
    kernel.run({{"src", src},
                {"weights", filter, Given::AtLoad},
                {"expand_weights", expand, Given::AtLoad},
                {"project_weights", project, Given::AtLoad},
                {"dst", dst}});
    middle = convolve(convolve(src, expand, wide, kUnpadded), filter, middle,
                      window);
    expectClose(dst, convolve(middle, project, dst, kUnpadded));
  }
}

TEST(OpenKernels, Matmul) {
  OpenKernel packed("matmul", ""),
      open("matmul", "post_ops=sum,eltwise_abs:0:0");
  Tensor weights({40, 70}, "ab", 1), bias({1, 70}, "ab", 2);
  auto multiply = [&](const Tensor &lhs, const Tensor &rhs, const Index &at) {
    double sum = bias[at];
    for (int64_t k = 0; k < lhs.dims[1]; ++k)
      sum += lhs[{at[0], k}] * rhs[{k, at[1]}];
    return sum;
  };
  for (int64_t size : {8, 1, 0, 2, 33, 300}) {
    Tensor src({size, 40}, "ab", 3), dst({size, 70}, "ab");
    packed.run({{"src", src},
                {"weights", weights, Given::AtLoad},
                {"bias", bias, Given::AtLoad},
                {"dst", dst}});
    expectClose(dst, dst.map([&](const Index &at) {
      return multiply(src, weights, at);
    }));

    Tensor lhs({3, size}, "ab", 4), rhs({size, 70}, "ba", 5),
        sum({3, 70}, "ab");
    Tensor expected = sum.map([&](const Index &at) {
      return std::abs(multiply(lhs, rhs, at) + sum[at]);
    });
    open.run({{"src", lhs},
              {"weights", rhs},
              {"bias", bias, Given::AtLoad},
              {"dst", sum}});
    expectClose(sum, expected);
  }
}

TEST(OpenKernels, GlobalMean) {
  for (const char *primitive : {"native_pooling", "pooling"}) {
    OpenKernel kernel(primitive, "algorithm=pooling_avg_include_padding " +
                                     kUnpadded.describe());
    for (const Index &size :
         std::vector<Index>{{3, 4}, {1, 1}, {0, 2}, {2, 0}, {30, 17}}) {
      Tensor src({2, 20, size[0], size[1]}, kNHWC, 1),
          dst({2, 20, 1, 1}, kNHWC);
      kernel.run({{"src", src}, {"dst", dst}}, {{"kernel", size}});
      if (src.data.empty()) {
        EXPECT_THAT(dst.data, Each(IsNan()));
        continue;
      }
      Tensor expected = dst.zeros();
      forEachIndex(src.dims, [&](const Index &at) {
        expected[at] += src[at] / static_cast<float>(size[0] * size[1]);
      });
      expectClose(dst, expected);
    }
  }
}

TEST(OpenKernels, LongMeansStayAccurate) {
  OpenKernel kernel("native_pooling", "algorithm=pooling_avg_include_padding " +
                                          kUnpadded.describe());
  Tensor src({1, 1, 1, 1}, kNHWC), dst = src;
  src.data.assign(1 << 22, 0.1F);
  for (const Index &size : std::vector<Index>{{1, 1 << 22}, {1 << 22, 1}}) {
    src.dims = {1, 1, size[0], size[1]};
    kernel.run({{"src", src}, {"dst", dst}}, {{"kernel", size}});
    EXPECT_NEAR(dst.data[0], 0.1, 1e-6);
  }
}

TEST(OpenKernels, Reductions) {
  OpenKernel sum("reduction", "algorithm=reduction_sum"),
      mean("reduction", "algorithm=reduction_mean");
  for (int64_t count : {5, 1, 0, 100}) {
    SCOPED_TRACE(count);
    Tensor src({3, count}, "ab", 1), dst({3, 1}, "ab"), expected = dst.zeros();
    forEachIndex(src.dims, [&](const Index &at) { expected[at] += src[at]; });
    sum.run({{"src", src}, {"dst", dst}});
    expectClose(dst, expected);
    mean.run({{"src", src}, {"dst", dst}});
    if (count == 0)
      EXPECT_THAT(dst.data, Each(IsNan()));
    else
      expectClose(dst, shrink(expected, 1.0 / static_cast<double>(count)));
  }
}

TEST(OpenKernels, ConcatWithEmptyParts) {
  OpenKernel kernel("concat", "axis=1");
  for (auto [left, right] : {std::pair(2, 3), {0, 4}, {5, 0}, {0, 0}, {1, 1}}) {
    Tensor first({2, left}, "ab", 1), second({2, right}, "ab", 2),
        dst({2, left + right}, "ab");
    kernel.run({{"src0", first}, {"src1", second}, {"dst", dst}});
    expectClose(dst, dst.map([&, left = left](const Index &at) {
      return at[1] < left ? first[at] : second[{at[0], at[1] - left}];
    }));
  }
}

TEST(OpenKernels, ChainsWhoseOperandsHaveSizesOfOne) {
  OpenKernel native(
      "native_map",
      "post_ops=binary_mul:post0,binary_add:post1,binary_add:post2"),
      binary("binary",
             "algorithm=binary_mul post_ops=binary_add:post1,binary_add:post2");
  Tensor scalar({1, 1, 1, 1}, kNHWC, 1);
  for (const Index &dims : std::vector<Index>{{2, 8, 3, 2},
                                              {1, 8, 3, 2},
                                              {2, 8, 1, 1},
                                              {1, 1, 1, 1},
                                              {3, 1, 2, 1},
                                              {2, 0, 2, 2},
                                              {3, 100, 1, 5}}) {
    SCOPED_TRACE(PrintToString(dims));
    Tensor src(dims, kNHWC, 2), byImage({dims[0], dims[1], 1, 1}, kNHWC, 3),
        byPixel({1, dims[1], dims[2], dims[3]}, kNHWC, 4);
    for (OpenKernel *kernel : {&native, &binary}) {
      Tensor dst(dims, kNHWC);
      kernel->run({{kernel == &native ? "src" : "src0", src},
                   {kernel == &native ? "post0" : "src1", byImage},
                   {"post1", byPixel},
                   {"post2", scalar, Given::AtLoad},
                   {"dst", dst}});
      expectClose(dst, dst.map([&](const Index &at) {
        return src[at] * byImage[at] + byPixel[at] + scalar[at];
      }));
    }
  }
}

TEST(OpenKernels, RowsOfAnyLength) {
  OpenKernel norm("native_rms_normalization", "epsilon=0.5"),
      softmax("softmax", "axis=1"), reorder("reorder", "");
  for (auto [rows, length] :
       {std::pair(3, 20), {1, 1}, {0, 5}, {5, 0}, {600, 17}}) {
    Tensor src({1, length, 1, rows}, kNHWC, 1), dst = src.zeros();
    Tensor squares = Tensor({1, 1, 1, rows}, kNHWC).zeros(), powers = squares;
    forEachIndex(src.dims, [&](const Index &at) {
      squares[at] += src[at] * src[at] / static_cast<float>(src.dims[1]);
      powers[at] += std::exp(src[at]);
    });
    norm.run({{"src", src}, {"dst", dst}});
    expectClose(dst, src.map([&](const Index &at) {
      return src[at] / std::sqrt(squares[at] + 0.5);
    }));
    softmax.run({{"src", src}, {"dst", dst}});
    expectClose(dst, src.map([&](const Index &at) {
      return std::exp(src[at]) / powers[at];
    }));
    Tensor planes(src.dims, kNCHW);
    reorder.run({{"src", src}, {"dst", planes}});
    expectClose(planes, planes.map([&](const Index &at) { return src[at]; }));
  }
}

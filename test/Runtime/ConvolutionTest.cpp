//===- ConvolutionTest.cpp - Kernels that have weights --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Harness.h"

#include <algorithm>
#include <cmath>

using namespace nnopt::test;
using testing::HasSubstr;
using testing::Not;

namespace {
class Convolution : public LayoutTest {
protected:
  /// Checks a chain against `after`, which maps the convolution's result.
  /// Returns the implementation.
  std::string
  checkChain(const std::string &chain,
             const std::function<double(double, const Index &)> &after,
             Tensor *operand = nullptr) {
    SCOPED_TRACE(chain);
    Tensor dst = previous;
    std::vector<Operand> operands = {{"src", src},
                                     {"weights", weights, Given::AtLoad},
                                     {"bias", bias, Given::AtLoad},
                                     {"dst", dst}};
    if (operand)
      operands.push_back({"other", *operand});
    std::string implementation = run(
        "convolution", operands, Window().describe() + " post_ops=" + chain);
    expectClose(dst, dst.map([&](const Index &i) {
      return after(plain[i] + bias[{i[1]}], i);
    }));
    EXPECT_THAT(implementation, Not(HasSubstr("ref")));
    return implementation;
  }

  Tensor src = image({2, 3, 5, 6}, 1);
  Tensor weights{{16, 3, 3, 3}, "abcd", 2};
  Tensor bias{{16}, "a", 3};
  /// What the destination holds before a run.
  Tensor previous = image({2, 16, 5, 6}, 4);
  Tensor plain = convolve(src, weights, previous);
};

struct Geometry {
  Tensor weights;
  int64_t outputChannels;
  Window window;
};
} // namespace

INSTANTIATE_TEST_SUITE_P(, Convolution, LayoutTest::getLayouts(),
                         LayoutTest::getName);

/// Dense, grouped and depthwise filters for six input channels.
static std::vector<Geometry> getGeometries() {
  return {{{{5, 6, 3, 2}, "abcd", 5}, 5, {{2, 1}, {1, 2}, {0, 1}, {2, 1}}},
          {{{2, 4, 3, 3, 2}, "abcde", 6}, 8, {{1, 2}, {1, 1}, {1, 0}, {0, 1}}},
          {{{6, 1, 1, 3, 2}, "abcde", 7}, 6, {}}};
}

static double relu(double x) { return std::max(x, 0.0); }

static size_t countSteps(const std::string &implementation) {
  return 1 + std::count(implementation.begin(), implementation.end(), ' ');
}

TEST_P(Convolution, GroupsStridesDilationsAndPads) {
  for (auto &[filter, channels, window] : getGeometries()) {
    Tensor input = image({2, 6, 7, 8}, 1);
    Tensor dst = image(window.getResultDims(input, channels, {3, 2}));
    run("convolution",
        {{"src", input}, {"weights", filter, Given::AtLoad}, {"dst", dst}},
        window.describe());
    expectClose(dst, convolve(input, filter, dst, window));
  }
}

TEST_P(Convolution, EachEltwisePostOp) {
  const std::pair<const char *, double (*)(double)> cases[] = {
      {"abs:0:0", [](double x) { return std::abs(x); }},
      {"clip_v2:-0.5:1", [](double x) { return std::clamp(x, -0.5, 1.0); }},
      {"elu:0.7:0", [](double x) { return x > 0 ? x : 0.7 * std::expm1(x); }},
      {"gelu_erf:0:0",
       [](double x) { return x / 2 * (1 + std::erf(x / M_SQRT2)); }},
      {"gelu_tanh:0:0",
       [](double x) {
         return x / 2 *
                (1 + std::tanh(std::sqrt(M_2_PI) * (x + 0.044715 * x * x * x)));
       }},
      {"hardsigmoid:0.2:0.5",
       [](double x) { return std::clamp(0.2 * x + 0.5, 0.0, 1.0); }},
      {"hardswish:0.25:0.5",
       [](double x) { return x * std::clamp(x / 4 + 0.5, 0.0, 1.0); }},
      {"linear:2:-1", [](double x) { return 2 * x - 1; }},
      {"logistic:0:0", [](double x) { return 1 / (1 + std::exp(-x)); }},
      {"relu:0:0", relu},
      {"relu:0.1:0", [](double x) { return x > 0 ? x : 0.1 * x; }},
      {"linear:1:30,eltwise_sqrt:0:0",
       [](double x) { return std::sqrt(x + 30); }},
      {"tanh:0:0", [](double x) { return std::tanh(x); }}};
  for (const auto &entry : cases)
    checkChain(std::string("eltwise_") + entry.first,
               [&](double x, const Index &) { return entry.second(x); });
}

TEST_P(Convolution, EachBinaryPostOp) {
  const std::pair<const char *, std::function<double(double, double)>> cases[] =
      {{"binary_add", std::plus<>()},
       {"binary_sub", std::minus<>()},
       {"binary_mul", std::multiplies<>()},
       {"binary_div", std::divides<>()}};
  for (const Index &dims : {Index{1, 1, 1, 1}, Index{1, 16, 1, 1},
                            Index{2, 16, 1, 1}, previous.dims}) {
    Tensor other = image(dims, 8);
    other = other.map([&](const Index &i) { return other[i] + 2; });
    for (const auto &entry : cases)
      checkChain(
          std::string(entry.first) + ":other",
          [&](double x, const Index &i) { return entry.second(x, other[i]); },
          &other);
  }
}

TEST_P(Convolution, SumThenReluIsOnePrimitive) {
  std::string implementation =
      checkChain("sum,eltwise_relu:0:0", [&](double x, const Index &i) {
        return relu(x + previous[i]);
      });
  EXPECT_EQ(countSteps(implementation), 1U) << implementation;
}

TEST_P(Convolution, ReluThenSumIsSplitOnlyForGemm) {
  std::string implementation = checkChain(
      "eltwise_relu:0:0,sum,eltwise_tanh:0:0", [&](double x, const Index &i) {
        return std::tanh(relu(x) + previous[i]);
      });
  // NCHW runs on GEMM, unless the CPU has AVX-512.
  bool isGemm =
      src.order == kNCHW && implementation.find("brg") == std::string::npos;
  EXPECT_EQ(countSteps(implementation), isGemm ? 3U : 1U) << implementation;
}

TEST_P(Convolution, FullBinaryIsSplitOnlyInNCHW) {
  Tensor other = image(previous.dims, 8);
  std::string implementation = checkChain(
      "eltwise_relu:0:0,binary_sub:other",
      [&](double x, const Index &i) { return relu(x) - other[i]; }, &other);
  EXPECT_EQ(countSteps(implementation), src.order == kNCHW ? 2U : 1U)
      << implementation;
}

TEST_P(Convolution, SplitStepsKeepTheDestinationForALaterSum) {
  Tensor other = image(previous.dims, 8);
  checkChain(
      "binary_mul:other,eltwise_abs:0:0,sum",
      [&](double x, const Index &i) {
        return std::abs(x * other[i]) + previous[i];
      },
      &other);
}

TEST_P(Convolution, ChainLongerThanOneDNNAllows) {
  std::string chain;
  for (int i = 0; i < 40; ++i)
    chain += "eltwise_linear:1:1,";
  checkChain(chain + "sum",
             [&](double x, const Index &i) { return x + 40 + previous[i]; });
}

TEST_P(Convolution, ConstantsAreCopiedAtLoad) {
  Tensor dst = previous;
  Tensor expected =
      dst.map([&](const Index &i) { return plain[i] + bias[{i[1]}]; });
  LoadedKernel kernel("convolution",
                      {{"src", src},
                       {"weights", weights, Given::AtLoad},
                       {"bias", bias, Given::AtLoad},
                       {"dst", dst}},
                      Window().describe());
  std::fill(weights.data.begin(), weights.data.end(), NAN);
  std::fill(bias.data.begin(), bias.data.end(), NAN);
  kernel.run();
  expectClose(dst, expected);
  EXPECT_EQ(countSteps(kernel.getImplementation()), 1U);
}

TEST_P(Convolution, RunTimeWeightsAreReadOnEveryRun) {
  Tensor dst = previous;
  LoadedKernel kernel("convolution",
                      {{"src", src}, {"weights", weights}, {"dst", dst}},
                      Window().describe());
  for (int run = 0; run < 2; ++run) {
    std::reverse(weights.data.begin(), weights.data.end());
    kernel.run();
    expectClose(dst, convolve(src, weights, dst));
  }
}

TEST_P(Convolution, Deconvolution) {
  Window window{{2, 3}, {1, 1}, {1, 0}, {0, -1}};
  Tensor dst = image({2, 16, 10, 19});
  run("deconvolution",
      {{"src", src}, {"weights", weights, Given::AtLoad}, {"dst", dst}},
      window.describe());

  // It scatters where a convolution from `dst` to `src` would gather.
  Tensor expected = dst.zeros();
  forEachProduct(dst, Tensor({3, 16, 3, 3}, "abcd"), src, window,
                 [&](const Index &to, const Index &w, const Index &from) {
                   expected[to] +=
                       src[from] * weights[{w[1], w[0], w[2], w[3]}];
                 });
  expectClose(dst, expected);
}

TEST_P(Convolution, Gradients) {
  for (Geometry &geometry : getGeometries()) {
    Tensor &filter = geometry.weights;
    Tensor input = image({2, 6, 7, 8}, 1);
    Tensor diffDst = image(
        geometry.window.getResultDims(input, geometry.outputChannels, {3, 2}),
        2);
    Tensor diffBias({geometry.outputChannels}, "a");
    Tensor wantedSrc = input.zeros(), wantedFilter = filter.zeros(),
           wantedBias = diffBias.zeros();
    forEachProduct(
        input, filter, diffDst, geometry.window,
        [&](const Index &from, const Index &weight, const Index &to) {
          wantedSrc[from] += diffDst[to] * filter[weight];
          wantedFilter[weight] += diffDst[to] * input[from];
        });
    forEachIndex(diffDst.dims,
                 [&](const Index &i) { wantedBias[{i[1]}] += diffDst[i]; });

    for (Given given : {Given::AtLoad, Given::AtRun}) {
      Tensor diffSrc = input;
      run("convolution_backward_data",
          {{"diff_dst", diffDst},
           {"weights", filter, given},
           {"diff_src", diffSrc}},
          geometry.window.describe());
      expectClose(diffSrc, wantedSrc);
    }
    for (bool withBias : {false, true}) {
      Tensor diffFilter = filter;
      std::vector<Operand> operands = {
          {"src", input}, {"diff_dst", diffDst}, {"diff_weights", diffFilter}};
      if (withBias)
        operands.push_back({"diff_bias", diffBias});
      run("convolution_backward_weights", operands, geometry.window.describe());
      expectClose(diffFilter, wantedFilter);
    }
    expectClose(diffBias, wantedBias);
  }
}

TEST(Matmul, BroadcastsTransposesAndFuses) {
  for (Given given : {Given::AtLoad, Given::AtRun}) {
    for (const char *order : {"abc", "acb"}) {
      Tensor src({2, 5, 7}, order, 1), weights({1, 7, 9}, order, 2);
      Tensor bias({1, 1, 9}, "abc", 3), dst({2, 5, 9}, "abc", 4);
      Tensor expected = dst.map([&](const Index &i) {
        double sum = bias[i] + dst[i];
        for (int64_t k = 0; k < 7; ++k)
          sum += src[{i[0], i[1], k}] * weights[{0, k, i[2]}];
        return relu(sum);
      });
      run("matmul",
          {{"src", src},
           {"weights", weights, given},
           {"bias", bias, given},
           {"dst", dst}},
          "post_ops=sum,eltwise_relu:0:0");
      expectClose(dst, expected);
    }
  }
}

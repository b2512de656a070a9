//===- KernelsTest.cpp - Kernels that have no weights ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Harness.h"

#include <algorithm>
#include <cmath>

using namespace nnopt::test;

namespace {
class Kernels : public LayoutTest {
protected:
  Tensor src = image({2, 16, 5, 6}, 1);
  Tensor other = image(src.dims, 2);
  Tensor dst = image(src.dims, 3);
};
} // namespace

INSTANTIATE_TEST_SUITE_P(, Kernels, LayoutTest::getLayouts(),
                         LayoutTest::getName);

/// Returns the mean of `element` over each channel of a tensor.
static Tensor
averageChannels(const Index &dims,
                const std::function<double(const Index &)> &element) {
  return Tensor({dims[1]}, "a").map([&](const Index &channel) {
    double sum = 0;
    forEachIndex({dims[0], dims[2], dims[3]}, [&](const Index &i) {
      sum += element({i[0], channel[0], i[1], i[2]});
    });
    return sum / static_cast<double>(dims[0] * dims[2] * dims[3]);
  });
}

TEST_P(Kernels, Eltwise) {
  run("eltwise", {{"src", src}, {"post0", other}, {"dst", dst}},
      "algorithm=eltwise_linear alpha=2 beta=-1 "
      "post_ops=binary_mul:post0,eltwise_tanh:0:0");
  expectClose(dst, dst.map([&](const Index &i) {
    return std::tanh((2 * src[i] - 1) * other[i]);
  }));
}

TEST_P(Kernels, Binary) {
  Tensor channels = image({1, 16, 1, 1}, 4);
  run("binary",
      {{"src0", src}, {"src1", channels, Given::AtLoad}, {"dst", dst}},
      "algorithm=binary_sub post_ops=eltwise_abs:0:0");
  expectClose(dst, dst.map([&](const Index &i) {
    return std::abs(src[i] - channels[i]);
  }));
}

TEST_P(Kernels, ReluBackward) {
  src.data.front() = 0;
  run("relu_backward", {{"src", src}, {"diff_dst", other}, {"diff_src", dst}});
  expectClose(
      dst, dst.map([&](const Index &i) { return src[i] > 0 ? other[i] : 0; }));
}

TEST_P(Kernels, Reorder) {
  Tensor moved(src.dims, "dbac");
  run("reorder", {{"src", src}, {"dst", moved}});
  expectClose(moved, moved.map([&](const Index &i) { return src[i]; }));
}

TEST_P(Kernels, Concat) {
  Tensor joined = image({2, 32, 5, 6});
  run("concat",
      {{"src0", src}, {"src1", other, Given::AtLoad}, {"dst", joined}},
      "axis=1");
  expectClose(joined, joined.map([&](const Index &i) {
    return (i[1] < 16 ? src : other)[{i[0], i[1] % 16, i[2], i[3]}];
  }));
}

TEST_P(Kernels, Softmax) {
  run("softmax", {{"src", src}, {"dst", dst}}, "axis=1");
  expectClose(dst, dst.map([&](const Index &i) {
    double sum = 0;
    for (int64_t channel = 0; channel < 16; ++channel)
      sum += std::exp(src[{i[0], channel, i[2], i[3]}]);
    return std::exp(src[i]) / sum;
  }));
}

TEST_P(Kernels, Reduction) {
  Tensor mean =
      averageChannels(src.dims, [&](const Index &i) { return src[i]; });
  Tensor reduced = image({1, 16, 1, 1});
  run("reduction", {{"src", src}, {"dst", reduced}},
      "algorithm=reduction_mean");
  expectClose(reduced,
              reduced.map([&](const Index &i) { return mean[{i[1]}]; }));
  run("reduction", {{"src", src}, {"dst", reduced}}, "algorithm=reduction_sum");
  expectClose(reduced,
              reduced.map([&](const Index &i) { return 60 * mean[{i[1]}]; }));
}

TEST_P(Kernels, PoolingAndItsGradient) {
  Window window{{2, 1}, {1, 1}, {1, 0}, {1, 1}};
  for (std::string algorithm :
       {"max", "avg_include_padding", "avg_exclude_padding"}) {
    SCOPED_TRACE(algorithm);
    Tensor pooled = image(window.getResultDims(src, 16, {3, 2}));
    Tensor diffDst = image(pooled.dims, 4);
    Tensor wanted = pooled.zeros(), wantedDiff = src.zeros();
    forEachIndex(pooled.dims, [&](const Index &to) {
      std::vector<Index> sources;
      forEachIndex({3, 2}, [&](const Index &element) {
        if (Index from = to; window.moveToSource(from, element, src))
          sources.push_back(from);
      });
      if (algorithm == "max")
        sources = {*std::max_element(
            sources.begin(), sources.end(),
            [&](const Index &a, const Index &b) { return src[a] < src[b]; })};
      auto count = static_cast<float>(
          algorithm == "avg_include_padding" ? 6 : sources.size());
      for (const Index &from : sources) {
        wanted[to] += src[from] / count;
        wantedDiff[from] += diffDst[to] / count;
      }
    });

    std::string options =
        window.describe() + " kernel=3,2 algorithm=pooling_" + algorithm;
    run("pooling", {{"src", src}, {"dst", pooled}}, options);
    expectClose(pooled, wanted);
    std::vector<Operand> operands = {{"diff_dst", diffDst}, {"diff_src", dst}};
    if (algorithm == "max")
      operands.push_back({"src", src});
    run("pooling_backward", operands, options);
    expectClose(dst, wantedDiff);
  }
}

TEST_P(Kernels, BatchNormalizationAndItsGradients) {
  Tensor scale({16}, "a", 4), shift({16}, "a", 5), mean({16}, "a"),
      variance({16}, "a");
  run("batch_normalization",
      {{"src", src},
       {"scale", scale, Given::AtLoad},
       {"shift", shift},
       {"dst", dst},
       {"mean", mean},
       {"variance", variance}},
      "epsilon=0.25");
  expectClose(
      mean, averageChannels(src.dims, [&](const Index &i) { return src[i]; }));
  expectClose(variance, averageChannels(src.dims, [&](const Index &i) {
                return std::pow(src[i] - mean[{i[1]}], 2);
              }));
  auto deviation = [&](const Index &i) {
    return std::sqrt(variance[{i[1]}] + 0.25);
  };
  Tensor normal = src.map(
      [&](const Index &i) { return (src[i] - mean[{i[1]}]) / deviation(i); });
  expectClose(dst, dst.map([&](const Index &i) {
    return normal[i] * scale[{i[1]}] + shift[{i[1]}];
  }));

  Tensor diffScale({16}, "a"), diffShift({16}, "a");
  run("batch_normalization_backward",
      {{"src", src},
       {"diff_dst", other},
       {"scale", scale},
       {"mean", mean},
       {"variance", variance},
       {"diff_src", dst},
       {"diff_scale", diffScale},
       {"diff_shift", diffShift}},
      "epsilon=0.25");
  Tensor offset =
      averageChannels(src.dims, [&](const Index &i) { return other[i]; });
  Tensor slope = averageChannels(
      src.dims, [&](const Index &i) { return other[i] * normal[i]; });
  expectClose(diffShift,
              offset.map([&](const Index &i) { return 60 * offset[i]; }));
  expectClose(diffScale,
              slope.map([&](const Index &i) { return 60 * slope[i]; }));
  expectClose(dst, dst.map([&](const Index &i) {
    return scale[{i[1]}] / deviation(i) *
           (other[i] - offset[{i[1]}] - normal[i] * slope[{i[1]}]);
  }));
}

/// Visits what an LRN of size 5 reads around `centre`, along the given axes.
static void forEachNeighbour(const Index &centre, const Index &dims,
                             const Index &axes,
                             const std::function<void(const Index &)> &visit) {
  forEachIndex(Index(axes.size(), 5), [&](const Index &element) {
    Index index = centre;
    for (size_t i = 0; i < axes.size(); ++i) {
      int64_t &position = index[axes[i]];
      position += element[i] - 2;
      if (position < 0 || position >= dims[axes[i]])
        return;
    }
    visit(index);
  });
}

TEST_P(Kernels, LrnAndItsGradient) {
  for (bool across : {true, false}) {
    Index axes = across ? Index{1} : Index{2, 3};
    std::string options =
        std::string("size=5 alpha=2 beta=0.75 k=1.5 algorithm=") +
        (across ? "lrn_across_channels" : "lrn_within_channel");
    SCOPED_TRACE(options);
    double weight = 2 / std::pow(5, axes.size());
    Tensor base = src.map([&](const Index &i) {
      double sum = 0;
      forEachNeighbour(i, src.dims, axes,
                       [&](const Index &j) { sum += src[j] * src[j]; });
      return 1.5 + weight * sum;
    });
    Tensor wanted = src.map(
        [&](const Index &i) { return src[i] * std::pow(base[i], -0.75); });
    Tensor wantedDiff = src.map([&](const Index &i) {
      double sum = 0;
      forEachNeighbour(i, src.dims, axes, [&](const Index &j) {
        sum += other[j] * wanted[j] / base[j];
      });
      return other[i] * std::pow(base[i], -0.75) -
             2 * weight * 0.75 * src[i] * sum;
    });

    for (bool withWorkspace : {false, true}) {
      Tensor workspace({2 * static_cast<int64_t>(src.data.size())}, "a");
      std::vector<Operand> forward = {{"src", src}, {"dst", dst}};
      std::vector<Operand> backward = {
          {"src", src}, {"diff_dst", other}, {"diff_src", dst}};
      if (withWorkspace) {
        forward.push_back({"workspace", workspace});
        backward.push_back({"workspace", workspace});
      }
      run("lrn", forward, options);
      expectClose(dst, wanted);
      run("lrn_backward", backward, options);
      expectClose(dst, wantedDiff);
    }
  }
}

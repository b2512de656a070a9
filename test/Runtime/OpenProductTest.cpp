//===- OpenProductTest.cpp - Matmuls with constant weights ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "OpenKernel.h"

#include <cmath>

using namespace nnopt::test;
using testing::StartsWith;

/// Checks a product with a bias, a sum and a clip at several numbers of rows,
/// and returns the name of its implementation.
static std::string checkProduct(Tensor weights) {
  int64_t columns = weights.dims[0], depth = weights.dims[1];
  bool isTransposed = weights.order == "bacd";
  OpenKernel kernel("native_convolution",
                    Window{{1, 1}, {1, 1}, {0, 0}, {0, 0}}.describe() +
                        " post_ops=sum,eltwise_relu:0:0");
  Tensor bias({columns}, "a", 2);
  for (int64_t rows : {3, 1, 0, 2, 7, 13, 70}) {
    SCOPED_TRACE(testing::PrintToString(Index{rows, depth, columns}));
    Tensor src({1, depth, 1, rows}, kNHWC, 3),
        dst({1, columns, 1, rows}, kNHWC, 4), expected = dst;
    for (int64_t i = 0; i < rows * columns; ++i) {
      int64_t column = i % columns, step = isTransposed ? columns : 1;
      const float *lhs = &src.data[i / columns * depth];
      const float *rhs = &weights.data[isTransposed ? column : column * depth];
      double sum = bias.data[column] + dst.data[i];
      for (int64_t k = 0; k < depth; ++k)
        sum += lhs[k] * rhs[k * step];
      expected.data[i] = static_cast<float>(std::max(sum, 0.0));
    }
    kernel.run({{"src", src},
                {"weights", weights, Given::AtLoad},
                {"bias", bias, Given::AtLoad},
                {"dst", dst}});
    expectClose(dst, expected);
  }
  return nnoptRtGetImplementation(kernel.model.get(), 0);
}

/// Returns weights below 1/16 that are multiples of `2^-bits` of that.
static Tensor getWeights(int64_t columns, int64_t depth, const char *order,
                         int bits) {
  Tensor weights({columns, depth, 1, 1}, order, 1);
  for (float &weight : weights.data)
    weight = std::ldexp(std::round(std::ldexp(weight, bits)), -bits - 4);
  return weights;
}

/// The portable routines keep all weights in f32.
static void expectStorage(const std::string &implementation,
                          const std::string &kind) {
  bool isPortable = implementation.find(":generic") != std::string::npos;
  EXPECT_THAT(implementation,
              StartsWith(isPortable ? "direct:" : "direct_" + kind + ":"));
}

TEST(OpenProduct, FewRows) {
  for (auto [columns, depth] :
       {std::pair(200, 130), {64, 301}, {7, 40}, {329, 67}, {192, 401}})
    for (const char *order : {"abcd", "bacd"})
      EXPECT_THAT(checkProduct(getWeights(columns, depth, order, 20)),
                  StartsWith("direct:"));
}

TEST(OpenProduct, WeightsThatFitSixteenBits) {
  for (auto [columns, depth, order] :
       {std::tuple(130, 811, "abcd"), {192, 401, "bacd"}, {341, 200, "bacd"}}) {
    expectStorage(checkProduct(getWeights(columns, depth, order, 11)), "f16");
    Tensor weights = getWeights(columns, depth, order, 8);
    weights.data[5] = std::ldexp(1.0F, -40);
    expectStorage(checkProduct(weights), "bf16");
  }
}

TEST(OpenProduct, OneWeightThatDoesNotFitKeepsAllInF32) {
  Tensor weights = getWeights(257, 257, "abcd", 8);
  weights.data.back() = std::nextafter(0.5F, 1.0F);
  EXPECT_THAT(checkProduct(weights), StartsWith("direct:"));
}

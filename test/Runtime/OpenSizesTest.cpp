//===- OpenSizesTest.cpp - Sizes beyond all reason ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "OpenKernel.h"

#include <numeric>

using namespace nnopt::test;

TEST(OpenSizes, NoTypicalSizesFailTheLoad) {
  const std::string image = "=f32:$0x4x$1x$1:acdb ";
  const std::string window =
      "strides=1,1 dilations=1,1 pad_begin=$0,1 pad_end=1,$1 ";
  const std::string convolution = "convolution %weights=f32:4x4x3x3:abcd %src" +
                                  image + "%dst" + image + window;
  Tensor weights({4, 4, 3, 3}, kNCHW, 1);
  const std::string pooling = "native_pooling %src" + image + "%dst" + image +
                              window + "kernel=$1,$1 algorithm=pooling_max ";
  const std::string softmax =
      "softmax %src=f32:1x$0x$1:abc %dst=f32:1x$0x$1:abc axis=1 ";
  const std::string map =
      "native_map %weights=f32:1:a %src=f32:1x$1x1x1:acdb:$0 "
      "%dst=f32:1x$1x1x1:acdb post_ops=binary_add:weights ";
  std::string attention =
      "native_attention scale=1 scores=$0,$1,$1 key_depth=$0 value_depth=$0 ";
  for (std::string role : {"query", "key", "value", "dst"})
    attention += "%" + role + "=f32:$0:a " + role + "_at=0,$0,$1,1 ";
  for (const std::string &text : {convolution, "native_" + convolution,
                                  "native_" + convolution + "tile=2,2 ",
                                  pooling, softmax, map, attention}) {
    for (const char *typical :
         {"0,0", "-3,-1", "16,134217728", "1099511627776,1099511627776"}) {
      Model model = createModel();
      const void *constants[4] = {text.find("%weights") == std::string::npos
                                      ? nullptr
                                      : weights.data.data()};
      nnoptRtAddKernel(model.get(), (text + "typical=" + typical).c_str(),
                       constants);
      EXPECT_EQ(nnoptRtFinishLoad(model.get()), NNOptRtSuccess)
          << nnoptRtGetLastError();
    }
  }
}

// The offsets between these rows pass 32 bits, which oneDNN's assembler
// refuses.
TEST(OpenSizes, ACallerStaysUsableAfterAHugePrimitive) {
  Model huge = createModel();
  nnoptRtAddKernel(
      huge.get(),
      "softmax %src=f32:1x16x134217728:abc %dst=f32:1x16x134217728:abc axis=1",
      nullptr);
  nnoptRtFinishLoad(huge.get());

  OpenKernel kernel("softmax", "axis=1");
  for (int64_t length : {41, 43}) {
    Tensor src({1, length}, "ab", 1), dst = src;
    kernel.run({{"src", src}, {"dst", dst}});
    EXPECT_NEAR(std::accumulate(dst.data.begin(), dst.data.end(), 0.0), 1,
                1e-5);
  }
}

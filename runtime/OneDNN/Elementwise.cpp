//===- Elementwise.cpp - Kernels that map elements ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "OneDNN/Primitives.h"

using namespace nnopt::runtime;

void nnopt::runtime::buildEltwise(KernelBuilder &builder) {
  const Description &description = builder.description;
  builder.seeRowsAsPixels();
  builder.addStepWithPostOps(
      [&](const dnnl::primitive_attr &attributes) {
        return dnnl::eltwise_forward::primitive_desc(
            builder.engine, dnnl::prop_kind::forward_inference,
            builder.getAlgorithm(), builder.getDesc("src"),
            builder.getDesc("dst"), description.getFloat("alpha"),
            description.getFloat("beta"), attributes);
      },
      [&](const dnnl::primitive_desc &) {
        return Bindings{{DNNL_ARG_SRC, builder.bindInput("src")}};
      });
}

void nnopt::runtime::buildBinary(KernelBuilder &builder) {
  builder.seeRowsAsPixels();
  builder.addStepWithPostOps(
      [&](const dnnl::primitive_attr &attributes) {
        return dnnl::binary::primitive_desc(
            builder.engine, builder.getAlgorithm(), builder.getDesc("src0"),
            builder.getDesc("src1"), builder.getDesc("dst"), attributes);
      },
      [&](const dnnl::primitive_desc &) {
        return Bindings{{DNNL_ARG_SRC_0, builder.bindInput("src0")},
                        {DNNL_ARG_SRC_1, builder.bindInput("src1")}};
      });
}

void nnopt::runtime::buildReluBackward(KernelBuilder &builder) {
  constexpr auto kRelu = dnnl::algorithm::eltwise_relu;
  dnnl::memory::desc src = builder.getDesc("src");
  dnnl::eltwise_forward::primitive_desc forward(
      builder.engine, dnnl::prop_kind::forward_training, kRelu, src, src,
      /*alpha=*/0.0F, /*beta=*/0.0F, KernelBuilder::getAttributes());
  builder.addStep(dnnl::eltwise_backward::primitive_desc(
                      builder.engine, kRelu, builder.getDesc("diff_src"),
                      builder.getDesc("diff_dst"), src, /*alpha=*/0.0F,
                      /*beta=*/0.0F, forward, KernelBuilder::getAttributes()),
                  {{DNNL_ARG_SRC, builder.bindInput("src")},
                   {DNNL_ARG_DIFF_DST, builder.bindInput("diff_dst")},
                   {DNNL_ARG_DIFF_SRC, builder.bindOutput("diff_src")}});
}

//===- Pooling.cpp - Kernels that reduce ----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "OneDNN/Primitives.h"

using namespace nnopt::runtime;

static dnnl::memory::dims getKernel(const Description &description,
                                    const Window &window) {
  return description.getIntegers("kernel", window.strides.size(),
                                 /*minimum=*/1);
}

static dnnl::pooling_forward::primitive_desc
describePooling(const KernelBuilder &builder, dnnl::prop_kind kind,
                const std::string &src, const std::string &dst) {
  Window window(builder.description, src);
  return {builder.engine,
          kind,
          builder.getAlgorithm(),
          builder.getDesc(src),
          builder.getDesc(dst),
          window.strides,
          getKernel(builder.description, window),
          window.getGaps(),
          window.padBegin,
          window.padEnd,
          KernelBuilder::getAttributes()};
}

void nnopt::runtime::buildPooling(KernelBuilder &builder) {
  builder.addStep(describePooling(builder, dnnl::prop_kind::forward_inference,
                                  "src", "dst"),
                  {{DNNL_ARG_SRC, builder.bindInput("src")},
                   {DNNL_ARG_DST, builder.bindOutput("dst")}});
}

void nnopt::runtime::buildPoolingBackward(KernelBuilder &builder) {
  const Description &description = builder.description;
  dnnl::pooling_forward::primitive_desc forward = describePooling(
      builder, dnnl::prop_kind::forward_training, "diff_src", "diff_dst");
  Window window(description, "diff_src");
  dnnl::pooling_backward::primitive_desc backward(
      builder.engine, builder.getAlgorithm(), builder.getDesc("diff_src"),
      builder.getDesc("diff_dst"), window.strides,
      getKernel(description, window), window.getGaps(), window.padBegin,
      window.padEnd, forward, KernelBuilder::getAttributes());

  Bindings bindings = {{DNNL_ARG_DIFF_DST, builder.bindInput("diff_dst")},
                       {DNNL_ARG_DIFF_SRC, builder.bindOutput("diff_src")}};
  if (builder.getAlgorithm() == dnnl::algorithm::pooling_max) {
    // Only the forward primitive can say where each maximum was.
    Binding workspace = builder.bindTemporary(forward.workspace_desc());
    builder.addStep(
        forward, {{DNNL_ARG_SRC, builder.bindInput("src", forward.src_desc())},
                  {DNNL_ARG_DST, builder.bindTemporary(forward.dst_desc())},
                  {DNNL_ARG_WORKSPACE, workspace}});
    bindings.emplace_back(DNNL_ARG_WORKSPACE, workspace);
  }
  builder.addStep(backward, std::move(bindings));
}

void nnopt::runtime::buildReduction(KernelBuilder &builder) {
  // oneDNN refuses to reduce a single term, which an open size may come to.
  if (builder.getDesc("src").get_dims() == builder.getDesc("dst").get_dims())
    return buildReorder(builder);
  builder.addStep(dnnl::reduction::primitive_desc(
                      builder.engine, builder.getAlgorithm(),
                      builder.getDesc("src"), builder.getDesc("dst"), /*p=*/0,
                      /*eps=*/0, KernelBuilder::getAttributes()),
                  {{DNNL_ARG_SRC, builder.bindInput("src")},
                   {DNNL_ARG_DST, builder.bindOutput("dst")}});
}

//===- Convolution.cpp - Kernels that have weights ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "OneDNN/Primitives.h"

using namespace nnopt::runtime;
using dnnl::memory;

static memory::desc getOptionalDesc(const KernelBuilder &builder,
                                    const std::string &name) {
  return builder.description.hasTensor(name) ? builder.getDesc(name)
                                             : memory::desc();
}

static void addWeightedStep(KernelBuilder &builder,
                            const KernelBuilder::Describe &describe) {
  builder.addStepWithPostOps(
      describe, [&](const dnnl::primitive_desc &primitive) {
        Bindings bindings = {
            {DNNL_ARG_SRC, builder.bindInput("src")},
            {DNNL_ARG_WEIGHTS,
             builder.bindInput("weights", primitive.weights_desc(0))}};
        if (builder.description.hasTensor("bias"))
          bindings.emplace_back(DNNL_ARG_BIAS, builder.bindInput("bias"));
        return bindings;
      });
}

template <typename Primitive>
static void buildWindowed(KernelBuilder &builder, dnnl::algorithm algorithm) {
  Window window(builder.description, "src");
  addWeightedStep(builder, [&](const dnnl::primitive_attr &attributes) {
    return typename Primitive::primitive_desc(
        builder.engine, dnnl::prop_kind::forward_inference, algorithm,
        builder.getDesc("src"), builder.getAnyDesc("weights"),
        getOptionalDesc(builder, "bias"), builder.getDesc("dst"),
        window.strides, window.dilations, window.padBegin, window.padEnd,
        attributes);
  });
}

void nnopt::runtime::buildConvolution(KernelBuilder &builder) {
  buildWindowed<dnnl::convolution_forward>(builder,
                                           dnnl::algorithm::convolution_direct);
}

void nnopt::runtime::buildDeconvolution(KernelBuilder &builder) {
  buildWindowed<dnnl::deconvolution_forward>(
      builder, dnnl::algorithm::deconvolution_direct);
}

void nnopt::runtime::buildMatmul(KernelBuilder &builder) {
  // A matmul packs run-time weights itself, block by block, while they are hot.
  memory::desc weights = builder.isConstant("weights")
                             ? builder.getAnyDesc("weights")
                             : builder.getDesc("weights");
  addWeightedStep(builder, [&](const dnnl::primitive_attr &attributes) {
    return dnnl::matmul::primitive_desc(
        builder.engine, builder.getDesc("src"), weights,
        getOptionalDesc(builder, "bias"), builder.getDesc("dst"), attributes);
  });
}

/// Describes the convolution that a gradient belongs to.
static dnnl::convolution_forward::primitive_desc
describeForward(const KernelBuilder &builder, const Window &window,
                const memory::desc &src, const memory::desc &weights) {
  return {builder.engine,
          dnnl::prop_kind::forward_training,
          dnnl::algorithm::convolution_direct,
          src,
          weights,
          builder.getDesc("diff_dst"),
          window.strides,
          window.dilations,
          window.padBegin,
          window.padEnd,
          KernelBuilder::getAttributes()};
}

void nnopt::runtime::buildConvolutionBackwardData(KernelBuilder &builder) {
  Window window(builder.description, "diff_src");
  memory::desc diffSrc = builder.getDesc("diff_src");
  memory::desc weights = builder.getAnyDesc("weights");
  dnnl::convolution_backward_data::primitive_desc primitive(
      builder.engine, dnnl::algorithm::convolution_direct, diffSrc, weights,
      builder.getDesc("diff_dst"), window.strides, window.dilations,
      window.padBegin, window.padEnd,
      describeForward(builder, window, diffSrc, weights),
      KernelBuilder::getAttributes());
  builder.addStep(primitive,
                  {{DNNL_ARG_DIFF_DST, builder.bindInput("diff_dst")},
                   {DNNL_ARG_WEIGHTS,
                    builder.bindInput("weights", primitive.weights_desc())},
                   {DNNL_ARG_DIFF_SRC, builder.bindOutput("diff_src")}});
}

void nnopt::runtime::buildConvolutionBackwardWeights(KernelBuilder &builder) {
  Window window(builder.description, "src");
  memory::desc src = builder.getDesc("src");
  memory::desc diffWeights = builder.getAnyDesc("diff_weights");
  dnnl::convolution_backward_weights::primitive_desc primitive(
      builder.engine, dnnl::algorithm::convolution_direct, src, diffWeights,
      getOptionalDesc(builder, "diff_bias"), builder.getDesc("diff_dst"),
      window.strides, window.dilations, window.padBegin, window.padEnd,
      describeForward(builder, window, src, diffWeights),
      KernelBuilder::getAttributes());
  Bindings bindings = {
      {DNNL_ARG_SRC, builder.bindInput("src")},
      {DNNL_ARG_DIFF_DST, builder.bindInput("diff_dst")},
      {DNNL_ARG_DIFF_WEIGHTS,
       builder.bindOutput("diff_weights", primitive.diff_weights_desc())}};
  if (builder.description.hasTensor("diff_bias"))
    bindings.emplace_back(DNNL_ARG_DIFF_BIAS, builder.bindOutput("diff_bias"));
  builder.addStep(primitive, std::move(bindings));
}

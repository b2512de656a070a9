//===- Convolution.cpp - Kernels that have weights ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "OneDNN/Primitives.h"

#include <algorithm>

using namespace nnopt::runtime;
using dnnl::memory;

static memory::desc getOptionalDesc(const KernelBuilder &builder,
                                    const std::string &name) {
  return builder.description.hasTensor(name) ? builder.getDesc(name)
                                             : memory::desc();
}

/// Leaves the layout to the primitive, and has the weights rounded to the type
/// of the source.
static memory::desc getAnyWeightsDesc(const KernelBuilder &builder) {
  return {builder.getDesc("weights").get_dims(),
          builder.getDesc("src").get_data_type(), memory::format_tag::any};
}

/// Describes a primitive that has these weights and attributes.
using DescribeWeighted = std::function<dnnl::primitive_desc(
    const memory::desc &, const dnnl::primitive_attr &)>;

/// Keeps the weights as they were packed for other sizes, if the implementation
/// that oneDNN prefers now takes them so.
static dnnl::primitive_desc
describeForPacked(const KernelBuilder &builder, const memory::desc &weights,
                  const DescribeWeighted &describe,
                  const dnnl::primitive_attr &attributes) {
  dnnl::primitive_desc best = describe(weights, attributes);
  std::vector<memory::desc> forms = builder.getPackedDescs("weights");
  if (std::count(forms.begin(), forms.end(), best.weights_desc(0)))
    return best;
  for (const memory::desc &form : forms) {
    try {
      if (form.get_data_type() != weights.get_data_type())
        continue;
      dnnl::primitive_desc kept = describe(form, attributes);
      if (std::string_view(kept.impl_info_str()) == best.impl_info_str())
        return kept;
    } catch (const dnnl::error &error) {
      if (error.status != dnnl_unimplemented)
        throw;
    }
  }
  return best;
}

static void addWeightedStep(KernelBuilder &builder, const memory::desc &weights,
                            const DescribeWeighted &describe) {
  builder.addStepWithPostOps(
      [&](const dnnl::primitive_attr &attributes) {
        return describeForPacked(builder, weights, describe, attributes);
      },
      [&](const dnnl::primitive_desc &primitive) {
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
  addWeightedStep(
      builder, getAnyWeightsDesc(builder),
      [&](const memory::desc &weights, const dnnl::primitive_attr &attributes) {
        return typename Primitive::primitive_desc(
            builder.engine, dnnl::prop_kind::forward_inference, algorithm,
            builder.getDesc("src"), weights, getOptionalDesc(builder, "bias"),
            builder.getDesc("dst"), window.strides, window.getGaps(),
            window.padBegin, window.padEnd, attributes);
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
  memory::desc given = builder.isConstant("weights")
                           ? getAnyWeightsDesc(builder)
                           : builder.getDesc("weights");
  addWeightedStep(
      builder, given,
      [&](const memory::desc &weights, const dnnl::primitive_attr &attributes) {
        return dnnl::matmul::primitive_desc(builder.engine,
                                            builder.getDesc("src"), weights,
                                            getOptionalDesc(builder, "bias"),
                                            builder.getDesc("dst"), attributes);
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
          window.getGaps(),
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
      builder.getDesc("diff_dst"), window.strides, window.getGaps(),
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
      window.strides, window.getGaps(), window.padBegin, window.padEnd,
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

//===- Normalization.cpp - Kernels that normalise -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "OneDNN/Primitives.h"

#include <stdexcept>

using namespace nnopt::runtime;
using dnnl::memory;

void nnopt::runtime::buildSoftmax(KernelBuilder &builder) {
  builder.addStep(dnnl::softmax_forward::primitive_desc(
                      builder.engine, dnnl::prop_kind::forward_inference,
                      dnnl::algorithm::softmax_accurate, builder.getDesc("src"),
                      builder.getDesc("dst"),
                      builder.description.getNatural("axis"),
                      KernelBuilder::getAttributes()),
                  {{DNNL_ARG_SRC, builder.bindInput("src")},
                   {DNNL_ARG_DST, builder.bindOutput("dst")}});
}

void nnopt::runtime::buildLayerNormalization(KernelBuilder &builder) {
  using Flags = dnnl::normalization_flags;
  const Description &description = builder.description;
  Flags flags = description.hasOption("rms") ? Flags::rms_norm : Flags::none;
  Bindings bindings = {{DNNL_ARG_SRC, builder.bindInput("src")},
                       {DNNL_ARG_DST, builder.bindOutput("dst")}};
  // oneDNN takes both vectors to be f32 and as long as a row, without looking.
  memory::desc vector({description.getTensor("src").dims.back()},
                      memory::data_type::f32, memory::format_tag::a);
  if (description.hasTensor("scale")) {
    flags |= Flags::use_scale;
    bindings.emplace_back(DNNL_ARG_SCALE, builder.bindInput("scale", vector));
  }
  if (description.hasTensor("shift")) {
    flags |= Flags::use_shift;
    bindings.emplace_back(DNNL_ARG_SHIFT, builder.bindInput("shift", vector));
  }
  builder.addStep(dnnl::layer_normalization_forward::primitive_desc(
                      builder.engine, dnnl::prop_kind::forward_inference,
                      builder.getDesc("src"), builder.getDesc("dst"),
                      description.getFloat("epsilon"), flags,
                      KernelBuilder::getAttributes()),
                  std::move(bindings));
}

//===----------------------------------------------------------------------===//
// Batch normalisation
//===----------------------------------------------------------------------===//

static dnnl::normalization_flags getBatchNormFlags() {
  return dnnl::normalization_flags::use_scale |
         dnnl::normalization_flags::use_shift;
}

static dnnl::batch_normalization_forward::primitive_desc
describeBatchNorm(const KernelBuilder &builder, const std::string &dst) {
  return {builder.engine,
          dnnl::prop_kind::forward_training,
          builder.getDesc("src"),
          builder.getDesc(dst),
          builder.description.getFloat("epsilon"),
          getBatchNormFlags(),
          KernelBuilder::getAttributes()};
}

void nnopt::runtime::buildBatchNormalization(KernelBuilder &builder) {
  auto primitive = describeBatchNorm(builder, "dst");
  // oneDNN takes every vector to be f32 and of this length, without looking.
  memory::desc vector = primitive.mean_desc();
  builder.addStep(
      primitive, {{DNNL_ARG_SRC, builder.bindInput("src")},
                  {DNNL_ARG_SCALE, builder.bindInput("scale", vector)},
                  {DNNL_ARG_SHIFT, builder.bindInput("shift", vector)},
                  {DNNL_ARG_DST, builder.bindOutput("dst")},
                  {DNNL_ARG_MEAN, builder.bindOutput("mean", vector)},
                  {DNNL_ARG_VARIANCE, builder.bindOutput("variance", vector)}});
}

void nnopt::runtime::buildBatchNormalizationBackward(KernelBuilder &builder) {
  dnnl::batch_normalization_backward::primitive_desc primitive(
      builder.engine, dnnl::prop_kind::backward, builder.getDesc("diff_src"),
      builder.getDesc("diff_dst"), builder.getDesc("src"),
      builder.description.getFloat("epsilon"), getBatchNormFlags(),
      describeBatchNorm(builder, "diff_dst"), KernelBuilder::getAttributes());
  memory::desc vector = primitive.mean_desc();
  builder.addStep(
      primitive,
      {{DNNL_ARG_SRC, builder.bindInput("src")},
       {DNNL_ARG_DIFF_DST, builder.bindInput("diff_dst")},
       {DNNL_ARG_SCALE, builder.bindInput("scale", vector)},
       {DNNL_ARG_MEAN, builder.bindInput("mean", vector)},
       {DNNL_ARG_VARIANCE, builder.bindInput("variance", vector)},
       {DNNL_ARG_DIFF_SRC, builder.bindOutput("diff_src")},
       {DNNL_ARG_DIFF_SCALE, builder.bindOutput("diff_scale", vector)},
       {DNNL_ARG_DIFF_SHIFT, builder.bindOutput("diff_shift", vector)}});
}

//===----------------------------------------------------------------------===//
// Local response normalisation
//===----------------------------------------------------------------------===//

static dnnl::lrn_forward::primitive_desc
describeLrn(const KernelBuilder &builder, dnnl::prop_kind kind,
            const std::string &dst) {
  const Description &description = builder.description;
  int size = description.getNatural("size");
  // oneDNN would accept an even size, and leave out one element.
  if (size % 2 == 0)
    throw std::invalid_argument("the size of an LRN must be odd");
  return {builder.engine,
          kind,
          builder.getAlgorithm(),
          builder.getDesc("src"),
          builder.getDesc(dst),
          size,
          description.getFloat("alpha"),
          description.getFloat("beta"),
          description.getFloat("k"),
          KernelBuilder::getAttributes()};
}

void nnopt::runtime::buildLrn(KernelBuilder &builder) {
  bool isTraining = builder.description.hasTensor("workspace");
  auto primitive = describeLrn(builder,
                               isTraining ? dnnl::prop_kind::forward_training
                                          : dnnl::prop_kind::forward_inference,
                               "dst");
  Bindings bindings = {{DNNL_ARG_SRC, builder.bindInput("src")},
                       {DNNL_ARG_DST, builder.bindOutput("dst")}};
  if (memory::desc workspace = primitive.workspace_desc(); !workspace.is_zero())
    bindings.emplace_back(DNNL_ARG_WORKSPACE,
                          builder.bindOpaque("workspace", workspace));
  builder.addStep(primitive, std::move(bindings));
}

/// Binds the caller's workspace, or else runs `forward` to make one.
static Binding
bindLrnWorkspace(KernelBuilder &builder,
                 const dnnl::lrn_forward::primitive_desc &forward) {
  if (builder.description.hasTensor("workspace"))
    return builder.bindOpaque("workspace", forward.workspace_desc());
  Binding workspace = builder.bindTemporary(forward.workspace_desc());
  builder.addStep(forward,
                  {{DNNL_ARG_SRC, builder.bindInput("src")},
                   {DNNL_ARG_DST, builder.bindTemporary(forward.dst_desc())},
                   {DNNL_ARG_WORKSPACE, workspace}});
  return workspace;
}

void nnopt::runtime::buildLrnBackward(KernelBuilder &builder) {
  auto forward = describeLrn(builder, dnnl::prop_kind::forward_training, "src");
  dnnl::lrn_backward::primitive_desc backward(
      builder.engine, forward.get_algorithm(), builder.getDesc("diff_src"),
      builder.getDesc("diff_dst"), builder.getDesc("src"),
      forward.get_local_size(), forward.get_alpha(), forward.get_beta(),
      forward.get_k(), forward, KernelBuilder::getAttributes());
  Bindings bindings = {{DNNL_ARG_SRC, builder.bindInput("src")},
                       {DNNL_ARG_DIFF_DST, builder.bindInput("diff_dst")},
                       {DNNL_ARG_DIFF_SRC, builder.bindOutput("diff_src")}};
  // The backward primitive may want none even though the forward one writes
  // one.
  if (!backward.workspace_desc().is_zero())
    bindings.emplace_back(DNNL_ARG_WORKSPACE,
                          bindLrnWorkspace(builder, forward));
  builder.addStep(backward, std::move(bindings));
}

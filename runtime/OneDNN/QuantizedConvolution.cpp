//===- QuantizedConvolution.cpp - Products of bytes -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// Without VNNI, oneDNN clamps the sum of each two neighbouring products to 16
// bits. That cannot happen if no activation passes 128. So on such a CPU the
// input is cut into two halves, and the results for both are added.

#include "Core/Requantization.h"
#include "Core/Window.h"
#include "OneDNN/Primitives.h"
#include "OneDNN/Translation.h"

using namespace nnopt::runtime;
using dnnl::algorithm;
using dnnl::memory;

static bool hasExactByteProducts() {
  switch (dnnl::get_effective_cpu_isa()) {
  case dnnl::cpu_isa::sse41:
  case dnnl::cpu_isa::avx:
  case dnnl::cpu_isa::avx2:
  case dnnl::cpu_isa::avx512_core:
    return false;
  default:
    return true;
  }
}

static memory::desc withType(const memory::desc &desc, memory::data_type type) {
  return {desc.get_dims(), type, desc.get_strides()};
}

namespace {
/// Post-ops, with the tensors that they read.
struct BoundPostOps {
  void addBinary(algorithm kind, const Binding &operand) {
    bindings.emplace_back(
        DNNL_ARG_ATTR_MULTIPLE_POST_OP(steps.len()) | DNNL_ARG_SRC_1, operand);
    steps.append_binary(kind, operand.desc);
  }
  void addLinear(float factor, float shift) {
    steps.append_eltwise(algorithm::eltwise_linear, factor, shift);
  }
  /// Rounds to the integers from `low` to `high`.
  void addRounding(int32_t low, int32_t high) {
    steps.append_eltwise(algorithm::eltwise_clip_v2, static_cast<float>(low),
                         static_cast<float>(high));
    steps.append_eltwise(algorithm::eltwise_round, 0, 0);
  }

  dnnl::post_ops steps;
  Bindings bindings;
};
} // namespace

static void addRequantization(KernelBuilder &builder, BoundPostOps &postOps) {
  Requantization steps(builder.description);
  // The value is in units of this.
  float unit = 1;
  if (steps.product) {
    unit = steps.product->scale;
    postOps.addLinear(1 / unit, 0);
    postOps.addRounding(-steps.product->zeroPoint,
                        UINT8_MAX - steps.product->zeroPoint);
  }
  if (steps.addend) {
    postOps.addLinear(unit / steps.addend->scale,
                      static_cast<float>(-steps.addend->zeroPoint));
    postOps.addBinary(algorithm::binary_add, builder.bindInput("addend"));
    unit = steps.addend->scale;
  }
  // The store rounds and saturates, but an odd zero point would send the halves
  // to the wrong side.
  auto zeroPoint = static_cast<float>(steps.dst.zeroPoint);
  if (steps.dst.zeroPoint % 2 == 0) {
    postOps.addLinear(unit / steps.dst.scale, zeroPoint);
  } else {
    postOps.addLinear(unit / steps.dst.scale, 0);
    postOps.steps.append_eltwise(algorithm::eltwise_round, 0, 0);
    postOps.addLinear(1, zeroPoint);
  }
  if (steps.min > 0 || steps.max < UINT8_MAX)
    postOps.steps.append_eltwise(algorithm::eltwise_clip_v2,
                                 static_cast<float>(steps.min),
                                 static_cast<float>(steps.max));
}

/// The zero point and the bias count only for the `last` part of the input.
static void addByteConvolution(KernelBuilder &builder, const Binding &src,
                               const Binding &dst, BoundPostOps postOps,
                               bool isLast) {
  Bindings bindings = std::move(postOps.bindings);
  dnnl::primitive_attr attributes = KernelBuilder::getAttributes();
  attributes.set_post_ops(postOps.steps);
  memory::desc weights = builder.getAnyDesc("weights"), bias;
  attributes.set_scales_mask(DNNL_ARG_SRC, 0);
  attributes.set_scales_mask(
      DNNL_ARG_WEIGHTS, weights.get_ndims() > src.desc.get_ndims() ? 3 : 1);
  bindings.emplace_back(DNNL_ARG_ATTR_SCALES | DNNL_ARG_SRC,
                        builder.bindInput("src_scale"));
  bindings.emplace_back(DNNL_ARG_ATTR_SCALES | DNNL_ARG_WEIGHTS,
                        builder.bindInput("weights_scale"));
  if (isLast) {
    attributes.set_zero_points_mask(DNNL_ARG_SRC, 0);
    bindings.emplace_back(
        DNNL_ARG_ATTR_ZERO_POINTS | DNNL_ARG_SRC,
        builder.bindInput("src_zero_point",
                          withType(builder.getDesc("src_zero_point"),
                                   memory::data_type::s32)));
  }
  if (isLast && builder.description.hasTensor("bias")) {
    bias = builder.getDesc("bias");
    bindings.emplace_back(DNNL_ARG_BIAS, builder.bindInput("bias"));
  }

  Window window(builder.description, "src");
  dnnl::convolution_forward::primitive_desc primitive(
      builder.engine, dnnl::prop_kind::forward_inference,
      algorithm::convolution_direct, src.desc, weights, bias, dst.desc,
      window.strides, window.getGaps(), window.padBegin, window.padEnd,
      attributes);
  bindings.insert(bindings.end(),
                  {{DNNL_ARG_SRC, src},
                   {DNNL_ARG_WEIGHTS,
                    builder.bindInput("weights", primitive.weights_desc())},
                   {DNNL_ARG_DST, dst}});
  builder.addStep(primitive, std::move(bindings));
}

/// Convolves the first half of `src`, and returns the other.
static Binding convolveHalf(KernelBuilder &builder, const Binding &src,
                            const Binding &sums) {
  Binding half = builder.bindTemporary(src.desc);
  Binding rest = builder.bindTemporary(src.desc);
  builder.addStep(dnnl::eltwise_forward::primitive_desc(
                      builder.engine, dnnl::prop_kind::forward_inference,
                      algorithm::eltwise_linear, src.desc, src.desc,
                      /*alpha=*/0.5F, /*beta=*/0,
                      KernelBuilder::getAttributes()),
                  {{DNNL_ARG_SRC, src}, {DNNL_ARG_DST, half}});
  builder.addStep(
      dnnl::binary::primitive_desc(builder.engine, algorithm::binary_sub,
                                   src.desc, src.desc, src.desc,
                                   KernelBuilder::getAttributes()),
      {{DNNL_ARG_SRC_0, src}, {DNNL_ARG_SRC_1, half}, {DNNL_ARG_DST, rest}});
  addByteConvolution(builder, half, sums, {}, /*isLast=*/false);
  return rest;
}

void nnopt::runtime::buildQuantizedConvolution(KernelBuilder &builder) {
  const Description &description = builder.description;
  ElementType type = description.getTensor("dst").type;
  if (description.hasTensor("weights_zero_point") || type == ElementType::I32)
    throw std::invalid_argument(
        "oneDNN takes no zero point for weights, and gives no exact sums");
  const Dims &dims = description.getTensor("dst").dims;
  if (dims.size() < 2 ||
      description.getTensor("weights_scale").getElements() != dims[1])
    throw std::invalid_argument("expected a scale for each channel");
  // oneDNN cannot repack weights to which it has added their sums.
  if (description.getSizeCount() > 0)
    builder.bindInput("weights");

  Binding src = builder.bindInput("src");
  BoundPostOps postOps;
  if (!hasExactByteProducts()) {
    Binding sums = builder.bindTemporary(
        withType(builder.getDesc("dst"), memory::data_type::f32));
    src = convolveHalf(builder, src, sums);
    postOps.addBinary(algorithm::binary_add, sums);
  }
  for (const PostOp &step : description.getChain("post_ops")) {
    if (step.kind == PostOp::Kind::Eltwise)
      postOps.steps.append_eltwise(findAlgorithm(step.algorithm), step.alpha,
                                   step.beta);
    else
      postOps.addBinary(findAlgorithm(step.algorithm),
                        builder.bindInput(step.operand));
  }
  if (type == ElementType::I8)
    addRequantization(builder, postOps);
  addByteConvolution(builder, src, builder.bindOutput("dst"),
                     std::move(postOps), /*isLast=*/true);
}

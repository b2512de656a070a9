//===- Empty.cpp - Kernels whose input has no elements --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "OneDNN/Primitives.h"

#include "Core/Errors.h"

#include <algorithm>
#include <limits>

using namespace nnopt::runtime;
using dnnl::memory;

/// Returns what a kernel makes of no terms, before its bias and post-ops.
static float getEmptyResult(const KernelBuilder &builder) {
  using Limits = std::numeric_limits<float>;
  const Description &description = builder.description;
  std::string_view name = description.getSchema().name;
  if (name == "batch_normalization")
    return Limits::quiet_NaN();
  if (name != "pooling" && name != "reduction")
    return 0;
  switch (builder.getAlgorithm()) {
  case dnnl::algorithm::reduction_sum:
    return 0;
  case dnnl::algorithm::pooling_max:
    return -Limits::infinity();
  case dnnl::algorithm::pooling_avg_include_padding: {
    const Dims &kernel = description.getIntegers("kernel", /*minimum=*/0);
    return std::count(kernel.begin(), kernel.end(), 0) ? Limits::quiet_NaN()
                                                       : 0;
  }
  default:
    return Limits::quiet_NaN();
  }
}

static void addBias(KernelBuilder &builder, const Binding &value) {
  Binding bias = builder.bindInput("bias");
  // A convolution's bias has only the dimension of the channels.
  if (int rank = value.desc.get_ndims(); bias.desc.get_ndims() < rank) {
    memory::dims dims(rank, 1);
    dims[1] = bias.desc.get_dims().front();
    bias.desc = bias.desc.reshape(dims);
    if (bias.constant)
      bias.constant = {bias.desc, builder.engine,
                       bias.constant.get_data_handle()};
  }
  builder.addStep(
      dnnl::binary::primitive_desc(builder.engine, dnnl::algorithm::binary_add,
                                   value.desc, bias.desc, value.desc,
                                   KernelBuilder::getAttributes()),
      {{DNNL_ARG_SRC_0, value}, {DNNL_ARG_SRC_1, bias}, {DNNL_ARG_DST, value}});
}

void nnopt::runtime::buildFromNothing(KernelBuilder &builder) {
  const Description &description = builder.description;
  for (const Description::Tensor &tensor : description.getTensors()) {
    if (!tensor.isWritten || tensor.getElements() == 0)
      continue;
    if (tensor.role == "diff_bias" &&
        description.getTensor("diff_dst").getElements() > 0)
      throw Failure(NNOptRtUnsupported,
                    "no kernel sums the gradient of an empty image's padding");
    Binding value = builder.bindFilled(builder.getDesc(tensor.role),
                                       getEmptyResult(builder));
    if (tensor.role != "dst") {
      builder.addReorder(value, builder.bindOutput(tensor.role));
      continue;
    }
    if (description.hasTensor("bias"))
      addBias(builder, value);
    builder.addPostOpsAlone(value);
  }
}

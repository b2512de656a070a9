//===- Translation.cpp - From the runtime's terms to oneDNN's and back ----===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "OneDNN/Translation.h"

#include "Core/Errors.h"

#include "oneapi/dnnl/dnnl_debug.h"

using namespace nnopt::runtime;
using dnnl::memory;

dnnl::algorithm nnopt::runtime::findAlgorithm(const std::string &name) {
  // oneDNN knows the names. These are the ranges of its numbers for them.
  static constexpr std::pair<dnnl_alg_kind_t, dnnl_alg_kind_t> kRanges[] = {
      {dnnl_eltwise_relu, dnnl_eltwise_hardswish},
      {dnnl_binary_add, dnnl_binary_sub},
      {dnnl_pooling_max, dnnl_pooling_max},
      {dnnl_pooling_avg_include_padding, dnnl_pooling_avg_include_padding},
      {dnnl_pooling_avg_exclude_padding, dnnl_pooling_avg_exclude_padding},
      {dnnl_reduction_sum, dnnl_reduction_sum},
      {dnnl_reduction_mean, dnnl_reduction_mean},
      {dnnl_lrn_across_channels, dnnl_lrn_across_channels},
      {dnnl_lrn_within_channel, dnnl_lrn_within_channel}};
  for (auto [first, last] : kRanges)
    for (int kind = first; kind <= last; ++kind)
      if (name == dnnl_alg_kind2str(static_cast<dnnl_alg_kind_t>(kind)))
        return static_cast<dnnl::algorithm>(kind);
  throw std::invalid_argument("unknown algorithm '" + name + "'");
}

/// An order is spelt as oneDNN's tag for it is.
static memory::format_tag findTag(const std::string &order) {
  for (int tag = dnnl_a; tag < dnnl_format_tag_last; ++tag)
    if (order == dnnl_fmt_tag2str(static_cast<dnnl_format_tag_t>(tag)))
      return static_cast<memory::format_tag>(tag);
  throw Failure(NNOptRtUnsupported, "oneDNN has no order '" + order + "'");
}

static memory::data_type getDataType(const Description::Tensor &tensor) {
  switch (tensor.type) {
  case ElementType::F32:
    return memory::data_type::f32;
  case ElementType::F16:
    return memory::data_type::f16;
  case ElementType::BF16:
    return memory::data_type::bf16;
  case ElementType::I8:
    return tensor.role == "weights" ? memory::data_type::s8
                                    : memory::data_type::u8;
  case ElementType::I32:
    return memory::data_type::s32;
  }
  return memory::data_type::undef;
}

memory::desc nnopt::runtime::getGivenDesc(const Description::Tensor &tensor) {
  if (tensor.block)
    return {tensor.dims, getDataType(tensor), findTag(tensor.order)};
  return {tensor.dims, getDataType(tensor), tensor.strides};
}

memory::desc
nnopt::runtime::getOrdinaryDesc(const Description::Tensor &tensor) {
  return {tensor.dims, memory::data_type::f32, tensor.strides};
}

static NNOptRtStatus convertStatus(dnnl_status_t status) {
  switch (status) {
  case dnnl_invalid_arguments:
    return NNOptRtInvalidArgument;
  case dnnl_unimplemented:
    return NNOptRtUnsupported;
  case dnnl_out_of_memory:
    return NNOptRtOutOfMemory;
  default:
    return NNOptRtInternalError;
  }
}

void nnopt::runtime::throwAsFailure(const dnnl::error &error) {
  throw Failure(convertStatus(error.status), error.what());
}

//===- Recurrent.cpp - Recurrent layers -----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "OneDNN/Primitives.h"

using namespace nnopt::runtime;
using dnnl::memory;

static dnnl::rnn_primitive_desc_base describeRnn(const KernelBuilder &builder) {
  const Description &description = builder.description;
  auto get = [&](const char *role) {
    return description.hasTensor(role) ? builder.getDesc(role) : memory::desc();
  };
  const Dims &dims = description.getTensor("weights_iter").dims;
  auto direction = dims.size() > 1 && dims[1] == 2
                       ? dnnl::rnn_direction::bidirectional_concat
                   : description.hasOption("reverse")
                       ? dnnl::rnn_direction::unidirectional_right2left
                       : dnnl::rnn_direction::unidirectional_left2right;
  auto kind = dnnl::prop_kind::forward_inference;
  memory::desc layer = builder.getAnyDesc("weights_layer"),
               iter = builder.getAnyDesc("weights_iter");
  dnnl::primitive_attr attributes = KernelBuilder::getAttributes();

  const std::string &algorithm = description.getAlgorithm();
  if (algorithm == "vanilla_lstm")
    return dnnl::lstm_forward::primitive_desc(
        builder.engine, kind, direction, get("src"), get("src_iter"),
        get("src_iter_c"), layer, iter, get("weights_peephole"), get("bias"),
        get("dst"), get("dst_iter"), get("dst_iter_c"), attributes);
  if (algorithm == "vanilla_gru")
    return dnnl::gru_forward::primitive_desc(
        builder.engine, kind, direction, get("src"), get("src_iter"), layer,
        iter, get("bias"), get("dst"), get("dst_iter"), attributes);
  if (algorithm == "lbr_gru")
    return dnnl::lbr_gru_forward::primitive_desc(
        builder.engine, kind, direction, get("src"), get("src_iter"), layer,
        iter, get("bias"), get("dst"), get("dst_iter"), attributes);
  const std::vector<PostOp> &steps = description.getChain("activation_ops");
  if (algorithm != "vanilla_rnn" || steps.size() != 1)
    throw std::invalid_argument(
        "expected an LSTM, a GRU, or an RNN with one activation");
  return dnnl::vanilla_rnn_forward::primitive_desc(
      builder.engine, kind, findAlgorithm(steps[0].algorithm), direction,
      get("src"), get("src_iter"), layer, iter, get("bias"), get("dst"),
      get("dst_iter"), steps[0].alpha, attributes);
}

void nnopt::runtime::buildRnn(KernelBuilder &builder) {
  dnnl::rnn_primitive_desc_base primitive = describeRnn(builder);
  Bindings bindings;
  auto bindWeights = [&](int number, const char *role, const memory::desc &as) {
    // Another size may want another layout, and oneDNN cannot always convert
    // back from its own. So the first form of a constant is the plain one.
    if (builder.isConstant(role) && builder.description.getSizeCount() > 0)
      builder.bindInput(role);
    bindings.emplace_back(number, builder.bindInput(role, as));
  };
  bindWeights(DNNL_ARG_WEIGHTS_LAYER, "weights_layer",
              primitive.weights_layer_desc());
  bindWeights(DNNL_ARG_WEIGHTS_ITER, "weights_iter",
              primitive.weights_iter_desc());

  static constexpr std::pair<int, const char *> kPlainRoles[] = {
      {DNNL_ARG_SRC_LAYER, "src"},
      {DNNL_ARG_SRC_ITER, "src_iter"},
      {DNNL_ARG_SRC_ITER_C, "src_iter_c"},
      {DNNL_ARG_WEIGHTS_PEEPHOLE, "weights_peephole"},
      {DNNL_ARG_DST_LAYER, "dst"},
      {DNNL_ARG_DST_ITER, "dst_iter"},
      {DNNL_ARG_DST_ITER_C, "dst_iter_c"},
      {DNNL_ARG_BIAS, "bias"}};
  for (auto [number, role] : kPlainRoles)
    if (builder.description.hasTensor(role))
      bindings.emplace_back(number,
                            builder.description.getTensor(role).isWritten
                                ? builder.bindOutput(role)
                                : builder.bindInput(role));
  builder.addStep(primitive, std::move(bindings));
}

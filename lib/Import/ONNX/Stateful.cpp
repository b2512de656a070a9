//===- Stateful.cpp - Layers that carry a state from call to call ---------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Dialect/NN/Window.h"
#include "Import/ONNX/Formula.h"
#include "Import/ONNX/Handlers.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nnopt;

static LogicalResult importCausalConvWithState(Node &node) {
  if (failed(verifyInputRank(node, 0, "input", 3, 3)) ||
      failed(verifyInputRank(node, 1, "weight", 3, 3)))
    return failure();
  StringRef activation = node.getString("activation", "none");
  if (activation != "none" && activation != "silu" && activation != "swish")
    return node.emitError()
           << "has the unknown activation '" << activation << "'";
  int64_t taps = node.getType(1).getDimSize(2),
          dilation = node.getInt("dilation", 1);
  if (ShapedType::isDynamic(taps))
    return node.emitNeedsStaticShape();
  if (std::min(taps, dilation) < 1 ||
      std::max(taps, dilation) > Window::kMaxValue)
    return node.emitError()
           << "expects a kernel size and a dilation from 1 to 2^20";
  SizeVector shape = node.getInputShape(0);
  SizeVector history = {shape[0], shape[1], (taps - 1) * dilation};
  if (failed(requireInputShape(node, 1, "weight", {shape[1], 1, taps})) ||
      (node.getInput(2) &&
       failed(requireInputShape(node, 2, "bias", shape[1]))) ||
      (node.getInput(3) &&
       failed(requireInputShape(node, 3, "past_state", history))))
    return failure();
  Type element = node.getType(0).getElementType(), wide = getWideType(element);
  Value past =
      node.getInput(3) ? node.getInput(3) : createZeros(node, element, history);
  Formula samples(node,
                  node.create<ConcatOp>(ValueRange{past, node.getInput(0)}, 2));
  Formula weights = Formula(node, node.getInput(1)).to(wide);
  auto getTerm = [&](int64_t tap) {
    return samples.slice(2, tap * dilation, shape[2]).to(wide) *
           weights.slice(2, tap, 1).reshape({shape[1], 1});
  };
  // A short filter becomes one loop, which unlike `nn.conv` takes an empty
  // input.
  constexpr int64_t kMaxUnrolledTaps = 16;
  Formula result = getTerm(0);
  if (taps <= kMaxUnrolledTaps) {
    for (int64_t tap : llvm::seq<int64_t>(1, taps))
      result = result + getTerm(tap);
  } else if (shape[2] != 0) {
    if (!node.getType(1).hasStaticShape())
      return node.emitNeedsStaticShape();
    result = {node, node.create<ConvOp>(
                        samples.to(wide).getValue(), weights.getValue(),
                        DataFormat::NCHW, DenseI64ArrayAttr(),
                        node.getBuilder().getDenseI64ArrayAttr(dilation),
                        DenseI64ArrayAttr(),
                        static_cast<uint64_t>(node.getType(1).getDimSize(0)))};
  }
  if (node.getInput(2))
    result = result + Formula(node, node.getInput(2)).to(wide).align(1, 3);
  if (activation != "none")
    result = result.apply<SiluOp>();
  return node.setOutputs({result.to(element).getValue(),
                          samples.slice(2, shape[2], history[2]).getValue()});
}

static LogicalResult importLinearAttention(Node &node) {
  StringRef rule = node.getString("update_rule", "gated_delta");
  if (!llvm::is_contained({"linear", "gated", "delta", "gated_delta"}, rule))
    return node.emitError() << "has the unknown update_rule '" << rule << "'";
  if (rule.starts_with("gated") != bool(node.getInput(4)) ||
      rule.ends_with("delta") != bool(node.getInput(5)))
    return node.emitError() << "expects 'decay' with just the gated rules, and "
                               "'beta' with just the delta rules";
  node.ignore("chunk_size");
  int64_t queryHeads = node.getInt("q_num_heads"),
          keyHeads = node.getInt("kv_num_heads");
  int64_t valueHeads = node.getInt("v_num_heads"),
          heads = valueHeads ? valueHeads : keyHeads;
  if (std::min({queryHeads, keyHeads, heads}) < 1 ||
      std::max(queryHeads, heads) > Window::kMaxValue ||
      queryHeads % keyHeads != 0 || heads % keyHeads != 0 ||
      (valueHeads && queryHeads != keyHeads))
    return node.emitError()
           << "has numbers of heads that do not fit each other";
  for (auto [index, name] :
       {std::pair(0, "query"), {2, "value"}, {4, "decay"}, {5, "beta"}})
    if (node.getInput(index) &&
        failed(verifyInputRank(node, index, name, 3, 3)))
      return failure();
  SizeVector shape = node.getInputShape(0);
  Size batch = shape[0], tokens = shape[1], group = queryHeads / keyHeads;
  Size rows = divideEvenly(node, shape[2], queryHeads,
                           "cannot split 'query' into its heads");
  Size columns = divideEvenly(node, node.getInputShape(2)[2], heads,
                              "cannot split 'value' into its heads");
  SizeVector matrices = {batch, heads, rows, columns},
             keys = {batch, tokens, heads, rows};
  if (failed(requireInputShape(node, 1, "key",
                               {batch, tokens, rows * keyHeads})) ||
      failed(requireInputShape(node, 2, "value",
                               {batch, tokens, columns * heads})) ||
      (node.getInput(3) &&
       failed(requireInputShape(node, 3, "past_state", matrices))))
    return failure();

  Type element = node.getType(0).getElementType(), wide = getWideType(element);
  auto getInput = [&](size_t index) {
    return Formula(node, node.getInput(index)).to(wide);
  };
  auto perHead = [&](const Formula &shared) {
    return repeatAlong(node, shared.getValue(), 2, heads / keyHeads,
                       Repeat::Each);
  };
  Value query =
      perHead(getInput(0).reshape({batch, tokens, keyHeads, group, rows}));
  Value key = perHead(getInput(1).reshape({batch, tokens, keyHeads, rows}));
  Value value = getInput(2).reshape({batch, tokens, heads, columns}).getValue();
  Value state = node.getInput(3) ? getInput(3).getValue()
                                 : createZeros(node, wide, matrices);
  Value decay = node.createScalar(wide, 1), rate;
  if (node.getInput(4)) {
    Size width = divideEvenly(node, node.getInputShape(4)[2], heads,
                              "cannot split 'decay' into its heads");
    (void)requireInputShape(node, 4, "decay", {batch, tokens, width * heads});
    decay = getInput(4)
                .apply<ExpOp>()
                .reshape({batch, tokens, heads, width})
                .getValue();
  }
  decay = node.broadcastTo(decay, keys);
  if (node.getInput(5))
    rate = node.broadcastTo(getInput(5).getValue(), {batch, tokens, heads});
  auto op = node.createOp<LinearAttentionOp>(Type(), Type(), TypeRange(), query,
                                             key, value, state, decay, rate,
                                             node.hasOutput(2));
  if (!op)
    return failure();

  Formula output = Formula(node, op.getOutput())
                       .reshape({batch, tokens, group * heads * columns});
  float scale = node.getFloat("scale");
  output = scale != 0
               ? output * scale
               : output * Formula::get(node, rows).apply<RsqrtOp>().to(wide);
  SmallVector<Value> results = {output.to(element).getValue()};
  for (Value matrix : op.getResults().drop_front())
    results.push_back(node.convert(
        matrix, node.getType(node.getInput(3) ? 3 : 0).getElementType()));
  return node.setOutputs(results);
}

void nnopt::addStatefulHandlers(HandlerTable &table) {
  table["CausalConvWithState"] = {27, importCausalConvWithState};
  table["LinearAttention"] = {27, importLinearAttention};
}

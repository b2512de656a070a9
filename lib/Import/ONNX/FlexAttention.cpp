//===- FlexAttention.cpp - Attention whose steps subgraphs change ---------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Import/ONNX/Formula.h"
#include "Import/ONNX/Handlers.h"
#include "Import/ONNX/Heads.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nnopt;

/// Applies the subgraph `name`, if the node has it.
static Value modifyScores(Node &node, StringRef name, Value scores) {
  if (!scores || !node.hasAttribute(name))
    return scores;
  node.ignore(name);
  Value result = node.getGraph().applySubgraph(name, scores);
  if (!result)
    return {};
  SizeVector shape = node.getShape(scores);
  auto type = dyn_cast<RankedTensorType>(result.getType());
  std::string complaint =
      ("expects '" + name + "' to keep the shape and the type").str();
  if (!type || type.getRank() != llvm::size(shape) ||
      type.getElementType() != getElementTypeOrSelf(scores)) {
    node.emitError() << complaint;
    return {};
  }
  for (auto [size, wanted] : llvm::zip(node.getShape(result), shape))
    if (failed(node.require(Demand::equal(size, wanted), complaint)))
      return {};
  return result;
}

static LogicalResult importFlexAttention(Node &node) {
  for (auto [index, name] : {std::pair(0, "Q"), {1, "K"}, {2, "V"}})
    if (failed(verifyInputRank(node, index, name, 4, 4)))
      return failure();
  Type element = node.getType(0).getElementType();
  FailureOr<Type> precision =
      getTypeAttribute(node, "softmax_precision", getWideType(element));
  if (failed(precision))
    return failure();
  if (!isa<FloatType>(element) || !isa<FloatType>(*precision))
    return node.emitError() << "expects floats";
  Scoring scoring;
  Value query = scoring.readScale(node, widen(node, node.getInput(0)),
                                  node.hasAttribute("scale"));
  Size heads = node.getInputShape(0)[kHeads];
  Value key = repeatHeads(node, widen(node, node.getInput(1)), heads);
  Value value = repeatHeads(node, widen(node, node.getInput(2)), heads);
  if (!query || !key || !value)
    return failure();
  // `nn-raise` makes one op of these steps where the subgraphs allow it.
  Formula products(node, node.create<MatmulOp>(query, key, false, true));
  Value scores = modifyScores(
      node, "score_mod", (products * scoring.scale).to(*precision).getValue());
  if (!scores)
    return failure();
  Value weights =
      modifyScores(node, "prob_mod",
                   node.create<SoftmaxOp>(scores, kFeatures, /*log=*/false));
  if (!weights)
    return failure();
  return node.setOutputs(node.convert(
      node.create<MatmulOp>(node.convert(weights, getWideType(element)), value,
                            false, false),
      element));
}

void nnopt::addFlexAttentionHandlers(HandlerTable &table) {
  table["ai.onnx.preview.FlexAttention"] =
      withoutSchema("Q K V", importFlexAttention, "Floats only.");
}

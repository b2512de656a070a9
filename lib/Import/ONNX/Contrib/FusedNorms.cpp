//===- FusedNorms.cpp - ONNX Runtime's normalisations ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Import/ONNX/Contrib/Operands.h"
#include "Import/ONNX/Formula.h"
#include "Import/ONNX/Handlers.h"
#include "Import/ONNX/Layers.h"
#include "Import/ONNX/Shorthands.h"
#include "Import/ONNX/Slice.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nnopt;

static float getBertEpsilon(Node &node) {
  return node.getFloat("epsilon", 1e-12F);
}

/// Normalises the last dimension of `value`, which is at least f32.
static Value normalizeRows(Node &node, Value value, Value gamma, Value beta,
                           bool isCentred) {
  if (!value)
    return {};
  SizeVector shape = node.getShape(value);
  if (failed(requireShape(node, gamma, "gamma", shape.back())) ||
      failed(requireShape(node, beta, "beta", shape.back())))
    return {};
  APFloat epsilon(getBertEpsilon(node));
  uint64_t axis = shape.size() - 1;
  Type element = getElementTypeOrSelf(gamma);
  gamma = widen(node, gamma);
  return node.convert(isCentred
                          ? node.create<LayerNormOp>(
                                value, gamma, widen(node, beta), axis, epsilon)
                          : node.create<RmsNormOp>(value, gamma, axis, epsilon),
                      element);
}

template <bool IsCentred>
static LogicalResult importSkipLayerNorm(Node &node) {
  if (failed(requireSameFloats(node, {0, 1, 2, 3, 4})) ||
      failed(requireRank(node, 0, "input", {2, 3})))
    return failure();
  // The bias comes first, so that the layer before can take it.
  Value biased =
      addBiasInput(node, widen(node, node.getInput(0)), IsCentred ? 4 : 3);
  Value skip = node.fitTo(node.getInput(1), "skip", node.getInputShape(0));
  Value sum = node.create<AddOp>(biased, widen(node, skip));
  Value output =
      normalizeRows(node, sum, node.getInput(2),
                    IsCentred ? node.getInput(3) : Value(), IsCentred);
  std::array<Value, 2> statistics;
  if (node.hasOutput(1) || node.hasOutput(2))
    statistics = createStatistics(node, sum, node.getType(0).getRank() - 1,
                                  getBertEpsilon(node),
                                  node.getBuilder().getF32Type(), IsCentred);
  Value shown = node.hasOutput(3)
                    ? node.convert(sum, node.getType(0).getElementType())
                    : Value();
  return node.setOutputs({output, statistics[0], statistics[1], shown});
}

/// Returns the number of ones in each row of the mask, or zeros without one.
static Value createMaskIndex(Node &node, Value mask, const Size &batch) {
  Type element = node.getBuilder().getI32Type();
  if (!mask)
    return node.broadcastTo(node.createScalar(element, 0), batch);
  Value ones =
      node.convert(createCompare(node, Predicate::Eq, mask, 1), element);
  return node.selectDims(
      node.create<ReduceOp>(ones, ReduceKind::Sum, ArrayRef<int64_t>{1}), {0});
}

static LogicalResult importEmbedLayerNorm(Node &node) {
  enum : uint8_t {
    kWordIds,
    kSegmentIds,
    kWords,
    kPositions,
    kSegments,
    kGamma,
    kBeta,
    kPadding,
    kPositionIds
  };
  node.ignore("mask_index_type");
  if (failed(requireSameFloats(
          node, {kWords, kPositions, kSegments, kGamma, kBeta})) ||
      failed(requireRank(node, kWordIds, "input_ids", {2})) ||
      failed(requireRank(node, kWords, "word_embedding", {2})) ||
      failed(requireRank(node, kPositions, "position_embedding", {2})) ||
      failed(requireRank(node, kSegments, "segment_embedding", {2})))
    return failure();
  if (!node.getInput(kSegmentIds) != !node.getInput(kSegments))
    return node.emitError()
           << "expects both 'segment_ids' and 'segment_embedding'";
  SizeVector shape = node.getInputShape(kWordIds);
  if (failed(requireShape(node, node.getInput(kSegmentIds), "segment_ids",
                          shape)) ||
      failed(requireShape(node, node.getInput(kPadding), "mask", shape)))
    return failure();

  auto lookUp = [&](size_t table, Value ids) {
    return widen(node, node.create<GatherOp>(node.getInput(table), ids, 0));
  };
  Value sum = lookUp(kWords, node.getInput(kWordIds));
  Value positions;
  if (Value ids = node.getInput(kPositionIds))
    positions = lookUp(kPositions, node.fitTo(ids, "position_ids", shape));
  else if (succeeded(node.require(
               Demand::atMost(shape[1], node.getInputShape(kPositions)[0]),
               "has more tokens than 'position_embedding' has rows")))
    positions = widen(
        node, sliceAlong(node, node.getInput(kPositions), 0, 0, shape[1]));
  sum = node.create<AddOp>(sum, positions);
  if (Value ids = node.getInput(kSegmentIds))
    sum = node.create<AddOp>(sum, lookUp(kSegments, ids));

  Value output = normalizeRows(node, sum, node.getInput(kGamma),
                               node.getInput(kBeta), /*isCentred=*/true);
  Value index = node.hasOutput(1)
                    ? createMaskIndex(node, node.getInput(kPadding), shape[0])
                    : Value();
  Value shown = node.hasOutput(2)
                    ? node.convert(sum, node.getType(kWords).getElementType())
                    : Value();
  return node.setOutputs({output, index, shown});
}

/// Imports GroupNorm, and SkipGroupNorm with its two further inputs.
static LogicalResult importFusedGroupNorm(Node &node) {
  if (failed(requireSameFloats(node, {0, 3, 4})) ||
      failed(requireRank(node, 0, "X", {4})) ||
      failed(requireRank(node, 3, "skip", {2, 4})))
    return failure();
  bool isChannelsLast = node.getFlag("channels_last", true);
  Value sum = node.getInput(0);
  if (Value skip = node.getInput(3)) {
    if (!isChannelsLast)
      return node.emitError() << "expects 'channels_last' with 'skip'";
    if (node.getType(3).getRank() == 2)
      skip = node.selectDims(skip, {0, -1, -1, 1});
    skip = node.fitTo(skip, "skip", node.getInputShape(0));
    sum = node.create<AddOp>(addBiasInput(node, sum, 4), skip);
  }

  Value result = isChannelsLast ? transposeBy(node, sum, {0, 3, 1, 2}) : sum;
  result = createGroupNorm(node, result, node.getInt("groups"));
  int64_t activation = node.getInt("activation");
  if (activation != 0 && activation != 1)
    return node.emitError() << "has the unknown activation " << activation;
  if (activation == 1)
    result = node.create<SiluOp>(result);
  if (isChannelsLast)
    result = transposeBy(node, result, {0, 2, 3, 1});
  return node.setOutputs({result, node.getInput(3) ? sum : Value()});
}

void nnopt::addContribNormHandlers(HandlerTable &table) {
  table["com.microsoft.EmbedLayerNormalization"] =
      withoutSchema("input_ids segment_ids? word_embedding position_embedding "
                    "segment_embedding? gamma beta mask? position_ids?",
                    importEmbedLayerNorm);
  table["com.microsoft.GroupNorm"] =
      withoutSchema("X gamma beta", importFusedGroupNorm);
  table["com.microsoft.SkipGroupNorm"] = withoutSchema(
      "X gamma beta skip bias?", importFusedGroupNorm, "Channels come last.");
  table["com.microsoft.SkipLayerNormalization"] = withoutSchema(
      "input skip gamma beta? bias?", importSkipLayerNorm</*IsCentred=*/true>);
  table["com.microsoft.SkipSimplifiedLayerNormalization"] = withoutSchema(
      "input skip gamma bias?", importSkipLayerNorm</*IsCentred=*/false>);
}

//===- MultiHeadAttention.cpp - ONNX Runtime's full attention -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Import/ONNX/Contrib/Operands.h"
#include "Import/ONNX/Formula.h"
#include "Import/ONNX/Handlers.h"
#include "Import/ONNX/Heads.h"
#include "Import/ONNX/Layers.h"
#include "Import/ONNX/Shorthands.h"
#include "Import/ONNX/Slice.h"

#include "mlir/IR/TypeUtilities.h"

#include <cmath>

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nnopt;

namespace {
/// What Attention and MultiHeadAttention have in common.
struct FullAttention {
  /// Sets the node's outputs: the result, then `presents`, then the scores.
  LogicalResult create(Node &node, ArrayRef<Value> presents);

  /// The keys and values include the past.
  Value query, key, value;
  /// The node's inputs that say which keys are padding, and that hold a bias.
  size_t padding, bias;
  StringRef paddingName;
  Size past = 0;

private:
  Value findTokens(Node &node) const;
  Value createMask(Node &node) const;
};
} // namespace

/// Returns where a key is not padding.
Value FullAttention::findTokens(Node &node) const {
  Value given = getIntegerInput(node, padding, paddingName);
  if (!given || failed(requireRank(node, padding, paddingName, {1, 2, 3})))
    return {};
  SizeVector shape = node.getShape(given);
  if (shape.size() > 1) {
    given = shape.size() == 2 ? node.selectDims(given, {0, -1, -1, 1})
                              : node.selectDims(given, {0, -1, 1, 2});
    return createCompare(node, Predicate::Gt, given, 0);
  }

  // A list has the ends of the sequences. Their starts may follow, or else
  // 2 * batch + 2 offsets that only GPUs read.
  Size batch = getSize(node, query, kBatch), rest = shape[0] - batch;
  Size misfit = Size::ifZero(
      rest, 0, Size::ifZero(rest - batch, 0, rest - batch * 2 - 2));
  if (failed(node.require(Demand::equal(misfit, 0),
                          "expects '" + paddingName +
                              "' to have one or two entries per sequence")))
    return {};
  auto takeBounds = [&](const Size &first) {
    return Formula(node,
                   node.selectDims(sliceAlong(node, given, 0, first, batch),
                                   {0, -1, -1, -1}));
  };
  Formula keys(node, createIota(node, getSize(node, key, kSequence)));
  Formula isToken = keys.is(Predicate::Lt, takeBounds(0));
  Size hasStarts = Size::ifZero(rest, 0, Size::ifZero(rest - batch, 1, 0));
  if (hasStarts == 0)
    return isToken.getValue();
  Formula starts = takeBounds(Size::min(rest, batch)) *
                   Formula(node, node.createSizes(hasStarts));
  return isToken.where(keys.is(Predicate::Ge, starts), 0).getValue();
}

Value FullAttention::createMask(Node &node) const {
  Type element = getElementTypeOrSelf(query);
  SizeVector shape = node.getShape(query);
  shape.back() = getSize(node, key, kSequence);
  Value mask =
      node.fitTo(widen(node, node.getInput(bias)), "attention_bias", shape);
  float penalty = node.getFloat("mask_filter_value", -10000);
  if (Value isToken = node.fitTo(findTokens(node), paddingName, shape)) {
    Value hidden = node.create<SelectOp>(isToken, node.createScalar(element, 0),
                                         node.createScalar(element, penalty));
    mask = mask ? node.create<AddOp>(mask, hidden) : hidden;
  }
  Size queries = shape[kSequence];
  if (!node.getFlag("unidirectional") || queries == 1)
    return mask;
  Value isEarlier = createCompare(
      node, Predicate::Le, createDiagonalNumbers(node, queries, shape.back()),
      node.createSizes(past));
  // The last query sees all the keys, even those of another sequence.
  if (shape.back() != past + queries) {
    Value isLast =
        createCompare(node, Predicate::Eq,
                      alignWithAxis(node, createIota(node, queries), 0, 2),
                      node.createSizes(queries - 1));
    isEarlier = node.create<SelectOp>(isLast, isLast, isEarlier);
  }
  return node.create<SelectOp>(isEarlier,
                               mask ? mask : node.createScalar(element, 0),
                               node.createScalar(element, -HUGE_VAL));
}

LogicalResult FullAttention::create(Node &node, ArrayRef<Value> presents) {
  Type element = node.getType(0).getElementType();
  Scoring scoring;
  query =
      scoring.readScale(node, widen(node, query), node.getFloat("scale") != 0);
  key = widen(node, key);
  value = widen(node, value);
  if (!query || !key || !value)
    return failure();
  SizeVector shape = node.getShape(query);
  shape[kSequence] = getSize(node, key, kSequence);
  if (failed(requireShape(node, key, "key", shape)))
    return failure();
  shape[kFeatures] = getSize(node, value, kFeatures);
  if (failed(requireShape(node, value, "value", shape)))
    return failure();
  scoring.mask = createMask(node);

  Value output = scoring.attend(node, query, key, value);
  SmallVector<Value> outputs = {joinHeads(node, node.convert(output, element))};
  llvm::append_range(outputs, presents);
  if (presents.size() == 2 && node.hasOutput(3))
    outputs.push_back(
        node.convert(scoring.createSteps(node, query, key).end()[-2], element));
  return node.setOutputs(outputs);
}

static LogicalResult importProjectingAttention(Node &node) {
  enum : uint8_t { kWeights = 1, kBias, kPadding, kPast, kScores, kLength };
  node.ignore("rotary_embedding_dim");
  if (failed(refuseFlag(node, "do_rotary")) ||
      failed(refuseFlag(node, "past_present_share_buffer")) ||
      failed(refuseInput(node, kLength, "past_sequence_length")) ||
      failed(requireSameFloats(node, {0, kWeights, kBias, kPast, kScores})) ||
      failed(requireRank(node, 0, "input", {3})) ||
      failed(requireRank(node, kWeights, "weights", {2})) ||
      failed(requireRank(node, kPast, "past", {5})))
    return failure();

  Size columns = node.getInputShape(kWeights)[1];
  SizeVector widths = toSizes(node.getInts("qkv_hidden_sizes"));
  if (widths.empty())
    widths.assign(3, columns.floorDiv(3));
  constexpr StringLiteral kComplaint =
      "cannot divide the columns of 'weights' among Q, K and V";
  if (widths.size() != 3 || !llvm::all_of(widths, [](const Size &width) {
        return !width.isStatic() || llvm::isUInt<40>(width.getStatic());
      }))
    return node.emitError() << kComplaint;
  if (failed(node.require(
          Demand::equal(widths[0] + widths[1] + widths[2], columns),
          kComplaint)))
    return failure();
  Value product = addBiasInput(
      node, createMatMul(node, node.getInput(0), node.getInput(kWeights)),
      kBias);
  auto takePart = [&](const Size &start, const Size &width) {
    return splitHeads(node, sliceAlong(node, product, 2, start, width),
                      "num_heads");
  };

  FullAttention attention = {takePart(0, widths[0]),
                             takePart(widths[0], widths[1]),
                             takePart(widths[0] + widths[1], widths[2]),
                             kPadding,
                             kScores,
                             "mask_index"};
  Value past = node.getInput(kPast);
  if (!past && !node.hasOutput(1))
    return attention.create(node, Value());
  auto lift = [&](Value part) {
    return node.selectDims(part, {-1, 0, 1, 2, 3});
  };
  Value present = node.create<ConcatOp>(
      ValueRange{lift(attention.key), lift(attention.value)}, 0);
  if (past) {
    attention.past = node.getInputShape(kPast)[kSequence + 1];
    present = node.create<ConcatOp>(ValueRange{past, present}, kSequence + 1);
    attention.key = takeEntry(node, present, 0, 0);
    attention.value = takeEntry(node, present, 0, 1);
  }
  return attention.create(node, present);
}

static LogicalResult importMultiHeadAttention(Node &node) {
  enum : uint8_t {
    kBias = 3,
    kPadding,
    kScores,
    kOldKeys,
    kOldValues,
    kLength,
    kBeams
  };
  if (failed(refuseInput(node, kLength, "past_sequence_length")) ||
      failed(refuseInput(node, kBeams, "cache_indirection")) ||
      failed(requireSameFloats(
          node, {0, 1, 2, kBias, kScores, kOldKeys, kOldValues})) ||
      failed(requireRank(node, 0, "query", node.getInput(1) ? 3 : 5)) ||
      failed(node.getInput(2) ? requireRank(node, 1, "key", {3, 4})
                              : requireRank(node, 1, "key", 5)) ||
      failed(requireRank(node, 2, "value", {3, 4})))
    return failure();
  if (!node.getInput(kOldKeys) != !node.getInput(kOldValues))
    return node.emitError() << "expects both 'past_key' and 'past_value'";

  // An input of rank 5 holds those after it too, side by side in each head.
  std::array<Value, 3> parts = {node.getInput(0), node.getInput(1),
                                node.getInput(2)};
  if (int64_t first = parts[1] ? 1 : 0; !parts[1] || !parts[2]) {
    Value packed = parts[first];
    if (failed(node.require(Demand::equal(node.getShape(packed)[3], 3 - first),
                            "lacks 'key' or 'value'")))
      return failure();
    for (int64_t i : llvm::seq<int64_t>(first, 3))
      parts[i] = node.flattenFrom(takeEntry(node, packed, 3, i - first), 2);
  }

  Size start = 0;
  for (Value &part : parts) {
    if (!part)
      return failure();
    SizeVector shape = node.getShape(part);
    // Keys and values whose heads are split come from a cache, with their bias.
    bool isCached = shape.size() == 4;
    Size width = isCached ? shape[kHeads] * shape[kFeatures] : shape[2];
    if (Value bias = node.getInput(kBias); bias && !isCached) {
      if (failed(requireRank(node, kBias, "bias", 1)) ||
          failed(node.require(
              Demand::atMost(start + width, node.getInputShape(kBias)[0]),
              "has too short a 'bias'")))
        return failure();
      part = node.create<AddOp>(part, sliceAlong(node, bias, 0, start, width));
    }
    part = splitHeads(node, part, "num_heads");
    start += width;
  }

  FullAttention attention = {parts[0], parts[1], parts[2],
                             kPadding, kScores,  "key_padding_mask"};
  if (Value past = node.getInput(kOldKeys)) {
    attention.key =
        node.create<ConcatOp>(ValueRange{past, parts[1]}, kSequence);
    attention.value = node.create<ConcatOp>(
        ValueRange{node.getInput(kOldValues), parts[2]}, kSequence);
    if (!attention.value)
      return failure();
    attention.past = getSize(node, past, kSequence);
  }
  return attention.create(node, {attention.key, attention.value});
}

void nnopt::addMultiHeadAttentionHandlers(HandlerTable &table) {
  table["com.microsoft.Attention"] = withoutSchema(
      "input weights bias? mask_index? past? attention_bias? "
      "past_sequence_length?",
      importProjectingAttention,
      "No `do_rotary`, `past_present_share_buffer` or mask of rank 4.");
  table["com.microsoft.MultiHeadAttention"] = withoutSchema(
      "query key? value? bias? key_padding_mask? attention_bias? past_key? "
      "past_value? past_sequence_length? cache_indirection?",
      importMultiHeadAttention,
      "No `past_sequence_length` or `cache_indirection`.");
}

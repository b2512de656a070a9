//===- GroupQueryAttention.cpp - ONNX Runtime's causal attention ----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Each sequence of a batch has a length of its own, and its new keys and values
// go behind that in the cache. Only where all fill the cache is that a
// concatenation, which `nn-assume-sizes` then assumes.
//
//===----------------------------------------------------------------------===//

#include "Dialect/NN/Likely.h"
#include "Import/ONNX/Contrib/Operands.h"
#include "Import/ONNX/Contrib/RotaryEmbedding.h"
#include "Import/ONNX/Formula.h"
#include "Import/ONNX/Handlers.h"
#include "Import/ONNX/Heads.h"
#include "Import/ONNX/Shorthands.h"
#include "Import/ONNX/Slice.h"

#include "mlir/IR/TypeUtilities.h"

#include <cmath>

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nnopt;

namespace {
class GroupQueryAttention {
public:
  explicit GroupQueryAttention(Node &node) : node(node) {}
  LogicalResult create();

private:
  enum : uint8_t {
    kOldKeys = 3,
    kOldValues,
    kLastRows,
    kTotal,
    kCosines,
    kSines,
    kPositions,
    kBias,
    kSinks,
    kFirstUnsupported
  };

  LogicalResult verify();
  LogicalResult splitInputs();
  LogicalResult locateTokens();
  LogicalResult rotate();
  Value store(Value past, Value rows);
  Value findVisible();
  Value createMask(Value isVisible);
  Value createSinks();

  Formula wrap(Value value) { return {node, value}; }
  Formula wrapSize(const Size &size) { return wrap(node.createSizes(size)); }
  Formula countUpTo(const Size &size) { return wrap(createIota(node, size)); }
  /// Returns the row in the cache of each new token, as [batch, 1, tokens].
  Formula getRows() { return wrap(starts) + countUpTo(tokens); }

  Node &node;
  Value query, key, value;
  Size batch, tokens, total;
  /// The rows of the cache, before and after.
  Size oldRows, newRows;
  /// For each sequence, as [batch, 1, 1]: where its new tokens go in the cache,
  /// and the row of its last token.
  Value starts, lasts;
  /// Whether each sequence's new tokens go behind the whole of the old cache.
  Value isAppended;
};
} // namespace

LogicalResult GroupQueryAttention::verify() {
  for (auto [offset, name] : llvm::enumerate(
           ArrayRef<StringRef>{"k_scale", "v_scale", "q_norm_weight",
                               "k_norm_weight", "query_seqlens"}))
    if (failed(refuseInput(node, kFirstUnsupported + offset, name)))
      return failure();
  for (StringRef name : {"k_quant_type", "v_quant_type"})
    if (node.getString(name, "NONE") != "NONE")
      return node.emitError() << "does not support a quantised cache";
  for (StringRef name : {"kv_cache_bit_width", "qk_norm_epsilon",
                         "q_norm_epsilon", "k_norm_epsilon"})
    node.ignore(name);
  if (!node.getInput(1) != !node.getInput(2))
    return node.emitError() << "expects both 'key' and 'value'";
  if (!node.getInput(kOldKeys) != !node.getInput(kOldValues))
    return node.emitError() << "expects both 'past_key' and 'past_value'";
  return success(succeeded(refuseFlag(node, "sliding_window_cache")) &&
                 succeeded(requireSameFloats(
                     node, {0, 1, 2, kOldKeys, kOldValues, kBias, kSinks})) &&
                 succeeded(requireRank(node, 0, "query", 3)) &&
                 succeeded(requireRank(node, 1, "key", 3)) &&
                 succeeded(requireRank(node, 2, "value", 3)) &&
                 succeeded(requireRank(node, kOldKeys, "past_key", 4)) &&
                 succeeded(requireRank(node, kBias, "attention_bias", 4)));
}

LogicalResult GroupQueryAttention::splitInputs() {
  int64_t heads = node.getInt("num_heads");
  int64_t groups = node.getInt("kv_num_heads");
  if (groups < 1 || heads < groups || heads > kMaxElements)
    return node.emitError()
           << "cannot share " << groups << " heads among the query's " << heads;
  query = node.getInput(0);
  key = node.getInput(1);
  value = node.getInput(2);
  SizeVector shape = node.getShape(query);
  batch = shape[0];
  tokens = shape[1];
  Size features = divideEvenly(node, shape[2], key ? heads : heads + 2 * groups,
                               "cannot divide 'query' into heads");
  Size width = features * groups;
  if (!key) {
    key = sliceAlong(node, query, 2, features * heads, width);
    value = sliceAlong(node, query, 2, features * heads + width, width);
    query = sliceAlong(node, query, 2, 0, features * heads);
  }
  Value past = node.getInput(kOldKeys);
  oldRows = past ? getSize(node, past, kSequence) : 0;
  SizeVector cache = {batch, groups, oldRows, features};
  if (failed(requireShape(node, key, "key", {batch, tokens, width})) ||
      failed(requireShape(node, value, "value", {batch, tokens, width})) ||
      failed(requireShape(node, past, "past_key", cache)) ||
      failed(
          requireShape(node, node.getInput(kOldValues), "past_value", cache)))
    return failure();
  query = splitHeads(node, query, "num_heads");
  key = splitHeads(node, key, "kv_num_heads");
  value = splitHeads(node, value, "kv_num_heads");
  return success(value != nullptr);
}

LogicalResult GroupQueryAttention::locateTokens() {
  FailureOr<SizeVector> given =
      node.readSizes(getScalarInput(node, kTotal, "total_sequence_length"),
                     "total_sequence_length");
  if (failed(given))
    return failure();
  total = given->front();
  for (const Demand &demand :
       {Demand::atMost(tokens, total), Demand::atMost(total, oldRows + tokens)})
    if (failed(node.require(demand, "has a 'total_sequence_length' that its "
                                    "tokens and its past do not make")))
      return failure();
  // A longer past is a buffer with room to spare.
  newRows = total + Size::max(oldRows - total, 0);

  // A first call has nothing before its tokens, and may have padding after
  // them.
  lasts = node.reshape(getIntegerInput(node, kLastRows, "seqlens_k"),
                       {batch, 1, 1});
  Formula start = (wrap(lasts) + wrapSize(1 - tokens)) *
                  wrapSize(Size::ifZero(total - tokens, 0, 1));
  starts = start.getValue();
  auto getGreatest = [&](const Formula &numbers) {
    return wrap(node.selectDims(node.create<ReduceOp>(numbers.getValue(),
                                                      ReduceKind::Max,
                                                      ArrayRef<int64_t>{0}),
                                {}));
  };
  Formula gap = wrapSize(oldRows) - start;
  Formula least = start.apply<MinOp>(gap)
                      .apply<MinOp>(wrap(lasts))
                      .apply<MinOp>(wrapSize(newRows - 1) - wrap(lasts));
  FailureOr<Size> excess = getGreatest(least.apply<NegOp>()).toSize();
  if (failed(excess) ||
      failed(node.require(Demand::atMost(*excess, 0),
                          "has an entry of 'seqlens_k' that does not fit its "
                          "tokens and its cache")))
    return failure();
  isAppended = getGreatest(gap).is(Predicate::Le, 0).getValue();
  return success(isAppended != nullptr);
}

LogicalResult GroupQueryAttention::rotate() {
  bool isInterleaved = node.getFlag("rotary_interleaved");
  if (!node.getFlag("do_rotary"))
    return success();
  Formula positions = getRows();
  if (Value given = getIntegerInput(node, kPositions, "position_ids")) {
    if (failed(requireShape(node, given, "position_ids", {batch, tokens})))
      return failure();
    // A first call reads only the first position, and counts on from it.
    given = node.selectDims(given, {0, -1, 1});
    Value first = sliceAlong(node, given, 0, 0, Size::min(batch, 1));
    first = node.create<ReduceOp>(
        sliceAlong(node, first, 2, 0, Size::min(tokens, 1)), ReduceKind::Sum,
        ArrayRef<int64_t>{0, 2});
    positions =
        (positions + wrap(first))
            .where(wrapSize(total - tokens).is(Predicate::Eq, 0), wrap(given));
  }
  FailureOr<Angles> angles =
      Angles::lookUp(node, kCosines, positions.getValue());
  if (failed(angles))
    return failure();
  query = angles->rotate(node, query, isInterleaved);
  key = angles->rotate(node, key, isInterleaved);
  return success(key != nullptr);
}

/// Returns the cache with `rows` behind each sequence's own past, and zeros
/// after them.
Value GroupQueryAttention::store(Value past, Value rows) {
  if (!past)
    return rows;
  Value joined = node.create<ConcatOp>(ValueRange{past, rows}, kSequence);
  if (!joined)
    return {};
  Type element = getElementTypeOrSelf(joined);
  SizeVector none(4, 0), spare = none;
  spare[kSequence] = newRows - total;
  Value appended = sliceAlong(node, joined, kSequence, 0, total);
  if (spare != none)
    appended = createPad(node, appended, none, spare,
                         node.getBuilder().getZeroAttr(element));

  Formula targets = countUpTo(newRows), offsets = targets - wrap(starts);
  Formula isUsed = offsets.is(Predicate::Lt, wrapSize(tokens));
  Formula sources =
      targets.where(offsets.is(Predicate::Lt, 0), offsets + wrapSize(oldRows))
          .where(isUsed, 0);
  SizeVector shape = node.getShape(joined);
  shape[kSequence] = newRows;
  Value indices = node.broadcastTo(
      alignWithAxis(node, sources.getValue(), 0, shape.size()), shape);
  Value moved = node.create<SelectOp>(
      alignWithAxis(node, isUsed.getValue(), 0, shape.size()),
      node.create<GatherElementsOp>(joined, indices, kSequence),
      node.createScalar(element, 0));

  // `moved` is always right, but only a concatenation can grow in place.
  Value present = node.create<SelectOp>(isAppended, appended, moved);
  if (present)
    present.getDefiningOp()->setDiscardableAttr(
        kLikelyAttrName, node.getBuilder().getUnitAttr());
  return present;
}

/// Returns which keys each query sees. Padding sees what the last token does.
Value GroupQueryAttention::findVisible() {
  Formula ends = wrap(lasts);
  if (node.getFlag("causal", true))
    ends = getRows().apply<MinOp>(ends);
  Formula distances =
      wrap(alignWithAxis(node, ends.getValue(), 0, 4)) - countUpTo(newRows);
  Formula isVisible = distances.is(Predicate::Ge, 0);
  int64_t window = node.getInt("local_window_size", -1);
  if (window > 0 && window <= kMaxElements)
    isVisible =
        isVisible.where(distances.is(Predicate::Lt, wrapSize(window)), 0);
  return isVisible.getValue();
}

Value GroupQueryAttention::createMask(Value isVisible) {
  Type element = getWideType(node.getType(0).getElementType());
  Value bias = widen(node, node.getInput(kBias));
  if (bias) {
    // It covers the longest sequence, and the cache may be longer.
    SizeVector none(4, 0), spare = none;
    Size covered = node.getShape(bias).back();
    (void)node.require(Demand::atMost(total, covered),
                       "has too few columns in 'attention_bias'");
    bias = sliceAlong(node, bias, kFeatures, 0, total);
    spare.back() = newRows - total;
    if (spare != none)
      bias = createPad(node, bias, none, spare,
                       node.getBuilder().getZeroAttr(element));
    bias = node.fitTo(bias, "attention_bias",
                      {batch, node.getInt("num_heads"), tokens, newRows});
  }
  return node.create<SelectOp>(isVisible,
                               bias ? bias : node.createScalar(element, 0),
                               node.createScalar(element, -HUGE_VAL));
}

Value GroupQueryAttention::createSinks() {
  bool isSmooth = node.getInt("smooth_softmax") == 1;
  Value sinks = node.getInput(kSinks);
  if (!sinks)
    return isSmooth ? createScalarLike(node, query, 0) : Value();
  if (failed(
          requireShape(node, sinks, "head_sink", {node.getInt("num_heads")})))
    return {};
  return alignWithAxis(node, widen(node, sinks), kHeads, 4);
}

LogicalResult GroupQueryAttention::create() {
  if (failed(verify()) || failed(splitInputs()) || failed(locateTokens()) ||
      failed(rotate()))
    return failure();
  Value presentKey = store(node.getInput(kOldKeys), key);
  Value presentValue = store(node.getInput(kOldValues), value);
  if (!presentValue)
    return failure();

  Scoring scoring;
  query =
      scoring.readScale(node, widen(node, query), node.getFloat("scale") != 0);
  Size heads = node.getInt("num_heads");
  key = widen(node, repeatHeads(node, presentKey, heads));
  value = widen(node, repeatHeads(node, presentValue, heads));
  Value isVisible = findVisible();
  scoring.mask = createMask(isVisible);
  scoring.cap = node.getFloat("softcap");
  scoring.sink = createSinks();
  if (!scoring.mask)
    return failure();

  Type element = node.getType(0).getElementType();
  Value output = node.convert(scoring.attend(node, query, key, value), element);
  Value shown;
  if (int64_t step = node.getInt("qk_output"); step == 1 || step == 2) {
    Formula scores = wrap(scoring.createSteps(node, query, key)[step + 1]);
    shown = sliceAlong(node,
                       scores.where(wrap(isVisible), 0).to(element).getValue(),
                       kFeatures, 0, total);
  }
  return node.setOutputs(
      {joinHeads(node, output), presentKey, presentValue, shown});
}

void nnopt::addGroupQueryAttentionHandlers(HandlerTable &table) {
  table["com.microsoft.GroupQueryAttention"] = withoutSchema(
      "query key? value? past_key? past_value? seqlens_k total_sequence_length "
      "cos_cache? sin_cache? position_ids? attention_bias? head_sink? k_scale? "
      "v_scale? q_norm_weight? k_norm_weight? query_seqlens?",
      [](Node &node) { return GroupQueryAttention(node).create(); },
      "There are as many new keys as queries. No quantised cache, "
      "`sliding_window_cache`, `query_seqlens` or weights for norms.");
}

//===- Attention.cpp - Scaled dot-product attention -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Import/ONNX/Handlers.h"
#include "Import/ONNX/Heads.h"
#include "Import/ONNX/Shorthands.h"
#include "Import/ONNX/Tensors.h"

#include "mlir/IR/TypeUtilities.h"

#include <cmath>

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nnopt;

namespace {
enum Input : uint8_t {
  kQuery,
  kKey,
  kValue,
  kMask,
  kPastKey,
  kPastValue,
  kLengths,
};
} // namespace

/// The number of the output that shows the scores.
static constexpr size_t kScoresOutput = 3;

static Value prependPast(Node &node, Input past, Value value) {
  if (!node.getInput(past))
    return value;
  return node.create<ConcatOp>(ValueRange{node.getInput(past), value},
                               kSequence);
}

/// Returns how far each key lies after each query's own position. The queries
/// follow the past, or else are the last of the `lengths` valid keys.
static Value createDistances(Node &node, Value query, Value key,
                             Value lengths) {
  Size queries = getSize(node, query, kSequence);
  Value distances =
      createDiagonalNumbers(node, queries, getSize(node, key, kSequence));
  if (Value past = node.getInput(kPastKey))
    return node.create<SubOp>(distances,
                              node.createSizes(getSize(node, past, kSequence)));
  if (!lengths)
    return distances;
  return node.create<SubOp>(
      distances, node.create<SubOp>(lengths, node.createSizes(queries)));
}

/// Returns how far the window reaches on one side, or -1 if it has no end.
static int64_t getWindowSize(Node &node, StringRef name) {
  int64_t size = node.getInt(name, -1);
  if (size < -1)
    node.emitError() << "expects '" << name << "' to be at least -1, but got "
                     << size;
  return size > kMaxElements ? -1 : size;
}

/// Returns what is added to the scores of `query` and `key`, or null for
/// nothing.
static Value createMask(Node &node, Value query, Value key) {
  Type element = getElementTypeOrSelf(query);
  Size keys = getSize(node, key, kSequence);
  Value mask;
  auto allowOnly = [&](Value isAllowed) {
    Value allowed = mask ? mask : node.createScalar(element, 0);
    mask = node.create<SelectOp>(isAllowed, allowed,
                                 node.createScalar(element, -HUGE_VAL));
  };

  if (Value given = node.getInput(kMask)) {
    RankedTensorType type = node.getType(kMask);
    if (type.getElementType().isInteger(1))
      allowOnly(given);
    else
      mask = node.convert(given, element);
    // A short mask hides the other keys. In opset 23, size 1 broadcasts.
    Size covered = type.getRank() > 0 ? node.getShape(given).back() : keys;
    bool oneHides = node.getOpset() > 23;
    if (mask && !keys.isAtMost(covered) && (covered != 1 || oneHides)) {
      SizeVector shape = node.getShape(mask), low(shape.size(), 0), high = low;
      if (!oneHides)
        shape.back() = Size::broadcast(covered, keys);
      high.back() = keys - shape.back();
      mask = createPad(node, node.broadcastTo(mask, shape), low, high,
                       FloatAttr::get(element, -HUGE_VAL));
    }
  }
  Value lengths = node.getInput(kLengths);
  if (lengths) {
    lengths = node.reshape(lengths, {getSize(node, query, kBatch), 1, 1, 1});
    allowOnly(
        createCompare(node, Predicate::Lt, createIota(node, keys), lengths));
  }
  int64_t left = getWindowSize(node, "left_window_size");
  int64_t right = getWindowSize(node, "right_window_size");
  if (node.getFlag("is_causal"))
    right = 0;
  if (left < 0 && right < 0)
    return mask;
  Value distances = createDistances(node, query, key, lengths);
  if (left >= 0)
    allowOnly(createCompare(node, Predicate::Ge, distances,
                            static_cast<double>(-left)));
  if (right >= 0)
    allowOnly(createCompare(node, Predicate::Le, distances,
                            static_cast<double>(right)));
  return mask;
}

/// Zeroes the rows of `value` whose keys `mask` hides entirely, and whose
/// softmax is therefore NaN.
static Value zeroHiddenRows(Node &node, Value value, Value mask) {
  // A causal mask alone leaves each query the first key.
  bool mayHideRows = node.getInput(kMask) || node.getInput(kLengths) ||
                     node.getInt("left_window_size", -1) >= 0;
  if (!mayHideRows || !mask)
    return value;
  if (int64_t rank = getTensorType(mask).getRank(); rank > 0)
    mask = node.create<ReduceOp>(mask, ReduceKind::Max,
                                 ArrayRef<int64_t>(rank - 1));
  Value isHidden = createCompare(node, Predicate::Eq, mask, -HUGE_VAL);
  return node.create<SelectOp>(isHidden, createScalarLike(node, value, 0),
                               value);
}

/// Returns a type that is as precise as the inputs and `softmax_precision`.
static FailureOr<Type> getComputeType(Node &node) {
  SmallVector<Type> types = {node.getType(kQuery).getElementType(),
                             node.getType(kValue).getElementType()};
  Builder &builder = node.getBuilder();
  if (node.hasAttribute("softmax_precision")) {
    FailureOr<Type> precision = importElementType(
        node.getInt("softmax_precision"), builder.getContext(),
        [&] { return node.emitError() << "'softmax_precision' "; });
    if (failed(precision))
      return failure();
    types.push_back(*precision);
  }
  return Type(llvm::is_contained(types, builder.getF64Type())
                  ? builder.getF64Type()
                  : builder.getF32Type());
}

static LogicalResult importAttention(Node &node) {
  FailureOr<Type> compute = getComputeType(node);
  if (failed(compute))
    return failure();
  if (!node.getInput(kPastKey) != !node.getInput(kPastValue))
    return node.emitError() << "expects both 'past_key' and 'past_value'";
  Value query = splitHeads(node, node.getInput(kQuery), "q_num_heads");
  Value presentKey = prependPast(
      node, kPastKey, splitHeads(node, node.getInput(kKey), "kv_num_heads"));
  Value presentValue =
      prependPast(node, kPastValue,
                  splitHeads(node, node.getInput(kValue), "kv_num_heads"));
  if (!query || !presentKey || !presentValue)
    return failure();

  Size heads = getSize(node, query, kHeads);
  Scoring scoring;
  query = scoring.readScale(node, node.convert(query, *compute),
                            node.hasAttribute("scale"));
  Value key = node.convert(repeatHeads(node, presentKey, heads), *compute);
  Value value = node.convert(repeatHeads(node, presentValue, heads), *compute);
  if (!query || !key || !value)
    return failure();
  SizeVector shape = node.getShape(query);
  shape[kBatch] =
      node.broadcastSizes({shape[kBatch], getSize(node, key, kBatch),
                           getSize(node, value, kBatch)});
  for (Value *operand : {&query, &key, &value}) {
    SizeVector own = node.getShape(*operand);
    own[kBatch] = shape[kBatch];
    *operand = node.fitTo(*operand, "Q, K and V", own);
    if (!*operand)
      return failure();
  }
  shape.back() = getSize(node, key, kSequence);
  scoring.mask = node.fitTo(createMask(node, query, key), "attn_mask", shape);
  scoring.cap = node.getFloat("softcap");

  Type element = node.getType(kQuery).getElementType();
  int64_t step = node.getInt("qk_matmul_output_mode");
  Value output, shown;
  if (node.hasOutput(kScoresOutput) || !scoring.fitsOp(query)) {
    SmallVector<Value> scores = scoring.createSteps(node, query, key);
    scores.back() = zeroHiddenRows(node, scores.back(), scoring.mask);
    if (step < 0 || step >= llvm::size(scores))
      return node.emitError()
             << "has the unknown qk_matmul_output_mode " << step;
    output =
        node.create<MatmulOp>(scores.back(), value, /*transpose_lhs=*/false,
                              /*transpose_rhs=*/false);
    if (node.hasOutput(kScoresOutput))
      shown = node.convert(scores[step], element);
  } else {
    output = zeroHiddenRows(node, scoring.attend(node, query, key, value),
                            scoring.mask);
  }

  output = node.convert(output, element);
  if (node.getType(kQuery).getRank() == 3)
    output = joinHeads(node, output);
  return node.setOutputs({output, presentKey, presentValue, shown});
}

void nnopt::addAttentionHandlers(HandlerTable &table) {
  table["Attention"] = {23, importAttention};
}

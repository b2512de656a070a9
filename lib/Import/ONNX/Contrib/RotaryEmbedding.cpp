//===- RotaryEmbedding.cpp - Turns features by their positions ------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Import/ONNX/Contrib/RotaryEmbedding.h"

#include "Import/ONNX/Contrib/Operands.h"
#include "Import/ONNX/Formula.h"
#include "Import/ONNX/Handlers.h"
#include "Import/ONNX/Heads.h"
#include "Import/ONNX/Shorthands.h"
#include "Import/ONNX/Slice.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nnopt;

FailureOr<Angles> Angles::lookUp(Node &node, size_t cosines, Value positions) {
  size_t sines = cosines + 1;
  if (!node.getInput(cosines) || !node.getInput(sines))
    return node.emitError() << "expects 'cos_cache' and 'sin_cache'";
  if (failed(requireSameFloats(node, {0, cosines, sines})) ||
      failed(requireRank(node, cosines, "cos_cache", {2})) ||
      failed(requireShape(node, node.getInput(sines), "sin_cache",
                          node.getInputShape(cosines))))
    return failure();
  auto takeRows = [&](size_t table) {
    return widen(node,
                 node.create<GatherOp>(node.getInput(table), positions, 0));
  };
  Angles angles = {takeRows(cosines), takeRows(sines)};
  if (!angles.sin)
    return failure();
  return angles;
}

Value Angles::rotate(Node &node, Value value, bool isInterleaved) const {
  if (!value)
    return {};
  SizeVector shape = node.getShape(value);
  const Size &features = shape.back();
  Size pairs = node.getShape(cos).back();
  if (failed(node.require(Demand::atMost(pairs * 2, features),
                          "has more angles than a head has pairs")))
    return {};
  Value wide = widen(node, value);
  Value turned = sliceAlong(node, wide, kFeatures, 0, pairs * 2);
  if (!turned)
    return {};
  auto takeHalf = [&](int64_t half) {
    Slice slice(getTensorType(turned));
    slice.take(kFeatures, isInterleaved ? half : pairs * half, pairs,
               isInterleaved ? 2 : 1);
    return Formula(node, slice.create(node, turned));
  };
  Formula first = takeHalf(0), second = takeHalf(1);
  Formula cosine(node, cos), sine(node, sin);
  // nn-fuse knows this form.
  SmallVector<Value> halves = {(first * cosine - second * sine).getValue(),
                               (first * sine + second * cosine).getValue()};
  if (isInterleaved) {
    for (Value &half : halves)
      half = node.selectDims(half, {0, 1, 2, 3, -1});
    turned = node.flattenFrom(node.create<ConcatOp>(halves, kFeatures + 1),
                              kFeatures);
  } else {
    turned = node.create<ConcatOp>(halves, kFeatures);
  }
  if (pairs * 2 != features) {
    Value rest =
        sliceAlong(node, wide, kFeatures, pairs * 2, features - pairs * 2);
    turned = node.create<ConcatOp>(ValueRange{turned, rest}, kFeatures);
  }
  return node.convert(turned, getElementTypeOrSelf(value));
}

static LogicalResult importRotaryEmbedding(Node &node) {
  // Neither changes what ONNX Runtime computes on a CPU.
  node.ignore("scale");
  node.ignore("is_packed_batching");
  if (failed(requireRank(node, 0, "input", {3, 4})) ||
      failed(requireRank(node, 1, "position_ids", {0, 1, 2})))
    return failure();
  SizeVector shape = node.getInputShape(0);
  bool hasHeads = shape.size() == 4;
  Size tokens = shape.end()[-2];

  // A single position is that of the first token.
  Value positions = getIntegerInput(node, 1, "position_ids");
  if (node.getType(1).getRank() < 2) {
    Value first = node.reshape(positions, {1, 1});
    positions = node.create<AddOp>(first, createIota(node, tokens));
  } else if (failed(requireShape(node, positions, "position_ids",
                                 {shape[0], tokens}))) {
    return failure();
  }
  positions = hasHeads ? node.selectDims(positions, {0, -1, 1})
                       : node.selectDims(positions, {0, 1, -1});
  FailureOr<Angles> angles = Angles::lookUp(node, 2, positions);
  if (failed(angles))
    return failure();

  Size turned = node.getInputShape(2)[1] * 2;
  if (int64_t given = node.getInt("rotary_embedding_dim"))
    (void)node.require(Demand::equal(turned, given),
                       "expects 'cos_cache' to have half of "
                       "'rotary_embedding_dim' as columns");
  Value input = node.getInput(0);
  if (int64_t heads = node.getInt("num_heads"); !hasHeads) {
    Size known = heads > 0 ? heads : turned;
    Size other =
        divideEvenly(node, shape[2], known, "cannot divide 'input' into heads");
    input = node.reshape(input, {shape[0], tokens, heads > 0 ? known : other,
                                 heads > 0 ? other : known});
  }
  Value result = angles->rotate(node, input, node.getFlag("interleaved"));
  return node.setOutputs(reshapeTo(node, result, shape));
}

void nnopt::addRotaryEmbeddingHandlers(HandlerTable &table) {
  table["com.microsoft.RotaryEmbedding"] = withoutSchema(
      "input position_ids cos_cache sin_cache", importRotaryEmbedding);
}

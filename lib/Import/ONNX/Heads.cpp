//===- Heads.cpp - The parts that attention operators share ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Import/ONNX/Heads.h"

#include "Import/ONNX/Formula.h"
#include "Import/ONNX/Shorthands.h"
#include "Import/ONNX/Slice.h"

#include "mlir/IR/TypeUtilities.h"

#include <cmath>

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nnopt;

Value nnopt::swapHeadsAndSequence(Node &node, Value value) {
  return transposeBy(node, value, {kBatch, kSequence, kHeads, kFeatures});
}

Value nnopt::splitHeads(Node &node, Value value, StringRef attribute) {
  int64_t heads = node.getInt(attribute);
  if (!value || getTensorType(value).getRank() == 4)
    return value;
  RankedTensorType type = getTensorType(value);
  if (type.getRank() != 3 || heads < 1 ||
      (!type.isDynamicDim(2) && type.getDimSize(2) % heads != 0)) {
    node.emitError() << "cannot divide " << type << " into '" << attribute
                     << "', which is " << heads;
    return {};
  }
  SizeVector shape = node.getShape(value);
  Size features = divideEvenly(
      node, shape[2], heads, "cannot divide an input into '" + attribute + "'");
  return swapHeadsAndSequence(
      node, node.reshape(value, {shape[0], shape[1], heads, features}));
}

Value nnopt::joinHeads(Node &node, Value value) {
  return node.flattenFrom(swapHeadsAndSequence(node, value), 2);
}

Value nnopt::repeatHeads(Node &node, Value value, const Size &heads) {
  Size own = getSize(node, value, kHeads);
  if (own == heads)
    return value;
  Size count = divideEvenly(node, heads, own,
                            "cannot share " + own.str() +
                                " heads among the query's " + heads.str());
  return repeatAlong(node, value, kHeads, count, Repeat::Each);
}

Value Scoring::readScale(Node &node, Value query, bool isGiven) {
  scale = node.getFloat("scale");
  if (isGiven || !query)
    return query;
  Size features = getSize(node, query, kFeatures);
  scale = features.isStatic() ? 1 / std::sqrt(features.getStatic()) : 1;
  if (features.isStatic())
    return query;
  Formula root = Formula::get(node, features).apply<SqrtOp>();
  return (Formula(node, query) / root.to(getElementTypeOrSelf(query)))
      .getValue();
}

bool Scoring::fitsOp(Value query) const {
  // The op holds its scale in f32.
  return !(cap > 0) && !sink && !getElementTypeOrSelf(query).isF64();
}

SmallVector<Value> Scoring::createSteps(Node &node, Value query,
                                        Value key) const {
  Value product = node.create<MatmulOp>(query, key, /*transpose_lhs=*/false,
                                        /*transpose_rhs=*/true);
  Value scaled =
      node.create<MulOp>(product, createScalarLike(node, query, scale));
  Value capped = scaled;
  if (cap > 0) {
    Value bound = createScalarLike(node, query, cap);
    capped = node.create<MulOp>(
        node.create<TanhOp>(node.create<DivOp>(scaled, bound)), bound);
  }
  Value masked = mask ? node.create<AddOp>(capped, mask) : capped;
  if (!sink || !masked)
    return {scaled, capped, masked,
            node.create<SoftmaxOp>(masked, kFeatures, /*log=*/false)};

  SizeVector shape = node.getShape(masked);
  Size keys = std::exchange(shape.back(), 1);
  Value all = node.create<ConcatOp>(
      ValueRange{masked, node.broadcastTo(sink, shape)}, kFeatures);
  Value weights = node.create<SoftmaxOp>(all, kFeatures, /*log=*/false);
  return {scaled, capped, masked,
          sliceAlong(node, weights, kFeatures, 0, keys)};
}

Value Scoring::attend(Node &node, Value query, Value key, Value value) const {
  if (fitsOp(query))
    return node.create<AttentionOp>(query, key, value, mask,
                                    APFloat(static_cast<float>(scale)));
  return node.create<MatmulOp>(createSteps(node, query, key).back(), value,
                               /*transpose_lhs=*/false,
                               /*transpose_rhs=*/false);
}

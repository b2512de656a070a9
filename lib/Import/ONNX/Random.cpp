//===- Random.cpp - Random numbers, as hashes of positions ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Each number depends only on a key and on its position, so a loop over them
// can be vectorised, fused and shared among threads without changing any.
//
//===----------------------------------------------------------------------===//

#include "Import/ONNX/Random.h"

#include "Import/ONNX/Handlers.h"
#include "Import/ONNX/Tensors.h"

#include "llvm/Support/MathExtras.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nnopt;

Value nnopt::createRandomKey(Node &node, std::optional<int64_t> seed) {
  auto type = RankedTensorType::get({}, node.getBuilder().getI64Type());
  if (!seed)
    return node.create<RandomKeyOp>();
  Value key = node.createConstant(DenseElementsAttr::get(type, *seed));
  Value iteration = node.getGraph().iteration;
  return iteration ? node.create<SplitMixOp>(key, iteration) : key;
}

Formula nnopt::drawUniform(Node &node, Value key, ArrayRef<Size> shape,
                           Type element, int stream) {
  auto real = dyn_cast<FloatType>(element);
  if (!real) {
    node.emitError() << "expects floats, but got " << element;
    return {node, {}};
  }
  // With no more bits than the type holds, no number is rounded up to 1.
  int precision = static_cast<int>(real.getFPMantissaWidth());
  Formula bits = Formula(node, key).apply<SplitMixOp>(stream).apply<SplitMixOp>(
      Formula::iota(node, Size::product(shape)));
  double range = std::ldexp(1.0, precision);
  return (bits.apply<BitwiseAndOp>(range - 1).to(getWideType(element)) *
          (1 / range))
      .reshape(shape)
      .to(element);
}

static Value createKeyFromSeed(Node &node) {
  if (!node.hasAttribute("seed"))
    return createRandomKey(node, std::nullopt);
  return createRandomKey(node, llvm::bit_cast<uint32_t>(node.getFloat("seed")));
}

static Formula drawInRange(Node &node, ArrayRef<Size> shape, Type element) {
  double low = node.getFloat("low", 0), high = node.getFloat("high", 1);
  Formula shares = drawUniform(node, createKeyFromSeed(node), shape, element);
  return shares.to(getWideType(element)) * (high - low) + low;
}

/// This is the Box-Muller transform.
static Formula drawNormal(Node &node, ArrayRef<Size> shape, Type element) {
  Value key = createKeyFromSeed(node);
  auto draw = [&](int stream) {
    return drawUniform(node, key, shape, getWideType(element), stream);
  };
  Formula radius = ((draw(0) * -1 + 1).apply<LogOp>() * -2).apply<SqrtOp>();
  Formula angle = draw(1) * (2 * llvm::numbers::pi);
  return radius * angle.apply<CosOp>() * node.getFloat("scale", 1) +
         node.getFloat("mean", 0);
}

/// An operator that has an input takes its shape and its default type from
/// that.
template <Formula (*Draw)(Node &, ArrayRef<Size>, Type)>
static LogicalResult importRandom(Node &node) {
  bool isLike = !node.getInputs().empty();
  FailureOr<Type> element =
      getTypeAttribute(node, "dtype",
                       isLike ? node.getType(0).getElementType()
                              : node.getBuilder().getF32Type());
  if (failed(element))
    return failure();
  Node::List given = node.getInts("shape");
  if (failed(getStaticType(given, *element, [&] { return node.emitError(); })))
    return failure();
  SizeVector shape = isLike ? node.getInputShape(0) : toSizes(given);
  return node.setOutputs(Draw(node, shape, *element).to(*element).getValue());
}

/// ONNX's function body gives a 1 with the opposite probability.
static LogicalResult importBernoulli(Node &node) {
  Type own = node.getType(0).getElementType(), wide = getWideType(own);
  FailureOr<Type> element = getTypeAttribute(node, "dtype", own);
  if (failed(element))
    return failure();
  Formula draws =
      drawUniform(node, createKeyFromSeed(node), node.getInputShape(0), wide);
  return node.setOutputs(
      draws.is(Predicate::Lt, Formula(node, node.getInput(0)).to(wide))
          .to(*element)
          .getValue());
}

/// A sample is the number of classes whose running total a draw has reached.
static LogicalResult importMultinomial(Node &node) {
  FailureOr<Type> element =
      getTypeAttribute(node, "dtype", node.getBuilder().getI32Type());
  if (failed(element) || failed(verifyInputRank(node, 0, "input", 2, 2)))
    return failure();
  SizeVector shape = node.getInputShape(0);
  int64_t samples = node.getInt("sample_size", 1);
  if (samples < 0 || samples > kMaxElements)
    return node.emitError() << "expects 'sample_size' to be from 0 to 2^40";
  if (failed(node.require(Demand::atMost(1, shape[1]), "has no classes")))
    return failure();
  Formula logits =
      Formula(node, node.getInput(0)).toF64().reshape({shape[0], 1, shape[1]});
  Formula weights = (logits - logits.reduce(ReduceKind::Max, 2)).apply<ExpOp>();
  Formula totals(node, node.create<CumSumOp>(weights.getValue(), 2));
  Formula draws =
      drawUniform(node, createKeyFromSeed(node), {shape[0], samples, 1},
                  node.getBuilder().getF64Type());
  Formula isReached =
      totals.is(Predicate::Le, draws * totals.slice(2, shape[1] - 1, 1));
  return node.setOutputs(isReached.to(*element)
                             .reduce(ReduceKind::Sum, 2)
                             .reshape({shape[0], samples})
                             .getValue());
}

void nnopt::addRandomHandlers(HandlerTable &table) {
  table["Bernoulli"] = {15, importBernoulli};
  table["Multinomial"] = {7, importMultinomial};
  table["RandomNormal"] = {1, importRandom<drawNormal>};
  table["RandomNormalLike"] = {1, importRandom<drawNormal>};
  table["RandomUniform"] = {1, importRandom<drawInRange>};
  table["RandomUniformLike"] = {1, importRandom<drawInRange>};
}

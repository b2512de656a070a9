//===- Activations.cpp - Activation functions -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Import/ONNX/Handlers.h"
#include "Import/ONNX/Shorthands.h"

#include "mlir/IR/TypeUtilities.h"

#include <limits>

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nnopt;

static LogicalResult importLeakyRelu(Node &node) {
  return node.setOutputs(node.create<LeakyReluOp>(
      node.getInput(0), node.getFloatAttr("alpha", 0.01F)));
}

static LogicalResult importElu(Node &node) {
  return node.setOutputs(
      node.create<EluOp>(node.getInput(0), node.getFloatAttr("alpha", 1)));
}

/// ONNX's function body would turn a scalar into a vector.
static LogicalResult importCelu(Node &node) {
  Value input = node.getInput(0);
  Value alpha = createScalarLike(node, input, node.getFloat("alpha", 1));
  Value power = node.create<ExpOp>(node.create<DivOp>(input, alpha));
  Value below = node.create<MulOp>(
      node.create<SubOp>(power, createScalarLike(node, input, 1)), alpha);
  return node.setOutputs(node.create<SelectOp>(
      createCompare(node, Predicate::Gt, input, 0), input, below));
}

static LogicalResult importSelu(Node &node) {
  Value elu = node.create<EluOp>(widen(node, node.getInput(0)),
                                 node.getFloatAttr("alpha", 1.67326319F));
  Value gamma =
      createScalarLike(node, elu, node.getFloat("gamma", 1.05070102F));
  return node.setOutputs(node.convert(node.create<MulOp>(elu, gamma),
                                      node.getType(0).getElementType()));
}

static Value createSwish(Node &node, Value input) {
  float alpha = node.getFloat("alpha", 1);
  if (alpha == 1)
    return node.create<SiluOp>(input);
  Value wide = widen(node, input);
  Value gate = node.create<SigmoidOp>(
      node.create<MulOp>(wide, createScalarLike(node, wide, alpha)));
  return node.convert(node.create<MulOp>(wide, gate),
                      getElementTypeOrSelf(input));
}

static LogicalResult importHardSigmoid(Node &node) {
  return node.setOutputs(node.create<HardSigmoidOp>(
      node.getInput(0), node.getFloatAttr("alpha", 0.2F),
      node.getFloatAttr("beta", 0.5F)));
}

static Value createGelu(Node &node, Value input) {
  StringRef approximation = node.getString("approximate", "none");
  if (approximation == "none")
    return node.create<GeluOp>(input);
  if (approximation == "tanh")
    return node.create<GeluTanhOp>(input);
  node.emitError() << "has the unknown approximation '" << approximation << "'";
  return {};
}

template <Value (*Activate)(Node &, Value)>
static LogicalResult importActivation(Node &node) {
  return node.setOutputs(Activate(node, node.getInput(0)));
}

template <Value (*Activate)(Node &, Value)>
static LogicalResult importGatedUnit(Node &node) {
  if (failed(requireInputShape(node, 1, "B", node.getInputShape(0))))
    return failure();
  Value gate = Activate(node, widen(node, node.getInput(0)));
  Value product = node.create<MulOp>(gate, widen(node, node.getInput(1)));
  return node.setOutputs(
      node.convert(product, node.getType(0).getElementType()));
}

static LogicalResult importPRelu(Node &node) {
  Value input = node.getInput(0);
  Value slope = node.getInput(1);
  // Before opset 7, a vector has a slope per channel.
  if (node.getOpset() < 7 && node.getType(1).getRank() == 1)
    slope = alignWithAxis(node, slope, 1, node.getType(0).getRank());
  slope = node.fitTo(slope, "slope", node.getShape(input));
  if (!slope)
    return failure();
  Value zero = node.createScalar(node.getType(0).getElementType(), 0);
  Value positive = node.create<ReluOp>(input);
  Value negative = node.create<MinOp>(input, zero);
  Value scaled = node.create<MulOp>(negative, slope);
  return node.setOutputs(node.create<AddOp>(positive, scaled));
}

/// Returns the bound that input `index` or the attribute `name` gives, if
/// `nn.clip` can hold it. Returns null if not.
static FloatAttr getClipBound(Node &node, size_t index, StringRef name,
                              float absent) {
  Value bound = node.getInput(index);
  if (!bound)
    return node.getFloatAttr(name, absent);
  Builder &builder = node.getBuilder();
  std::optional<double> value =
      getExactScalar(node, bound, builder.getF32Type());
  if (!value || getElementTypeOrSelf(bound) != node.getType(0).getElementType())
    return {};
  return builder.getF32FloatAttr(static_cast<float>(*value));
}

static LogicalResult importClip(Node &node) {
  constexpr float kInfinity = std::numeric_limits<float>::infinity();
  Value result = node.getInput(0);
  if (isa<FloatType>(getElementTypeOrSelf(result))) {
    FloatAttr low = getClipBound(node, 1, "min", -kInfinity);
    FloatAttr high = getClipBound(node, 2, "max", kInfinity);
    if (low && high)
      return node.setOutputs(node.create<ClipOp>(result, low, high));
  }
  if (node.getInput(1))
    result = node.create<MaxOp>(result, getScalarInput(node, 1, "min"));
  if (node.getInput(2))
    result = node.create<MinOp>(result, getScalarInput(node, 2, "max"));
  return node.setOutputs(result);
}

void nnopt::addActivationHandlers(HandlerTable &table) {
  table["Celu"] = {12, importCelu};
  table["Clip"] = {1, importClip};
  table["Elu"] = {1, importElu};
  table["GeGLU"] = {29, importGatedUnit<createGelu>, "", "A B"};
  table["Gelu"] = {20, importActivation<createGelu>};
  table["HardSigmoid"] = {1, importHardSigmoid};
  table["HardSwish"] = {14, importUnary<HardSwishOp>};
  table["LeakyRelu"] = {1, importLeakyRelu};
  table["Mish"] = {18, importUnary<MishOp>};
  table["PRelu"] = {1, importPRelu};
  table["Relu"] = {1, importUnary<ReluOp>};
  table["Selu"] = {6, importSelu};
  table["Sigmoid"] = {1, importUnary<SigmoidOp>};
  table["Softplus"] = {1, importUnary<SoftplusOp>};
  table["SwiGLU"] = {28, importGatedUnit<createSwish>, "", "A B"};
  table["Swish"] = {24, importActivation<createSwish>};
  table["Tanh"] = {1, importUnary<TanhOp>};
}

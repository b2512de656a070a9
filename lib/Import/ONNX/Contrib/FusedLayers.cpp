//===- FusedLayers.cpp - ONNX Runtime's layers and activations ------------===//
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

namespace {
/// An activation that a layer names in an attribute.
struct NamedActivation {
  StringLiteral name;
  size_t numParameters;
  Value (*create)(Node &node, Value x, ArrayRef<float> parameters);
};
} // namespace

/// Creates an op whose attributes are the parameters at `Indices`.
template <typename Op, size_t... Indices>
static Value createActivation(Node &node, Value x, ArrayRef<float> parameters) {
  return node.create<Op>(
      x, node.getBuilder().getF32FloatAttr(parameters[Indices])...);
}

/// Creates `alpha * Op(beta * x)`.
template <typename Op>
static Value createScaled(Node &node, Value x, ArrayRef<float> parameters) {
  return ((Formula(node, x) * parameters[1]).apply<Op>() * parameters[0])
      .getValue();
}

static Value createSelu(Node &node, Value x, ArrayRef<float> parameters) {
  Formula elu(node, createActivation<EluOp, 0>(node, x, parameters));
  return (elu * parameters[1]).getValue();
}

static Value createSoftsign(Node &node, Value x, ArrayRef<float>) {
  Formula input(node, x);
  return (input / (input.apply<AbsOp>() + 1)).getValue();
}

static Value createThresholdedRelu(Node &node, Value x,
                                   ArrayRef<float> parameters) {
  Formula input(node, x);
  return input.where(input.is(Predicate::Gt, parameters[0]), 0).getValue();
}

static constexpr NamedActivation kNamedActivations[] = {
    {"Clip", 2, createActivation<ClipOp, 0, 1>},
    {"Elu", 1, createActivation<EluOp, 0>},
    {"HardSigmoid", 2, createActivation<HardSigmoidOp, 0, 1>},
    {"HardSwish", 0, createActivation<HardSwishOp>},
    {"LeakyRelu", 1, createActivation<LeakyReluOp, 0>},
    {"ParametricSoftplus", 2, createScaled<SoftplusOp>},
    {"Relu", 0, createActivation<ReluOp>},
    {"ScaledTanh", 2, createScaled<TanhOp>},
    {"Selu", 2, createSelu},
    {"Sigmoid", 0, createActivation<SigmoidOp>},
    {"Silu", 0, createActivation<SiluOp>},
    {"Softplus", 0, createActivation<SoftplusOp>},
    {"Softsign", 0, createSoftsign},
    {"Tanh", 0, createActivation<TanhOp>},
    {"ThresholdedRelu", 1, createThresholdedRelu},
};

/// Sets the output to `value` after the attribute `activation`.
static LogicalResult activate(Node &node, Value value,
                              ArrayRef<float> parameters) {
  StringRef name = node.getString("activation", "");
  if (name.empty())
    return node.setOutputs(value);
  const auto *found =
      llvm::find_if(kNamedActivations, [&](const NamedActivation &activation) {
        return activation.name == name;
      });
  if (found == std::end(kNamedActivations))
    return node.emitError() << "has the unknown activation '" << name << "'";
  if (parameters.size() < found->numParameters)
    return node.emitError() << "has " << parameters.size() << " parameters for "
                            << name << ", which takes " << found->numParameters;
  return node.setOutputs(found->create(node, value, parameters));
}

static LogicalResult importFusedConv(Node &node) {
  if (failed(importConv(node)))
    return failure();
  Value result = node.getOutputs().front();
  if (Value addend = node.getInput(3)) {
    if (failed(requireShape(node, addend, "Z", node.getShape(result))))
      return failure();
    result = node.create<AddOp>(result, addend);
  }
  return activate(node, result, node.getFloats("activation_params"));
}

static LogicalResult importFusedGemm(Node &node) {
  if (failed(importGemm(node)))
    return failure();
  SmallVector<float> parameters;
  for (StringRef name :
       {"activation_alpha", "activation_beta", "activation_gamma"})
    if (node.hasAttribute(name))
      parameters.push_back(node.getFloat(name));
  return activate(node, node.getOutputs().front(), parameters);
}

/// With `flag`, the first dimension of an operand holds its rows.
static Value getMatrices(Node &node, size_t index, StringRef flag) {
  if (!node.getFlag(flag))
    return node.getInput(index);
  int64_t rank = node.getType(index).getRank();
  if (rank < 3) {
    node.emitError() << "expects rank 3 or more with '" << flag << "', but got "
                     << node.getType(index);
    return {};
  }
  Node::List order = llvm::to_vector(llvm::seq(rank));
  std::rotate(order.begin(), order.begin() + 1, order.end() - 1);
  return transposeBy(node, node.getInput(index), order);
}

static LogicalResult importFusedMatMul(Node &node) {
  if (failed(requireSameFloats(node, {0, 1})))
    return failure();
  Value lhs = getMatrices(node, 0, "transBatchA");
  Value rhs = getMatrices(node, 1, "transBatchB");
  Formula product(node, createMatMul(node, lhs, rhs, node.getFlag("transA"),
                                     node.getFlag("transB")));
  float alpha = node.getFloat("alpha", 1);
  return node.setOutputs((alpha == 1 ? product : product * alpha).getValue());
}

/// Sets the output to `value`, in the type of the first input.
static LogicalResult setRoundedOutput(Node &node, Value value) {
  return node.setOutputs(node.convert(value, node.getType(0).getElementType()));
}

/// Returns the first input plus the optional second, in at least f32.
static Value getBiasedInput(Node &node) {
  if (failed(requireSameFloats(node, {0, 1})))
    return {};
  return addBiasInput(node, widen(node, node.getInput(0)), 1);
}

template <typename Op>
static LogicalResult importBiasedActivation(Node &node) {
  return setRoundedOutput(node, node.create<Op>(getBiasedInput(node)));
}

static LogicalResult importQuickGelu(Node &node) {
  Formula x(node, getBiasedInput(node));
  float alpha = node.getFloat("alpha", 1.702F);
  Formula result =
      alpha == 1 ? x.apply<SiluOp>() : x * (x * alpha).apply<SigmoidOp>();
  return setRoundedOutput(node, result.getValue());
}

static LogicalResult importBiasAdd(Node &node) {
  if (failed(requireSameFloats(node, {0, 2})) ||
      failed(
          requireShape(node, node.getInput(2), "skip", node.getInputShape(0))))
    return failure();
  Value biased = getBiasedInput(node);
  return setRoundedOutput(
      node, node.create<AddOp>(biased, widen(node, node.getInput(2))));
}

static LogicalResult importBiasSplitGelu(Node &node) {
  if (failed(requireRank(node, 0, "X", {3})))
    return failure();
  Value biased = getBiasedInput(node);
  Size half = divideEvenly(node, node.getInputShape(0)[2], 2,
                           "cannot halve the last dimension of 'X'");
  Value gate = node.create<GeluOp>(sliceAlong(node, biased, 2, half, half));
  return setRoundedOutput(
      node, node.create<MulOp>(sliceAlong(node, biased, 2, 0, half), gate));
}

void nnopt::addContribLayerHandlers(HandlerTable &table) {
  table["com.microsoft.BiasAdd"] = withoutSchema("X bias skip", importBiasAdd);
  table["com.microsoft.BiasGelu"] =
      withoutSchema("A B", importBiasedActivation<GeluOp>);
  table["com.microsoft.BiasSplitGelu"] =
      withoutSchema("X bias", importBiasSplitGelu);
  table["com.microsoft.FastGelu"] =
      withoutSchema("X bias?", importBiasedActivation<GeluTanhOp>);
  table["com.microsoft.FusedConv"] =
      withoutSchema("X W B? Z?", importFusedConv, "As for Conv.");
  table["com.microsoft.FusedGemm"] = withoutSchema("A B C?", importFusedGemm);
  table["com.microsoft.FusedMatMul"] = withoutSchema("A B", importFusedMatMul);
  table["com.microsoft.Gelu"] = withoutSchema("X", importUnary<GeluOp>);
  table["com.microsoft.QuickGelu"] = withoutSchema("X", importQuickGelu);
  table["com.microsoft.TransposeMatMul"] =
      withoutSchema("A B", importFusedMatMul);
}

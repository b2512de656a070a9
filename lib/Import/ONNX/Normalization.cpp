//===- Normalization.cpp - Normalisations and softmax ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Import/ONNX/Handlers.h"
#include "Import/ONNX/Layers.h"
#include "Import/ONNX/Shorthands.h"
#include "Import/ONNX/Tensors.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nnopt;

static bool isTrainingBatchNorm(Node &node) {
  if (node.getOpset() < 7)
    return !node.getFlag("is_test");
  if (node.getOpset() < 14)
    return node.hasOutputAfter(0);
  return node.getFlag("training_mode");
}

/// ONNX lets the parameters mix float types. The op takes them all in the
/// data's type, or all in f32 beside narrower data.
static Type getParameterType(Node &node) {
  Type data = node.getType(0).getElementType();
  bool allMatch = llvm::all_of(node.getInputs(), [&](Value input) {
    return getElementTypeOrSelf(input) == data;
  });
  return allMatch || data.isF64() ? data : node.getBuilder().getF32Type();
}

static LogicalResult importBatchNormalization(Node &node) {
  RankedTensorType type = node.getType(0);
  // Without `spatial`, each element of a sample is a channel of its own. A
  // vector is a batch with one channel.
  bool isPerElement = !node.getFlag("spatial", true) && type.getRank() > 2;
  bool isFlattened = isPerElement || type.getRank() == 1;
  Value input = node.getInput(0);
  if (isFlattened)
    input = node.flattenFrom(input, 1);
  Type parameterType = getParameterType(node);
  SmallVector<Value, 4> parameters;
  for (Value parameter : node.getInputs().drop_front())
    parameters.push_back(
        node.convert(isPerElement ? node.flattenFrom(parameter, 0) : parameter,
                     parameterType));

  Builder &builder = node.getBuilder();
  bool isTraining = isTrainingBatchNorm(node);
  FloatAttr momentum = node.getFloatAttr("momentum", 0.9F);
  auto op = node.createOp<BatchNormOp>(
      Type(), TypeRange(), input, parameters[0], parameters[1], parameters[2],
      parameters[3], builder.getAttr<DataFormatAttr>(DataFormat::NCHW),
      node.getFloatAttr("epsilon", 1e-5F), isTraining ? momentum : FloatAttr(),
      builder.getAttr<ModeAttr>(isTraining ? Mode::Training : Mode::Inference));
  if (!op)
    return failure();

  SmallVector<Value> outputs = {
      isFlattened ? node.reshape(op.getOutput(), node.getInputShape(0))
                  : op.getOutput()};
  if (isTraining) {
    // The running mean and variance replace the last two inputs.
    for (auto [value, old] : llvm::zip(op.getStatistics().take_back(2),
                                       node.getInputs().take_back(2))) {
      Value updated = node.convert(value, getElementTypeOrSelf(old));
      outputs.push_back(isPerElement ? node.reshape(updated, node.getShape(old))
                                     : updated);
    }
  }
  return node.setOutputs(outputs);
}

static LogicalResult importLRN(Node &node) {
  Builder &builder = node.getBuilder();
  return node.setOutputs(node.create<LrnOp>(
      node.getInput(0), builder.getAttr<DataFormatAttr>(DataFormat::NCHW),
      builder.getI64IntegerAttr(node.getInt("size")),
      node.getFloatAttr("alpha", 1e-4F), node.getFloatAttr("beta", 0.75F),
      node.getFloatAttr("bias", 1), /*within_channel=*/UnitAttr(),
      builder.getAttr<ModeAttr>(Mode::Inference)));
}

template <bool IsLog>
static LogicalResult importSoftmax(Node &node) {
  Value input = node.getInput(0);
  RankedTensorType type = node.getType(0);
  // Before opset 13, softmax spans all the dimensions from the axis on.
  bool spansRest = node.getOpset() < 13;
  FailureOr<int64_t> axis =
      node.resolveAxis(node.getInt("axis", spansRest ? 1 : -1), type.getRank());
  if (failed(axis))
    return failure();
  SizeVector shape = node.getShape(input);
  if (!spansRest || Size::product(ArrayRef(shape).drop_front(*axis + 1)) == 1)
    return node.setOutputs(node.create<SoftmaxOp>(input, *axis, IsLog));
  Value flat =
      node.create<SoftmaxOp>(node.flattenFrom(input, *axis), *axis, IsLog);
  return node.setOutputs(node.reshape(flat, shape));
}

/// Returns the type in which an operator gives its statistics, and at least in
/// which it computes them.
static FailureOr<Type> getStashType(Node &node) {
  constexpr int64_t kFloat = 1;
  return importElementType(node.getInt("stash_type", kFloat),
                           node.getBuilder().getContext(),
                           [&] { return node.emitError() << "'stash_type' "; });
}

/// Scales and shifts `value`, and converts it to `result`.
static Value createAffine(Node &node, Value value, Value scale, Value bias,
                          Type result) {
  if (!value)
    return {};
  Type element = getElementTypeOrSelf(value);
  if (scale)
    value = node.create<MulOp>(value, node.convert(scale, element));
  if (bias)
    value = node.create<AddOp>(value, node.convert(bias, element));
  return node.convert(value, result);
}

std::array<Value, 2> nnopt::createStatistics(Node &node, Value input,
                                             int64_t axis, float epsilon,
                                             Type result, bool isCentred) {
  Node::List axes = llvm::to_vector(llvm::seq(axis, node.getType(0).getRank()));
  input = widen(node, input);
  Value mean = node.create<ReduceOp>(input, ReduceKind::Mean, axes);
  Value centred = isCentred ? node.create<SubOp>(input, mean) : input;
  Value variance = node.create<ReduceOp>(node.create<MulOp>(centred, centred),
                                         ReduceKind::Mean, axes);
  Value inverse = node.create<RsqrtOp>(
      node.create<AddOp>(variance, createScalarLike(node, input, epsilon)));
  return {node.convert(mean, result), node.convert(inverse, result)};
}

/// Imports LayerNormalization, or else an RMS norm.
template <bool IsCentred>
static LogicalResult importLayerNormalization(Node &node) {
  RankedTensorType type = node.getType(0);
  FailureOr<int64_t> axis =
      node.resolveAxis(node.getInt("axis", -1), type.getRank());
  FailureOr<Type> stash = getStashType(node);
  if (failed(axis) || failed(stash))
    return failure();
  Value input = node.getInput(0);
  Value scale = node.fitTo(node.getInput(1), "scale", node.getShape(input));
  Value bias = node.fitTo(node.getInput(2), "B", node.getShape(input));
  if (stash->isF64())
    input = node.convert(input, *stash);
  if (!input)
    return failure();

  // ONNX's parameters may also vary before the axis, or differ in type.
  auto fits = [&](Value parameter) {
    return !parameter ||
           (getElementTypeOrSelf(parameter) == getElementTypeOrSelf(input) &&
            getTensorType(parameter).getRank() <= type.getRank() - *axis);
  };
  Value ownScale, ownBias;
  if (fits(scale) && fits(bias)) {
    std::swap(scale, ownScale);
    std::swap(bias, ownBias);
  } else {
    input = widen(node, input);
  }
  FloatAttr epsilon = node.getFloatAttr("epsilon", 1e-5F);
  Value output = IsCentred ? node.create<LayerNormOp>(input, ownScale, ownBias,
                                                      *axis, epsilon.getValue())
                           : node.create<RmsNormOp>(input, ownScale, *axis,
                                                    epsilon.getValue());
  output =
      createAffine(node, output, scale, bias, node.getType(1).getElementType());
  if (!node.hasOutputAfter(0))
    return node.setOutputs(output);
  auto [mean, inverse] =
      createStatistics(node, input, *axis, epsilon.getValue().convertToFloat(),
                       *stash, IsCentred);
  return IsCentred ? node.setOutputs({output, mean, inverse})
                   : node.setOutputs({output, inverse});
}

/// Normalises `input` over its dimensions from 2 on.
static Value normalizeGroups(Node &node, Value input) {
  return node.create<LayerNormOp>(widen(node, input), Value(), Value(), 2,
                                  APFloat(node.getFloat("epsilon", 1e-5F)));
}

/// Applies the inputs `scale` and `bias` along dimension 1 of `value`.
static Value scaleChannels(Node &node, Value value) {
  if (!value)
    return {};
  RankedTensorType type = getTensorType(value);
  Size channels = node.getShape(value)[1];
  auto align = [&](size_t index, StringRef name) {
    Value vector = node.getInput(index);
    if (failed(
            nn::detail::verifyPerChannel(vector, name, type.getDimSize(1),
                                         [&] { return node.emitError(); })) ||
        failed(node.require(
            Demand::equal(node.getInputShape(index)[0], channels))))
      return Value();
    return alignWithAxis(node, vector, 1, type.getRank());
  };
  Value scale = align(1, "scale");
  Value bias = scale ? align(2, "bias") : Value();
  return createAffine(node, value, scale, bias,
                      node.getType(0).getElementType());
}

static LogicalResult importInstanceNormalization(Node &node) {
  if (node.getType(0).getRank() < 3)
    return node.emitError()
           << "expects rank 3 or more, but got " << node.getType(0);
  return node.setOutputs(
      scaleChannels(node, normalizeGroups(node, node.getInput(0))));
}

Value nnopt::createGroupNorm(Node &node, Value input, int64_t groups,
                             bool mayBePerGroup) {
  if (!input)
    return {};
  SizeVector shape = node.getShape(input);
  std::string complaint = "cannot divide " + shape[1].str() +
                          " channels into " + std::to_string(groups) +
                          " groups";
  if (groups < 1) {
    node.emitError() << complaint;
    return {};
  }
  Size members = divideEvenly(node, shape[1], groups, complaint);

  Value value = normalizeGroups(
      node,
      node.reshape(input,
                   {shape[0], groups,
                    members * Size::product(ArrayRef(shape).drop_front(2))}));
  if (mayBePerGroup && node.getType(1).getShape() == ArrayRef(groups))
    return node.reshape(scaleChannels(node, value), shape);
  return scaleChannels(node, node.reshape(value, shape));
}

static LogicalResult importGroupNormalization(Node &node) {
  RankedTensorType type = node.getType(0);
  FailureOr<Type> stash = getStashType(node);
  if (failed(stash))
    return failure();
  if (type.getRank() < 2)
    return node.emitError() << "expects rank 2 or more, but got " << type;
  Value input = node.getInput(0);
  // Before opset 21, the parameters are per group.
  return node.setOutputs(createGroupNorm(
      node, stash->isF64() ? node.convert(input, *stash) : input,
      node.getInt("num_groups"), /*mayBePerGroup=*/node.getOpset() < 21));
}

void nnopt::addNormalizationHandlers(HandlerTable &table) {
  table["BatchNormalization"] = {1, importBatchNormalization,
                                 "Training mode gives the running statistics, "
                                 "but not `saved_mean` or `saved_var`."};
  table["GroupNormalization"] = {18, importGroupNormalization};
  table["InstanceNormalization"] = {1, importInstanceNormalization};
  table["LRN"] = {1, importLRN};
  // ONNX Runtime had this in the default domain before ONNX did.
  table["LayerNormalization"] =
      withoutSchema("X Scale B?", importLayerNormalization</*IsCentred=*/true>);
  table["LogSoftmax"] = {1, importSoftmax</*IsLog=*/true>};
  table["RMSNormalization"] = {23,
                               importLayerNormalization</*IsCentred=*/false>};
  table["SimplifiedLayerNormalization"] =
      withoutSchema("X scale", importLayerNormalization</*IsCentred=*/false>,
                    "It is ONNX Runtime's name for RMSNormalization.");
  table["Softmax"] = {1, importSoftmax</*IsLog=*/false>};
}

//===- Normalization.cpp - Batch norm, LRN and softmax --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Import/ONNX/Handlers.h"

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
      isFlattened ? node.unflatten(op.getOutput(), type) : op.getOutput()};
  if (isTraining) {
    // The running mean and variance replace the last two inputs.
    for (auto [value, old] : llvm::zip(op.getStatistics().take_back(2),
                                       node.getInputs().take_back(2))) {
      Value updated = node.convert(value, getElementTypeOrSelf(old));
      outputs.push_back(
          isPerElement ? node.unflatten(updated, getTensorType(old)) : updated);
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

static LogicalResult importSoftmax(Node &node) {
  Value input = node.getInput(0);
  RankedTensorType type = node.getType(0);
  // Before opset 13, softmax spans all the dimensions from the axis on.
  bool spansRest = node.getOpset() < 13;
  FailureOr<int64_t> axis =
      node.resolveAxis(node.getInt("axis", spansRest ? 1 : -1), type.getRank());
  if (failed(axis))
    return failure();
  if (!spansRest || getMergedDim(type, *axis + 1, type.getRank()) == 1)
    return node.setOutputs(node.create<SoftmaxOp>(input, *axis));
  Value flat = node.create<SoftmaxOp>(node.flattenFrom(input, *axis), *axis);
  return node.setOutputs(node.unflatten(flat, type));
}

void nnopt::addNormalizationHandlers(HandlerTable &table) {
  table["BatchNormalization"] = {1, importBatchNormalization};
  table["LRN"] = {1, importLRN};
  table["Softmax"] = {1, importSoftmax};
}

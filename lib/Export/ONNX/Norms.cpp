//===- Norms.cpp - Bias and normalisation ---------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Export/ONNX/Writer.h"

#include <cmath>

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nnopt::exporter;

Tensor *nnopt::exporter::alignAlong(Writer &writer, Value vector, int64_t axis,
                                    int64_t rank) {
  Tensor *tensor = writer.get(vector);
  if (!tensor->data || tensor->type.getRank() != 1)
    return writer.graph.unsqueeze(
        tensor, llvm::to_vector(llvm::seq<int64_t>(1, rank - axis)));
  SmallVector<int64_t> shape(rank - axis, 1);
  shape.front() = tensor->type.getDimSize(0);
  ConstantBuilder aligned(tensor->type.clone(shape));
  aligned.copyRow(0, *tensor->data, 0, 1, shape.front());
  return writer.graph.constant(*ConstantData::get(aligned.finish()),
                               tensor->nameHint);
}

static void writeBiasAdd(Writer &writer, BiasAddOp op) {
  int64_t rank = op.getType().getRank();
  writer.emit(op, "Add",
              {writer.get(op.getInput()),
               alignAlong(writer, op.getBias(),
                          getChannelDim(op.getDataFormat(), rank), rank)});
}

/// Returns the scale and the shift of a batch norm, if they are finite
/// constants.
static std::optional<std::pair<Tensor *, Tensor *>>
foldBatchNorm(Graph &graph, BatchNormOp op) {
  SmallVector<SmallVector<double>, 4> vectors;
  for (Value vector : op.getOperands().drop_front()) {
    std::optional<ConstantData> data = ConstantData::match(vector);
    if (!data)
      return std::nullopt;
    vectors.push_back(data->getFloats());
  }
  RankedTensorType type =
      op.getOutput().getType().clone(op.getScale().getType().getShape());
  ConstantBuilder scales(type), shifts(type);
  for (auto [i, gamma, beta, mean, variance] :
       llvm::enumerate(vectors[0], vectors[1], vectors[2], vectors[3])) {
    double scale =
        gamma / std::sqrt(variance + op.getEpsilonAttr().getValueAsDouble());
    scales.setFloat(int64_t(i), scale);
    shifts.setFloat(int64_t(i), beta - mean * scale);
  }
  if (!scales.isFinite() || !shifts.isFinite())
    return std::nullopt;
  return std::pair(graph.constant(*ConstantData::get(scales.finish())),
                   graph.constant(*ConstantData::get(shifts.finish())));
}

static void writeBatchNorm(Writer &writer, BatchNormOp op) {
  if (op.isTraining()) {
    writer.refuse(op) << "it is in training mode; run nn-set-inference-mode";
    return;
  }
  Graph &graph = writer.graph;
  RankedTensorType type = op.getOutput().getType();
  SmallVector<Tensor *> inputs = writer.getAll(op.getOperands());
  bool isLast = getChannelDim(op.getDataFormat(), type.getRank()) != 1;
  if (isLast) {
    if (auto affine = foldBatchNorm(graph, op))
      return writer.emit(
          op, "Add",
          {graph.add("Mul", {inputs[0], affine->first}), affine->second});
    inputs[0] = graph.transpose(
        inputs[0], getSwitchPermutation(DataFormat::NHWC, type.getRank()));
  }
  // Older opsets need one type for the data and the parameters.
  Type wide = op.getScale().getType().getElementType();
  bool widens = wide != type.getElementType() && !graph.has(15);
  if (widens)
    inputs[0] = graph.cast(inputs[0], wide);
  Tensor *result = graph.add("BatchNormalization", inputs,
                             {{"epsilon", op.getEpsilonAttr()}});
  if (widens)
    result = graph.narrow(result, type.getElementType());
  if (isLast)
    result = graph.transpose(
        result, getSwitchPermutation(DataFormat::NCHW, type.getRank()));
  writer.define(op.getOutput(), result);
}

/// The pieces are in the order in which runtimes recognise them.
static Tensor *normalizeInPieces(Graph &graph, Tensor *input,
                                 RankedTensorType type, int64_t axis,
                                 FloatAttr epsilon, bool isCentred) {
  // The squares would overflow a narrow type.
  Type element = type.getElementType();
  bool widens = isNarrowFloat(element);
  if (widens) {
    element = graph.model.builder.getF32Type();
    input = graph.cast(input, element);
  }
  auto axes = llvm::to_vector(llvm::seq<int64_t>(axis, type.getRank()));
  // Older opsets count axes only from the front.
  if (graph.has(11))
    for (int64_t &each : axes)
      each -= type.getRank();
  if (isCentred)
    input = graph.add("Sub", {input, graph.reduce("ReduceMean", input, axes)});
  Tensor *variance = graph.reduce(
      "ReduceMean", graph.add("Pow", {input, graph.fill(element, 2)}), axes);
  Tensor *sum = graph.add(
      "Add", {variance, graph.fill(element, epsilon.getValueAsDouble())});
  Tensor *result = graph.add("Div", {input, graph.add("Sqrt", sum)});
  return widens ? graph.narrow(result, type.getElementType()) : result;
}

/// `bias` is null for an RMS norm.
template <typename Op>
static void writeTrailingNorm(Writer &writer, Op op, Value bias) {
  constexpr bool kIsCentred = std::is_same_v<Op, LayerNormOp>;
  Graph &graph = writer.graph;
  RankedTensorType type = op.getType();
  Type element = type.getElementType();
  int64_t axis = op.getAxisAttr().getInt();
  ArrayRef<int64_t> shape = type.getShape().drop_front(axis);
  Tensor *result = writer.get(op.getInput());
  Value scale = op.getScale();
  Setting epsilon("epsilon", op.getEpsilonAttr());
  auto isFull = [&](Value parameter) {
    return parameter && getTensorType(parameter).getShape() == shape;
  };

  // These operators compute in f32.
  if (graph.has(kIsCentred ? 17 : 23) && !element.isF64() &&
      (isFull(scale) || !ShapedType::isDynamicShape(shape))) {
    Tensor *own = isFull(scale) ? writer.get(std::exchange(scale, {}))
                                : graph.fill(element, 1, shape);
    Tensor *shift =
        !scale && isFull(bias) ? writer.get(std::exchange(bias, {})) : nullptr;
    result = graph.add(kIsCentred ? "LayerNormalization" : "RMSNormalization",
                       {result, own, shift},
                       {{"axis", axis - type.getRank()}, epsilon});
  } else if (kIsCentred && axis == 2 && !element.isF64() &&
             !type.isDynamicDim(1) && !scale && !bias) {
    result = graph.add("InstanceNormalization",
                       {result, graph.fill(element, 1, type.getDimSize(1)),
                        graph.fill(element, 0, type.getDimSize(1))},
                       epsilon);
  } else {
    result = normalizeInPieces(graph, result, type, axis, op.getEpsilonAttr(),
                               kIsCentred);
  }
  if (scale)
    result = graph.add("Mul", {result, writer.get(scale)});
  if (bias)
    result = graph.add("Add", {result, writer.get(bias)});
  writer.define(op, result);
}

static void writeLayerNorm(Writer &writer, LayerNormOp op) {
  writeTrailingNorm(writer, op, op.getBias());
}

static void writeRmsNorm(Writer &writer, RmsNormOp op) {
  writeTrailingNorm(writer, op, Value());
}

static void writeSoftmax(Writer &writer, SoftmaxOp op) {
  Graph &graph = writer.graph;
  StringRef type = op.getLog() ? "LogSoftmax" : "Softmax";
  ArrayRef<int64_t> shape = op.getType().getShape();
  int64_t axis = op.getAxisAttr().getInt();
  Tensor *input = writer.get(op.getInput());
  // Before opset 13, it spans all the dimensions from the axis on.
  if (graph.has(13) || llvm::all_of(shape.drop_front(axis + 1),
                                    [](int64_t size) { return size == 1; }))
    return writer.emit(op, type, input, {{"axis", axis}});
  auto swap = llvm::to_vector(llvm::seq(llvm::size(shape)));
  std::swap(swap[axis], swap.back());
  Tensor *result = graph.add(type, graph.transpose(input, swap),
                             {{"axis", shape.size() - 1}});
  writer.define(op, graph.transpose(result, swap));
}

void nnopt::exporter::addNormWriters(OpTable &table) {
  table.add(writeBatchNorm);
  table.add(writeBiasAdd);
  table.add(writeLayerNorm);
  table.add(writeRmsNorm);
  table.add(writeSoftmax);
}

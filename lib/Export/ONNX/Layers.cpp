//===- Layers.cpp - Convolutions and poolings -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Dialect/NN/Window.h"
#include "Export/ONNX/Writer.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nnopt::exporter;

/// Returns the first operand of `op`, with its channels first.
template <typename Op>
static Tensor *getImage(Writer &writer, Op op) {
  Value input = op->getOperand(0);
  if (op.getDataFormat() == DataFormat::NCHW)
    return writer.get(input);
  return writer.graph.transpose(
      writer.get(input),
      getSwitchPermutation(DataFormat::NHWC, getTensorType(input).getRank()));
}

/// Gives `image`, whose channels come first, the format of `op`.
template <typename Op>
static Tensor *restoreFormat(Writer &writer, Op op, Tensor *image) {
  if (op.getDataFormat() == DataFormat::NCHW)
    return image;
  return writer.graph.transpose(
      image, getSwitchPermutation(DataFormat::NCHW, op.getType().getRank()));
}

/// Leaves out the newer attributes where they have their default values.
static Settings describeWindow(const Window &window) {
  Settings settings = {{"kernel_shape", window.kernel},
                       {"strides", window.strides},
                       {"pads", window.pads}};
  if (llvm::any_of(window.dilations, [](int64_t step) { return step != 1; }))
    settings.emplace_back("dilations", window.dilations);
  if (window.ceilMode)
    settings.emplace_back("ceil_mode", 1);
  return settings;
}

template <typename Op>
static Tensor *convolve(Writer &writer, Op op, Value bias) {
  Settings settings = describeWindow(Window::getForConv(op));
  settings.emplace_back("group", op.getGroups());
  constexpr bool kIsTransposed = std::is_same_v<Op, ConvTransposeOp>;
  if constexpr (kIsTransposed)
    if (op.getOutputPadding())
      settings.emplace_back("output_padding", *op.getOutputPadding());
  return restoreFormat(
      writer, op,
      writer.graph.add(
          kIsTransposed ? "ConvTranspose" : "Conv",
          {getImage(writer, op), writer.get(op.getFilter()), writer.get(bias)},
          settings));
}

template <typename Op>
static void writeConvolution(Writer &writer, Op op) {
  auto biased = getOnlyUser<BiasAddOp>(op);
  if (biased && biased.getDataFormat() == op.getDataFormat())
    writer.define(biased, convolve(writer, op, biased.getBias()));
  else
    writer.define(op, convolve(writer, op, Value()));
}

static void writeFusedConv(Writer &writer, FusedConvOp op) {
  writer.define(op, applyPostOps(writer, op, convolve(writer, op, op.getBias()),
                                 op.getPostOps(), op.getPostOperands()));
}

static void writeMaxPool(Writer &writer, MaxPoolOp op) {
  Tensor *maxima = writer.graph.add("MaxPool", getImage(writer, op),
                                    describeWindow(Window::getForPool(op)));
  writer.define(op, restoreFormat(writer, op, maxima));
}

static void writeMaxPoolIndices(Writer &writer, MaxPoolIndicesOp op) {
  Settings settings = describeWindow(Window::getForPool(op));
  settings.emplace_back("storage_order", op.getColumnMajor());
  Tensor *indices =
      writer.graph.addNode("MaxPool", getImage(writer, op), settings, 2).back();
  writer.define(op, restoreFormat(writer, op, indices));
}

static void writeAvgPool(Writer &writer, AvgPoolOp op) {
  Settings settings = describeWindow(Window::getForPool(op));
  settings.emplace_back("count_include_pad", op.getCountPads());
  Tensor *means =
      writer.graph.add("AveragePool", getImage(writer, op), settings);
  writer.define(op, restoreFormat(writer, op, means));
}

static void writeLrn(Writer &writer, LrnOp op) {
  Graph &graph = writer.graph;
  Tensor *input = getImage(writer, op);
  if (!op.getWithinChannel()) {
    Tensor *result = graph.add("LRN", input,
                               {{"size", op.getSize()},
                                {"alpha", op.getAlphaAttr()},
                                {"beta", op.getBetaAttr()},
                                {"bias", op.getBiasAttr()}});
    return writer.define(op, restoreFormat(writer, op, result));
  }
  int64_t size = op.getSizeAttr().getInt(), rank = op.getType().getRank() - 2;
  SmallVector<int64_t> kernel(rank, size), pads(rank, (size - 1) / 2);
  pads.append(rank, size / 2);
  Tensor *scale = graph.add(
      "AveragePool", graph.add("Mul", {input, input}),
      {{"kernel_shape", kernel}, {"pads", pads}, {"count_include_pad", 1}});
  for (auto [type, number] :
       {std::pair("Mul", op.getAlphaAttr()), std::pair("Add", op.getBiasAttr()),
        std::pair("Pow", op.getBetaAttr())})
    scale = graph.add(type, {scale, graph.fill(op.getType().getElementType(),
                                               number.getValueAsDouble())});
  writer.define(op,
                restoreFormat(writer, op, graph.add("Div", {input, scale})));
}

void nnopt::exporter::addLayerWriters(OpTable &table) {
  table.add(writeAvgPool);
  table.add(writeConvolution<ConvOp>);
  table.add(writeConvolution<ConvTransposeOp>);
  table.add(writeFusedConv);
  table.add(writeLrn);
  table.add(writeMaxPool);
  table.add(writeMaxPoolIndices);
}

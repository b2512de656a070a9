//===- Quantization.cpp - Quantisation and packed integers ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Dialect/NN/Quantization.h"
#include "Export/ONNX/Writer.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nnopt::exporter;

/// Returns the constant of 2 or 4 bits that `value` is, if the opset has one.
static Tensor *matchPacked(Graph &graph, Value value) {
  auto reshape = value.getDefiningOp<ReshapeOp>();
  auto op = (reshape ? reshape.getInput() : value).getDefiningOp<UnpackOp>();
  if (!op || !getTensorType(value).hasStaticShape())
    return nullptr;
  std::optional<ConstantData> data = ConstantData::match(op.getInput());
  int64_t bits = op.getBitsAttr().getInt();
  // In ONNX, a row does not start on a new byte.
  bool isDense = op.getType().getRank() == 1 || op.getSize() * bits % 8 == 0;
  if (!data || !isDense || !graph.has(bits == 4 ? 21 : 25))
    return nullptr;
  return graph.model.getConstant(*data, getTensorType(value), bits,
                                 getNameIn(op.getLoc()));
}

Tensor *Writer::getPacked(Value value) {
  Tensor *packed = value ? matchPacked(graph, value) : nullptr;
  return packed ? packed : get(value);
}

static void writeUnpack(Writer &writer, UnpackOp op) {
  Graph &graph = writer.graph;
  Type byte = op.getType().getElementType();
  if (Tensor *packed = matchPacked(graph, op))
    return writer.define(op, graph.cast(packed, byte));

  // Dividing the byte by these powers brings each integer to its lowest bits.
  Builder &builder = graph.model.builder;
  Type wide = builder.getI32Type();
  int32_t count = 1 << op.getBits();
  SmallVector<int32_t> powers;
  for (int32_t power = 1; power < 256; power *= count)
    powers.push_back(power);
  auto apply = [&](StringRef type, Tensor *input, double number) {
    return graph.add(type, {input, graph.fill(wide, number)});
  };
  int64_t rank = op.getType().getRank();
  Tensor *parts = graph.cast(writer.get(op.getInput()), wide);
  if (!byte.isUnsignedInteger())
    parts = apply("Mod", parts, 256);
  parts = graph.add(
      "Div",
      {graph.unsqueeze(parts, rank),
       graph.constant(*ConstantData::get(builder.getI32TensorAttr(powers)))});
  int32_t offset = byte.isUnsignedInteger() ? 0 : count / 2;
  parts = offset
              ? apply("Sub", apply("Mod", apply("Add", parts, offset), count),
                      offset)
              : apply("Mod", parts, count);

  SizeVector split = writer.getShape(op.getInput()), rows = split;
  split.push_back(llvm::size(powers));
  rows.back() *= split.back();
  parts = reshapeTo(writer, graph.cast(parts, byte), split, rows);
  if (int64_t size = op.getSizeAttr().getInt(); rows.back() != size)
    parts = graph.add("Slice", {parts, graph.list(0), graph.list(size),
                                graph.list(rank - 1)});
  writer.define(op, parts);
}

/// Returns whether QuantizeLinear or its inverse takes the parameters of `op`.
template <typename Op>
static bool fitsOperator(Graph &graph, Op op, Type integers) {
  Type floats = op.getScale().getType().getElementType();
  int since = op.getBlock() || integers.isInteger(16) ? 21
              : !floats.isF32()                       ? 19
              : op.getAxis()                          ? 13
                                                      : 10;
  return graph.has(since) && !floats.isF64() &&
         (!op.getZeroPoint() || op.getZeroPoint().getType().getShape() ==
                                    op.getScale().getType().getShape());
}

template <typename Op>
static Settings describeGranularity(Op op) {
  Settings settings;
  if (op.getAxis())
    settings.emplace_back("axis", *op.getAxis());
  if (op.getBlock() && op.getScale().getType().getRank() > 0)
    settings.emplace_back("block_size", *op.getBlock());
  return settings;
}

/// Returns a scale or a zero point in a shape that broadcasts to the input.
template <typename Op>
static Tensor *spreadParameter(Writer &writer, Op op, Value parameter) {
  if (getTensorType(parameter).getRank() == 0)
    return writer.get(parameter);
  int64_t axis = op.getAxisAttr().getInt();
  if (!op.getBlock())
    return alignAlong(writer, parameter, axis, op.getType().getRank());
  Graph &graph = writer.graph;
  Tensor *blocks =
      graph.add("Div", {countUpTo(writer, writer.getShape(op)[axis]),
                        graph.integer(op.getBlockAttr().getInt())});
  return graph.add("Gather", {writer.get(parameter), blocks}, {{"axis", axis}});
}

static void writeDequantize(Writer &writer, DequantizeOp op) {
  Graph &graph = writer.graph;
  Type integers = op.getInput().getType().getElementType();
  Value zero = op.getZeroPoint();
  if (fitsOperator(graph, op, integers) && !(zero && integers.isInteger(32))) {
    Tensor *input = writer.getPacked(op.getInput());
    Tensor *point = writer.getPacked(zero);
    if (point && point->bits != input->bits)
      std::tie(input, point) =
          std::pair(writer.get(op.getInput()), writer.get(zero));
    return writer.emit(op, "DequantizeLinear",
                       {input, writer.get(op.getScale()), point},
                       describeGranularity(op));
  }
  Tensor *values = writer.get(op.getInput());
  if (zero) {
    Type wide =
        graph.model.builder.getIntegerType(integers.isInteger(32) ? 64 : 32);
    values =
        graph.add("Sub", {graph.cast(values, wide),
                          graph.cast(spreadParameter(writer, op, zero), wide)});
  }
  writer.emit(op, "Mul",
              {graph.cast(values, op.getType().getElementType()),
               spreadParameter(writer, op, op.getScale())});
}

static void writeQuantize(Writer &writer, QuantizeOp op) {
  Graph &graph = writer.graph;
  Tensor *input = writer.get(op.getInput());
  Value zero = op.getZeroPoint();
  ArrayRef<int64_t> shape = op.getScale().getType().getShape();
  if (fitsOperator(graph, op, op.getTo()) && !op.getBits() &&
      !op.getTo().isInteger(32) && (zero || !ShapedType::isDynamicShape(shape)))
    return writer.emit(
        op, "QuantizeLinear",
        {input, writer.get(op.getScale()),
         zero ? writer.get(zero) : graph.fill(op.getTo(), 0, shape)},
        describeGranularity(op));

  // Unlike narrower floats, these hold every integer of the range.
  Builder &builder = graph.model.builder;
  Type wide = op.getTo().isInteger(32) ? builder.getF64Type()
                                       : Type(builder.getF32Type());
  Tensor *values = graph.cast(
      graph.add("Round",
                graph.add("Div",
                          {input, spreadParameter(writer, op, op.getScale())})),
      wide);
  if (zero)
    values = graph.add(
        "Add", {values, graph.cast(spreadParameter(writer, op, zero), wide)});
  auto [low, high] = QuantizedRange::get(op);
  values = graph.add("Clip", {values, graph.fill(wide, double(low)),
                              graph.fill(wide, double(high))});
  writer.define(op, graph.cast(values, op.getTo()));
}

static void writeDynamicQuantize(Writer &writer, DynamicQuantizeOp op) {
  for (auto [result, output] :
       llvm::zip(op.getResults(),
                 writer.graph.addNode("DynamicQuantizeLinear",
                                      writer.get(op.getInput()), {}, 3)))
    writer.define(result, output);
}

void nnopt::exporter::addQuantizationWriters(OpTable &table) {
  table.add(writeDequantize);
  table.add(writeDynamicQuantize);
  table.add(writeQuantize);
  table.add(writeUnpack);
}

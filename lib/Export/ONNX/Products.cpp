//===- Products.cpp - Matrix products and attention -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Export/ONNX/Writer.h"

#include <cmath>

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nnopt::exporter;

/// `input` is what `getBroadcasting` gave for `operand`.
static Tensor *transposeMatrices(Writer &writer, Tensor *input, Value operand) {
  // A transpose needs the rank, which a broadcast may have changed.
  int64_t rank = getTensorType(operand).getRank();
  for (auto op = operand.getDefiningOp<BroadcastOp>(); op;
       op = op.getInput().getDefiningOp<BroadcastOp>())
    if (op.getInput().getType().getRank() != rank)
      input = writer.get(operand);
  auto permutation = llvm::to_vector(llvm::seq(rank));
  std::swap(permutation.end()[-2], permutation.back());
  return writer.graph.transpose(input, permutation);
}

template <typename Op>
static bool isGemm(Op op) {
  return op.getType().getRank() == 2 &&
         isa<FloatType>(op.getType().getElementType());
}

template <typename Op>
static Tensor *multiply(Writer &writer, Op op, Value bias) {
  Graph &graph = writer.graph;
  bool flags[] = {op.getTransposeLhs(), op.getTransposeRhs()};
  ValueRange operands = op->getOperands().take_front(2);
  if (isGemm(op) && (bias || ((flags[0] || flags[1]) && graph.has(11))))
    return graph.add(
        "Gemm",
        {writer.get(operands[0]), writer.get(operands[1]), writer.get(bias)},
        {{"transA", flags[0]}, {"transB", flags[1]}});
  SmallVector<Tensor *> inputs =
      writer.getBroadcasting(operands, writer.getShape(op), /*skipped=*/2);
  for (auto [input, operand, flag] : llvm::zip(inputs, operands, flags))
    if (flag)
      input = transposeMatrices(writer, input, operand);
  Tensor *product = graph.add("MatMul", inputs);
  return bias ? graph.add("Add", {product, writer.get(bias)}) : product;
}

static void writeMatmul(Writer &writer, MatmulOp op) {
  // Both formats have the channels of a matrix last.
  if (auto biased = getOnlyUser<BiasAddOp>(op); biased && isGemm(op))
    writer.define(biased, multiply(writer, op, biased.getBias()));
  else
    writer.define(op, multiply(writer, op, Value()));
}

static void writeFusedMatmul(Writer &writer, FusedMatmulOp op) {
  writer.define(op, applyPostOps(writer, op, multiply(writer, op, op.getBias()),
                                 op.getPostOps(), op.getPostOperands()));
}

/// Returns whether ONNX's Attention takes the operands as they are.
static bool fitsAttention(Writer &writer, AttentionOp op) {
  SizeVector shape = writer.getShape(op);
  auto hasAllHeads = [&](Value operand) {
    return ArrayRef(writer.getShape(operand)).drop_back(2) ==
           ArrayRef(shape).drop_back(2);
  };
  // It scales the query and the key by the root of its scale.
  return writer.graph.has(23) && shape.size() == 4 &&
         !op.getType().getElementType().isF64() &&
         op.getScaleAttr().getValueAsDouble() > 0 &&
         llvm::all_of(op->getOperands().take_front(3), hasAllHeads);
}

static void writeWholeAttention(Writer &writer, AttentionOp op) {
  SmallVector<Tensor *> inputs = writer.getAll(op.getOperands());
  // Runtimes do not broadcast a mask along its rows or columns.
  SizeVector matrix = {writer.getShape(op)[2], writer.getShape(op.getKey())[2]};
  if (op.getMask() &&
      ArrayRef(writer.getShape(op.getMask())).take_back(2) != ArrayRef(matrix))
    inputs.back() = writer.graph.add(
        "Expand", {inputs.back(), writer.sizes.getList(matrix)});
  writer.emit(op, "Attention", inputs, {{"scale", op.getScaleAttr()}});
}

static void writeAttention(Writer &writer, AttentionOp op) {
  if (fitsAttention(writer, op))
    return writeWholeAttention(writer, op);
  Graph &graph = writer.graph;
  SizeVector shape = writer.getShape(op);
  Tensor *query = writer.get(op.getQuery()), *key = writer.get(op.getKey());
  Tensor *value = writer.get(op.getValue()), *mask = nullptr;
  SmallVector<SizeVector, 2> scoreShapes;
  for (Value operand : op->getOperands().take_front(2)) {
    SizeVector &own = scoreShapes.emplace_back(writer.getShape(operand));
    own.end()[-2] = shape.end()[-2];
    own.back() = writer.getShape(op.getKey()).end()[-2];
  }
  int64_t rank =
      std::max(llvm::size(scoreShapes[0]), llvm::size(scoreShapes[1]));
  if (Value given = op.getMask()) {
    SizeVector full(ArrayRef(shape).take_back(rank));
    full.back() = scoreShapes[0].back();
    mask = getTensorType(given).getRank() > rank
               ? writer.get(given)
               : writer.getBroadcasting(given, full, 0, scoreShapes).front();
    rank = std::max(rank, getTensorType(given).getRank());
  }

  key = transposeMatrices(writer, key, op.getKey());
  Type element = op.getType().getElementType();
  double scale = op.getScaleAttr().getValueAsDouble();
  auto applyScale = [&](Tensor *input) {
    return scale == 1 ? input
                      : graph.add("Mul", {input, graph.fill(element, scale)});
  };
  // In a narrow type, the scale may be what keeps the product finite.
  Tensor *scores = isNarrowFloat(element)
                       ? graph.add("MatMul", {applyScale(query), key})
                       : applyScale(graph.add("MatMul", {query, key}));
  if (mask)
    scores = graph.add("Add", {scores, mask});
  Tensor *weights = graph.add("Softmax", scores, {{"axis", rank - 1}});
  writer.emit(op, "MatMul", {weights, value});
}

void nnopt::exporter::addProductWriters(OpTable &table) {
  table.add(writeAttention);
  table.add(writeFusedMatmul);
  table.add(writeMatmul);
}

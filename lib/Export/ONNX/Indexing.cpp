//===- Indexing.cpp - Reductions, searches and indices --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Export/ONNX/Writer.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nnopt::exporter;

/// Returns the reshape that drops just the reduced `axes` of `result`, if that
/// is its only user.
static Value findSqueeze(Writer &writer, Value result, ArrayRef<int64_t> axes) {
  auto reshape = getOnlyUser<ReshapeOp>(result);
  SizeVector shape = writer.getShape(result);
  for (int64_t axis : llvm::reverse(axes))
    shape.erase(shape.begin() + axis);
  return reshape && writer.getShape(reshape) == shape ? Value(reshape)
                                                      : Value();
}

/// `tensor` stands for `squeezed`, unless that is null.
static void defineReduced(Writer &writer, Value result, Value squeezed,
                          ArrayRef<int64_t> axes, Tensor *tensor) {
  writer.define(result,
                squeezed ? writer.graph.unsqueeze(tensor, axes) : tensor);
  if (squeezed)
    writer.define(squeezed, tensor);
}

static void writeReduce(Writer &writer, ReduceOp op) {
  Graph &graph = writer.graph;
  Tensor *input = writer.get(op.getInput());
  RankedTensorType type = op.getType();
  ReduceKind kind = op.getKind();
  // Runtimes have these in the layouts of their convolutions.
  if (type.getRank() > 3 && type.getElementType().isF32() &&
      llvm::equal(op.getAxes(), llvm::seq<int64_t>(2, type.getRank())) &&
      (kind == ReduceKind::Mean || kind == ReduceKind::Max) &&
      writer.analysis.getNumElements(op.getInput())
          .divideExactly(writer.analysis.getSize(op, 0))
          .value_or(0)
          .cannotBe(0))
    return writer.emit(
        op, kind == ReduceKind::Mean ? "GlobalAveragePool" : "GlobalMaxPool",
        input);

  static constexpr StringLiteral kOperators[] = {
      "ReduceSum", "ReduceMean", "ReduceMax", "ReduceMin", "ReduceProd"};
  Value squeezed = findSqueeze(writer, op, op.getAxes());
  bool widens = type.getElementType().isInteger(1) && !graph.has(20);
  if (widens)
    input = graph.cast(input, graph.model.builder.getI32Type());
  Tensor *result =
      graph.reduce(kOperators[size_t(kind)], input, op.getAxes(), !squeezed);
  // The maximum of no elements is negative.
  if (widens)
    result = graph.add(
        "Greater", {result, graph.fill(graph.model.builder.getI32Type(), 0)});
  defineReduced(writer, op, squeezed, op.getAxes(), result);
}

static void writeArgReduce(Writer &writer, ArgReduceOp op) {
  Value squeezed = findSqueeze(writer, op, op.getAxisAttr().getInt());
  Settings settings = {{"axis", op.getAxis()}, {"keepdims", !squeezed}};
  if (op.getLast())
    settings.emplace_back("select_last_index", 1);
  defineReduced(
      writer, op, squeezed, op.getAxisAttr().getInt(),
      writer.graph.add(op.getKind() == ReduceKind::Max ? "ArgMax" : "ArgMin",
                       writer.get(op.getInput()), settings));
}

template <typename Op>
static void writeRunningTotal(Writer &writer, Op op) {
  writer.emit(op, std::is_same_v<Op, CumSumOp> ? "CumSum" : "CumProd",
              {writer.get(op.getInput()),
               writer.graph.integer(op.getAxisAttr().getInt())},
              {{"exclusive", op.getExclusive()}, {"reverse", op.getReverse()}});
}

static void writeTopK(Writer &writer, TopKOp op) {
  Size count = writer.getShape(op.getValues())[op.getAxis()];
  SmallVector<Tensor *> inputs = {writer.get(op.getInput())};
  Settings settings = {{"axis", op.getAxis()}};
  if (op.getSmallest())
    settings.emplace_back("largest", 0);
  if (writer.graph.has(10) || !count.isStatic())
    inputs.push_back(writer.sizes.getList(count));
  else
    settings.emplace_back("k", count.getStatic());
  ArrayRef<Tensor *> outputs =
      writer.graph.addNode("TopK", inputs, settings, 2);
  writer.define(op.getValues(), outputs[0]);
  writer.define(op.getIndices(), outputs[1]);
}

static void writeNonZero(Writer &writer, NonZeroOp op) {
  Graph &graph = writer.graph;
  Tensor *mask = writer.get(op.getMask());
  Tensor *found = graph.squeeze(graph.add("NonZero", mask), 0);
  Tensor *missing =
      graph.add("Sub", {graph.add("Shape", mask), graph.add("Shape", found)});
  Tensor *pads = graph.add("Concat", {graph.list(0), missing}, {{"axis", 0}});
  writer.define(op.getPositions(), graph.add("Pad", {found, pads}));
  writer.define(op.getCount(), graph.add("Size", found));
}

static void writeGather(Writer &writer, GatherOp op) {
  writer.emit(op, "Gather", writer.getAll(op.getOperands()),
              {{"axis", op.getAxis()}});
}

static void writeGatherElements(Writer &writer, GatherElementsOp op) {
  writer.emit(op, "GatherElements", writer.getAll(op.getOperands()),
              {{"axis", op.getAxis()}});
}

/// Tuples of indices must be int64.
static Tensor *getTuples(Writer &writer, Value indices) {
  Tensor *tuples = writer.get(indices);
  return getElementTypeOrSelf(indices).isInteger(64)
             ? tuples
             : writer.graph.cast(tuples,
                                 writer.graph.model.builder.getI64Type());
}

static void writeGatherND(Writer &writer, GatherNDOp op) {
  Settings settings;
  if (op.getBatchDims() != 0)
    settings.emplace_back("batch_dims", op.getBatchDims());
  writer.emit(op, "GatherND",
              {writer.get(op.getInput()), getTuples(writer, op.getIndices())},
              settings);
}

static void writeScatterND(Writer &writer, ScatterNDOp op) {
  Settings settings;
  if (std::optional<ReduceKind> kind = op.getReduction()) {
    bool isExtreme = kind == ReduceKind::Max || kind == ReduceKind::Min;
    if (isExtreme && !writer.graph.has(18))
      writer.refuse(op) << "it needs opset 18";
    StringRef name = kind == ReduceKind::Sum ? "add" : "mul";
    settings.emplace_back("reduction",
                          isExtreme ? stringifyReduceKind(*kind) : name);
  }
  writer.emit(op, "ScatterND",
              {writer.get(op.getInput()), getTuples(writer, op.getIndices()),
               writer.get(op.getUpdates())},
              settings);
}

static void writeDet(Writer &writer, DetOp op) {
  writer.emit(op, "Det", writer.get(op.getInput()));
}

static void writeDft(Writer &writer, DftOp op) {
  Graph &graph = writer.graph;
  // The operator needs a batch before its signals.
  Tensor *batch = graph.unsqueeze(writer.get(op.getInput()), 0);
  int64_t axis = op.getType().getRank() - 1;
  Setting inverse("inverse", op.getInverse());
  Tensor *result =
      graph.has(20)
          ? graph.add("DFT", {batch, nullptr, graph.integer(axis)}, inverse)
          : graph.add("DFT", batch, {inverse, {"axis", axis}});
  writer.define(op, graph.squeeze(result, 0));
}

void nnopt::exporter::addIndexingWriters(OpTable &table) {
  table.add(writeArgReduce);
  table.add(writeDet);
  table.add(writeDft);
  table.add(writeGather);
  table.add(writeGatherElements);
  table.add(writeGatherND);
  table.add(writeNonZero);
  table.add(writeReduce);
  table.add(writeRunningTotal<CumProdOp>);
  table.add(writeRunningTotal<CumSumOp>);
  table.add(writeScatterND);
  table.add(writeTopK);
}

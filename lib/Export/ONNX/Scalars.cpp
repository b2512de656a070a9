//===- Scalars.cpp - Conditions, and sizes as elements --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Export/ONNX/Writer.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nnopt::exporter;

static void writeNumber(Writer &writer, arith::ConstantOp op) {
  Attribute value = op.getValue();
  if (op.getType().isIntOrFloat())
    value = DenseElementsAttr::get(getExportedType(op), value);
  std::optional<ConstantData> data = ConstantData::get(value);
  if (data && getONNXType(data->getType().getElementType()))
    writer.define(op, writer.graph.constant(*data));
  else
    writer.refuse(op) << "ONNX lacks its type";
}

/// Converts `tensor`, whose elements are int64, to those of `result`.
static Tensor *narrowSizes(Graph &graph, Tensor *tensor, Value result) {
  Type element = getExportedType(result).getElementType();
  return element.isInteger(64) ? tensor : graph.cast(tensor, element);
}

static void writeIndexCast(Writer &writer, arith::IndexCastOp op) {
  Graph &graph = writer.graph;
  if (op.getType().isInteger(1))
    return writer.define(
        op, writer.sizes.isNonZero(writer.analysis.get(op.getIn())));
  Tensor *input = writer.get(op.getIn());
  if (!getExportedType(op.getIn()).getElementType().isInteger(64))
    input = graph.cast(input, graph.model.builder.getI64Type());
  writer.define(op, narrowSizes(graph, input, op));
}

static void writeFromElements(Writer &writer, tensor::FromElementsOp op) {
  Graph &graph = writer.graph;
  RankedTensorType type = op.getType();
  if (type.getRank() == 0)
    return writer.define(op, writer.get(op.getElements().front()));
  SizeVector sizes;
  for (Value element : op.getElements()) {
    if (auto conversion = element.getDefiningOp<arith::IndexCastOp>())
      element = conversion.getIn();
    if (element.getType().isIndex() || getConstantIntValue(element))
      sizes.push_back(writer.analysis.get(element));
  }
  Tensor *list = nullptr;
  if (sizes.size() == op.getElements().size()) {
    list = narrowSizes(graph, writer.sizes.getList(sizes), op);
  } else {
    SmallVector<Tensor *> parts;
    for (Value element : op.getElements())
      parts.push_back(graph.unsqueeze(writer.get(element), 0));
    list = graph.add("Concat", parts, {{"axis", 0}});
  }
  writer.define(op, reshapeTo(writer, list, Size(type.getNumElements()),
                              toSizes(type.getShape())));
}

static void writeExtract(Writer &writer, tensor::ExtractOp op) {
  Tensor *element = writer.get(op.getTensor());
  for (Value index : op.getIndices())
    element = writer.graph.add("Gather", {element, writer.get(index)});
  writer.define(op, element);
}

static void writeComparison(Writer &writer, arith::CmpIOp op) {
  using Predicate = arith::CmpIPredicate;
  Predicate test = op.getPredicate();
  if (test == Predicate::ne && op.getLhs().getType().isIndex() &&
      matchPattern(op.getRhs(), m_Zero()))
    return writer.define(
        op, writer.sizes.isNonZero(writer.analysis.get(op.getLhs())));
  StringRef type;
  if (test == Predicate::eq || test == Predicate::ne)
    type = "Equal";
  else if (test == Predicate::slt || test == Predicate::sge)
    type = "Less";
  else if (test == Predicate::sgt || test == Predicate::sle)
    type = "Greater";
  else
    return (void)(writer.refuse(op) << "it compares without sign");
  Tensor *result = writer.graph.add(type, writer.getAll(op.getOperands()));
  if (llvm::is_contained({Predicate::ne, Predicate::sge, Predicate::sle}, test))
    result = writer.graph.add("Not", result);
  writer.define(op, result);
}

template <typename Op>
static void addArithmetic(OpTable &table, StringRef ofNumbers,
                          StringRef ofBools) {
  table.writers[Op::getOperationName()] = [=](Writer &writer, Operation *op) {
    bool isBool = getElementTypeOrSelf(op->getResult(0)).isInteger(1);
    writer.emit(op, isBool ? ofBools : ofNumbers,
                writer.getAll(op->getOperands()));
  };
}

void nnopt::exporter::addScalarWriters(OpTable &table) {
  table.add(writeComparison);
  table.add(writeExtract);
  table.add(writeFromElements);
  table.add(writeIndexCast);
  table.add(writeNumber);
  addArithmetic<arith::AddIOp>(table, "Add", "Xor");
  addArithmetic<arith::AndIOp>(table, "BitwiseAnd", "And");
  addArithmetic<arith::DivSIOp>(table, "Div", "Div");
  addArithmetic<arith::DivUIOp>(table, "Div", "Div");
  addArithmetic<arith::MulIOp>(table, "Mul", "And");
  addArithmetic<arith::OrIOp>(table, "BitwiseOr", "Or");
  addArithmetic<arith::SelectOp>(table, "Where", "Where");
  addArithmetic<arith::SubIOp>(table, "Sub", "Xor");
  addArithmetic<arith::XOrIOp>(table, "BitwiseXor", "Xor");
}

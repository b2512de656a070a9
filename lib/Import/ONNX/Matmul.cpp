//===- Matmul.cpp - Matrix products ---------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Import/ONNX/Formula.h"
#include "Import/ONNX/Handlers.h"
#include "Import/ONNX/Layers.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nnopt;

/// From opset 29 on, the left operand may be a vector or a batch of matrices.
LogicalResult nnopt::importGemm(Node &node) {
  int64_t rank = node.getType(0).getRank();
  if ((rank != 2 && node.getOpset() < 29) || node.getType(1).getRank() != 2)
    return node.emitError() << "expects two matrices, but got "
                            << node.getType(0) << " and " << node.getType(1);
  Type element = node.getType(0).getElementType();
  auto scale = [&](Value value, float factor) {
    return factor == 1
               ? value
               : node.create<MulOp>(value, node.createScalar(element, factor));
  };
  // Before opset 7, a model had to ask for what is now always done.
  node.ignore("broadcast");
  bool isRow = rank == 1;
  Value lhs = node.getInput(0);
  Value product = node.create<MatmulOp>(
      isRow ? node.selectDims(lhs, {-1, 0}) : lhs, node.getInput(1),
      node.getFlag("transA") && !isRow, node.getFlag("transB"));
  if (isRow)
    product = node.selectDims(product, 1);
  product = scale(product, node.getFloat("alpha", 1));

  // As in BLAS, a beta of zero hides even the NaNs of C.
  float beta = node.getFloat("beta", 1);
  if (!product || !node.getInput(2) || beta == 0)
    return node.setOutputs(product);
  Value addend =
      scale(node.fitTo(node.getInput(2), "C", node.getShape(product)), beta);
  if (!addend)
    return failure();
  bool isBias = isa<FloatType>(element) && !isRow &&
                getTensorType(addend).getShape() ==
                    getTensorType(product).getShape().take_back();
  return node.setOutputs(
      isBias ? node.create<BiasAddOp>(product, addend, DataFormat::NHWC)
             : node.create<AddOp>(product, addend));
}

/// A vector on the left is a row and one on the right a column, and the result
/// lacks the dimension that was added to it.
Value nnopt::createMatMul(Node &node, Value lhs, Value rhs, bool transposesLhs,
                          bool transposesRhs) {
  if (!lhs || !rhs)
    return {};
  bool isRow = getTensorType(lhs).getRank() == 1;
  bool isColumn = getTensorType(rhs).getRank() == 1;
  if (isRow)
    lhs = node.selectDims(lhs, {-1, 0});
  if (isColumn)
    rhs = node.selectDims(rhs, {0, -1});
  Value product = node.create<MatmulOp>(lhs, rhs, transposesLhs && !isRow,
                                        transposesRhs && !isColumn);
  if (!product || (!isRow && !isColumn))
    return product;

  int64_t rank = getTensorType(product).getRank();
  Node::List kept = llvm::to_vector(llvm::seq(rank - 2));
  if (!isRow)
    kept.push_back(rank - 2);
  if (!isColumn)
    kept.push_back(rank - 1);
  return node.selectDims(product, kept);
}

static LogicalResult importMatMul(Node &node) {
  return node.setOutputs(
      createMatMul(node, node.getInput(0), node.getInput(1)));
}

/// Loop fusion reads each row's matrix where it is, and so copies none.
static LogicalResult importGroupedMatMul(Node &node) {
  if (failed(verifyInputRank(node, 1, "weights", 3, 3)) ||
      failed(verifyInputRank(node, 2, "group_indices", 2, 2)))
    return failure();
  bool isTransposed = node.getFlag("transB");
  SizeVector weights = node.getInputShape(1), shape = node.getInputShape(2);
  Size inner = weights[isTransposed ? 2 : 1],
       columns = weights[isTransposed ? 1 : 2];
  if (failed(requireInputShape(node, 0, "input", {shape[0], inner})) ||
      (node.getInput(3) &&
       failed(requireInputShape(node, 3, "bias", {weights[0], columns}))))
    return failure();
  Type element = node.getType(0).getElementType(), wide = getWideType(element);
  Formula groups(node, node.getInput(2));
  auto select = [&](size_t index) {
    return Formula(node, node.getInput(index)).gather(groups).to(wide);
  };
  int64_t axis = isTransposed ? 3 : 2;
  SizeVector rows = {shape[0], 1, 1, 1};
  rows[axis] = inner;
  shape.push_back(columns);
  Formula input = Formula(node, node.getInput(0)).to(wide).reshape(rows);
  Formula result =
      (select(1) * input).reduce(ReduceKind::Sum, axis).reshape(shape);
  if (node.getInput(3))
    result = result + select(3);
  return node.setOutputs(result.to(element).getValue());
}

void nnopt::addMatmulHandlers(HandlerTable &table) {
  table["Det"] = {11, importUnary<DetOp>};
  table["Gemm"] = {1, importGemm,
                   "On integers, `alpha` and `beta` are whole numbers."};
  table["GroupedMatMul"] = {29, importGroupedMatMul, "",
                            "input weights group_indices bias?"};
  table["MatMul"] = {1, importMatMul};
}

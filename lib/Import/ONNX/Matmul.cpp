//===- Matmul.cpp - Matrix products ---------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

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

void nnopt::addMatmulHandlers(HandlerTable &table) {
  table["Gemm"] = {1, importGemm,
                   "On integers, `alpha` and `beta` are whole numbers."};
  table["MatMul"] = {1, importMatMul};
}

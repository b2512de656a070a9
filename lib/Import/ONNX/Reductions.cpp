//===- Reductions.cpp - Reductions and global pooling ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Import/ONNX/Handlers.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nnopt;

static Value createReduce(Node &node, ReduceKind kind, ArrayRef<int64_t> axes) {
  Type element = node.getType(0).getElementType();
  // The op takes only numbers, but ONNX defines the maximum of bools.
  Type number = kind == ReduceKind::Max && element.isInteger(1)
                    ? node.getBuilder().getI8Type()
                    : element;
  Value input = node.convert(node.getInput(0), number);
  if (number == element)
    return node.create<ReduceOp>(input, kind, axes);
  // The maximum of no numbers is negative, which would convert to true.
  Value maximum = node.create<ReduceOp>(input, kind, axes);
  return node.convert(node.create<ReluOp>(maximum), element);
}

template <ReduceKind Kind>
static LogicalResult importReduce(Node &node) {
  int64_t rank = node.getType(0).getRank();
  bool keepsDims = node.getFlag("keepdims", true);
  bool emptyMeansAll = !node.getFlag("noop_with_empty_axes");
  FailureOr<Node::List> axes = node.getList(1, "axes");
  if (succeeded(axes))
    axes = node.resolveAxes(*axes, rank);
  if (failed(axes))
    return failure();
  if (axes->empty() && emptyMeansAll)
    llvm::append_range(*axes, llvm::seq(rank));
  if (axes->empty())
    return node.setOutputs(node.create<IdentityOp>(node.getInput(0)));

  llvm::sort(*axes);
  Value result = createReduce(node, Kind, *axes);
  return node.setOutputs(
      keepsDims ? result : node.selectDims(result, getOtherDims(*axes, rank)));
}

template <ReduceKind Kind>
static LogicalResult importGlobalPool(Node &node) {
  int64_t rank = node.getType(0).getRank();
  if (rank < 3)
    return node.emitError() << "expects rank 3 or more, but got " << rank;
  return node.setOutputs(
      createReduce(node, Kind, llvm::to_vector(llvm::seq<int64_t>(2, rank))));
}

void nnopt::addReductionHandlers(HandlerTable &table) {
  table["GlobalAveragePool"] = {1, importGlobalPool<ReduceKind::Mean>};
  table["GlobalMaxPool"] = {1, importGlobalPool<ReduceKind::Max>};
  table["ReduceMax"] = {1, importReduce<ReduceKind::Max>};
  table["ReduceMean"] = {1, importReduce<ReduceKind::Mean>};
  table["ReduceSum"] = {1, importReduce<ReduceKind::Sum>};
}

//===- Reshapes.cpp - Operators that rearrange dimensions -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Import/ONNX/Handlers.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nnopt;

static LogicalResult importReshape(Node &node) {
  RankedTensorType type = node.getType(0);
  bool zeroCopies = !node.getFlag("allowzero");
  FailureOr<Node::List> target = node.getList(1, "shape");
  if (failed(target))
    return failure();
  for (int64_t dim = 0, end = llvm::size(*target); dim < end; ++dim) {
    int64_t &size = (*target)[dim];
    if (size < ReshapeOp::kRest)
      return node.emitError() << "has the negative size " << size;
    if (size != 0 || !zeroCopies)
      continue;
    if (dim >= type.getRank())
      return node.emitError()
             << "copies dimension " << dim << ", which " << type << " lacks";
    size = getMergedDim(type, dim, dim + 1);
  }
  return node.setOutputs(node.create<ReshapeOp>(node.getInput(0), *target));
}

static LogicalResult importFlatten(Node &node) {
  RankedTensorType type = node.getType(0);
  int64_t rank = type.getRank();
  FailureOr<int64_t> axis = node.getInt("axis", 1);
  if (*axis != rank)
    axis = node.resolveAxis(*axis, rank);
  if (failed(axis))
    return failure();
  return node.setOutputs(
      node.reshape(node.getInput(0), {getMergedDim(type, 0, *axis),
                                      getMergedDim(type, *axis, rank)}));
}

static LogicalResult importSqueeze(Node &node) {
  RankedTensorType type = node.getType(0);
  FailureOr<Node::List> axes = node.getList(1, "axes");
  if (succeeded(axes))
    axes = node.resolveAxes(*axes, type.getRank());
  if (failed(axes))
    return failure();
  if (axes->empty() && !node.getInput(1)) {
    if (!type.hasStaticShape())
      return node.emitNeedsStaticShape();
    for (int64_t dim : llvm::seq(type.getRank()))
      if (type.getDimSize(dim) == 1)
        axes->push_back(dim);
  }
  for (int64_t dim : *axes)
    if (!areCompatibleDims(type.getDimSize(dim), 1))
      return node.emitError()
             << "cannot drop dimension " << dim << " of " << type;
  return node.setOutputs(
      node.selectDims(node.getInput(0), getOtherDims(*axes, type.getRank())));
}

static LogicalResult importUnsqueeze(Node &node) {
  FailureOr<Node::List> axes = node.getList(1, "axes");
  if (failed(axes))
    return failure();
  int64_t rank = node.getType(0).getRank() + llvm::size(*axes);
  axes = node.resolveAxes(*axes, rank);
  if (failed(axes))
    return failure();
  Node::List sources(rank, -1);
  int64_t source = 0;
  for (int64_t dim : getOtherDims(*axes, rank))
    sources[dim] = source++;
  return node.setOutputs(node.selectDims(node.getInput(0), sources));
}

static LogicalResult importTranspose(Node &node) {
  Node::List permutation = node.getInts("perm");
  if (permutation.empty())
    llvm::append_range(permutation,
                       llvm::reverse(llvm::seq(node.getType(0).getRank())));
  return node.setOutputs(
      node.create<TransposeOp>(node.getInput(0), permutation));
}

void nnopt::addReshapeHandlers(HandlerTable &table) {
  table["Flatten"] = {1, importFlatten};
  table["Reshape"] = {5, importReshape};
  table["Squeeze"] = {1, importSqueeze};
  table["Transpose"] = {1, importTranspose};
  table["Unsqueeze"] = {1, importUnsqueeze};
}

//===- Reshapes.cpp - Operators that rearrange dimensions -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Import/ONNX/Handlers.h"
#include "Import/ONNX/Shorthands.h"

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

/// The input and the shape broadcast to each other.
static LogicalResult importExpand(Node &node) {
  FailureOr<Node::List> target = node.getList(1, "shape");
  if (failed(target) || failed(node.verifyStaticInputs()))
    return failure();
  if (llvm::any_of(*target, [](int64_t size) { return size < 0; }))
    return node.emitError() << "has a negative size in [" << *target << "]";
  Node::List shape;
  if (failed(nn::detail::broadcastShapes(
          node.getType(0).getShape(), *target, [&] { return node.emitError(); },
          shape)))
    return failure();
  if (node.getType(0).getShape() == ArrayRef(shape))
    return importUnary<IdentityOp>(node);
  return node.setOutputs(node.create<BroadcastOp>(node.getInput(0), shape));
}

static LogicalResult importTile(Node &node) {
  FailureOr<Node::List> repeats = node.getList(1, "repeats");
  if (failed(repeats) || failed(node.verifyStaticInputs()))
    return failure();
  int64_t rank = node.getType(0).getRank();
  if (llvm::size(*repeats) != rank ||
      llvm::any_of(*repeats, [](int64_t count) { return count < 0; }))
    return node.emitError()
           << "expects " << rank << " repeats of 0 or more, but got ["
           << *repeats << "]";
  Value result = node.getInput(0);
  for (int64_t dim : llvm::reverse(llvm::seq(rank)))
    result = repeatAlong(node, result, dim, (*repeats)[dim], Repeat::Whole);
  return node.setOutputs(result);
}

/// Returns the side of the blocks that move between channels and space.
static FailureOr<int64_t> getBlockSize(Node &node) {
  constexpr int64_t kMaxBlockSize = 1 << 10;
  RankedTensorType type = node.getType(0);
  if (type.getRank() != 4)
    return node.emitError() << "expects rank 4, but got " << type;
  if (ShapedType::isDynamicShape(type.getShape().drop_front()))
    return node.emitNeedsStaticShape();
  int64_t block = node.getInt("blocksize");
  if (block < 1 || block > kMaxBlockSize)
    return node.emitError() << "expects a blocksize from 1 to " << kMaxBlockSize
                            << ", but got " << block;
  return block;
}

/// Returns whether the channel varies faster than the position in a block.
static FailureOr<bool> hasChannelsInnermost(Node &node) {
  StringRef mode = node.getString("mode", "DCR");
  if (mode != "DCR" && mode != "CRD")
    return node.emitError() << "has the unknown mode '" << mode << "'";
  return mode == "DCR";
}

static LogicalResult importDepthToSpace(Node &node) {
  FailureOr<int64_t> block = getBlockSize(node);
  FailureOr<bool> isInnermost = hasChannelsInnermost(node);
  if (failed(block) || failed(isInnermost))
    return failure();
  RankedTensorType type = node.getType(0);
  int64_t side = *block, batch = getMergedDim(type, 0, 1),
          height = type.getDimSize(2), width = type.getDimSize(3);
  if (type.getDimSize(1) % (side * side) != 0)
    return node.emitError() << "cannot divide " << type.getDimSize(1)
                            << " channels into blocks of side " << side;
  int64_t channels = type.getDimSize(1) / (side * side);

  Value value = node.getInput(0);
  if (*isInnermost) {
    value = node.reshape(value, {batch, side, side, channels, height, width});
    value = transposeBy(node, value, {0, 3, 4, 1, 5, 2});
  } else {
    value = node.reshape(value, {batch, channels, side, side, height, width});
    value = transposeBy(node, value, {0, 1, 4, 2, 5, 3});
  }
  return node.setOutputs(
      node.reshape(value, {batch, channels, height * side, width * side}));
}

static LogicalResult importSpaceToDepth(Node &node) {
  FailureOr<int64_t> block = getBlockSize(node);
  FailureOr<bool> isInnermost = hasChannelsInnermost(node);
  if (failed(block) || failed(isInnermost))
    return failure();
  RankedTensorType type = node.getType(0);
  int64_t side = *block, batch = getMergedDim(type, 0, 1),
          channels = type.getDimSize(1);
  if (type.getDimSize(2) % side != 0 || type.getDimSize(3) % side != 0)
    return node.emitError()
           << "cannot divide " << type << " into blocks of side " << side;
  int64_t height = type.getDimSize(2) / side, width = type.getDimSize(3) / side;
  Value value = node.reshape(node.getInput(0),
                             {batch, channels, height, side, width, side});
  value = *isInnermost ? transposeBy(node, value, {0, 3, 5, 1, 2, 4})
                       : transposeBy(node, value, {0, 1, 3, 5, 2, 4});
  return node.setOutputs(
      node.reshape(value, {batch, channels * side * side, height, width}));
}

void nnopt::addReshapeHandlers(HandlerTable &table) {
  constexpr StringRef kBlocks = "Static shape, but for the batch.";
  table["DepthToSpace"] = {1, importDepthToSpace, kBlocks};
  table["Expand"] = {8, importExpand, "Static input and constant shape."};
  table["Flatten"] = {1, importFlatten};
  table["Reshape"] = {5, importReshape, "Constant shape."};
  table["SpaceToDepth"] = {1, importSpaceToDepth, kBlocks};
  table["Squeeze"] = {1, importSqueeze, "Constant axes."};
  table["Tile"] = {6, importTile, "Static input and constant repeats."};
  table["Transpose"] = {1, importTranspose};
  table["Unsqueeze"] = {1, importUnsqueeze, "Constant axes."};
}

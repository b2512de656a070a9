//===- Reshapes.cpp - Operators that rearrange dimensions -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Import/ONNX/Axes.h"
#include "Import/ONNX/Handlers.h"
#include "Import/ONNX/Shorthands.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nnopt;

/// Applies the rule for -1 to a shape that is read at run time.
static LogicalResult resolveRestAtRunTime(Node &node, SizeVector &shape) {
  Size count = 0, known = 1;
  for (const Size &size : shape) {
    (void)node.require(Demand::atMost(ReshapeOp::kRest, size),
                       "has a size below -1");
    count += Size::ifNegative(size, 1, 0);
    known *= Size::ifNegative(size, 1, size);
  }
  (void)node.require(Demand::atMost(count, 1), "has more than one -1");
  if (failed(node.require(Demand::atMost(1, Size::ifZero(count, 1, known)),
                          "has both a 0 and a -1")))
    return failure();
  Size rest =
      Size::product(node.getInputShape(0)).floorDiv(Size::max(known, 1));
  for (Size &size : shape)
    size = Size::ifNegative(size, rest, size);
  return success();
}

/// An open size is taken as it is, so that it stays equal to itself elsewhere.
/// If it is 0 and ONNX would copy another size, the reshape fails unless the
/// input is empty. This refuses the rest, where ONNX has a different result.
static LogicalResult refuseOpenCopies(Node &node, ArrayRef<Size> shape) {
  Size copied = 0, elements = 1;
  SizeVector input = node.getInputShape(0);
  for (auto [dim, size] : llvm::enumerate(shape)) {
    Size actual = size;
    if (!size.isStatic() && dim < input.size() && size != input[dim]) {
      copied += Size::ifZero(size, input[dim], 0);
      actual = Size::ifZero(size, input[dim], size);
    }
    elements *= size == ReshapeOp::kRest ? 0 : actual;
  }
  return node.require(Demand::equal(Size::ifZero(elements, copied, 0), 0),
                      "computes a size of 0, which without 'allowzero' would "
                      "copy a dimension that is not empty" +
                          Node::kFixShapes);
}

/// Applies the rule for -1 to a shape that follows from the model's shapes.
static LogicalResult resolveRest(Node &node, SizeVector &shape) {
  SizeVector input = node.getInputShape(0);
  Size known = 1;
  for (auto [dim, size] : llvm::enumerate(shape)) {
    if (size == ReshapeOp::kRest)
      continue;
    if (failed(requireNotNegative(
            node, size,
            "computes a negative size" +
                (size.isStatic() ? "" : Node::kFixShapes.str()))))
      return failure();
    // An empty dimension that stays cancels out, as it would if it were open.
    if (size == 0 && dim < input.size() && input[dim] == 0)
      input[dim] = 1;
    else
      known *= size;
  }
  // The op checks a -1 that is left to it.
  Size elements = Size::product(input);
  if (llvm::count(shape, ReshapeOp::kRest) == 1 &&
      (!elements.isStatic() || llvm::is_contained(shape, 0)))
    if (std::optional<Size> rest = elements.divideExactly(known);
        rest && known != 0)
      *llvm::find(shape, ReshapeOp::kRest) = *rest;
  return success();
}

static LogicalResult importReshape(Node &node) {
  SizeVector input = node.getInputShape(0);
  bool zeroCopies = !node.getFlag("allowzero");
  FailureOr<SizeVector> shape = node.getSizes(1, "shape");
  if (failed(shape))
    return failure();
  bool isData = !node.isSymbolic(node.getInput(1)) &&
                llvm::any_of(*shape, std::mem_fn(&Size::dependsOnData));
  for (auto [dim, size] : llvm::enumerate(*shape)) {
    if (size.isStatic() && size.getStatic() < ReshapeOp::kRest)
      return node.emitError() << "has the negative size " << size.getStatic();
    if (!zeroCopies || (size != 0 && !isData))
      continue;
    if (dim < input.size())
      size = Size::ifZero(size, input[dim], size);
    else if (size == 0)
      return node.emitError() << "copies dimension " << dim << ", which "
                              << node.getType(0) << " lacks";
    else
      (void)node.require(Demand::equal(Size::ifZero(size, 1, 0), 0),
                         "copies a dimension that its input lacks");
  }
  if (zeroCopies && !isData && failed(refuseOpenCopies(node, *shape)))
    return failure();
  if (failed(isData ? resolveRestAtRunTime(node, *shape)
                    : resolveRest(node, *shape)))
    return failure();
  return node.setOutputs(node.reshape(node.getInput(0), *shape));
}

static LogicalResult importFlatten(Node &node) {
  int64_t rank = node.getType(0).getRank();
  FailureOr<int64_t> axis = node.getInt("axis", 1);
  if (*axis != rank)
    axis = node.resolveAxis(*axis, rank);
  if (failed(axis))
    return failure();
  SizeVector shape = node.getInputShape(0);
  return node.setOutputs(node.reshape(
      node.getInput(0), {Size::product(ArrayRef(shape).take_front(*axis)),
                         Size::product(ArrayRef(shape).drop_front(*axis))}));
}

static LogicalResult importSqueeze(Node &node) {
  FailureOr<Axes> axes = Axes::read(node, 1);
  if (failed(axes))
    return failure();
  SizeVector shape = node.getInputShape(0);
  if (axes->size() == 0 && !node.getInput(1)) {
    llvm::erase(shape, 1);
    if (!llvm::all_of(shape, [](const Size &size) { return size.cannotBe(1); }))
      return node.emitNeedsStaticShape();
    return node.setOutputs(node.reshape(node.getInput(0), shape));
  }
  for (int64_t dim : llvm::seq(llvm::size(shape))) {
    Size dropped = axes->ifListed(dim, shape[dim], 1);
    if (dropped.cannotBe(1))
      return node.emitError()
             << "cannot drop dimension " << dim << " of " << node.getType(0);
    (void)node.require(Demand::equal(dropped, 1),
                       "cannot drop dimension " + Twine(dim));
  }
  return node.setOutputs(node.reshape(node.getInput(0), axes->drop(shape)));
}

static LogicalResult importUnsqueeze(Node &node) {
  FailureOr<SizeVector> list = node.getSizes(1, "axes");
  if (failed(list))
    return failure();
  SizeVector shape = node.getInputShape(0);
  FailureOr<Axes> axes =
      Axes::resolve(node, *list, llvm::size(shape) + llvm::size(*list));
  if (failed(axes))
    return failure();
  return node.setOutputs(
      node.reshape(node.getInput(0), axes->insertOnes(shape)));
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
  FailureOr<SizeVector> target = node.getSizes(1, "shape");
  if (failed(target) ||
      failed(requireNotNegative(node, *target,
                                "has a negative size in [" +
                                    describeSizes(*target) + "]")))
    return failure();
  Node::List declared;
  if (failed(nn::detail::broadcastShapes(
          node.getType(0).getShape(), getStaticShape(*target),
          [&] { return node.emitError(); }, declared)))
    return failure();
  SizeVector input = node.getInputShape(0);
  target->insert(target->begin(), declared.size() - target->size(), 1);
  for (auto [size, full] :
       llvm::zip(llvm::reverse(input), llvm::reverse(*target)))
    full = node.broadcastSizes({size, full});
  Value result = node.broadcastTo(node.getInput(0), *target);
  return result == node.getInput(0) ? importUnary<IdentityOp>(node)
                                    : node.setOutputs(result);
}

static LogicalResult importTile(Node &node) {
  int64_t rank = node.getType(0).getRank();
  FailureOr<SizeVector> repeats = node.getSizes(1, "repeats", rank);
  if (failed(repeats))
    return failure();
  std::string complaint = "expects " + std::to_string(rank) +
                          " repeats of 0 or more, but got [" +
                          describeSizes(*repeats) + "]";
  if (llvm::size(*repeats) != rank)
    return node.emitError() << complaint;
  if (failed(requireNotNegative(node, *repeats, complaint)))
    return failure();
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
  SizeVector shape = node.getInputShape(0);
  int64_t side = *block;
  const Size &batch = shape[0], &height = shape[2], &width = shape[3];
  Size channels =
      divideEvenly(node, shape[1], side * side,
                   "cannot divide " + shape[1].str() +
                       " channels into blocks of side " + Twine(side));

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
  SizeVector shape = node.getInputShape(0);
  int64_t side = *block;
  const Size &batch = shape[0], &channels = shape[1];
  std::string complaint = "cannot divide [" + describeSizes(shape) +
                          "] into blocks of side " + std::to_string(side);
  Size height = divideEvenly(node, shape[2], side, complaint);
  Size width = divideEvenly(node, shape[3], side, complaint);
  Value value = node.reshape(node.getInput(0),
                             {batch, channels, height, side, width, side});
  value = *isInnermost ? transposeBy(node, value, {0, 3, 5, 1, 2, 4})
                       : transposeBy(node, value, {0, 1, 3, 5, 2, 4});
  return node.setOutputs(
      node.reshape(value, {batch, channels * side * side, height, width}));
}

void nnopt::addReshapeHandlers(HandlerTable &table) {
  table["DepthToSpace"] = {1, importDepthToSpace};
  table["Expand"] = {8, importExpand};
  table["Flatten"] = {1, importFlatten};
  table["Reshape"] = {5, importReshape};
  table["SpaceToDepth"] = {1, importSpaceToDepth};
  table["Squeeze"] = {1, importSqueeze,
                      "Without axes, the shape must be static."};
  table["Tile"] = {6, importTile};
  table["Transpose"] = {1, importTranspose};
  table["Unsqueeze"] = {1, importUnsqueeze};
}

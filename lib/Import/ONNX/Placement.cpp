//===- Placement.cpp - Operators that compute where elements go -----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Import/ONNX/Formula.h"
#include "Import/ONNX/Handlers.h"
#include "Import/ONNX/Windows.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nnopt;

/// Writes or adds each of the `count` slices of `updates` at its one of
/// `places` along the first dimension of `target`.
static Formula scatterSlices(Node &node, Value target, const Formula &places,
                             const Size &count, const Formula &updates,
                             ReduceKindAttr reduction = {}) {
  return {node, node.create<ScatterNDOp>(target,
                                         places.reshape({count, 1}).getValue(),
                                         updates.getValue(), reduction)};
}

static LogicalResult importTensorScatter(Node &node) {
  SizeVector shape = node.getInputShape(0), expected = shape;
  int64_t rank = llvm::size(shape);
  FailureOr<int64_t> axis = node.resolveAxis(node.getInt("axis", -2), rank);
  if (failed(axis) || failed(verifyInputRank(node, 1, "update", rank, rank)))
    return failure();
  StringRef mode = node.getString("mode", "linear");
  if (mode != "linear" && mode != "circular")
    return node.emitError() << "has the unknown mode '" << mode << "'";
  if (*axis == 0)
    return node.emitError() << "cannot write along the batch";
  Size room = shape[*axis],
       length = expected[*axis] = node.getInputShape(1)[*axis];
  if (failed(requireInputShape(node, 1, "update", expected)) ||
      failed(node.require(Demand::atMost(length, room),
                          "has an update that is longer than its cache")) ||
      (node.getInput(2) &&
       failed(requireInputShape(node, 2, "write_indices", shape[0]))))
    return failure();
  Formula places = Formula::iota(node, length);
  if (node.getInput(2)) {
    Formula starts = Formula(node, node.getInput(2)).toI64().align(0, 3);
    if (mode == "linear") {
      (void)requireAll(node, starts.isWithin(0, room - length).getValue(),
                       "writes outside its cache");
      places = places + starts;
    } else {
      places = (places + (starts.apply<RemOp>(room) + room)).apply<RemOp>(room);
    }
  }
  Size heads = Size::product(ArrayRef(shape).slice(1, *axis - 1)),
       lists = shape[0] * heads;
  Size width = Size::product(ArrayRef(shape).drop_front(*axis + 1));
  places =
      places + Formula::iota(node, lists).reshape({shape[0], heads, 1}) * room;
  Value cache = node.reshape(node.getInput(0), {lists * room, width});
  Formula updates =
      Formula(node, node.getInput(1)).reshape({lists * length, width});
  return node.setOutputs(
      scatterSlices(node, cache, places, lists * length, updates)
          .reshape(shape)
          .getValue());
}

/// Reads a list of `count` entries from `least` on, which is their default too.
static FailureOr<Node::List> readBlockList(Node &node, StringRef name,
                                           size_t count, int64_t least) {
  Node::List list = node.getInts(name);
  if (list.empty())
    list.assign(count, least);
  if (list.size() != count || *llvm::min_element(list) < least ||
      *llvm::max_element(list) > Window::kMaxValue)
    return node.emitError() << "expects " << count << " entries from " << least
                            << " to 2^20 in '" << name << "'";
  return list;
}

static LogicalResult importMaxUnpool(Node &node) {
  SizeVector own = node.getInputShape(0);
  if (failed(verifyInputRank(node, 0, "X", 3)) ||
      failed(requireInputShape(node, 1, "I", own)))
    return failure();
  size_t dims = own.size() - 2;
  FailureOr<Node::List> kernel = readBlockList(node, "kernel_shape", dims, 1);
  FailureOr<Node::List> strides = readBlockList(node, "strides", dims, 1);
  FailureOr<Node::List> pads = readBlockList(node, "pads", 2 * dims, 0);
  if (failed(kernel) || failed(strides) || failed(pads))
    return failure();
  FailureOr<SizeVector> shape = own;
  for (size_t dim : llvm::seq(dims))
    (*shape)[dim + 2] = (own[dim + 2] - 1) * (*strides)[dim] + (*kernel)[dim] -
                        (*pads)[dim] - (*pads)[dim + dims];
  if (node.getInput(2))
    shape = node.getSizes(2, "output_shape", llvm::size(own));
  if (failed(shape) ||
      failed(requireNotNegative(node, *shape, "has a negative size")))
    return failure();
  if (shape->size() != own.size())
    return node.emitError()
           << "expects 'output_shape' to have " << own.size() << " entries";
  Size count = Size::product(own);
  Value zeros = node.flattenFrom(
      createZeros(node, node.getType(0).getElementType(), *shape), 0);
  return node.setOutputs(
      scatterSlices(node, zeros, {node, node.getInput(1)}, count,
                    Formula(node, node.getInput(0)).reshape(count))
          .reshape(*shape)
          .getValue());
}

/// Adds the blocks into a padded image that has its channels last, and crops
/// it.
static LogicalResult importCol2Im(Node &node) {
  FailureOr<SizeVector> image = node.getSizes(1, "image_shape");
  if (failed(image))
    return failure();
  FailureOr<SizeVector> block =
      node.getSizes(2, "block_shape", llvm::size(*image));
  if (failed(block) || failed(verifyInputRank(node, 0, "input", 3, 3)))
    return failure();
  int64_t dims = llvm::size(*image);
  if (dims == 0 || 2 * dims > kMaxRank || llvm::size(*block) != dims)
    return node.emitError()
           << "expects an image and a block of one rank, from 1 to "
           << kMaxRank / 2;
  FailureOr<Node::List> strides = readBlockList(node, "strides", dims, 1);
  FailureOr<Node::List> dilations = readBlockList(node, "dilations", dims, 1);
  FailureOr<Node::List> pads = readBlockList(node, "pads", 2 * dims, 0);
  if (failed(strides) || failed(dilations) || failed(pads) ||
      failed(requireNotNegative(node, *image, "has a negative size")))
    return failure();

  SizeVector padded, counts;
  Formula places(node, node.createScalar(node.getBuilder().getI64Type(), 0));
  for (int64_t dim : llvm::seq(dims)) {
    padded.push_back((*image)[dim] + (*pads)[dim] + (*pads)[dim + dims]);
    Size slack = padded.back() - ((*block)[dim] - 1) * (*dilations)[dim] - 1;
    if (failed(requireNotNegative(
            node, {(*block)[dim] - 1, slack},
            "has a block that is empty, or larger than its image")))
      return failure();
    counts.push_back(slack.floorDiv((*strides)[dim]) + 1);
    Formula offsets = Formula::iota(node, (*block)[dim]) * (*dilations)[dim];
    Formula starts = Formula::iota(node, counts.back()) * (*strides)[dim];
    places = places * padded.back() + offsets.align(dim, 2 * dims) +
             starts.align(dim, dims);
  }
  SizeVector own = node.getInputShape(0);
  Size area = Size::product(*block), count = area * Size::product(counts);
  Size channels =
      divideEvenly(node, own[1], area, "cannot split its rows into blocks");
  if (failed(requireInputShape(node, 0, "input",
                               {own[0], own[1], Size::product(counts)})))
    return failure();

  Type element = node.getType(0).getElementType(), wide = getWideType(element);
  Size planes = own[0] * channels;
  Formula updates = Formula(node, node.getInput(0))
                        .to(wide)
                        .reshape({planes, count})
                        .transpose({1, 0});
  auto sum = node.getBuilder().getAttr<ReduceKindAttr>(
      element.isInteger(1) ? ReduceKind::Max : ReduceKind::Sum);
  padded.insert(padded.begin(), {own[0], channels});
  Value zeros =
      node.reshape(createZeros(node, wide, padded),
                   {Size::product(ArrayRef(padded).drop_front(2)), planes});
  Formula result = scatterSlices(node, zeros, places, count, updates, sum)
                       .transpose({1, 0})
                       .reshape(padded);
  for (int64_t dim : llvm::seq(dims))
    if ((*image)[dim] != padded[dim + 2])
      result = result.slice(dim + 2, (*pads)[dim], (*image)[dim]);
  return node.setOutputs(result.to(element).getValue());
}

void nnopt::addPlacementHandlers(HandlerTable &table) {
  table["Col2Im"] = {18, importCol2Im};
  table["MaxUnpool"] = {9, importMaxUnpool};
  table["TensorScatter"] = {24, importTensorScatter};
}

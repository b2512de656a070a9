//===- Axes.cpp - Axes that may arrive at run time ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Import/ONNX/Axes.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nnopt;

FailureOr<Axes> Axes::resolve(Node &node, ArrayRef<Size> axes, int64_t rank) {
  if (rank > kMaxRank)
    return node.emitError()
           << "has a tensor of rank " << rank << ", which passes the limit of "
           << kMaxRank << " dimensions";
  Axes result;
  llvm::append_range(result.dims, axes);
  if (result.isStatic()) {
    FailureOr<Node::List> dims = node.resolveAxes(result.getStatic(), rank);
    if (failed(dims))
      return failure();
    result.dims = toSizes(*dims);
    return result;
  }
  if (llvm::size(axes) > rank)
    return node.emitError() << "has " << axes.size()
                            << " axes, which is too many for rank " << rank;
  for (auto [index, dim] : llvm::enumerate(result.dims)) {
    for (const Demand &demand :
         {Demand::atMost(-rank, dim), Demand::atMost(dim, rank - 1)})
      if (failed(node.require(demand, "has an axis that is out of range")))
        return failure();
    dim = Size::ifNegative(dim, dim + rank, dim);
    for (const Size &earlier : ArrayRef(result.dims).take_front(index))
      if (failed(
              node.require(Demand::atMost(Size::ifZero(dim - earlier, 1, 0), 0),
                           "lists an axis twice")))
        return failure();
  }
  return result;
}

FailureOr<Axes> Axes::read(Node &node, size_t index, int64_t count) {
  FailureOr<SizeVector> axes = node.getSizes(index, "axes");
  if (failed(axes))
    return failure();
  if (axes->empty() && !node.getInput(index))
    llvm::append_range(*axes, llvm::seq(count));
  return resolve(node, *axes, node.getType(0).getRank());
}

Size Axes::choose(int64_t dim, ArrayRef<Size> values, Size otherwise) const {
  for (auto [axis, value] : llvm::zip(dims, values))
    otherwise = Size::ifZero(axis - dim, value, otherwise);
  return otherwise;
}

Size Axes::ifListed(int64_t dim, const Size &then,
                    const Size &otherwise) const {
  return choose(dim, SizeVector(size(), then), otherwise);
}

Size Axes::countBelow(int64_t dim) const {
  Size count = 0;
  for (const Size &axis : dims)
    count += Size::ifNegative(axis - dim, 1, 0);
  return count;
}

SizeVector Axes::drop(ArrayRef<Size> shape) const {
  int64_t count = llvm::size(dims);
  SizeVector kept;
  for (int64_t dim : llvm::seq(llvm::size(shape) - count)) {
    // The first source that has as many axes up to it as it moves is the one.
    Size size = shape[dim + count];
    for (int64_t shift : llvm::reverse(llvm::seq(count)))
      size = Size::ifZero(countBelow(dim + shift + 1) - shift,
                          shape[dim + shift], size);
    kept.push_back(size);
  }
  return kept;
}

SizeVector Axes::insertOnes(ArrayRef<Size> shape) const {
  SizeVector grown;
  for (int64_t dim : llvm::seq(llvm::size(shape) + llvm::size(dims))) {
    Size size = 1, source = dim - countBelow(dim);
    for (int64_t own : llvm::seq(llvm::size(shape)))
      size = Size::ifZero(source - own, shape[own], size);
    grown.push_back(ifListed(dim, 1, size));
  }
  return grown;
}

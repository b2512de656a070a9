//===- WindowBuilder.cpp - Sliding windows in linalg ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/NNToLinalg/WindowBuilder.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"

using namespace mlir;
using namespace mlir::nn;

Sizes WindowBuilder::resize(Value tensor, ArrayRef<int64_t> spatial) {
  Sizes sizes = b.getSizes(tensor);
  llvm::copy(b.getSizes(spatial), getSpatial(sizes).begin());
  return sizes;
}

Sizes WindowBuilder::slideOver(Value input) {
  RewriterBase &rewriter = b.getRewriter();
  Sizes sizes = b.getSizes(input);
  for (auto [dim, size] : llvm::enumerate(getSpatial(sizes))) {
    int64_t stride = window.strides[dim];
    AffineExpr beforePadEnd =
        rewriter.getAffineSymbolExpr(0) + window.getPadBegin()[dim];
    AffineExpr room =
        beforePadEnd + window.getPadEnd()[dim] - window.getExtent(dim);
    if (window.ceilMode) {
      auto limits = AffineMap::get(
          0, 1, {room.ceilDiv(stride) + 1, beforePadEnd.ceilDiv(stride)},
          rewriter.getContext());
      size = affine::makeComposedFoldedAffineMin(rewriter, b.getLoc(), limits,
                                                 {size});
    } else {
      size = affine::makeComposedFoldedAffineApply(
          rewriter, b.getLoc(), room.floorDiv(stride) + 1, {size});
    }
  }
  return sizes;
}

Value WindowBuilder::pad(Value input, Value scalar) {
  SmallVector<int64_t> end(window.getPadEnd());
  if (window.ceilMode) {
    ImageShape shape(input, format);
    for (auto [dim, size] : llvm::enumerate(shape.spatial)) {
      // Leave room for the last window's overhang, or else for the largest one.
      int64_t stride = window.strides[dim];
      end[dim] += ShapedType::isDynamic(size)
                      ? stride - 1
                      : llvm::mod(window.getExtent(dim) - size -
                                      window.getPadBegin()[dim] - end[dim],
                                  stride);
    }
  }
  return b.pad(input,
               ImageShape::arrange<int64_t>(format, 0, 0, window.getPadBegin()),
               ImageShape::arrange<int64_t>(format, 0, 0, end), scalar);
}

Indices WindowBuilder::getPaddedIndices(int64_t windowLoops,
                                        int64_t kernelLoops) {
  Indices indices;
  for (int64_t dim : llvm::seq(getRank()))
    indices.push_back(b.loop(windowLoops + dim) * window.strides[dim] +
                      b.loop(kernelLoops + dim) * window.dilations[dim]);
  return indices;
}

static Value conjoin(LinalgBuilder &b, Value soFar, Value condition) {
  return soFar ? b.create<arith::AndIOp>(soFar, condition) : condition;
}

Value WindowBuilder::isInside(int64_t windowLoops, int64_t kernelLoops,
                              ArrayRef<OpFoldResult> sizes, bool includePads) {
  Value inside;
  for (int64_t dim : llvm::seq(getRank())) {
    int64_t padBegin = window.getPadBegin()[dim];
    Value start = b.mul(b.index(windowLoops + dim), window.strides[dim]);
    Value index =
        b.add(start, b.mul(b.index(kernelLoops + dim), window.dilations[dim]));
    Value size = b.materialize(sizes[dim]);
    if (includePads)
      size = b.add(size, padBegin + window.getPadEnd()[dim]);
    else
      index = b.sub(index, padBegin);
    inside = conjoin(b, inside, b.isInRange(index, size));
  }
  return inside;
}

WindowBuilder::Position
WindowBuilder::findWindow(int64_t inputLoops, int64_t kernelLoops,
                          ArrayRef<OpFoldResult> counts) {
  Position position;
  for (int64_t dim : llvm::seq(getRank())) {
    Value padded = b.add(b.index(inputLoops + dim), window.getPadBegin()[dim]);
    Value start =
        b.sub(padded, b.mul(b.index(kernelLoops + dim), window.dilations[dim]));
    Value stride = b.indexConstant(window.strides[dim]);
    Value index = b.create<arith::DivSIOp>(start, stride);
    position.indices.push_back(index);
    position.exists =
        conjoin(b, position.exists, b.isEqual(b.mul(index, stride), start));
    position.exists = conjoin(b, position.exists,
                              b.isInRange(index, b.materialize(counts[dim])));
  }
  for (Value &index : position.indices)
    index = b.select(position.exists, index, 0);
  return position;
}

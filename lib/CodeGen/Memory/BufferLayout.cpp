//===- BufferLayout.cpp - Where a memref's elements lie -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "CodeGen/Memory/BufferLayout.h"

#include "nnopt/Dialect/DNNL/DNNLOps.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::nn;

BufferLayout BufferLayout::getContiguous(ArrayRef<Size> shape) {
  SizeVector strides(shape.size(), 1);
  for (size_t dim = shape.size(); dim-- > 1;)
    strides[dim - 1] = strides[dim] * shape[dim];
  return {0, strides};
}

static BufferLayout getSliceLayout(memref::SubViewOp op,
                                   const BufferLayout &whole,
                                   SizeAnalysis &sizes) {
  BufferLayout layout{whole.offset, {}};
  llvm::SmallBitVector dropped = op.getDroppedDims();
  for (auto [dim, stride, start, step] : llvm::enumerate(
           whole.strides, op.getMixedOffsets(), op.getMixedStrides())) {
    layout.offset += stride * sizes.get(start);
    if (!dropped.test(dim))
      layout.strides.push_back(stride * sizes.get(step));
  }
  return layout;
}

static BufferLayout getExpandedLayout(memref::ExpandShapeOp op,
                                      const BufferLayout &source,
                                      SizeAnalysis &sizes) {
  SizeVector shape = sizes.getShape(op);
  BufferLayout layout{source.offset, SizeVector(shape.size(), 1)};
  for (auto [group, inner] :
       llvm::zip(op.getReassociationIndices(), source.strides)) {
    Size stride = inner;
    for (int64_t dim : llvm::reverse(group)) {
      layout.strides[dim] = stride;
      stride *= shape[dim];
    }
  }
  return layout;
}

static BufferLayout getCollapsedLayout(memref::CollapseShapeOp op,
                                       const BufferLayout &source) {
  BufferLayout layout{source.offset, {}};
  for (ReassociationIndices group : op.getReassociationIndices()) {
    // The stride of a single element means nothing.
    while (group.size() > 1 && op.getSrcType().getDimSize(group.back()) == 1)
      group.pop_back();
    layout.strides.push_back(source.strides[group.back()]);
  }
  return layout;
}

FailureOr<BufferLayout> BufferLayout::get(Value buffer, SizeAnalysis &sizes) {
  auto type = dyn_cast<MemRefType>(buffer.getType());
  SmallVector<int64_t> strides;
  int64_t offset = 0;
  if (!type || failed(type.getStridesAndOffset(strides, offset)))
    return failure();
  if (ShapedType::isStatic(offset) && ShapedType::isStaticShape(strides))
    return BufferLayout{offset, toSizes(strides)};
  if (type.getLayout().isIdentity())
    return getContiguous(sizes.getShape(buffer));
  if (auto view = buffer.getDefiningOp<memref::ReinterpretCastOp>())
    return BufferLayout{sizes.get(view.getMixedOffsets().front()),
                        sizes.get(view.getMixedStrides())};

  auto view = buffer.getDefiningOp<ViewLikeOpInterface>();
  if (!view)
    return failure();
  FailureOr<BufferLayout> source = get(view.getViewSource(), sizes);
  if (failed(source))
    return failure();
  return TypeSwitch<Operation *, FailureOr<BufferLayout>>(view.getOperation())
      .Case([&](memref::CastOp) { return source; })
      .Case([&](memref::SubViewOp op) {
        return getSliceLayout(op, *source, sizes);
      })
      .Case([&](memref::ExpandShapeOp op) {
        return getExpandedLayout(op, *source, sizes);
      })
      .Case([&](memref::CollapseShapeOp op) {
        return getCollapsedLayout(op, *source);
      })
      .Default([](Operation *) { return failure(); });
}

static Value createReinterpretCast(OpBuilder &builder, Location loc,
                                   MemRefType type, Value buffer,
                                   ArrayRef<Size> shape,
                                   const BufferLayout &layout,
                                   SizeAnalysis &sizes) {
  OpFoldResult offset = sizes.getMixed(builder, loc, layout.offset);
  SmallVector<OpFoldResult> counts = sizes.getMixed(builder, loc, shape);
  SmallVector<OpFoldResult> strides =
      sizes.getMixed(builder, loc, layout.strides);
  return memref::ReinterpretCastOp::create(builder, loc, type, buffer, offset,
                                           counts, strides);
}

Value BufferLayout::createView(OpBuilder &builder, Location loc, Value buffer,
                               ArrayRef<Size> shape,
                               SizeAnalysis &sizes) const {
  auto source = cast<MemRefType>(buffer.getType());
  auto type = MemRefType::get(getStaticShape(shape), source.getElementType(),
                              builder.getAttr<StridedLayoutAttr>(
                                  offset.getStatic(), getStaticShape(strides)),
                              source.getMemorySpace());
  return createReinterpretCast(builder, loc, type, buffer, shape, *this, sizes);
}

Value nn::getUnderlyingBuffer(Value buffer) {
  while (isa_and_present<memref::CastOp, memref::CollapseShapeOp,
                         memref::ExpandShapeOp, memref::ReinterpretCastOp,
                         memref::SubViewOp>(buffer.getDefiningOp()) &&
         isa<MemRefType>(buffer.getDefiningOp()->getOperand(0).getType()))
    buffer = buffer.getDefiningOp()->getOperand(0);
  return buffer;
}

Value nn::createFlatView(OpBuilder &builder, Location loc, Value buffer,
                         const Size &offset, SizeAnalysis &sizes) {
  // The view is only an address, so it may as well reach to the very end.
  Value underlying = getUnderlyingBuffer(buffer);
  Size length = sizes.getNumElements(underlying) - offset;
  return BufferLayout{offset, {1}}.createView(
      builder, loc, underlying,
      length.isStatic() ? Size::max(length, 0) : length, sizes);
}

Value nn::reshapeBuffer(OpBuilder &builder, Location loc, Value buffer,
                        MemRefType type, ArrayRef<Size> shape,
                        SizeAnalysis &sizes) {
  return createReinterpretCast(builder, loc, type, buffer, shape,
                               BufferLayout::getContiguous(shape), sizes);
}

SmallVector<Value> nn::getDynamicSizes(OpBuilder &builder, Location loc,
                                       ShapedType type, ArrayRef<Size> shape,
                                       SizeAnalysis &sizes) {
  SmallVector<Value> values;
  for (auto [declared, size] : llvm::zip_equal(type.getShape(), shape))
    if (ShapedType::isDynamic(declared))
      values.push_back(sizes.materialize(builder, loc, size));
  return values;
}

bool nn::takesSlice(OpOperand &use) {
  Operation *op = use.getOwner();
  if (!op->hasTrait<dnnl::Pitched>())
    return false;
  dnnl::ViewAttr view =
      cast<dnnl::PrimitiveOpInterface>(op).getViews()[use.getOperandNumber()];
  int64_t length = cast<MemRefType>(use.get().getType()).getShape().back();
  // Two open sizes may differ, as where a kernel's rows span several
  // dimensions.
  return view.getOrder() == "acdb" && ShapedType::isStatic(length) &&
         view.getDims()[1] == length;
}

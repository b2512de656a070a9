//===- Captures.cpp - What an outlined loop is given ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/ParallelToRuntime/Captures.h"

#include "Conversion/DNNLToRuntime/RuntimeCalls.h"
#include "nnopt/Dialect/RT/RTOps.h"

#include "mlir/Conversion/LLVMCommon/MemRefBuilder.h"
#include "mlir/Conversion/LLVMCommon/TypeConverter.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Interfaces/DataLayoutInterfaces.h"

using namespace mlir;
using namespace mlir::nn;

namespace {
/// Bytes that include all of a memref.
struct Extent {
  bool mayOverlap(const Extent &other) const {
    return !root || !other.root ||
           (root == other.root && begin < other.end && other.begin < end);
  }

  /// An argument of the entry point, a global, or what the runtime has
  /// allocated; null if unknown.
  Value root;
  int64_t begin = 0, end = INT64_MAX;
};
} // namespace

static Extent getExtent(Value buffer) {
  memref::ViewOp view;
  while (auto viewLike = buffer.getDefiningOp<ViewLikeOpInterface>()) {
    view = buffer.getDefiningOp<memref::ViewOp>();
    buffer = viewLike.getViewSource();
  }
  auto argument = dyn_cast<BlockArgument>(buffer);
  if (argument ? !argument.getOwner()->isEntryBlock()
               : !isa<memref::GetGlobalOp, rt::AllocateOutputOp, rt::ReserveOp>(
                     buffer.getDefiningOp()))
    return {};
  std::optional<int64_t> shift =
      view ? getConstantIntValue(view.getByteShift()) : std::nullopt;
  if (!shift || !view.getType().hasStaticShape())
    return {buffer};
  uint64_t size = DataLayout().getTypeSize(view.getType().getElementType());
  uint64_t bytes = view.getType().getNumElements() * llvm::PowerOf2Ceil(size);
  return {buffer, *shift, *shift + static_cast<int64_t>(bytes)};
}

/// Returns `type` without its offset, or null unless an address is enough to
/// reach its elements.
static MemRefType getAddressedType(MemRefType type) {
  SmallVector<int64_t> strides;
  int64_t offset = 0;
  if (type.getMemorySpace() ||
      failed(type.getStridesAndOffset(strides, offset)))
    return {};
  if (!type.hasStaticShape() && llvm::equal(strides, ArrayRef<int64_t>(1)))
    return MemRefType::get(type.getShape(), type.getElementType());
  if (!type.hasStaticShape() || ShapedType::isDynamicShape(strides))
    return {};
  return MemRefType::get(type.getShape(), type.getElementType(),
                         StridedLayoutAttr::get(type.getContext(), 0, strides));
}

SmallVector<Capture> nn::getCaptures(ArrayRef<Value> values, Operation *loop,
                                     const LLVMTypeConverter &converter) {
  // A use other than a load or store might depend on the offset, or write.
  DenseSet<Value> written, opaque;
  loop->walk([&](Operation *op) {
    if (isa<memref::LoadOp, vector::LoadOp, vector::MaskedLoadOp>(op))
      return;
    written.insert_range(op->getOperands());
    if (!isa<memref::StoreOp, vector::MaskedStoreOp, vector::StoreOp>(op))
      opaque.insert_range(op->getOperands());
  });

  SmallVector<Capture> captures;
  for (Value value : values) {
    Capture &capture = captures.emplace_back(
        Capture{value, converter.convertType(value.getType())});
    auto type = dyn_cast<MemRefType>(value.getType());
    if (!type || !capture.argumentType || opaque.contains(value))
      continue;
    capture.addressed = getAddressedType(type);
    if (!capture.addressed)
      continue;
    capture.argumentType = LLVM::LLVMPointerType::get(loop->getContext());
    capture.isNoAlias = llvm::none_of(values, [&](Value other) {
      return other != value && isa<BaseMemRefType>(other.getType()) &&
             (written.contains(value) || written.contains(other)) &&
             getExtent(value).mayOverlap(getExtent(other));
    });
  }
  return captures;
}

Value nn::castValue(ImplicitLocOpBuilder &builder, Value value, Type type) {
  if (value.getType() == type)
    return value;
  return UnrealizedConversionCastOp::create(builder, type, value).getResult(0);
}

Value nn::createBufferAt(ImplicitLocOpBuilder &builder,
                         const LLVMTypeConverter &converter, MemRefType type,
                         Value address, function_ref<Value(int64_t)> getSize) {
  Location loc = builder.getLoc();
  if (type.hasStaticShape())
    return castValue(builder,
                     MemRefDescriptor::fromStaticShape(builder, loc, converter,
                                                       type, address),
                     type);
  auto descriptor =
      MemRefDescriptor::poison(builder, loc, converter.convertType(type));
  descriptor.setAllocatedPtr(builder, loc, address);
  descriptor.setAlignedPtr(builder, loc, address);
  descriptor.setConstantOffset(builder, loc, 0);
  Value stride = createI64(builder, 1);
  for (int64_t dim : llvm::reverse(llvm::seq(type.getRank()))) {
    Value size = type.isDynamicDim(dim)
                     ? getSize(dim)
                     : createI64(builder, type.getDimSize(dim));
    descriptor.setSize(builder, loc, dim, size);
    descriptor.setStride(builder, loc, dim, stride);
    stride = builder.createOrFold<arith::MulIOp>(stride, size);
  }
  return castValue(builder, descriptor, type);
}

Value Capture::pack(ImplicitLocOpBuilder &builder) const {
  return addressed ? getAddress(builder, value)
                   : castValue(builder, value, argumentType);
}

Value Capture::unpack(ImplicitLocOpBuilder &builder,
                      const LLVMTypeConverter &converter,
                      Value argument) const {
  if (!addressed)
    return castValue(builder, argument, value.getType());
  // Only loads and stores use it, and they ignore its size.
  return createBufferAt(builder, converter, addressed, argument,
                        [&](int64_t) { return createI64(builder, 0); });
}

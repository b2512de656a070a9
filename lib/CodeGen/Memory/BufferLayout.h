//===- BufferLayout.h - Where a memref's elements lie ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_CODEGEN_MEMORY_BUFFERLAYOUT_H
#define NNOPT_LIB_CODEGEN_MEMORY_BUFFERLAYOUT_H

#include "Dialect/NN/Sizes/SizeAnalysis.h"

namespace mlir::nn {

/// The offset and strides of a memref, which its type hides if they are
/// dynamic.
struct BufferLayout {
  /// Follows the views that made `buffer`. Fails if it comes to a dynamic
  /// stride that nothing explains.
  static FailureOr<BufferLayout> get(Value buffer, SizeAnalysis &sizes);
  static BufferLayout getContiguous(ArrayRef<Size> shape);

  /// Creates a view of the memory under `buffer`, with this layout.
  Value createView(OpBuilder &builder, Location loc, Value buffer,
                   ArrayRef<Size> shape, SizeAnalysis &sizes) const;

  Size offset;
  SizeVector strides;
};

/// Returns the memref whose address `buffer`'s offset counts from.
Value getUnderlyingBuffer(Value buffer);

/// Returns whether the owner of `use` would accept a slice of a wider buffer as
/// that operand.
bool takesSlice(OpOperand &use);

/// Views all the memory under `buffer` from `offset` on, as one dimension.
Value createFlatView(OpBuilder &builder, Location loc, Value buffer,
                     const Size &offset, SizeAnalysis &sizes);

/// Views the contiguous `buffer` as another `type`, which has the identity
/// layout, and whose sizes are `shape`.
Value reshapeBuffer(OpBuilder &builder, Location loc, Value buffer,
                    MemRefType type, ArrayRef<Size> shape, SizeAnalysis &sizes);

/// Returns the entries of `shape` for the dimensions that `type` leaves
/// dynamic.
SmallVector<Value> getDynamicSizes(OpBuilder &builder, Location loc,
                                   ShapedType type, ArrayRef<Size> shape,
                                   SizeAnalysis &sizes);

/// Returns the memref type with the shape and elements of `tensor`.
inline MemRefType getPlainBufferType(Type tensor) {
  auto type = cast<RankedTensorType>(tensor);
  return MemRefType::get(type.getShape(), type.getElementType());
}

inline bool dependsOnData(ArrayRef<Size> shape) {
  return llvm::any_of(shape, std::mem_fn(&Size::dependsOnData));
}

} // namespace mlir::nn

#endif // NNOPT_LIB_CODEGEN_MEMORY_BUFFERLAYOUT_H

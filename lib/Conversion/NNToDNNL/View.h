//===- View.h - How oneDNN sees a tensor ----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_CONVERSION_NNTODNNL_VIEW_H
#define NNOPT_LIB_CONVERSION_NNTODNNL_VIEW_H

#include "Dialect/DNNL/KernelParts.h"
#include "Dialect/NN/Sizes/SizeAnalysis.h"
#include "nnopt/Dialect/DNNL/DNNLOps.h"
#include "nnopt/Dialect/NN/NNDialect.h"

#include "mlir/IR/Builders.h"

namespace mlir::nn {

/// Computes those of `list` that are not static, for an op where `builder` is.
dnnl::Numbers toNumbers(OpBuilder &builder, Location loc, SizeAnalysis &sizes,
                        ArrayRef<Size> list);

/// Dimensions in oneDNN's order, and their order in memory.
struct View {
  static View getPlain(ArrayRef<Size> dims);
  static View getImage(ArrayRef<Size> shape, DataFormat format);
  /// Sees a tensor as images of four dimensions, whose channels are its last
  /// one. A tensor that broadcasts is first extended to `rank`.
  static View getRows(ArrayRef<Size> shape, size_t rank = 0);
  /// oneDNN gives the groups of a filter a dimension of their own.
  static View getFilter(ArrayRef<Size> shape, int64_t groups);
  /// Returns the view of the buffer in `role`, which `op` must have.
  static View get(dnnl::PrimitiveOpInterface op, StringRef role,
                  SizeAnalysis &sizes);

  /// Exchanges two adjacent dimensions, without moving any data.
  View &swapDims(size_t first);
  View getBlocked(int64_t size) const;
  /// Returns whether blocks move any element from where it would be.
  bool hasRealBlocks() const;

  /// Returns the dimensions in their order in memory.
  SizeVector getStorageShape() const;
  /// Returns the type that holds the tensor `plain` in this view.
  Type getStorageType(Type plain) const;
  dnnl::KernelParts::Buffer bind(OpBuilder &builder, Location loc,
                                 SizeAnalysis &sizes, StringRef role,
                                 Value value) const;

  bool operator==(const View &other) const {
    return dims == other.dims && order == other.order && block == other.block;
  }

  SizeVector dims;
  /// Without the blocks.
  std::string order;
  int64_t block = 0;
  /// Whether this is an NCHW image, whose channels could be blocked.
  bool isImage = false;
};

/// Creates a destination of `type`, whose dynamic sizes are those of `shape`.
Value createDestination(OpBuilder &builder, Location loc, SizeAnalysis &sizes,
                        Type type, ArrayRef<Size> shape);

/// Returns `value`, seen through `from`, as a `type` to be seen through `to`.
/// It shares or cancels the reorders into and out of blocks that are there.
Value createReorder(OpBuilder &builder, Location loc, SizeAnalysis &sizes,
                    Value value, View from, View to, Type type);

} // namespace mlir::nn

#endif // NNOPT_LIB_CONVERSION_NNTODNNL_VIEW_H

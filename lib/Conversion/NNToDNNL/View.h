//===- View.h - How oneDNN sees a tensor ----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_CONVERSION_NNTODNNL_VIEW_H
#define NNOPT_LIB_CONVERSION_NNTODNNL_VIEW_H

#include "nnopt/Dialect/DNNL/DNNLOps.h"
#include "nnopt/Dialect/NN/NNDialect.h"

#include "mlir/IR/Builders.h"

namespace mlir::nn {

/// Dimensions in oneDNN's order, and their order in memory.
struct View {
  static View getPlain(ArrayRef<int64_t> dims);
  static View getPlain(Value value);
  static View getImage(Value value, DataFormat format);
  /// Sees a tensor as images of four dimensions, whose channels are its last
  /// one. A tensor that broadcasts is first extended to `rank`.
  static View getRows(Value value, int64_t rank = 0);
  /// oneDNN gives the groups of a filter a dimension of their own.
  static View getFilter(Value filter, int64_t groups);
  static View get(Attribute view);

  /// Exchanges two adjacent dimensions, without moving any data.
  View &swapDims(size_t first);
  View getBlocked(int64_t size) const;

  /// Returns the type that holds the tensor `plain` in this view.
  Type getStorageType(Type plain) const;
  dnnl::ViewAttr getAttr(MLIRContext *context, StringRef role) const;

  SmallVector<int64_t> dims;
  /// Without the blocks.
  std::string order;
  int64_t block = 0;
  /// Whether this is an NCHW image, whose channels could be blocked.
  bool isImage = false;
};

/// Returns `value`, seen through `from`, as a `type` to be seen through `to`.
/// It shares or cancels the reorders into and out of blocks that are there.
Value createReorder(OpBuilder &builder, Location loc, Value value, View from,
                    View to, Type type);

} // namespace mlir::nn

#endif // NNOPT_LIB_CONVERSION_NNTODNNL_VIEW_H

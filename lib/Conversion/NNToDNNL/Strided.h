//===- Strided.h - A tensor as part of another ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_CONVERSION_NNTODNNL_STRIDED_H
#define NNOPT_LIB_CONVERSION_NNTODNNL_STRIDED_H

#include "Dialect/NN/Sizes/SizeAnalysis.h"

namespace mlir::nn {

/// Where the elements of a tensor lie among those of `base`.
struct Strided {
  static Strided getContiguous(Value value, SizeAnalysis &sizes);
  /// Looks through the transposes, reshapes, slices, splits and broadcasts that
  /// lead to `value`, as far as strides can describe them.
  static Strided trace(Value value, SizeAnalysis &sizes);

  /// Repeats the tensor to the shape `target`, where its own size is a
  /// static 1.
  void broadcast(ArrayRef<Size> target);
  /// Reorders the dimensions as `nn.transpose` does.
  void transpose(ArrayRef<int64_t> permutation);
  bool hasContiguousRows() const {
    return shape.back() == 1 || strides.back() == 1;
  }

  Value base;
  Size offset;
  SizeVector shape, strides;
};

} // namespace mlir::nn

#endif // NNOPT_LIB_CONVERSION_NNTODNNL_STRIDED_H

//===- Window.h - The geometry of sliding windows -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_DIALECT_NN_WINDOW_H
#define NNOPT_LIB_DIALECT_NN_WINDOW_H

#include "Dialect/NN/Constraint.h"
#include "Dialect/NN/Sizes/Size.h"
#include "nnopt/Dialect/NN/NNOps.h"

namespace mlir::nn {

/// A tensor's shape, taken apart so that code need not mind its format.
struct ImageShape {
  ImageShape(Value value, DataFormat format);

  /// Arranges the batch, channel and spatial entries of a list in `format`.
  template <typename T>
  static SmallVector<T> arrange(DataFormat format, T batch, T channels,
                                ArrayRef<T> spatial) {
    SmallVector<T> list = {batch};
    llvm::append_range(list, spatial);
    list.insert(format == DataFormat::NCHW ? list.begin() + 1 : list.end(),
                channels);
    return list;
  }

  SmallVector<int64_t> getDims(DataFormat format) const {
    return arrange<int64_t>(format, batch, channels, spatial);
  }

  int64_t batch;
  int64_t channels;
  SmallVector<int64_t> spatial;
};

/// The window attributes of a convolution or pooling, with defaults filled in.
struct Window {
  /// The largest kernel size, stride, dilation or pad.
  static constexpr int64_t kMaxValue = 1 << 20;

  /// Reads an op or its adaptor.
  template <typename Op>
  static Window get(Op op, ArrayRef<int64_t> kernel) {
    return Window(kernel, op.getStrides(), op.getDilations(), op.getPads());
  }
  template <typename Op>
  static Window getForConv(Op op) {
    return get(
        op,
        cast<ShapedType>(op.getFilter().getType()).getShape().drop_front(2));
  }
  template <typename Op>
  static Window getForPool(Op op) {
    Window window = get(op, op.getKernel());
    window.ceilMode = op.getCeilMode();
    return window;
  }

  Window(ArrayRef<int64_t> kernel, std::optional<ArrayRef<int64_t>> strides,
         std::optional<ArrayRef<int64_t>> dilations,
         std::optional<ArrayRef<int64_t>> pads);

  size_t getRank() const { return kernel.size(); }
  ArrayRef<int64_t> getPadBegin() const {
    return ArrayRef(pads).take_front(getRank());
  }
  ArrayRef<int64_t> getPadEnd() const {
    return ArrayRef(pads).take_back(getRank());
  }
  bool isPadded() const;
  /// Returns the size of the dilated kernel along `dim`.
  int64_t getExtent(size_t dim) const {
    return (kernel[dim] - 1) * dilations[dim] + 1;
  }

  /// Returns how many windows fit along `dim` of an input of `size`.
  Size countWindows(size_t dim, const Size &size) const;
  /// Returns the least size, from 1 on, in which a window fits along `dim`.
  int64_t getLeastInput(size_t dim) const;
  /// Returns the size that a transposed convolution makes of `size`.
  Size getTransposedSize(size_t dim, const Size &size,
                         std::optional<ArrayRef<int64_t>> outputPadding) const;

  /// Checks the attributes against an operand of rank `tensorRank`.
  LogicalResult verify(int64_t tensorRank, EmitError emitError,
                       Constraint constraint = Unnumbered) const;

  /// Replaces an input's spatial sizes with the numbers of windows in them.
  LogicalResult slideOver(MutableArrayRef<int64_t> sizes, EmitError emitError,
                          Constraint constraint = Unnumbered) const;

  SmallVector<int64_t> kernel, strides, dilations, pads;
  bool ceilMode = false;
};

/// Checks an `input_size` attribute against an operand of rank `tensorRank`.
LogicalResult verifyInputSize(ArrayRef<int64_t> size, int64_t tensorRank,
                              EmitError emitError, Constraint constraint);

} // namespace mlir::nn

#endif // NNOPT_LIB_DIALECT_NN_WINDOW_H

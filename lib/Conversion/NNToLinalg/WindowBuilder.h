//===- WindowBuilder.h - Sliding windows in linalg ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_CONVERSION_NNTOLINALG_WINDOWBUILDER_H
#define NNOPT_LIB_CONVERSION_NNTOLINALG_WINDOWBUILDER_H

#include "Conversion/NNToLinalg/LinalgBuilder.h"
#include "Dialect/NN/Window.h"

namespace mlir::nn {

/// Builds what convolutions and poolings share. A list of spatial loops is
/// given by the number of the first one.
class WindowBuilder {
public:
  /// A window's spatial indices, which are all 0 unless it `exists`.
  struct Position {
    SmallVector<Value> indices;
    Value exists;
  };

  WindowBuilder(LinalgBuilder &b, Window window, DataFormat format)
      : window(std::move(window)), format(format), b(b) {}

  int64_t getRank() const { return static_cast<int64_t>(window.kernel.size()); }

  /// Returns the spatial entries of a list that has one per dimension.
  template <typename T>
  MutableArrayRef<T> getSpatial(SmallVectorImpl<T> &list) const {
    return MutableArrayRef(list).slice(getFirstSpatialDim(format), getRank());
  }

  /// Returns the sizes of `tensor`, with other spatial ones.
  Sizes resize(Value tensor, ArrayRef<int64_t> spatial);
  /// Returns the sizes of `input`, with the numbers of windows as spatial ones.
  Sizes slideOver(Value input);

  /// Pads `input` with `scalar`, so that every window lies within it.
  Value pad(Value input, Value scalar);
  /// Returns the spatial indices into a padded input.
  Indices getPaddedIndices(int64_t windowLoops, int64_t kernelLoops);

  /// Returns, in a body, whether a window's element lies in an input of the
  /// spatial `sizes` or, with `includePads`, in its explicit padding.
  Value isInside(int64_t windowLoops, int64_t kernelLoops,
                 ArrayRef<OpFoldResult> sizes, bool includePads);
  /// Finds, in a body, the window that lays a kernel element on an input
  /// element, among `counts` windows. This lets a gradient gather instead of
  /// scatter.
  Position findWindow(int64_t inputLoops, int64_t kernelLoops,
                      ArrayRef<OpFoldResult> counts);

  /// Creates a named convolution or pooling.
  template <typename NamedOp>
  Value createNamed(Value padded, Value kernel, Value init) {
    Builder &builder = b.getRewriter();
    return b
        .create<NamedOp>(init.getType(), ValueRange{padded, kernel}, init,
                         builder.getI64TensorAttr(window.strides),
                         builder.getI64TensorAttr(window.dilations))
        .getResult(0);
  }

  const Window window;
  const DataFormat format;

private:
  LinalgBuilder &b;
};

} // namespace mlir::nn

#endif // NNOPT_LIB_CONVERSION_NNTOLINALG_WINDOWBUILDER_H

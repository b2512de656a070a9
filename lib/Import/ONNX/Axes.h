//===- Axes.h - Axes that may arrive at run time --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_IMPORT_ONNX_AXES_H
#define NNOPT_LIB_IMPORT_ONNX_AXES_H

#include "Import/ONNX/Node.h"

namespace mlir::nnopt {

/// Distinct dimensions of a tensor. Their number is always known.
class Axes {
public:
  /// Checks `axes`, which may count from the back.
  static FailureOr<Axes> resolve(Node &node, ArrayRef<nn::Size> axes,
                                 int64_t rank);
  /// Reads input `index` or the attribute `axes`. If there is neither, takes
  /// the first `count` dimensions of the node's first input.
  static FailureOr<Axes> read(Node &node, size_t index, int64_t count = 0);

  size_t size() const { return dims.size(); }
  bool isStatic() const {
    return llvm::all_of(dims, std::mem_fn(&nn::Size::isStatic));
  }
  Node::List getStatic() const { return nn::getStaticShape(dims); }

  /// Returns the one of `values` that goes with `dim`, or else `otherwise`.
  nn::Size choose(int64_t dim, ArrayRef<nn::Size> values,
                  nn::Size otherwise) const;
  /// Returns `then` if `dim` is one of the axes, and else `otherwise`.
  nn::Size ifListed(int64_t dim, const nn::Size &then,
                    const nn::Size &otherwise) const;

  /// Returns `shape` without the axes.
  nn::SizeVector drop(ArrayRef<nn::Size> shape) const;
  /// Returns the shape that has a 1 at each axis, and `shape` elsewhere.
  nn::SizeVector insertOnes(ArrayRef<nn::Size> shape) const;

private:
  nn::Size countBelow(int64_t dim) const;

  nn::SizeVector dims;
};

} // namespace mlir::nnopt

#endif // NNOPT_LIB_IMPORT_ONNX_AXES_H

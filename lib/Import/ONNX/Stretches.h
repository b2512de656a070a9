//===- Stretches.h - What a resize does to each dimension -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_IMPORT_ONNX_STRETCHES_H
#define NNOPT_LIB_IMPORT_ONNX_STRETCHES_H

#include "Import/ONNX/Node.h"

namespace mlir::nnopt {

struct Ratio {
  bool isOne() const { return numerator == denominator; }

  nn::Size numerator, denominator;
};

/// What happens to one dimension. `scale` need not be exactly `to / from`.
struct Stretch {
  bool shrinks() const {
    return (scale.numerator + 1).isAtMost(scale.denominator);
  }
  bool mayShrink() const {
    return !scale.denominator.isAtMost(scale.numerator);
  }

  int64_t dim;
  nn::Size from, to;
  Ratio scale;
  /// The region of interest of a crop, as f64 scalars. 0 is the first element
  /// and 1 the last.
  Value begin = {}, end = {};
};
using Stretches = SmallVector<Stretch>;

/// Reads the scales of an Upsample, or of a Resize before opset 11.
FailureOr<Stretches> getUpsampleStretches(Node &node);

/// Reads the scales or sizes of a Resize and, if it `crops`, its region.
FailureOr<Stretches> getResizeStretches(Node &node, bool crops);

} // namespace mlir::nnopt

#endif // NNOPT_LIB_IMPORT_ONNX_STRETCHES_H

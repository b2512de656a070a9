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
  bool operator<(Ratio other) const {
    return numerator * other.denominator < other.numerator * denominator;
  }
  bool isOne() const { return numerator == denominator; }

  int64_t numerator, denominator;
};

/// What happens to one dimension. `scale` need not be exactly `to / from`.
struct Stretch {
  bool shrinks() const { return scale < Ratio{1, 1}; }

  int64_t dim, from, to;
  Ratio scale;
  /// The region of interest, where 0 is the first element and 1 the last.
  double begin = 0, end = 1;
};
using Stretches = SmallVector<Stretch>;

/// Reads the scales of an Upsample, or of a Resize before opset 11.
FailureOr<Stretches> getUpsampleStretches(Node &node);

/// Reads the scales or sizes of a Resize and, if it `crops`, its region.
FailureOr<Stretches> getResizeStretches(Node &node, bool crops);

} // namespace mlir::nnopt

#endif // NNOPT_LIB_IMPORT_ONNX_STRETCHES_H

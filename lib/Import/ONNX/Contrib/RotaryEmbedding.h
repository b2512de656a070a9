//===- RotaryEmbedding.h - Turns features by their positions --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_IMPORT_ONNX_CONTRIB_ROTARYEMBEDDING_H
#define NNOPT_LIB_IMPORT_ONNX_CONTRIB_ROTARYEMBEDDING_H

#include "Import/ONNX/Node.h"

namespace mlir::nnopt {

/// The cosines and sines of some positions, in at least f32.
struct Angles {
  /// Takes rows from the inputs `cosines` and `cosines + 1`.
  static FailureOr<Angles> lookUp(Node &node, size_t cosines, Value positions);

  /// Turns the first pairs of the last dimension of `value`, which has rank 4.
  /// A pair is two neighbours if `isInterleaved`, and else half a turned part
  /// apart.
  Value rotate(Node &node, Value value, bool isInterleaved) const;

  Value cos, sin;
};

} // namespace mlir::nnopt

#endif // NNOPT_LIB_IMPORT_ONNX_CONTRIB_ROTARYEMBEDDING_H

//===- QuantizedTail.h - What follows a layer's sums ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_CONVERSION_NNTODNNL_QUANTIZEDTAIL_H
#define NNOPT_LIB_CONVERSION_NNTODNNL_QUANTIZEDTAIL_H

#include "Conversion/NNToDNNL/PrimitiveBuilder.h"
#include "Dialect/NN/Quantization.h"

namespace mlir::nn {

/// A function after a layer, with the second operand that it may have.
struct PostStep {
  ScalarFnAttr function;
  Value operand;
};

/// The steps from a layer's post-ops to bytes that a quantised kernel takes in.
struct QuantizedTail {
  /// Drops from `steps`, the post-ops of `layer`, those that the tail covers.
  static std::optional<QuantizedTail> match(Operation *layer,
                                            SmallVectorImpl<PostStep> &steps);

  /// Adds the addend and the options.
  void addTo(PrimitiveBuilder &builder, const View &view) const;

  /// The ops after the layer, each the only user of the one before.
  SmallVector<Operation *> ops;
  UniformScale dst;
  std::optional<UniformScale> product = {};
  DequantizeOp addend = {};
  int64_t min = 0, max = UINT8_MAX;

private:
  bool clipFirst(ScalarFnAttr function);
  void extendOverResidual();
};

} // namespace mlir::nn

#endif // NNOPT_LIB_CONVERSION_NNTODNNL_QUANTIZEDTAIL_H

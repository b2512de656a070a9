//===- Steps.h - The elementwise functions that kernels have --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_TARGET_CPU_STEPS_H
#define NNOPT_LIB_TARGET_CPU_STEPS_H

#include "nnopt/Dialect/NN/NNOps.h"

namespace mlir::nn {

/// How a kernel computes an elementwise function, as one step of a chain.
struct Step {
  /// Returns nothing for a function that only generated loops compute.
  static std::optional<Step> get(ScalarFnAttr fn);

  /// oneDNN's name for the function, which native kernels use too, and its
  /// parameters.
  StringRef algorithm;
  double alpha, beta;
  /// Whether native kernels have it as well as oneDNN.
  bool isNative;
  /// Whether it is merged into the convolution or matmul before it.
  bool isPostOp;
  /// Whether oneDNN's form of it turns NaN into a number, or an infinity into
  /// NaN.
  bool dropsNaN;
  /// Whether it evaluates a polynomial, and so takes many instructions.
  bool isCostly;
};

bool isNativeStep(ScalarFnAttr fn);

/// Return whether oneDNN turns NaN into a number in `fn`, and in an op that is
/// not fused.
bool primitiveDropsNaN(ScalarFnAttr fn);
bool primitiveDropsNaN(Operation *op);

} // namespace mlir::nn

#endif // NNOPT_LIB_TARGET_CPU_STEPS_H

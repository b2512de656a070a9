//===- AffineChain.h - Runs of per-channel ops ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_TRANSFORMS_SIMPLIFY_AFFINECHAIN_H
#define NNOPT_LIB_TRANSFORMS_SIMPLIFY_AFFINECHAIN_H

#include "Transforms/Simplify/ChannelAffine.h"

namespace mlir::nn {

/// Affine steps in one place, each the only user of the one before.
struct AffineChain {
  /// Returns the longest chain that starts with `step`, the step of `op`, and
  /// whose total stays finite and satisfies `accepts`.
  static AffineChain collect(Operation *op, AffineStep step,
                             function_ref<bool(const ChannelAffine &)> accepts);

  Value getResult() const { return ops.back()->getResult(0); }

  /// Replaces the ops by fewer, or fails if there is no shorter form.
  LogicalResult collapse(RewriterBase &rewriter) const;

  Value input;
  SmallVector<Operation *> ops;
  ChannelAffine total;
};

} // namespace mlir::nn

#endif // NNOPT_LIB_TRANSFORMS_SIMPLIFY_AFFINECHAIN_H

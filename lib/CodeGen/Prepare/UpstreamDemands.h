//===- UpstreamDemands.h - What upstream ops need of sizes ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_CODEGEN_PREPARE_UPSTREAMDEMANDS_H
#define NNOPT_LIB_CODEGEN_PREPARE_UPSTREAMDEMANDS_H

#include "Dialect/NN/Sizes/SizeAnalysis.h"

namespace mlir::nn {

/// Returns what a `linalg` or `tensor` op needs of the dynamic sizes that its
/// verifier cannot see. It leaves the result undefined otherwise.
SmallVector<Demand> getUpstreamDemands(Operation *op, SizeAnalysis &sizes);

} // namespace mlir::nn

#endif // NNOPT_LIB_CODEGEN_PREPARE_UPSTREAMDEMANDS_H

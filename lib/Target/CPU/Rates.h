//===- Rates.h - What each kind of work costs -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_TARGET_CPU_RATES_H
#define NNOPT_LIB_TARGET_CPU_RATES_H

#include "Target/CPU/Workload.h"

namespace mlir::nn {

/// Costs are in bytes transposed, and a core transposes about this many in a
/// microsecond.
inline constexpr double kCostPerCoreMicrosecond = 6000;

/// Returns the floats in a vector.
int64_t getVectorWidth(Isa isa);

double estimateCost(const Workload &load, Isa isa);

/// Returns a rough cost of `op` as a generated loop, good enough to rank it.
int64_t estimateLoopCost(Operation *op);

} // namespace mlir::nn

#endif // NNOPT_LIB_TARGET_CPU_RATES_H

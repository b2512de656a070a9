//===- SizeRules.h - How each op's sizes follow from its operands ---------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_DIALECT_NN_SIZES_SIZERULES_H
#define NNOPT_LIB_DIALECT_NN_SIZES_SIZERULES_H

#include "Dialect/NN/Sizes/SizeAnalysis.h"

namespace mlir::nn {

/// Returns the shape of an `nn` op's result, and adds to `demands`.
SizeVector applyNNRule(OpResult result, SizeAnalysis &sizes,
                       SmallVectorImpl<Demand> &demands);

/// Returns the shape of another dialect's result, or its value if it is an
/// index. Returns nothing for an op that has no rule, and kDynamic for a size
/// that its rule does not give.
std::optional<SizeVector> applyUpstreamRule(OpResult result,
                                            SizeAnalysis &sizes);

/// Returns what `condition` says, if it compares two sizes.
std::optional<Demand> readCondition(Value condition, SizeAnalysis &sizes);

Size readAffineExpr(AffineExpr expr, ArrayRef<Size> dims,
                    ArrayRef<Size> symbols);

} // namespace mlir::nn

#endif // NNOPT_LIB_DIALECT_NN_SIZES_SIZERULES_H

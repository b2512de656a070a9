//===- Pieces.h - What all raisings share ---------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_TRANSFORMS_RAISE_PIECES_H
#define NNOPT_LIB_TRANSFORMS_RAISE_PIECES_H

#include "Dialect/NN/ConstantData.h"
#include "Transforms/Simplify/Merging.h"

namespace mlir::nn {

/// Returns the elements of a constant, or of a short expression of constants in
/// which no op yields more than `maxElements`.
std::optional<ConstantData> evaluateExpression(Value value,
                                               int64_t maxElements);

/// Returns the value of a float tensor whose elements are all equal, if it is a
/// constant or a short expression of constants.
std::optional<double> matchUniformConstant(Value value);

/// Returns the greatest relative difference that rounding a few constants to
/// the element type of `value` can explain.
double getRoundingTolerance(Value value);

/// Returns whether an f32 attribute can stand for `constant` in arithmetic on
/// `data`.
bool fitsF32Attribute(double constant, Value data);

/// Checks that `pieces` are all in one place, and that only the result of the
/// last is needed elsewhere.
Obstacle checkPieces(ArrayRef<Operation *> pieces);

/// Replaces the last of `pieces` by the value that `build` creates with their
/// fused location. The others are left dead, for the driver to erase.
void replacePieces(RewriterBase &rewriter, ArrayRef<Operation *> pieces,
                   function_ref<Value(Location)> build);

/// Gives a near miss as "erf_3 not raised to a GELU: reason", and fails.
LogicalResult declineRaising(Explainer &explainer, Operation *op,
                             StringRef what, const Twine &reason);

} // namespace mlir::nn

#endif // NNOPT_LIB_TRANSFORMS_RAISE_PIECES_H

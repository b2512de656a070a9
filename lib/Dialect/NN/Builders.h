//===- Builders.h - Shorthands for creating nn ops ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_DIALECT_NN_BUILDERS_H
#define NNOPT_LIB_DIALECT_NN_BUILDERS_H

#include "Dialect/NN/Evaluate.h"

#include "mlir/IR/Builders.h"

namespace mlir::nn {

/// What `createChecked` does with an invalid op, besides returning null.
enum class IfInvalid {
  /// Emits the verifier's error.
  Report,
  /// Says nothing. MLIR cannot check the type constraints of ODS silently, so
  /// the caller must pass operands of element types that the op takes.
  Ignore,
};

/// Creates the op that `state` describes, with inferred result types in place
/// of those in `state`. Returns null, and leaves no op, if it would be invalid.
Operation *createChecked(OpBuilder &builder, OperationState &state,
                         IfInvalid ifInvalid);

/// As above, from the arguments of one of `Op`'s builders.
template <typename Op, typename... Args>
Op createChecked(OpBuilder &builder, Location loc, IfInvalid ifInvalid,
                 Args &&...args) {
  OperationState state(loc, Op::getOperationName());
  Op::build(builder, state, std::forward<Args>(args)...);
  return cast_if_present<Op>(createChecked(builder, state, ifInvalid));
}

/// Replaces the unused, just created `op` by a constant, if it can be
/// evaluated. Returns its result or the constant.
Value foldNewOp(RewriterBase &rewriter, Operation *op);

template <typename Op, typename... Args>
Value createOrEvaluate(RewriterBase &rewriter, Location loc, Args &&...args) {
  return foldNewOp(rewriter,
                   Op::create(rewriter, loc, std::forward<Args>(args)...));
}

/// Creates the elementwise op that applies `fn`, with a result of type `type`.
Value createElementwise(OpBuilder &builder, Location loc, Type type,
                        ScalarFnAttr fn, ValueRange operands);

/// Creates a float constant from as many values as it has, or from just one.
Value createFloats(OpBuilder &builder, Location loc, RankedTensorType type,
                   ArrayRef<double> values);

/// The `shape` of a reshape that gives each result dimension the size of the
/// dimension `sources[i]` of `type`, or size 1 where that is negative.
SmallVector<int64_t> getReshapeTarget(RankedTensorType type,
                                      ArrayRef<int64_t> sources);

/// Inserts, drops or moves dimensions of size 1, as for `getReshapeTarget`.
Value createUnitReshape(RewriterBase &rewriter, Location loc, Value value,
                        ArrayRef<int64_t> sources);

/// Adds leading dimensions of size 1.
Value expandRank(RewriterBase &rewriter, Location loc, Value value,
                 int64_t rank);

/// Reshapes a vector so that it broadcasts along `axis` of a tensor of `rank`.
Value alignVector(RewriterBase &rewriter, Location loc, Value vector,
                  int64_t axis, int64_t rank);

/// Returns the vectors s and t with which an inference batch norm is x * s + t.
/// They have the element type of its parameters.
std::pair<Value, Value> createScaleAndShift(RewriterBase &rewriter,
                                            BatchNormOp op);

} // namespace mlir::nn

#endif // NNOPT_LIB_DIALECT_NN_BUILDERS_H

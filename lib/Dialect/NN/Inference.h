//===- Inference.h - Checks that several ops share ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_DIALECT_NN_INFERENCE_H
#define NNOPT_LIB_DIALECT_NN_INFERENCE_H

#include "Dialect/NN/Constraint.h"
#include "nnopt/Dialect/NN/NNOps.h"

namespace mlir::nn {

class SizeAnalysis;

inline bool isNarrowFloat(Type element) {
  return isa<Float16Type, BFloat16Type>(element);
}

/// The most elements in a tensor. Sizes in bytes then cannot overflow.
inline constexpr int64_t kMaxElements = int64_t(1) << 40;
/// The most dimensions in a tensor.
inline constexpr int64_t kMaxRank = 32;
/// What estimates take a dynamic size to be.
inline constexpr int64_t kTypicalSize = 16;

/// Returns an error that is never reported. Unlike an empty diagnostic, it
/// takes text and converts to failure.
InFlightDiagnostic emitSilentError(MLIRContext *context);

inline RankedTensorType getTensorType(Value value) {
  return cast<RankedTensorType>(value.getType());
}

inline bool areCompatibleDims(int64_t lhs, int64_t rhs) {
  return lhs == rhs || ShapedType::isDynamic(lhs) || ShapedType::isDynamic(rhs);
}

/// Returns whether `from` broadcasts to `to`, and leaves it as it is.
bool broadcastsTo(ArrayRef<int64_t> from, ArrayRef<int64_t> to);

/// Returns the binary function with which `kind` combines elements.
ScalarFnAttr getCombiner(MLIRContext *context, ReduceKind kind);

/// Returns the size of `type`, taking a dynamic dimension to be of middling
/// size.
int64_t estimateBytes(RankedTensorType type);
/// Adds that up over the operands and results that have `op`'s format.
int64_t estimateDependentBytes(LayoutSensitiveOpInterface op,
                               SizeAnalysis *sizes = nullptr);

namespace detail {

LogicalResult verifySameElementType(ValueRange values, EmitError emitError,
                                    Constraint constraint);

LogicalResult verifyAxis(int64_t axis, int64_t rank, EmitError emitError,
                         Constraint constraint);

/// Checks that `vector`, called `name`, has an element per channel.
LogicalResult verifyPerChannel(Value vector, StringRef name, int64_t channels,
                               EmitError emitError,
                               Constraint constraint = Unnumbered);

/// Checks that `value`, called `name`, can have the type `expected`.
LogicalResult verifyType(Value value, StringRef name, Type expected,
                         EmitError emitError, Constraint constraint);

LogicalResult broadcastShapes(ArrayRef<int64_t> lhs, ArrayRef<int64_t> rhs,
                              EmitError emitError,
                              SmallVectorImpl<int64_t> &shape,
                              Constraint constraint = Unnumbered);

/// Cites (C2) and (C3), which are the same in all the elementwise ops.
LogicalResult inferBroadcast(ValueRange operands, EmitError emitError,
                             SmallVectorImpl<Type> &types);

/// Checks the bias and post-ops of a fused op whose result has type `type`.
LogicalResult verifyEpilogue(RankedTensorType type, int64_t channelDim,
                             Value bias, ArrayAttr postOps,
                             ValueRange postOperands, EmitError emitError,
                             Constraint ofBias, Constraint ofPostOperands);

/// Returns whether `permutation` swaps the last two dimensions, and no others.
bool isMatrixTranspose(ArrayRef<int64_t> permutation);

/// Returns whether `permutation` leaves the last `count` dimensions in place.
bool keepsLastDims(ArrayRef<int64_t> permutation, size_t count);

} // namespace detail
} // namespace mlir::nn

#endif // NNOPT_LIB_DIALECT_NN_INFERENCE_H

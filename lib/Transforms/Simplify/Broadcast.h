//===- Broadcast.h - How an operand meets its data ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_TRANSFORMS_SIMPLIFY_BROADCAST_H
#define NNOPT_LIB_TRANSFORMS_SIMPLIFY_BROADCAST_H

#include "nnopt/Dialect/NN/NNOps.h"

namespace mlir::nn {

/// Returns the axes along which `operand` is not repeated, numbered as in a
/// tensor of `rank` that it broadcasts to.
SmallVector<int64_t> getVaryingAxes(Value operand, int64_t rank);

/// Returns whether at most one dimension of `value` can differ from 1.
bool isVectorLike(Value value);

/// Returns the number of elements of a vector-like value, which may be dynamic.
int64_t getVectorLength(Value value);

/// Returns whether combining `data` with `operand` can repeat `data`.
bool broadcastsUp(Value data, Value operand);

/// Returns whether `operand` has one element for each index of `data` along
/// `axis`, and no more.
bool isPerChannel(Value data, Value operand, int64_t axis);

/// Returns the format that has its channels along `axis`, if there is one.
std::optional<DataFormat> getFormatWithChannelsAt(int64_t axis, int64_t rank);

/// Looks through the reshapes that only add or drop a vector's unit dimensions.
Value stripUnitReshapes(Value value);

/// Returns a vector-like value as a tensor of rank 1.
Value createVector(RewriterBase &rewriter, Location loc, Value value);

/// Returns the operand of a binary op that is not `operand`.
Value getOtherOperand(Operation *op, Value operand);

/// Returns the vector-like value that `op` adds to each index of `data` along
/// `axis`, or null if it does something else.
Value matchBias(Operation *op, Value data, int64_t axis);

} // namespace mlir::nn

#endif // NNOPT_LIB_TRANSFORMS_SIMPLIFY_BROADCAST_H

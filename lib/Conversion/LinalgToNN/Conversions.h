//===- Conversions.h - The families of linalg ops -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// An op is recognised by its indexing maps and its body, and not by its name.
// That covers every layout of a named op, and generics that compute the same.
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_CONVERSION_LINALGTONN_CONVERSIONS_H
#define NNOPT_LIB_CONVERSION_LINALGTONN_CONVERSIONS_H

#include "Conversion/ToNN/Idioms.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace mlir::nn::from_linalg {

/// For each dimension of a tensor, the loop that runs along it, or `kNoLoop`.
using Loops = SmallVector<int64_t>;
/// Stands for a dimension of size 1.
inline constexpr int64_t kNoLoop = -1;

/// Returns none unless each index of `operand` is a loop of its own, or 0 in a
/// dimension of size 1.
std::optional<Loops> getLoops(linalg::LinalgOp op, OpOperand &operand);

/// Returns whether both have the same loops, in any order.
bool haveSameLoops(ArrayRef<int64_t> lhs, ArrayRef<int64_t> rhs);

/// Moves the dimensions of `value` from one order of loops to another, which
/// has all of those and gives any others the size 1.
Value arrange(NNBuilder &b, Value value, ArrayRef<int64_t> from,
              ArrayRef<int64_t> to);

/// Returns a tensor of the same rank that broadcasts to `value`.
Value skipBroadcast(NNBuilder &b, Value value);

/// An op, and the one of its results that is needed.
struct Structured {
  linalg::LinalgOp op;
  OpOperand &init;
  /// The loops of the result: all the parallel ones.
  Loops loops;
  /// The scalar that the body yields for the result.
  Value yielded;
};

/// The body of a reduction: it combines the result with one input, or with the
/// product of two.
struct Accumulation {
  /// Returns an input, with the element type of the result.
  Value getInput(NNBuilder &b, size_t index) const;
  /// Returns whether the reduction starts from a value that has no effect.
  bool startsNeutral() const;
  Value combine(NNBuilder &b, Value lhs, Value rhs) const;

  ReduceKind kind;
  SmallVector<OpOperand *, 2> inputs;
  Value init;
};

Value convertElementwise(NNBuilder &b, const Structured &source);
Value convertReduction(NNBuilder &b, const Structured &source);
/// Converts a convolution or a pooling.
Value convertWindows(NNBuilder &b, const Structured &source,
                     const Accumulation &body);

} // namespace mlir::nn::from_linalg

#endif // NNOPT_LIB_CONVERSION_LINALGTONN_CONVERSIONS_H

//===- Formula.h - Reads arithmetic as algebra ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Exporters spell one formula in many ways: they reorder factors, divide where
// others multiply, and write a cube as a power or as two products. Multiplying
// the arithmetic out gives all of those one form to compare.
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_TRANSFORMS_RAISE_FORMULA_H
#define NNOPT_LIB_TRANSFORMS_RAISE_FORMULA_H

#include "Transforms/Raise/Pieces.h"
#include "Transforms/Raise/Polynomial.h"

#include <functional>

namespace mlir::nn {

/// Expresses the float values near one input as polynomials. It looks a bounded
/// distance back, and takes whatever else it meets there for a parameter.
class Formula {
public:
  /// Gives the result of a reduction, a maximum or a ReLU from its operand that
  /// depends on the input.
  using Extension = std::function<Polynomial(Operation *, const Polynomial &)>;

  Formula(Value input, SizeAnalysis &sizes, Extension extension = nullptr);

  Value getInput() const { return input; }
  /// Must precede the expansion of any value that depends on `value`.
  void define(Value value, const Polynomial &polynomial);
  Polynomial expand(Value value);
  /// Compares to within the rounding of the constants that were expanded.
  bool areClose(const Polynomial &lhs, const Polynomial &rhs) const;

  /// Returns the ops between the input and `root`, which has been expanded, in
  /// an order in which they can run.
  SmallVector<Operation *> getPieces(Operation *root) const;
  /// Checks that one op on the input can take the place of those pieces.
  Obstacle checkReplaceable(Operation *root) const;

private:
  Polynomial expand(Value value, int depth);
  Polynomial apply(Operation *op, const Polynomial &lhs,
                   const Polynomial &rhs) const;
  Polynomial applyReshape(ReshapeOp op) const;

  Value input;
  SizeAnalysis &sizes;
  Extension extension;
  double tolerance;
  DenseMap<Value, Polynomial> expansions;
  /// The values that are computed from symbols, even if those cancel.
  DenseSet<Value> dependents;
};

/// Returns the few arithmetic ops that follow from `op`, nearest first. One of
/// them may end a formula that contains it.
SmallVector<Operation *> getArithmeticAfter(Operation *op);

/// Returns `value` and the few that it is computed from by arithmetic, nearest
/// first. `alsoThrough` lets the search pass other ops.
SmallVector<Value>
getArithmeticBefore(Value value,
                    function_ref<bool(Operation *)> alsoThrough = nullptr);

} // namespace mlir::nn

#endif // NNOPT_LIB_TRANSFORMS_RAISE_FORMULA_H

//===- ScalarBuilder.h - Shorthands for scalar arithmetic -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_CONVERSION_NNTOLINALG_SCALARBUILDER_H
#define NNOPT_LIB_CONVERSION_NNTOLINALG_SCALARBUILDER_H

#include "nnopt/Dialect/NN/NNDialect.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/PatternMatch.h"

namespace mlir::nn {

/// Returns f32 for f16 and bf16, and any other element type itself.
inline Type getComputeType(Type type) {
  return type.isF16() || type.isBF16() ? Float32Type::get(type.getContext())
                                       : type;
}

/// Builds arithmetic on floats, integers and indices, with the meaning that the
/// nn dialect gives it. Ops on unsigned types are valid after `makeSignless`.
class ScalarBuilder {
public:
  /// A value, or a number that takes the type of the other operand.
  struct Operand {
    Operand(Value value) : value(value) {}
    Operand(double number) : number(number) {}
    Operand(int64_t number) : number(static_cast<double>(number)) {}
    Operand(int number) : number(number) {}

    Value value;
    double number = 0;
  };

  ScalarBuilder(RewriterBase &rewriter, Location loc)
      : rewriter(rewriter), loc(loc) {}

  RewriterBase &getRewriter() const { return rewriter; }
  Location getLoc() const { return loc; }

  template <typename Op, typename... Args>
  Op create(Args &&...args) {
    return Op::create(rewriter, loc, std::forward<Args>(args)...);
  }

  Value constant(Type type, double number);
  Value constant(Type type, const APInt &bits);
  Value indexConstant(int64_t number) {
    return materialize(rewriter.getIndexAttr(number));
  }
  /// These two return the identities of `max` and `min`.
  Value lowest(Type type);
  Value highest(Type type);
  /// Returns a static or dynamic size as an index.
  Value materialize(OpFoldResult size);

  Value add(Operand lhs, Operand rhs);
  Value sub(Operand lhs, Operand rhs);
  Value mul(Operand lhs, Operand rhs);
  /// These two never trap: an integer divisor of 0 gives 0, and overflow wraps
  /// around.
  Value div(Operand lhs, Operand rhs);
  Value rem(Operand lhs, Operand rhs);
  Value pow(Operand lhs, Operand rhs);
  /// These two propagate NaN.
  Value max(Operand lhs, Operand rhs);
  Value min(Operand lhs, Operand rhs);

  Value compare(Predicate predicate, Operand lhs, Operand rhs);
  Value isEqual(Operand lhs, Operand rhs) {
    return compare(Predicate::Eq, lhs, rhs);
  }
  Value isLess(Operand lhs, Operand rhs) {
    return compare(Predicate::Lt, lhs, rhs);
  }
  Value isNaN(Value value);
  /// Returns whether `element` is why `max` or `min` gave `winner`.
  Value isWinner(Value element, Value winner);
  /// Returns whether `index` is at least 0 and below `size`.
  Value isInRange(Value index, Value size);
  Value select(Value condition, Operand ifTrue, Operand ifFalse);

  /// Converts as `nn.cast` does. `value` may also be an index.
  Value convert(Value value, Type type);
  Value toIndex(Value integer) {
    return create<arith::IndexCastOp>(rewriter.getIndexType(), integer);
  }
  /// Converts to the compute type.
  Value widen(Value value) {
    return convert(value, getComputeType(value.getType()));
  }

  /// Returns the number at `position` in the SplitMix64 sequence from `seed`.
  Value splitMix(Value seed, Value position);

  /// Applies `fn`, which reads `y` only if it is binary.
  Value apply(ScalarFnAttr fn, Value x, Value y);

  /// Makes it an error at run time if `condition` is false.
  void require(Value condition, const Twine &message);

protected:
  RewriterBase &rewriter;
  Location loc;

private:
  std::pair<Value, Value> resolve(Operand lhs, Operand rhs);
  template <typename FloatOp, typename SignedOp, typename UnsignedOp = SignedOp>
  Value createBinary(Operand lhs, Operand rhs);
  /// Returns whether dividing by the integer `divisor` can trap.
  Value mayTrap(Value divisor);
  Value integerPow(Value base, Value exponent);
  Value shift(Value bits, Value amount, bool isLeft);
  Value saturate(Value value, IntegerType type);
};

} // namespace mlir::nn

#endif // NNOPT_LIB_CONVERSION_NNTOLINALG_SCALARBUILDER_H

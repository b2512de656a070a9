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

/// Builds arithmetic on floats, signed integers and indices, with the meaning
/// that the nn dialect gives it.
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
  /// Returns the identity of `max`.
  Value lowest(Type type);
  /// Returns a static or dynamic size as an index.
  Value materialize(OpFoldResult size);

  Value add(Operand lhs, Operand rhs);
  Value sub(Operand lhs, Operand rhs);
  Value mul(Operand lhs, Operand rhs);
  /// Never traps: an integer divided by 0 is 0, and overflow wraps around.
  Value div(Operand lhs, Operand rhs);
  Value pow(Operand lhs, Operand rhs);
  /// These two propagate NaN.
  Value max(Operand lhs, Operand rhs);
  Value min(Operand lhs, Operand rhs);

  Value isEqual(Operand lhs, Operand rhs);
  Value isLess(Operand lhs, Operand rhs);
  Value isNaN(Value value);
  Value select(Value condition, Operand ifTrue, Operand ifFalse);

  /// Converts as `nn.cast` does. `value` may also be an index.
  Value convert(Value value, Type type);
  /// Converts to the compute type.
  Value widen(Value value) {
    return convert(value, getComputeType(value.getType()));
  }

  /// Applies `fn`, which reads `y` only if it is binary.
  Value apply(ScalarFnAttr fn, Value x, Value y);

protected:
  RewriterBase &rewriter;
  Location loc;

private:
  std::pair<Value, Value> resolve(Operand lhs, Operand rhs);
  template <typename FloatOp, typename IntegerOp>
  Value createBinary(Operand lhs, Operand rhs);
  Value compare(arith::CmpFPredicate onFloats, arith::CmpIPredicate onIntegers,
                Operand lhs, Operand rhs);
  Value saturate(Value value, IntegerType type);
};

} // namespace mlir::nn

#endif // NNOPT_LIB_CONVERSION_NNTOLINALG_SCALARBUILDER_H

//===- Formula.h - Arithmetic on tensors, as it is written ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_IMPORT_ONNX_FORMULA_H
#define NNOPT_LIB_IMPORT_ONNX_FORMULA_H

#include "Import/ONNX/Shorthands.h"
#include "Import/ONNX/Slice.h"

#include "mlir/IR/TypeUtilities.h"

namespace mlir::nnopt {

/// A tensor whose operators create ops. An operand is another Formula, or a
/// number or a size, which takes this one's element type.
class Formula {
public:
  Formula(Node &node, Value value) : node(&node), value(value) {}
  /// Creates an f64 scalar.
  static Formula get(Node &node, const nn::Size &size) {
    return Formula(node, node.createSizes(size)).toF64();
  }
  /// Creates the f64 numbers from 0 up to `size`.
  static Formula count(Node &node, const nn::Size &size) {
    return Formula(node, createIota(node, size)).toF64();
  }

  /// Creates the i64 numbers from 0 up to `size`.
  static Formula iota(Node &node, const nn::Size &size) {
    return Formula(node, createIota(node, size));
  }

  Value getValue() const { return value; }
  /// Returns a constant, if the formula has no open size or input in it.
  Value fold() const { return node->fold(value); }

  Formula to(Type element) const { return wrap(node->convert(value, element)); }
  Formula toF32() const { return to(node->getBuilder().getF32Type()); }
  Formula toF64() const { return to(node->getBuilder().getF64Type()); }
  Formula toI64() const { return to(node->getBuilder().getI64Type()); }
  /// Returns a scalar as a size, rounded towards zero.
  FailureOr<nn::Size> toSize() const {
    FailureOr<nn::SizeVector> sizes = node->readSizes(toI64().value, "");
    if (failed(sizes))
      return failure();
    return sizes->front();
  }

  template <typename Op, typename... Operands>
  Formula apply(const Operands &...operands) const {
    return wrap(node->create<Op>(value, lift(operands)...));
  }
  template <typename Operand>
  Formula is(nn::Predicate predicate, const Operand &other) const {
    return wrap(createCompare(*node, predicate, value, lift(other)));
  }
  /// Returns this where `condition` holds, and `other` elsewhere.
  template <typename Operand>
  Formula where(const Formula &condition, const Operand &other) const {
    return wrap(
        node->create<nn::SelectOp>(condition.value, value, lift(other)));
  }

  template <typename Low, typename High>
  Formula clamp(const Low &low, const High &high) const {
    return apply<nn::MaxOp>(low).template apply<nn::MinOp>(high);
  }
  /// Returns where this is from `low` to `high`.
  template <typename Low, typename High>
  Formula isWithin(const Low &low, const High &high) const {
    Formula isHighEnough = is(nn::Predicate::Ge, low);
    return isHighEnough.apply<nn::MinOp>(is(nn::Predicate::Le, high));
  }

  Formula reshape(ArrayRef<nn::Size> shape) const {
    return wrap(reshapeTo(*node, value, shape));
  }
  Formula transpose(ArrayRef<int64_t> permutation) const {
    return wrap(transposeBy(*node, value, permutation));
  }
  /// As `alignWithAxis`.
  Formula align(int64_t axis, int64_t rank) const {
    return wrap(alignWithAxis(*node, value, axis, rank));
  }
  Formula slice(int64_t dim, const nn::Size &start,
                const nn::Size &size) const {
    if (!value)
      return *this;
    Slice slice(nn::getTensorType(value));
    slice.take(dim, start, size);
    return wrap(slice.create(*node, value));
  }
  Formula gather(const Formula &indices, int64_t axis = 0) const {
    return wrap(node->create<nn::GatherOp>(value, indices.value, axis));
  }
  /// Combines the elements along `axis`, which keeps size 1.
  Formula reduce(nn::ReduceKind kind, int64_t axis) const {
    return wrap(node->create<nn::ReduceOp>(value, kind, ArrayRef(axis)));
  }

  template <typename Operand>
  Formula operator+(const Operand &other) const {
    return apply<nn::AddOp>(other);
  }
  template <typename Operand>
  Formula operator-(const Operand &other) const {
    return apply<nn::SubOp>(other);
  }
  template <typename Operand>
  Formula operator*(const Operand &other) const {
    return apply<nn::MulOp>(other);
  }
  template <typename Operand>
  Formula operator/(const Operand &other) const {
    return apply<nn::DivOp>(other);
  }

private:
  Formula wrap(Value other) const { return {*node, other}; }
  static Value lift(const Formula &other) { return other.value; }
  Value lift(double number) const {
    return createScalarLike(*node, value, number);
  }
  Value lift(const nn::Size &size) const {
    return value ? node->convert(node->createSizes(size),
                                 getElementTypeOrSelf(value))
                 : Value();
  }

  Node *node;
  Value value;
};

} // namespace mlir::nnopt

#endif // NNOPT_LIB_IMPORT_ONNX_FORMULA_H

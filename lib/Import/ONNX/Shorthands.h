//===- Shorthands.h - Building blocks of handlers -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Like the methods of `Node`, these accept null after an error and return it.
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_IMPORT_ONNX_SHORTHANDS_H
#define NNOPT_LIB_IMPORT_ONNX_SHORTHANDS_H

#include "Import/ONNX/Node.h"

namespace mlir::nnopt {

/// Returns f32 for a narrower float, and any other type as it is. An operator
/// of several steps computes in this type, so that it rounds only once.
Type getWideType(Type element);
Value widen(Node &node, Value value);

/// Creates a scalar with the element type of `like`.
Value createScalarLike(Node &node, Value like, double value);
Value createIota(Node &node, const nn::Size &size);
/// Creates the i64 matrix whose elements are their column minus their row.
Value createDiagonalNumbers(Node &node, const nn::Size &rows,
                            const nn::Size &columns);

Value createCompare(Node &node, nn::Predicate predicate, Value lhs, Value rhs);
Value createCompare(Node &node, nn::Predicate predicate, Value lhs, double rhs);

/// These create no op where it would change nothing.
Value reshapeTo(Node &node, Value value, ArrayRef<nn::Size> shape);
Value transposeBy(Node &node, Value value, ArrayRef<int64_t> permutation);
/// Appends dimensions of size 1, so that `value` broadcasts from `axis` on in a
/// tensor of `rank`.
Value alignWithAxis(Node &node, Value value, int64_t axis, int64_t rank);
/// Repeats `count` times the whole of dimension `dim`, or else each of its
/// elements.
enum class Repeat : uint8_t { Whole, Each };
Value repeatAlong(Node &node, Value value, int64_t dim, const nn::Size &count,
                  Repeat repeat);

/// The pads are not negative. Only mode `constant` has a `fill`.
Value createPad(Node &node, Value value, ArrayRef<nn::Size> low,
                ArrayRef<nn::Size> high, TypedAttr fill,
                nn::PadMode mode = nn::PadMode::Constant);

/// Cuts dimension `dim` short, or appends zeros to it, so that it has `size`.
Value fitLength(Node &node, Value value, int64_t dim, const nn::Size &size);

/// Creates a tensor of zeros.
Value createZeros(Node &node, Type element, ArrayRef<nn::Size> shape);

/// Creates an i64 vector.
Value createIntegers(Node &node, ArrayRef<int64_t> values);

/// Returns `size / divisor`, and requires that it leaves no remainder.
nn::Size divideEvenly(Node &node, const nn::Size &size, const nn::Size &divisor,
                      const Twine &complaint);
/// Requires that none of `sizes` is negative.
LogicalResult requireNotNegative(Node &node, ArrayRef<nn::Size> sizes,
                                 const Twine &complaint);
/// Requires that every element of the bools `conditions` is true.
LogicalResult requireAll(Node &node, Value conditions, const Twine &complaint);

/// Requires that `value` has `shape`, unless it is null.
LogicalResult requireShape(Node &node, Value value, StringRef name,
                           ArrayRef<nn::Size> shape);
/// Requires that input `index` has `shape`.
LogicalResult requireInputShape(Node &node, size_t index, StringRef name,
                                ArrayRef<nn::Size> shape);

/// Checks that input `index` has a rank from `least` to `most`.
LogicalResult verifyInputRank(Node &node, size_t index, StringRef name,
                              int64_t least, int64_t most = nn::kMaxRank);

/// Writes `sizes` for a message, with commas between them.
std::string describeSizes(ArrayRef<nn::Size> sizes);

/// Returns input `index`, which must have one element, with rank 0.
Value getScalarInput(Node &node, size_t index, StringRef name);
/// Returns that element as a size from `least` to 2^40.
FailureOr<nn::Size> getSizeInput(Node &node, size_t index, StringRef name,
                                 int64_t least);

/// Returns the one element of the bools `flag` as a size of 0 or 1.
FailureOr<nn::Size> readBool(Node &node, Value flag);

/// Returns the element type that the attribute `name` gives, if there is one.
FailureOr<Type> getTypeAttribute(Node &node, StringRef name, Type fallback);

/// Returns the second input of a binary operator, ready to broadcast.
Value getAlignedRhs(Node &node);
/// Returns the only element of `value`, if it is known and `type` holds it
/// exactly.
std::optional<double> getExactScalar(Node &node, Value value, FloatType type);

template <typename Op>
LogicalResult importUnary(Node &node) {
  return node.setOutputs(node.create<Op>(node.getInput(0)));
}

template <typename Op>
LogicalResult importBinary(Node &node) {
  return node.setOutputs(
      node.create<Op>(node.getInput(0), getAlignedRhs(node)));
}

} // namespace mlir::nnopt

#endif // NNOPT_LIB_IMPORT_ONNX_SHORTHANDS_H

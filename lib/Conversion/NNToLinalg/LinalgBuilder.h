//===- LinalgBuilder.h - Shorthands for linalg on tensors -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_CONVERSION_NNTOLINALG_LINALGBUILDER_H
#define NNOPT_LIB_CONVERSION_NNTOLINALG_LINALGBUILDER_H

#include "Conversion/NNToLinalg/ScalarBuilder.h"
#include "Dialect/NN/Inference.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace mlir::nn {

using Sizes = SmallVector<OpFoldResult>;
using Indices = SmallVector<AffineExpr>;

inline int64_t getRank(Value tensor) { return getTensorType(tensor).getRank(); }

inline Type getElementType(Value tensor) {
  return getTensorType(tensor).getElementType();
}

/// Returns the type in which sums of the elements of `tensor` are kept.
inline Type getComputeType(Value tensor) {
  return getComputeType(getElementType(tensor));
}

/// Returns whether `type` has no elements, whatever its dynamic sizes are.
inline bool isEmpty(Type type) {
  return llvm::is_contained(cast<ShapedType>(type).getShape(), 0);
}

/// Returns one of the lists of sizes that `op` has.
inline Sizes getList(Operation *op, StringRef name) {
  return cast<SizedOpInterface>(op).getList(name);
}

inline SmallVector<Value> join(ValueRange first, ValueRange second) {
  SmallVector<Value> values(first);
  llvm::append_range(values, second);
  return values;
}

/// An input of a `linalg.generic`, and its indices in terms of the loops.
struct Access {
  Access(Value tensor, Indices indices)
      : tensor(tensor), indices(std::move(indices)) {}
  /// Indexes each dimension by the loop of the same number.
  Access(Value tensor);

  /// Aligns the last dimensions of `tensor` with `shape`, which the first loops
  /// run over, and repeats those of size 1.
  static Access broadcast(Value tensor, ArrayRef<int64_t> shape);

  Value tensor;
  Indices indices;
};

/// Builds tensor ops. In each `linalg.generic`, the first loops are the
/// result's dimensions and are parallel, and any others are reductions. No two
/// parallel iterations can therefore write the same element.
class LinalgBuilder : public ScalarBuilder {
public:
  /// Computes a scalar from an element of each input, widened to its compute
  /// type. The caller converts what it returns to the result's element type.
  using Body = function_ref<Value(ValueRange)>;

  using ScalarBuilder::ScalarBuilder;

  AffineExpr loop(int64_t number) { return rewriter.getAffineDimExpr(number); }
  Indices loops(int64_t first, int64_t count);
  /// Returns, in a body, the current iteration of a loop.
  Value index(int64_t loop) { return create<linalg::IndexOp>(loop); }
  SmallVector<Value> indices(int64_t first, int64_t count);
  /// Returns, in a body, the row-major position of the loops from `first` on,
  /// whose ranges are `sizes`, as an i64.
  Value linearIndex(int64_t first, ArrayRef<OpFoldResult> sizes);
  /// Returns, in a body, a widened element.
  Value extract(Value tensor, ValueRange indices);
  /// Returns `tensor` with `scalar`, converted, as one of its elements.
  Value insert(Value scalar, Value tensor, ValueRange indices);

  Sizes getSizes(Value tensor);
  Sizes getSizes(ArrayRef<int64_t> shape);
  /// Returns the shape to which all of `lists` broadcast.
  Sizes broadcastSizes(ArrayRef<ArrayRef<OpFoldResult>> lists);
  /// Returns the product of `sizes`, as a scalar of `type`.
  Value countElements(ArrayRef<OpFoldResult> sizes, Type type);

  Value empty(ArrayRef<OpFoldResult> sizes, Type type);
  Value fill(ArrayRef<OpFoldResult> sizes, Value scalar);
  Value zeros(ArrayRef<OpFoldResult> sizes, Type type) {
    return fill(sizes, constant(type, 0));
  }
  Value pad(Value tensor, ArrayRef<OpFoldResult> low,
            ArrayRef<OpFoldResult> high, Value scalar);
  Value pad(Value tensor, ArrayRef<int64_t> low, ArrayRef<int64_t> high,
            Value scalar) {
    return pad(tensor, getSizes(low), getSizes(high), scalar);
  }
  /// Returns the sizes of `tensor` with those amounts added.
  Sizes getPaddedSizes(Value tensor, ArrayRef<OpFoldResult> low,
                       ArrayRef<OpFoldResult> high);
  /// Gives `tensor` a shape that is more or less static.
  Value castShape(Value tensor, ArrayRef<int64_t> shape);
  /// Converts each element as `nn.cast` does.
  Value castElements(Value tensor, Type type);

  /// Computes each element of a new tensor.
  Value map(ArrayRef<OpFoldResult> sizes, Type type, ArrayRef<Access> inputs,
            Body body);
  /// As above, for a result with the sizes and compute type of the first input.
  Value map(ArrayRef<Access> inputs, Body body);
  /// Updates each element of `init` once per iteration of the reduction loops.
  /// `body` receives the value so far as its last argument.
  Value reduce(Value init, ArrayRef<Access> inputs, Body body);
  /// Adds up what `term` returns, in the compute type of the first input.
  Value sum(ArrayRef<OpFoldResult> sizes, ArrayRef<Access> inputs, Body term);
  /// Adds up the products of two inputs.
  Value contract(ArrayRef<OpFoldResult> sizes, const Access &lhs,
                 const Access &rhs);

  /// Updates `tensor` once for each index of `sizes`, in row-major order. This
  /// is for steps that depend on each other. `step` may create no new tensor,
  /// which would be allocated inside the loops.
  Value iterate(ArrayRef<OpFoldResult> sizes, Value tensor,
                function_ref<Value(ValueRange indices, Value tensor)> step);
  /// As above, for several tensors at once.
  SmallVector<Value> iterateMany(
      ArrayRef<OpFoldResult> sizes, ValueRange tensors,
      function_ref<SmallVector<Value>(ValueRange indices, ValueRange tensors)>
          step);

  /// Returns the indexing maps of `inputs`, and then of a result of `rank`.
  SmallVector<AffineMap> getMaps(ArrayRef<Access> inputs, int64_t rank);
  /// Returns an input whose only use is to give reduction loops their ranges.
  Access getLoopRanges(int64_t first, ArrayRef<int64_t> ranges, Type type);

private:
  Value createGeneric(Value init, ArrayRef<Access> inputs, bool readsInit,
                      Body body);
};

/// The loops that reduce some axes of a tensor, and leave them out.
struct Reduction {
  Reduction(LinalgBuilder &b, Value tensor, ArrayRef<int64_t> axes);

  /// The indices into the tensor.
  Indices indices;
  /// The indices into the result, in loops that run over the tensor instead.
  Indices keptLoops;
  Sizes keptSizes, reducedSizes;
};

} // namespace mlir::nn

#endif // NNOPT_LIB_CONVERSION_NNTOLINALG_LINALGBUILDER_H

//===- Evaluator.h - What the op families share ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Floats are computed in f64 and rounded once, and integers wrap around.
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_DIALECT_NN_EVALUATE_EVALUATOR_H
#define NNOPT_LIB_DIALECT_NN_EVALUATE_EVALUATOR_H

#include "Dialect/NN/Evaluate.h"
#include "Dialect/NN/Inference.h"

#include <type_traits>

namespace mlir::nn::evaluator {

/// Maps an index to a position among a tensor's elements.
struct Layout {
  /// The layout of `data` once broadcast to `rank` dimensions.
  Layout(const ConstantData &data, size_t rank)
      : Layout(data.getType().getShape(), rank) {}
  Layout(const ConstantData &data) : Layout(data.getType()) {}
  Layout(RankedTensorType type) : Layout(type.getShape(), type.getRank()) {}
  Layout(ArrayRef<int64_t> shape, size_t rank) : strides(rank, 0) {
    int64_t stride = 1;
    for (auto [entry, size] :
         llvm::zip(llvm::reverse(strides), llvm::reverse(shape))) {
      entry = size == 1 ? 0 : stride;
      stride *= size;
    }
  }

  SmallVector<int64_t> strides;
  int64_t offset = 0;
};

/// Calls `visit` with each index of `shape` as a position in all three layouts.
template <typename Visit>
void walk(ArrayRef<int64_t> shape, const Layout &a, const Layout &b,
          const Layout &c, Visit visit) {
  SmallVector<int64_t> index(shape.size(), 0);
  int64_t i = a.offset, j = b.offset, k = c.offset;
  for (int64_t left = ShapedType::getNumElements(shape); left > 0; --left) {
    visit(i, j, k);
    for (size_t dim = shape.size(); dim-- > 0;) {
      bool carries = ++index[dim] == shape[dim];
      int64_t step = carries ? 1 - std::exchange(index[dim], 0) : 1;
      i += step * a.strides[dim];
      j += step * b.strides[dim];
      k += step * c.strides[dim];
      if (!carries)
        break;
    }
  }
}

/// Calls `function` with a zero of the C++ type in which the elements of `type`
/// are computed.
template <typename Function>
ElementsAttr withNumberType(RankedTensorType type, Function function) {
  Type element = type.getElementType();
  if (isa<FloatType>(element))
    return function(double());
  if (element.isUnsignedInteger() || element.isInteger(1))
    return function(uint64_t());
  return function(int64_t());
}

template <typename Number>
Number load(const ConstantData &data, int64_t position) {
  if constexpr (std::is_floating_point_v<Number>)
    return data.getFloat(position);
  else
    return static_cast<Number>(data.getInteger(position));
}

template <typename Number>
void store(ConstantBuilder &builder, int64_t position, Number number) {
  if constexpr (std::is_floating_point_v<Number>)
    builder.setFloat(position, number);
  else
    builder.setInteger(position, static_cast<int64_t>(number));
}

/// These apply `fn`, which reads `y` only if it is binary.
double apply(ScalarFnAttr fn, double x, double y);
int64_t apply(ScalarFnAttr fn, int64_t x, int64_t y);
uint64_t apply(ScalarFnAttr fn, uint64_t x, uint64_t y);

/// One result to compute.
struct Request {
  Operation *op;
  unsigned resultNumber;
  RankedTensorType type;
  ArrayRef<ConstantData> operands;
};

/// Each of these returns null for an op of another family, or that it declines.
ElementsAttr evaluateElementwise(const Request &request);
ElementsAttr evaluateIndexing(const Request &request);
ElementsAttr evaluateMovement(const Request &request);
ElementsAttr evaluateQuantization(const Request &request);
ElementsAttr evaluateReduction(const Request &request);

} // namespace mlir::nn::evaluator

#endif // NNOPT_LIB_DIALECT_NN_EVALUATE_EVALUATOR_H

//===- Symbolic.h - Arithmetic on sizes that are open ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_IMPORT_ONNX_SYMBOLIC_H
#define NNOPT_LIB_IMPORT_ONNX_SYMBOLIC_H

#include "Dialect/NN/ConstantData.h"
#include "Dialect/NN/Sizes/SizeAnalysis.h"

namespace mlir::nnopt {

/// An element of a tensor that follows from sizes. A bool is 0 or 1, and only a
/// float has a denominator, which is positive.
struct Number {
  nn::Size numerator;
  nn::Size denominator = 1;
  /// What must hold for the element's type to represent it, and the steps that
  /// led to it.
  SmallVector<nn::Demand, 0> conditions = {};
  /// The length of the longest chain of arithmetic that led to it.
  int depth = 0;
};
using Numbers = SmallVector<Number, 0>;

/// Returns whether a tensor of `type` can be held as Numbers.
bool canBeSymbolic(Type type);

/// Returns none if an element is a float that is not a short binary fraction.
std::optional<Numbers> toNumbers(const nn::ConstantData &data);
/// Returns none unless all the elements are static.
std::optional<nn::ConstantData> toConstant(ArrayRef<Number> numbers,
                                           RankedTensorType type);

/// Computes `result` from the operands of its op, if it can do so exactly.
std::optional<Numbers> evaluateSymbolically(OpResult result,
                                            ArrayRef<Numbers> operands);

/// Computes one element of a cast, comparison, selection or elementwise op.
std::optional<Number> evaluateElement(Operation *op, ArrayRef<Number> operands);
/// Adds the conditions under which `element` holds `number`. Returns none if
/// ordinary sizes would break them.
std::optional<Number> restrictTo(Type element, Number number);

} // namespace mlir::nnopt

#endif // NNOPT_LIB_IMPORT_ONNX_SYMBOLIC_H

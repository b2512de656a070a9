//===- NNBuilder.h - Replaces a foreign op with nn ops --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A conversion may find half way that it cannot keep an op's meaning. It then
// returns a null value, and what it has built is erased. Every function here
// passes a null operand on, so that a conversion reads as one expression.
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_CONVERSION_TONN_NNBUILDER_H
#define NNOPT_LIB_CONVERSION_TONN_NNBUILDER_H

#include "Dialect/NN/Builders.h"
#include "Dialect/NN/ConstantData.h"
#include "Dialect/NN/Inference.h"

#include "mlir/IR/PatternMatch.h"
#include "mlir/IR/TypeUtilities.h"

namespace mlir::nn {

class NNBuilder : public IRRewriter {
public:
  explicit NNBuilder(Operation *source) : IRRewriter(source), source(source) {}

  /// Records why the source op is not converted, and returns null.
  Value refuse(const Twine &why);
  StringRef getReason() const { return reason; }

  /// Creates an op, or the constant that it evaluates to. Shapes that do not
  /// fit are refused, but the caller must check the element types.
  template <typename Op, typename... Args>
  Value make(Args &&...args) {
    if ((isNull(args) || ...))
      return {};
    return finish(Op::getOperationName(),
                  createChecked<Op>(*this, source->getLoc(), IfInvalid::Ignore,
                                    Type(), std::forward<Args>(args)...));
  }
  /// As above, for an op that has no attributes.
  Value make(StringRef name, ArrayRef<Value> operands);

  /// Creates a constant of rank 0.
  Value scalar(TypedAttr value);
  /// At most one size may be dynamic.
  Value reshape(Value value, ArrayRef<int64_t> shape);
  Value transpose(Value value, ArrayRef<int64_t> permutation);

  /// Returns the op that computes `value`, if the source op may merge with it.
  template <typename Op>
  Op getProducer(Value value) const {
    Op op = value ? value.getDefiningOp<Op>() : Op();
    return op && isInSamePlace(op) ? op : Op();
  }

private:
  template <typename T>
  static bool isNull(const T &argument) {
    if constexpr (std::is_base_of_v<Value, T>)
      return !argument;
    else
      return false;
  }

  bool isInSamePlace(Operation *op) const;
  /// `op` is null if the op called `name` could not be created.
  Value finish(StringRef name, Operation *op);

  Operation *source;
  std::string reason;
};

/// Returns the one value of all of the elements of a constant or a fill.
std::optional<double> matchUniform(Value value);

/// Returns whether a sum into elements of `type` is as exact as that of nn.
inline bool isWideFloat(Type type) { return type.isF32() || type.isF64(); }

/// Returns the result of `op` that a conversion must compute, or null if more
/// than one is in use.
OpResult getNeededResult(Operation *op);

/// Offers `convert` each op under `root` that `isCandidate`, producers first.
/// With `explain`, gives a remark on each one that stays.
void convertToNN(Operation *root, bool explain,
                 function_ref<bool(Operation *)> isCandidate,
                 function_ref<Value(NNBuilder &, Operation *)> convert);

} // namespace mlir::nn

#endif // NNOPT_LIB_CONVERSION_TONN_NNBUILDER_H

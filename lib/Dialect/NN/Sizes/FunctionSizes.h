//===- FunctionSizes.h - A size analysis per function ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_DIALECT_NN_SIZES_FUNCTIONSIZES_H
#define NNOPT_LIB_DIALECT_NN_SIZES_FUNCTIONSIZES_H

#include "Dialect/NN/Sizes/SizeAnalysis.h"

#include <memory>

namespace mlir::nn {

/// Keeps an analysis for each function, for a pass that may run on several. As
/// a rewriter's listener, it keeps them all up to date.
class FunctionSizes : public RewriterBase::ForwardingListener {
public:
  /// `next` also hears of each change.
  explicit FunctionSizes(OpBuilder::Listener *next = nullptr)
      : ForwardingListener(next) {}

  /// Return the analysis of the function that has `op`, or `value`.
  SizeAnalysis &get(Operation *op);
  SizeAnalysis &get(Value value) {
    return get(value.getParentRegion()->getParentOp());
  }

  void notifyOperationModified(Operation *op) override;
  void notifyOperationReplaced(Operation *op, ValueRange values) override;
  using ForwardingListener::notifyOperationReplaced;
  void notifyOperationErased(Operation *op) override;

private:
  /// Returns null if nothing has asked for that analysis.
  SizeAnalysis *find(Operation *op) const;

  DenseMap<Operation *, std::unique_ptr<SizeAnalysis>> analyses;
};

} // namespace mlir::nn

#endif // NNOPT_LIB_DIALECT_NN_SIZES_FUNCTIONSIZES_H

//===- FunctionSizes.h - A size analysis per scope ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_DIALECT_NN_SIZES_FUNCTIONSIZES_H
#define NNOPT_LIB_DIALECT_NN_SIZES_FUNCTIONSIZES_H

#include "Dialect/NN/Sizes/SizeAnalysis.h"

#include <memory>

namespace mlir::nn {

/// Keeps an analysis for each scope of the functions that a pass runs on. As a
/// rewriter's listener, it keeps them all up to date.
class FunctionSizes : public RewriterBase::ForwardingListener {
public:
  /// `next` also hears of each change.
  explicit FunctionSizes(OpBuilder::Listener *next = nullptr)
      : ForwardingListener(next) {}

  /// Return the analysis of the scope that has `op`, or `value`.
  SizeAnalysis &get(Operation *op) { return getFor(getScope(op)); }
  SizeAnalysis &get(Value value) {
    return getFor(getScope(value.getParentBlock()));
  }

  void notifyOperationModified(Operation *op) override;
  void notifyOperationReplaced(Operation *op, ValueRange values) override;
  using ForwardingListener::notifyOperationReplaced;
  void notifyOperationErased(Operation *op) override;
  void notifyBlockErased(Block *block) override;

private:
  using Analyses = DenseMap<Block *, std::unique_ptr<SizeAnalysis>>;

  SizeAnalysis &getFor(Block *scope);
  /// Visits the analyses of `op`'s function, any of which may know its results.
  void forEachAnalysis(Operation *op, function_ref<void(SizeAnalysis &)> visit);

  /// By their function.
  DenseMap<Operation *, Analyses> analyses;
};

} // namespace mlir::nn

#endif // NNOPT_LIB_DIALECT_NN_SIZES_FUNCTIONSIZES_H

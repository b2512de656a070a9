//===- Refusals.h - Why ops are left to generated loops -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_CONVERSION_NNTODNNL_REFUSALS_H
#define NNOPT_LIB_CONVERSION_NNTODNNL_REFUSALS_H

#include "mlir/IR/PatternMatch.h"

#include <string>

namespace mlir::nn::to_dnnl {

/// Listens to the conversions, and keeps the last reason why each op stayed. It
/// passes all changes on to `next`, since a rewriter has only one listener.
class Refusals : public RewriterBase::ForwardingListener {
public:
  Refusals(RewriterBase::Listener &next, bool keepsReasons)
      : ForwardingListener(&next), keepsReasons(keepsReasons) {}

  /// The reasons that follow are about `op`.
  void attend(Operation *op) { current = op; }

  /// Gives a remark on each nn op under `root` that will take time as a loop.
  void report(Operation *root) const;

private:
  void notifyPatternBegin(const Pattern &, Operation *op) override {
    attend(op);
  }
  void notifyMatchFailure(Location,
                          function_ref<void(Diagnostic &)> explain) override;
  void notifyOperationErased(Operation *op) override {
    reasons.erase(op);
    ForwardingListener::notifyOperationErased(op);
  }

  bool keepsReasons;

  Operation *current = nullptr;
  DenseMap<Operation *, std::string> reasons;
};

} // namespace mlir::nn::to_dnnl

#endif // NNOPT_LIB_CONVERSION_NNTODNNL_REFUSALS_H

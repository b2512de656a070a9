//===- Explainer.h - Tells users what a pass did --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_TARGET_EXPLAINER_H
#define NNOPT_LIB_TARGET_EXPLAINER_H

#include "mlir/IR/PatternMatch.h"
#include "llvm/ADT/MapVector.h"

#include <string>

namespace mlir::nn {

class FunctionSizes;

/// Counts a pass's rewrites and keeps the reasons for its near misses. As a
/// rewriter's listener, it forgets a reason once its op has gone after all.
class Explainer : public RewriterBase::Listener {
public:
  explicit Explainer(bool enabled, bool reportsDeclined = true)
      : enabled(enabled), reportsDeclined(reportsDeclined) {}

  /// Adds to a count. `what` is a plural, such as "identities removed".
  void count(StringLiteral what, int64_t times = 1);

  /// Keeps `reason` as the latest word on `op`, and returns failure.
  LogicalResult decline(Operation *op, const Twine &reason);
  void forget(Operation *op) { reasons.erase(op); }

  /// Gives the reasons and then the counts as remarks.
  void report(Operation *root) const;

  /// Set while `applyAndExplain` runs, which keeps these up to date.
  FunctionSizes *sizes = nullptr;

private:
  void notifyOperationErased(Operation *op) override { forget(op); }

  bool enabled;
  bool reportsDeclined;
  llvm::MapVector<StringRef, int64_t> counts;
  DenseMap<Operation *, std::string> reasons;
};

/// How a remark ranks in a report on a whole compilation.
struct Importance {
  /// Returns nothing for a remark that only counts.
  static std::optional<Importance> of(Diagnostic &remark);

  /// The time that is at stake, as the bytes that could be transposed in it.
  int64_t cost;
  /// Whether the remark is about a transpose that stays.
  bool isTranspose = false;
};

InFlightDiagnostic emitRankedRemark(Location loc, Importance importance);

/// Returns the name of the source node that `op` came from, the last of them if
/// it is fused, or else its kind and line.
std::string getNodeName(Operation *op);

/// Applies `patterns` under `root` until none matches, and has `explainer`
/// report. Foreign ops are not folded.
LogicalResult applyAndExplain(Operation *root, RewritePatternSet patterns,
                              Explainer &explainer);

} // namespace mlir::nn

#endif // NNOPT_LIB_TARGET_EXPLAINER_H

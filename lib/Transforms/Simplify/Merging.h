//===- Merging.h - What rewrites that merge ops share ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_TRANSFORMS_SIMPLIFY_MERGING_H
#define NNOPT_LIB_TRANSFORMS_SIMPLIFY_MERGING_H

#include "Dialect/NN/Sizes/FunctionSizes.h"
#include "Target/Explainer.h"
#include "Target/Target.h"

namespace mlir::nn {

/// A pattern that reports to an explainer. `Op` may be `Operation *`.
template <typename Op>
class ExplainedPattern : public RewritePattern {
public:
  ExplainedPattern(MLIRContext *context, Explainer &explainer)
      : RewritePattern(getRoot(), /*benefit=*/1, context),
        explainer(explainer) {}

protected:
  virtual LogicalResult rewrite(Op op, PatternRewriter &rewriter) const = 0;

  Explainer &explainer;

private:
  static auto getRoot() {
    if constexpr (std::is_pointer_v<Op>)
      return MatchAnyOpTypeTag();
    else
      return Op::getOperationName();
  }

  LogicalResult matchAndRewrite(Operation *op,
                                PatternRewriter &rewriter) const final {
    if constexpr (std::is_pointer_v<Op>)
      return rewrite(op, rewriter);
    else
      return rewrite(cast<Op>(op), rewriter);
  }
};

/// A pattern that also compares or creates dynamic sizes.
template <typename Op>
class SizedPattern : public ExplainedPattern<Op> {
public:
  using ExplainedPattern<Op>::ExplainedPattern;

protected:
  virtual LogicalResult rewriteSized(Op op, PatternRewriter &rewriter,
                                     SizeAnalysis &sizes) const = 0;

private:
  LogicalResult rewrite(Op op, PatternRewriter &rewriter) const final {
    Operation *anchor = op;
    if (FunctionSizes *kept = this->explainer.sizes)
      return rewriteSized(op, rewriter, kept->get(anchor));
    // A host's own driver would not tell an analysis of its changes.
    SizeAnalysis sizes(anchor);
    return rewriteSized(op, rewriter, sizes);
  }
};

/// Checks that the ops are on the same device and in the same block.
Obstacle checkSamePlace(Operation *lhs, Operation *rhs);

/// Also checks that nothing but `consumer` needs the result of `producer`.
Obstacle checkMergeable(Operation *producer, Operation *consumer);

/// Words a near miss as "conv_3 not merged with add_7: reason".
std::string describeMiss(Operation *first, StringRef verb, Operation *second,
                         const Twine &reason);

Location fuseLocations(ArrayRef<Operation *> ops);

/// Has `build` create ops in front of `anchor`, and puts them on its device.
void buildInPlaceOf(RewriterBase &rewriter, Operation *anchor,
                    function_ref<void()> build);

/// Replaces `chain`, in which each op is the only user of the one before, by
/// the value that `build` creates at its end with its fused location.
void replaceChain(RewriterBase &rewriter, ArrayRef<Operation *> chain,
                  function_ref<Value(Location)> build);

/// Replaces the uses of `from` with `to`, through an identity if one type is
/// more static than the other.
void forwardValue(RewriterBase &rewriter, Value from, Value to);

} // namespace mlir::nn

#endif // NNOPT_LIB_TRANSFORMS_SIMPLIFY_MERGING_H

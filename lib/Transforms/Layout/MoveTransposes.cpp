//===- MoveTransposes.cpp - Cancels transposes ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Transforms/Layout/MoveTransposes.h"

#include "Target/Kernel.h"
#include "Transforms/Layout/LayoutGraph.h"

namespace mlir::nn {
#define GEN_PASS_DEF_MOVETRANSPOSESPASS
#include "nnopt/Transforms/Passes.h.inc"
} // namespace mlir::nn

using namespace mlir;
using namespace mlir::nn;

/// Lets the users that can, such as a matmul, read through a transpose.
static void foldIntoUsers(Operation *root, Explainer &explainer) {
  root->walk([&](TransposeOp transpose) {
    for (OpOperand &use : llvm::make_early_inc_range(transpose->getUses())) {
      auto user = dyn_cast<FoldOperandsTransposeOpInterface>(use.getOwner());
      if (user && succeeded(user.foldOperandTranspose(
                      use.getOperandNumber(), transpose.getPermutation()))) {
        use.set(transpose.getInput());
        explainer.count("transposes folded into an operand");
      }
    }
    if (transpose.use_empty())
      transpose.erase();
  });
}

void nn::moveTransposes(Operation *root, MoveDirection direction,
                        bool foldInOps, Explainer &explainer) {
  // The solver does not know that a user, such as a matmul, may absorb a
  // transpose. So the users get a chance to absorb each one where it stands,
  // and again at the end, before it moves towards the beginning.
  if (foldInOps && direction == MoveDirection::Begin)
    moveTransposes(root, MoveDirection::End, foldInOps, explainer);
  else if (foldInOps)
    foldIntoUsers(root, explainer);
  FunctionSizes sizes;
  LayoutGraph graph(root, sizes, [&](Operation *op) -> std::optional<Site> {
    if (op->hasAttr(kAssignedAttrName) || getBlock(op))
      return std::nullopt;
    return Site::getIfPermutable(op, foldInOps);
  });
  solveLayouts(graph, direction);
  graph.apply(explainer);
  if (foldInOps)
    foldIntoUsers(root, explainer);
}

namespace {
struct MoveTransposes : nn::impl::MoveTransposesPassBase<MoveTransposes> {
  using Base::Base;

  void runOnOperation() override {
    Explainer explainer(explain);
    moveTransposes(getOperation(), direction, foldTransposeInOps, explainer);
    explainer.report(getOperation());
  }
};
} // namespace

//===- MoveTransposes.cpp - Cancels transposes ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Transforms/Layout/MoveTransposes.h"

#include "Transforms/Layout/LayoutGraph.h"
#include "nnopt/Dialect/NN/NNDialect.h"

namespace mlir::nn {
#define GEN_PASS_DEF_MOVETRANSPOSESPASS
#include "nnopt/Transforms/Passes.h.inc"
} // namespace mlir::nn

using namespace mlir;
using namespace mlir::nn;

void nn::moveTransposes(Operation *root, MoveDirection direction,
                        bool foldInOps, Explainer &explainer) {
  LayoutGraph graph(root, [&](Operation *op) {
    return Site::getIfPermutable(op, foldInOps);
  });
  solveLayouts(graph, direction);
  graph.apply(explainer);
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

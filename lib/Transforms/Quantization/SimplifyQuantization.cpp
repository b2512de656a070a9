//===- SimplifyQuantization.cpp - Tidies quantised graphs -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Target/CPU/IntegerLayer.h"
#include "Transforms/Quantization/Patterns.h"
#include "Transforms/Simplify/Patterns.h"
#include "nnopt/Dialect/NN/NNDialect.h"
#include "nnopt/Transforms/Passes.h"

namespace mlir::nn {
#define GEN_PASS_DEF_SIMPLIFYQUANTIZATIONPASS
#include "nnopt/Transforms/Passes.h.inc"
} // namespace mlir::nn

using namespace mlir;
using namespace mlir::nn;

/// Says why a layer with a quantised operand will run in floats. A matmul of
/// floats by quantised weights has kernels of its own.
static void explainFloatLayer(Operation *op, Explainer &explainer) {
  if (isa<ConvTransposeOp>(op) &&
      op->getOperand(0).getDefiningOp<DequantizeOp>())
    (void)explainer.decline(op, getNodeName(op) +
                                    " runs dequantised: it is transposed");
  std::optional<IntegerLayer> layer = IntegerLayer::match(op);
  if (!layer || (!layer->input && isa<FusedMatmulOp, MatmulOp>(op)))
    return;
  if (Obstacle obstacle = layer->check())
    (void)explainer.decline(op, getNodeName(op) +
                                    " runs dequantised: " + *obstacle);
  else
    explainer.count("layers on integers");
}

namespace {
struct SimplifyQuantizationPass
    : nn::impl::SimplifyQuantizationPassBase<SimplifyQuantizationPass> {
  using Base::Base;

  void runOnOperation() override {
    Operation *root = getOperation();
    WalkResult found = root->walk([](Operation *op) {
      return isa<DequantizeOp, QuantizeOp>(op) ? WalkResult::interrupt()
                                               : WalkResult::advance();
    });
    if (!found.wasInterrupted())
      return markAllAnalysesPreserved();

    // nn-fold-constants has given its reasons already.
    Explainer explainer(explain), silent(/*enabled=*/false);
    RewritePatternSet patterns(&getContext());
    populateFoldConstantsPatterns(patterns, silent);
    populateIntegerSumPatterns(patterns, explainer);
    populateQuantizedAveragePatterns(patterns, explainer);
    populateQuantizedMovementPatterns(patterns, explainer);
    populateUnsignedPatterns(patterns, explainer);
    populateQuantizedLookupPatterns(patterns, explainer);
    populateWeightTransposePatterns(patterns, explainer);
    if (failed(applyAndExplain(root, std::move(patterns), explainer)))
      return signalPassFailure();

    Explainer layers(explain);
    root->walk([&](Operation *op) { explainFloatLayer(op, layers); });
    RewritePatternSet expansion(&getContext());
    populateFoldConstantsPatterns(expansion, silent);
    populateWeightRowPatterns(expansion, layers);
    populateQuantizedWeightPatterns(expansion, layers);
    if (failed(applyAndExplain(root, std::move(expansion), layers)))
      signalPassFailure();
  }
};
} // namespace

//===- NNToLinalg.cpp - Lowers every nn op to upstream dialects -----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/NNToLinalg/Lowering.h"
#include "Dialect/NN/Sizes/SizeAnalysis.h"
#include "nnopt/Conversion/Passes.h"
#include "nnopt/Conversion/Patterns.h"
#include "nnopt/Dialect/RT/RTOps.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::nn {
#define GEN_PASS_DEF_CONVERTNNTOLINALGPASS
#include "nnopt/Conversion/Passes.h.inc"
} // namespace mlir::nn

using namespace mlir;
using namespace mlir::nn;

static bool hasNothingToCompute(Operation *op) {
  // Indices are checked even if they select nothing.
  return !isa<ConstantOp, GatherOp, GatherElementsOp, GatherNDOp, ScatterNDOp>(
             op) &&
         llvm::all_of(op->getResultTypes(), isEmpty);
}

void nn::replaceWithLowering(
    Operation *op, ConversionPatternRewriter &rewriter,
    function_ref<SmallVector<Value>(LinalgBuilder &)> lower) {
  LinalgBuilder b(rewriter, op->getLoc());
  SmallVector<Value> values;
  if (hasNothingToCompute(op)) {
    ReifiedRankedShapedTypeDims shapes;
    SizeAnalysis::reify(rewriter, op, shapes);
    for (auto [result, shape] : llvm::zip_equal(op->getResults(), shapes))
      values.push_back(b.empty(shape, getElementType(result)));
  } else {
    values = lower(b);
  }
  for (auto [value, result] : llvm::zip_equal(values, op->getResults())) {
    // An op may pass on an operand that has itself been replaced. Looking that
    // up now keeps a long chain of such ops from taking quadratic time.
    value = rewriter.getRemappedValue(value);
    value = b.castShape(b.castElements(value, getElementType(result)),
                        getTensorType(result).getShape());
  }
  rewriter.replaceOp(op, values);
}

void nn::populateNNToLinalgPatterns(RewritePatternSet &patterns) {
  populateAlgorithmLowerings(patterns);
  populateConvLowerings(patterns);
  populateElementwiseLowerings(patterns);
  populateFourierLowerings(patterns);
  populateIndexLowerings(patterns);
  populateMatmulLowerings(patterns);
  populateNormLowerings(patterns);
  populatePoolLowerings(patterns);
  populateQuantLowerings(patterns);
  populateRecurrenceLowerings(patterns);
  populateReduceLowerings(patterns);
  populateResizeLowerings(patterns);
  populateSelectionLowerings(patterns);
  populateShapeLowerings(patterns);
  populateTopKLowerings(patterns);
}

namespace {
struct ConvertNNToLinalg
    : nn::impl::ConvertNNToLinalgPassBase<ConvertNNToLinalg> {
  void runOnOperation() override {
    WalkResult checked = getOperation()->walk([](FunctionOpInterface function) {
      if (failed(checkSizes(function)))
        return WalkResult::interrupt();
      regroupDynamicReshapes(function);
      return WalkResult::advance();
    });
    if (checked.wasInterrupted())
      return signalPassFailure();

    RewritePatternSet patterns(&getContext());
    populateNNToLinalgPatterns(patterns);

    ConversionTarget target(getContext());
    target.addIllegalDialect<NNDialect>();
    target.markUnknownOpDynamicallyLegal([](Operation *) { return true; });
    if (failed(applyPartialConversion(getOperation(), target,
                                      std::move(patterns))))
      return signalPassFailure();
    makeSignless(getOperation());
  }
};
} // namespace

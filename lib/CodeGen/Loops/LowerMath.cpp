//===- LowerMath.cpp - Accurate and vectorisable math ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "nnopt/CodeGen/Passes.h"

#include "mlir/Conversion/MathToLibm/MathToLibm.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Transforms/Passes.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Math/Transforms/Passes.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

namespace mlir::nn {
#define GEN_PASS_DEF_LOWERMATHPASS
#include "nnopt/CodeGen/Passes.h.inc"
} // namespace mlir::nn

using namespace mlir;

/// Expands a power of 2, 3 or 4 into products, because vector libraries fall
/// back to scalar code for each negative base.
static LogicalResult expandSmallPower(math::PowFOp op,
                                      PatternRewriter &rewriter) {
  APFloat exponent(0.0);
  if (!matchPattern(op.getRhs(), m_ConstantFloat(&exponent)))
    return failure();
  Value power = op.getLhs();
  for (int factors : {2, 3, 4}) {
    if (!exponent.isExactlyValue(factors))
      continue;
    while (--factors > 0)
      power = arith::MulFOp::create(rewriter, op.getLoc(), power, op.getLhs());
    rewriter.replaceOp(op, power);
    return success();
  }
  return failure();
}

/// Applies `patterns` to the ops of the given kinds only.
template <typename... Ops>
static LogicalResult applyTo(ModuleOp module, RewritePatternSet patterns) {
  SmallVector<Operation *> ops;
  module.walk([&](Operation *op) {
    if (isa<Ops...>(op))
      ops.push_back(op);
  });
  return applyOpPatternsGreedily(ops, std::move(patterns),
                                 GreedyRewriteConfig().setStrictness(
                                     GreedyRewriteStrictness::ExistingOps));
}

namespace {
struct LowerMath : nn::impl::LowerMathPassBase<LowerMath> {
  using Base::Base;

  void runOnOperation() override {
    // MLIR's other approximations are wrong for denormals or large arguments.
    RewritePatternSet inlined(&getContext());
    if (approximate) {
      populatePolynomialApproximateErfPattern(inlined);
      populatePolynomialApproximateTanhPattern(inlined);
      arith::populateExpandBFloat16Patterns(inlined);
      inlined.add(expandSmallPower);
    }
    RewritePatternSet calls(&getContext());
    populateMathToLibmConversionPatterns(calls);
    if (failed(
            applyTo<arith::ExtFOp, arith::TruncFOp, math::ErfOp, math::PowFOp,
                    math::TanhOp>(getOperation(), std::move(inlined))) ||
        failed(
            applyTo<math::AcoshOp, math::AsinhOp, math::AtanhOp, math::ExpM1Op,
                    math::Log1pOp>(getOperation(), std::move(calls))))
      signalPassFailure();
  }
};
} // namespace

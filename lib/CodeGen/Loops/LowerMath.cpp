//===- LowerMath.cpp - Accurate and vectorisable math ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "CodeGen/Loops/LoopNest.h"
#include "nnopt/CodeGen/Passes.h"

#include "mlir/Conversion/MathToLibm/MathToLibm.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Transforms/Passes.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Math/Transforms/Passes.h"
#include "mlir/IR/ImplicitLocOpBuilder.h"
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

/// Expands an exponential of f32 as `2^n * exp(r)`, with `r` near 0. A call of
/// a vector library would spill all the registers, and take thrice as long.
static LogicalResult expandExp(math::ExpOp op, PatternRewriter &rewriter) {
  if (!getElementTypeOrSelf(op.getType()).isF32() ||
      isa<TensorType>(op.getType()))
    return failure();
  ImplicitLocOpBuilder b(op.getLoc(), rewriter);
  auto vector = dyn_cast<VectorType>(op.getType());
  auto constant = [&](TypedAttr value) -> Value {
    if (vector)
      value = DenseElementsAttr::get(vector.clone(value.getType()), value);
    return arith::ConstantOp::create(b, value);
  };
  auto real = [&](double value) {
    return constant(b.getF32FloatAttr(static_cast<float>(value)));
  };
  auto integer = [&](int32_t value) {
    return constant(b.getI32IntegerAttr(value));
  };
  auto multiplyAdd = [&](Value x, Value y, Value z) -> Value {
    constexpr auto kFused = arith::FastMathFlags::contract;
    return arith::AddFOp::create(b, arith::MulFOp::create(b, x, y, kFused), z,
                                 kFused);
  };
  // Beyond these bounds the result is 0 or infinite. Computing a 0 by underflow
  // would be slow on some CPUs.
  Value x = op.getOperand(), zero = real(0), high = real(89);
  Value isTiny =
      arith::CmpFOp::create(b, arith::CmpFPredicate::OLT, x, real(-104));
  Value isHuge = arith::CmpFOp::create(b, arith::CmpFPredicate::OGT, x, high);
  x = arith::SelectOp::create(b, isHuge, high, x);
  x = arith::SelectOp::create(b, isTiny, zero, x);

  // Adding this rounds to an integer, which is then in the lowest bits.
  constexpr float kRounder = 0x1.8p23;
  Value shifted = multiplyAdd(x, real(llvm::numbers::log2e), real(kRounder));
  Value n = arith::SubFOp::create(b, shifted, real(kRounder));
  // The first part of the logarithm is so short that its product is exact.
  constexpr double kRoughLn2 = 355.0 / 512;
  Value r = multiplyAdd(n, real(-kRoughLn2), x);
  r = multiplyAdd(n, real(kRoughLn2 - llvm::numbers::ln2), r);
  double factorial = 720;
  Value result = real(1 / factorial);
  for (int degree = 6; degree > 0; --degree) {
    factorial /= degree;
    result = multiplyAdd(result, r, real(1 / factorial));
  }

  // 2^n itself may be out of range, but its two halves are not.
  Value offset = integer(llvm::bit_cast<int32_t>(kRounder) - 2 * 127);
  Value bits = arith::BitcastOp::create(b, offset.getType(), shifted);
  Value biased = arith::SubIOp::create(b, bits, offset);
  Value half = arith::ShRSIOp::create(b, biased, integer(1));
  for (Value exponent : {half, Value(arith::SubIOp::create(b, biased, half))}) {
    Value power = arith::ShLIOp::create(b, exponent, integer(23));
    result = arith::MulFOp::create(
        b, result, arith::BitcastOp::create(b, op.getType(), power));
  }
  rewriter.replaceOpWithNewOp<arith::SelectOp>(op, isTiny, zero, result);
  return success();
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
      inlined.add(expandExp);
      // Telling -0 from +0 would double the work of these.
      getOperation().walk([](Operation *op) {
        if (isa<arith::MaximumFOp, arith::MinimumFOp>(op))
          addFastMath(op, arith::FastMathFlags::nsz);
      });
    }
    RewritePatternSet calls(&getContext());
    populateMathToLibmConversionPatterns(calls);
    if (failed(applyTo<arith::ExtFOp, arith::TruncFOp, math::ErfOp, math::ExpOp,
                       math::PowFOp, math::TanhOp>(getOperation(),
                                                   std::move(inlined))) ||
        failed(
            applyTo<math::AcoshOp, math::AsinhOp, math::AtanhOp, math::ExpM1Op,
                    math::Log1pOp>(getOperation(), std::move(calls))))
      signalPassFailure();
  }
};
} // namespace

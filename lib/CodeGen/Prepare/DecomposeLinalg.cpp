//===- DecomposeLinalg.cpp - Linalg ops that cannot be bufferized ---------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "nnopt/CodeGen/Passes.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace mlir::nn {
#define GEN_PASS_DEF_DECOMPOSELINALGPASS
#include "nnopt/CodeGen/Passes.h.inc"
} // namespace mlir::nn

using namespace mlir;

static LogicalResult decompose(RewriterBase &rewriter, Operation *op) {
  rewriter.setInsertionPoint(op);
  if (auto pack = dyn_cast<linalg::PackOp>(op))
    return linalg::lowerPack(rewriter, pack);
  if (auto unpack = dyn_cast<linalg::UnPackOp>(op))
    return linalg::lowerUnPack(rewriter, unpack);
  auto softmax = dyn_cast<linalg::SoftmaxOp>(op);
  if (!softmax || !softmax.hasPureTensorSemantics())
    return success();
  FailureOr<SmallVector<Value>> values = softmax.decomposeOperation(rewriter);
  if (succeeded(values))
    rewriter.replaceOp(op, *values);
  return values;
}

namespace {
struct DecomposeLinalg : nn::impl::DecomposeLinalgPassBase<DecomposeLinalg> {
  void runOnOperation() override {
    IRRewriter rewriter(&getContext());
    WalkResult result = getOperation()->walk([&](Operation *op) -> WalkResult {
      if (failed(decompose(rewriter, op)))
        return op->emitOpError("has no lowering");
      return WalkResult::advance();
    });
    if (result.wasInterrupted())
      signalPassFailure();
  }
};
} // namespace

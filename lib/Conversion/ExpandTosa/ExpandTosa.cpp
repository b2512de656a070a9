//===- ExpandTosa.cpp - Lowers the TOSA ops that MLIR gets wrong ----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/ExpandTosa/Expansions.h"
#include "nnopt/Conversion/Passes.h"

#include "mlir/Dialect/Math/IR/Math.h"

namespace mlir::nn {
#define GEN_PASS_DEF_EXPANDTOSAPASS
#include "nnopt/Conversion/Passes.h.inc"
} // namespace mlir::nn

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::from_tosa;

static bool hasPlainTypes(Operation *op) {
  auto isPlain = [&](Type type) {
    auto tensor = dyn_cast<TensorType>(type);
    if (!tensor)
      return isa<tosa::shapeType>(type);
    Type element = tensor.getElementType();
    if (!tensor.hasStaticShape() || !element.isIntOrFloat())
      return false;
    unsigned bits = element.getIntOrFloatBitWidth();
    if (element.isUnsignedInteger())
      return isa<tosa::ClampOp, tosa::ConcatOp, tosa::SliceOp>(op) ||
             (isa<tosa::CastOp, tosa::RescaleOp>(op) && bits < 64);
    return bits <= 64 && (element.isSignlessInteger() || bits >= 16);
  };
  return llvm::all_of(op->getOperandTypes(), isPlain) &&
         llvm::all_of(op->getResultTypes(), isPlain);
}

static void expand(RewriterBase &rewriter, Operation *op) {
  rewriter.setInsertionPoint(op);
  TosaBuilder b(rewriter, op);
  for (auto *family : {expandConvolution, expandElementwise, expandReduction,
                       expandResize, expandUnsigned}) {
    Value value = family(b, op);
    if (!value)
      continue;
    SetVector<Operation *> constants;
    for (Value operand : op->getOperands())
      if (isa_and_present<tosa::ConstOp, tosa::ConstShapeOp>(
              operand.getDefiningOp()))
        constants.insert(operand.getDefiningOp());
    rewriter.replaceOp(op, value);
    for (Operation *constant : constants)
      if (constant->use_empty())
        rewriter.eraseOp(constant);
    return;
  }
}

namespace {
/// This is a plain walk, because every pattern driver would run TOSA's folders.
struct ExpandTosa : nn::impl::ExpandTosaPassBase<ExpandTosa> {
  void runOnOperation() override {
    SmallVector<Operation *> ops;
    getOperation()->walk([&](Operation *op) {
      if (isa_and_present<tosa::TosaDialect>(op->getDialect()) &&
          !op->hasTrait<OpTrait::ConstantLike>() && op->getNumResults() == 1 &&
          isa<TensorType>(op->getResult(0).getType()) && hasPlainTypes(op))
        ops.push_back(op);
    });
    if (llvm::any_of(ops,
                     [](Operation *op) { return failed(verifyChannels(op)); }))
      return signalPassFailure();
    IRRewriter rewriter(&getContext());
    for (Operation *op : ops)
      expand(rewriter, op);
  }
};
} // namespace

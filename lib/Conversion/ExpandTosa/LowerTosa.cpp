//===- LowerTosa.cpp - Lowers all of TOSA that is left --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "nnopt/Conversion/Passes.h"

#include "mlir/Conversion/TosaToArith/TosaToArith.h"
#include "mlir/Conversion/TosaToLinalg/TosaToLinalg.h"
#include "mlir/Conversion/TosaToSCF/TosaToSCF.h"
#include "mlir/Conversion/TosaToTensor/TosaToTensor.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/Passes.h"

namespace mlir::nn {
#define GEN_PASS_DEF_LOWERTOSAPASS
#include "nnopt/Conversion/Passes.h.inc"
} // namespace mlir::nn

using namespace mlir;

/// TOSA defines no arithmetic on unsigned types, and MLIR's lowering of the
/// other ops takes them for signed.
static bool takesUnsigned(Operation *op) {
  if (isa<tosa::MulOp, tosa::ResizeOp>(op))
    return getElementTypeOrSelf(op->getOperand(0)) ==
           getElementTypeOrSelf(op->getResult(0));
  return isa<tosa::AddOp, tosa::BitwiseAndOp, tosa::BitwiseOrOp,
             tosa::BitwiseXorOp, tosa::CastOp, tosa::ClampOp, tosa::ConcatOp,
             tosa::ConstOp, tosa::GatherOp, tosa::IdentityOp, tosa::IfOp,
             tosa::LogicalLeftShiftOp, tosa::LogicalRightShiftOp,
             tosa::MaxPool2dOp, tosa::PadOp, tosa::RescaleOp, tosa::ReshapeOp,
             tosa::ReverseOp, tosa::ScatterOp, tosa::SelectOp, tosa::SliceOp,
             tosa::SubOp, tosa::TileOp, tosa::TransposeOp, tosa::WhileOp,
             tosa::YieldOp>(op);
}

/// MLIR's lowering of TOSA assumes ranks, and plain numbers as elements.
static LogicalResult verifyTosaType(Operation *op, Type type) {
  auto tensor = dyn_cast<TensorType>(type);
  if (!tensor)
    return success();
  auto refuse = [&](StringRef expected) {
    return op->emitOpError("cannot run on ")
           << type << "; expected " << expected;
  };
  Type element = tensor.getElementType();
  if (!tensor.hasStaticShape() || !element.isIntOrFloat())
    return refuse("a static shape, and integers or floats");
  if (isa<FloatType>(element) && element.getIntOrFloatBitWidth() < 16)
    return refuse("floats of at least 16 bits");
  if (element.isUnsignedInteger() && !takesUnsigned(op))
    return refuse("signless integers");
  return success();
}

static LogicalResult verifyTosaTypes(Operation *op) {
  for (TypeRange types :
       {TypeRange(op->getOperandTypes()), TypeRange(op->getResultTypes())})
    for (Type type : types)
      if (failed(verifyTosaType(op, type)))
        return failure();
  return success();
}

static SmallVector<Operation *> collectTosaOps(ModuleOp module) {
  SmallVector<Operation *> ops;
  module.walk([&](Operation *op) {
    if (isa_and_present<tosa::TosaDialect>(op->getDialect()))
      ops.push_back(op);
  });
  return ops;
}

/// MLIR's own pipeline would canonicalise TOSA first, which is a rewrite.
static OpPassManager getTosaLowering() {
  OpPassManager outer(ModuleOp::getOperationName());
  OpPassManager &pm = outer.nest<func::FuncOp>();
  pm.addPass(nn::createExpandTosaPass());
  pm.addPass(createTosaToSCFPass());
  pm.addPass(tosa::createTosaToLinalgNamed());
  pm.addPass(tosa::createTosaToLinalg());
  pm.addPass(createTosaToTensorPass());
  pm.addPass(createTosaToArithPass({/*includeApplyRescale=*/true}));
  pm.addPass(createCanonicalizerPass());
  return outer;
}

namespace {
struct LowerTosa : nn::impl::LowerTosaPassBase<LowerTosa> {
  void getDependentDialects(DialectRegistry &registry) const override {
    getTosaLowering().getDependentDialects(registry);
  }

  void runOnOperation() override {
    SmallVector<Operation *> ops = collectTosaOps(getOperation());
    if (ops.empty())
      return markAllAnalysesPreserved();
    OpPassManager lowering = getTosaLowering();
    if (llvm::any_of(
            ops, [](Operation *op) { return failed(verifyTosaTypes(op)); }) ||
        failed(runPipeline(lowering, getOperation())))
      return signalPassFailure();
    ops = collectTosaOps(getOperation());
    if (!ops.empty()) {
      ops.front()->emitOpError("has no lowering");
      signalPassFailure();
    }
  }
};
} // namespace

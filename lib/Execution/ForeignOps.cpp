//===- ForeignOps.cpp - Prepares TOSA and linalg for running --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Execution/ForeignOps.h"

#include "Execution/CheckOperands.h"
#include "Execution/ControlFlow.h"
#include "nnopt/Conversion/Passes.h"
#include "nnopt/Dialect/NN/NNDialect.h"
#include "nnopt/Transforms/Passes.h"

#include "mlir/Conversion/TosaToArith/TosaToArith.h"
#include "mlir/Conversion/TosaToLinalg/TosaToLinalg.h"
#include "mlir/Conversion/TosaToSCF/TosaToSCF.h"
#include "mlir/Conversion/TosaToTensor/TosaToTensor.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Linalg/Passes.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Tosa/Transforms/Passes.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/Passes.h"

using namespace mlir;
using namespace mlir::nnopt;

static Operation *findOp(ModuleOp module,
                         function_ref<bool(Operation *)> matches) {
  Operation *found = nullptr;
  module.walk([&](Operation *op) {
    found = matches(op) ? op : nullptr;
    return found ? WalkResult::interrupt() : WalkResult::advance();
  });
  return found;
}

static bool isTosa(Operation *op) {
  return isa_and_present<tosa::TosaDialect>(op->getDialect());
}

bool mlir::nnopt::hasForeignOps(ModuleOp module) {
  return findOp(module, [](Operation *op) {
    return !isa_and_present<nn::NNDialect>(op->getDialect()) &&
           !isa<ModuleOp, func::FuncOp, func::ReturnOp>(op);
  });
}

/// Runs the passes that `add` gives on each function.
static LogicalResult run(ModuleOp module,
                         function_ref<void(OpPassManager &)> add) {
  PassManager pm(module.getContext());
  add(pm.nest<func::FuncOp>());
  return pm.run(module);
}

static LogicalResult run(ModuleOp module, std::unique_ptr<Pass> pass) {
  PassManager pm(module.getContext());
  pm.addPass(std::move(pass));
  return pm.run(module);
}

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

static LogicalResult lowerTosa(ModuleOp module, const LoadOptions &options) {
  auto inferShapes = [](OpPassManager &pm) {
    pm.addPass(tosa::createTosaInferShapesPass());
  };
  if (failed(run(module, inferShapes)) ||
      (options.convertToNN &&
       failed(run(module, nn::createConvertTosaToNNPass({options.explain})))))
    return failure();
  if (!findOp(module, isTosa))
    return success();
  if (findOp(module, [](Operation *op) {
        return isTosa(op) && failed(verifyTosaTypes(op));
      }))
    return failure();
  // MLIR's own pipeline would canonicalise TOSA first, which is a rewrite.
  if (failed(run(module, [](OpPassManager &pm) {
        pm.addPass(nn::createExpandTosaPass());
        pm.addPass(createTosaToSCFPass());
        pm.addPass(tosa::createTosaToLinalgNamed());
        pm.addPass(tosa::createTosaToLinalg());
        pm.addPass(createTosaToTensorPass());
        pm.addPass(createTosaToArithPass({/*includeApplyRescale=*/true}));
        pm.addPass(createCanonicalizerPass());
      })))
    return failure();
  if (Operation *op = findOp(module, isTosa))
    return op->emitOpError("has no lowering");
  return success();
}

static int64_t countDynamicResults(ModuleOp module) {
  int64_t count = 0;
  module.walk([&](Operation *op) {
    count += llvm::count_if(op->getResultTypes(), [](Type type) {
      return isa<TensorType>(type) && !cast<TensorType>(type).hasStaticShape();
    });
  });
  return count;
}

/// Sizes pass through upstream ops by canonicalisation, and through nn's by
/// inference, so the two take turns.
static LogicalResult propagateShapes(ModuleOp module) {
  int64_t before = INT64_MAX, left = countDynamicResults(module);
  while (left > 0 && left < before) {
    if (failed(run(module, createCanonicalizerPass())) ||
        failed(run(module, nn::createInferShapesPass())))
      return failure();
    before = std::exchange(left, countDynamicResults(module));
  }
  return success();
}

/// Rewrites the linalg ops that cannot be bufferized as they are.
static LogicalResult decomposeLinalg(ModuleOp module) {
  IRRewriter rewriter(module.getContext());
  auto decompose = [&](Operation *op) -> LogicalResult {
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
  };
  Operation *op =
      findOp(module, [&](Operation *op) { return failed(decompose(op)); });
  return op ? op->emitOpError("has no lowering") : success();
}

LogicalResult mlir::nnopt::lowerForeignOps(ModuleOp module,
                                           const LoadOptions &options) {
  if ((findOp(module, isTosa) && failed(lowerTosa(module, options))) ||
      failed(propagateShapes(module)) ||
      failed(run(module, createConvertElementwiseToLinalgPass())) ||
      (options.convertToNN &&
       failed(
           run(module, nn::createConvertLinalgToNNPass({options.explain})))) ||
      failed(decomposeLinalg(module)))
    return failure();
  prepareControlFlow(module);
  if (failed(run(module, nn::createInferShapesPass())))
    return failure();
  return checkOperands(module);
}

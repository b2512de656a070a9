//===- ForeignOps.cpp - Prepares TOSA and linalg for running --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Compiler/ForeignOps.h"

#include "Compiler/CheckOperands.h"
#include "nnopt/Conversion/Passes.h"
#include "nnopt/Dialect/NN/NNDialect.h"
#include "nnopt/Transforms/Passes.h"

#include "mlir/Conversion/TosaToArith/TosaToArith.h"
#include "mlir/Conversion/TosaToLinalg/TosaToLinalg.h"
#include "mlir/Conversion/TosaToSCF/TosaToSCF.h"
#include "mlir/Conversion/TosaToTensor/TosaToTensor.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Linalg/Passes.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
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

/// MLIR's lowering of TOSA assumes ranks, and plain numbers as elements.
static LogicalResult verifyTosaTypes(Operation *op) {
  for (TypeRange types :
       {TypeRange(op->getOperandTypes()), TypeRange(op->getResultTypes())})
    for (Type type : types)
      if (auto tensor = dyn_cast<TensorType>(type);
          tensor &&
          (!tensor.hasStaticShape() || !tensor.getElementType().isIntOrFloat()))
        return op->emitOpError("cannot run on ")
               << type << "; expected a static shape, and integers or floats";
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
        pm.addPass(createTosaToSCFPass());
        pm.addPass(tosa::createTosaOptionalDecompositionsPass());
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

/// Returns whether `value` is `carried` with some elements written.
static bool updatesInPlace(Value value, Value carried) {
  while (auto result = dyn_cast<OpResult>(value)) {
    Operation *op = result.getOwner();
    if (auto writer = dyn_cast<DestinationStyleOpInterface>(op))
      value = writer.getTiedOpOperand(result)->get();
    else if (auto loop = dyn_cast<scf::ForOp>(op))
      value = loop.getTiedLoopInit(result)->get();
    else
      return false;
  }
  return value == carried;
}

/// A run allocates nothing, so a loop must keep each tensor that it carries in
/// one buffer. Has `yielded` copied to those of the block's `carried` values.
static void yieldInPlace(MutableOperandRange yielded, ValueRange carried) {
  OpBuilder builder(yielded.getOwner());
  Location loc = yielded.getOwner()->getLoc();
  SmallVector<std::pair<OpOperand *, Value>> moves;
  for (auto [operand, target] : llvm::zip(yielded, carried)) {
    auto type = dyn_cast<RankedTensorType>(target.getType());
    if (!type || type != operand.get().getType() ||
        updatesInPlace(operand.get(), target))
      continue;
    // All are read before any is written, since the loop may swap them.
    operand.set(bufferization::AllocTensorOp::create(
        builder, loc, type, ValueRange(), operand.get()));
    moves.emplace_back(&operand, target);
  }
  for (auto [operand, target] : moves)
    operand->set(bufferization::MaterializeInDestinationOp::create(
                     builder, loc, operand->get(), target)
                     .getResult());
}

static void carryInPlace(ModuleOp module) {
  module.getContext()->loadDialect<bufferization::BufferizationDialect>();
  module.walk([](Operation *op) {
    if (auto loop = dyn_cast<scf::ForOp>(op)) {
      yieldInPlace(
          cast<scf::YieldOp>(loop.getBody()->back()).getResultsMutable(),
          loop.getRegionIterArgs());
    } else if (auto loop = dyn_cast<scf::WhileOp>(op)) {
      yieldInPlace(loop.getConditionOp().getArgsMutable(),
                   loop.getBeforeArguments());
      yieldInPlace(loop.getYieldOp().getResultsMutable(),
                   loop.getAfterArguments());
    }
  });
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
  carryInPlace(module);
  if (failed(run(module, nn::createInferShapesPass())))
    return failure();
  return checkOperands(module);
}

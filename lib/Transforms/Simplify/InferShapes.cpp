//===- InferShapes.cpp - Propagates static shapes -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Dialect/NN/Inference.h"
#include "nnopt/Transforms/Passes.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace mlir::nn {
#define GEN_PASS_DEF_INFERSHAPESPASS
#include "nnopt/Transforms/Passes.h.inc"
} // namespace mlir::nn

using namespace mlir;
using namespace mlir::nn;

static bool isNNOp(Operation *op) {
  return isa_and_present<NNDialect>(op->getDialect());
}

/// Returns the returns of the functions whose result types may change: those
/// that have one block and that nothing refers to.
static DenseSet<Operation *> findFreeReturns(Operation *root) {
  DenseSet<StringAttr> referenced;
  SmallVector<func::FuncOp> functions;
  root->walk([&](Operation *op) {
    if (isNNOp(op))
      return;
    op->getAttrDictionary().walk([&](SymbolRefAttr symbol) {
      referenced.insert(symbol.getLeafReference());
    });
    // The callers of a nested root are out of sight.
    if (isa<func::FuncOp>(op) && (op != root || !root->getParentOp()))
      functions.push_back(cast<func::FuncOp>(op));
  });
  DenseSet<Operation *> returns;
  for (func::FuncOp function : functions)
    if (function.getBody().hasOneBlock() &&
        !referenced.contains(function.getSymNameAttr()) &&
        isa<func::ReturnOp>(function.front().back()))
      returns.insert(&function.front().back());
  return returns;
}

/// Makes `op` read past the casts that only hide sizes.
static void skipCasts(Operation *op) {
  for (OpOperand &operand : op->getOpOperands()) {
    auto castOp = operand.get().getDefiningOp<tensor::CastOp>();
    if (!tensor::canFoldIntoConsumerOp(castOp))
      continue;
    operand.set(castOp.getSource());
    if (castOp->use_empty())
      castOp.erase();
  }
}

/// Returns the type with the static sizes of both compatible types.
static RankedTensorType join(RankedTensorType lhs, RankedTensorType rhs) {
  SmallVector<int64_t> shape(lhs.getShape());
  for (auto [size, other] : llvm::zip_equal(shape, rhs.getShape()))
    if (ShapedType::isDynamic(size))
      size = other;
  return lhs.clone(shape);
}

/// Changes the type of `result`, and casts it back for users that need that.
static void setType(OpResult result, Type type,
                    const DenseSet<Operation *> &freeReturns) {
  Type oldType = result.getType();
  if (type == oldType)
    return;
  result.setType(type);
  auto needsOldType = [&](OpOperand &use) {
    return !isNNOp(use.getOwner()) && !freeReturns.contains(use.getOwner());
  };
  if (llvm::none_of(result.getUses(), needsOldType))
    return;
  OpBuilder builder(result.getContext());
  builder.setInsertionPointAfterValue(result);
  auto castOp =
      tensor::CastOp::create(builder, result.getLoc(), oldType, result);
  result.replaceUsesWithIf(castOp, [&](OpOperand &use) {
    return use.getOwner() != castOp && needsOldType(use);
  });
}

static LogicalResult refine(InferTypeOpInterface op,
                            const DenseSet<Operation *> &freeReturns) {
  auto emitOpError = [&] {
    return emitError(op.getLoc()) << "'" << op->getName() << "' op ";
  };
  skipCasts(op);
  SmallVector<Type> types;
  if (failed(op.inferReturnTypes(op->getContext(), op.getLoc(),
                                 op->getOperands(), op->getRawDictionaryAttrs(),
                                 op->getPropertiesStorage(), op->getRegions(),
                                 types)))
    return failure();
  if (!nn::detail::areCompatible(types, op->getResultTypes()))
    return emitOpError() << "is declared to return " << op->getResultTypes()
                         << ", but its operands give " << TypeRange(types);
  for (auto [result, type] : llvm::zip_equal(op->getResults(), types))
    setType(result, join(getTensorType(result), cast<RankedTensorType>(type)),
            freeReturns);
  return nn::detail::verifyLimits(op->getResultTypes(), emitOpError);
}

namespace {
struct InferShapesPass : nn::impl::InferShapesPassBase<InferShapesPass> {
  void runOnOperation() override {
    DenseSet<Operation *> freeReturns = findFreeReturns(getOperation());
    SmallVector<InferTypeOpInterface> ops;
    getOperation()->walk([&](InferTypeOpInterface op) {
      if (isNNOp(op))
        ops.push_back(op);
    });
    for (InferTypeOpInterface op : ops)
      if (failed(refine(op, freeReturns)))
        return signalPassFailure();

    for (Operation *returnOp : freeReturns) {
      skipCasts(returnOp);
      auto function = cast<func::FuncOp>(returnOp->getParentOp());
      function.setType(FunctionType::get(&getContext(),
                                         function.getArgumentTypes(),
                                         returnOp->getOperandTypes()));
    }
  }
};
} // namespace

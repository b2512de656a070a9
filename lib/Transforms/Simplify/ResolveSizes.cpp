//===- ResolveSizes.cpp - Checks and simplifies dynamic sizes -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Transforms/Simplify/ResolveSizes.h"

#include "Dialect/NN/Inference.h"
#include "nnopt/Transforms/Passes.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Iterators.h"

namespace mlir::nn {
#define GEN_PASS_DEF_RESOLVESIZESPASS
#include "nnopt/Transforms/Passes.h.inc"
} // namespace mlir::nn

using namespace mlir;
using namespace mlir::nn;

static bool belongsToNN(Operation *op) {
  return isa_and_present<NNDialect>(op->getDialect());
}

static bool hasDynamicType(Operation *op) {
  return llvm::any_of(op->getOperandTypes(), [](Type type) {
    auto shaped = dyn_cast<ShapedType>(type);
    return shaped ? !shaped.hasStaticShape() : type.isIndex();
  });
}

/// Returns the entries of `op`'s list `name` as plain sizes, except for those
/// that say that a dimension stays as it is.
static SizeVector resolveList(SizedOpInterface op, StringRef name,
                              SizeAnalysis &sizes) {
  SizeVector list = sizes.get(op.getList(name));
  if (isa<ReshapeOp>(*op))
    return sizes.getShape(op->getResult(0));
  if (auto broadcast = dyn_cast<BroadcastOp>(*op)) {
    SizeVector input = sizes.getShape(broadcast.getInput());
    for (auto [size, given, declared] :
         llvm::zip(llvm::reverse(list), llvm::reverse(input),
                   llvm::reverse(broadcast.getInput().getType().getShape())))
      if (ShapedType::isDynamic(declared) &&
          sizes.isMet(Demand::equal(size, given)))
        size = BroadcastOp::kUnchanged;
  }
  if (auto slice = dyn_cast<SliceOp>(*op); slice && name == "sizes")
    for (auto [size, full, start, step] :
         llvm::zip(list, sizes.getShape(slice.getInput()), slice.getStarts(),
                   slice.getSteps()))
      if (!size.isStatic() && size == full && start == 0 && step == 1)
        size = SliceOp::kWhole;
  return list;
}

/// A branch that no sizes fit may have negative ones, which no type can show.
static RankedTensorType getRefinedType(RankedTensorType type,
                                       ArrayRef<Size> shape) {
  auto isNegative = [](const Size &size) {
    return size.isStatic() && size.getStatic() < 0;
  };
  return llvm::any_of(shape, isNegative) ? type
                                         : type.clone(getStaticShape(shape));
}

/// Makes the sizes of `result` static where they are constant.
static void refineType(OpResult result, SizeAnalysis &sizes,
                       RewriterBase &rewriter) {
  RankedTensorType type = getTensorType(result);
  RankedTensorType refined = getRefinedType(type, sizes.getShape(result));
  if (refined == type)
    return;
  result.setType(refined);
  auto needsOldType = [](OpOperand &use) {
    Operation *user = use.getOwner();
    return !belongsToNN(user) && !isa<tensor::DimOp, tensor::ExtractOp>(user);
  };
  if (llvm::none_of(result.getUses(), needsOldType))
    return;
  rewriter.setInsertionPointAfterValue(result);
  auto hidden = tensor::CastOp::create(rewriter, result.getLoc(), type, result);
  result.replaceUsesWithIf(hidden, [&](OpOperand &use) {
    return use.getOwner() != hidden && needsOldType(use);
  });
}

/// Has a reshape show the static sizes of each operand whose type hides them,
/// as an argument's may. That includes sizes from data that `op` itself fixes,
/// as a layer does that of its channels: the analysis does not learn those.
static void refineOperands(Operation *op, SizeAnalysis &sizes,
                           RewriterBase &rewriter) {
  if (isa<ReshapeOp>(op))
    return;
  std::map<Size, Size, Size::Order> fixed;
  for (auto [kind, lhs, rhs] : sizes.getDemands(op)) {
    if (lhs.isStatic())
      std::swap(lhs, rhs);
    if (kind == Demand::Kind::Equal && lhs.dependsOnData() && rhs.isStatic())
      fixed.emplace(lhs, rhs);
  }
  for (OpOperand &operand : op->getOpOperands()) {
    auto type = dyn_cast<RankedTensorType>(operand.get().getType());
    if (!type || type.hasStaticShape())
      continue;
    SizeVector shape = sizes.getShape(operand.get());
    for (Size &size : shape)
      if (auto found = fixed.find(size); found != fixed.end())
        size = found->second;
    if (getRefinedType(type, shape) == type)
      continue;
    MixedSizes list = sizes.split(rewriter, op->getLoc(), shape);
    Value refined = ReshapeOp::create(rewriter, op->getLoc(), operand.get(),
                                      list.values, list.entries);
    rewriter.modifyOpInPlace(op, [&] { operand.set(refined); });
  }
}

/// Returns whether `op` gives its input back.
static bool changesNothing(Operation *op, SizeAnalysis &sizes) {
  return isa<BroadcastOp, ReshapeOp>(op) &&
         op->getOperand(0).getType() == op->getResult(0).getType() &&
         sizes.haveSameShape(op->getOperand(0), op->getResult(0));
}

static void simplifyOp(Operation *op, SizeAnalysis &sizes,
                       RewriterBase &rewriter) {
  rewriter.setInsertionPoint(op);
  if (auto sized = dyn_cast<SizedOpInterface>(op)) {
    for (StringRef name : sized.getListNames())
      sized.setList(name, sizes.getMixed(rewriter, op->getLoc(),
                                         resolveList(sized, name, sizes)));
  } else {
    for (OpOperand &operand : op->getOpOperands()) {
      if (!operand.get().getType().isIndex())
        continue;
      // A size from data may come from a loop's index, or be computed already.
      Size size = sizes.get(operand.get());
      bool isDim =
          isa_and_present<ShapedDimOpInterface>(operand.get().getDefiningOp());
      if (!getConstantIntValue(operand.get()) &&
          (isDim || !size.dependsOnData()))
        operand.set(sizes.materialize(rewriter, op->getLoc(), size));
    }
  }
  if (!belongsToNN(op))
    return;
  refineOperands(op, sizes, rewriter);
  for (OpResult result : op->getResults())
    refineType(result, sizes, rewriter);
  if (changesNothing(op, sizes))
    rewriter.replaceOp(op, op->getOperand(0));
}

/// Lets the function's results have the types that its ops now give.
static void refineResults(func::FuncOp func) {
  auto terminator = dyn_cast<func::ReturnOp>(func.front().back());
  if (!terminator || !func.getBody().hasOneBlock() ||
      (func->getParentOp() && !func.symbolKnownUseEmpty(func->getParentOp())))
    return;
  for (OpOperand &operand : terminator->getOpOperands())
    if (auto hidden = operand.get().getDefiningOp<tensor::CastOp>();
        tensor::canFoldIntoConsumerOp(hidden))
      operand.set(hidden.getSource());
  func.setType(FunctionType::get(func.getContext(), func.getArgumentTypes(),
                                 terminator.getOperandTypes()));
}

void nn::eraseDeadSizes(func::FuncOp func) {
  func.walk<WalkOrder::PostOrder, ReverseIterator>([](Operation *op) {
    if ((isSizeOp(op) || isa<tensor::CastOp>(op)) && isOpTriviallyDead(op))
      op->erase();
  });
}

static void simplifyScope(Block &scope) {
  // The assertions on sizes from data hold only for the ops after them, so a
  // new analysis forgets them.
  SizeAnalysis sizes(scope);
  IRRewriter rewriter(scope.getParentOp()->getContext(), &sizes);
  SmallVector<Operation *> ops = getOpsInScope(scope);
  llvm::erase_if(ops, [&](Operation *op) {
    return (!hasDynamicType(op) && !isSizeOp(op)) || sizes.isInPrologue(op);
  });
  for (Operation *op : ops)
    simplifyOp(op, sizes, rewriter);
}

LogicalResult nn::resolveSizes(func::FuncOp func) {
  auto findDynamic = [](Operation *op) {
    return WalkResult(failure(hasDynamicType(op)));
  };
  if (!func.walk(findDynamic).wasInterrupted())
    return success();
  if (failed(checkSizes(func)))
    return failure();
  forEachScope(func, simplifyScope);
  refineResults(func);
  chooseTypicalShapes(func);
  eraseDeadSizes(func);
  return success();
}

namespace {
struct ResolveSizes : nn::impl::ResolveSizesPassBase<ResolveSizes> {
  void runOnOperation() override {
    getOperation()->walk([&](func::FuncOp func) {
      if (failed(resolveSizes(func)))
        signalPassFailure();
    });
  }
};
} // namespace

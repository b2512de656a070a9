//===- ReshapeHoisting.cpp - Moves post-ops past reshapes -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Exporters flatten a matmul's rows and restore them afterwards, which leaves a
// reshape between the matmul and what could be its bias or post-op.
//
//===----------------------------------------------------------------------===//

#include "Dialect/NN/Builders.h"
#include "Dialect/NN/Inference.h"
#include "Transforms/Fusion/Patterns.h"
#include "Transforms/Simplify/Merging.h"
#include "Transforms/Simplify/Reshapes.h"

#include "mlir/Dialect/Utils/StructuredOpsUtils.h"

using namespace mlir;
using namespace mlir::nn;

static bool isProduct(Value value) {
  return isa_and_present<FusedMatmulOp, MatmulOp>(value.getDefiningOp());
}

/// Returns the shape in which `operand` meets the same elements of the
/// reshape's input as it does of its result, if it is one that a post-op can
/// have.
static std::optional<SizeVector>
getShapeBefore(ReshapeOp reshape, Value operand, SizeAnalysis &sizes) {
  // Only a static 1 broadcasts, so the types say where the operand repeats.
  ArrayRef<int64_t> shape = getTensorType(operand).getShape().drop_while(
      [](int64_t size) { return size == 1; });
  if (shape != reshape.getType().getShape().take_back(shape.size()))
    return std::nullopt;
  SizeVector before = sizes.getShape(reshape.getInput()),
             after = sizes.getShape(reshape);
  Size elements = Size::product(ArrayRef(after).take_back(shape.size()));
  for (size_t rank : {before.size(), size_t(1), size_t(0)})
    if (Size::product(ArrayRef(before).take_back(rank)) == elements)
      return SizeVector(ArrayRef(before).take_back(rank));
  return std::nullopt;
}

static bool canHoist(Operation *op, ReshapeOp reshape, SizeAnalysis &sizes) {
  if (!reshape)
    return false;
  // An image may become tokens before its activation.
  bool isActivatedImage =
      op->getNumOperands() == 1 &&
      isa_and_present<ConvOp, FusedConvOp>(reshape.getInput().getDefiningOp());
  if (!(isProduct(reshape.getInput()) || isActivatedImage) ||
      op->getResult(0).getType() != reshape.getType() ||
      checkMergeable(reshape.getInput().getDefiningOp(), reshape) ||
      checkMergeable(reshape, op))
    return false;
  // An op between two products would otherwise move back and forth.
  return llvm::all_of(op->getOperands(), [&](Value operand) {
    return !isProduct(operand) && getShapeBefore(reshape, operand, sizes);
  });
}

namespace {
struct HoistAboveReshape : SizedPattern<Operation *> {
  HoistAboveReshape(MLIRContext *context, const Target &target,
                    Explainer &explainer)
      : SizedPattern(context, explainer), target(target) {}

  LogicalResult rewriteSized(Operation *op, PatternRewriter &rewriter,
                             SizeAnalysis &sizes) const override {
    auto elementwise = dyn_cast<ElementwiseOpInterface>(op);
    if (!elementwise || target.checkPostOp(elementwise.getScalarFn()))
      return failure();
    for (Value data : op->getOperands()) {
      auto reshape = data.getDefiningOp<ReshapeOp>();
      if (!canHoist(op, reshape, sizes))
        continue;
      replaceChain(rewriter, {reshape, op}, [&](Location) -> Value {
        SmallVector<Value, 2> operands;
        for (Value operand : op->getOperands()) {
          if (operand == data)
            operands.push_back(reshape.getInput());
          else if (std::optional<SizeVector> shape =
                       getShapeBefore(reshape, operand, sizes))
            operands.push_back(
                createReshape(rewriter, sizes, op->getLoc(), operand, *shape));
        }
        Operation *hoisted =
            clone(rewriter, op, reshape.getInput().getType(), operands);
        return createReshape(rewriter, sizes, reshape.getLoc(),
                             hoisted->getResult(0), sizes.getShape(reshape));
      });
      explainer.count("ops moved in front of a reshape");
      return success();
    }
    return failure();
  }

  const Target &target;
};
} // namespace

void nn::populateReshapeHoistingPatterns(RewritePatternSet &patterns,
                                         const Target &target,
                                         Explainer &explainer) {
  patterns.add<HoistAboveReshape>(patterns.getContext(), target, explainer);
}

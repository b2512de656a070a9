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

#include "mlir/Dialect/Utils/StructuredOpsUtils.h"

using namespace mlir;
using namespace mlir::nn;

static bool isProduct(Value value) {
  return isa_and_present<FusedMatmulOp, MatmulOp>(value.getDefiningOp());
}

/// Returns the shape in which `operand` meets the same elements of the
/// reshape's input as it does of its result, if it is one that a post-op can
/// have.
static std::optional<ArrayRef<int64_t>> getShapeBefore(ReshapeOp reshape,
                                                       Value operand) {
  RankedTensorType type = getTensorType(operand);
  ArrayRef<int64_t> before = reshape.getInput().getType().getShape();
  ArrayRef<int64_t> shape =
      type.getShape().drop_while([](int64_t size) { return size == 1; });
  if (!type.hasStaticShape() ||
      shape != reshape.getType().getShape().take_back(shape.size()))
    return std::nullopt;
  for (size_t rank : {before.size(), size_t(1), size_t(0)})
    if (ShapedType::getNumElements(before.take_back(rank)) ==
        type.getNumElements())
      return before.take_back(rank);
  return std::nullopt;
}

static bool canHoist(Operation *op, ReshapeOp reshape) {
  if (!reshape || !isProduct(reshape.getInput()) ||
      op->getResult(0).getType() != reshape.getType() ||
      !reshape.getType().hasStaticShape() ||
      !reshape.getInput().getType().hasStaticShape() ||
      checkMergeable(reshape.getInput().getDefiningOp(), reshape) ||
      checkMergeable(reshape, op))
    return false;
  // An op between two products would otherwise move back and forth.
  return llvm::all_of(op->getOperands(), [&](Value operand) {
    return !isProduct(operand) && getShapeBefore(reshape, operand);
  });
}

static Value createOperand(RewriterBase &rewriter, Location loc, Value operand,
                           ArrayRef<int64_t> shape) {
  if (auto reshape = operand.getDefiningOp<ReshapeOp>())
    operand = reshape.getInput();
  if (getTensorType(operand).getShape() == shape)
    return operand;
  return createOrEvaluate<ReshapeOp>(rewriter, loc, operand, shape);
}

namespace {
struct HoistAboveReshape : ExplainedPattern<Operation *> {
  HoistAboveReshape(MLIRContext *context, const Target &target,
                    Explainer &explainer)
      : ExplainedPattern(context, explainer), target(target) {}

  LogicalResult rewrite(Operation *op,
                        PatternRewriter &rewriter) const override {
    auto elementwise = dyn_cast<ElementwiseOpInterface>(op);
    if (!elementwise || target.checkPostOp(elementwise.getScalarFn()))
      return failure();
    for (Value data : op->getOperands()) {
      auto reshape = data.getDefiningOp<ReshapeOp>();
      if (!canHoist(op, reshape))
        continue;
      replaceChain(rewriter, {reshape, op}, [&](Location) -> Value {
        SmallVector<Value, 2> operands;
        for (Value operand : op->getOperands())
          if (std::optional<ArrayRef<int64_t>> shape =
                  getShapeBefore(reshape, operand))
            operands.push_back(
                createOperand(rewriter, op->getLoc(), operand, *shape));
        Operation *hoisted =
            clone(rewriter, op, reshape.getInput().getType(), operands);
        return ReshapeOp::create(rewriter, reshape.getLoc(),
                                 hoisted->getResult(0),
                                 reshape.getType().getShape());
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

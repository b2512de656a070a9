//===- KeepNaN.cpp - Keeps NaN away from primitives that drop it ----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/NNToDNNL/Patterns.h"
#include "Dialect/NN/Builders.h"
#include "Target/CPU/Steps.h"

#include "mlir/Interfaces/FunctionInterfaces.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::nn;

bool nn::to_dnnl::mustKeepNaN(Operation *op) {
  auto function = op->getParentOfType<FunctionOpInterface>();
  return function && function->hasAttr(kKeepNaNAttrName);
}

bool nn::to_dnnl::wouldLoseNaN(Operation *op) {
  return primitiveDropsNaN(op) && mustKeepNaN(op);
}

template <typename Op>
static void splitChain(Op op, size_t count, PatternRewriter &rewriter) {
  auto chain =
      llvm::to_vector(op.getPostOps().template getAsRange<ScalarFnAttr>());
  ArrayRef<ScalarFnAttr> rest = ArrayRef(chain).drop_front(count);
  OperandRange operands = op.getPostOperands().take_back(
      llvm::count_if(rest, std::mem_fn(&ScalarFnAttr::isBinary)));

  auto head = cast<Op>(rewriter.clone(*op));
  head.setPostOpsAttr(
      rewriter.getArrayAttr(op.getPostOps().getValue().drop_back(rest.size())));
  head.getPostOperandsMutable().assign(
      op.getPostOperands().drop_back(operands.size()));
  Value value = head;
  auto operand = operands.begin();
  for (ScalarFnAttr fn : rest) {
    SmallVector<Value, 2> inputs = {value};
    if (fn.isBinary())
      inputs.push_back(*operand++);
    value =
        createElementwise(rewriter, op.getLoc(), value.getType(), fn, inputs);
  }
  rewriter.replaceOp(op, value);
}

void nn::to_dnnl::splitOffPostOps(Operation *op, size_t count,
                                  PatternRewriter &rewriter) {
  TypeSwitch<Operation *>(op).Case<FusedConvOp, FusedMatmulOp>(
      [&](auto fused) { splitChain(fused, count, rewriter); });
}

LogicalResult nn::to_dnnl::splitOffNaNDroppers(Operation *op,
                                               PatternRewriter &rewriter) {
  auto chain = TypeSwitch<Operation *, ArrayRef<Attribute>>(op)
                   .Case<FusedConvOp, FusedMatmulOp>(
                       [](auto fused) { return fused.getPostOps().getValue(); })
                   .Default([](Operation *) { return ArrayRef<Attribute>(); });
  ArrayRef<Attribute> kept = chain.take_until(
      [](Attribute fn) { return primitiveDropsNaN(cast<ScalarFnAttr>(fn)); });
  if (kept.size() == chain.size() || !mustKeepNaN(op))
    return failure();
  splitOffPostOps(op, kept.size(), rewriter);
  return success();
}

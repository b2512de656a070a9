//===- Broadcasting.cpp - Broadcasts sizes that are open ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Import/ONNX/Node.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nnopt;

Size Node::broadcastSizes(ArrayRef<Size> given) {
  SizeVector sizes =
      llvm::map_to_vector<4>(given, std::mem_fn(&Size::simplify));
  if (llvm::all_equal(sizes))
    return sizes.empty() ? 1 : sizes.front();
  // A size that cannot be 1 is the result, and a static one says the most.
  llvm::stable_sort(sizes, [](const Size &lhs, const Size &rhs) {
    return std::pair(lhs.cannotBe(1), lhs.isStatic()) >
           std::pair(rhs.cannotBe(1), rhs.isStatic());
  });
  Size full = 1;
  for (const Size &size : sizes)
    full = Size::broadcast(full, size);
  for (const Size &size : sizes)
    (void)require({Demand::Kind::OneOrEqual, size, full});
  return full.simplify();
}

Value Node::broadcastTo(Value value, ArrayRef<Size> shape) {
  if (hasFailed)
    return {};
  SizeVector target =
      llvm::map_to_vector<4>(shape, std::mem_fn(&Size::simplify));
  SizeVector own = getShape(value);
  if (own == target)
    return value;
  for (auto [size, full] : llvm::zip(llvm::reverse(own), llvm::reverse(target)))
    if (size == full && !size.isStatic())
      full = BroadcastOp::kUnchanged;
  SmallVector<Value> operands;
  List entries = split(target, operands);
  return create<BroadcastOp>(value, operands, entries);
}

/// Any op repeats a static 1, but only `nn.broadcast` repeats an open size.
/// `shape` is for the dimensions of `value` before the last `skipped`.
Value Node::repeatOpenDims(Value value, ArrayRef<Size> shape, size_t skipped) {
  ArrayRef<int64_t> declared =
      getTensorType(value).getShape().drop_back(skipped);
  SizeVector target = getShape(value);
  bool repeats = false;
  for (auto [entry, size, full] :
       llvm::zip(declared, target, shape.take_back(declared.size()))) {
    if (ShapedType::isStatic(entry) || size == full.simplify() ||
        size.cannotBe(1))
      continue;
    size = full;
    repeats = true;
  }
  return repeats ? broadcastTo(value, target) : value;
}

Value Node::fitTo(Value value, StringRef name, ArrayRef<Size> shape) {
  if (!value || hasFailed)
    return {};
  RankedTensorType type = getTensorType(value);
  List declared = getStaticShape(shape);
  if (!broadcastsTo(type.getShape(), declared)) {
    emitError() << "cannot broadcast '" << name << "' from " << type << " to "
                << type.clone(declared);
    return {};
  }
  for (auto [size, full] :
       llvm::zip(getShape(value), shape.take_back(type.getRank())))
    if (failed(require({Demand::Kind::OneOrEqual, size, full},
                       "cannot broadcast '" + name + "'")))
      return {};
  return repeatOpenDims(value, shape, 0);
}

void Node::broadcastOperands(Operation *op) {
  if (!isa<ElementwiseOpInterface, CompareOp, MatmulOp, SelectOp>(op) ||
      op->getNumOperands() < 2 ||
      llvm::all_of(op->getOperands(), [](Value operand) {
        return getTensorType(operand).hasStaticShape();
      }))
    return;
  size_t skipped = isa<MatmulOp>(op) ? 2 : 0;
  SmallVector<SizeVector, 4> columns(getTensorType(op->getResult(0)).getRank());
  for (Value operand : op->getOperands()) {
    SizeVector own = getShape(operand);
    for (auto [column, size] :
         llvm::zip(llvm::reverse(columns), llvm::reverse(own)))
      if (size != 1)
        column.push_back(size);
  }
  SizeVector shape;
  for (const SizeVector &column : llvm::drop_end(columns, skipped))
    shape.push_back(broadcastSizes(column));
  for (OpOperand &operand : op->getOpOperands())
    if (Value repeated = repeatOpenDims(operand.get(), shape, skipped))
      operand.set(repeated);
}

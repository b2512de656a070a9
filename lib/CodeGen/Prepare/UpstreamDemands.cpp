//===- UpstreamDemands.cpp - What upstream ops need of sizes --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "CodeGen/Prepare/UpstreamDemands.h"

#include "CodeGen/Loops/LoopNest.h"
#include "Dialect/NN/Sizes/SizeRules.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::nn;

namespace {
struct DemandList {
  void needEqual(ArrayRef<Size> lhs, ArrayRef<Size> rhs) {
    for (auto [first, second] : llvm::zip(lhs, rhs))
      demands.push_back(Demand::equal(first, second));
  }
  void needNonNegative(ArrayRef<Size> numbers) {
    for (const Size &number : numbers)
      demands.push_back(Demand::atMost(0, number));
  }
  /// Demands that `index` is below `size`, unless `count` is 0.
  void needWithin(const Size &index, const Size &size, const Size &count) {
    needNonNegative({Size::ifZero(count, 0, index),
                     Size::ifZero(count, 0, size - 1 - index)});
  }

  void addElement(ValueRange indices, Value tensor);
  void addSlice(OffsetSizeAndStrideOpInterface op, Value whole);
  void add(tensor::InsertSliceOp op);
  void add(tensor::ConcatOp op);
  void add(tensor::ExpandShapeOp op);
  void add(linalg::LinalgOp op);

  SizeAnalysis &sizes;
  SmallVector<Demand> demands = {};
};
} // namespace

void DemandList::addElement(ValueRange indices, Value tensor) {
  for (auto [index, size] : llvm::zip(indices, sizes.getShape(tensor)))
    needWithin(sizes.get(index), size, /*count=*/1);
}

void DemandList::addSlice(OffsetSizeAndStrideOpInterface op, Value whole) {
  SizeVector counts = sizes.get(op.getMixedSizes());
  needNonNegative(counts);
  for (auto [first, count, step, size] :
       llvm::zip(sizes.get(op.getMixedOffsets()), counts,
                 sizes.get(op.getMixedStrides()), sizes.getShape(whole))) {
    // This comes first, so that the last index cannot wrap around.
    demands.push_back(Demand::atMost(
        count - 1, size.floorDiv(Size::max(Size::max(step, 0 - step), 1))));
    needWithin(first, size, count);
    needWithin(first + (count - 1) * step, size, count);
  }
}

void DemandList::add(tensor::InsertSliceOp op) {
  addSlice(op, op.getDest());
  SizeVector kept;
  for (auto [dim, count] : llvm::enumerate(sizes.get(op.getMixedSizes())))
    if (!op.getDroppedDims().test(dim))
      kept.push_back(count);
  needEqual(sizes.getShape(op.getSource()), kept);
}

void DemandList::add(tensor::ConcatOp op) {
  SizeVector full = sizes.getShape(op);
  Size total;
  for (Value input : op.getInputs()) {
    SizeVector shape = sizes.getShape(input);
    total += std::exchange(shape[op.getDim()], full[op.getDim()]);
    needEqual(shape, full);
  }
  needEqual(total, full[op.getDim()]);
}

void DemandList::add(tensor::ExpandShapeOp op) {
  SizeVector shape = sizes.getShape(op);
  needNonNegative(shape);
  for (auto [group, size] :
       llvm::zip(op.getReassociationIndices(), sizes.getShape(op.getSrc())))
    needEqual(Size::product(ArrayRef(shape).slice(group.front(), group.size())),
              size);
}

void DemandList::add(linalg::LinalgOp op) {
  SizeVector ranges = getLoopSizes(op, sizes), first(ranges.size(), 0), last;
  for (const Size &range : ranges)
    last.push_back(range - 1);
  for (OpOperand &operand : op->getOpOperands()) {
    if (!isa<ShapedType>(operand.get().getType()))
      continue;
    for (auto [index, size] :
         llvm::zip(op.getMatchingIndexingMap(&operand).getResults(),
                   sizes.getShape(operand.get()))) {
      if (auto loop = dyn_cast<AffineDimExpr>(index)) {
        needEqual(size, ranges[loop.getPosition()]);
        continue;
      }
      // As in linalg's verifier, the first and last iterations stand for all.
      for (ArrayRef<Size> corner : {ArrayRef(first), ArrayRef(last)})
        needWithin(readAffineExpr(index, corner, {}), size,
                   Size::product(ranges));
    }
  }
}

SmallVector<Demand> nn::getUpstreamDemands(Operation *op, SizeAnalysis &sizes) {
  auto types = llvm::to_vector_of<Type>(op->getOperandTypes());
  llvm::append_range(types, op->getResultTypes());
  if (llvm::any_of(types, llvm::IsaPred<UnrankedTensorType>) ||
      llvm::none_of(types, [](Type type) {
        auto tensor = dyn_cast<RankedTensorType>(type);
        return tensor && !tensor.hasStaticShape();
      }))
    return {};

  DemandList list{sizes};
  TypeSwitch<Operation *>(op)
      .Case<tensor::ConcatOp, tensor::ExpandShapeOp, tensor::InsertSliceOp,
            linalg::LinalgOp>([&](auto op) { list.add(op); })
      .Case([&](tensor::ExtractOp op) {
        list.addElement(op.getIndices(), op.getTensor());
      })
      .Case([&](tensor::InsertOp op) {
        list.addElement(op.getIndices(), op.getDest());
      })
      .Case(
          [&](tensor::ExtractSliceOp op) { list.addSlice(op, op.getSource()); })
      .Case([&](tensor::CastOp op) {
        list.needEqual(sizes.getShape(op.getSource()), sizes.getShape(op));
      })
      .Case([&](tensor::PadOp op) {
        list.needNonNegative(sizes.get(op.getMixedLowPad()));
        list.needNonNegative(sizes.get(op.getMixedHighPad()));
      })
      .Case([&](tensor::ReshapeOp op) {
        list.needNonNegative(sizes.getShape(op));
        list.needEqual(sizes.getNumElements(op),
                       sizes.getNumElements(op.getSource()));
      })
      .Case<tensor::EmptyOp, tensor::SplatOp>(
          [&](auto op) { list.needNonNegative(sizes.getShape(op)); });
  return list.demands;
}

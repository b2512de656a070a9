//===- LinalgToNN.cpp - Converts linalg ops to nn -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/LinalgToNN/Conversions.h"
#include "nnopt/Conversion/Passes.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::nn {
#define GEN_PASS_DEF_CONVERTLINALGTONNPASS
#include "nnopt/Conversion/Passes.h.inc"
} // namespace mlir::nn

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::from_linalg;

static Value convertStructured(NNBuilder &b, linalg::LinalgOp op) {
  OpOperand &init =
      *op.getDpsInitOperand(getNeededResult(op).getResultNumber());
  std::optional<Loops> loops = getLoops(op, init);
  SmallVector<unsigned> parallel;
  op.getParallelDims(parallel);
  if (!loops || !haveSameLoops(*loops, llvm::to_vector_of<int64_t>(parallel)))
    return b.refuse("its result is not indexed by its parallel loops");
  Structured source{op, init, *loops, op.getMatchingYieldValue(&init)->get()};
  return op.isAllParallelLoops() ? convertElementwise(b, source)
                                 : convertReduction(b, source);
}

static Value convertPad(NNBuilder &b, tensor::PadOp op) {
  auto low = getConstantIntValues(op.getMixedLowPad());
  auto high = getConstantIntValues(op.getMixedHighPad());
  Value padding = op.getConstantPaddingValue();
  TypedAttr value;
  if (!low || !high || !padding || !matchPattern(padding, m_Constant(&value)))
    return b.refuse("its amounts or its value are not constants");
  if (op.getNofold())
    return b.refuse("it must make a copy");
  return b.make<PadOp>(op.getSource(), ArrayRef(*low), ArrayRef(*high), value);
}

static Value convertSlice(NNBuilder &b, tensor::ExtractSliceOp op) {
  auto starts = getConstantIntValues(op.getMixedOffsets());
  auto sizes = getConstantIntValues(op.getMixedSizes());
  auto steps = getConstantIntValues(op.getMixedStrides());
  if (!starts || !sizes || !steps || llvm::is_contained(*sizes, -1))
    return b.refuse("its offsets, sizes or strides are not constants");
  return b.reshape(b.make<SliceOp>(op.getSource(), ArrayRef(*starts),
                                   ArrayRef(*sizes), ArrayRef(*steps)),
                   op.getType().getShape());
}

static Value convertSoftmax(NNBuilder &b, linalg::SoftmaxOp op) {
  if (!isWideFloat(getElementTypeOrSelf(op.getInput())))
    return b.refuse("it accumulates in another type than nn does");
  return b.make<SoftmaxOp>(op.getInput(), op.getDimension());
}

/// A fill is converted with the ops that use it. A transpose cannot move past
/// the tensor ops among the layers unless they are converted too.
static bool isCandidate(Operation *op) {
  return isa<linalg::LinalgOp, linalg::SoftmaxOp, tensor::CollapseShapeOp,
             tensor::ConcatOp, tensor::ExpandShapeOp, tensor::ExtractSliceOp,
             tensor::PadOp>(op) &&
         !isa<linalg::FillOp>(op);
}

static Value convert(NNBuilder &b, Operation *op) {
  return TypeSwitch<Operation *, Value>(op)
      .Case([&](linalg::LinalgOp op) { return convertStructured(b, op); })
      .Case([&](linalg::SoftmaxOp op) { return convertSoftmax(b, op); })
      .Case([&](tensor::PadOp op) { return convertPad(b, op); })
      .Case([&](tensor::ExtractSliceOp op) { return convertSlice(b, op); })
      .Case([&](tensor::ConcatOp op) {
        return b.make<ConcatOp>(ValueRange(op.getInputs()), op.getDim());
      })
      .Case<tensor::CollapseShapeOp, tensor::ExpandShapeOp>([&](auto op) {
        return b.reshape(op.getSrc(), op.getResultType().getShape());
      });
}

namespace {
struct ConvertLinalgToNN
    : nn::impl::ConvertLinalgToNNPassBase<ConvertLinalgToNN> {
  using Base::Base;

  void runOnOperation() override {
    convertToNN(getOperation(), explain, isCandidate, convert);
  }
};
} // namespace

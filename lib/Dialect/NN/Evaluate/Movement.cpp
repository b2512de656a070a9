//===- Movement.cpp - Evaluates the ops that only move data ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Dialect/NN/Evaluate/Evaluator.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::evaluator;

static void copy(ArrayRef<int64_t> shape, const ConstantData &from,
                 const Layout &fromLayout, ConstantBuilder &to,
                 const Layout &toLayout) {
  if (shape.empty())
    return to.copy(toLayout.offset, from, fromLayout.offset);
  // The rows of a result are contiguous.
  if (shape.back() != 0)
    walk(shape.drop_back(), toLayout, fromLayout, fromLayout,
         [&](int64_t i, int64_t j, int64_t) {
           to.copyRow(i, from, j, fromLayout.strides.back(), shape.back());
         });
}

static ElementsAttr take(RankedTensorType type, const ConstantData &from,
                         const Layout &layout) {
  ConstantBuilder result(type);
  copy(type.getShape(), from, layout, result, type);
  return result.finish();
}

static ElementsAttr evaluateIota(RankedTensorType type) {
  ConstantBuilder result(type);
  for (int64_t i : llvm::seq(type.getNumElements()))
    result.setInteger(i, i);
  return result.finish();
}

static ElementsAttr padWithValue(PadOp op, RankedTensorType type,
                                 const ConstantData &input) {
  std::optional<ConstantData> value = ConstantData::get(DenseElementsAttr::get(
      type.clone(ArrayRef<int64_t>()), Attribute(op.getValueAttr())));
  ConstantBuilder result(type);
  for (int64_t i : llvm::seq(type.getNumElements()))
    result.copy(i, *value, 0);
  Layout interior(type);
  for (auto [low, stride] : llvm::zip(op.getLow(), interior.strides))
    interior.offset += low * stride;
  copy(input.getType().getShape(), input, input, result, interior);
  return result.finish();
}

/// Returns the index within a dimension of `size` that `index` stands for.
static int64_t foldIndex(PadMode mode, int64_t index, int64_t size) {
  if (mode == PadMode::Edge || size == 1)
    return std::clamp<int64_t>(index, 0, size - 1);
  if (mode == PadMode::Wrap)
    return llvm::mod(index, size);
  int64_t period = 2 * (size - 1);
  int64_t phase = llvm::mod(index, period);
  return std::min(phase, period - phase);
}

static ElementsAttr padWithElements(PadOp op, RankedTensorType type,
                                    const ConstantData &input) {
  ConstantBuilder result(type);
  SmallVector<int64_t> strides = Layout(input).strides;
  for (int64_t i : llvm::seq(type.getNumElements())) {
    int64_t rest = i, source = 0;
    for (int64_t dim : llvm::reverse(llvm::seq(type.getRank()))) {
      int64_t index = rest % type.getDimSize(dim) - op.getLow()[dim];
      rest /= type.getDimSize(dim);
      source += strides[dim] *
                foldIndex(op.getMode(), index, input.getType().getDimSize(dim));
    }
    result.copy(i, input, source);
  }
  return result.finish();
}

static ElementsAttr evaluateConcat(ConcatOp op, RankedTensorType type,
                                   ArrayRef<ConstantData> inputs) {
  ConstantBuilder result(type);
  Layout part(type);
  for (const ConstantData &input : inputs) {
    ArrayRef<int64_t> shape = input.getType().getShape();
    copy(shape, input, input, result, part);
    part.offset += shape[op.getAxis()] * part.strides[op.getAxis()];
  }
  return result.finish();
}

ElementsAttr evaluator::evaluateMovement(const Request &request) {
  RankedTensorType type = request.type;
  if (isa<IotaOp>(request.op))
    return evaluateIota(type);
  const ConstantData &input = request.operands.front();
  Layout layout(input);
  return TypeSwitch<Operation *, ElementsAttr>(request.op)
      .Case([&](BroadcastOp) {
        return take(type, input, Layout(input, type.getRank()));
      })
      .Case([&](TransposeOp op) {
        applyPermutationToVector(layout.strides, op.getPermutation());
        return take(type, input, layout);
      })
      .Case([&](SliceOp op) {
        // A start or step that is never used may lie far outside the input.
        for (auto [stride, start, size, step] :
             llvm::zip(layout.strides, op.getStarts(), op.getSizes(),
                       op.getSteps())) {
          layout.offset += size == 0 ? 0 : stride * start;
          stride *= size == 0 || size == 1 ? 0 : step;
        }
        return take(type, input, layout);
      })
      .Case([&](SplitOp op) {
        for (int64_t size : op.getSizes().take_front(request.resultNumber))
          layout.offset += size * layout.strides[op.getAxis()];
        return take(type, input, layout);
      })
      .Case([&](PadOp op) {
        return op.getMode() == PadMode::Constant
                   ? padWithValue(op, type, input)
                   : padWithElements(op, type, input);
      })
      .Case([&](ConcatOp op) {
        return evaluateConcat(op, type, request.operands);
      })
      .Default(ElementsAttr());
}

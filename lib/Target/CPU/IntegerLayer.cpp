//===- IntegerLayer.cpp - Layers that can run on bytes --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Target/CPU/IntegerLayer.h"

#include "Dialect/NN/ConstantData.h"
#include "Dialect/NN/Inference.h"
#include "Dialect/NN/Window.h"

#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::nn;

std::optional<IntegerLayer> IntegerLayer::match(Operation *op) {
  if (!isa<ConvOp, FusedConvOp, FusedMatmulOp, MatmulOp>(op))
    return std::nullopt;
  Value input = op->getOperand(0);
  if (auto pad = input.getDefiningOp<PadOp>();
      pad && isa<ConvOp, FusedConvOp>(op) && !pad.getSizeOperands().empty())
    input = pad.getInput();
  IntegerLayer layer{op, input.getDefiningOp<DequantizeOp>(),
                     op->getOperand(1).getDefiningOp<DequantizeOp>()};
  return layer.input || layer.weights ? std::optional(layer) : std::nullopt;
}

bool IntegerLayer::isOne(Operation *op) {
  std::optional<IntegerLayer> layer = match(op);
  return layer && !layer->check();
}

int64_t IntegerLayer::getWeightAxis() const {
  return TypeSwitch<Operation *, int64_t>(op)
      .Case<FusedMatmulOp, MatmulOp>(
          [](auto matmul) { return matmul.getTransposeRhs() ? 0 : 1; })
      .Default([](auto) { return 0; });
}

CastOp IntegerLayer::getExactSums() const {
  auto isUnscaled = [](DequantizeOp operand) {
    std::optional<ConstantData> scale =
        operand ? ConstantData::match(operand.getScale()) : std::nullopt;
    return scale && scale->size() == 1 && scale->getFloat(0) == 1;
  };
  auto findCast = [](Operation *from, unsigned width) {
    auto cast = from && from->hasOneUse()
                    ? dyn_cast<CastOp>(*from->user_begin())
                    : CastOp();
    return cast && cast.getTo().isSignlessInteger(width) &&
                   cast->getBlock() == from->getBlock()
               ? cast
               : CastOp();
  };
  if (!isa<ConvOp, MatmulOp>(op) ||
      !getElementTypeOrSelf(op->getResult(0)).isF64() || !isUnscaled(input) ||
      !isUnscaled(weights))
    return {};
  return findCast(findCast(op, 64), 32);
}

static Obstacle checkLayerShape(Operation *op) {
  return TypeSwitch<Operation *, Obstacle>(op)
      .Case<ConvOp, FusedConvOp>([](auto conv) -> Obstacle {
        // The kernels write the padding out.
        constexpr int64_t kMaxPad = 256;
        Window window = Window::getForConv(conv);
        if (window.getRank() > 2)
          return "it has three spatial dimensions";
        if (*llvm::max_element(window.pads) > kMaxPad)
          return "its padding is very wide";
        return std::nullopt;
      })
      .Case<FusedMatmulOp, MatmulOp>([](auto matmul) -> Obstacle {
        if (matmul.getRhs().getType().getRank() > 2)
          return "its weights are a batch of matrices";
        if (matmul.getTransposeLhs())
          return "its input is transposed";
        return std::nullopt;
      });
}

Obstacle IntegerLayer::check() const {
  auto [layer, data, filter] = *this;
  if (!data || !filter)
    return data ? "its weights are not quantised"
                : "its input is not quantised";
  if (!llvm::all_of(filter->getOperands(), [](Value operand) {
        return ConstantData::match(operand).has_value();
      }))
    return "its weights are not constant bytes";
  RankedTensorType type = filter.getInput().getType();
  if (!type.getElementType().isInteger(8) ||
      !getElementTypeOrSelf(data.getInput()).isInteger(8))
    return "its integers are wider than a byte";
  if (Obstacle obstacle = checkLayerShape(layer))
    return obstacle;
  if (data.getAxis())
    return "the scale of its input varies";
  if (filter.getBlock() ||
      (filter.getAxis() && filter.getAxisAttr().getInt() != getWeightAxis()))
    return "the scale of its weights varies within a channel of the result";
  if (type.getNumElements() == 0 || !filter.getType().hasStaticShape() ||
      llvm::is_contained(data.getType().getShape(), 0))
    return "a tensor is empty, or the weights have an open size";
  if (getExactSums())
    return std::nullopt;
  if (!data.getType().getElementType().isF32())
    return "it is not in f32";
  constexpr int64_t kMaxTerms = INT32_MAX / (UINT8_MAX * UINT8_MAX);
  if (type.getNumElements() / type.getDimSize(getWeightAxis()) > kMaxTerms)
    return "its sums could pass 32 bits";
  return std::nullopt;
}

//===- QuantizedTail.cpp - What follows a layer's sums --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/NNToDNNL/QuantizedTail.h"

using namespace mlir;
using namespace mlir::nn;

/// Returns the only user of `op`, if it is beside it and keeps its shape.
static Operation *findSoleUser(Operation *op) {
  Operation *user = op && op->hasOneUse() ? *op->user_begin() : nullptr;
  return isa_and_present<AddOp, ClipOp, DequantizeOp, QuantizeOp, ReluOp>(
             user) &&
                 user->getBlock() == op->getBlock() &&
                 getTensorType(user->getResult(0)).getShape() ==
                     getTensorType(op->getResult(0)).getShape()
             ? user
             : nullptr;
}

template <typename Op>
static std::optional<UniformScale> matchUnsignedBytes(Operation *op) {
  std::optional<UniformScale> scale = UniformScale::match(op);
  return scale && isa<Op>(op) && scale->element.isUnsignedInteger(8)
             ? scale
             : std::nullopt;
}

/// Returns the dequantisation that gives `operand`, if it can be an addend.
static DequantizeOp matchAddend(Value operand, Operation *sum) {
  auto op = operand.getDefiningOp<DequantizeOp>();
  return matchUnsignedBytes<DequantizeOp>(op) &&
                 operand.getType() == sum->getResult(0).getType()
             ? op
             : DequantizeOp();
}

/// Takes in a clip that comes before those so far. Quantising keeps the order
/// of values, so it can be done on the bytes.
bool QuantizedTail::clipFirst(ScalarFnAttr function) {
  double low = 0, high = HUGE_VAL;
  if (function.getKind() == ScalarKind::Clip)
    std::tie(low, high) =
        std::pair(function.getParameter(0), function.getParameter(1));
  else if (function.getKind() != ScalarKind::Relu)
    return false;
  if (!(low <= high))
    return false;
  std::tie(min, max) = std::pair(std::clamp(dst.quantize(low), min, max),
                                 std::clamp(dst.quantize(high), min, max));
  return true;
}

/// Goes on through `quantize(clip(add(dequantize(this), dequantize(other))))`.
void QuantizedTail::extendOverResidual() {
  Operation *floats = findSoleUser(ops.back());
  auto sum = dyn_cast_if_present<AddOp>(findSoleUser(floats));
  if (!sum || !(matchUnsignedBytes<DequantizeOp>(floats) == dst))
    return;
  QuantizedTail longer = *this;
  longer.product = dst;
  longer.addend = matchAddend(
      sum.getLhs().getDefiningOp() == floats ? sum.getRhs() : sum.getLhs(),
      sum);
  longer.ops.append({floats, sum, findSoleUser(sum)});
  Operation *clip = longer.ops.back();
  if (isa_and_present<ClipOp, ReluOp>(clip))
    longer.ops.push_back(findSoleUser(clip));
  std::optional<UniformScale> last =
      matchUnsignedBytes<QuantizeOp>(longer.ops.back());
  if (!longer.addend || !last)
    return;
  longer.dst = *last;
  if (clip == longer.ops.back() ||
      longer.clipFirst(cast<ElementwiseOpInterface>(clip).getScalarFn()))
    *this = longer;
}

std::optional<QuantizedTail>
QuantizedTail::match(Operation *layer, SmallVectorImpl<PostStep> &steps) {
  Operation *rounding = findSoleUser(layer);
  std::optional<UniformScale> scale = matchUnsignedBytes<QuantizeOp>(rounding);
  if (!scale)
    return std::nullopt;
  QuantizedTail tail{{rounding}, *scale};
  while (!steps.empty() && tail.clipFirst(steps.back().function))
    steps.pop_back();
  if (!steps.empty() && steps.back().function.getKind() == ScalarKind::Add)
    tail.addend = matchAddend(steps.back().operand, layer);
  if (tail.addend)
    steps.pop_back();
  else if (tail.min == 0 && tail.max == UINT8_MAX)
    tail.extendOverResidual();
  return tail;
}

void QuantizedTail::addTo(PrimitiveBuilder &builder, const View &view) const {
  Builder attributes(builder.loc.getContext());
  auto addScale = [&](const std::string &role, const UniformScale &scale) {
    builder.set(role + "_scale", attributes.getF32FloatAttr(scale.scale))
        .setSize(role + "_zero_point", scale.zeroPoint);
  };
  addScale("dst", dst);
  if (product)
    addScale("product", *product);
  if (addend) {
    addScale("addend", *UniformScale::match(addend));
    builder.addInput("addend", addend->getOperand(0), view);
  }
  if (min > 0)
    builder.setSize("dst_min", min);
  if (max < UINT8_MAX)
    builder.setSize("dst_max", max);
}

//===- Quantization.cpp - Quantises and dequantises -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Import/ONNX/Quantization.h"

#include "Import/ONNX/Shorthands.h"
#include "Import/ONNX/Tensors.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nnopt;

namespace {
/// The parameters of a quantisation, as its op takes them.
struct Scaling {
  Scaling(Node &node, Value scale, Value zeroPoint, std::optional<int64_t> axis,
          int64_t block = 0)
      : scale(dropUnitDims(node, scale)),
        zeroPoint(dropUnitDims(node, zeroPoint)) {
    auto varies = [](Value parameter) {
      return parameter && getTensorType(parameter).getRank() > 0;
    };
    if (!axis || (!varies(this->scale) && !varies(this->zeroPoint)))
      return;
    this->axis = node.getBuilder().getI64IntegerAttr(*axis);
    if (block != 0)
      this->block = node.getBuilder().getI64IntegerAttr(block);
  }

  Value scale, zeroPoint;
  IntegerAttr axis = {}, block = {};
};
} // namespace

Value nnopt::dropUnitDims(Node &node, Value parameter) {
  if (!parameter)
    return {};
  ArrayRef<int64_t> shape = getTensorType(parameter).getShape();
  return !shape.empty() && llvm::all_equal(shape) && shape.front() == 1
             ? node.selectDims(parameter, {})
             : parameter;
}

static Value createScaledBy(Node &node, Value value, const Scaling &scaling) {
  return node.create<DequantizeOp>(value, scaling.scale, scaling.zeroPoint,
                                   scaling.axis, scaling.block);
}

static Value createRoundedBy(Node &node, Value value, const Scaling &scaling,
                             Type to, int64_t bits = 0) {
  return node.create<QuantizeOp>(
      value, scaling.scale, scaling.zeroPoint, scaling.axis, scaling.block,
      TypeAttr::get(to),
      bits ? node.getBuilder().getI64IntegerAttr(bits) : IntegerAttr());
}

Value nnopt::createDequantize(Node &node, Value value, Value scale,
                              Value zeroPoint, std::optional<int64_t> axis) {
  return createScaledBy(node, value, Scaling(node, scale, zeroPoint, axis));
}

Value nnopt::createQuantize(Node &node, Value value, Value scale,
                            Value zeroPoint, Type fallback) {
  return createRoundedBy(
      node, value, Scaling(node, scale, zeroPoint, std::nullopt),
      zeroPoint ? getElementTypeOrSelf(zeroPoint) : fallback);
}

/// Reads the zero point, `axis` and `block_size` of either direction.
static FailureOr<Scaling> readScaling(Node &node, Value scale) {
  int64_t axis = node.getInt("axis", 1), block = node.getInt("block_size");
  Scaling whole(node, scale, node.getInput(2), axis, block);
  // The axis of parameters that do not vary need not exist.
  if (!whole.axis)
    return whole;
  FailureOr<int64_t> dim = node.resolveAxis(axis, node.getType(0).getRank());
  if (failed(dim))
    return failure();
  return Scaling(node, whole.scale, whole.zeroPoint, dim, block);
}

/// Returns the type that `attribute` names, or `fallback`.
static FailureOr<Type> readElementType(Node &node, StringRef attribute,
                                       Type fallback) {
  int64_t dataType = node.getInt(attribute);
  if (dataType == 0)
    return fallback;
  return importElementType(dataType, node.getBuilder().getContext(),
                           [&] { return node.emitError(); });
}

int64_t nnopt::findPackedBits(Value value) {
  while (isa_and_present<BroadcastOp, GatherOp, IdentityOp, ReshapeOp, SliceOp,
                         TransposeOp>(value.getDefiningOp()))
    value = value.getDefiningOp()->getOperand(0);
  if (auto unpack = value.getDefiningOp<UnpackOp>())
    return unpack.getBitsAttr().getInt();
  auto quantize = value.getDefiningOp<QuantizeOp>();
  return quantize ? static_cast<int64_t>(quantize.getBits().value_or(0)) : 0;
}

static LogicalResult importQuantizeLinear(Node &node) {
  MLIRContext *context = node.getBuilder().getContext();
  Value zeroPoint = node.getInput(2);
  FailureOr<Type> to = zeroPoint ? getElementTypeOrSelf(zeroPoint)
                                 : node.getBuilder().getIntegerType(8, false);
  int64_t bits = zeroPoint ? findPackedBits(zeroPoint) : 0;
  if (std::optional<PackedType> packed =
          PackedType::find(node.getInt("output_dtype"), context))
    std::tie(to, bits) = std::pair(packed->byte, packed->bits);
  else
    to = readElementType(node, "output_dtype", *to);
  // It is only about types of 8-bit floats.
  node.ignore("saturate");

  FailureOr<Type> precision =
      readElementType(node, "precision", node.getType(1).getElementType());
  if (failed(to) || failed(precision))
    return failure();
  Type wide = getWideType(*precision);
  FailureOr<Scaling> scaling =
      readScaling(node, node.convert(node.getInput(1), wide));
  if (failed(scaling))
    return failure();
  return node.setOutputs(createRoundedBy(
      node, node.convert(node.getInput(0), wide), *scaling, *to, bits));
}

static LogicalResult importDequantizeLinear(Node &node) {
  Type own = node.getType(1).getElementType();
  FailureOr<Type> to = readElementType(node, "output_dtype", own);
  if (failed(to))
    return failure();
  Value scale = node.getInput(1);
  FailureOr<Scaling> scaling =
      readScaling(node, *to == own ? scale : widen(node, scale));
  if (failed(scaling))
    return failure();
  return node.setOutputs(
      node.convert(createScaledBy(node, node.getInput(0), *scaling), *to));
}

static LogicalResult importDynamicQuantizeLinear(Node &node) {
  auto op = node.createOp<DynamicQuantizeOp>(Type(), Type(), Type(),
                                             node.getInput(0));
  return op ? node.setOutputs(op->getResults()) : failure();
}

void nnopt::addQuantizationHandlers(HandlerTable &table) {
  constexpr StringRef kIntegers =
      "Integers only. Those of 2 or 4 bits are constants or intermediate "
      "results.";
  table["DequantizeLinear"] = {10, importDequantizeLinear, kIntegers};
  table["DynamicQuantizeLinear"] = {11, importDynamicQuantizeLinear};
  table["QuantizeLinear"] = {10, importQuantizeLinear, kIntegers};
  table["com.microsoft.DequantizeLinear"] = withoutSchema(
      "x x_scale x_zero_point?", importDequantizeLinear, kIntegers);
  table["com.microsoft.QuantizeLinear"] =
      withoutSchema("x y_scale y_zero_point?", importQuantizeLinear, kIntegers);
}

//===- Constants.cpp - Operators with known results -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Import/ONNX/Handlers.h"
#include "Import/ONNX/Tensors.h"

#include <array>
#include <cmath>

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nnopt;

template <typename T>
static ElementsAttr getScalarAttr(Type element, T value) {
  return DenseElementsAttr::get(RankedTensorType::get({}, element), value);
}

template <typename T>
static ElementsAttr getVectorAttr(Type element, ArrayRef<T> values) {
  auto type = RankedTensorType::get(llvm::size(values), element);
  // The data of an empty list may be null, which memcpy does not allow.
  if (values.empty())
    return DenseElementsAttr::getFromRawBuffer(type, {});
  return getElementsAttr(
      type, HeapAsmResourceBlob::allocateAndCopyInferAlign(values));
}

static FailureOr<ElementsAttr> getConstantValue(Node &node) {
  Type f32 = node.getBuilder().getF32Type();
  Type i64 = node.getBuilder().getI64Type();
  if (node.hasAttribute("value"))
    return node.takeTensor("value");
  if (node.hasAttribute("value_float"))
    return getScalarAttr(f32, node.getFloat("value_float"));
  if (node.hasAttribute("value_int"))
    return getScalarAttr(i64, node.getInt("value_int"));
  if (node.hasAttribute("value_floats"))
    return getVectorAttr<float>(f32, node.getFloats("value_floats"));
  if (node.hasAttribute("value_ints"))
    return getVectorAttr<int64_t>(i64, node.getInts("value_ints"));
  if (failed(node.verifyAllRead()))
    return failure();
  return node.emitError() << "has no value";
}

static LogicalResult importConstant(Node &node) {
  FailureOr<ElementsAttr> value = getConstantValue(node);
  return failed(value) ? failure() : node.setConstantOutput(*value);
}

static LogicalResult importConstantOfShape(Node &node) {
  FailureOr<Node::List> shape = node.getList(0, "input");
  if (failed(shape))
    return failure();
  FailureOr<ElementsAttr> value =
      node.hasAttribute("value")
          ? node.takeTensor("value")
          : getScalarAttr(node.getBuilder().getF32Type(), 0.0F);
  if (failed(value))
    return failure();
  if (value->getNumElements() != 1)
    return node.emitError() << "expects 'value' to have one element, but got "
                            << value->getType();
  FailureOr<RankedTensorType> type = getStaticType(
      *shape, value->getElementType(), [&] { return node.emitError(); });
  if (failed(type))
    return failure();
  return node.setConstantOutput(
      cast<DenseElementsAttr>(*value).resizeSplat(*type));
}

static LogicalResult importShape(Node &node) {
  int64_t rank = node.getType(0).getRank();
  auto getBound = [&](StringRef name, int64_t fallback) {
    int64_t bound = node.getInt(name, fallback);
    return std::clamp<int64_t>(bound < 0 ? bound + rank : bound, 0, rank);
  };
  int64_t start = getBound("start", 0);
  int64_t end = std::max(start, getBound("end", rank));
  ArrayRef<int64_t> sizes =
      node.getType(0).getShape().slice(start, end - start);
  if (ShapedType::isDynamicShape(sizes))
    return node.emitNeedsStaticShape();
  return node.setShapeOutput(
      getVectorAttr(node.getBuilder().getI64Type(), sizes));
}

static LogicalResult importSize(Node &node) {
  if (!node.getType(0).hasStaticShape())
    return node.emitNeedsStaticShape();
  return node.setShapeOutput(getScalarAttr(node.getBuilder().getI64Type(),
                                           node.getType(0).getNumElements()));
}

/// The difference of two i64 may overflow, but not that of two u64.
static uint64_t countIntegers(int64_t start, int64_t limit, int64_t delta) {
  if (delta > 0 ? limit <= start : limit >= start)
    return 0;
  return delta > 0
             ? llvm::divideCeil(uint64_t(limit) - start, uint64_t(delta))
             : llvm::divideCeil(uint64_t(start) - limit, -uint64_t(delta));
}

/// A longer range is computed when the model runs, and not stored.
static constexpr int64_t kMaxStoredRange = 1 << 18;

/// Creates `start + i * delta`, in f64 or i64, for each `i` below `size`.
static Value createProgression(Node &node, const ConstantData &start,
                               const ConstantData &delta, int64_t size) {
  bool isFloat = isa<FloatType>(start.getType().getElementType());
  Builder &builder = node.getBuilder();
  Type wide = isFloat ? Type(builder.getF64Type()) : Type(builder.getI64Type());
  auto createWide = [&](const ConstantData &data) {
    return node.createConstant(isFloat
                                   ? getScalarAttr(wide, data.getFloat(0))
                                   : getScalarAttr(wide, data.getInteger(0)));
  };
  Value counts = node.convert(node.create<IotaOp>(size), wide);
  Value steps = node.create<MulOp>(counts, createWide(delta));
  return node.create<AddOp>(steps, createWide(start));
}

static LogicalResult importRange(Node &node) {
  // The elements are computed in f64, which is as good as any stash type.
  node.ignore("stash_type");
  Type element = node.getType(0).getElementType();
  SmallVector<ConstantData, 3> inputs;
  for (auto [index, name] :
       llvm::enumerate(std::array<StringRef, 3>{"start", "limit", "delta"})) {
    FailureOr<ConstantData> data = node.getConstant(index, name);
    if (failed(data))
      return failure();
    if (data->size() != 1 || data->getType().getElementType() != element)
      return node.emitError() << "expects '" << name << "' to be a scalar "
                              << element << ", but got " << data->getType();
    inputs.push_back(*data);
  }
  const ConstantData &start = inputs[0], &limit = inputs[1], &delta = inputs[2];
  bool isFloat = isa<FloatType>(element);
  if (isFloat ? delta.getFloat(0) == 0 : delta.getInteger(0) == 0)
    return node.emitError() << "has a delta of 0";

  double count = 0;
  if (isFloat) {
    double span = limit.getFloat(0) - start.getFloat(0);
    // ONNX's shape inference rounds here, which may add an element.
    if (element.isF32())
      span = static_cast<float>(span);
    count = std::max(std::ceil(span / delta.getFloat(0)), 0.0);
  } else {
    count = static_cast<double>(countIntegers(
        start.getInteger(0), limit.getInteger(0), delta.getInteger(0)));
  }
  if (std::isnan(count) || count > kMaxElements)
    return node.emitError()
           << "has " << count << " elements, which passes the limit of 2^40";

  auto size = static_cast<int64_t>(count);
  if (size > kMaxStoredRange)
    return node.setOutputs(
        node.convert(createProgression(node, start, delta, size), element));
  ConstantBuilder result(RankedTensorType::get(size, element));
  for (int64_t i = 0; i < size; ++i) {
    if (isFloat)
      result.setFloat(i, start.getFloat(0) + double(i) * delta.getFloat(0));
    else
      result.setInteger(
          i, static_cast<int64_t>(start.getInteger(0) +
                                  uint64_t(i) * delta.getInteger(0)));
  }
  return node.setConstantOutput(result.finish());
}

void nnopt::addConstantHandlers(HandlerTable &table) {
  table["Constant"] = {1, importConstant, "No sparse tensors or strings."};
  table["ConstantOfShape"] = {9, importConstantOfShape, "Constant shape."};
  table["Range"] = {11, importRange, "Constant inputs."};
  table["Shape"] = {1, importShape, "Static shape."};
  table["Size"] = {1, importSize, "Static shape."};
}

//===- Constants.cpp - Operators with known results -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Import/ONNX/Handlers.h"
#include "Import/ONNX/Tensors.h"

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
  return node.setConstantOutput(
      getVectorAttr(node.getBuilder().getI64Type(), sizes));
}

static LogicalResult importSize(Node &node) {
  if (!node.getType(0).hasStaticShape())
    return node.emitNeedsStaticShape();
  return node.setConstantOutput(getScalarAttr(
      node.getBuilder().getI64Type(), node.getType(0).getNumElements()));
}

void nnopt::addConstantHandlers(HandlerTable &table) {
  table["Constant"] = {1, importConstant};
  table["ConstantOfShape"] = {9, importConstantOfShape};
  table["Shape"] = {1, importShape};
  table["Size"] = {1, importSize};
}

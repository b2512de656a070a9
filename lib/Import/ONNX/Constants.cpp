//===- Constants.cpp - Operators with known results -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Import/ONNX/Formula.h"
#include "Import/ONNX/Handlers.h"
#include "Import/ONNX/Remedies.h"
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
  if (node.hasAttribute("value_string") || node.hasAttribute("value_strings"))
    return node.emitError() << "holds strings" << adviseOnStrings();
  if (failed(node.verifyAllRead()))
    return failure();
  return node.emitError() << "has no value";
}

static LogicalResult importConstant(Node &node) {
  if (node.hasAttribute("value"))
    if (FailureOr<Value> packed = node.takePacked("value");
        failed(packed) || *packed)
      return failed(packed) ? failure() : node.setOutputs(*packed);
  FailureOr<ElementsAttr> value = getConstantValue(node);
  return failed(value) ? failure() : node.setConstantOutput(*value);
}

static LogicalResult importConstantOfShape(Node &node) {
  FailureOr<SizeVector> shape = node.getSizes(0, "input");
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
  auto fill = cast<DenseElementsAttr>(*value);
  if (!llvm::all_of(*shape, std::mem_fn(&Size::isStatic))) {
    if (failed(requireNotNegative(node, *shape, "has a negative size")))
      return failure();
    Value scalar =
        node.createConstant(fill.reshape(fill.getType().clone(Node::List())));
    return node.setOutputs(node.broadcastTo(scalar, *shape));
  }
  FailureOr<RankedTensorType> type =
      getStaticType(getStaticShape(*shape), fill.getElementType(),
                    [&] { return node.emitError(); });
  if (failed(type))
    return failure();
  return node.setConstantOutput(fill.resizeSplat(*type));
}

static LogicalResult importShape(Node &node) {
  int64_t rank = node.getType(0).getRank();
  auto getBound = [&](StringRef name, int64_t fallback) {
    int64_t bound = node.getInt(name, fallback);
    return std::clamp<int64_t>(bound < 0 ? bound + rank : bound, 0, rank);
  };
  int64_t start = getBound("start", 0);
  int64_t end = std::max(start, getBound("end", rank));
  return node.setShapeOutput(
      ArrayRef<Size>(node.getInputShape(0)).slice(start, end - start),
      end - start);
}

static LogicalResult importSize(Node &node) {
  return node.setShapeOutput(Size::product(node.getInputShape(0)), {});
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
static Value createProgression(Node &node, Value start, Value delta,
                               const Size &size) {
  Type element = node.getType(0).getElementType();
  Builder &builder = node.getBuilder();
  Type wide = element.isInteger() ? Type(builder.getI64Type())
                                  : Type(builder.getF64Type());
  Formula values = Formula(node, createIota(node, size)).to(wide);
  if (getExactScalar(node, delta, builder.getF64Type()) != 1)
    values = values * Formula(node, delta).to(wide);
  if (getExactScalar(node, start, builder.getF64Type()) != 0)
    values = values + Formula(node, start).to(wide);
  return values.to(element).getValue();
}

/// Counts the elements of a range whose inputs are not all constant.
static FailureOr<Size> countAtRunTime(Node &node, const Formula &start,
                                      const Formula &limit,
                                      const Formula &delta) {
  Type element = node.getType(0).getElementType();
  if (!element.isInteger()) {
    Formula span =
        element.isF32() ? limit - start : limit.toF64() - start.toF64();
    FailureOr<Size> count =
        (span.toF64() / delta.toF64()).apply<CeilOp>().toSize();
    FailureOr<Size> isValid = delta.is(Predicate::Ne, 0).toSize();
    if (failed(count) || failed(isValid) ||
        failed(node.require(Demand::equal(*isValid, 1), "has a delta of 0")))
      return failure();
    return Size::max(*count, 0);
  }

  // The sum of three such numbers cannot overflow.
  constexpr int64_t kMaxBound = int64_t(1) << 60;
  SizeVector sizes;
  for (const Formula &input : {start, limit, delta}) {
    FailureOr<Size> size = input.toSize();
    if (failed(size))
      return failure();
    if (size->isStatic() || size->dependsOnData())
      for (const Demand &demand : {Demand::atMost(-kMaxBound, *size),
                                   Demand::atMost(*size, kMaxBound)})
        (void)node.require(demand, "has an input beyond the limit of 2^60");
    sizes.push_back(*size);
  }
  Size span = sizes[1] - sizes[0], stride = Size::max(sizes[2], 0 - sizes[2]);
  if (failed(node.require(Demand::atMost(1, stride), "has a delta of 0")))
    return failure();
  return Size::max(Size::ifNegative(sizes[2], 0 - span, span).ceilDiv(stride),
                   0);
}

static LogicalResult importOpenRange(Node &node) {
  Formula start(node, getScalarInput(node, 0, "start"));
  Formula limit(node, getScalarInput(node, 1, "limit"));
  Formula delta(node, getScalarInput(node, 2, "delta"));
  FailureOr<Size> count = countAtRunTime(node, start, limit, delta);
  if (failed(count) ||
      (count->dependsOnData() &&
       failed(node.require(Demand::atMost(*count, kMaxElements),
                           "passes the limit of 2^40 elements"))))
    return failure();
  return node.setOutputs(
      createProgression(node, start.getValue(), delta.getValue(), *count));
}

static LogicalResult importRange(Node &node) {
  // The elements are computed in f64, which is as good as any stash type.
  node.ignore("stash_type");
  Type element = node.getType(0).getElementType();
  SmallVector<ConstantData, 3> inputs;
  for (auto [index, name] :
       llvm::enumerate(std::array<StringRef, 3>{"start", "limit", "delta"})) {
    RankedTensorType type = node.getType(index);
    if ((type.hasStaticShape() && type.getNumElements() != 1) ||
        type.getElementType() != element)
      return node.emitError() << "expects '" << name << "' to be a scalar "
                              << element << ", but got " << type;
    if (std::optional<ConstantData> data =
            node.computeKnown(node.getInput(index)))
      inputs.push_back(*data);
  }
  if (inputs.size() < 3)
    return importOpenRange(node);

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
        createProgression(node, getScalarInput(node, 0, "start"),
                          getScalarInput(node, 2, "delta"), size));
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
  table["ConstantOfShape"] = {9, importConstantOfShape};
  table["Range"] = {11, importRange};
  table["Shape"] = {1, importShape};
  table["Size"] = {1, importSize};
}

//===- Node.cpp - What an operator's handler works with -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Import/ONNX/Node.h"

#include "Import/ONNX/Tensors.h"

#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/APSInt.h"

#include <onnx/onnx_pb.h>

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nnopt;

/// The most integers that an input may list. A splat could claim far more.
static constexpr int64_t kMaxListSize = 1 << 16;

Node::Node(onnx::NodeProto &proto, int64_t position, Location loc,
           SmallVector<Value> inputs, GraphState &graph)
    : proto(proto), position(position), loc(loc), inputs(std::move(inputs)),
      outputs(proto.output_size()), graph(graph),
      wasRead(proto.attribute_size()) {
  // A hint, from before opset 6, about which buffers may be overwritten.
  ignore("consumed_inputs");
}

InFlightDiagnostic Node::emitError() {
  hasFailed = true;
  return mlir::emitError(loc) << proto.op_type() << " ";
}

InFlightDiagnostic Node::emitNeedsStaticShape() {
  return emitError() << "needs the size of a symbolic dimension; pass "
                        "--input-shape";
}

//===----------------------------------------------------------------------===//
// Inputs
//===----------------------------------------------------------------------===//

LogicalResult Node::verifyStaticInputs() {
  for (Value input : inputs)
    if (input && !getTensorType(input).hasStaticShape())
      return emitNeedsStaticShape();
  return success();
}

FailureOr<ConstantData> Node::getConstant(size_t index, StringRef name) {
  if (std::optional<ConstantData> data = computeKnown(inputs[index]))
    return *data;
  return emitError() << "needs its input '" << name << "' to be a constant";
}

FailureOr<TypedAttr> Node::getScalar(size_t index, StringRef name) {
  FailureOr<ConstantData> data = getConstant(index, name);
  if (failed(data))
    return failure();
  if (data->size() != 1)
    return emitError() << "expects '" << name << "' to be a scalar, but got "
                       << data->getType();
  return cast<DenseElementsAttr>(data->getAttribute())
      .getSplatValue<TypedAttr>();
}

FailureOr<Node::List> Node::getIntegers(size_t index, StringRef name) {
  FailureOr<ConstantData> data = getConstant(index, name);
  if (failed(data))
    return failure();
  Type element = data->getType().getElementType();
  if ((!element.isSignlessInteger(32) && !element.isSignlessInteger(64)) ||
      data->size() > kMaxListSize)
    return emitError() << "expects '" << name << "' to be at most "
                       << kMaxListSize << " integers, but got "
                       << data->getType();
  return data->getIntegers();
}

FailureOr<Node::List> Node::getList(size_t index, StringRef name) {
  if (!getInput(index))
    return getInts(name);
  if (getType(index).getRank() > 1)
    return emitError() << "expects '" << name << "' to be a list, but got "
                       << getType(index);
  return getIntegers(index, name);
}

FailureOr<int64_t> Node::resolveAxis(int64_t axis, int64_t rank) {
  if (axis < -rank || axis >= rank)
    return emitError() << "has axis " << axis
                       << ", which is out of range for rank " << rank;
  return axis < 0 ? axis + rank : axis;
}

FailureOr<Node::List> Node::resolveAxes(ArrayRef<int64_t> axes, int64_t rank) {
  List resolved;
  llvm::SmallBitVector seen(rank);
  for (int64_t axis : axes) {
    FailureOr<int64_t> dim = resolveAxis(axis, rank);
    if (failed(dim))
      return failure();
    if (seen.test(*dim))
      return emitError() << "lists axis " << *dim << " twice";
    seen.set(*dim);
    resolved.push_back(*dim);
  }
  return resolved;
}

SmallVector<int64_t> nnopt::getOtherDims(ArrayRef<int64_t> axes, int64_t rank) {
  llvm::SmallBitVector others(rank, true);
  for (int64_t axis : axes)
    others.reset(axis);
  return llvm::to_vector_of<int64_t>(others.set_bits());
}

LogicalResult Node::verifyBroadcastsTo(Value value, StringRef name,
                                       Value target) {
  if (broadcastsTo(getTensorType(value).getShape(),
                   getTensorType(target).getShape()))
    return success();
  return emitError() << "cannot broadcast '" << name << "' from "
                     << value.getType() << " to " << target.getType();
}

//===----------------------------------------------------------------------===//
// Attributes
//===----------------------------------------------------------------------===//

onnx::AttributeProto *Node::read(StringRef name) {
  for (auto [index, attribute] : llvm::enumerate(*proto.mutable_attribute())) {
    // A reference has no value outside a function, so it stays unread.
    if (attribute.name() == name && attribute.ref_attr_name().empty()) {
      wasRead.set(index);
      return &attribute;
    }
  }
  return nullptr;
}

bool Node::hasAttribute(StringRef name) const {
  return llvm::any_of(proto.attribute(), [&](const auto &attribute) {
    return attribute.name() == name && attribute.ref_attr_name().empty();
  });
}

int64_t Node::getInt(StringRef name, int64_t fallback) {
  const onnx::AttributeProto *attribute = read(name);
  return attribute ? attribute->i() : fallback;
}

float Node::getFloat(StringRef name, float fallback) {
  const onnx::AttributeProto *attribute = read(name);
  return attribute ? attribute->f() : fallback;
}

StringRef Node::getString(StringRef name, StringRef fallback) {
  const onnx::AttributeProto *attribute = read(name);
  return attribute ? StringRef(attribute->s()) : fallback;
}

Node::List Node::getInts(StringRef name) {
  const onnx::AttributeProto *attribute = read(name);
  return attribute ? llvm::to_vector(attribute->ints()) : List();
}

SmallVector<float> Node::getFloats(StringRef name) {
  const onnx::AttributeProto *attribute = read(name);
  return attribute ? llvm::to_vector(attribute->floats())
                   : SmallVector<float>();
}

FailureOr<ElementsAttr> Node::takeTensor(StringRef name) {
  return importTensor(*read(name)->mutable_t(), graph.source, loc.getContext(),
                      [&] { return emitError() << "'" << name << "' "; });
}

LogicalResult Node::verifyAllRead() {
  if (wasRead.all())
    return success();
  return emitError() << "has the unsupported attribute '"
                     << proto.attribute(wasRead.find_first_unset()).name()
                     << "'";
}

//===----------------------------------------------------------------------===//
// Ops
//===----------------------------------------------------------------------===//

Value Node::createConstant(ElementsAttr value) {
  return ConstantOp::create(graph.builder, loc, value);
}

Value Node::createScalar(Type element, double value) {
  if (hasFailed)
    return {};
  auto type = RankedTensorType::get({}, element);
  if (isa<FloatType>(element))
    return createFloats(graph.builder, loc, type, value);
  bool isSigned = !element.isUnsignedInteger() && !element.isInteger(1);
  llvm::APSInt integer(element.getIntOrFloatBitWidth(), !isSigned);
  bool isExact = false;
  if (APFloat(value).convertToInteger(integer, APFloat::rmTowardZero,
                                      &isExact) != APFloat::opOK) {
    emitError() << "cannot represent " << value << " as " << element;
    return {};
  }
  return createConstant(DenseElementsAttr::get(type, ArrayRef<APInt>(integer)));
}

Value Node::convert(Value value, Type element) {
  if (!value || getElementTypeOrSelf(value) == element)
    return value;
  auto cast = createOp<CastOp>(Type(), value, element);
  if (!cast)
    return {};
  if (isNarrowFloat(element) || isNarrowFloat(getElementTypeOrSelf(value)))
    cast->setDiscardableAttr(kImplicitAttrName, getBuilder().getUnitAttr());
  return cast;
}

Value Node::reshape(Value value, ArrayRef<int64_t> target) {
  if (!hasFailed && llvm::count(target, ReshapeOp::kRest) > 1)
    emitNeedsStaticShape();
  return create<ReshapeOp>(value, target);
}

Value Node::selectDims(Value value, ArrayRef<int64_t> sources) {
  if (!value)
    return {};
  return reshape(value, getReshapeTarget(getTensorType(value), sources));
}

int64_t nnopt::getMergedDim(RankedTensorType type, int64_t begin, int64_t end) {
  int64_t product = 1;
  SmallVector<int64_t> dynamicDims;
  for (int64_t dim = begin; dim < end; ++dim) {
    if (type.isDynamicDim(dim))
      dynamicDims.push_back(dim);
    else
      product *= type.getDimSize(dim);
  }
  if (dynamicDims.empty() || product == 0)
    return product;
  return dynamicDims.size() == 1 && product == 1
             ? ReshapeOp::flipCopy(dynamicDims.front())
             : ReshapeOp::kRest;
}

Value Node::flattenFrom(Value value, int64_t axis) {
  if (!value)
    return {};
  RankedTensorType type = getTensorType(value);
  List target = getReshapeTarget(type, llvm::to_vector(llvm::seq(axis)));
  target.push_back(getMergedDim(type, axis, type.getRank()));
  return reshape(value, target);
}

Value Node::unflatten(Value value, RankedTensorType original) {
  if (!value)
    return {};
  RankedTensorType type = getTensorType(value);
  int64_t axis = type.getRank() - 1;
  List target = getReshapeTarget(type, llvm::to_vector(llvm::seq(axis)));
  for (int64_t size : original.getShape().drop_front(axis))
    target.push_back(ShapedType::isDynamic(size) ? ReshapeOp::kRest : size);
  return reshape(value, target);
}

//===----------------------------------------------------------------------===//
// Outputs
//===----------------------------------------------------------------------===//

bool Node::hasOutput(size_t index) const {
  return index < outputs.size() && !proto.output(int(index)).empty();
}

bool Node::hasOutputAfter(size_t index) const {
  return llvm::any_of(llvm::drop_begin(proto.output(), index + 1),
                      [](StringRef name) { return !name.empty(); });
}

LogicalResult Node::setOutputs(ValueRange values) {
  if (hasFailed)
    return failure();
  bool readsShapes = llvm::any_of(inputs, [&](Value input) {
    return input && graph.shapeValues.contains(input);
  });
  for (auto [output, value] : llvm::zip(outputs, values))
    output = value && readsShapes ? foldShapeArithmetic(value) : value;
  return success();
}

LogicalResult Node::setConstantOutput(ElementsAttr value) {
  Value constant = createConstant(value);
  constant.setLoc(NameLoc::get(graph.builder.getStringAttr(proto.output(0))));
  return setOutputs(constant);
}

LogicalResult Node::setShapeOutput(ElementsAttr value) {
  if (failed(setConstantOutput(value)))
    return failure();
  graph.shapeValues.insert(outputs.front());
  return success();
}

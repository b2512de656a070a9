//===- Node.cpp - What an operator's handler works with -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Import/ONNX/Node.h"

#include "Import/ONNX/Tensors.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/APSInt.h"
#include "llvm/ADT/SetVector.h"

#include <onnx/onnx_pb.h>

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nnopt;

Node::Node(onnx::NodeProto &proto, int64_t position, Location loc,
           SmallVector<Value> inputs, GraphState &graph)
    : proto(proto), position(position), loc(loc), inputs(std::move(inputs)),
      outputs(proto.output_size()), graph(graph),
      wasRead(proto.attribute_size()) {
  // A hint, from before opset 6, about which buffers may be overwritten.
  ignore("consumed_inputs");
  for (Value &input : this->inputs)
    input = graph.refine(input);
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

/// Returns whether `value` depends on the elements of one of the model's
/// inputs.
static bool readsInputs(Value value) {
  SetVector<Value> sources;
  sources.insert(value);
  for (size_t next = 0; next < sources.size(); ++next) {
    Operation *op = sources[next].getDefiningOp();
    if (!op)
      return true;
    if (!isa<tensor::DimOp>(op))
      sources.insert_range(op->getOperands());
  }
  return false;
}

FailureOr<ConstantData> Node::getConstant(size_t index, StringRef name) {
  if (std::optional<ConstantData> data = computeKnown(inputs[index]))
    return *data;
  if (graph.sizes->getPrologueEnd() || isSymbolic(inputs[index]))
    if (!readsInputs(inputs[index]))
      return emitNeedsStaticShape();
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

/// Returns `attribute`, or null if it is absent or has another type. An
/// operator that has a schema cannot fail this check.
static const onnx::AttributeProto *
expectType(Node &node, const onnx::AttributeProto *attribute,
           onnx::AttributeProto::AttributeType type) {
  if (!attribute || attribute->type() == type)
    return attribute;
  node.emitError()
      << "expects '" << attribute->name() << "' to have the type "
      << StringRef(onnx::AttributeProto::AttributeType_Name(type)).lower();
  return nullptr;
}

bool Node::hasAttribute(StringRef name) const {
  return llvm::any_of(proto.attribute(), [&](const auto &attribute) {
    return attribute.name() == name && attribute.ref_attr_name().empty();
  });
}

int64_t Node::getInt(StringRef name, int64_t fallback) {
  const onnx::AttributeProto *attribute =
      expectType(*this, read(name), onnx::AttributeProto::INT);
  return attribute ? attribute->i() : fallback;
}

float Node::getFloat(StringRef name, float fallback) {
  const onnx::AttributeProto *attribute =
      expectType(*this, read(name), onnx::AttributeProto::FLOAT);
  return attribute ? attribute->f() : fallback;
}

StringRef Node::getString(StringRef name, StringRef fallback) {
  const onnx::AttributeProto *attribute =
      expectType(*this, read(name), onnx::AttributeProto::STRING);
  return attribute ? StringRef(attribute->s()) : fallback;
}

Node::List Node::getInts(StringRef name) {
  const onnx::AttributeProto *attribute =
      expectType(*this, read(name), onnx::AttributeProto::INTS);
  return attribute ? llvm::to_vector(attribute->ints()) : List();
}

SmallVector<float> Node::getFloats(StringRef name) {
  const onnx::AttributeProto *attribute =
      expectType(*this, read(name), onnx::AttributeProto::FLOATS);
  return attribute ? llvm::to_vector(attribute->floats())
                   : SmallVector<float>();
}

SmallVector<StringRef> Node::getStrings(StringRef name) {
  const onnx::AttributeProto *attribute = read(name);
  return attribute ? llvm::to_vector_of<StringRef>(attribute->strings())
                   : SmallVector<StringRef>();
}

FailureOr<ElementsAttr> Node::takeTensor(StringRef name) {
  return importTensor(*read(name)->mutable_t(), graph.source, loc.getContext(),
                      [&] { return emitError() << "'" << name << "' "; });
}

FailureOr<Value> Node::takePacked(StringRef name) {
  onnx::TensorProto &tensor = *read(name)->mutable_t();
  if (!PackedType::find(tensor.data_type(), loc.getContext()))
    return Value();
  return importInitializer(tensor, graph.source, graph.builder, loc,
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

LogicalResult Node::finish(Operation *op) {
  OpBuilder::InsertionGuard guard(graph.builder);
  graph.builder.setInsertionPoint(op);
  broadcastOperands(op);
  for (const Demand &demand : graph.sizes->getDemands(op))
    (void)require(demand);
  if (hasFailed)
    return failure();
  recordSymbolicResults(op);
  Value result = op->getResult(0);
  if (isSymbolic(result) && getElementTypeOrSelf(result).isInteger())
    return failure(hasFailed);
  for (OpOperand &operand : op->getOpOperands())
    operand.set(graph.materialize(operand.get()));
  recordIfSmall(op);
  return success();
}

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

Value Node::reshape(Value value, ArrayRef<Size> shape) {
  if (hasFailed)
    return {};
  SizeVector own = getShape(value), target;
  for (const Size &given : shape) {
    Size size = given.simplify();
    const Size *same = llvm::find(own, size);
    target.push_back(size.isStatic() || same == own.end()
                         ? size
                         : ReshapeOp::flipCopy(same - own.begin()));
  }
  SmallVector<Value> operands;
  List entries = split(target, operands);
  return create<ReshapeOp>(value, operands, entries);
}

Value Node::selectDims(Value value, ArrayRef<int64_t> sources) {
  if (!value)
    return {};
  return create<ReshapeOp>(value,
                           getReshapeTarget(getTensorType(value), sources));
}

Value Node::flattenFrom(Value value, int64_t axis) {
  if (!value)
    return {};
  SizeVector shape = getShape(value);
  Size merged = Size::product(ArrayRef(shape).drop_front(axis));
  shape.truncate(axis);
  shape.push_back(merged);
  return reshape(value, shape);
}

Value Node::importWith(LogicalResult (*import)(Node &),
                       ArrayRef<Value> operands) {
  if (hasFailed)
    return {};
  SmallVector<Value> own = std::exchange(inputs, llvm::to_vector(operands));
  hasFailed |= failed(import(*this));
  inputs = std::move(own);
  return hasFailed || outputs.empty() ? Value() : outputs.front();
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

LogicalResult Node::setShapeOutput(ArrayRef<Size> sizes,
                                   ArrayRef<int64_t> shape) {
  Value value = createSizes(sizes, shape);
  value.setLoc(NameLoc::get(graph.builder.getStringAttr(proto.output(0))));
  if (failed(setOutputs(value)))
    return failure();
  graph.shapeValues.insert(outputs.front());
  return success();
}

//===- Node.h - What an operator's handler works with ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_IMPORT_ONNX_NODE_H
#define NNOPT_LIB_IMPORT_ONNX_NODE_H

#include "Dialect/NN/Builders.h"
#include "Dialect/NN/Inference.h"
#include "Import/ONNX/GraphState.h"

#include "llvm/ADT/SmallBitVector.h"

namespace onnx {
class AttributeProto;
class NodeProto;
} // namespace onnx

namespace mlir::nnopt {

/// One node that has passed its schema's checks: a handler reads its inputs and
/// attributes, creates ops, and sets its outputs.
///
/// After the first error, methods that create a value accept null operands and
/// return null, so a chain of them needs only one check, at its end.
class Node {
public:
  using List = SmallVector<int64_t>;

  /// `position` is the node's number in its graph.
  Node(onnx::NodeProto &proto, int64_t position, Location loc,
       SmallVector<Value> inputs, GraphState &graph);

  int getOpset() const { return graph.opset; }
  int64_t getPosition() const { return position; }
  Builder &getBuilder() { return graph.builder; }
  /// These serve what builds branches and loops.
  GraphState &getGraph() { return graph; }
  Location getLoc() const { return loc; }

  /// Starts a message whose subject is the operator.
  InFlightDiagnostic emitError();
  /// Refuses what fixed shapes would allow. Callers know this kind of refusal
  /// by the words "pass --input-shape".
  InFlightDiagnostic emitNeedsStaticShape();

  //===--------------------------------------------------------------------===//
  // Inputs
  //===--------------------------------------------------------------------===//

  ArrayRef<Value> getInputs() const { return inputs; }
  /// Returns null for an optional input that is absent.
  Value getInput(size_t index) const {
    return index < inputs.size() ? inputs[index] : Value();
  }
  RankedTensorType getType(size_t index) const {
    return nn::getTensorType(inputs[index]);
  }

  /// Returns the elements of `value`, if it is a constant or is computed from
  /// small ones.
  std::optional<nn::ConstantData> getKnown(Value value) const;
  /// As above, but also through large constants. A failure takes time in
  /// proportion to the depth of the graph.
  std::optional<nn::ConstantData> computeKnown(Value value);
  /// Returns a constant in place of `value`, if that can be computed.
  Value fold(Value value);
  /// Returns an input that must be known.
  FailureOr<nn::ConstantData> getConstant(size_t index, StringRef name);
  /// Returns an input that must be known and have one element.
  FailureOr<TypedAttr> getScalar(size_t index, StringRef name);

  /// Checks an axis, and makes one that counts from the back non-negative.
  FailureOr<int64_t> resolveAxis(int64_t axis, int64_t rank);
  /// As above, for axes that must be distinct.
  FailureOr<List> resolveAxes(ArrayRef<int64_t> axes, int64_t rank);
  //===--------------------------------------------------------------------===//
  // Sizes
  //===--------------------------------------------------------------------===//

  nn::SizeVector getShape(Value value) { return graph.sizes->getShape(value); }
  nn::SizeVector getInputShape(size_t index) { return getShape(inputs[index]); }

  /// Asserts `demand`, unless it is known to be met. Fails if it cannot be.
  /// `complaint` says what the node does wrong otherwise.
  LogicalResult require(const nn::Demand &demand, const Twine &complaint = "");
  /// Ends the complaint about a call that fails only because sizes are open.
  static constexpr StringLiteral kFixShapes = "; pass --input-shape";

  /// Returns the elements of a tensor of integers. Those that follow neither
  /// from constants nor from shapes are read at run time, and have no bounds.
  FailureOr<nn::SizeVector> readSizes(Value value, StringRef name);
  /// Returns a list that older opsets give as an attribute and newer ones as an
  /// input. It is empty if absent. An entry that is read at run time must lie
  /// within 2^40 of 0, and an input of open length must have `count` entries.
  FailureOr<nn::SizeVector> getSizes(size_t index, StringRef name,
                                     std::optional<int64_t> count = {});
  /// Returns whether the elements of `value` follow from constants and shapes.
  bool isSymbolic(Value value) const {
    return graph.symbolicValues.contains(value);
  }
  /// Creates an i64 tensor of `shape` that holds `sizes`.
  Value createSizes(ArrayRef<nn::Size> sizes, ArrayRef<int64_t> shape = {});
  /// Returns the entries that an op holds for `sizes`, and appends the operands
  /// that go with them.
  List split(ArrayRef<nn::Size> sizes, SmallVectorImpl<Value> &operands);

  /// Returns the size to which `sizes` broadcast, and requires that they do.
  nn::Size broadcastSizes(ArrayRef<nn::Size> sizes);
  Value broadcastTo(Value value, ArrayRef<nn::Size> shape);
  /// Checks that broadcasting with `value` leaves `shape` as it is, and repeats
  /// the open dimensions of `value` that may be 1.
  Value fitTo(Value value, StringRef name, ArrayRef<nn::Size> shape);

  //===--------------------------------------------------------------------===//
  // Attributes
  //===--------------------------------------------------------------------===//

  bool hasAttribute(StringRef name) const;
  /// Accepts an attribute that has no effect on the result.
  void ignore(StringRef name) { read(name); }
  int64_t getInt(StringRef name, int64_t fallback = 0);
  bool getFlag(StringRef name, bool fallback = false) {
    return getInt(name, fallback) != 0;
  }
  float getFloat(StringRef name, float fallback = 0);
  FloatAttr getFloatAttr(StringRef name, float fallback) {
    return getBuilder().getF32FloatAttr(getFloat(name, fallback));
  }
  StringRef getString(StringRef name, StringRef fallback);
  /// These are empty if absent.
  List getInts(StringRef name);
  SmallVector<float> getFloats(StringRef name);
  SmallVector<StringRef> getStrings(StringRef name);
  /// The attribute must be present, and can be taken only once.
  FailureOr<ElementsAttr> takeTensor(StringRef name);
  /// The same for integers that share bytes. Gives null for any other tensor.
  FailureOr<Value> takePacked(StringRef name);

  /// Fails, naming it, if an attribute was not read.
  LogicalResult verifyAllRead();

  //===--------------------------------------------------------------------===//
  // Ops
  //===--------------------------------------------------------------------===//

  /// Creates an op from the arguments of its builder. The result types among
  /// them are placeholders for the inferred ones. Unlike `Op::create`, this
  /// reports an invalid op and returns null. Operands broadcast as in ONNX,
  /// even where a size is 1 only at run time.
  template <typename Op, typename... Args>
  Op createOp(Args &&...args) {
    if (hasFailed)
      return {};
    Op op = nn::createChecked<Op>(graph.builder, loc, nn::IfInvalid::Report,
                                  std::forward<Args>(args)...);
    hasFailed = !op || failed(finish(op));
    return hasFailed ? Op() : op;
  }
  /// As above, for an op with one result, which needs no placeholder.
  template <typename Op, typename... Args>
  Value create(Args &&...args) {
    Op op = createOp<Op>(Type(), std::forward<Args>(args)...);
    return op ? op->getResult(0) : Value();
  }

  Value createConstant(ElementsAttr value);
  /// Creates a constant of rank 0. An integer type must hold `value` exactly.
  Value createScalar(Type element, double value);
  /// Casts `value`, unless it has the type already. The model did not ask for
  /// this cast, so it need not round to f16 or bf16.
  Value convert(Value value, Type element);
  /// One size of `shape` may be -1, for whatever remains.
  Value reshape(Value value, ArrayRef<nn::Size> shape);
  /// Inserts or drops dimensions of size 1, as for `nn::getReshapeTarget`.
  Value selectDims(Value value, ArrayRef<int64_t> sources);
  /// Merges the dimensions from `axis` on into one.
  Value flattenFrom(Value value, int64_t axis);

  /// Calls another operator's handler, as if the node had the inputs
  /// `operands`. Returns the first output that it sets, or null.
  Value importWith(LogicalResult (*import)(Node &), ArrayRef<Value> operands);

  //===--------------------------------------------------------------------===//
  // Outputs
  //===--------------------------------------------------------------------===//

  /// Has an entry for each output that the node lists, null until it is set.
  ArrayRef<Value> getOutputs() const { return outputs; }
  /// Returns whether the node names the output number `index`.
  bool hasOutput(size_t index) const;
  /// Returns whether the node names an output after number `index`.
  bool hasOutputAfter(size_t index) const;
  /// Sets the first outputs, as far as the node lists them. Fails if anything
  /// before it did.
  LogicalResult setOutputs(ValueRange values);
  /// Sets the only output to a constant that bears its name.
  LogicalResult setConstantOutput(ElementsAttr value);
  /// As above, for sizes. What is computed from them folds too.
  LogicalResult setShapeOutput(ArrayRef<nn::Size> sizes,
                               ArrayRef<int64_t> shape);

private:
  onnx::AttributeProto *read(StringRef name);
  LogicalResult finish(Operation *op);
  void broadcastOperands(Operation *op);
  Value repeatOpenDims(Value value, ArrayRef<nn::Size> shape, size_t skipped);
  nn::Size readElement(Value value, int64_t position);
  std::optional<Numbers> getNumbers(Value value) const;
  void recordSymbolicResults(Operation *op);
  LogicalResult recordKnownResults(Operation *op);
  void recordIfSmall(Operation *op);
  Value foldShapeArithmetic(Value value);

  onnx::NodeProto &proto;
  int64_t position;
  Location loc;
  SmallVector<Value> inputs, outputs;
  GraphState &graph;
  llvm::SmallBitVector wasRead;
  bool hasFailed = false;
};

/// Follows an element back through the ops that only move it, or that widen an
/// integer. Returns a tensor, and a position in it.
std::pair<Value, int64_t> traceElement(Value value, int64_t position);

/// Returns the dimensions below `rank` that are not among `axes`, in order.
SmallVector<int64_t> getOtherDims(ArrayRef<int64_t> axes, int64_t rank);

} // namespace mlir::nnopt

#endif // NNOPT_LIB_IMPORT_ONNX_NODE_H

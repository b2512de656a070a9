//===- LoopNodes.cpp - Imports Loop and Scan ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Import/ONNX/Graph.h"
#include "Import/ONNX/Loops.h"
#include "Import/ONNX/Shorthands.h"
#include "Import/ONNX/Slice.h"

#include <onnx/onnx_pb.h>

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nnopt;

/// Splits the results of a body into what is carried and what is collected.
static LoopState splitResults(ArrayRef<Value> results, size_t numCarried) {
  return {llvm::to_vector(results.take_front(numCarried)),
          llvm::to_vector(results.drop_front(numCarried))};
}

/// A body may declare its counter and its condition as lists of one.
static Value fitToDeclared(Node &node, Value scalar,
                           const onnx::GraphProto &body, int input) {
  bool isList = input < body.input_size() &&
                body.input(input).type().tensor_type().shape().dim_size() == 1;
  return isList ? node.reshape(scalar, {1}) : scalar;
}

GraphImporter::Results GraphImporter::importLoop(const onnx::NodeProto &proto,
                                                 Node &node, Scope &scope) {
  ArrayRef<Value> inputs = node.getInputs();
  LoopState start{
      llvm::to_vector(inputs.drop_front(std::min<size_t>(inputs.size(), 2)))};
  const onnx::GraphProto &graph = getSubgraph(proto, "body");
  size_t numOutputs =
      std::max({start.carried.size() + 1, node.getOutputs().size() + 1,
                size_t(graph.output_size())});
  std::optional<Size> count;
  if (node.getInput(0)) {
    FailureOr<SizeVector> sizes =
        node.readSizes(getScalarInput(node, 0, "M"), "M");
    if (failed(sizes))
      return failure();
    // A plain while loop is exported with the largest count there is.
    if (sizes->front() != INT64_MAX)
      count = sizes->front();
  }
  if (node.getInput(1)) {
    start.condition = getCondition(node, node.getInput(1), "cond");
    if (!start.condition)
      return failure();
  }

  auto buildBody = [&](const Size &index,
                       ArrayRef<Value> carried) -> FailureOr<LoopState> {
    Value number = fitToDeclared(node, node.createSizes(index), graph, 0);
    state.shapeValues.insert(number);
    Value goesOn = node.createScalar(node.getBuilder().getI1Type(), 1);
    SmallVector<Value> arguments = {number,
                                    fitToDeclared(node, goesOn, graph, 1)};
    llvm::append_range(arguments, carried);
    Results results = importSubgraph(proto, "body", arguments, numOutputs,
                                     scope, cast<NameLoc>(node.getLoc()));
    if (failed(results))
      return failure();
    LoopState end =
        splitResults(ArrayRef(*results).drop_front(), carried.size());
    end.condition = getCondition(node, results->front(), "the body's cond");
    if (!end.condition)
      return failure();
    return end;
  };
  bool collects = numOutputs > start.carried.size() + 1;
  Results results = buildUnevenLoop(node, count, start, collects, buildBody);
  if (succeeded(results))
    results->truncate(node.getOutputs().size());
  return results;
}

namespace {
/// How a Scan reads an input, or writes an output.
struct Course {
  int64_t axis = 0;
  bool isReversed = false;
};

using ScanBody = function_ref<FailureOr<SmallVector<Value>>(ArrayRef<Value>)>;
} // namespace

static FailureOr<SmallVector<Course>> readCourses(Node &node, size_t count,
                                                  StringRef axesName,
                                                  StringRef directionsName) {
  SmallVector<Course> courses(count);
  Node::List axes = node.getInts(axesName);
  Node::List directions = node.getInts(directionsName);
  if ((!axes.empty() && axes.size() != count) ||
      (!directions.empty() && directions.size() != count))
    return node.emitError() << "expects " << count << " entries in '"
                            << axesName << "' and '" << directionsName << "'";
  for (auto [course, axis] : llvm::zip(courses, axes))
    course.axis = axis;
  for (auto [course, direction] : llvm::zip(courses, directions))
    course.isReversed = direction != 0;
  return courses;
}

/// Returns the size that `values` share along their axes, which it checks.
static FailureOr<Size> getScanLength(Node &node, ArrayRef<Value> values,
                                     MutableArrayRef<Course> courses) {
  SizeVector lengths;
  for (auto [value, course] : llvm::zip(values, courses)) {
    FailureOr<int64_t> axis =
        node.resolveAxis(course.axis, getTensorType(value).getRank());
    if (failed(axis))
      return failure();
    course.axis = *axis;
    lengths.push_back(node.getShape(value)[*axis]);
    if (failed(node.require(Demand::equal(lengths.back(), lengths.front()),
                            "has inputs of different lengths")))
      return failure();
  }
  return lengths.front();
}

/// Returns zeros in the shape of an entry of `value` along `axis`. A body that
/// never runs has no entry to read, but must still give the results' shapes.
static Value imitateEntry(Node &node, Value value, int64_t axis) {
  RankedTensorType type = getTensorType(value);
  SizeVector low(type.getRank(), 0), high = low;
  high[axis] = 1;
  return takeEntry(
      node,
      createPad(node, value, low, high,
                node.getBuilder().getZeroAttr(type.getElementType())),
      axis, 0);
}

/// The last of `inputs` are scanned along `courses`, for `length` steps.
static FailureOr<SmallVector<Value>> scan(Node &node, ArrayRef<Value> inputs,
                                          ArrayRef<Course> courses,
                                          const Size &length, ScanBody body) {
  GraphState &graph = node.getGraph();
  auto buildBody = [&](const Size &index,
                       ArrayRef<Value> carried) -> FailureOr<LoopState> {
    SmallVector<Value> arguments(carried);
    Size mirrored = *graph.sizes->adopt(length) - 1 - index;
    for (auto [value, course] :
         llvm::zip(inputs.take_back(courses.size()), courses))
      arguments.push_back(
          length == 0 ? imitateEntry(node, graph.refine(value), course.axis)
                      : takeEntry(node, graph.refine(value), course.axis,
                                  course.isReversed ? mirrored : index));
    if (llvm::is_contained(arguments, Value()))
      return failure();
    FailureOr<SmallVector<Value>> results = body(arguments);
    if (failed(results))
      return failure();
    return splitResults(*results, carried.size());
  };
  return buildLoop(node, length,
                   {llvm::to_vector(inputs.drop_back(courses.size()))},
                   buildBody);
}

/// In opset 8 every tensor has a batch first, and each sequence its own length.
static FailureOr<SmallVector<Value>>
scanBatch(Node &node, MutableArrayRef<Course> courses, ScanBody body) {
  SmallVector<Value> inputs(node.getInputs().drop_front());
  size_t numStates = inputs.size() - courses.size();
  if (node.getInput(0))
    inputs.push_back(node.getInput(0));
  SmallVector<Course> rows(inputs.size());
  FailureOr<Size> batch = getScanLength(node, inputs, rows);
  if (failed(batch))
    return failure();

  auto scanRow = [&](ArrayRef<Value> row) -> FailureOr<SmallVector<Value>> {
    ArrayRef<Value> values = row.take_front(numStates + courses.size());
    FailureOr<Size> full =
        getScanLength(node, values.drop_front(numStates), courses);
    if (failed(full))
      return failure();
    FailureOr<SizeVector> length = SizeVector{*full};
    if (node.getInput(0))
      length = node.readSizes(reshapeTo(node, row.back(), {}), "sequence_lens");
    if (failed(length))
      return failure();
    Size spare = *full - length->front();
    if (failed(requireNotNegative(node, {length->front(), spare},
                                  "has a sequence length out of range")))
      return failure();
    FailureOr<SmallVector<Value>> results =
        scan(node, values, courses, length->front(), body);
    if (failed(results))
      return failure();
    for (Value &stack : llvm::drop_begin(*results, numStates)) {
      RankedTensorType type = getTensorType(stack);
      SizeVector low(type.getRank(), 0), high = low;
      high.front() = spare;
      stack = createPad(node, stack, low, high,
                        node.getBuilder().getZeroAttr(type.getElementType()));
    }
    return results;
  };
  return scan(node, inputs, rows, *batch, scanRow);
}

GraphImporter::Results GraphImporter::importScan(const onnx::NodeProto &proto,
                                                 Node &node, Scope &scope) {
  bool hasBatch = node.getOpset() < 9;
  ArrayRef<Value> inputs = node.getInputs().drop_front(hasBatch ? 1 : 0);
  int64_t numScanned = node.getInt("num_scan_inputs");
  int64_t numStates = llvm::size(inputs) - numScanned;
  size_t numOutputs = node.getOutputs().size();
  if (numScanned < 1 || numStates < 0 || size_t(numStates) > numOutputs)
    return node.emitError() << "cannot scan " << numScanned << " of its "
                            << inputs.size() << " inputs";
  FailureOr<SmallVector<Course>> reads =
      readCourses(node, numScanned, "scan_input_axes",
                  hasBatch ? "directions" : "scan_input_directions");
  if (failed(reads))
    return failure();
  FailureOr<SmallVector<Course>> writes =
      readCourses(node, numOutputs - numStates, "scan_output_axes",
                  "scan_output_directions");
  if (failed(writes))
    return failure();
  auto body = [&](ArrayRef<Value> arguments) {
    return importSubgraph(proto, "body", arguments, numOutputs, scope,
                          cast<NameLoc>(node.getLoc()));
  };
  if (hasBatch)
    return scanBatch(node, *reads, body);

  FailureOr<Size> length =
      getScanLength(node, inputs.take_back(numScanned), *reads);
  if (failed(length))
    return failure();
  Results results = scan(node, inputs, *reads, *length, body);
  if (failed(results))
    return failure();
  for (auto [stack, course] :
       llvm::zip(llvm::drop_begin(*results, numStates), *writes)) {
    RankedTensorType type = getTensorType(stack);
    FailureOr<int64_t> axis = node.resolveAxis(course.axis, type.getRank());
    if (failed(axis))
      return failure();
    if (course.isReversed) {
      Slice slice(type);
      slice.take(0, Size::max(*length - 1, 0), *length, -1);
      stack = slice.create(node, stack);
    }
    stack = moveDim(node, stack, 0, *axis);
    if (!stack)
      return failure();
  }
  return results;
}

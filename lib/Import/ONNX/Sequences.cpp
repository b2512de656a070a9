//===- Sequences.cpp - Operators on sequences and optionals ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Import/ONNX/Containers.h"
#include "Import/ONNX/Handlers.h"
#include "Import/ONNX/Loops.h"
#include "Import/ONNX/Shorthands.h"
#include "Import/ONNX/Slice.h"
#include "Import/ONNX/Tensors.h"

#include "mlir/IR/TypeUtilities.h"

#include <onnx/onnx_pb.h>

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nnopt;

/// A longer sequence is packed, so that it does not take an op for each item.
static constexpr int64_t kMaxListLength = 1024;

static FailureOr<Container> readSequence(Node &node) {
  if (isContainer(node.getInput(0)))
    if (Container sequence = Container::read(node, node.getInput(0));
        sequence.isSequence())
      return sequence;
  return node.emitError() << "expects its first input to be a sequence";
}

/// Packs `sequence` so that it could also hold `more`, unless that is null.
static FailureOr<Container> packFor(Node &node, const Container &sequence,
                                    Value more = {}) {
  RankedTensorType item = getItemType(sequence, more ? more.getType() : Type());
  if (!item)
    return node.emitError()
           << "does not support tensors of different ranks in a sequence whose "
              "length or positions are known only at run time";
  Container packed = pack(node, sequence, item);
  if (llvm::is_contained(packed.parts, Value()))
    return failure();
  return packed;
}

/// Returns input `index` as a position from 0 to `last`, which is the default.
static FailureOr<Size> readPosition(Node &node, size_t index,
                                    const Size &length, const Size &last) {
  Size position = last;
  if (node.getInput(index)) {
    FailureOr<SizeVector> given =
        node.readSizes(getScalarInput(node, index, "position"), "position");
    if (failed(given))
      return failure();
    position = given->front();
    position = Size::ifNegative(position, position + length, position);
  }
  if (failed(requireNotNegative(node, {position, last - position},
                                "has a position outside the sequence")))
    return failure();
  return position.simplify();
}

static bool isKnownItem(const Container &sequence, const Size &position) {
  return sequence.kind == Container::Kind::List && position.isStatic();
}

static LogicalResult importSequenceEmpty(Node &node) {
  FailureOr<Type> element = importElementType(
      node.getInt("dtype", onnx::TensorProto::FLOAT),
      node.getLoc().getContext(), [&] { return node.emitError(); });
  if (failed(element))
    return failure();
  return node.setOutputs(
      Container{Container::Kind::List, *element}.create(node));
}

static LogicalResult verifyItems(Node &node, Type sequence, ValueRange items) {
  for (Value item : items)
    if (getElementTypeOrSelf(item) != getElementTypeOrSelf(sequence))
      return node.emitError()
             << "cannot put " << item.getType() << " in a sequence of "
             << getElementTypeOrSelf(sequence);
  return success();
}

static LogicalResult importSequenceConstruct(Node &node) {
  Container list{Container::Kind::List, node.getType(0).getElementType(),
                 llvm::to_vector(node.getInputs())};
  if (failed(verifyItems(node, list.type, list.parts)))
    return failure();
  return node.setOutputs(list.create(node));
}

static LogicalResult importSequenceLength(Node &node) {
  FailureOr<Container> sequence = readSequence(node);
  if (failed(sequence))
    return failure();
  return node.setShapeOutput(getLength(node, *sequence), {});
}

static LogicalResult importSequenceAt(Node &node) {
  FailureOr<Container> sequence = readSequence(node);
  if (failed(sequence))
    return failure();
  Size length = getLength(node, *sequence);
  if (length == 0)
    return node.emitError() << "reads from an empty sequence";
  FailureOr<Size> position = readPosition(node, 1, length, length - 1);
  if (failed(position))
    return failure();
  if (isKnownItem(*sequence, *position))
    return node.setOutputs(sequence->parts[position->getStatic()]);
  sequence = packFor(node, *sequence);
  if (failed(sequence))
    return failure();
  return node.setOutputs(getPackedItem(node, *sequence, *position));
}

template <bool Inserts>
static LogicalResult importSequenceChange(Node &node) {
  FailureOr<Container> sequence = readSequence(node);
  Value item = Inserts ? node.getInput(1) : Value();
  if (failed(sequence) ||
      (Inserts && failed(verifyItems(node, sequence->type, item))))
    return failure();
  Size length = getLength(node, *sequence);
  if (!Inserts && length == 0)
    return node.emitError() << "erases from an empty sequence";
  FailureOr<Size> position = Inserts
                                 ? readPosition(node, 2, length, length)
                                 : readPosition(node, 1, length, length - 1);
  if (failed(position))
    return failure();
  if (isKnownItem(*sequence, *position)) {
    Value *place = sequence->parts.begin() + position->getStatic();
    if (Inserts)
      sequence->parts.insert(place, item);
    else
      sequence->parts.erase(place);
    return node.setOutputs(sequence->create(node));
  }
  sequence = packFor(node, *sequence, item);
  if (failed(sequence))
    return failure();
  return node.setOutputs(splice(node, *sequence, *position, item).create(node));
}

namespace {
/// How SplitToSequence cuts its input. The parts' sizes are `list` if that is
/// not null, and otherwise `step`, but for the last.
struct Cutting {
  /// Returns part `index`, which starts at `start`, and moves `start` past it.
  Value cut(Node &node, const Size &index, Size &start) const {
    GraphState &graph = node.getGraph();
    Value input = graph.refine(node.getInput(0));
    Size size = *graph.sizes->adopt(step);
    if (list) {
      FailureOr<SizeVector> entry = node.readSizes(
          takeEntry(node, graph.refine(list), 0, index), "split");
      if (failed(entry))
        return {};
      size = entry->front();
    } else {
      start = index * size;
      if (size != 1)
        size = Size::min(size, node.getShape(input)[axis] - start);
    }
    if (!keepsAxis)
      return takeEntry(node, input, axis, start);
    Slice slice(getTensorType(input));
    slice.take(axis, start, size);
    start += size;
    return slice.create(node, input);
  }

  int64_t axis;
  bool keepsAxis;
  Size step = 1;
  Value list = {};
};
} // namespace

static FailureOr<Value> cutInLoop(Node &node, const Cutting &cutting,
                                  const Size &count) {
  auto buildBody = [&](const Size &index,
                       ArrayRef<Value> carried) -> FailureOr<LoopState> {
    FailureOr<SizeVector> start = node.readSizes(carried[1], "split");
    Value item =
        failed(start) ? Value() : cutting.cut(node, index, start->front());
    if (!item)
      return failure();
    FailureOr<Container> packed =
        packFor(node, Container::read(node, carried[0]), item);
    if (failed(packed))
      return failure();
    return LoopState{
        {splice(node, *packed, getLength(node, *packed), item).create(node),
         node.createSizes(*start)}};
  };
  Container empty{Container::Kind::List, node.getType(0).getElementType()};
  FailureOr<SmallVector<Value>> results =
      buildLoop(node, count, {{empty.create(node), node.createSizes(Size(0))}},
                buildBody);
  if (failed(results))
    return failure();
  return results->front();
}

static LogicalResult importSplitToSequence(Node &node) {
  FailureOr<int64_t> axis =
      node.resolveAxis(node.getInt("axis"), node.getType(0).getRank());
  if (failed(axis))
    return failure();
  Value split = node.getInput(1);
  // ONNX ignores `keepdims` if there is any `split`. But PyTorch writes
  // `unbind` with a scalar 1, for which ONNX Runtime does drop the axis.
  bool isList = split && node.getType(1).getRank() == 1;
  Cutting cutting{*axis, node.getFlag("keepdims", true) || isList};
  Size full = node.getInputShape(0)[*axis], count = full;
  if (split && node.getType(1).getRank() > 1)
    return node.emitError() << "expects 'split' to be a scalar or a list";
  if (split) {
    FailureOr<SizeVector> size = node.readSizes(
        isList ? node.create<ReduceOp>(split, ReduceKind::Sum, Node::List{0})
               : split,
        "split");
    if (failed(size) ||
        failed(isList ? node.require(Demand::equal(size->front(), full),
                                     "has sizes that do not add up to the "
                                     "dimension")
                      : node.require(Demand::atMost(1, size->front()),
                                     "has a 'split' below 1")))
      return failure();
    if (isList)
      cutting.list = split;
    else if (cutting.keepsAxis || size->front().isStatic())
      cutting.step = size->front();
    else if (failed(node.require(Demand::equal(size->front(), 1),
                                 "needs a 'split' of 1 to drop its axis")))
      return failure();
    cutting.keepsAxis |= cutting.step != 1;
    count = isList ? node.getInputShape(1).front() : full.ceilDiv(cutting.step);
  }

  if (!count.isStatic() || count.getStatic() > kMaxListLength) {
    FailureOr<Value> sequence = cutInLoop(node, cutting, count);
    return failed(sequence) ? failure() : node.setOutputs(*sequence);
  }
  Container list{Container::Kind::List, node.getType(0).getElementType()};
  Size start = 0;
  for (int64_t index : llvm::seq(count.getStatic()))
    list.parts.push_back(cutting.cut(node, index, start));
  return node.setOutputs(list.create(node));
}

/// Returns the items of `packed`, joined along their axis `axis`, which comes
/// first in the result. With none, they are stacked.
static Value joinPacked(Node &node, const Container &packed, Value sequence,
                        std::optional<int64_t> axis) {
  auto prepare = [&](Value item) {
    if (!item || axis)
      return moveDim(node, item, axis.value_or(0), 0);
    SizeVector shape = node.getShape(item);
    shape.insert(shape.begin(), 1);
    return node.reshape(item, shape);
  };
  Size length = getLength(node, packed);
  // Items of one shape lie as a stack does already.
  if (auto type = cast<RankedTensorType>(packed.type); type.hasStaticShape()) {
    SizeVector shape = toSizes(type.getShape());
    shape.insert(shape.begin(), length);
    Value stack = node.reshape(packed.parts.front(), shape);
    if (!axis)
      return stack;
    shape.front() *= shape[*axis + 1];
    shape.erase(shape.begin() + *axis + 1);
    return node.reshape(moveDim(node, stack, *axis + 1, 1), shape);
  }
  auto buildBody = [&](const Size &index,
                       ArrayRef<Value> carried) -> FailureOr<LoopState> {
    Container own = pack(node, Container::read(node, sequence),
                         cast<RankedTensorType>(packed.type));
    Value item = prepare(getPackedItem(node, own, index + 1));
    return LoopState{{node.create<ConcatOp>(ValueRange{carried[0], item}, 0)}};
  };
  FailureOr<SmallVector<Value>> results = buildLoop(
      node, length - 1, {{prepare(getPackedItem(node, packed, 0))}}, buildBody);
  return failed(results) ? Value() : results->front();
}

static LogicalResult importConcatFromSequence(Node &node) {
  FailureOr<Container> sequence = readSequence(node);
  if (failed(sequence) ||
      failed(node.require(Demand::atMost(1, getLength(node, *sequence)),
                          "joins an empty sequence")))
    return failure();
  RankedTensorType item = getItemType(*sequence);
  if (!item)
    return node.emitError() << "joins tensors of different ranks";
  bool stacks = node.getFlag("new_axis");
  FailureOr<int64_t> axis =
      node.resolveAxis(node.getInt("axis"), item.getRank() + (stacks ? 1 : 0));
  if (failed(axis))
    return failure();
  if (int64_t dim = *axis; sequence->kind == Container::Kind::Packed) {
    Value joined = joinPacked(node, *sequence, node.getInput(0),
                              stacks ? std::nullopt : std::optional(dim));
    return node.setOutputs(moveDim(node, joined, 0, dim));
  }
  if (stacks) {
    auto dims = llvm::to_vector(llvm::seq(item.getRank()));
    dims.insert(dims.begin() + *axis, -1);
    for (Value &part : sequence->parts)
      part = node.selectDims(part, dims);
  }
  return node.setOutputs(node.create<ConcatOp>(sequence->parts, *axis));
}

static LogicalResult importOptional(Node &node) {
  node.ignore("type");
  Value value = node.getInput(0);
  return node.setOutputs(
      value ? value : Container{Container::Kind::Absent}.create(node));
}

/// Returns whether the input has a value, and that value unless it never has.
static std::pair<Value, Value> readOptional(Node &node) {
  Value value = node.getInput(0);
  if (isContainer(value)) {
    Container optional = Container::read(node, value);
    if (optional.kind == Container::Kind::Maybe)
      return {optional.parts[0], optional.parts[1]};
    if (optional.kind == Container::Kind::Absent)
      value = nullptr;
  }
  return {node.createScalar(node.getBuilder().getI1Type(), value ? 1 : 0),
          value};
}

static LogicalResult importOptionalHasElement(Node &node) {
  return node.setOutputs(readOptional(node).first);
}

static LogicalResult importOptionalGetElement(Node &node) {
  auto [isPresent, value] = readOptional(node);
  FailureOr<Size> flag = readBool(node, isPresent);
  if (failed(flag) ||
      failed(node.require(Demand::equal(*flag, 1), "reads an empty optional")))
    return failure();
  return node.setOutputs(value);
}

void nnopt::addSequenceHandlers(HandlerTable &table) {
  table["ConcatFromSequence"] = {11, importConcatFromSequence};
  table["Optional"] = {15, importOptional};
  table["OptionalGetElement"] = {15, importOptionalGetElement};
  table["OptionalHasElement"] = {15, importOptionalHasElement};
  table["SequenceAt"] = {11, importSequenceAt};
  table["SequenceConstruct"] = {11, importSequenceConstruct};
  table["SequenceEmpty"] = {11, importSequenceEmpty};
  table["SequenceErase"] = {11, importSequenceChange</*Inserts=*/false>};
  table["SequenceInsert"] = {11, importSequenceChange</*Inserts=*/true>};
  table["SequenceLength"] = {11, importSequenceLength};
  table["SplitToSequence"] = {11, importSplitToSequence};
}

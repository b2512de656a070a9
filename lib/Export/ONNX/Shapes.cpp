//===- Shapes.cpp - Constants, and ops that only move data ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Export/ONNX/Writer.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nnopt::exporter;

static void writeConstant(Writer &writer, ConstantOp op) {
  if (std::optional<ConstantData> data = ConstantData::match(op))
    writer.define(op, writer.graph.constant(*data, getNameIn(op.getLoc())));
  else
    writer.refuse(op) << "its data has been left out of the file";
}

template <typename Op>
static void forwardOperand(Writer &writer, Op op) {
  writer.define(op, writer.get(op->getOperand(0)));
}

Tensor *nnopt::exporter::countUpTo(Writer &writer, const Size &size) {
  Graph &graph = writer.graph;
  return graph.add("Range", {graph.integer(0), writer.sizes.getScalar(size),
                             graph.integer(1)});
}

static void writeIota(Writer &writer, IotaOp op) {
  writer.define(op, countUpTo(writer, writer.getShape(op).front()));
}

/// Returns the dimensions of size 1 without which `longer` is `shorter`.
static std::optional<SmallVector<int64_t>>
findUnitDims(ArrayRef<Size> longer, ArrayRef<Size> shorter) {
  SmallVector<int64_t> dims;
  for (auto [dim, size] : llvm::enumerate(longer)) {
    if (!shorter.empty() && size == shorter.front())
      shorter = shorter.drop_front();
    else if (size == 1)
      dims.push_back(int64_t(dim));
    else
      return std::nullopt;
  }
  return shorter.empty() ? std::optional(dims) : std::nullopt;
}

/// Reshapes by one node that reads no size, or else returns null.
static Tensor *reshapeByConstants(Graph &graph, Tensor *input,
                                  ArrayRef<Size> from, ArrayRef<Size> to,
                                  std::optional<size_t> rest) {
  // Of a Flatten along a later axis, some runtimes forget a static row length.
  for (size_t axis = 1; to.size() == 2 && from.size() > 2 && axis < from.size();
       ++axis)
    if ((axis == 1 || !to[1].isStatic()) && graph.has(9) &&
        Size::product(from.take_front(axis)) == to[0] &&
        Size::product(from.drop_front(axis)) == to[1])
      return graph.add("Flatten", input, {{"axis", axis}});
  if (auto dims = findUnitDims(from, to))
    return graph.squeeze(input, *dims);
  if (auto dims = findUnitDims(to, from))
    return graph.unsqueeze(input, *dims);

  SmallVector<int64_t> entries;
  for (auto [dim, size] : llvm::enumerate(to)) {
    if (size.isStatic() && size != 0) {
      entries.push_back(size.getStatic());
      continue;
    }
    if (dim < from.size() && size == from[dim]) {
      entries.push_back(0);
      continue;
    }
    // A runtime cannot work out a -1 if another size is 0.
    auto isPositive = [&, own = &size](const Size &other) {
      return &other == own || other.cannotBe(0);
    };
    if (llvm::is_contained(entries, -1) ||
        (rest != dim && !llvm::all_of(to, isPositive)))
      return nullptr;
    entries.push_back(-1);
  }
  return graph.add("Reshape", {input, graph.list(entries)});
}

Tensor *nnopt::exporter::reshapeTo(Writer &writer, Tensor *input,
                                   ArrayRef<Size> from, ArrayRef<Size> to,
                                   std::optional<size_t> rest) {
  Graph &graph = writer.graph;
  if (Tensor *result = reshapeByConstants(graph, input, from, to, rest))
    return result;
  SizeVector entries(to), copying(to);
  if (rest)
    entries[*rest] = copying[*rest] = -1;
  bool mayHaveZero = false;
  for (auto [dim, size] : llvm::enumerate(copying)) {
    if (!size.isStatic() && dim < from.size() && size == from[dim])
      size = 0;
    else
      mayHaveZero |= !size.cannotBe(0);
  }
  if (mayHaveZero && graph.has(14))
    return graph.add("Reshape", {input, writer.sizes.getList(entries)},
                     {{"allowzero", 1}});
  return graph.add("Reshape", {input, writer.sizes.getList(copying)});
}

/// Writes a slice of one entry, whose dimension `op` drops, as a Gather.
static Tensor *gatherEntry(Writer &writer, ReshapeOp op) {
  auto slice = op.getInput().getDefiningOp<SliceOp>();
  if (!slice || !slice->hasOneUse())
    return nullptr;
  SizeVector whole = writer.getShape(slice.getInput());
  SizeVector part = writer.getShape(slice);
  auto *place = llvm::mismatch(part, whole).first;
  if (place == part.end() || *place != 1 ||
      !llvm::all_of(slice.getSteps(), [](int64_t step) { return step == 1; }))
    return nullptr;
  int64_t axis = place - part.begin();
  part.erase(place);
  whole.erase(whole.begin() + axis);
  if (part != whole || part != writer.getShape(op))
    return nullptr;
  Size index = writer.analysis.get(
      cast<SizedOpInterface>(*slice).getList("starts")[axis]);
  return writer.graph.add(
      "Gather", {writer.get(slice.getInput()), writer.sizes.getScalar(index)},
      {{"axis", axis}});
}

/// If `flat` is a reshaped scan output of a Loop that has `rank`, returns that.
static Tensor *findScanOutput(const Tensor *flat, int64_t rank) {
  if (!flat->producer || flat->producer->type != "Reshape")
    return nullptr;
  Tensor *stack = flat->producer->inputs.front();
  const Node *loop = stack->producer;
  if (!loop || loop->type != "Loop" || loop->isKept)
    return nullptr;
  size_t number = llvm::find(loop->outputs, stack) - loop->outputs.begin();
  RankedTensorType piece =
      loop->subgraphs.front().second->outputs[number + 1].second;
  return number + 2 >= loop->inputs.size() && piece &&
                 piece.getRank() + 1 == rank
             ? stack
             : nullptr;
}

/// Reshapes without `allowzero`, to a shape that may have a 0 anywhere. The
/// first 0 is left to the runtime, and the others are broadcast from 1.
static Tensor *reshapeAroundZeros(Writer &writer, Tensor *input,
                                  ArrayRef<Size> shape) {
  SizeVector entries;
  for (auto [dim, size] : llvm::enumerate(shape))
    entries.push_back(Size::ifZero(
        size, Size::ifZero(Size::product(shape.take_front(dim)), 1, -1), size));
  Tensor *reshaped =
      writer.graph.add("Reshape", {input, writer.sizes.getList(entries)});
  return writer.graph.add("Expand", {reshaped, writer.sizes.getList(shape)});
}

static void writeReshape(Writer &writer, ReshapeOp op) {
  if (Tensor *entry = gatherEntry(writer, op))
    return writer.define(op, entry);
  std::optional<size_t> rest;
  if (const int64_t *entry = llvm::find(op.getShape(), ReshapeOp::kRest);
      entry != op.getShape().end())
    rest = entry - op.getShape().begin();
  SizeVector shape = writer.getShape(op);
  auto byConstants = [&](Value input) {
    return reshapeByConstants(writer.graph, writer.get(input),
                              writer.getShape(input), shape, rest);
  };
  // Of two reshapes, the first may be what spares the second its arithmetic.
  Value input = op.getInput(), source = input;
  // A reduction has taken in the reshape after it.
  if (auto producer = input.getDefiningOp<ReshapeOp>();
      producer && !isa_and_present<ArgReduceOp, ReduceOp>(
                      producer.getInput().getDefiningOp()))
    source = producer.getInput();
  for (Value each : {source, input})
    if (Tensor *result = byConstants(each))
      return writer.define(op, result);
  Tensor *flat = writer.get(source);
  if (flat && !writer.graph.has(14)) {
    // Without `allowzero`, a 0 copies a size, which a scan output has in place.
    // The Reshape stays, since a Loop that never ran does not know its sizes.
    if (Tensor *stack = findScanOutput(flat, int64_t(shape.size())))
      return writer.emit(op, "Reshape", {stack, writer.sizes.getList(shape)});
    // A Loop carries a list of the pieces whose sizes only its body knows.
    if (flat->producer && flat->producer->type == "Loop" &&
        writer.getShape(source).size() == 1)
      return writer.define(op, reshapeAroundZeros(writer, flat, shape));
  }
  writer.define(op, reshapeTo(writer, writer.get(source),
                              writer.getShape(source), shape, rest));
}

static void writeTranspose(Writer &writer, TransposeOp op) {
  writer.define(op, writer.graph.transpose(writer.get(op.getInput()),
                                           op.getPermutation()));
}

static void writeBroadcast(Writer &writer, BroadcastOp op) {
  SizeVector from = writer.getShape(op.getInput()), to = writer.getShape(op);
  Tensor *input = writer.get(op.getInput());
  if (from == to)
    return writer.define(op, input);
  if (input->data && input->data->size() == 1 && writer.graph.has(9)) {
    Attribute value = cast<DenseElementsAttr>(input->data->getAttribute())
                          .reshape(input->type.clone({1}));
    return writer.emit(op, "ConstantOfShape", writer.sizes.getList(to),
                       {{"value", value}});
  }
  // Expand broadcasts both ways, so it need not be told the input's own sizes.
  for (auto [own, size] : llvm::zip(llvm::reverse(from), llvm::reverse(to))) {
    const SizeAtom *atom = size.getAtom();
    if (size == own) {
      size = 1;
    } else if (atom && atom->kind == SizeAtom::Kind::Broadcast) {
      size = 1;
      for (const Size &part : atom->operands)
        if (part != own)
          size = Size::broadcast(size, part);
    }
  }
  writer.emit(op, "Expand", {input, writer.sizes.getList(to)});
}

static SizeVector getListOf(Writer &writer, Operation *op, StringRef name) {
  return writer.analysis.get(cast<SizedOpInterface>(op).getList(name));
}

static void writePad(Writer &writer, PadOp op) {
  Graph &graph = writer.graph;
  SizeVector pads = getListOf(writer, op, "low");
  pads.append(getListOf(writer, op, "high"));
  Settings settings = {{"mode", stringifyPadMode(op.getMode())}};
  TypedAttr value = op.getValueAttr();
  SmallVector<Tensor *> inputs = {writer.get(op.getInput())};
  if (op.getMode() == PadMode::Wrap && !graph.has(19)) {
    writer.refuse(op) << "it needs opset 19";
  } else if (graph.has(11) || !op.getSizeOperands().empty()) {
    inputs.push_back(writer.sizes.getList(pads));
    if (value)
      inputs.push_back(graph.constant(*ConstantData::get(DenseElementsAttr::get(
          RankedTensorType::get({}, value.getType()), value))));
  } else {
    settings.emplace_back("pads", getStaticShape(pads));
    if (auto number = dyn_cast_if_present<FloatAttr>(value))
      settings.emplace_back("value", float(number.getValueAsDouble()));
  }
  writer.emit(op, "Pad", inputs, settings);
}

static void writeSlice(Writer &writer, SliceOp op) {
  // Some runtimes hold a bound in 32 bits, and clamp only these two.
  constexpr int64_t kEnd = INT64_MAX, kStart = INT64_MIN + 1;
  SizeVector starts, ends, axes, steps;
  for (auto [dim, full, size, start, step] : llvm::enumerate(
           writer.getShape(op.getInput()), writer.getShape(op),
           getListOf(writer, op, "starts"), getListOf(writer, op, "steps"))) {
    if (size == full && step == 1)
      continue;
    // A bound at a fixed distance from the end needs no arithmetic.
    auto fromEnd = [&, &full = full](const Size &bound) {
      Size back = bound - full;
      return bound.isStatic() || !back.isStatic() ? bound
             : back.getStatic() < 0               ? back
                                                  : Size(kEnd);
    };
    Size end = start + size * step;
    if (Size(0).isAtMost(step))
      end = fromEnd(end);
    else
      end = Size::ifZero(size, start, Size::ifNegative(end, kStart, end));
    starts.push_back(fromEnd(start));
    ends.push_back(end);
    axes.push_back(int64_t(dim));
    steps.push_back(step);
  }
  Tensor *input = writer.get(op.getInput());
  if (axes.empty())
    return writer.define(op, input);
  bool isDense = llvm::count(steps, 1) == llvm::size(steps);
  if (!writer.graph.has(10) && isDense && op.getSizeOperands().empty())
    return writer.emit(op, "Slice", input,
                       {{"starts", getStaticShape(starts)},
                        {"ends", getStaticShape(ends)},
                        {"axes", getStaticShape(axes)}});
  SizeWriter &sizes = writer.sizes;
  writer.emit(op, "Slice",
              {input, sizes.getList(starts), sizes.getList(ends),
               sizes.getList(axes), sizes.getList(steps)});
}

static void writeConcat(Writer &writer, ConcatOp op) {
  SmallVector<Tensor *> inputs;
  for (Value input : op.getInputs()) {
    auto inner = input.getDefiningOp<ConcatOp>();
    bool joins = inner && inner->hasOneUse() && inner.getAxis() == op.getAxis();
    inputs.append(writer.getAll(joins ? inner.getInputs() : ValueRange(input)));
  }
  writer.emit(op, "Concat", inputs, {{"axis", op.getAxis()}});
}

static void writeSplit(Writer &writer, SplitOp op) {
  Graph &graph = writer.graph;
  SmallVector<Tensor *> inputs = {writer.get(op.getInput())};
  Settings settings = {{"axis", op.getAxis()}};
  if (graph.has(13))
    inputs.push_back(graph.list(op.getSizes()));
  else
    settings.emplace_back("split", op.getSizes());
  for (auto [result, output] :
       llvm::zip(op.getResults(),
                 graph.addNode("Split", inputs, settings, op.getNumResults())))
    writer.define(result, output);
}

void nnopt::exporter::addShapeWriters(OpTable &table) {
  table.add(forwardOperand<IdentityOp>);
  table.add(forwardOperand<tensor::CastOp>);
  table.add(writeBroadcast);
  table.add(writeConcat);
  table.add(writeConstant);
  table.add(writeIota);
  table.add(writePad);
  table.add(writeReshape);
  table.add(writeSlice);
  table.add(writeSplit);
  table.add(writeTranspose);
}

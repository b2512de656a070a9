//===- Writer.cpp - Writes the ops of a block as nodes --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Export/ONNX/Writer.h"

#include "nnopt/Dialect/Kept/KeptOps.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/Transforms/RegionUtils.h"
#include "llvm/Support/SaveAndRestore.h"

#include <numeric>

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nnopt::exporter;

static bool isRandom(kept::NodeOp op) {
  return op.getOpType().starts_with("Random") ||
         llvm::is_contained({"Bernoulli", "Dropout", "Multinomial"},
                            op.getOpType());
}

static Graph &writeKeptGraph(Writer &writer, Block &block,
                             Attribute signature) {
  Graph &graph = writer.graph.model.addGraph(&writer.graph);
  graph.signature = cast<StringAttr>(signature);
  Writer inner(block, graph, &writer);
  for (Value argument : block.getArguments())
    inner.define(argument, graph.addInput({}));
  for (Tensor *output : inner.getAll(block.back().getOperands()))
    graph.addOutput(output, {});
  return graph;
}

static void writeKept(Writer &writer, kept::NodeOp op) {
  SmallVector<Tensor *> inputs;
  ValueRange rest = op.getInputs();
  for (bool isGiven : op.getHasInput())
    inputs.push_back(
        isGiven
            ? writer.getPacked(std::exchange(rest, rest.drop_front()).front())
            : nullptr);
  ArrayRef<bool> hasOutput = op.getHasOutput();
  ArrayRef<Tensor *> outputs;
  SmallVector<std::pair<StringRef, Graph *>, 0> subgraphs;
  for (auto [entry, region] : llvm::zip(op.getSignatures(), op.getGraphs()))
    subgraphs.emplace_back(
        entry.getName(),
        &writeKeptGraph(writer, region.front(), entry.getValue()));
  if (isRandom(op) || !subgraphs.empty() || !op.getDomain().empty() ||
      llvm::is_contained(hasOutput, false)) {
    Node &node = writer.graph.append(op.getOpType(), inputs, op.getSettings(),
                                     hasOutput.size());
    for (auto [output, isGiven] : llvm::zip(node.outputs, hasOutput))
      output = isGiven ? output : nullptr;
    node.subgraphs = std::move(subgraphs);
    outputs = node.outputs;
  } else {
    Settings settings;
    for (NamedAttribute setting : op.getSettings())
      settings.emplace_back(setting.getName(), setting.getValue());
    outputs = writer.graph.addNode(op.getOpType(), inputs, settings,
                                   hasOutput.size());
  }
  rest = op.getResults();
  for (Tensor *output : outputs) {
    if (!output)
      continue;
    output->producer->domain = op.getDomain();
    output->producer->isKept = true;
    writer.define(std::exchange(rest, rest.drop_front()).front(), output);
  }
}

const OpTable &OpTable::get() {
  static const OpTable kTable = [] {
    OpTable table;
    table.add(writeKept);
    for (auto *add :
         {addControlFlowWriters, addElementwiseWriters, addIndexingWriters,
          addLayerWriters, addNormWriters, addProductWriters,
          addQuantizationWriters, addRecurrentWriters, addResizeWriters,
          addScalarWriters, addShapeWriters})
      add(table);
    return table;
  }();
  return kTable;
}

RankedTensorType nnopt::exporter::getExportedType(Value value) {
  Type type = value.getType();
  Type element = getElementTypeOrSelf(type);
  if (!element.isIntOrIndexOrFloat())
    return {};
  if (element.isIndex())
    element = IntegerType::get(type.getContext(), 64);
  auto tensor = dyn_cast<RankedTensorType>(type);
  return tensor ? tensor.clone(element) : RankedTensorType::get({}, element);
}

Writer::Writer(Block &block, Graph &graph, Writer *outer)
    : graph(graph), analysis(block),
      sizes(graph, [this](Value value) { return get(value); }), block(block),
      outer(outer) {}

InFlightDiagnostic Writer::refuse(Operation *op) {
  if (outer)
    return outer->refuse(op);
  if (std::exchange(isRefused, true))
    return emitSilentError(op->getContext());
  return emitError(op->getLoc())
         << "cannot export '" << op->getName() << "' to ONNX: ";
}

/// Returns the broadcast that `value` is, or of which it is a transpose.
static BroadcastOp findBroadcast(Value value) {
  auto transpose = value.getDefiningOp<TransposeOp>();
  return (transpose ? transpose.getInput() : value)
      .getDefiningOp<BroadcastOp>();
}

void Writer::offerSizes(Value value) {
  // A broadcast is mostly left out, and reading its shape would bring it back.
  auto type = dyn_cast<RankedTensorType>(value.getType());
  if (type && !type.hasStaticShape() && !findBroadcast(value))
    sizes.offer(get(value), getShape(value));
}

void Writer::define(Value value, Tensor *tensor) {
  tensors[value] = tensor;
  offerSizes(value);
}

Tensor *Writer::get(Value value) {
  if (!value)
    return nullptr;
  if (value.getParentBlock() != &block)
    return outer->get(value);
  if (Tensor *known = tensors.lookup(value))
    return known;
  if (value.getType().isIndex()) {
    Size size = analysis.get(value);
    if (!size.getAtom() || size.getAtom()->value != value)
      return sizes.getScalar(size);
  }
  writeProducers(value);
  if (Tensor *known = tensors.lookup(value))
    return known;
  if (!hasFailed())
    refuse(value.getDefiningOp())
        << "its result " << cast<OpResult>(value).getResultNumber()
        << " has no counterpart";
  return graph.integer(0);
}

SmallVector<Tensor *> Writer::getAll(ValueRange values) {
  writeProducers(llvm::filter_to_vector(
      values, [](Value value) { return !value.getType().isIndex(); }));
  return llvm::map_to_vector(values, [&](Value value) { return get(value); });
}

/// A graph may be far deeper than the stack, so this does not recurse.
void Writer::writeProducers(ValueRange values) {
  SetVector<Operation *> needed;
  auto need = [&](Value value) {
    if (Operation *op = value.getDefiningOp(); op && op->getBlock() == &block &&
                                               !written.contains(op) &&
                                               !tensors.contains(value))
      needed.insert(op);
  };
  llvm::for_each(values, need);
  // A size is computed from whichever tensor has it, and not by its own ops.
  auto needOperand = [&](OpOperand *operand) {
    if (!operand->get().getType().isIndex())
      need(operand->get());
  };
  for (size_t next = 0; next < needed.size(); ++next) {
    Operation *op = needed[next];
    if (isa<tensor::FromElementsOp>(op))
      continue;
    for (OpOperand &operand : op->getOpOperands())
      needOperand(&operand);
    visitUsedValuesDefinedAbove(op->getRegions(), needOperand);
  }
  SmallVector<Operation *> ops = needed.takeVector();
  llvm::sort(ops, std::mem_fn(&Operation::isBeforeInBlock));
  for (Operation *op : ops)
    write(op);
}

void Writer::write(Operation *op) {
  // The node of an earlier op may have taken this one in.
  if (!written.insert(op).second || tensors.contains(op->getResult(0)) ||
      hasFailed())
    return;
  auto found = OpTable::get().writers.find(op->getName().getStringRef());
  if (found == OpTable::get().writers.end() &&
      !isa<ElementwiseOpInterface>(op)) {
    refuse(op) << "no operator computes it";
    return;
  }
  for (Value operand : op->getOperands())
    offerSizes(operand);
  llvm::SaveAndRestore loc(graph.model.loc, op->getLoc());
  if (found != OpTable::get().writers.end())
    return found->second(*this, op);
  writeElementwise(cast<ElementwiseOpInterface>(op));
}

void Writer::writeElementwise(ElementwiseOpInterface op) {
  Value result = op->getResult(0);
  Type element = getElementTypeOrSelf(result);
  if (isa<DivOp, MulOp>(*op) && isa<FloatType>(element)) {
    Value input = op->getOperand(0);
    std::optional<ConstantData> factor = ConstantData::match(op->getOperand(1));
    if (factor && factor->isSplat() && factor->getFloat(0) == 1 &&
        analysis.haveSameShape(input, result))
      return define(result, get(input));
  }
  define(result, applyFunction(*this, op, op.getScalarFn(), element,
                               getBroadcasting(op)));
}

/// Returns the sizes of which `size` is the broadcast.
static ArrayRef<Size> getBroadcastParts(const Size &size) {
  const SizeAtom *atom = size.getAtom();
  return atom && atom->kind == SizeAtom::Kind::Broadcast ? atom->operands
                                                         : ArrayRef(size);
}

/// Returns whether `given`, which all broadcast to `size`, together reach it.
static bool spanSize(SizeVector given, const Size &size) {
  auto isGiven = [&](const Size &part) {
    return part == 1 || llvm::any_of(given, [&](const Size &own) {
             return llvm::is_contained(getBroadcastParts(own), part);
           });
  };
  if (llvm::all_of(getBroadcastParts(size), isGiven))
    return true;
  // What has been learnt of their broadcast holds only for one order of them.
  llvm::sort(given, Size::Order());
  do {
    if (std::accumulate(given.begin(), given.end(), Size(1), Size::broadcast)
            .simplify() == size)
      return true;
  } while (std::next_permutation(given.begin(), given.end(), Size::Order()));
  return false;
}

static bool spanShape(ArrayRef<SizeVector> given, ArrayRef<Size> shape) {
  for (auto [back, size] : llvm::enumerate(llvm::reverse(shape))) {
    SizeVector column;
    for (const SizeVector &own : given)
      if (back < own.size())
        column.push_back(own[own.size() - 1 - back]);
    if (!spanSize(column, size))
      return false;
  }
  return llvm::any_of(
      given, [&](const SizeVector &own) { return own.size() == shape.size(); });
}

SmallVector<Tensor *> Writer::getBroadcasting(ValueRange operands,
                                              ArrayRef<Size> shape,
                                              size_t skipped,
                                              ArrayRef<SizeVector> others) {
  SmallVector<SizeVector, 4> batches;
  for (Value operand : operands)
    batches.emplace_back(getShape(operand)).pop_back_n(skipped);
  llvm::append_range(batches, others);
  SmallVector<Tensor *> results;
  for (auto [operand, batch] : llvm::zip(operands, batches)) {
    SizeVector full = getShape(operand);
    auto transpose = operand.getDefiningOp<TransposeOp>();
    Value source;
    for (BroadcastOp broadcast = findBroadcast(operand); broadcast;
         broadcast = source.getDefiningOp<BroadcastOp>()) {
      SizeVector own = getShape(broadcast.getInput());
      if (transpose && own.size() != full.size())
        break;
      if (transpose)
        own = SizeVector(applyPermutation(own, transpose.getPermutation()));
      if (ArrayRef(own).take_back(skipped) != ArrayRef(full).take_back(skipped))
        break;
      own.pop_back_n(skipped);
      std::swap(batch, own);
      if (!spanShape(batches, shape.drop_back(skipped))) {
        batch = own;
        break;
      }
      source = broadcast.getInput();
    }
    results.push_back(
        source && transpose
            ? graph.transpose(get(source), transpose.getPermutation())
            : get(source ? source : operand));
  }
  return results;
}

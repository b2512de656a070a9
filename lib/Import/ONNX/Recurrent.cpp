//===- Recurrent.cpp - LSTM, GRU and RNN ----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Import/ONNX/Formula.h"
#include "Import/ONNX/Handlers.h"
#include "Import/ONNX/Shorthands.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nnopt;

namespace {
struct GateFunction {
  StringLiteral name;
  GateKind kind;
  /// The defaults of the parameters that it has.
  std::optional<float> alpha = {}, beta = {};
};
} // namespace

static constexpr GateFunction kGateFunctions[] = {
    {"Affine", GateKind::Affine, 1, 0},
    {"Elu", GateKind::Elu, 1},
    {"HardSigmoid", GateKind::HardSigmoid, 0.2F, 0.5F},
    {"LeakyRelu", GateKind::LeakyRelu, 0.01F},
    {"Relu", GateKind::Relu},
    {"ScaledTanh", GateKind::ScaledTanh, 1, 1},
    {"Sigmoid", GateKind::Sigmoid},
    {"Softplus", GateKind::Softplus},
    {"Softsign", GateKind::Softsign},
    {"Tanh", GateKind::Tanh},
    {"ThresholdedRelu", GateKind::ThresholdedRelu, 1},
};

/// Returns null if the node names no functions. Only those that have a
/// parameter take one from its list.
static FailureOr<ArrayAttr> readGateFunctions(Node &node, Cell cell,
                                              int64_t directions) {
  Builder &builder = node.getBuilder();
  SmallVector<StringRef> names = node.getStrings("activations");
  SmallVector<float> alphas = node.getFloats("activation_alpha");
  SmallVector<float> betas = node.getFloats("activation_beta");
  if (names.empty())
    return ArrayAttr();
  // RNN's default names two functions, even for one direction.
  if (cell == Cell::Rnn && names.size() == 2)
    names.truncate(directions);

  // ONNX Runtime gives each direction of an RNN its entry, needed or not.
  size_t left = names.size();
  auto take = [&](SmallVector<float> &list, std::optional<float> parameter) {
    if (!list.empty() &&
        (parameter || (cell == Cell::Rnn && list.size() >= left))) {
      if (parameter)
        parameter = list.front();
      list.erase(list.begin());
    }
    return parameter ? builder.getF32FloatAttr(*parameter) : FloatAttr();
  };
  SmallVector<Attribute> functions;
  for (StringRef name : names) {
    const GateFunction *found =
        llvm::find_if(kGateFunctions, [&](const GateFunction &function) {
          return function.name.equals_insensitive(name);
        });
    if (found == std::end(kGateFunctions))
      return node.emitError() << "has the unknown activation '" << name << "'";
    functions.push_back(builder.getAttr<GateFnAttr>(
        found->kind, take(alphas, found->alpha), take(betas, found->beta)));
    --left;
  }
  return builder.getArrayAttr(functions);
}

/// Returns `value` with the type that `shape` gives it, or null if it is
/// absent.
static Value getShaped(Node &node, Value value, StringRef name,
                       ArrayRef<Size> shape) {
  if (!value || failed(requireShape(node, value, name, shape)))
    return {};
  bool hasType = getTensorType(value).getShape() ==
                 ArrayRef<int64_t>(getStaticShape(shape));
  return hasType ? value : node.reshape(value, shape);
}

static Value getShapedInput(Node &node, size_t index, StringRef name,
                            ArrayRef<Size> shape) {
  return getShaped(node, node.getInput(index), name, shape);
}

/// Returns whether each of `lengths` is known to be `steps`, as it is where an
/// exporter repeats the input's size for the batch.
static bool hasFullLengths(Node &node, Value lengths, const Size &steps) {
  while (!node.isSymbolic(lengths) &&
         isa_and_present<BroadcastOp, ReshapeOp>(lengths.getDefiningOp()))
    lengths = lengths.getDefiningOp()->getOperand(0);
  if (!node.isSymbolic(lengths) && !node.getKnown(lengths))
    return false;
  FailureOr<SizeVector> sizes = node.readSizes(lengths, "sequence_lens");
  return succeeded(sizes) && llvm::all_of(*sizes, [&](const Size &size) {
           return size == steps.simplify();
         });
}

/// Returns null if all the steps count.
static Value createStepMask(Node &node, const Size &steps, const Size &batch) {
  Value given = getShapedInput(node, 4, "sequence_lens", batch);
  if (!given || batch == 0 || hasFullLengths(node, given, steps))
    return {};
  Formula lengths = Formula(node, given).toI64();
  Formula isBad =
      lengths.is(Predicate::Lt, 0)
          .apply<MaxOp>(lengths.is(Predicate::Gt,
                                   Formula(node, node.createSizes(steps))));
  Value count = node.create<ReduceOp>(isBad.toI64().getValue(), ReduceKind::Sum,
                                      ArrayRef<int64_t>{0});
  FailureOr<Size> numBad = Formula(node, count).toSize();
  if (failed(numBad) ||
      failed(node.require(Demand::equal(*numBad, 0),
                          "expects 'sequence_lens' to lie between 0 and the "
                          "number of steps")))
    return {};
  return Formula(node, alignWithAxis(node, createIota(node, steps), 0, 2))
      .is(Predicate::Lt, lengths)
      .to(node.getType(0).getElementType())
      .getValue();
}

/// ONNX has a bias for the input and one for the state. Returns their sum, and
/// the part of the latter that a linear GRU must keep apart.
static std::pair<Value, Value>
createGateBiases(Node &node, Cell cell, int64_t directions, int64_t hidden) {
  int64_t rows = RecurrentOp::countGates(cell) * hidden;
  Value both = getShapedInput(node, 3, "B", {directions, 2 * rows});
  if (!both)
    return {};
  auto take = [&](int64_t start, int64_t count) {
    return node.create<SliceOp>(both, Node::List{0, start},
                                Node::List{directions, count},
                                Node::List{1, 1});
  };
  if (cell != Cell::LinearGru)
    return {node.create<AddOp>(take(0, rows), take(rows, rows)), Value()};
  int64_t shared = rows - hidden;
  SmallVector<Value> parts = {
      node.create<AddOp>(take(0, shared), take(rows, shared)),
      take(shared, hidden)};
  return {node.create<ConcatOp>(parts, /*axis=*/1),
          take(rows + shared, hidden)};
}

/// `w` and `r` stand for the inputs of those names.
static LogicalResult importRecurrent(Node &node, Cell cell, Value w, Value r) {
  node.ignore("output_sequence");
  StringRef direction = node.getString("direction", "forward");
  if (!llvm::is_contained({"forward", "reverse", "bidirectional"}, direction))
    return node.emitError()
           << "has the unknown direction '" << direction << "'";
  int64_t directions = direction == "bidirectional" ? 2 : 1;
  RankedTensorType rType = getTensorType(r);
  if (node.getType(0).getRank() != 3 || rType.getRank() != 3)
    return node.emitError() << "expects 'X' and 'R' to have rank 3, but got "
                            << node.getType(0) << " and " << rType;
  if (!node.hasAttribute("hidden_size") && rType.isDynamicDim(2))
    return node.emitNeedsStaticShape();
  int64_t hidden = node.getInt("hidden_size", rType.getDimSize(2));
  if (hidden < 1 || hidden > kMaxElements)
    return node.emitError() << "cannot have a hidden size of " << hidden;
  FailureOr<ArrayAttr> functions = readGateFunctions(node, cell, directions);
  if (failed(functions))
    return failure();

  bool hasBatchFirst = node.getFlag("layout");
  auto switchLayout = [&](Value value) {
    return value && hasBatchFirst ? transposeBy(node, value, {1, 0, 2}) : value;
  };
  Value input = switchLayout(node.getInput(0));
  if (!input)
    return failure();
  SizeVector shape = node.getShape(input);
  SizeVector state = {directions, shape[1], hidden};
  if (hasBatchFirst)
    std::swap(state[0], state[1]);
  int64_t rows = RecurrentOp::countGates(cell) * hidden;

  Value weights = getShaped(node, r, "R", {directions, rows, hidden});
  Size depth = getTensorType(w).getRank() == 3 && !shape[2].isStatic()
                   ? node.getShape(w)[2]
                   : shape[2];
  Value inputWeights = getShaped(node, w, "W", {directions, rows, depth});
  auto [bias, resetBias] = createGateBiases(node, cell, directions, hidden);
  Value mask = createStepMask(node, shape[0], shape[1]);
  Value firstHidden = switchLayout(getShapedInput(node, 5, "initial_h", state));
  Value firstCell = switchLayout(getShapedInput(node, 6, "initial_c", state));
  Value peepholes = getShapedInput(node, 7, "P", {directions, 3 * hidden});
  auto op = node.createOp<RecurrentOp>(
      TypeRange(SmallVector<Type>(2, input.getType())), input, weights,
      inputWeights, bias, resetBias, peepholes, firstHidden, firstCell, mask,
      cell, direction == "reverse", *functions,
      node.hasAttribute("clip") ? node.getFloatAttr("clip", 0) : FloatAttr());
  if (!op)
    return failure();

  // With one direction, a transpose would move nothing.
  Value output = hasBatchFirst ? transposeBy(node, op.getOutput(), {1, 0, 2, 3})
                 : directions == 1
                     ? node.selectDims(op.getOutput(), {0, -1, 1, 3})
                     : transposeBy(node, op.getOutput(), {0, 2, 1, 3});
  return node.setOutputs({output, switchLayout(op.getFinalHidden()),
                          switchLayout(op.getFinalCell())});
}

static LogicalResult importGru(Node &node) {
  Cell cell = node.getFlag("linear_before_reset") ? Cell::LinearGru : Cell::Gru;
  return importRecurrent(node, cell, node.getInput(1), node.getInput(2));
}

static Cell readLstmCell(Node &node) {
  return node.getFlag("input_forget") ? Cell::CoupledLstm : Cell::Lstm;
}

static LogicalResult importLstm(Node &node) {
  return importRecurrent(node, readLstmCell(node), node.getInput(1),
                         node.getInput(2));
}

static LogicalResult importRnn(Node &node) {
  return importRecurrent(node, Cell::Rnn, node.getInput(1), node.getInput(2));
}

/// The quantised weights are transposed. Their scale is the input `scale`, and
/// their zero point the next, for each direction or for each of its rows.
static Value dequantizeGates(Node &node, size_t index, size_t scale) {
  if (node.getType(index).getRank() != 3) {
    node.emitError() << "expects weights of rank 3, but got "
                     << node.getType(index);
    return {};
  }
  Type f32 = node.getBuilder().getF32Type();
  SizeVector shape = node.getInputShape(index);
  auto getParameter = [&](size_t input, StringRef name) {
    bool isPerRow = node.getType(input).getRank() == 2;
    Value value = getShapedInput(node, input, name,
                                 isPerRow ? SizeVector{shape[0], shape[2]}
                                          : SizeVector{shape[0]});
    return Formula(node, node.selectDims(value, {0, -1, isPerRow ? 1 : -1}))
        .to(f32);
  };
  Formula centered = Formula(node, node.getInput(index)).to(f32) -
                     getParameter(scale + 1, "zero_point");
  Value weights = (centered * getParameter(scale, "scale")).getValue();
  return transposeBy(node, weights, {0, 2, 1});
}

/// ONNX Runtime also rounds the input and the states, by ranges that depend on
/// how its threads divide the batch. No model can rely on that.
static LogicalResult importDynamicQuantizeLstm(Node &node) {
  Value w = dequantizeGates(node, 1, 8);
  Value r = w ? dequantizeGates(node, 2, 10) : Value();
  return r ? importRecurrent(node, readLstmCell(node), w, r) : failure();
}

void nnopt::addRecurrentHandlers(HandlerTable &table) {
  table["GRU"] = {3, importGru};
  table["LSTM"] = {1, importLstm};
  table["RNN"] = {1, importRnn};
  table["com.microsoft.DynamicQuantizeLSTM"] = withoutSchema(
      "X W R B? sequence_lens? initial_h? initial_c? P? W_scale W_zero_point "
      "R_scale R_zero_point",
      importDynamicQuantizeLstm,
      "Runs in f32 on the dequantised weights, and does not round its input or "
      "states.");
}

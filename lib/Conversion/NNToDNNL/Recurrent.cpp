//===- Recurrent.cpp - Recurrent layers -----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/NNToDNNL/Patterns.h"
#include "Dialect/NN/Builders.h"
#include "Dialect/NN/Inference.h"

using namespace mlir;
using namespace mlir::nn;
using dnnl::Algorithm;
using to_dnnl::Context;

/// Returns the functions of all directions as the kernels name them, with null
/// for those that they lack.
static SmallVector<Attribute> getGateSteps(RecurrentOp op) {
  Builder builder(op);
  SmallVector<Attribute> steps;
  for (int64_t direction : llvm::seq(op.getDirections())) {
    for (GateFnAttr function : op.getFunctions(direction)) {
      auto getParameter = [&](unsigned index) {
        return builder.getF32FloatAttr(function.getParameter(index));
      };
      if (function.getKind() == GateKind::Affine)
        steps.push_back(builder.getAttr<dnnl::PostOpAttr>(
            Algorithm::EltwiseLinear, getParameter(0), getParameter(1)));
      else if (ScalarFnAttr scalar = function.getScalarFn())
        steps.push_back(getPostOp(scalar));
      else
        steps.emplace_back();
    }
  }
  return steps;
}

static void setCell(PrimitiveBuilder &builder, RecurrentOp op) {
  Cell cell = op.getCell();
  builder.setAlgorithm(cell == Cell::Rnn         ? Algorithm::VanillaRnn
                       : cell == Cell::Gru       ? Algorithm::VanillaGru
                       : cell == Cell::LinearGru ? Algorithm::LbrGru
                                                 : Algorithm::VanillaLstm);
  if (op.getReverse())
    builder.set("reverse", op.getReverseAttr());
}

static void addStates(PrimitiveBuilder &builder, RecurrentOp op,
                      const View &output, const View &state) {
  if (op.getInitialHidden())
    builder.addInput("src_iter", op.getInitialHidden(), state);
  if (op.getInitialCell())
    builder.addInput("src_iter_c", op.getInitialCell(), state);
  builder.addOutput("dst", op.getOutput(), output)
      .addOutput("dst_iter", op.getFinalHidden(), state);
  if (op.getFinalCell())
    builder.addOutput("dst_iter_c", op.getFinalCell(), state);
}

static bool hasPrimitiveFunctions(RecurrentOp op) {
  SmallVector<GateFnAttr, 3> functions = op.getFunctions(0);
  if (functions != op.getFunctions(op.getDirections() - 1))
    return false;
  if (op.getCell() == Cell::Rnn)
    return llvm::is_contained({GateKind::Sigmoid, GateKind::Tanh,
                               GateKind::Relu, GateKind::LeakyRelu},
                              functions.front().getKind());
  return llvm::equal(
      llvm::map_range(functions, std::mem_fn(&GateFnAttr::getKind)),
      RecurrentOp::getDefaultFunctions(op.getCell()));
}

static Obstacle checkRnnPrimitive(RecurrentOp op) {
  if (op.getMask() || op.getClipAttr() || op.getCell() == Cell::CoupledLstm)
    return "oneDNN has no mask, clip or coupled gates";
  if (!hasPrimitiveFunctions(op))
    return "oneDNN's cell lacks its activations";
  if (to_dnnl::wouldLoseNaN(op))
    return to_dnnl::kLosesNaN.str();
  if (!op.getInputWeights() || !op.getInputWeights().getType().hasStaticShape())
    return "oneDNN needs input weights of a static shape";
  return std::nullopt;
}

/// Takes the gates in another order, along the second dimension.
static Value reorderGates(RecurrentOp op, Value value, ArrayRef<int64_t> order,
                          PatternRewriter &rewriter) {
  if (!RecurrentOp::isLstm(op.getCell()))
    return value;
  SmallVector<int64_t> rows;
  for (int64_t gate : order)
    for (int64_t unit : llvm::seq(op.getHiddenSize()))
      rows.push_back(gate * op.getHiddenSize() + unit);
  Value indices = ConstantOp::create(rewriter, op.getLoc(),
                                     rewriter.getI64TensorAttr(rows));
  return createOrEvaluate<GatherOp>(rewriter, op.getLoc(), value, indices,
                                    /*axis=*/1);
}

/// oneDNN needs a bias, and takes that of the reset state as a fourth gate's.
static Value joinBiases(RecurrentOp op, PatternRewriter &rewriter) {
  auto orZeros = [&](Value bias, int64_t gates) {
    auto type =
        RankedTensorType::get({op.getDirections(), gates * op.getHiddenSize()},
                              rewriter.getF32Type());
    return bias ? bias : createFloats(rewriter, op.getLoc(), type, 0);
  };
  Value bias = orZeros(op.getBias(), RecurrentOp::countGates(op.getCell()));
  if (op.getCell() != Cell::LinearGru)
    return bias;
  SmallVector<Value> parts = {bias, orZeros(op.getResetBias(), 1)};
  return createOrEvaluate<ConcatOp>(rewriter, op.getLoc(), parts, /*axis=*/1);
}

/// oneDNN takes both initial states of an LSTM, or neither.
static void completeStates(RecurrentOp op, PatternRewriter &rewriter,
                           SizeAnalysis &sizes) {
  if (!op.getFinalCell() || !op.getInitialHidden() == !op.getInitialCell())
    return;
  auto [entries, values] =
      sizes.split(rewriter, op.getLoc(), sizes.getShape(op.getFinalCell()));
  Value zero =
      createFloats(rewriter, op.getLoc(),
                   RankedTensorType::get({}, rewriter.getF32Type()), 0);
  Value zeros =
      BroadcastOp::create(rewriter, op.getLoc(), zero, values, entries);
  (op.getInitialHidden() ? op.getInitialCellMutable()
                         : op.getInitialHiddenMutable())
      .assign(zeros);
}

static LogicalResult convertToRnnPrimitive(RecurrentOp op,
                                           PatternRewriter &rewriter,
                                           SizeAnalysis &sizes) {
  // oneDNN's LSTM has its output gate last.
  constexpr int64_t kGateOrder[] = {0, 2, 3, 1}, kPeepholeOrder[] = {0, 2, 1};
  SizeVector src = sizes.getShape(op.getInput());
  src[2] = op.getInputWeights().getType().getDimSize(2);
  int64_t directions = op.getDirections(), hidden = op.getHiddenSize();
  int64_t gates = RecurrentOp::countGates(op.getCell());

  PrimitiveBuilder builder(rewriter, sizes, op);
  auto addWeights = [&](StringRef role, Value weights, const Size &depth) {
    builder.addInput(role, reorderGates(op, weights, kGateOrder, rewriter),
                     View{{1, directions, depth, gates, hidden}, "abdec"});
  };
  builder.addInput("src", op.getInput(), View::getPlain(src));
  addWeights("weights_layer", op.getInputWeights(), src[2]);
  addWeights("weights_iter", op.getWeights(), hidden);
  if (Value peepholes = op.getPeepholes())
    builder.addInput("weights_peephole",
                     reorderGates(op, peepholes, kPeepholeOrder, rewriter),
                     View::getPlain({1, directions, 3, hidden}));
  int64_t biases = op.getCell() == Cell::LinearGru ? gates + 1 : gates;
  builder.addInput(
      "bias", reorderGates(op, joinBiases(op, rewriter), kGateOrder, rewriter),
      View::getPlain({1, directions, biases, hidden}));
  completeStates(op, rewriter, sizes);
  addStates(builder, op, View::getPlain({src[0], src[1], directions * hidden}),
            View::getPlain({1, directions, src[1], hidden}));
  setCell(builder, op);
  if (op.getCell() == Cell::Rnn)
    builder.set("activation_ops",
                rewriter.getArrayAttr(getGateSteps(op).front()));
  return builder.replace<dnnl::RnnOp>();
}

static LogicalResult convertToNativeRecurrence(RecurrentOp op,
                                               PatternRewriter &rewriter,
                                               SizeAnalysis &sizes) {
  SizeVector output = sizes.getShape(op.getOutput());
  int64_t directions = op.getDirections(), hidden = op.getHiddenSize();
  int64_t gates = RecurrentOp::countGates(op.getCell());

  PrimitiveBuilder builder(rewriter, sizes, op);
  auto add = [&](StringRef role, Value operand, ArrayRef<Size> shape) {
    if (operand)
      builder.addInput(role, operand, View::getPlain(shape));
  };
  add("src", op.getInput(),
      {output[0], output[1], directions * gates * hidden});
  builder.addInput("weights", op.getWeights());
  add("reset_bias", op.getResetBias(), {directions, hidden});
  add("peepholes", op.getPeepholes(), {directions, 3 * hidden});
  add("mask", op.getMask(), {output[0], output[1]});
  addStates(builder, op, View::getPlain(output),
            View::getPlain({directions, output[1], hidden}));
  setCell(builder, op);
  if (op.getCell() == Cell::CoupledLstm)
    builder.set("coupled", rewriter.getUnitAttr());
  if (op.getClipAttr())
    builder.set("clip", op.getClipAttr());
  return builder.set("activation_ops", rewriter.getArrayAttr(getGateSteps(op)))
      .replace<native::RecurrenceOp>();
}

static LogicalResult convertRecurrent(RecurrentOp op, PatternRewriter &rewriter,
                                      const Context &context) {
  if (!hasF32Types(op))
    return rewriter.notifyMatchFailure(op,
                                       "the recurrent kernels take only f32");
  Obstacle obstacle = checkRnnPrimitive(op);
  if (!obstacle && !context.policy.considers<native::RecurrenceOp>())
    return convertToRnnPrimitive(op, rewriter, context.sizes);

  // One product for all the steps is faster, whatever then runs them.
  if (op.getInputWeights()) {
    Value projected = op.createProjection(rewriter);
    rewriter.modifyOpInPlace(op, [&] {
      op.getInputMutable().set(projected);
      op.getInputWeightsMutable().clear();
      op.getBiasMutable().clear();
    });
    return success();
  }
  if (!context.policy.allows<native::RecurrenceOp>())
    return rewriter.notifyMatchFailure(op, *obstacle);
  if (llvm::is_contained(getGateSteps(op), Attribute()))
    return rewriter.notifyMatchFailure(op, "the kernels lack its activations");
  return convertToNativeRecurrence(op, rewriter, context.sizes);
}

void nn::to_dnnl::populateRecurrentPatterns(RewritePatternSet &patterns,
                                            const Context &context) {
  addConversion<RecurrentOp>(patterns, context, convertRecurrent);
}

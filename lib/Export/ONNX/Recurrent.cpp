//===- Recurrent.cpp - LSTM, GRU and RNN ----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Export/ONNX/Writer.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nnopt::exporter;

static void describeGates(RecurrentOp op, Settings &settings) {
  // In the order of GateKind, with the number of each one's parameters.
  static constexpr std::pair<StringLiteral, unsigned> kGates[] = {
      {"Sigmoid", 0},
      {"Tanh", 0},
      {"Relu", 0},
      {"LeakyRelu", 1},
      {"Elu", 1},
      {"HardSigmoid", 2},
      {"Softplus", 0},
      {"Affine", 2},
      {"ScaledTanh", 2},
      {"Softsign", 0},
      {"ThresholdedRelu", 1}};
  SmallVector<StringRef> names;
  SmallVector<float> parameters[2];
  for (GateFnAttr fn : op.getActivations()->getAsRange<GateFnAttr>()) {
    auto [name, count] = kGates[size_t(fn.getKind())];
    names.push_back(name);
    for (unsigned index : llvm::seq(count))
      parameters[index].push_back(float(fn.getParameter(index)));
  }
  Builder builder(op.getContext());
  settings.emplace_back("activations", builder.getStrArrayAttr(names));
  for (auto [name, values] :
       llvm::zip(std::array{"activation_alpha", "activation_beta"}, parameters))
    if (!values.empty())
      settings.emplace_back(name, builder.getDenseF32ArrayAttr(values));
}

/// ONNX has a second bias, of which only a GRU's last gate needs its part.
static Tensor *joinBiases(Writer &writer, RecurrentOp op) {
  if (!op.getBias() && !op.getResetBias())
    return nullptr;
  int64_t hidden = op.getHiddenSize();
  int64_t all = RecurrentOp::countGates(op.getCell()) * hidden;
  auto zeros = [&](int64_t count) {
    return writer.graph.fill(op.getOutput().getType().getElementType(), 0,
                             {op.getDirections(), count});
  };
  SmallVector<Tensor *> parts = {op.getBias() ? writer.get(op.getBias())
                                              : zeros(all),
                                 zeros(op.getResetBias() ? all - hidden : all)};
  if (op.getResetBias())
    parts.push_back(writer.get(op.getResetBias()));
  return writer.graph.add("Concat", parts, {{"axis", 1}});
}

static void writeRecurrent(Writer &writer, RecurrentOp op) {
  if (op.getMask() || !op.getInputWeights()) {
    writer.refuse(op) << "ONNX's layers need input weights, and have no mask";
    return;
  }
  Cell cell = op.getCell();
  StringRef direction = op.getReverse() ? "reverse" : "forward";
  Settings settings = {
      {"hidden_size", op.getHiddenSize()},
      {"direction", op.getDirections() == 2 ? "bidirectional" : direction}};
  if (op.getClip())
    settings.emplace_back("clip", op.getClipAttr());
  if (op.getActivations())
    describeGates(op, settings);
  if (cell == Cell::LinearGru)
    settings.emplace_back("linear_before_reset", 1);
  if (cell == Cell::CoupledLstm)
    settings.emplace_back("input_forget", 1);
  StringRef type = cell == Cell::Rnn ? "RNN" : "GRU";
  ArrayRef<Tensor *> outputs = writer.graph.addNode(
      RecurrentOp::isLstm(cell) ? "LSTM" : type,
      {writer.get(op.getInput()), writer.get(op.getInputWeights()),
       writer.get(op.getWeights()), joinBiases(writer, op), nullptr,
       writer.get(op.getInitialHidden()), writer.get(op.getInitialCell()),
       writer.get(op.getPeepholes())},
      settings, op.getNumResults());
  writer.define(op.getOutput(),
                writer.graph.transpose(outputs.front(), {0, 2, 1, 3}));
  for (auto [result, output] :
       llvm::drop_begin(llvm::zip(op.getResults(), outputs)))
    writer.define(result, output);
}

void nnopt::exporter::addRecurrentWriters(OpTable &table) {
  table.add(writeRecurrent);
}

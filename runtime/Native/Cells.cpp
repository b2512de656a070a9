//===- Cells.cpp - The gates of recurrent layers --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Native/Cells.h"

#include "Native/Chain.h"

using namespace nnopt::runtime;

static Cell::Kind readCellKind(const std::string &algorithm) {
  if (algorithm == "vanilla_lstm")
    return Cell::Kind::Lstm;
  if (algorithm == "vanilla_gru")
    return Cell::Kind::Gru;
  if (algorithm == "lbr_gru")
    return Cell::Kind::LinearGru;
  Loader::require(algorithm == "vanilla_rnn", "an LSTM, a GRU or an RNN");
  return Cell::Kind::Rnn;
}

Cell::Cell(const Loader &loader, int64_t direction, int64_t directions)
    : routines(&loader.routines),
      kind(readCellKind(loader.description.getAlgorithm())),
      isCoupled(loader.description.hasOption("coupled")) {
  const std::vector<PostOp> &steps =
      loader.description.getChain("activation_ops");
  int64_t count = std::max<int64_t>(getGates() - 1, 1);
  Loader::require(static_cast<int64_t>(steps.size()) == directions * count,
                  "the cell's activations for each direction");
  for (int64_t index = 0; index < count; ++index)
    functions[index] = getStage(steps[direction * count + index], *routines);
  complement = {{}, {}, routines->findFormula("eltwise_linear"), -1, 1};
  if (loader.description.hasOption("clip")) {
    float bound = loader.description.getFloat("clip");
    clip = {{}, {}, routines->findFormula("eltwise_clip_v2"), -bound, bound};
  }
}

Rows Cell::activate(const CellBlock &block, int64_t gate,
                    size_t function) const {
  Rows sums = block.getGate(gate);
  if (function == 0 && block.peepholes.data)
    apply(block, {block.peepholes.from(0, gate * block.gateStride), sums},
          block.cell, sums);
  if (clip.formula != kIdentity)
    apply(block, clip, sums, sums);
  apply(block, functions[function], sums, sums);
  return sums;
}

void Cell::reset(const CellBlock &block) const {
  apply(block, {activate(block, 1, 0)}, block.previous, block.cell);
}

void Cell::updateGru(const CellBlock &block) const {
  Rows candidate = block.getGate(2), spare = block.getGate(1);
  if (kind == Kind::LinearGru) {
    if (block.resetBias.data)
      apply(block, {{}, block.resetBias}, candidate, candidate);
    apply(block,
          {activate(block, 1, 0), block.inputs.from(0, 2 * block.gateStride)},
          candidate, candidate);
  }
  Rows kept = activate(block, 0, 0);
  apply(block, complement, kept, spare);
  apply(block, {activate(block, 2, 1)}, spare, spare);
  apply(block, {kept, spare}, block.previous, block.hidden);
}

void Cell::updateLstm(const CellBlock &block) const {
  Rows taken = activate(block, 0, 0), kept = block.getGate(2);
  if (isCoupled)
    apply(block, complement, taken, kept);
  else
    activate(block, 2, 0);
  Rows fresh = activate(block, 3, 1);
  apply(block, {taken}, fresh, fresh);
  apply(block, {kept, fresh}, block.cell, block.cell);
  apply(block, functions[2], block.cell, fresh);
  apply(block, {activate(block, 1, 0)}, fresh, block.hidden);
}

void Cell::update(const CellBlock &block) const {
  if (kind == Kind::Lstm)
    updateLstm(block);
  else if (kind == Kind::Rnn)
    apply(block, {}, activate(block, 0, 0), block.hidden);
  else
    updateGru(block);
}

//===- Cells.h - The gates of recurrent layers ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_RUNTIME_NATIVE_CELLS_H
#define NNOPT_RUNTIME_NATIVE_CELLS_H

#include "Native/Loader.h"

namespace nnopt::runtime {

/// Some hidden units of some sequences, during one step. All the members start
/// at the first of those.
struct CellBlock {
  Rows getGate(int64_t gate) const { return sums.from(0, gate * gateStride); }

  int64_t rows, columns;
  /// The distance between gates, in `sums`, `inputs` and `peepholes`.
  int64_t gateStride;
  /// Each gate's product with the state, plus its input. The last gate of a
  /// linear GRU still lacks that.
  Rows sums;
  ConstRows inputs, previous;
  Rows hidden;
  /// An LSTM's cell, or the state that a GRU has reset.
  Rows cell;
  ConstRows peepholes, resetBias;
};

/// The elementwise part of a step of `nn.recurrent`, in one direction.
class Cell {
public:
  enum class Kind { Rnn, Gru, LinearGru, Lstm };

  Cell() = default;
  Cell(const Loader &loader, int64_t direction, int64_t directions);

  Kind getKind() const { return kind; }
  int64_t getGates() const {
    return kind == Kind::Rnn ? 1 : kind == Kind::Lstm ? 4 : 3;
  }

  /// Writes the reset state of a GRU, which its last gate then multiplies.
  void reset(const CellBlock &block) const;

  /// Writes the new states, and uses up the sums.
  void update(const CellBlock &block) const;

private:
  void apply(const CellBlock &block, const Stage &stage, ConstRows src,
             Rows dst) const {
    routines->applyStage(stage, src, dst, block.rows, block.columns);
  }
  /// Applies a function to a gate's sums, in place.
  Rows activate(const CellBlock &block, int64_t gate, size_t function) const;
  void updateGru(const CellBlock &block) const;
  void updateLstm(const CellBlock &block) const;

  const Routines *routines = nullptr;
  Kind kind = Kind::Rnn;
  bool isCoupled = false;
  Stage functions[3], clip;
  /// `1 - x`.
  Stage complement;
};

} // namespace nnopt::runtime

#endif // NNOPT_RUNTIME_NATIVE_CELLS_H

//===- LinearLayer.h - Ops that apply weights -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_TRANSFORMS_SIMPLIFY_LINEARLAYER_H
#define NNOPT_LIB_TRANSFORMS_SIMPLIFY_LINEARLAYER_H

#include "Dialect/NN/ConstantData.h"
#include "Transforms/Simplify/ChannelAffine.h"
#include "Transforms/Simplify/Merging.h"

namespace mlir::nn {

/// A conv, transposed conv or matmul, seen as weights that each connect an
/// input channel to an output channel. A matmul's weights are its right
/// operand.
class LinearLayer {
public:
  enum class Side { Input, Output };

  static std::optional<LinearLayer> match(Operation *op);

  Operation *getOp() const { return op; }
  Value getInput() const { return op->getOperand(0); }
  /// Returns the format of a bias that is added to the result.
  DataFormat getFormat() const { return format; }
  int64_t getChannelAxis(Side side) const;
  /// The number may be dynamic, if the weights are not constant.
  int64_t getNumChannels(Side side) const;

  /// Checks that the weights can be read, and copied at a fair cost.
  Obstacle checkConstantWeights() const;
  /// Checks that shifting an input channel shifts each output channel evenly.
  Obstacle checkInputShift() const;

  /// Returns new weights that also scale the channels of `side`, or null if one
  /// is not finite. Like the next function, it needs constant weights.
  ElementsAttr scaleWeights(Side side, const ChannelValues &scale) const;
  /// Returns what adding `shift` to the input adds to the result.
  ChannelValues propagateShift(const ChannelValues &shift) const;

  /// Creates the op anew. Null `weights` stand for the old ones.
  Value rebuild(OpBuilder &builder, Location loc, Type type, Value input,
                ElementsAttr weights) const;

private:
  /// Calls `fn(first index, row's channel, first column's channel)` for each
  /// row.
  template <typename Fn>
  void forEachRow(Fn fn) const;
  /// Calls `fn(indices, channel)` for each run of weights that share a channel.
  template <typename Fn>
  void forEachRun(Side side, Fn fn) const;
  /// The common case, as a loop that vectorises.
  ElementsAttr scaleF32Weights(Side side, const ChannelValues &scale) const;
  Value getWeights() const { return op->getOperand(1); }
  ConstantData getWeightData() const;

  Operation *op = nullptr;
  DataFormat format = DataFormat::NHWC;
  // The weights are laid out as [batches, groups, rows, columns, taps].
  int64_t groups = 1, rows = 0, columns = 0, taps = 1;
  Side rowSide = Side::Input;
};

} // namespace mlir::nn

#endif // NNOPT_LIB_TRANSFORMS_SIMPLIFY_LINEARLAYER_H

//===- ChannelAffine.h - A scale and shift per channel --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_TRANSFORMS_SIMPLIFY_CHANNELAFFINE_H
#define NNOPT_LIB_TRANSFORMS_SIMPLIFY_CHANNELAFFINE_H

#include "nnopt/Dialect/NN/NNOps.h"

namespace mlir::nn {

/// Returns whether a factor of this size has lost digits in `element`. Only f16
/// has a range that real weights reach the bottom of.
bool underflows(double magnitude, Type element);

/// A number for each channel, or one for all of them.
class ChannelValues {
public:
  ChannelValues(double value) : values{value} {}
  explicit ChannelValues(SmallVector<double> values)
      : values(std::move(values)) {}

  double operator[](int64_t channel) const {
    return values[isUniform() ? 0 : channel];
  }
  ArrayRef<double> getValues() const { return values; }
  bool isUniform() const { return values.size() == 1; }
  bool isAll(double value) const;
  /// Returns whether all are finite once rounded to the float type `element`.
  bool isFiniteIn(Type element) const;

  Value createVector(OpBuilder &builder, Location loc, Type element,
                     int64_t channels) const;
  /// Creates a constant that broadcasts along `axis` of `data`, or a scalar.
  Value createAligned(OpBuilder &builder, Location loc, Value data,
                      int64_t axis) const;

private:
  SmallVector<double> values;
};

/// The function `x * scale + shift`, with constants along at most one axis.
struct ChannelAffine {
  static constexpr int64_t kNoAxis = -1;

  bool hasScale() const { return !scale.isAll(1); }
  bool hasShift() const { return !shift.isAll(0); }
  bool isUniform() const { return scale.isUniform() && shift.isUniform(); }
  /// Returns whether the values neither overflow nor, as scales, underflow.
  bool fitsIn(Type element) const;
  /// Returns whether merging with `next` would round a large shift that the
  /// input is meant to cancel, as in `(x - 10000) * 100`.
  bool losesPrecisionBefore(const ChannelAffine &next) const;
  /// Returns whether it varies at most along `otherAxis`, of `size` elements.
  bool liesAlong(int64_t otherAxis, int64_t size) const;
  /// Returns this and then `next`, unless they vary along different axes.
  std::optional<ChannelAffine> then(const ChannelAffine &next) const;

  ChannelValues scale = 1;
  ChannelValues shift = 0;
  /// The axis that the constants were written along, and their length. Uniform
  /// ones suit any other axis as well.
  int64_t axis = kNoAxis;
  int64_t channels = 1;
};

/// An op that applies a `ChannelAffine` to floats and keeps their shape.
struct AffineStep {
  /// Returns whether `op` is of a kind that can be one.
  static bool isCandidate(Operation *op);
  static std::optional<AffineStep> match(Operation *op);

  Value input;
  ChannelAffine affine;
};

} // namespace mlir::nn

#endif // NNOPT_LIB_TRANSFORMS_SIMPLIFY_CHANNELAFFINE_H

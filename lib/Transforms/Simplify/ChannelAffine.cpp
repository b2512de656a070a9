//===- ChannelAffine.cpp - A scale and shift per channel ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Transforms/Simplify/ChannelAffine.h"

#include "Dialect/NN/Builders.h"
#include "Dialect/NN/Inference.h"
#include "Transforms/Simplify/Broadcast.h"

#include "mlir/IR/TypeUtilities.h"

#include <cmath>

using namespace mlir;
using namespace mlir::nn;

bool nn::underflows(double magnitude, Type element) {
  constexpr double kSmallestNormalHalf = 0x1p-14;
  return element.isF16() && magnitude != 0 && magnitude < kSmallestNormalHalf;
}

bool ChannelValues::isAll(double value) const {
  return llvm::all_of(values, [&](double other) { return other == value; });
}

bool ChannelValues::isFiniteIn(Type element) const {
  ConstantBuilder rounded(RankedTensorType::get({}, element));
  for (double value : values)
    rounded.setFloat(0, value);
  return rounded.isFinite();
}

Value ChannelValues::createVector(OpBuilder &builder, Location loc,
                                  Type element, int64_t channels) const {
  return createFloats(builder, loc, RankedTensorType::get(channels, element),
                      values);
}

Value ChannelValues::createAligned(OpBuilder &builder, Location loc, Value data,
                                   int64_t axis) const {
  RankedTensorType type = getTensorType(data);
  SmallVector<int64_t> shape;
  if (!isUniform()) {
    shape.assign(type.getRank(), 1);
    shape[axis] = static_cast<int64_t>(values.size());
  }
  return createFloats(builder, loc, type.clone(shape), values);
}

/// Applies `fn` to the values of each channel.
template <typename Fn, typename... Values>
static ChannelValues map(Fn fn, const Values &...values) {
  auto size = static_cast<int64_t>(std::max({values.getValues().size()...}));
  return ChannelValues(
      llvm::map_to_vector(llvm::seq(size), [&](int64_t channel) {
        return fn(values[channel]...);
      }));
}

bool ChannelAffine::fitsIn(Type element) const {
  return scale.isFiniteIn(element) && shift.isFiniteIn(element) &&
         llvm::none_of(scale.getValues(), [&](double value) {
           return underflows(std::abs(value), element);
         });
}

bool ChannelAffine::losesPrecisionBefore(const ChannelAffine &next) const {
  // Below this, rounding a shift to f32 moves it by about 1e-4 at most.
  constexpr double kLargeShift = 4096;
  ChannelValues carried = map(std::multiplies(), shift, next.scale);
  return llvm::any_of(carried.getValues(), [](double value) {
    return std::abs(value) > kLargeShift;
  });
}

bool ChannelAffine::liesAlong(int64_t otherAxis, int64_t size) const {
  return isUniform() ||
         (axis == otherAxis && areCompatibleDims(channels, size));
}

std::optional<ChannelAffine>
ChannelAffine::then(const ChannelAffine &next) const {
  const ChannelAffine &leader =
      axis == kNoAxis || (isUniform() && !next.isUniform()) ? next : *this;
  if (!next.liesAlong(leader.axis, leader.channels))
    return std::nullopt;
  auto apply = [](double x, double factor, double term) {
    return x * factor + term;
  };
  return ChannelAffine{map(std::multiplies(), scale, next.scale),
                       map(apply, shift, next.scale, next.shift), leader.axis,
                       leader.channels};
}

/// Reads a constant that is a splat or a vector.
static std::optional<ChannelValues> matchValues(Value value) {
  std::optional<ConstantData> data = ConstantData::match(value);
  if (!data || data->size() == 0)
    return std::nullopt;
  if (data->isSplat() || data->size() == 1)
    return data->getFloat(0);
  if (!isVectorLike(value))
    return std::nullopt;
  return ChannelValues(data->getFloats());
}

/// Returns the step of an op whose other operands are vectors along the
/// channels.
template <typename Op>
static AffineStep makeChannelStep(Op op, ChannelValues scale,
                                  ChannelValues shift) {
  int64_t rank = op.getInput().getType().getRank();
  return {op.getInput(),
          {std::move(scale), std::move(shift),
           getChannelDim(op.getDataFormat(), rank),
           getVectorLength(op.getBias())}};
}

static std::optional<AffineStep> matchBatchNorm(BatchNormOp op) {
  std::optional<ChannelValues> gamma = matchValues(op.getScale());
  std::optional<ChannelValues> beta = matchValues(op.getBias());
  std::optional<ChannelValues> mean = matchValues(op.getMean());
  std::optional<ChannelValues> variance = matchValues(op.getVariance());
  // Only a static number of channels makes the verifier compare the lengths.
  if (op.isTraining() || !gamma || !beta || !mean || !variance ||
      !llvm::all_equal(op->getOperands().drop_front().getTypes()))
    return std::nullopt;
  double epsilon = op.getEpsilonAttr().getValueAsDouble();
  ChannelValues scale =
      map([&](double g, double v) { return g / std::sqrt(v + epsilon); },
          *gamma, *variance);
  ChannelValues shift =
      map([](double b, double m, double s) { return b - m * s; }, *beta, *mean,
          scale);
  return makeChannelStep(op, std::move(scale), std::move(shift));
}

static std::optional<AffineStep> matchBinary(Operation *op,
                                             bool isConstantOnRight) {
  Value input = op->getOperand(isConstantOnRight ? 0 : 1);
  Value constant = op->getOperand(isConstantOnRight ? 1 : 0);
  std::optional<ChannelValues> values = matchValues(constant);
  if (!values || broadcastsUp(input, constant) ||
      (isa<DivOp>(op) && !isConstantOnRight))
    return std::nullopt;

  ChannelAffine affine;
  if (isa<MulOp>(op)) {
    affine.scale = *values;
  } else if (isa<DivOp>(op)) {
    affine.scale = map([](double divisor) { return 1 / divisor; }, *values);
  } else if (isa<SubOp>(op) && isConstantOnRight) {
    affine.shift = map(std::negate(), *values);
  } else {
    affine.scale = isa<SubOp>(op) ? -1 : 1;
    affine.shift = *values;
  }
  SmallVector<int64_t> axes =
      getVaryingAxes(constant, getTensorType(input).getRank());
  if (axes.size() == 1) {
    affine.axis = axes.front();
    affine.channels = getVectorLength(constant);
  }
  return AffineStep{input, std::move(affine)};
}

bool AffineStep::isCandidate(Operation *op) {
  return isa_and_present<AddOp, BatchNormOp, BiasAddOp, DivOp, MulOp, NegOp,
                         SubOp>(op);
}

std::optional<AffineStep> AffineStep::match(Operation *op) {
  if (!isCandidate(op) ||
      !isa<FloatType>(getElementTypeOrSelf(op->getResult(0))))
    return std::nullopt;
  if (auto neg = dyn_cast<NegOp>(op))
    return AffineStep{neg.getInput(), {/*scale=*/-1}};
  if (auto batchNorm = dyn_cast<BatchNormOp>(op))
    return matchBatchNorm(batchNorm);
  if (auto biasAdd = dyn_cast<BiasAddOp>(op)) {
    if (std::optional<ChannelValues> bias = matchValues(biasAdd.getBias()))
      return makeChannelStep(biasAdd, 1, std::move(*bias));
    return std::nullopt;
  }
  std::optional<AffineStep> step = matchBinary(op, /*isConstantOnRight=*/true);
  return step ? step : matchBinary(op, /*isConstantOnRight=*/false);
}

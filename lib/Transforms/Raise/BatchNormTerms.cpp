//===- BatchNormTerms.cpp - The spellings of a batch norm -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Each function matches one piece of the formula in all its spellings. Those
// that return a value return null on a mismatch, and pass a null on.
//
//===----------------------------------------------------------------------===//

#include "Transforms/Raise/BatchNormTerms.h"

#include "Transforms/Raise/Pieces.h"
#include "Transforms/Simplify/Broadcast.h"

using namespace mlir;
using namespace mlir::nn;

namespace {
/// `gamma * rsqrt(stabilized)`, where gamma may be null.
struct Scale {
  bool operator==(const Scale &other) const {
    return stabilized == other.stabilized && gamma == other.gamma;
  }

  Value stabilized;
  Value gamma;
};

/// `beta - mean * scale`, where beta may be null.
struct Shift {
  Value mean;
  Value beta;
};
} // namespace

/// Returns the `Op` that computes a parameter.
template <typename Op>
static Op getSource(Value parameter) {
  return parameter ? stripUnitReshapes(parameter).getDefiningOp<Op>() : Op();
}

/// Returns the operands of a commutative op in both orders, or none of a null.
static SmallVector<std::pair<Value, Value>, 2> getOrders(Operation *op) {
  if (!op)
    return {};
  return {{op->getOperand(0), op->getOperand(1)},
          {op->getOperand(1), op->getOperand(0)}};
}

template <typename Op>
static Value matchUnary(Value value) {
  Op op = getSource<Op>(value);
  return op ? stripUnitReshapes(op.getInput()) : Value();
}

static Value matchPower(Value value, double exponent) {
  auto pow = getSource<PowOp>(value);
  if (pow && matchUniformConstant(pow.getRhs()) == exponent)
    return stripUnitReshapes(pow.getLhs());
  return {};
}

static Value matchSqrt(Value value) {
  Value radicand = matchUnary<SqrtOp>(value);
  return radicand ? radicand : matchPower(value, 0.5);
}

static Value matchReciprocal(Value value) {
  auto div = getSource<DivOp>(value);
  if (div && matchUniformConstant(div.getLhs()) == 1.0)
    return stripUnitReshapes(div.getRhs());
  Value divisor = matchUnary<ReciprocalOp>(value);
  return divisor ? divisor : matchPower(value, -1.0);
}

static Value matchRsqrt(Value value) {
  for (Value radicand :
       {matchUnary<RsqrtOp>(value), matchPower(value, -0.5),
        matchSqrt(matchReciprocal(value)), matchReciprocal(matchSqrt(value))})
    if (radicand)
      return radicand;
  return {};
}

static std::optional<Scale> makeScale(Value radicand, Value gamma = {}) {
  if (!getSource<AddOp>(radicand))
    return std::nullopt;
  return Scale{radicand, gamma ? stripUnitReshapes(gamma) : Value()};
}

static std::optional<Scale> matchScale(Value value) {
  if (Value radicand = matchRsqrt(value))
    return makeScale(radicand);
  if (auto div = getSource<DivOp>(value))
    return makeScale(matchSqrt(div.getRhs()), div.getLhs());
  for (auto [factor, gamma] : getOrders(getSource<MulOp>(value)))
    if (std::optional<Scale> scale = makeScale(matchRsqrt(factor), gamma))
      return scale;
  return std::nullopt;
}

/// Returns `v` from `v * scale`.
static Value matchScaled(Value value, const Scale &scale) {
  for (auto [scaled, factor] : getOrders(getSource<MulOp>(value)))
    if (matchScale(factor) == scale)
      return stripUnitReshapes(scaled);
  return {};
}

/// Returns `v` from `-v * scale` or `-(v * scale)`.
static Value matchNegatedScaled(Value value, const Scale &scale) {
  Value mean = matchUnary<NegOp>(matchScaled(value, scale));
  return mean ? mean : matchScaled(matchUnary<NegOp>(value), scale);
}

static std::optional<Shift> matchShift(Value value, const Scale &scale) {
  if (Value mean = matchNegatedScaled(value, scale))
    return Shift{mean, {}};
  if (auto sub = getSource<SubOp>(value))
    if (Value mean = matchScaled(sub.getRhs(), scale))
      return Shift{mean, stripUnitReshapes(sub.getLhs())};
  for (auto [term, beta] : getOrders(getSource<AddOp>(value)))
    if (Value mean = matchNegatedScaled(term, scale))
      return Shift{mean, stripUnitReshapes(beta)};
  return std::nullopt;
}

/// Matches `input * scale + offset`, or `input * scale - offset`.
static std::optional<Normalization> matchExpanded(Value product, Value offset,
                                                  bool isSubtracted) {
  for (auto [input, factor] : getOrders(product.getDefiningOp<MulOp>())) {
    std::optional<Scale> scale = matchScale(factor);
    if (!scale)
      continue;
    std::optional<Shift> shift = isSubtracted
                                     ? Shift{matchScaled(offset, *scale), {}}
                                     : matchShift(offset, *scale);
    if (shift && shift->mean)
      return Normalization{input,        shift->mean, scale->stabilized,
                           scale->gamma, shift->beta, {factor, offset}};
  }
  return std::nullopt;
}

/// Matches `input - mean`, perhaps times gamma, as the data to which `factor`
/// applies `scale`.
static std::optional<Normalization> matchCentered(Value data, Value factor,
                                                  std::optional<Scale> scale) {
  if (!scale)
    return std::nullopt;
  auto make = [&](SubOp sub, Value gamma) {
    return Normalization{sub.getLhs(),      stripUnitReshapes(sub.getRhs()),
                         scale->stabilized, gamma,
                         /*beta=*/{},       {sub.getRhs(), factor}};
  };
  if (auto sub = data.getDefiningOp<SubOp>())
    return make(sub, scale->gamma);
  for (auto [centered, gamma] : getOrders(data.getDefiningOp<MulOp>())) {
    auto sub = centered.getDefiningOp<SubOp>();
    if (!sub || scale->gamma)
      continue;
    Normalization terms = make(sub, stripUnitReshapes(gamma));
    terms.broadcasts.push_back(gamma);
    return terms;
  }
  return std::nullopt;
}

std::optional<Normalization> nn::matchNormalization(Operation *root) {
  if (auto sub = dyn_cast<SubOp>(root))
    return matchExpanded(sub.getLhs(), sub.getRhs(), /*isSubtracted=*/true);
  if (auto div = dyn_cast<DivOp>(root))
    return matchCentered(div.getLhs(), div.getRhs(),
                         makeScale(matchSqrt(div.getRhs())));
  if (!isa<AddOp, MulOp>(root))
    return std::nullopt;
  for (auto [data, parameter] : getOrders(root))
    if (std::optional<Normalization> terms =
            isa<AddOp>(root)
                ? matchExpanded(data, parameter, /*isSubtracted=*/false)
                : matchCentered(data, parameter, matchScale(parameter)))
      return terms;
  return std::nullopt;
}

//===- Idioms.cpp - Ops that other dialects spell in pieces ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/ToNN/Idioms.h"

#include <cmath>
#include <limits>

using namespace mlir;
using namespace mlir::nn;

static constexpr double kInfinity = std::numeric_limits<double>::infinity();

namespace {
/// The operands of a binary op, if one is a float that is not NaN.
struct WithNumber {
  Value value;
  double number;
};

struct Clamp {
  /// Makes this the result of clamping once more.
  void narrow(double newLow, double newHigh) {
    low = std::clamp(low, newLow, newHigh);
    high = std::clamp(high, newLow, newHigh);
  }

  Value value;
  double low = -kInfinity, high = kInfinity;
};
} // namespace

static std::optional<WithNumber> matchNumberOnRight(Value lhs, Value rhs) {
  std::optional<double> number = matchUniform(rhs);
  if (!lhs || !number || std::isnan(*number) ||
      !isa<FloatType>(getElementTypeOrSelf(lhs)) ||
      !broadcastsTo(getTensorType(rhs).getShape(),
                    getTensorType(lhs).getShape()))
    return std::nullopt;
  return WithNumber{lhs, *number};
}

static std::optional<WithNumber> matchNumber(Value lhs, Value rhs) {
  std::optional<WithNumber> match = matchNumberOnRight(lhs, rhs);
  return match ? match : matchNumberOnRight(rhs, lhs);
}

/// Matches a commutative `Op` of a tensor and a number.
template <typename Op>
static std::optional<WithNumber> matchOp(NNBuilder &b, Value value) {
  auto op = b.getProducer<Op>(value);
  return op ? matchNumber(op.getLhs(), op.getRhs()) : std::nullopt;
}

static Clamp matchClamp(NNBuilder &b, Value value) {
  if (auto relu = b.getProducer<ReluOp>(value))
    return {relu.getInput(), 0};
  if (auto clip = b.getProducer<ClipOp>(value);
      clip && clip.getLow() <= clip.getHigh())
    return {clip.getInput(), clip.getLowAttr().getValueAsDouble(),
            clip.getHighAttr().getValueAsDouble()};
  if (std::optional<WithNumber> max = matchOp<MaxOp>(b, value))
    return {max->value, max->number};
  if (std::optional<WithNumber> min = matchOp<MinOp>(b, value))
    return {min->value, -kInfinity, min->number};
  return {value};
}

static bool isFiniteF32(double number) {
  return std::abs(number) <= std::numeric_limits<float>::max() &&
         static_cast<float>(number) == number;
}

Value nn::createClamp(NNBuilder &b, Value value, double low, double high) {
  if (!value)
    return {};
  Clamp clamp = matchClamp(b, value);
  clamp.narrow(low, high);
  value = clamp.value;
  if (isFiniteF32(clamp.low) && isFiniteF32(clamp.high))
    return b.make<ClipOp>(value, b.getF32FloatAttr(clamp.low),
                          b.getF32FloatAttr(clamp.high));
  Type element = getElementTypeOrSelf(value);
  if (clamp.low == 0)
    value = b.make<ReluOp>(value);
  else if (clamp.low != -kInfinity)
    value = b.make<MaxOp>(value, b.scalar(b.getFloatAttr(element, clamp.low)));
  if (clamp.high != kInfinity)
    value = b.make<MinOp>(value, b.scalar(b.getFloatAttr(element, clamp.high)));
  return value;
}

Value nn::createMax(NNBuilder &b, Value lhs, Value rhs) {
  if (std::optional<WithNumber> match = matchNumber(lhs, rhs))
    return createClamp(b, match->value, match->number, kInfinity);
  return b.make<MaxOp>(lhs, rhs);
}

Value nn::createMin(NNBuilder &b, Value lhs, Value rhs) {
  if (std::optional<WithNumber> match = matchNumber(lhs, rhs))
    return createClamp(b, match->value, -kInfinity, match->number);
  return b.make<MinOp>(lhs, rhs);
}

Value nn::createLimitOfNaN(NNBuilder &b, Value value, Value limit,
                           bool isLower) {
  Value isInside =
      b.make<CompareOp>(value, limit, isLower ? Predicate::Gt : Predicate::Lt);
  return b.make<SelectOp>(isInside, value, limit);
}

/// Matches what `createLimitOfNaN` builds, or gives a null value.
static Clamp matchLimitOfNaN(NNBuilder &b, Value value) {
  auto select = b.getProducer<SelectOp>(value);
  auto compare =
      select ? b.getProducer<CompareOp>(select.getCondition()) : CompareOp();
  if (!compare || compare.getLhs() != select.getIfTrue())
    return {};
  auto match = matchNumberOnRight(select.getIfTrue(), select.getIfFalse());
  if (!match || matchUniform(compare.getRhs()) != match->number ||
      select.getType() != match->value.getType())
    return {};
  if (compare.getPredicate() == Predicate::Gt)
    return {match->value, match->number};
  if (compare.getPredicate() == Predicate::Lt)
    return {match->value, -kInfinity, match->number};
  return {};
}

/// In `x * clamp(x + 3)`, a NaN survives whatever the clamp makes of it. Gives
/// such a `gate` in the form that keeps NaN, or null.
static Value simplifyGate(NNBuilder &b, Value x, Value gate) {
  Clamp outer = matchLimitOfNaN(b, gate);
  Clamp inner = matchLimitOfNaN(b, outer.value);
  std::optional<WithNumber> shift = matchOp<AddOp>(b, inner.value);
  if (!shift || shift->value != x || !std::isfinite(shift->number))
    return {};
  inner.narrow(outer.low, outer.high);
  return createClamp(b, inner.value, inner.low, inner.high);
}

/// Returns the mean that a sum times `factor` is, or null.
static Value simplifyScaledSum(NNBuilder &b, Value sum, double factor) {
  auto isInverse = [&](double count) {
    double epsilon = getElementTypeOrSelf(sum).isF64()
                         ? std::numeric_limits<double>::epsilon()
                         : std::numeric_limits<float>::epsilon();
    return std::abs(factor * count - 1) <= epsilon;
  };
  if (std::optional<WithNumber> product = matchOp<MulOp>(b, sum);
      product && b.getProducer<AvgPoolOp>(product->value) &&
      isInverse(product->number))
    return product->value;

  auto reduce = b.getProducer<ReduceOp>(sum);
  if (!reduce || reduce.getKind() != ReduceKind::Sum || !sum.hasOneUse())
    return {};
  // A dynamic size is negative, and so makes the count 0.
  double count = 1;
  for (int64_t axis : reduce.getAxes())
    count *= std::max<double>(reduce.getInput().getType().getDimSize(axis), 0);
  return isInverse(count) ? b.make<ReduceOp>(reduce.getInput(),
                                             ReduceKind::Mean, reduce.getAxes())
                          : Value();
}

Value nn::createMul(NNBuilder &b, Value lhs, Value rhs) {
  if (std::optional<WithNumber> match = matchNumber(lhs, rhs))
    if (Value mean = simplifyScaledSum(b, match->value, match->number))
      return mean;
  for (auto [x, gate] : {std::pair(lhs, rhs), std::pair(rhs, lhs)})
    if (Value clamp = simplifyGate(b, x, gate))
      return b.make<MulOp>(x, clamp);
  return b.make<MulOp>(lhs, rhs);
}

/// Returns the x of `1 / (1 + exp(-x))`, or null.
static Value matchSigmoid(NNBuilder &b, Value numerator, Value denominator) {
  std::optional<WithNumber> one = matchNumberOnRight(denominator, numerator);
  std::optional<WithNumber> sum = matchOp<AddOp>(b, denominator);
  if (!one || one->number != 1 || !sum || sum->number != 1)
    return {};
  auto exp = b.getProducer<ExpOp>(sum->value);
  auto neg = exp ? b.getProducer<NegOp>(exp.getInput()) : NegOp();
  return neg ? Value(neg.getInput()) : Value();
}

Value nn::createDiv(NNBuilder &b, Value lhs, Value rhs) {
  if (std::optional<WithNumber> match = matchNumberOnRight(lhs, rhs))
    if (Value mean = simplifyScaledSum(b, lhs, 1 / match->number))
      return mean;
  if (Value x = matchSigmoid(b, lhs, rhs))
    return b.make<SigmoidOp>(x);
  return b.make<DivOp>(lhs, rhs);
}

Value nn::createReduce(NNBuilder &b, Value value, ReduceKind kind,
                       ArrayRef<int64_t> axes) {
  SmallVector<int64_t> all(axes);
  if (auto producer = b.getProducer<ReduceOp>(value);
      producer && producer.getKind() == kind && value.hasOneUse()) {
    value = producer.getInput();
    llvm::append_range(all, producer.getAxes());
  }
  llvm::sort(all);
  all.erase(llvm::unique(all), all.end());
  return b.make<ReduceOp>(value, kind, ArrayRef(all));
}

/// Returns `list` as an attribute, or null if it only repeats the default.
static DenseI64ArrayAttr getUnlessAll(Builder &b, ArrayRef<int64_t> list,
                                      int64_t byDefault) {
  bool isDefault =
      llvm::all_of(list, [&](int64_t entry) { return entry == byDefault; });
  return isDefault ? DenseI64ArrayAttr() : b.getDenseI64ArrayAttr(list);
}

template <typename Op, typename... Flags>
static Value createPool(NNBuilder &b, Value value, DataFormat format,
                        const Window &window, Flags... flags) {
  return b.make<Op>(
      value, format, ArrayRef(window.kernel),
      getUnlessAll(b, window.strides, 1), getUnlessAll(b, window.dilations, 1),
      getUnlessAll(b, window.pads, 0), /*ceil_mode=*/false, flags...);
}

/// If `value` is an image with a border of a number that `isNeutral`, moves the
/// border into `window`, and returns the image within.
static Value absorbPad(NNBuilder &b, Value value, DataFormat format,
                       Window &window, function_ref<bool(double)> isNeutral) {
  auto pad = b.getProducer<PadOp>(value);
  auto number =
      pad ? dyn_cast_if_present<FloatAttr>(pad.getValueAttr()) : FloatAttr();
  // A dilated window could miss the image altogether.
  if (!number || !isNeutral(number.getValueAsDouble()) || window.isPadded() ||
      getUnlessAll(b, window.dilations, 1))
    return {};
  window.pads.clear();
  for (ArrayRef<int64_t> amounts : {pad.getLow(), pad.getHigh()}) {
    if (amounts[0] != 0 || amounts[getChannelDim(format, amounts.size())] != 0)
      return {};
    llvm::append_range(window.pads, amounts.slice(getFirstSpatialDim(format),
                                                  window.getRank()));
  }
  return pad.getInput();
}

Value nn::createMaxPool(NNBuilder &b, Value value, DataFormat format,
                        const Window &window, double floor) {
  Window padded = window;
  Value inner = absorbPad(b, value, format, padded,
                          [&](double number) { return number <= floor; });
  Value pool = createPool<MaxPoolOp>(b, inner, format, padded);
  return pool ? pool : createPool<MaxPoolOp>(b, value, format, window);
}

Value nn::createAvgPool(NNBuilder &b, Value value, DataFormat format,
                        const Window &window) {
  Window padded = window;
  Value inner = absorbPad(b, value, format, padded,
                          [](double number) { return number == 0; });
  Value pool =
      createPool<AvgPoolOp>(b, inner, format, padded, /*count_pads=*/true);
  return pool ? pool : createPool<AvgPoolOp>(b, value, format, window);
}

/// TOSA wants the last window to end with the image, so producers cut off the
/// rest. Returns whether `slice` does only that.
static bool dropsOnlyUnread(SliceOp slice, DataFormat format,
                            const Window &window) {
  if (!llvm::all_of(slice.getStarts(), [](int64_t at) { return at == 0; }) ||
      !llvm::all_of(slice.getSteps(), [](int64_t step) { return step == 1; }))
    return false;
  ImageShape full(slice.getInput(), format), cut(slice.getOutput(), format);
  if (full.batch != cut.batch || full.channels != cut.channels ||
      ShapedType::isDynamicShape(full.spatial) ||
      ShapedType::isDynamicShape(cut.spatial))
    return false;
  for (auto [from, to, pad] :
       llvm::zip_equal(full.spatial, cut.spatial, window.getPadEnd()))
    if (from != to && pad != 0)
      return false;
  auto silent = [&] { return emitSilentError(slice.getContext()); };
  return succeeded(window.verify(slice.getType().getRank(), silent)) &&
         succeeded(window.slideOver(full.spatial, silent)) &&
         succeeded(window.slideOver(cut.spatial, silent)) &&
         full.spatial == cut.spatial;
}

Value nn::createConv(NNBuilder &b, Value value, Value filter, DataFormat format,
                     const Window &window, int64_t groups) {
  for (auto slice = b.getProducer<SliceOp>(value);
       slice && dropsOnlyUnread(slice, format, window);
       slice = b.getProducer<SliceOp>(value))
    value = slice.getInput();
  return b.make<ConvOp>(value, filter, format,
                        getUnlessAll(b, window.strides, 1),
                        getUnlessAll(b, window.dilations, 1),
                        getUnlessAll(b, window.pads, 0), groups);
}

//===- Stretches.cpp - What a resize does to each dimension ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Import/ONNX/Stretches.h"

#include "Import/ONNX/Formula.h"
#include "Import/ONNX/Slice.h"

#include <cmath>

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nnopt;

/// The longest dimension before or after a resize. It keeps the products of
/// lengths and of a scale's terms within 64 bits.
static constexpr int64_t kMaxLength = 1 << 28;

/// Returns the first convergent of `scale`'s continued fraction that rounds to
/// it, which recovers the 3/5 that was meant by 0.6f.
static Ratio getRatio(float scale) {
  int64_t divisor = 1;
  double whole = scale;
  while (whole != std::floor(whole)) {
    whole *= 2;
    divisor *= 2;
  }
  auto dividend = static_cast<int64_t>(whole);
  std::pair<int64_t, int64_t> previous{0, 1}, ratio{1, 0};
  do {
    int64_t term = dividend / divisor;
    dividend = std::exchange(divisor, dividend % divisor);
    previous = std::exchange(ratio, {term * ratio.first + previous.first,
                                     term * ratio.second + previous.second});
  } while (divisor != 0 &&
           float(double(ratio.first) / double(ratio.second)) != scale);
  return {ratio.first, ratio.second};
}

/// As above, for a scale that arrives at run time. It recovers the fractions
/// whose denominators are up to 16, and is within 2^-31 of any other scale.
static FailureOr<Ratio> getRatioAtRunTime(Node &node, const Formula &scale) {
  constexpr int64_t kCommon = 720720, kFine = 1 << 30;
  Formula simple = (scale.toF64() * kCommon).apply<RoundOp>();
  Formula fits = (simple / kCommon).toF32().is(Predicate::Eq, scale);
  Formula fine = (scale.toF64() * kFine).apply<RoundOp>();
  FailureOr<Size> numerator = simple.where(fits, fine).toSize();
  FailureOr<Size> isSimple = fits.toSize();
  if (failed(numerator) || failed(isSimple))
    return failure();
  for (const Demand &demand : {Demand::atMost(1, *numerator),
                               Demand::atMost(*numerator, kMaxLength * kFine)})
    if (failed(node.require(demand, "expects positive scales up to 2^28")))
      return failure();
  return Ratio{*numerator, Size::ifZero(*isSimple, kFine, kCommon)};
}

static LogicalResult emitBadLength(Node &node, int64_t dim, double to) {
  return node.emitError() << "cannot resize dimension " << dim << " of "
                          << node.getType(0) << " to " << to << " elements";
}

static LogicalResult verifyLengths(Node &node, int64_t dim, const Size &to) {
  Size from = node.getInputShape(0)[dim];
  for (const Demand &demand :
       {Demand::atMost(from, kMaxLength), Demand::atMost(0, to),
        Demand::atMost(to, kMaxLength),
        Demand::atMost(Size::min(to, 1), from)}) {
    if (from.isStatic() && to.isStatic() && !demand.lhs.isAtMost(demand.rhs))
      return emitBadLength(node, dim, static_cast<double>(to.getStatic()));
    if (failed(node.require(demand, "cannot resize dimension " + Twine(dim))))
      return failure();
  }
  return success();
}

static LogicalResult verifyCount(Node &node, StringRef name, int64_t count,
                                 ArrayRef<int64_t> axes) {
  if (count != llvm::size(axes))
    return node.emitError()
           << "expects " << axes.size() << " " << name << ", but got " << count;
  return success();
}

/// Returns an element of a small list as a scalar, which is a constant if that
/// element is known.
static Formula takeListElement(Node &node, Value list, int64_t position) {
  auto [source, index] = traceElement(list, position);
  source = node.reshape(node.fold(source), {ReshapeOp::kRest});
  if (!source)
    return {node, {}};
  Slice slice(getTensorType(source));
  slice.take(0, index, 1);
  return {node, node.reshape(slice.create(node, source), {})};
}

/// Returns input `index` as `count` floats, or null.
static Value getFloatList(Node &node, size_t index, int64_t count) {
  RankedTensorType type = node.getType(index);
  if (!isa<FloatType>(type.getElementType()) ||
      (type.hasStaticShape() && type.getNumElements() != count))
    return {};
  return reshapeTo(node, node.getInput(index), {count});
}

/// Reads the scales from input `index`, or else from the attribute.
static FailureOr<SmallVector<Formula>> getScales(Node &node, size_t index,
                                                 ArrayRef<int64_t> axes) {
  SmallVector<Formula> scales;
  if (!node.getInput(index)) {
    SmallVector<float> given = node.getFloats("scales");
    // Before opset 7, Upsample takes only images.
    if (node.getOpset() < 7)
      given = {1, 1, node.getFloat("height_scale"),
               node.getFloat("width_scale")};
    if (failed(verifyCount(node, "scales", llvm::size(given), axes)))
      return failure();
    for (float scale : given)
      scales.emplace_back(
          node, node.createScalar(node.getBuilder().getF32Type(), scale));
    return scales;
  }
  RankedTensorType type = node.getType(index);
  if (!type.getElementType().isF32())
    return node.emitError() << "needs its input 'scales' to be floats";
  if (type.hasStaticShape() &&
      failed(verifyCount(node, "scales", type.getNumElements(), axes)))
    return failure();
  Value list = getFloatList(node, index, llvm::size(axes));
  if (!list)
    return failure();
  for (int64_t i : llvm::seq(llvm::size(axes)))
    scales.push_back(takeListElement(node, list, i));
  return scales;
}

/// Returns the value of a scalar float, if it is known.
static std::optional<double> getKnownFloat(Node &node, const Formula &scalar) {
  std::optional<ConstantData> data =
      scalar.getValue() ? node.getKnown(scalar.getValue()) : std::nullopt;
  return data ? std::optional(data->getFloat(0)) : std::nullopt;
}

static FailureOr<Stretches> stretchByScales(Node &node, size_t index,
                                            ArrayRef<int64_t> axes) {
  FailureOr<SmallVector<Formula>> scales = getScales(node, index, axes);
  if (failed(scales))
    return failure();
  Stretches stretches;
  for (auto [dim, scale] : llvm::zip_equal(axes, *scales)) {
    std::optional<double> known = getKnownFloat(node, scale);
    if (known && (!std::isfinite(*known) || *known <= 0))
      return node.emitError() << "expects positive scales, but got " << *known;
    if (known == 1)
      continue;
    // In single precision, as in ONNX Runtime, 10 * 0.7f is 7.
    Size from = node.getInputShape(0)[dim];
    Formula length = Formula(node, node.createSizes(from)).toF32() * scale;
    if (std::optional<double> exact = getKnownFloat(node, length);
        exact > kMaxLength)
      return emitBadLength(node, dim, *exact);
    FailureOr<Size> to = length.toSize();
    if (failed(to) || failed(verifyLengths(node, dim, *to)))
      return failure();
    // A scale outside these bounds can only give an empty result.
    FailureOr<Ratio> ratio =
        known ? getRatio(static_cast<float>(
                    std::clamp(*known, 0.5 / kMaxLength, 1.0 * kMaxLength)))
              : getRatioAtRunTime(node, scale);
    if (failed(ratio))
      return failure();
    stretches.push_back({dim, from, *to, *ratio});
  }
  return stretches;
}

/// Cancels a length that is a multiple of the other, so that the ratio may be
/// static.
static Ratio divideLengths(const Size &to, const Size &from) {
  if (std::optional<Size> growth = to.divideExactly(from))
    return {*growth, 1};
  if (std::optional<Size> shrinkage = from.divideExactly(to))
    return {1, *shrinkage};
  return {to, from};
}

/// Gives all the stretches the smallest of their scales, or the largest.
static LogicalResult keepAspectRatio(Node &node, Stretches &stretches,
                                     bool takesSmallest) {
  Ratio scale = stretches.front().scale;
  for (const Stretch &stretch : stretches) {
    auto [p, q] = stretch.scale;
    Size excess = p * scale.denominator - scale.numerator * q;
    Size test = takesSmallest ? excess : 0 - excess;
    scale = {Size::ifNegative(test, p, scale.numerator),
             Size::ifNegative(test, q, scale.denominator)};
  }
  for (Stretch &stretch : stretches) {
    stretch.scale = scale;
    stretch.to = (2 * stretch.from * scale.numerator + scale.denominator)
                     .floorDiv(2 * Size::max(scale.denominator, 1));
    if (failed(verifyLengths(node, stretch.dim, stretch.to)))
      return failure();
  }
  return success();
}

static FailureOr<Stretches> stretchToSizes(Node &node, size_t index,
                                           ArrayRef<int64_t> axes) {
  FailureOr<SizeVector> sizes = node.getSizes(index, "sizes", axes.size());
  if (failed(sizes) ||
      failed(verifyCount(node, "sizes", llvm::size(*sizes), axes)))
    return failure();
  Stretches stretches;
  for (auto [dim, to] : llvm::zip_equal(axes, *sizes)) {
    Size from = node.getInputShape(0)[dim];
    if ((to != from || to.isStatic()) && failed(verifyLengths(node, dim, to)))
      return failure();
    if (from != 0)
      stretches.push_back({dim, from, to, divideLengths(to, from)});
  }

  StringRef policy = node.getString("keep_aspect_ratio_policy", "stretch");
  if (!llvm::is_contained({"stretch", "not_larger", "not_smaller"}, policy))
    return node.emitError()
           << "has the unsupported keep_aspect_ratio_policy '" << policy << "'";
  if (policy != "stretch" && !stretches.empty() &&
      failed(keepAspectRatio(node, stretches, policy == "not_larger")))
    return failure();
  return stretches;
}

/// Adds the region of interest, and leaves out the dimensions that stay as they
/// are.
static LogicalResult addRegion(Node &node, ArrayRef<int64_t> axes,
                               Stretches &stretches) {
  if (!node.getInput(1))
    return node.emitError() << "needs 'roi' to crop";
  int64_t count = llvm::size(axes);
  auto complain = [&] {
    return node.emitError()
           << "expects 'roi' to be " << 2 * count << " finite floats";
  };
  Value region = getFloatList(node, 1, 2 * count);
  if (!region)
    return complain();
  Stretches cropped;
  for (int64_t i : llvm::seq(count)) {
    Size from = node.getInputShape(0)[axes[i]];
    Stretch stretch{axes[i], from, from, {1, 1}};
    for (const Stretch &given : stretches)
      if (given.dim == stretch.dim)
        stretch = given;
    Formula begin = takeListElement(node, region, i).toF64();
    Formula end = takeListElement(node, region, i + count).toF64();
    std::optional<double> first = getKnownFloat(node, begin);
    std::optional<double> last = getKnownFloat(node, end);
    if (!std::isfinite(first.value_or(0)) || !std::isfinite(last.value_or(0)))
      return complain();
    if (stretch.to == from && first == 0 && last == 1)
      continue;
    stretch.begin = begin.getValue();
    stretch.end = end.getValue();
    cropped.push_back(stretch);
  }
  stretches = std::move(cropped);
  return success();
}

FailureOr<Stretches> nnopt::getUpsampleStretches(Node &node) {
  return stretchByScales(node, 1,
                         llvm::to_vector(llvm::seq(node.getType(0).getRank())));
}

FailureOr<Stretches> nnopt::getResizeStretches(Node &node, bool crops) {
  constexpr size_t kScales = 2, kSizes = 3;
  int64_t rank = node.getType(0).getRank();
  FailureOr<Node::List> axes = node.resolveAxes(node.getInts("axes"), rank);
  if (failed(axes))
    return failure();
  if (axes->empty())
    llvm::append_range(*axes, llvm::seq(rank));
  // Before opset 13, an empty tensor stands for an absent one.
  auto isGiven = [&](size_t index) {
    return node.getInput(index) &&
           !llvm::is_contained(node.getType(index).getShape(), 0);
  };
  if (isGiven(kScales) == isGiven(kSizes))
    return node.emitError() << "expects either 'scales' or 'sizes'";
  node.ignore("keep_aspect_ratio_policy");
  FailureOr<Stretches> stretches = isGiven(kSizes)
                                       ? stretchToSizes(node, kSizes, *axes)
                                       : stretchByScales(node, kScales, *axes);
  if (succeeded(stretches) && crops &&
      failed(addRegion(node, *axes, *stretches)))
    return failure();
  return stretches;
}

//===- Resize.cpp - Operators that resample -------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Import/ONNX/Handlers.h"

#include "llvm/ADT/StringSwitch.h"

#include <cmath>
#include <numeric>

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nnopt;

/// The longest dimension before or after a resize. It keeps the products of
/// lengths and of a scale's terms within 64 bits.
static constexpr int64_t kMaxLength = 1 << 28;

namespace {
enum class Coordinates {
  AlignCorners,
  Asymmetric,
  HalfPixel,
  HalfPixelSymmetric,
  PyTorchHalfPixel,
  TensorFlowHalfPixel,
};

struct Ratio {
  bool operator<(Ratio other) const {
    return numerator * other.denominator < other.numerator * denominator;
  }
  int64_t numerator, denominator;
};

/// What happens to one dimension. `scale` need not be exactly `to / from`.
struct Stretch {
  int64_t dim, from, to;
  Ratio scale;
};
using Stretches = SmallVector<Stretch>;

/// Element `i` samples the input at `(i * step + offset) / divisor`.
struct Sampling {
  int64_t step = 0, offset = 0, divisor = 1;
};
} // namespace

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
  Ratio previous{0, 1}, ratio{1, 0};
  do {
    int64_t term = dividend / divisor;
    dividend = std::exchange(divisor, dividend % divisor);
    previous = std::exchange(
        ratio, Ratio{term * ratio.numerator + previous.numerator,
                     term * ratio.denominator + previous.denominator});
  } while (divisor != 0 &&
           float(double(ratio.numerator) / double(ratio.denominator)) != scale);
  return ratio;
}

static LogicalResult verifyLengths(Node &node, int64_t dim, double to) {
  int64_t from = node.getType(0).getDimSize(dim);
  if (from > kMaxLength || to < 0 || to > kMaxLength || (from == 0 && to > 0))
    return node.emitError() << "cannot resize dimension " << dim << " of "
                            << node.getType(0) << " to " << to << " elements";
  return success();
}

static LogicalResult verifyCount(Node &node, StringRef name, int64_t count,
                                 ArrayRef<int64_t> axes) {
  if (count != llvm::size(axes))
    return node.emitError()
           << "expects " << axes.size() << " " << name << ", but got " << count;
  return success();
}

/// Reads the scales from input `index`, or else from the attribute.
static FailureOr<SmallVector<float>> getScales(Node &node, size_t index,
                                               ArrayRef<int64_t> axes) {
  if (!node.getInput(index)) {
    SmallVector<float> scales = node.getFloats("scales");
    if (failed(verifyCount(node, "scales", llvm::size(scales), axes)))
      return failure();
    return scales;
  }
  std::optional<ConstantData> data = node.getKnown(node.getInput(index));
  if (!data || !data->getType().getElementType().isF32())
    return node.emitError() << "needs its input 'scales' to be constant floats";
  if (failed(verifyCount(node, "scales", data->size(), axes)))
    return failure();
  return llvm::to_vector_of<float>(data->getFloats());
}

static FailureOr<Stretches> stretchByScales(Node &node, size_t index,
                                            ArrayRef<int64_t> axes) {
  FailureOr<SmallVector<float>> scales = getScales(node, index, axes);
  if (failed(scales))
    return failure();
  Stretches stretches;
  for (auto [dim, scale] : llvm::zip_equal(axes, *scales)) {
    if (!std::isfinite(scale) || scale <= 0)
      return node.emitError() << "expects positive scales, but got " << scale;
    int64_t from = node.getType(0).getDimSize(dim);
    if (scale == 1)
      continue;
    if (ShapedType::isDynamic(from))
      return node.emitNeedsStaticShape();
    // In single precision, as in ONNX Runtime, 10 * 0.7f is 7.
    float to = std::floor(static_cast<float>(from) * scale);
    if (failed(verifyLengths(node, dim, to)))
      return failure();
    stretches.push_back({dim, from, static_cast<int64_t>(to),
                         to == 0 ? Ratio{0, 1} : getRatio(scale)});
  }
  return stretches;
}

static FailureOr<Stretches> stretchToSizes(Node &node, size_t index,
                                           ArrayRef<int64_t> axes) {
  FailureOr<Node::List> sizes = node.getIntegers(index, "sizes");
  if (failed(sizes) ||
      failed(verifyCount(node, "sizes", llvm::size(*sizes), axes)))
    return failure();
  Stretches stretches;
  for (auto [dim, to] : llvm::zip_equal(axes, *sizes)) {
    int64_t from = node.getType(0).getDimSize(dim);
    if (ShapedType::isDynamic(from))
      return node.emitNeedsStaticShape();
    if (failed(verifyLengths(node, dim, static_cast<double>(to))))
      return failure();
    if (from > 0)
      stretches.push_back({dim, from, to, {to, from}});
  }

  StringRef policy = node.getString("keep_aspect_ratio_policy", "stretch");
  if (!llvm::is_contained({"stretch", "not_larger", "not_smaller"}, policy))
    return node.emitError()
           << "has the unsupported keep_aspect_ratio_policy '" << policy << "'";
  if (policy == "stretch" || stretches.empty())
    return stretches;
  auto [least, most] = std::minmax_element(
      stretches.begin(), stretches.end(),
      [](const Stretch &a, const Stretch &b) { return a.scale < b.scale; });
  Ratio scale = (policy == "not_larger" ? least : most)->scale;
  for (Stretch &stretch : stretches) {
    stretch.scale = scale;
    stretch.to = (2 * stretch.from * scale.numerator + scale.denominator) /
                 (2 * scale.denominator);
    if (failed(
            verifyLengths(node, stretch.dim, static_cast<double>(stretch.to))))
      return failure();
  }
  return stretches;
}

static Sampling getSampling(const Stretch &stretch, Coordinates coordinates) {
  if (stretch.to == 0)
    return {};
  auto [p, q] = stretch.scale;
  Sampling halfPixel{2 * q, q - p, 2 * p};
  switch (coordinates) {
  case Coordinates::AlignCorners:
    return stretch.to == 1 ? Sampling()
                           : Sampling{stretch.from - 1, 0, stretch.to - 1};
  case Coordinates::Asymmetric:
    return {q, 0, p};
  case Coordinates::HalfPixel:
    return halfPixel;
  case Coordinates::HalfPixelSymmetric:
    return {2 * q, (stretch.from - 1) * p - (stretch.to - 1) * q, 2 * p};
  case Coordinates::PyTorchHalfPixel:
    return stretch.to == 1 ? Sampling() : halfPixel;
  case Coordinates::TensorFlowHalfPixel:
    return {2 * q, q, 2 * p};
  }
  llvm_unreachable("unknown coordinates");
}

static Value resize(Node &node, Value input, ArrayRef<Stretch> stretches,
                    Coordinates coordinates, Interpolation interpolation) {
  int64_t rank = node.getType(0).getRank();
  Node::List sizes(rank, ResizeOp::kUnchanged), steps(rank, 1),
      offsets(rank, 0), divisors(rank, 1);
  for (const Stretch &stretch : stretches) {
    if (stretch.scale.numerator == stretch.scale.denominator)
      continue;
    auto [step, offset, divisor] = getSampling(stretch, coordinates);
    int64_t common = std::gcd(std::gcd(step, offset), divisor);
    sizes[stretch.dim] = stretch.to;
    steps[stretch.dim] = step / common;
    offsets[stretch.dim] = offset / common;
    divisors[stretch.dim] = divisor / common;
  }
  return node.create<ResizeOp>(input, interpolation, sizes, steps, offsets,
                               divisors);
}

static FailureOr<bool> isLinear(Node &node) {
  StringRef mode = node.getString("mode", "nearest");
  if (mode != "nearest" && mode != "linear")
    return node.emitError() << "has the unsupported mode '" << mode << "'";
  return mode == "linear";
}

/// Imports Upsample, and the Resize of opset 10, which may also shrink.
static LogicalResult importUpsample(Node &node) {
  FailureOr<bool> linear = isLinear(node);
  if (failed(linear))
    return failure();
  FailureOr<Stretches> stretches = stretchByScales(
      node, 1, llvm::to_vector(llvm::seq(node.getType(0).getRank())));
  if (failed(stretches))
    return failure();
  Value value = node.getInput(0);
  if (*linear)
    return node.setOutputs(resize(node, value, *stretches,
                                  Coordinates::Asymmetric,
                                  Interpolation::Linear));

  // ONNX leaves the rounding open. ONNX Runtime rounds up where it shrinks.
  Stretches shrinking, growing;
  for (const Stretch &stretch : *stretches)
    (stretch.scale < Ratio{1, 1} ? shrinking : growing).push_back(stretch);
  if (!shrinking.empty())
    value = resize(node, value, shrinking, Coordinates::Asymmetric,
                   Interpolation::Ceil);
  if (!growing.empty())
    value = resize(node, value, growing, Coordinates::Asymmetric,
                   Interpolation::Floor);
  return node.setOutputs(value);
}

static FailureOr<Interpolation> getInterpolation(Node &node) {
  FailureOr<bool> linear = isLinear(node);
  if (failed(linear))
    return failure();
  StringRef name = node.getString("nearest_mode", "round_prefer_floor");
  if (*linear)
    return Interpolation::Linear;
  if (auto rounding =
          llvm::StringSwitch<std::optional<Interpolation>>(name)
              .Case("ceil", Interpolation::Ceil)
              .Case("floor", Interpolation::Floor)
              .Case("round_prefer_ceil", Interpolation::RoundHalfUp)
              .Case("round_prefer_floor", Interpolation::RoundHalfDown)
              .Default(std::nullopt))
    return *rounding;
  return node.emitError() << "has the unsupported nearest_mode '" << name
                          << "'";
}

static FailureOr<Coordinates> getCoordinates(Node &node) {
  StringRef name =
      node.getString("coordinate_transformation_mode", "half_pixel");
  if (auto coordinates =
          llvm::StringSwitch<std::optional<Coordinates>>(name)
              .Case("align_corners", Coordinates::AlignCorners)
              .Case("asymmetric", Coordinates::Asymmetric)
              .Case("half_pixel", Coordinates::HalfPixel)
              .Case("half_pixel_symmetric", Coordinates::HalfPixelSymmetric)
              .Case("pytorch_half_pixel", Coordinates::PyTorchHalfPixel)
              .Case("tf_half_pixel_for_nn", Coordinates::TensorFlowHalfPixel)
              .Default(std::nullopt))
    return *coordinates;
  return node.emitError()
         << "has the unsupported coordinate_transformation_mode '" << name
         << "'";
}

static FailureOr<Stretches> getStretches(Node &node) {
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
  if (isGiven(kSizes))
    return stretchToSizes(node, kSizes, *axes);
  node.ignore("keep_aspect_ratio_policy");
  return stretchByScales(node, kScales, *axes);
}

static LogicalResult importResize(Node &node) {
  if (node.getOpset() < 11)
    return importUpsample(node);
  if (node.getFlag("antialias"))
    return node.emitError() << "does not support 'antialias'";
  // These, like the input 'roi', matter only in the unsupported modes.
  for (StringRef name :
       {"cubic_coeff_a", "exclude_outside", "extrapolation_value"})
    node.ignore(name);
  FailureOr<Interpolation> interpolation = getInterpolation(node);
  if (failed(interpolation))
    return failure();
  FailureOr<Coordinates> coordinates = getCoordinates(node);
  if (failed(coordinates))
    return failure();
  FailureOr<Stretches> stretches = getStretches(node);
  if (failed(stretches))
    return failure();
  return node.setOutputs(
      resize(node, node.getInput(0), *stretches, *coordinates, *interpolation));
}

void nnopt::addResizeHandlers(HandlerTable &table) {
  table["Resize"] = {10, importResize};
  table["Upsample"] = {7, importUpsample};
}

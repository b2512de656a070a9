//===- Resize.cpp - Operators that resample -------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Import/ONNX/Handlers.h"
#include "Import/ONNX/Resampling.h"
#include "Import/ONNX/Shorthands.h"
#include "Import/ONNX/Stretches.h"

#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/StringSwitch.h"

#include <functional>
#include <numeric>

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nnopt;

namespace {
enum class Coordinates {
  AlignCorners,
  Asymmetric,
  /// Asymmetric, but so that rounding down rounds up where the tensor shrinks.
  AsymmetricUpsample,
  Crop,
  HalfPixel,
  HalfPixelSymmetric,
  PyTorchHalfPixel,
  TensorFlowHalfPixel,
};

/// Element `i` samples the input at `(i * step + offset) / divisor`.
struct Sampling {
  Size step = 0, offset = 0, divisor = 1;
};

struct Method {
  Coordinates coordinates;
  /// Linear stands for any filter.
  Interpolation interpolation;
  Filter filter;
};
} // namespace

static Sampling getSampling(const Stretch &stretch, Coordinates coordinates) {
  if (stretch.to == 0)
    return {};
  auto [p, q] = stretch.scale;
  Sampling halfPixel{2 * q, q - p, 2 * p};
  switch (coordinates) {
  case Coordinates::AlignCorners:
    return stretch.to == 1 ? Sampling()
                           : Sampling{Size::max(stretch.from - 1, 0), 0,
                                      Size::max(stretch.to - 1, 1)};
  case Coordinates::Asymmetric:
    return {q, 0, p};
  case Coordinates::AsymmetricUpsample:
    return {q, Size::ifNegative(p - q, p - 1, 0), p};
  case Coordinates::HalfPixel:
    return halfPixel;
  case Coordinates::HalfPixelSymmetric:
    return {2 * q, (stretch.from - 1) * p - (stretch.to - 1) * q, 2 * p};
  case Coordinates::PyTorchHalfPixel:
    halfPixel.offset = Size::ifZero(stretch.to - 1, 0, halfPixel.offset);
    return stretch.to == 1 ? Sampling() : halfPixel;
  case Coordinates::TensorFlowHalfPixel:
    // A scale of 1 leaves the dimension as it is.
    return {2 * q, Size::ifZero(p - q, 0, q), 2 * p};
  case Coordinates::Crop:
    break;
  }
  llvm_unreachable("the positions of a crop are not rational");
}

static int64_t getCommonFactor(const Size &size) {
  int64_t factor = size.getConstantTerm();
  for (const Size::Term &term : size.getTerms())
    factor = std::gcd(factor, term.coefficient);
  return factor;
}

/// Resizes with `nn.resize`, which knows only the plain methods.
static Value createResize(Node &node, Value input, ArrayRef<Stretch> stretches,
                          Coordinates coordinates,
                          Interpolation interpolation) {
  int64_t rank = node.getType(0).getRank();
  SizeVector sizes(rank, ResizeOp::kUnchanged), steps(rank, 1),
      offsets(rank, 0), divisors(rank, 1);
  for (const Stretch &stretch : stretches) {
    if (stretch.scale.isOne())
      continue;
    auto [step, offset, divisor] = getSampling(stretch, coordinates);
    int64_t common =
        std::gcd(std::gcd(getCommonFactor(step), getCommonFactor(offset)),
                 getCommonFactor(divisor));
    sizes[stretch.dim] = stretch.to;
    steps[stretch.dim] = step.floorDiv(common);
    offsets[stretch.dim] = offset.floorDiv(common);
    divisors[stretch.dim] = divisor.floorDiv(common);
  }
  SmallVector<Value> operands;
  SmallVector<Node::List, 4> lists;
  for (const SizeVector *list : {&sizes, &steps, &offsets, &divisors})
    lists.push_back(node.split(*list, operands));
  return node.create<ResizeOp>(input, operands, interpolation, lists[0],
                               lists[1], lists[2], lists[3]);
}

static Value applyFilters(Node &node, Value value, ArrayRef<Stretch> stretches,
                          const Method &method) {
  for (const Stretch &stretch : stretches) {
    if (stretch.scale.isOne())
      continue;
    Sampling sampling = getSampling(stretch, method.coordinates);
    auto getPositions = [&](const Formula &i) {
      return (i * Formula::get(node, sampling.step) +
              Formula::get(node, sampling.offset)) /
             Formula::get(node, sampling.divisor);
    };
    value = interpolate(node, value, stretch, getPositions, method.filter);
  }
  return value;
}

/// Samples the region of interest, which may reach outside the input.
static Value applyCrop(Node &node, Value value, ArrayRef<Stretch> stretches,
                       const Method &method) {
  SmallVector<Value> masks;
  for (const Stretch &stretch : stretches) {
    auto getPositions = [&](const Formula &i) {
      Formula gaps = Formula::get(node, stretch.to - 1);
      Formula parts = (i / gaps).where(gaps.is(Predicate::Ne, 0), 0.5);
      Formula begin(node, stretch.begin), end(node, stretch.end);
      // Rounding to f32, like the region, keeps its ends on the elements meant.
      return ((parts * (end - begin) + begin) *
              Formula::get(node, stretch.from - 1))
          .toF32()
          .toF64();
    };
    value = method.interpolation == Interpolation::Linear
                ? interpolate(node, value, stretch, getPositions, method.filter)
                : takeNearest(node, value, stretch, getPositions,
                              method.interpolation);
    if (!value)
      return {};
    masks.push_back(createInsideMask(node, stretch, getPositions));
  }
  Value outside =
      node.convert(node.createScalar(node.getBuilder().getF32Type(),
                                     node.getFloat("extrapolation_value")),
                   getElementTypeOrSelf(value));
  for (Value isInside : masks)
    value = node.create<SelectOp>(isInside, value, outside);
  return value;
}

static Value resize(Node &node, ArrayRef<Stretch> stretches,
                    const Method &method) {
  Value value = node.getInput(0);
  Type element = getElementTypeOrSelf(value);
  bool interpolates = method.interpolation == Interpolation::Linear;
  bool crops = method.coordinates == Coordinates::Crop;
  bool needsFilters =
      interpolates &&
      (method.filter.cubicCoefficient ||
       (method.filter.antialiases &&
        llvm::any_of(stretches, std::mem_fn(&Stretch::mayShrink))));
  // Integers are interpolated as floats that hold them, and then rounded.
  bool rounds = interpolates && element.isInteger();
  Builder &builder = node.getBuilder();
  if (rounds)
    value = node.convert(value, element.getIntOrFloatBitWidth() < 32
                                    ? builder.getF32Type()
                                    : builder.getF64Type());
  if (crops)
    value = applyCrop(node, widen(node, value), stretches, method);
  else if (needsFilters)
    value = applyFilters(node, widen(node, value), stretches, method);
  else
    value = createResize(node, value, stretches, method.coordinates,
                         method.interpolation);
  return node.convert(rounds ? node.create<RoundOp>(value) : value, element);
}

/// Imports Upsample, and the Resize of opset 10, which may also shrink.
static LogicalResult importUpsample(Node &node) {
  StringRef mode = node.getString("mode", "nearest");
  bool isLinear = mode == "linear" || mode == "bilinear";
  if (!isLinear && mode != "nearest")
    return node.emitError() << "has the unknown mode '" << mode << "'";
  FailureOr<Stretches> stretches = getUpsampleStretches(node);
  if (failed(stretches))
    return failure();
  if (isLinear)
    return node.setOutputs(
        resize(node, *stretches,
               {Coordinates::Asymmetric, Interpolation::Linear, {}}));

  // ONNX leaves the rounding open. ONNX Runtime rounds up where it shrinks.
  Stretches shrinking, others;
  for (const Stretch &stretch : *stretches)
    (stretch.shrinks() ? shrinking : others).push_back(stretch);
  Value value = node.getInput(0);
  if (!shrinking.empty())
    value = createResize(node, value, shrinking, Coordinates::Asymmetric,
                         Interpolation::Ceil);
  if (!others.empty())
    value = createResize(node, value, others, Coordinates::AsymmetricUpsample,
                         Interpolation::Floor);
  return node.setOutputs(value);
}

static FailureOr<Interpolation> getInterpolation(Node &node) {
  StringRef mode = node.getString("mode", "nearest");
  StringRef name = node.getString("nearest_mode", "round_prefer_floor");
  if (mode == "linear" || mode == "cubic")
    return Interpolation::Linear;
  if (mode != "nearest")
    return node.emitError() << "has the unknown mode '" << mode << "'";
  if (auto rounding =
          llvm::StringSwitch<std::optional<Interpolation>>(name)
              .Case("ceil", Interpolation::Ceil)
              .Case("floor", Interpolation::Floor)
              .Case("round_prefer_ceil", Interpolation::RoundHalfUp)
              .Case("round_prefer_floor", Interpolation::RoundHalfDown)
              .Default(std::nullopt))
    return *rounding;
  return node.emitError() << "has the unknown nearest_mode '" << name << "'";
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
              .Case("tf_crop_and_resize", Coordinates::Crop)
              .Case("tf_half_pixel_for_nn", Coordinates::TensorFlowHalfPixel)
              .Default(std::nullopt))
    return *coordinates;
  return node.emitError() << "has the unknown coordinate_transformation_mode '"
                          << name << "'";
}

static Filter getFilter(Node &node) {
  Filter filter;
  float coefficient = node.getFloat("cubic_coeff_a", -0.75F);
  if (node.getString("mode", "") == "cubic")
    filter.cubicCoefficient = coefficient;
  filter.antialiases = node.getFlag("antialias");
  filter.excludesOutside = node.getFlag("exclude_outside");
  return filter;
}

static LogicalResult importResize(Node &node) {
  if (node.getOpset() < 11)
    return importUpsample(node);
  node.ignore("extrapolation_value");
  FailureOr<Interpolation> interpolation = getInterpolation(node);
  if (failed(interpolation))
    return failure();
  FailureOr<Coordinates> coordinates = getCoordinates(node);
  if (failed(coordinates))
    return failure();
  FailureOr<Stretches> stretches =
      getResizeStretches(node, /*crops=*/coordinates == Coordinates::Crop);
  if (failed(stretches))
    return failure();
  return node.setOutputs(resize(
      node, *stretches, {*coordinates, *interpolation, getFilter(node)}));
}

void nnopt::addResizeHandlers(HandlerTable &table) {
  table["Resize"] = {10, importResize,
                     "A resized dimension has at most 2^28 elements. "
                     "Interpolated integers are rounded to the nearest."};
  table["Upsample"] = {1, importUpsample,
                       "As for Resize, which replaces it in opset 10."};
}

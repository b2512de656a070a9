//===- Stretches.cpp - What a resize does to each dimension ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Import/ONNX/Stretches.h"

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
    // Before opset 7, Upsample takes only images.
    if (node.getOpset() < 7)
      scales = {1, 1, node.getFloat("height_scale"),
                node.getFloat("width_scale")};
    if (failed(verifyCount(node, "scales", llvm::size(scales), axes)))
      return failure();
    return scales;
  }
  std::optional<ConstantData> data = node.computeKnown(node.getInput(index));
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

/// Adds the region of interest, and leaves out the dimensions that stay as they
/// are.
static LogicalResult addRegion(Node &node, ArrayRef<int64_t> axes,
                               Stretches &stretches) {
  if (!node.getInput(1))
    return node.emitError() << "needs 'roi' to crop";
  FailureOr<ConstantData> region = node.getConstant(1, "roi");
  if (failed(region))
    return failure();
  int64_t count = llvm::size(axes);
  if (!isa<FloatType>(region->getType().getElementType()) ||
      region->size() != 2 * count ||
      !llvm::all_of(region->getFloats(),
                    [](double bound) { return std::isfinite(bound); }))
    return node.emitError()
           << "expects 'roi' to be " << 2 * count << " finite floats";
  Stretches cropped;
  for (int64_t i : llvm::seq(count)) {
    int64_t from = node.getType(0).getDimSize(axes[i]);
    Stretch stretch{axes[i], from, from, {1, 1}};
    for (const Stretch &given : stretches)
      if (given.dim == stretch.dim)
        stretch = given;
    stretch.begin = region->getFloat(i);
    stretch.end = region->getFloat(i + count);
    if (stretch.to == from && stretch.begin == 0 && stretch.end == 1)
      continue;
    if (ShapedType::isDynamic(from))
      return node.emitNeedsStaticShape();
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

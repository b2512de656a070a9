//===- Sampling.cpp - Operators that read images between pixels -----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Import/ONNX/Formula.h"
#include "Import/ONNX/Handlers.h"
#include "Import/ONNX/Windows.h"

#include "llvm/ADT/StringSwitch.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nnopt;

namespace {
enum class SampleMode : uint8_t { Nearest, Linear, Cubic };

/// The pixels that each point reads along one axis, and their weights. Both are
/// floats of the shape [images, taps, points].
struct SampleTaps {
  Formula pixels, weights;
  int64_t count;
};
} // namespace

/// `positions` is in pixels, and has the shape [images, 1, points].
static SampleTaps getSampleTaps(Node &node, const Formula &positions,
                                Type element, SampleMode mode) {
  if (mode == SampleMode::Nearest)
    return {positions.apply<RoundOp>(), {node, {}}, 1};
  int64_t count = mode == SampleMode::Linear ? 2 : 4;
  Formula offsets =
      (Formula::iota(node, count) - (count / 2 - 1)).to(element).align(1, 3);
  Formula base = positions.apply<FloorOp>();
  Formula distance = (positions - base - offsets).apply<AbsOp>();
  if (mode == SampleMode::Linear)
    return {base + offsets, distance * -1 + 1, count};
  // This is Keys's kernel.
  constexpr double kSlope = -0.75;
  Formula near =
      (distance * (kSlope + 2) - (kSlope + 3)) * distance * distance + 1;
  Formula far = (((distance - 5) * distance + 8) * distance - 4) * kSlope;
  return {base + offsets, near.where(distance.is(Predicate::Le, 1), far),
          count};
}

/// Samples `images`, which has channels first, with zeros around it. The result
/// has the shape [images, points, channels].
static Formula sampleImages(Node &node, const Formula &images,
                            ArrayRef<Size> shape, ArrayRef<SampleTaps> axes,
                            const Size &points) {
  // Each choice of a tap per axis is a tap of the image, and each axis adds a
  // dimension in front of the others'.
  std::optional<Formula> pixels, weights, isInside;
  int64_t count = 1;
  for (auto [taps, size] : llvm::zip_equal(axes, shape.drop_front(2))) {
    auto combine = [&, &taps = taps](std::optional<Formula> &all,
                                     const Formula &own, auto function) {
      if (!all)
        all = own;
      else
        all = function(all->reshape({shape[0], count, 1, points}),
                       own.reshape({shape[0], 1, taps.count, points}))
                  .reshape({shape[0], count * taps.count, points});
    };
    combine(pixels, taps.pixels.toI64().clamp(0, size - 1),
            [&size = size](const Formula &outer, const Formula &own) {
              return outer * size + own;
            });
    combine(
        isInside, taps.pixels.isWithin(0, size - 1),
        [](const Formula &x, const Formula &y) { return x.apply<MinOp>(y); });
    if (taps.count > 1)
      combine(weights, taps.weights, std::multiplies<>());
    count *= taps.count;
  }
  // With channels last, a tap reads one run of memory.
  Formula table =
      images.reshape({shape[0], shape[1], Size::product(shape.drop_front(2))})
          .transpose({0, 2, 1});
  Formula terms(node, node.create<GatherNDOp>(
                          table.getValue(), pixels->align(0, 4).getValue(), 1));
  if (weights && terms.getValue())
    terms =
        terms * weights->to(getElementTypeOrSelf(terms.getValue())).align(0, 4);
  terms = terms.where(isInside->align(0, 4), 0);
  if (weights)
    terms = terms.reduce(ReduceKind::Sum, 1);
  return terms.reshape({shape[0], points, shape[1]});
}

/// Mirrors `pixels` into an axis of `size`, at the centres of its outermost
/// pixels or at their outer edges.
static Formula reflectPixels(const Formula &pixels, const Size &size,
                             bool atCentres) {
  double shift = atCentres ? 0 : 0.5;
  Size period = Size::max((size - atCentres) * 2, 1);
  Formula shifted = pixels + shift;
  Formula phase = shifted - (shifted / period).apply<FloorOp>() * period;
  return phase.apply<MinOp>(phase * -1 + period) - shift;
}

static LogicalResult importGridSample(Node &node) {
  StringRef name = node.getString("mode", "linear"),
            padding = node.getString("padding_mode", "zeros");
  auto mode = llvm::StringSwitch<std::optional<SampleMode>>(name)
                  .Case("nearest", SampleMode::Nearest)
                  .Cases("linear", "bilinear", SampleMode::Linear)
                  .Cases("cubic", "bicubic", SampleMode::Cubic)
                  .Default(std::nullopt);
  if (!mode)
    return node.emitError() << "has the unknown mode '" << name << "'";
  if (padding != "zeros" && padding != "border" && padding != "reflection")
    return node.emitError()
           << "has the unknown padding_mode '" << padding << "'";
  SizeVector shape = node.getInputShape(0), grid = node.getInputShape(1);
  int64_t rank = llvm::size(shape), dims = rank - 2;
  if (failed(verifyInputRank(node, 0, "X", 3, 10)) ||
      failed(verifyInputRank(node, 1, "grid", rank, rank)))
    return failure();
  grid.front() = shape[0];
  grid.back() = dims;
  if (failed(requireInputShape(node, 1, "grid", grid)))
    return failure();

  Size points = Size::product(ArrayRef(grid).slice(1, dims));
  Type real = getWideType(node.getType(1).getElementType());
  Formula coordinates = Formula(node, node.getInput(1))
                            .to(real)
                            .reshape({shape[0], points, dims})
                            .transpose({0, 2, 1});
  bool alignsCorners = node.getFlag("align_corners");
  SmallVector<SampleTaps, 3> axes;
  for (int64_t dim : llvm::seq(dims)) {
    // The first coordinate is for the innermost dimension.
    Formula along = coordinates.slice(1, dims - 1 - dim, 1) + 1;
    const Size &size = shape[dim + 2];
    Formula positions =
        alignsCorners ? along / 2 * (size - 1) : (along * size - 1) / 2;
    // Further out, every tap is the outermost pixel anyway.
    if (padding == "border")
      positions = positions.clamp(-2, size + 1);
    SampleTaps taps = getSampleTaps(node, positions, real, *mode);
    if (padding == "reflection")
      taps.pixels = reflectPixels(taps.pixels, size, alignsCorners);
    if (padding != "zeros")
      taps.pixels = taps.pixels.clamp(0, size - 1);
    axes.push_back(taps);
  }
  Type element = node.getType(0).getElementType();
  Formula images(node, node.getInput(0));
  if (mode != SampleMode::Nearest)
    images =
        element.isInteger() ? images.toF64() : images.to(getWideType(element));
  grid.pop_back();
  grid.insert(grid.begin() + 1, shape[1]);
  Formula samples = sampleImages(node, images, shape, axes, points).to(element);
  return node.setOutputs(samples.transpose({0, 2, 1}).reshape(grid).getValue());
}

/// Returns, for one axis, the pixel under each element of the kernel in each of
/// the windows, of which there are `counts`. Its shape is [windows * kernel].
static Formula getWindowPixels(Node &node, const Window &window,
                               ArrayRef<Size> counts, int64_t dim) {
  int64_t dims = llvm::size(counts);
  Formula starts =
      Formula::iota(node, counts[dim]) * window.strides[dim] - window.pads[dim];
  Formula offsets =
      Formula::iota(node, window.kernel[dim]) * window.dilations[dim];
  SizeVector shape(counts);
  llvm::append_range(shape, window.kernel);
  Formula pixels = starts.align(dim, 2 * dims) + offsets.align(dim, dims);
  return {node,
          node.flattenFrom(node.broadcastTo(pixels.getValue(), shape), 0)};
}

/// Samples each window into a row of a matrix, which the filter then
/// multiplies.
static LogicalResult importDeformConv(Node &node) {
  SizeVector shape = node.getInputShape(0), filter = node.getInputShape(1);
  int64_t rank = llvm::size(shape), dims = rank - 2;
  if (failed(verifyInputRank(node, 0, "X", 3, 5)) ||
      failed(verifyInputRank(node, 1, "W", rank, rank)))
    return failure();
  Node::List kernel = node.getInts("kernel_shape");
  if (kernel.empty())
    llvm::append_range(kernel, node.getType(1).getShape().drop_front(2));
  if (ShapedType::isDynamicShape(kernel))
    return node.emitNeedsStaticShape();
  FailureOr<Window> window = readPlainWindow(node, kernel);
  if (failed(window))
    return failure();
  int64_t groups = node.getInt("group", 1),
          fields = node.getInt("offset_group", 1);
  if (std::min(groups, fields) < 1 ||
      std::max(groups, fields) > Window::kMaxValue)
    return node.emitError() << "expects from 1 to 2^20 groups";
  Size batch = shape[0], taps = Size::product(toSizes(kernel)),
       features = filter[0];
  Size inputs = divideEvenly(node, shape[1], groups,
                             "cannot split its channels into its groups");
  Size outputs = divideEvenly(node, features, groups,
                              "cannot split its features into its groups");
  Size moved = divideEvenly(node, shape[1], fields,
                            "cannot split its channels into its offset groups");
  SizeVector counts;
  for (int64_t dim : llvm::seq(dims)) {
    (void)node.require(
        Demand::atMost(window->getLeastInput(dim), shape[dim + 2]),
        "has an image that is smaller than its window");
    counts.push_back(window->countWindows(dim, shape[dim + 2]));
  }
  auto withFront = [](const Size &first, const Size &second,
                      ArrayRef<Size> rest) {
    SizeVector sizes = {first, second};
    llvm::append_range(sizes, rest);
    return sizes;
  };
  if (failed(requireInputShape(node, 1, "W",
                               withFront(features, inputs, toSizes(kernel)))) ||
      failed(requireInputShape(
          node, 2, "offset", withFront(batch, taps * fields * dims, counts))) ||
      (node.getInput(3) && failed(requireInputShape(node, 3, "B", features))) ||
      (node.getInput(4) &&
       failed(requireInputShape(node, 4, "mask",
                                withFront(batch, taps * fields, counts)))))
    return failure();

  // Each offset group of each image is sampled as an image of its own.
  Type element = node.getType(0).getElementType(), real = getWideType(element);
  auto getInput = [&](size_t index) {
    return Formula(node, node.getInput(index)).to(real);
  };
  Size numImages = batch * fields, windows = Size::product(counts),
       points = windows * taps;
  auto getPerPoint = [&](size_t index, int64_t count) {
    return getInput(index)
        .reshape({numImages, taps, count, windows})
        .transpose({0, 2, 3, 1})
        .reshape({numImages, count, points});
  };
  Formula offsets = getPerPoint(2, dims);
  SmallVector<SampleTaps, 3> axes;
  for (int64_t dim : llvm::seq(dims)) {
    Formula positions = offsets.slice(1, dim, 1) +
                        getWindowPixels(node, *window, counts, dim).to(real);
    axes.push_back(getSampleTaps(node, positions, real, SampleMode::Linear));
  }
  if (node.getInput(4))
    axes.front().weights = axes.front().weights * getPerPoint(4, 1);
  Formula rows = sampleImages(
      node, getInput(0),
      withFront(numImages, moved, ArrayRef(shape).drop_front(2)), axes, points);
  if (fields > 1)
    rows = rows.reshape({batch, fields, points, moved}).transpose({0, 2, 1, 3});
  rows = rows.reshape({batch * windows, taps, groups, inputs})
             .transpose({2, 0, 1, 3})
             .reshape({groups, batch * windows, taps * inputs});
  Formula columns = getInput(1)
                        .reshape({groups, outputs, inputs, taps})
                        .transpose({0, 3, 2, 1})
                        .reshape({groups, taps * inputs, outputs});
  Formula result(node, node.create<MatmulOp>(rows.getValue(),
                                             columns.getValue(), false, false));
  result = result.reshape({groups, batch, windows, outputs})
               .transpose({1, 0, 3, 2})
               .reshape(withFront(batch, features, counts));
  if (node.getInput(3))
    result = result + getInput(3).align(1, rank);
  return node.setOutputs(result.to(element).getValue());
}

/// Pools the boxes from `low` on, whose x comes before their y.
static LogicalResult poolBoxes(Node &node, const Formula &low,
                               const Formula &extent, const Formula &batch,
                               RoiPoolKind kind, ArrayRef<int64_t> bins,
                               int64_t samples) {
  Formula sides(node, node.create<ConcatOp>(
                          ValueRange{low.getValue(), extent.getValue()}, 1));
  Value boxes =
      sides.gather({node, createIntegers(node, {1, 0, 3, 2})}, 1).getValue();
  Value images = transposeBy(node, widen(node, node.getInput(0)), {0, 2, 3, 1});
  Formula pooled(node,
                 node.create<RoiPoolOp>(images, boxes, batch.toI64().getValue(),
                                        kind, bins, samples));
  return node.setOutputs(pooled.transpose({0, 3, 1, 2})
                             .to(node.getType(0).getElementType())
                             .getValue());
}

static LogicalResult verifyRois(Node &node, int64_t width) {
  return success(succeeded(verifyInputRank(node, 0, "X", 4, 4)) &&
                 succeeded(verifyInputRank(node, 1, "rois", 2, 2)) &&
                 succeeded(requireInputShape(
                     node, 1, "rois", {node.getInputShape(1)[0], width})));
}

static LogicalResult importRoiAlign(Node &node) {
  StringRef mode = node.getString("mode", "avg");
  StringRef origin =
      node.getString("coordinate_transformation_mode",
                     node.getOpset() < 16 ? "output_half_pixel" : "half_pixel");
  if (mode != "avg" && mode != "max")
    return node.emitError() << "has the unknown mode '" << mode << "'";
  if (origin != "half_pixel" && origin != "output_half_pixel")
    return node.emitError()
           << "has the unknown coordinate_transformation_mode '" << origin
           << "'";
  if (failed(verifyRois(node, 4)))
    return failure();
  Formula corners = Formula(node, widen(node, node.getInput(1))) *
                    node.getFloat("spatial_scale", 1);
  if (origin == "half_pixel")
    corners = corners - 0.5;
  Formula low = corners.slice(1, 0, 2), extent = corners.slice(1, 2, 2) - low;
  if (origin != "half_pixel")
    extent = extent.apply<MaxOp>(1);
  return poolBoxes(
      node, low, extent, {node, node.getInput(2)},
      mode == "avg" ? RoiPoolKind::AlignMean : RoiPoolKind::AlignMax,
      {node.getInt("output_height", 1), node.getInt("output_width", 1)},
      std::max<int64_t>(node.getInt("sampling_ratio"), 0));
}

static LogicalResult importMaxRoiPool(Node &node) {
  if (failed(verifyRois(node, 5)))
    return failure();
  Formula rois(node, widen(node, node.getInput(1)));
  Formula exact = rois.slice(1, 1, 4) * node.getFloat("spatial_scale", 1);
  // A half is rounded away from zero.
  Formula rounded = (exact.apply<AbsOp>() + 0.5).apply<FloorOp>();
  Formula corners =
      rounded.where(exact.is(Predicate::Ge, 0), rounded.apply<NegOp>());
  Formula low = corners.slice(1, 0, 2);
  Formula extent = (corners.slice(1, 2, 2) - low + 1).apply<MaxOp>(1);
  return poolBoxes(node, low, extent,
                   rois.slice(1, 0, 1).reshape(node.getInputShape(1)[0]),
                   RoiPoolKind::Max, node.getInts("pooled_shape"), 0);
}

void nnopt::addSamplingHandlers(HandlerTable &table) {
  table["DeformConv"] = {19, importDeformConv,
                         "One to three spatial dimensions."};
  table["GridSample"] = {16, importGridSample,
                         "One to eight spatial dimensions."};
  table["MaxRoiPool"] = {1, importMaxRoiPool};
  table["RoiAlign"] = {10, importRoiAlign,
                       "At most 2^14 samples along each side of a bin."};
}

//===- Resize.cpp - Resampling --------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Export/ONNX/Writer.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nnopt::exporter;

namespace {
/// Element `i` of `to` samples `from` at `(i * step + offset) / divisor`.
struct Sampling {
  /// Returns whether that position is `(i * slope + start) / scale`.
  bool is(const Size &slope, const Size &start, const Size &scale) const {
    return step * scale == slope * divisor && offset * scale == start * divisor;
  }

  bool hasMode(StringRef mode) const {
    if (mode == "asymmetric")
      return is(from, 0, to);
    if (mode == "half_pixel")
      return is(from * 2, from - to, to * 2);
    return to.cannotBe(1) && is(from - 1, 0, to - 1);
  }

  int64_t dim;
  Size from, to, step, offset, divisor;
};
} // namespace

/// Returns Resize's name for how all of `samplings` place their samples, if
/// there is one.
static StringRef findMode(ArrayRef<Sampling> samplings) {
  for (StringRef mode : {"asymmetric", "half_pixel", "align_corners"})
    if (llvm::all_of(samplings,
                     [&](const Sampling &each) { return each.hasMode(mode); }))
      return mode;
  return "";
}

/// Resamples one dimension by gathering its elements.
static Tensor *gatherSamples(Writer &writer, ResizeOp op, Tensor *input,
                             const Sampling &sampling) {
  Graph &graph = writer.graph;
  auto with = [&](StringRef type, Tensor *tensor, const Size &size) {
    return graph.add(type, {tensor, writer.sizes.getScalar(size)});
  };
  // Each kind of rounding is a rounding down, after a shift.
  Size divisor = sampling.divisor * 2, shift = 0;
  if (op.getInterpolation() == Interpolation::Ceil)
    shift = divisor - 1;
  else if (op.getInterpolation() == Interpolation::RoundHalfUp)
    shift = sampling.divisor;
  else if (op.getInterpolation() == Interpolation::RoundHalfDown)
    shift = sampling.divisor - 1;
  Tensor *positions = with(
      "Add", with("Mul", countUpTo(writer, sampling.to), sampling.step * 2),
      sampling.offset * 2 + shift);
  positions = graph.extremum(/*isMax=*/true, positions, graph.integer(0));
  Tensor *below = with("Div", positions, divisor);
  auto gather = [&](Tensor *indices) {
    indices = graph.extremum(/*isMax=*/false, indices,
                             writer.sizes.getScalar(sampling.from - 1));
    return graph.add("Gather", {input, indices}, {{"axis", sampling.dim}});
  };
  Tensor *first = gather(below);
  if (op.getInterpolation() != Interpolation::Linear)
    return first;

  Type wide = graph.model.builder.getF64Type();
  Tensor *weights =
      graph.add("Div", {graph.cast(with("Mod", positions, divisor), wide),
                        graph.cast(writer.sizes.getScalar(divisor), wide)});
  weights = graph.unsqueeze(graph.cast(weights, op.getType().getElementType()),
                            llvm::to_vector(llvm::seq<int64_t>(
                                1, op.getType().getRank() - sampling.dim)));
  Tensor *rise = graph.add("Sub", {gather(with("Add", below, 1)), first});
  return graph.add("Add", {first, graph.add("Mul", {rise, weights})});
}

static void writeResize(Writer &writer, ResizeOp op) {
  auto getList = [&](StringRef name) {
    return writer.analysis.get(cast<SizedOpInterface>(*op).getList(name));
  };
  SizeVector shape = writer.getShape(op);
  SmallVector<Sampling, 0> samplings;
  for (auto [dim, from, to, step, offset, divisor] :
       llvm::enumerate(writer.getShape(op.getInput()), shape, getList("steps"),
                       getList("offsets"), getList("divisors")))
    if (from != to || step != divisor || offset != 0)
      samplings.push_back({int64_t(dim), from, to, step, offset, divisor});

  Tensor *result = writer.get(op.getInput());
  StringRef mode = findMode(samplings);
  // Runtimes resize only the planes of an image.
  bool isImage = shape.size() == 4 && !samplings.empty() &&
                 samplings.front().dim >= 2 &&
                 op.getType().getElementType().isF32();
  if (mode.empty() || !isImage || !writer.graph.has(13)) {
    for (const Sampling &sampling : samplings)
      result = gatherSamples(writer, op, result, sampling);
    return writer.define(op, result);
  }
  // In the order of Interpolation.
  static constexpr StringLiteral kRoundings[] = {
      "floor", "ceil", "round_prefer_floor", "round_prefer_ceil"};
  Settings settings = {{"coordinate_transformation_mode", mode}};
  if (op.getInterpolation() == Interpolation::Linear)
    settings.emplace_back("mode", StringRef("linear"));
  else
    settings.emplace_back("nearest_mode",
                          kRoundings[size_t(op.getInterpolation())]);
  writer.emit(op, "Resize",
              {result, nullptr, nullptr, writer.sizes.getList(shape)},
              settings);
}

void nnopt::exporter::addResizeWriters(OpTable &table) {
  table.add(writeResize);
}

//===- Resampling.cpp - Resizes by gathers --------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Import/ONNX/Resampling.h"

#include "Import/ONNX/Shorthands.h"

#include "mlir/IR/TypeUtilities.h"

#include <cmath>

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nnopt;

/// The most indices or weights for one dimension.
static constexpr int64_t kMaxTableSize = 1 << 22;

static LogicalResult verifyTableSize(Node &node, double count) {
  if (count <= kMaxTableSize)
    return success();
  return node.emitError() << "needs a table of " << count
                          << " elements, which is beyond the limit of "
                          << kMaxTableSize;
}

/// The tent function, or Keys's cubic.
static double getWeight(const Filter &filter, double distance) {
  double x = std::abs(distance);
  if (!filter.cubicCoefficient)
    return std::max(1 - x, 0.0);
  double a = *filter.cubicCoefficient;
  if (x <= 1)
    return ((a + 2) * x - (a + 3)) * x * x + 1;
  return x < 2 ? a * (((x - 5) * x + 8) * x - 4) : 0;
}

/// A huge region of interest gives positions that are NaN. Those become 0.
static double clampToInput(const Stretch &stretch, double position) {
  return std::fmin(std::fmax(position, 0.0),
                   static_cast<double>(stretch.from - 1));
}

Value nnopt::interpolate(Node &node, Value input, const Stretch &stretch,
                         Positions getPosition, const Filter &filter) {
  double zoom = 1;
  if (filter.antialiases && stretch.shrinks() && stretch.to > 0)
    zoom = double(stretch.scale.numerator) / double(stretch.scale.denominator);
  double reach = std::ceil((filter.cubicCoefficient ? 2 : 1) / zoom);
  if (!input || failed(verifyTableSize(node, 2 * reach * double(stretch.to))))
    return {};

  auto taps = static_cast<int64_t>(2 * reach);
  auto type =
      RankedTensorType::get({taps, stretch.to}, getElementTypeOrSelf(input));
  ConstantBuilder indices(type.clone(node.getBuilder().getI64Type()));
  ConstantBuilder weights(type);
  SmallVector<double> row(taps);
  for (int64_t i : llvm::seq(stretch.to)) {
    double position = getPosition(i), total = 0;
    for (int64_t tap : llvm::seq(taps)) {
      double source = std::floor(position) - reach + 1 + double(tap);
      double index = clampToInput(stretch, source);
      indices.setInteger(tap * stretch.to + i, static_cast<int64_t>(index));
      row[tap] = filter.excludesOutside && index != source
                     ? 0
                     : getWeight(filter, (source - position) * zoom);
      total += row[tap];
    }
    for (int64_t tap : llvm::seq(taps))
      weights.setFloat(tap * stretch.to + i, total == 0 ? 0 : row[tap] / total);
  }

  int64_t rank = node.getType(0).getRank() + 1;
  Value samples = node.create<GatherOp>(
      input, node.createConstant(indices.finish()), stretch.dim);
  Value terms = node.create<MulOp>(
      samples, alignWithAxis(node, node.createConstant(weights.finish()),
                             stretch.dim, rank));
  Value sums =
      node.create<ReduceOp>(terms, ReduceKind::Sum, ArrayRef(stretch.dim));
  return node.selectDims(sums, getOtherDims(stretch.dim, rank));
}

static double roundPosition(double position, Interpolation rounding) {
  switch (rounding) {
  case Interpolation::Ceil:
    return std::ceil(position);
  case Interpolation::RoundHalfDown:
    return std::ceil(position - 0.5);
  case Interpolation::RoundHalfUp:
    return std::floor(position + 0.5);
  default:
    return std::floor(position);
  }
}

/// Creates a vector with an integer for each element of the result.
static Value createTable(Node &node, const Stretch &stretch, Type element,
                         function_ref<int64_t(int64_t)> getEntry) {
  if (failed(verifyTableSize(node, double(stretch.to))))
    return {};
  ConstantBuilder table(RankedTensorType::get(stretch.to, element));
  for (int64_t i : llvm::seq(stretch.to))
    table.setInteger(i, getEntry(i));
  return node.createConstant(table.finish());
}

Value nnopt::takeNearest(Node &node, Value input, const Stretch &stretch,
                         Positions getPosition, Interpolation rounding) {
  Value indices = createTable(
      node, stretch, node.getBuilder().getI64Type(), [&](int64_t i) {
        return static_cast<int64_t>(
            clampToInput(stretch, roundPosition(getPosition(i), rounding)));
      });
  return node.create<GatherOp>(input, indices, stretch.dim);
}

Value nnopt::createInsideMask(Node &node, const Stretch &stretch,
                              Positions getPosition) {
  Value mask =
      createTable(node, stretch, node.getBuilder().getI1Type(), [&](int64_t i) {
        return int64_t(clampToInput(stretch, getPosition(i)) == getPosition(i));
      });
  return alignWithAxis(node, mask, stretch.dim, node.getType(0).getRank());
}

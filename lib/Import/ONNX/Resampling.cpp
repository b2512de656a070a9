//===- Resampling.cpp - Resizes by gathers --------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Import/ONNX/Resampling.h"

#include "Import/ONNX/Shorthands.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nnopt;

/// The most indices or weights for one dimension.
static constexpr int64_t kMaxTableSize = 1 << 22;

static LogicalResult verifyTableSize(Node &node, const Size &count) {
  if (!count.isStatic() || count.isAtMost(kMaxTableSize))
    return success();
  return node.emitError() << "needs a table of " << double(count.getStatic())
                          << " elements, which is beyond the limit of "
                          << kMaxTableSize;
}

/// The tent function, or Keys's cubic.
static Formula getWeights(const Filter &filter, const Formula &distances) {
  Formula x = distances.apply<AbsOp>();
  if (!filter.cubicCoefficient)
    return (x * -1 + 1).apply<MaxOp>(0);
  double a = *filter.cubicCoefficient;
  Formula near = (x * (a + 2) - (a + 3)) * x * x + 1;
  Formula far = (((x - 5) * x + 8) * x - 4) * a;
  return near.where(x.is(Predicate::Le, 1),
                    far.where(x.is(Predicate::Lt, 2), 0));
}

/// A huge region of interest gives positions that are NaN. Clamping integers
/// keeps those inside too.
static Formula clampToInput(Node &node, const Stretch &stretch,
                            const Formula &positions) {
  return positions.toI64().apply<MaxOp>(0).apply<MinOp>(
      Formula(node, node.createSizes(stretch.from - 1)));
}

Value nnopt::interpolate(Node &node, Value input, const Stretch &stretch,
                         Positions getPositions, const Filter &filter) {
  Size reach = filter.cubicCoefficient ? 2 : 1;
  Size numerator = 1, denominator = 1;
  if (filter.antialiases && stretch.mayShrink() && stretch.to != 0) {
    numerator = Size::max(stretch.scale.numerator, 1);
    denominator = Size::max(stretch.scale.denominator, numerator);
    reach = (reach * denominator).ceilDiv(numerator);
  }
  SizeVector shape = {2 * reach, stretch.to};
  if (!input || failed(verifyTableSize(node, Size::product(shape))))
    return {};

  // A flat table is never larger than its operands, and so it can be folded.
  Formula entries(node,
                  node.reshape(createIota(node, Size::product(shape)), shape));
  Formula length(node, node.createSizes(stretch.to));
  Formula positions = getPositions(entries.apply<RemOp>(length).toF64());
  Formula sources = positions.apply<FloorOp>() + (entries / length).toF64() -
                    Formula::get(node, reach - 1);
  Formula indices = clampToInput(node, stretch, sources);
  Formula zoom =
      Formula::get(node, numerator) / Formula::get(node, denominator);
  Formula weights = getWeights(filter, (sources - positions) * zoom);
  if (filter.excludesOutside)
    weights = weights.where(indices.toF64().is(Predicate::Eq, sources), 0);
  Formula totals(node,
                 node.create<ReduceOp>(weights.getValue(), ReduceKind::Sum,
                                       ArrayRef<int64_t>{0}));
  weights = (weights / totals).where(totals.is(Predicate::Ne, 0), 0);

  int64_t rank = node.getType(0).getRank() + 1;
  Value samples = node.create<GatherOp>(input, indices.fold(), stretch.dim);
  Value terms = node.create<MulOp>(
      samples,
      alignWithAxis(node, weights.to(getElementTypeOrSelf(input)).fold(),
                    stretch.dim, rank));
  Value sums =
      node.create<ReduceOp>(terms, ReduceKind::Sum, ArrayRef(stretch.dim));
  return node.selectDims(sums, getOtherDims(stretch.dim, rank));
}

static Formula roundPositions(const Formula &positions,
                              Interpolation rounding) {
  switch (rounding) {
  case Interpolation::Ceil:
    return positions.apply<CeilOp>();
  case Interpolation::RoundHalfDown:
    return (positions - 0.5).apply<CeilOp>();
  case Interpolation::RoundHalfUp:
    return (positions + 0.5).apply<FloorOp>();
  default:
    return positions.apply<FloorOp>();
  }
}

Value nnopt::takeNearest(Node &node, Value input, const Stretch &stretch,
                         Positions getPositions, Interpolation rounding) {
  if (failed(verifyTableSize(node, stretch.to)))
    return {};
  Formula nearest =
      roundPositions(getPositions(Formula::count(node, stretch.to)), rounding);
  return node.create<GatherOp>(
      input, clampToInput(node, stretch, nearest).fold(), stretch.dim);
}

Value nnopt::createInsideMask(Node &node, const Stretch &stretch,
                              Positions getPositions) {
  Formula positions = getPositions(Formula::count(node, stretch.to));
  Formula isInside =
      positions.is(Predicate::Ge, 0)
          .apply<MinOp>(positions.is(Predicate::Le,
                                     Formula::get(node, stretch.from - 1)));
  return alignWithAxis(node, isInside.fold(), stretch.dim,
                       node.getType(0).getRank());
}

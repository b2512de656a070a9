//===- PoolOps.cpp - Lowers pooling and reductions ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/NNToLinalg/Lowering.h"
#include "Conversion/NNToLinalg/WindowBuilder.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace mlir::nn;

namespace {
/// A pooling. Its generics loop over an image and then over the kernel.
struct Pooling : WindowBuilder {
  template <typename Op>
  Pooling(LinalgBuilder &b, Op op)
      : WindowBuilder(b, Window::getForPool(op), op.getDataFormat()),
        spatialLoops(getFirstSpatialDim(format)), kernelLoops(getRank() + 2) {}

  int64_t spatialLoops, kernelLoops;
};
} // namespace

static Access accessKernel(LinalgBuilder &b, Pooling &pool, Value data) {
  return b.getLoopRanges(pool.kernelLoops, pool.window.kernel,
                         getComputeType(data));
}

/// Reads each element of each window.
static Access accessWindows(Pooling &pool, Value padded) {
  Access access(padded);
  llvm::copy(pool.getPaddedIndices(pool.spatialLoops, pool.kernelLoops),
             pool.getSpatial(access.indices).begin());
  return access;
}

/// Combines each window of `padded` into `init`, with the named op for the
/// pooling's format and rank or, where there is none, with `combine`.
template <typename Ncw, typename Nchw, typename Nwc, typename Nhwc,
          typename Ndhwc>
static Value combineWindows(LinalgBuilder &b, Pooling &pool, Value padded,
                            Value init, LinalgBuilder::Body combine) {
  Access kernel = accessKernel(b, pool, padded);
  int64_t rank = pool.getRank();
  if (pool.format == DataFormat::NHWC) {
    if (rank == 1)
      return pool.createNamed<Nwc>(padded, kernel.tensor, init);
    if (rank == 2)
      return pool.createNamed<Nhwc>(padded, kernel.tensor, init);
    return pool.createNamed<Ndhwc>(padded, kernel.tensor, init);
  }
  if (rank == 1)
    return pool.createNamed<Ncw>(padded, kernel.tensor, init);
  if (rank == 2)
    return pool.createNamed<Nchw>(padded, kernel.tensor, init);
  return b.reduce(init, {accessWindows(pool, padded), kernel}, combine);
}

/// Returns the padded input and the largest element of each window.
static std::pair<Value, Value> findMaxima(LinalgBuilder &b, Pooling &pool,
                                          Value input) {
  Value padded = pool.pad(input, b.lowest(getElementType(input)));
  Sizes sizes = pool.slideOver(input);
  Value init = b.fill(sizes, b.lowest(getComputeType(input)));
  return {padded,
          combineWindows<linalg::PoolingNcwMaxOp, linalg::PoolingNchwMaxOp,
                         linalg::PoolingNwcMaxOp, linalg::PoolingNhwcMaxOp,
                         linalg::PoolingNdhwcMaxOp>(
              b, pool, padded, init,
              [&](ValueRange args) { return b.max(args.back(), args[0]); })};
}

static Value lowerMaxPool(LinalgBuilder &b, MaxPoolOp op) {
  Pooling pool(b, op);
  return findMaxima(b, pool, op.getInput()).second;
}

/// Divides each element of `pooled` by the number of elements that count in its
/// window, for an input of `inputSizes`.
static Value divideByCounts(LinalgBuilder &b, Pooling &pool, Value pooled,
                            Sizes inputSizes, bool countPads, Type resultType) {
  const Window &window = pool.window;
  Sizes sizes = b.getSizes(pooled);
  if (!window.ceilMode && (countPads || !window.isPadded())) {
    Value count =
        b.countElements(b.getSizes(window.kernel), getComputeType(pooled));
    return b.map(sizes, resultType, {pooled},
                 [&](ValueRange args) { return b.div(args[0], count); });
  }
  int64_t rank = pool.getRank();
  Type type = getComputeType(pooled);
  Value counts = b.sum(
      pool.getSpatial(sizes), {b.getLoopRanges(rank, window.kernel, type)},
      [&](ValueRange) {
        return b.convert(
            pool.isInside(0, rank, pool.getSpatial(inputSizes), countPads),
            type);
      });
  return b.map(sizes, resultType,
               {pooled, {counts, b.loops(pool.spatialLoops, rank)}},
               [&](ValueRange args) { return b.div(args[0], args[1]); });
}

static Value lowerAvgPool(LinalgBuilder &b, AvgPoolOp op) {
  Pooling pool(b, op);
  Value input = op.getInput();
  Value padded = pool.pad(input, b.constant(getElementType(input), 0));
  Value init = b.zeros(pool.slideOver(input), getComputeType(input));
  Value sums = combineWindows<linalg::PoolingNcwSumOp, linalg::PoolingNchwSumOp,
                              linalg::PoolingNwcSumOp, linalg::PoolingNhwcSumOp,
                              linalg::PoolingNdhwcSumOp>(
      b, pool, padded, init,
      [&](ValueRange args) { return b.add(args.back(), args[0]); });
  return divideByCounts(b, pool, sums, b.getSizes(input), op.getCountPads(),
                        getElementType(input));
}

/// For each element of an input of `sizes`, adds up `term` over the windows
/// that cover it. `term` receives a window's indices into `pooled`.
static Value sumOverWindows(LinalgBuilder &b, Pooling &pool, const Sizes &sizes,
                            Value pooled, LinalgBuilder::Body term) {
  Sizes counts = b.getSizes(pooled);
  return b.sum(sizes, {accessKernel(b, pool, pooled)}, [&](ValueRange) {
    WindowBuilder::Position window = pool.findWindow(
        pool.spatialLoops, pool.kernelLoops, pool.getSpatial(counts));
    Value batch = b.index(0);
    Value channel = b.index(getChannelDim(pool.format, getRank(pooled)));
    return b.select(window.exists,
                    term(ImageShape::arrange<Value>(pool.format, batch, channel,
                                                    window.indices)),
                    0);
  });
}

static Value lowerMaxPoolGrad(LinalgBuilder &b, MaxPoolGradOp op) {
  Pooling pool(b, op);
  Sizes sizes = b.getSizes(op.getInput());
  Sizes kernel = b.getSizes(pool.window.kernel);
  auto [padded, maxima] = findMaxima(b, pool, op.getInput());

  // Find the position in the kernel of each window's first largest element.
  Value none = b.countElements(kernel, b.getRewriter().getI64Type());
  Value init = b.fill(b.getSizes(maxima), none);
  Value winners = b.reduce(
      init,
      {accessWindows(pool, padded), maxima, accessKernel(b, pool, padded)},
      [&](ValueRange args) {
        Value isEqual = b.isEqual(args[0], args[1]);
        Value isLargest = b.create<arith::OrIOp>(isEqual, b.isNaN(args[0]));
        Value wins = b.create<arith::AndIOp>(
            isLargest,
            pool.isInside(pool.spatialLoops, pool.kernelLoops,
                          pool.getSpatial(sizes), /*includePads=*/false));
        Value position = b.linearIndex(pool.kernelLoops, kernel);
        return b.min(args.back(), b.select(wins, position, none));
      });

  return sumOverWindows(b, pool, sizes, maxima, [&](ValueRange window) {
    Value winner = b.extract(winners, window);
    Value wins = b.isEqual(winner, b.linearIndex(pool.kernelLoops, kernel));
    return b.select(wins, b.extract(op.getGrad(), window), 0);
  });
}

static Value lowerAvgPoolGrad(LinalgBuilder &b, AvgPoolGradOp op) {
  Pooling pool(b, op);
  Value grad = op.getGrad();
  Sizes sizes = pool.resize(grad, op.getInputSize());
  Value shares = divideByCounts(b, pool, grad, sizes, op.getCountPads(),
                                getComputeType(grad));
  return sumOverWindows(b, pool, sizes, shares, [&](ValueRange window) {
    return b.extract(shares, window);
  });
}

/// Gives `tensor` dimensions of size 1, which end up at `axes`.
static Value insertUnitDims(LinalgBuilder &b, Value tensor,
                            ArrayRef<int64_t> axes) {
  if (axes.empty())
    return tensor;
  SmallVector<int64_t> shape(getTensorType(tensor).getShape());
  for (int64_t axis : axes)
    shape.insert(shape.begin() + axis, 1);
  // Each new dimension joins the next old one or, failing that, the last.
  SmallVector<ReassociationIndices> reassociation(getRank(tensor));
  size_t source = 0;
  for (int64_t dim = 0;
       !reassociation.empty() && dim < static_cast<int64_t>(shape.size());
       ++dim) {
    reassociation[source].push_back(dim);
    if (!llvm::is_contained(axes, dim) && source + 1 < reassociation.size())
      ++source;
  }
  return b.create<tensor::ExpandShapeOp>(getTensorType(tensor).clone(shape),
                                         tensor, reassociation);
}

static Value lowerReduce(LinalgBuilder &b, ReduceOp op) {
  Value input = op.getInput();
  Reduction reduction(b, input, op.getAxes());
  bool isMax = op.getKind() == ReduceKind::Max;
  bool isMean = op.getKind() == ReduceKind::Mean;
  Type type = getComputeType(input);
  // The mean of narrow integers fits in their type even if their sum does not.
  if (isMean && type.isInteger())
    type = b.getRewriter().getI64Type();

  Value init =
      b.fill(reduction.keptSizes, isMax ? b.lowest(type) : b.constant(type, 0));
  Value result =
      b.reduce(init, {Access(input, reduction.indices)}, [&](ValueRange args) {
        Value element = b.convert(args[0], type);
        return isMax ? b.max(args[1], element) : b.add(args[1], element);
      });
  if (isMean) {
    Value count = b.countElements(reduction.reducedSizes, type);
    result = b.map(reduction.keptSizes, getElementType(input), {result},
                   [&](ValueRange args) { return b.div(args[0], count); });
  }
  return insertUnitDims(b, result, op.getAxes());
}

void nn::populatePoolLowerings(RewritePatternSet &patterns) {
  addLowerings(patterns, lowerMaxPool, lowerAvgPool, lowerMaxPoolGrad,
               lowerAvgPoolGrad, lowerReduce);
}

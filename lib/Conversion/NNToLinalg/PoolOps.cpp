//===- PoolOps.cpp - Lowers pooling ---------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/NNToLinalg/Lowering.h"
#include "Conversion/NNToLinalg/WindowBuilder.h"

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
  // The named ops take integers to be signed.
  bool isUnsigned = getElementType(padded).isUnsignedInteger();
  if (isUnsigned || (pool.format == DataFormat::NCHW && rank == 3))
    return b.reduce(init, {accessWindows(pool, padded), kernel}, combine);
  if (pool.format == DataFormat::NHWC) {
    if (rank == 1)
      return pool.createNamed<Nwc>(padded, kernel.tensor, init);
    if (rank == 2)
      return pool.createNamed<Nhwc>(padded, kernel.tensor, init);
    return pool.createNamed<Ndhwc>(padded, kernel.tensor, init);
  }
  if (rank == 1)
    return pool.createNamed<Ncw>(padded, kernel.tensor, init);
  return pool.createNamed<Nchw>(padded, kernel.tensor, init);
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

/// Returns the row-major position in the kernel of each window's first largest
/// element.
static Value findWinners(LinalgBuilder &b, Pooling &pool, Value input) {
  Sizes sizes = b.getSizes(input);
  Sizes kernel = b.getSizes(pool.window.kernel);
  auto [padded, maxima] = findMaxima(b, pool, input);
  Value none = b.countElements(kernel, b.getRewriter().getI64Type());
  Value init = b.fill(b.getSizes(maxima), none);
  return b.reduce(
      init,
      {accessWindows(pool, padded), maxima, accessKernel(b, pool, padded)},
      [&](ValueRange args) {
        Value isLargest = b.isWinner(args[0], args[1]);
        Value wins = b.create<arith::AndIOp>(
            isLargest,
            pool.isInside(pool.spatialLoops, pool.kernelLoops,
                          pool.getSpatial(sizes), /*includePads=*/false));
        Value position = b.linearIndex(pool.kernelLoops, kernel);
        return b.min(args.back(), b.select(wins, position, none));
      });
}

static Value lowerMaxPoolIndices(LinalgBuilder &b, MaxPoolIndicesOp op) {
  Pooling pool(b, op);
  const Window &window = pool.window;
  Sizes sizes = b.getSizes(op.getInput());
  int64_t channelDim = getChannelDim(pool.format, getRank(op.getInput()));
  return b.map({findWinners(b, pool, op.getInput())}, [&](ValueRange args) {
    // The winner's index into each spatial dimension, and that one's size.
    SmallVector<std::pair<Value, OpFoldResult>> digits;
    Value rest = b.toIndex(args[0]);
    for (int64_t dim : llvm::reverse(llvm::seq(pool.getRank()))) {
      Value extent = b.indexConstant(window.kernel[dim]);
      Value tap = b.create<arith::RemUIOp>(rest, extent);
      rest = b.create<arith::DivUIOp>(rest, extent);
      Value start =
          b.mul(b.index(pool.spatialLoops + dim), window.strides[dim]);
      Value padded = b.add(start, b.mul(tap, window.dilations[dim]));
      digits.insert(op.getColumnMajor() ? digits.end() : digits.begin(),
                    {b.sub(padded, window.getPadBegin()[dim]),
                     pool.getSpatial(sizes)[dim]});
    }
    digits.insert(digits.begin(), {b.index(channelDim), sizes[channelDim]});
    Value position = b.index(0);
    for (auto [digit, size] : digits)
      position = b.add(b.mul(position, b.materialize(size)), digit);
    return position;
  });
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
  // A window is a box, so its count is the product of one for each dimension.
  Type type = getComputeType(pooled);
  SmallVector<Access, 4> inputs = {pooled};
  for (int64_t dim : llvm::seq(pool.getRank())) {
    WindowBuilder line(
        b,
        Window({window.kernel[dim]}, {{window.strides[dim]}},
               {{window.dilations[dim]}},
               {{window.getPadBegin()[dim], window.getPadEnd()[dim]}}),
        pool.format);
    Value counts = b.sum(
        pool.getSpatial(sizes)[dim],
        {b.getLoopRanges(1, window.kernel[dim], type)}, [&](ValueRange) {
          return b.convert(
              line.isInside(0, 1, pool.getSpatial(inputSizes)[dim], countPads),
              type);
        });
    inputs.emplace_back(counts, b.loops(pool.spatialLoops + dim, 1));
  }
  return b.map(sizes, resultType, inputs, [&](ValueRange args) {
    Value count = args[1];
    for (Value factor : args.drop_front(2))
      count = b.mul(count, factor);
    return b.div(args[0], count);
  });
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
  Value winners = findWinners(b, pool, op.getInput());
  return sumOverWindows(b, pool, sizes, op.getGrad(), [&](ValueRange window) {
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

void nn::populatePoolLowerings(RewritePatternSet &patterns) {
  addLowerings(patterns, lowerMaxPool, lowerMaxPoolIndices, lowerAvgPool,
               lowerMaxPoolGrad, lowerAvgPoolGrad);
}

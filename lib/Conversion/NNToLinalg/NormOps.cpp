//===- NormOps.cpp - Lowers bias and normalisation ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/NNToLinalg/Lowering.h"

#include "mlir/Dialect/Math/IR/Math.h"

#include <cmath>

using namespace mlir;
using namespace mlir::nn;

//===----------------------------------------------------------------------===//
// Bias and batch norm
//===----------------------------------------------------------------------===//

/// Returns the loops that reduce all but the channels.
static Reduction reduceToChannels(LinalgBuilder &b, Value tensor,
                                  DataFormat format) {
  auto axes = llvm::to_vector(llvm::seq(getRank(tensor)));
  axes.erase(axes.begin() + getChannelDim(format, getRank(tensor)));
  return {b, tensor, axes};
}

Value nn::sumChannels(LinalgBuilder &b, Value tensor, DataFormat format) {
  Reduction channels = reduceToChannels(b, tensor, format);
  return b.sum(channels.keptSizes, {Access(tensor, channels.indices)},
               [](ValueRange args) { return args[0]; });
}

/// Maps the elements of `images`, and those of `vectors` for their channel.
static Value mapChannels(LinalgBuilder &b, DataFormat format, ValueRange images,
                         ValueRange vectors, LinalgBuilder::Body body) {
  Value first = images.front();
  SmallVector<Access, 6> inputs(images.begin(), images.end());
  for (Value vector : vectors)
    inputs.push_back({vector, {b.loop(getChannelDim(format, getRank(first)))}});
  return b.map(b.getSizes(first), getElementType(first), inputs, body);
}

static Value divide(LinalgBuilder &b, Value tensor, Value scalar) {
  return b.map({tensor},
               [&](ValueRange args) { return b.div(args[0], scalar); });
}

/// Returns `vector / sqrt(variance + epsilon)`.
static Value divideByDeviation(LinalgBuilder &b, Value vector, Value variance,
                               FloatAttr epsilon) {
  return b.map({vector, variance}, [&](ValueRange args) {
    Value deviation =
        b.create<math::SqrtOp>(b.add(args[1], epsilon.getValueAsDouble()));
    return b.div(args[0], deviation);
  });
}

static Value lowerBiasAdd(LinalgBuilder &b, BiasAddOp op) {
  return mapChannels(b, op.getDataFormat(), op.getInput(), op.getBias(),
                     [&](ValueRange args) { return b.add(args[0], args[1]); });
}

static Value lowerBiasGrad(LinalgBuilder &b, BiasGradOp op) {
  return sumChannels(b, op.getGrad(), op.getDataFormat());
}

static Value normalize(LinalgBuilder &b, BatchNormOp op, Value mean,
                       Value variance) {
  Value factor =
      divideByDeviation(b, op.getScale(), variance, op.getEpsilonAttr());
  // Subtracting the mean first stays accurate when it dwarfs the deviation.
  return mapChannels(b, op.getDataFormat(), op.getInput(),
                     {mean, factor, op.getBias()}, [&](ValueRange args) {
                       Value centered = b.sub(args[0], args[1]);
                       return b.add(b.mul(centered, args[2]), args[3]);
                     });
}

static SmallVector<Value> lowerBatchNorm(LinalgBuilder &b, BatchNormOp op) {
  if (!op.isTraining())
    return {normalize(b, op, op.getMean(), op.getVariance())};

  Value input = op.getInput();
  Reduction channels = reduceToChannels(b, input, op.getDataFormat());
  Value count = b.countElements(channels.reducedSizes, getComputeType(input));
  Value mean = divide(b, sumChannels(b, input, op.getDataFormat()), count);
  Value squares = b.sum(channels.keptSizes, {{input, channels.indices}, mean},
                        [&](ValueRange args) {
                          Value centered = b.sub(args[0], args[1]);
                          return b.mul(centered, centered);
                        });
  Value variance = divide(b, squares, count);

  double momentum = op.getMomentum().convertToFloat();
  auto update = [&](Value running, Value batch) {
    return b.map({running, batch}, [&](ValueRange args) {
      Value kept = b.mul(args[0], momentum);
      return b.add(kept, b.mul(args[1], 1 - momentum));
    });
  };
  return {normalize(b, op, mean, variance), mean, variance,
          update(op.getMean(), mean), update(op.getVariance(), variance)};
}

/// With `c = x - mean`, `s = sqrt(variance + epsilon)` and means over a
/// channel, the input's gradient is `scale / s * (dy - mean(dy) - c * mean(dy *
/// c) / s^2)`.
static SmallVector<Value> lowerBatchNormGrad(LinalgBuilder &b,
                                             BatchNormGradOp op) {
  Value input = op.getInput(), grad = op.getGrad(), mean = op.getMean();
  DataFormat format = op.getDataFormat();
  auto overDeviation = [&](Value vector) {
    return divideByDeviation(b, vector, op.getVariance(), op.getEpsilonAttr());
  };
  Reduction channels = reduceToChannels(b, input, format);
  Value biasGrad = sumChannels(b, grad, format);
  Value scaleGrad = overDeviation(
      b.sum(channels.keptSizes,
            {{input, channels.indices}, {grad, channels.indices}, mean},
            [&](ValueRange args) {
              return b.mul(args[1], b.sub(args[0], args[2]));
            }));

  Value count = b.countElements(channels.reducedSizes, getComputeType(input));
  Value offset = divide(b, biasGrad, count);
  Value slope = divide(b, overDeviation(scaleGrad), count);
  Value factor = overDeviation(op.getScale());
  Value inputGrad =
      mapChannels(b, format, {input, grad}, {mean, slope, offset, factor},
                  [&](ValueRange args) {
                    Value trend =
                        b.add(b.mul(b.sub(args[0], args[2]), args[3]), args[4]);
                    return b.mul(b.sub(args[1], trend), args[5]);
                  });
  return {inputGrad, scaleGrad, biasGrad};
}

//===----------------------------------------------------------------------===//
// Local response normalisation
//===----------------------------------------------------------------------===//

namespace {
/// The parameters that `nn.lrn` and its gradient share.
struct Lrn {
  template <typename Op>
  explicit Lrn(Op op)
      : size(op.getSize()), beta(op.getBetaAttr().getValueAsDouble()),
        bias(op.getBiasAttr().getValueAsDouble()) {
    int64_t rank = getRank(op.getInput());
    int64_t first = getFirstSpatialDim(op.getDataFormat());
    if (op.getWithinChannel())
      llvm::append_range(axes, llvm::seq(first, first + rank - 2));
    else
      axes.push_back(getChannelDim(op.getDataFormat(), rank));
    weight = op.getAlphaAttr().getValueAsDouble() / std::pow(size, axes.size());
  }

  int64_t size;
  double beta, bias;
  /// The weight of one square: alpha over the number of elements in a window.
  double weight;
  /// The dimensions that a window spans.
  SmallVector<int64_t> axes;
};
} // namespace

/// Adds up `tensor` over windows that start `back` elements before each
/// element.
static Value sumWindows(LinalgBuilder &b, const Lrn &lrn, Value tensor,
                        int64_t back) {
  int64_t rank = getRank(tensor);
  SmallVector<int64_t> low(rank, 0), high(rank, 0), kernel;
  Indices indices = b.loops(0, rank);
  for (int64_t axis : lrn.axes) {
    // Reaching farther than the tensor is long would only add zeros.
    int64_t length = getTensorType(tensor).getDimSize(axis);
    int64_t reach = ShapedType::isDynamic(length) ? lrn.size : length;
    low[axis] = std::min(back, reach);
    high[axis] = std::min(lrn.size - 1 - back, reach);
    indices[axis] =
        indices[axis] + b.loop(rank + static_cast<int64_t>(kernel.size()));
    kernel.push_back(low[axis] + 1 + high[axis]);
  }
  Type type = getElementType(tensor);
  Value padded = b.pad(tensor, low, high, b.constant(type, 0));
  Access window = b.getLoopRanges(rank, kernel, type);
  return b.sum(b.getSizes(tensor), {{padded, indices}, window},
               [](ValueRange args) { return args[0]; });
}

/// Returns `bias + alpha * mean(x^2)` for the window of each element.
static Value getBases(LinalgBuilder &b, const Lrn &lrn, Value input) {
  Value squares =
      b.map({input}, [&](ValueRange args) { return b.mul(args[0], args[0]); });
  Value sums = sumWindows(b, lrn, squares, (lrn.size - 1) / 2);
  return b.map({sums}, [&](ValueRange args) {
    return b.add(b.mul(args[0], lrn.weight), lrn.bias);
  });
}

static Value lowerLrn(LinalgBuilder &b, LrnOp op) {
  Lrn lrn(op);
  Value input = op.getInput();
  return b.map({input, getBases(b, lrn, input)}, [&](ValueRange args) {
    return b.mul(args[0], b.pow(args[1], -lrn.beta));
  });
}

/// The forward result was rounded, so this recomputes it instead of reading it.
static Value lowerLrnGrad(LinalgBuilder &b, LrnGradOp op) {
  Lrn lrn(op);
  Value input = op.getInput(), grad = op.getGrad();
  Value bases = getBases(b, lrn, input);
  Value direct = b.map({grad, bases}, [&](ValueRange args) {
    return b.mul(args[0], b.pow(args[1], -lrn.beta));
  });
  Value terms = b.map({direct, input, bases}, [&](ValueRange args) {
    return b.div(b.mul(args[0], args[1]), args[2]);
  });
  // The elements whose windows hold an element are in its mirrored window.
  Value indirect = sumWindows(b, lrn, terms, lrn.size / 2);
  return b.map({direct, input, indirect}, [&](ValueRange args) {
    return b.sub(args[0],
                 b.mul(b.mul(args[1], args[2]), 2 * lrn.weight * lrn.beta));
  });
}

//===----------------------------------------------------------------------===//
// Layer norm and softmax
//===----------------------------------------------------------------------===//

namespace {
/// What `nn.layer_norm` and `nn.rms_norm` do to the dimensions from an axis on.
struct TrailingNorm {
  Value input, scale, bias;
  IntegerAttr axis;
  FloatAttr epsilon;
  bool subtractsMean;
};
} // namespace

static Value normalizeTrailing(LinalgBuilder &b, const TrailingNorm &norm) {
  Value input = norm.input;
  Reduction rows(
      b, input, llvm::to_vector(llvm::seq(norm.axis.getInt(), getRank(input))));
  // A second pass, over the centred elements, stays accurate when the mean
  // dwarfs the deviation.
  SmallVector<Access, 5> inputs = {input};
  if (norm.subtractsMean)
    inputs.emplace_back(reduce(b, ReduceKind::Mean, rows, inputs));
  auto center = [&](ValueRange args) {
    return norm.subtractsMean ? b.sub(args[0], args[1]) : args[0];
  };
  Value variance =
      reduce(b, ReduceKind::Mean, rows, inputs, [&](ValueRange args) {
        Value centered = center(args);
        return b.mul(centered, centered);
      });

  size_t firstFactor = inputs.size();
  inputs.emplace_back(b.map({variance}, [&](ValueRange args) {
    Value deviation =
        b.create<math::SqrtOp>(b.add(args[0], norm.epsilon.getValueAsDouble()));
    return b.div(1, deviation);
  }));
  for (Value parameter : {norm.scale, norm.bias})
    if (parameter)
      inputs.push_back(
          Access::broadcast(parameter, getTensorType(input).getShape()));
  return b.map(b.getSizes(input), getElementType(input), inputs,
               [&](ValueRange args) {
                 Value value = b.mul(center(args), args[firstFactor]);
                 if (norm.scale)
                   value = b.mul(value, args[firstFactor + 1]);
                 return norm.bias ? b.add(value, args.back()) : value;
               });
}

static Value lowerLayerNorm(LinalgBuilder &b, LayerNormOp op) {
  return normalizeTrailing(b, {op.getInput(), op.getScale(), op.getBias(),
                               op.getAxisAttr(), op.getEpsilonAttr(),
                               /*subtractsMean=*/true});
}

static Value lowerRmsNorm(LinalgBuilder &b, RmsNormOp op) {
  return normalizeTrailing(b, {op.getInput(), op.getScale(), /*bias=*/{},
                               op.getAxisAttr(), op.getEpsilonAttr(),
                               /*subtractsMean=*/false});
}

static Value lowerSoftmax(LinalgBuilder &b, SoftmaxOp op) {
  Value input = op.getInput();
  Reduction rows(b, input, op.getAxisAttr().getInt());
  Access maxima(reduce(b, ReduceKind::Max, rows, {Access(input, rows.indices)}),
                rows.keptLoops);
  auto addUp = [&](Value terms) {
    return reduce(b, ReduceKind::Sum, rows, {Access(terms, rows.indices)});
  };
  if (!op.getLog()) {
    Value powers = b.map({input, maxima}, [&](ValueRange args) -> Value {
      return b.create<math::ExpOp>(b.sub(args[0], args[1]));
    });
    return b.map({powers, {addUp(powers), rows.keptLoops}},
                 [&](ValueRange args) { return b.div(args[0], args[1]); });
  }
  // A maximum adds 1 to the sum, beside which small terms would be lost.
  Value others = addUp(b.map({input, maxima}, [&](ValueRange args) -> Value {
    Value gap = b.sub(args[0], args[1]), power = b.create<math::ExpOp>(gap);
    return b.select(b.isEqual(gap, 0), 0, power);
  }));
  Value ties = addUp(b.map({input, maxima}, [&](ValueRange args) -> Value {
    Value one = b.constant(args[0].getType(), 1);
    return b.select(b.isEqual(args[0], args[1]), one, 0);
  }));
  Value logs = b.map({others, ties}, [&](ValueRange args) -> Value {
    return b.create<math::Log1pOp>(b.add(args[0], b.sub(args[1], 1)));
  });
  return b.map({input, maxima, {logs, rows.keptLoops}}, [&](ValueRange args) {
    return b.sub(b.sub(args[0], args[1]), args[2]);
  });
}

void nn::populateNormLowerings(RewritePatternSet &patterns) {
  addLowerings(patterns, lowerBiasAdd, lowerBiasGrad, lowerBatchNorm,
               lowerBatchNormGrad, lowerLrn, lowerLrnGrad, lowerLayerNorm,
               lowerRmsNorm, lowerSoftmax);
}

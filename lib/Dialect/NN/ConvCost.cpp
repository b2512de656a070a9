//===- ConvCost.cpp - What convolutions cost on a CPU ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// oneDNN has a family of kernels for each format: GEMM for NCHW, brgemm for
// NHWC, and direct ones for channel blocks as wide as a vector. NHWC also has
// the native kernels. A kernel's cost is its arithmetic at the family's
// efficiency, plus its memory traffic. The rates are fitted to layers' times
// on AVX2.
//
//===----------------------------------------------------------------------===//

#include "Dialect/NN/Blocking.h"
#include "Dialect/NN/CpuCost.h"
#include "Dialect/NN/Inference.h"
#include "Dialect/NN/KernelTimes.h"
#include "Dialect/NN/Window.h"

#include "llvm/Support/FormatVariadic.h"

#include <cmath>

using namespace mlir;
using namespace mlir::nn;

namespace {
enum Family { Planar, ChannelsLast, Blocked, Native };

/// A kind of layer, by family.
struct Rates {
  /// The share of peak arithmetic.
  double efficiency[4];
  /// The cost of each byte of activations.
  double traffic[4];
};

/// The forward convolution that an op is, or is a gradient of.
struct Convolution {
  template <typename Op>
  static Convolution get(Op op, Value input, Value filter, Value output) {
    return {input, filter, output, op.getDataFormat(),
            static_cast<int64_t>(op.getGroups())};
  }
  /// Describes an `nn.conv` or `nn.fused_conv`.
  static Convolution get(Operation *op) {
    auto describe = [](auto conv) {
      return get(conv, conv.getInput(), conv.getFilter(), conv.getOutput());
    };
    auto plain = dyn_cast<ConvOp>(op);
    return plain ? describe(plain) : describe(cast<FusedConvOp>(op));
  }

  ArrayRef<int64_t> getKernel() const {
    return getTensorType(filter).getShape().drop_front(2);
  }
  int64_t getGroupInputs() const { return getTensorType(filter).getDimSize(1); }
  int64_t getGroupOutputs() const {
    return getTensorType(filter).getDimSize(0) / groups;
  }
  bool isDepthwise() const {
    return groups > 1 && getGroupInputs() == 1 && getGroupOutputs() == 1;
  }
  /// The direct kernel reads a few channels straight from their planes.
  bool readsPlanes(int64_t block) const {
    return groups == 1 && getGroupInputs() < block;
  }
  /// A block may not hold channels of two groups.
  bool fitsBlocks(int64_t block) const {
    return groups == 1 || isDepthwise() ||
           (getGroupInputs() % block == 0 && getGroupOutputs() % block == 0);
  }

  int64_t getCost(Family family, int64_t width) const;
  int64_t getWinogradCost(Tile tile, int64_t width) const;

  Value input, filter, output;
  DataFormat format;
  int64_t groups;
};
} // namespace

static constexpr Rates kSpatialConv = {{0.50, 0.88, 0.83, 0.92},
                                       {0.5, 0.10, 0.10, 0.10}};
static constexpr Rates kPointwiseConv = {{0.70, 0.86, 0.89, 0.93},
                                         {0.5, 0.25, 0.10, 0.10}};
static constexpr Rates kDepthwiseConv = {{0.02, 0.40, 0.65, 0.65},
                                         {1.0, 0.30, 0.20, 0.15}};
/// What starting any kernel costs. The GEMM family starts several.
static constexpr double kStartCost = 1 << 14;
/// What fetching a byte of weights costs. A model's do not fit in the cache.
static constexpr double kWeightByteCost = 0.5;
/// What Winograd's transforms cost per point, for a vector of channels.
static constexpr double kTransformCost = 19;
/// What starting each of its products costs, and what the whole must save to be
/// worth its rounding errors.
static constexpr double kProductCost = 70;
static constexpr double kWinogradStartCost = 1 << 17;

/// Weights arrive while the arithmetic goes on, so the longer mostly decides.
static double addWeights(double arithmetic, double floats) {
  return std::hypot(arithmetic, floats * sizeof(float) * kWeightByteCost);
}

int64_t Convolution::getCost(Family family, int64_t width) const {
  RankedTensorType filterType = getTensorType(filter);
  if (!filterType.hasStaticShape() || filterType.getNumElements() == 0)
    return 0;
  int64_t taps = ShapedType::getNumElements(getKernel());
  const Rates &rates = isDepthwise() ? kDepthwiseConv
                       : taps == 1   ? kPointwiseConv
                                     : kSpatialConv;

  // Vectors run along the output channels, so a part-filled one is wasted.
  int64_t lanes = isDepthwise() ? groups : getGroupOutputs();
  double waste = family == Planar
                     ? 1
                     : static_cast<double>(llvm::alignTo(lanes, width)) / lanes;
  int64_t inputBlock = family == Blocked && !readsPlanes(width) ? width : 1;
  int64_t inputs =
      isDepthwise() ? 1 : llvm::alignTo(getGroupInputs(), inputBlock);
  double outputs = getImageBytes(output, format, 1) /
                   (filterType.getElementTypeBitWidth() / 8.0);
  double multiplications = outputs * waste * inputs * taps;

  double efficiency = rates.efficiency[family];
  // brgemm's inner loop runs over input channels, and is short if they are few.
  if (family == ChannelsLast && !isDepthwise() && inputs < width)
    efficiency *= 0.6;
  if (family == Blocked && readsPlanes(width))
    efficiency *= 0.7;
  // The direct kernels reuse each weight along a row, and small maps have short
  // ones.
  constexpr double kSmallMap = 100;
  if (family == Blocked && &rates == &kSpatialConv &&
      outputs / filterType.getDimSize(0) < kSmallMap)
    efficiency *= 0.92;
  double arithmetic = multiplications / (width * efficiency);
  double bytes = getImageBytes(input, format, inputBlock) +
                 getImageBytes(output, format, family == Blocked ? width : 1);
  return toCost(addWeights(arithmetic, filterType.getNumElements()) +
                bytes * rates.traffic[family] +
                kStartCost * (family == Planar ? 2 : 1));
}

int64_t Convolution::getWinogradCost(Tile tile, int64_t width) const {
  ImageShape shape(output, format);
  double tiles = shape.batch, points = 1;
  for (auto [size, taps, outputs] :
       llvm::zip(shape.spatial, getKernel(),
                 ArrayRef(tile).take_back(shape.spatial.size()))) {
    tiles *= llvm::divideCeilSigned(size, outputs);
    points *= outputs + taps - 1;
  }
  double weights = points * groups * getGroupInputs() *
                   llvm::alignTo(getGroupOutputs(), width);
  // Fewer tiles than this leave the multipliers waiting for the weights.
  constexpr double kMinTiles = 7.5;
  double arithmetic = std::max(tiles, kMinTiles) * weights /
                      (width * kSpatialConv.efficiency[Native]);
  double vectors = llvm::divideCeilSigned(groups * getGroupInputs(), width) +
                   llvm::divideCeilSigned(shape.channels, width);
  bool isOneDimensional = tile[0] == 1 || tile[1] == 1;
  double transforms = tiles * points * (vectors + 2) * kTransformCost /
                      (isOneDimensional ? 3 : 1);
  double bytes =
      getImageBytes(input, format, 1) + getImageBytes(output, format, 1);
  return toCost(addWeights(arithmetic, weights) + transforms +
                bytes * kSpatialConv.traffic[Native] +
                points * groups * kProductCost + kWinogradStartCost);
}

//===----------------------------------------------------------------------===//
// Forward convolutions
//===----------------------------------------------------------------------===//

std::string ConvKernel::getName() const {
  if (tile)
    return tile == kDirect
               ? "direct"
               : llvm::formatv("winograd_{0}x{1}", (*tile)[0], (*tile)[1])
                     .str();
  return block ? llvm::formatv("nChw{0}c", block).str()
               : stringifyDataFormat(format).str();
}

std::string nn::getLayerKey(Operation *op) {
  Convolution conv = Convolution::get(op);
  auto fused = dyn_cast<FusedConvOp>(op);
  Window window =
      fused ? Window::getForConv(fused) : Window::getForConv(cast<ConvOp>(op));
  std::string key;
  llvm::raw_string_ostream os(key);
  auto print = [&](StringRef prefix, ArrayRef<int64_t> list,
                   const char *separator) {
    llvm::interleave(list, os << prefix, separator);
  };
  os << getTensorType(conv.input).getElementType();
  print(" ", ImageShape(conv.input, conv.format).getDims(DataFormat::NCHW),
        "x");
  print(" * ", getTensorType(conv.filter).getShape(), "x");
  print(" strides=", window.strides, ",");
  print(" dilations=", window.dilations, ",");
  print(" pads=", window.pads, ",");
  if (fused)
    for (auto fn : fused.getPostOps().getAsRange<ScalarFnAttr>())
      os << ' ' << stringifyScalarKind(fn.getKind());
  return key;
}

static std::optional<ConvKernel> getBlockedKernel(Operation *op,
                                                  int64_t block) {
  Convolution conv = Convolution::get(op);
  if (!block || !conv.fitsBlocks(block) || !hasBlockableTypes(op))
    return std::nullopt;
  return ConvKernel{DataFormat::NCHW, block, std::nullopt,
                    conv.getCost(Blocked, block)};
}

/// Replaces the estimates, but only if all can be: the two would not compare.
static void applyTimes(MutableArrayRef<ConvKernel> kernels, StringRef layer,
                       const KernelTimes &times) {
  SmallVector<double> measured;
  for (const ConvKernel &kernel : kernels)
    if (std::optional<double> time = times.lookup(layer, kernel.getName()))
      measured.push_back(*time);
  constexpr double kCostPerCoreMicrosecond = 6000;
  if (measured.size() == kernels.size())
    for (auto [kernel, time] : llvm::zip(kernels, measured))
      kernel.cost = toCost(time * times.getThreads() * kCostPerCoreMicrosecond);
}

SmallVector<ConvKernel> nn::getKernels(Operation *op, const Devices &devices) {
  std::optional<Isa> isa = devices.getCpuIsa();
  if (!isa)
    return {};
  int64_t width = getVectorWidth(*isa);
  Convolution conv = Convolution::get(op);
  SmallVector<ConvKernel> kernels = {
      {DataFormat::NCHW, 0, std::nullopt, conv.getCost(Planar, width)},
      {DataFormat::NHWC, 0, std::nullopt, conv.getCost(ChannelsLast, width)}};
  // The GEMM family applies post-ops in passes of their own.
  if (auto fused = dyn_cast<FusedConvOp>(op))
    kernels.front().cost += estimateBytes(fused.getType()) *
                            static_cast<int64_t>(fused.getPostOps().size());
  if (std::optional<ConvKernel> blocked =
          getBlockedKernel(op, getNativeBlock(devices)))
    kernels.push_back(*blocked);
  if (devices.allowsNativeKernels)
    for (Tile tile :
         getNativeTiles(op, devices.allowsWinograd && !needsLocalBound(op)))
      kernels.push_back({DataFormat::NHWC, 0, tile,
                         tile == kDirect ? conv.getCost(Native, width)
                                         : conv.getWinogradCost(tile, width)});
  if (devices.kernelTimes)
    applyTimes(kernels, getLayerKey(op), *devices.kernelTimes);
  return kernels;
}

std::optional<ConvKernel> nn::getCheapestKernel(Operation *op,
                                                DataFormat format,
                                                const Devices &devices) {
  std::optional<ConvKernel> cheapest;
  for (const ConvKernel &kernel : getKernels(op, devices))
    if (kernel.format == format && !kernel.block &&
        (!cheapest || kernel.cost <= cheapest->cost))
      cheapest = kernel;
  return cheapest;
}

static int64_t getForwardCost(LayoutSensitiveOpInterface op, DataFormat format,
                              const Devices &devices) {
  std::optional<ConvKernel> kernel = getCheapestKernel(op, format, devices);
  return kernel ? kernel->cost : getDefaultFormatCost(op, format, devices);
}

static std::optional<int64_t>
getBlockedForwardCost(Operation *op, int64_t block, const Devices &devices) {
  for (const ConvKernel &kernel : getKernels(op, devices))
    if (kernel.block == block)
      return kernel.cost;
  // A forced block need not be the devices' own.
  std::optional<ConvKernel> kernel = getBlockedKernel(op, block);
  return kernel ? std::optional(kernel->cost) : std::nullopt;
}

int64_t ConvOp::getFormatCost(DataFormat format, const Devices &devices) {
  return getForwardCost(*this, format, devices);
}

int64_t FusedConvOp::getFormatCost(DataFormat format, const Devices &devices) {
  return getForwardCost(*this, format, devices);
}

std::optional<int64_t> ConvOp::getBlockedCost(int64_t block,
                                              const Devices &devices) {
  return getBlockedForwardCost(*this, block, devices);
}

std::optional<int64_t> FusedConvOp::getBlockedCost(int64_t block,
                                                   const Devices &devices) {
  return getBlockedForwardCost(*this, block, devices);
}

bool nn::staysPlain(OpOperand &operand, int64_t block) {
  Operation *op = operand.getOwner();
  return operand.getOperandNumber() == 0 && isa<ConvOp, FusedConvOp>(op) &&
         Convolution::get(op).readsPlanes(block);
}

//===----------------------------------------------------------------------===//
// Their transposes and gradients
//===----------------------------------------------------------------------===//

template <typename Op>
static int64_t getBackwardCost(Op op, Value input, Value filter, Value output,
                               DataFormat format, const Devices &devices) {
  std::optional<Isa> isa = devices.getCpuIsa();
  if (!isa)
    return getDefaultFormatCost(op, format, devices);
  return Convolution::get(op, input, filter, output)
      .getCost(format == DataFormat::NCHW ? Planar : ChannelsLast,
               getVectorWidth(*isa));
}

int64_t ConvTransposeOp::getFormatCost(DataFormat format,
                                       const Devices &devices) {
  return getBackwardCost(*this, getOutput(), getFilter(), getInput(), format,
                         devices);
}

int64_t ConvInputGradOp::getFormatCost(DataFormat format,
                                       const Devices &devices) {
  return getBackwardCost(*this, getOutput(), getFilter(), getGrad(), format,
                         devices);
}

int64_t ConvFilterGradOp::getFormatCost(DataFormat format,
                                        const Devices &devices) {
  return getBackwardCost(*this, getInput(), getOutput(), getGrad(), format,
                         devices);
}

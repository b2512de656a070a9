//===- CpuCost.cpp - What oneDNN's kernels cost in each format ------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Each format has its own family of kernels: GEMM for NCHW, brgemm for NHWC,
// and direct ones for channel blocks as wide as a vector. A kernel's cost is
// its arithmetic at the family's efficiency, plus its memory traffic. The unit
// is the time to transpose one byte. The rates are fitted to layers' times on
// AVX2.
//
//===----------------------------------------------------------------------===//

#include "Dialect/NN/Blocking.h"
#include "Dialect/NN/Inference.h"
#include "Dialect/NN/Window.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::nn;

namespace {
enum Family { Planar, ChannelsLast, Blocked };

/// A kind of layer, by family.
struct Rates {
  /// The share of peak arithmetic.
  double efficiency[3];
  /// The cost of each byte of activations.
  double traffic[3];
};
} // namespace

static constexpr Rates kSpatialConv = {{0.50, 0.92, 0.83}, {0.5, 0.10, 0.10}};
static constexpr Rates kPointwiseConv = {{0.70, 0.90, 0.89}, {0.5, 0.25, 0.10}};
static constexpr Rates kDepthwiseConv = {{0.02, 0.40, 0.65}, {1.0, 0.30, 0.20}};
/// What starting any kernel costs. The GEMM family starts several.
static constexpr double kStartCost = 1 << 14;

static int64_t getVectorWidth(Isa isa) {
  return isa == Isa::AVX512 ? 16 : isa == Isa::AVX2 ? 8 : 4;
}

int64_t nn::getNativeBlock(const Devices &devices) {
  Isa isa = devices.getCpuIsa().value_or(Isa::Generic);
  return isa == Isa::Generic ? 0 : getVectorWidth(isa);
}

int64_t nn::getBlock(Operation *op) {
  auto block = op->getAttrOfType<IntegerAttr>(kBlockAttrName);
  return block && (block.getValue() == 8 || block.getValue() == 16)
             ? static_cast<int64_t>(block.getValue().getZExtValue())
             : 0;
}

/// Blocks are only for what convert-nn-to-dnnl will take, and for types whose
/// fast kernels are blocked.
static bool hasBlockableTypes(Operation *op) {
  auto isBlockable = [](Type type) {
    auto tensor = cast<RankedTensorType>(type);
    return tensor.getElementType().isF32() && tensor.hasStaticShape() &&
           tensor.getNumElements() > 0;
  };
  int64_t rank = getTensorType(op->getResult(0)).getRank();
  return rank >= 3 && rank <= 5 &&
         llvm::all_of(op->getOperandTypes(), isBlockable) &&
         llvm::all_of(op->getResultTypes(), isBlockable);
}

/// Returns the bytes of an image whose channels are rounded up to `block`.
static double getImageBytes(Value image, DataFormat format, int64_t block) {
  auto bytes = static_cast<double>(estimateBytes(getTensorType(image)));
  int64_t channels = ImageShape(image, format).channels;
  return channels > 0 ? bytes * llvm::alignTo(channels, block) / channels
                      : bytes;
}

static int64_t toCost(double cost) {
  return static_cast<int64_t>(std::min<double>(cost, kMaxElements));
}

//===----------------------------------------------------------------------===//
// Convolutions
//===----------------------------------------------------------------------===//

namespace {
/// The forward convolution that an op is, or is a gradient of.
struct Convolution {
  Value input, filter, output;
  DataFormat format;
  int64_t groups;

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

  int64_t getCost(Family family, int64_t width) const;
};
} // namespace

int64_t Convolution::getCost(Family family, int64_t width) const {
  RankedTensorType filterType = getTensorType(filter);
  if (!filterType.hasStaticShape() || filterType.getNumElements() == 0)
    return 0;
  int64_t taps =
      ShapedType::getNumElements(filterType.getShape().drop_front(2));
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
  // The direct kernels reuse each weight along a row, and small maps have short
  // ones.
  constexpr double kSmallMap = 100;
  if (family == Blocked && &rates == &kSpatialConv &&
      outputs / filterType.getDimSize(0) < kSmallMap)
    efficiency *= 0.92;
  // A core does a vector of multiplications per byte that it could transpose.
  double arithmetic = multiplications / (width * efficiency);
  double bytes = getImageBytes(input, format, inputBlock) +
                 getImageBytes(output, format, family == Blocked ? width : 1);
  return toCost(arithmetic + bytes * rates.traffic[family] +
                kStartCost * (family == Planar ? 2 : 1));
}

template <typename Op>
static int64_t getConvCost(Op op, Value input, Value filter, Value output,
                           DataFormat format, const Devices &devices) {
  std::optional<Isa> isa = devices.getCpuIsa();
  if (!isa)
    return getDefaultFormatCost(op, format, devices);
  Convolution conv{input, filter, output, op.getDataFormat(),
                   static_cast<int64_t>(op.getGroups())};
  return conv.getCost(format == DataFormat::NCHW ? Planar : ChannelsLast,
                      getVectorWidth(*isa));
}

template <typename Op>
static Convolution getForward(Op op) {
  return {op.getInput(), op.getFilter(), op.getOutput(), op.getDataFormat(),
          static_cast<int64_t>(op.getGroups())};
}

template <typename Op>
static std::optional<int64_t> getBlockedConvCost(Op op, int64_t block) {
  Convolution conv = getForward(op);
  // A block may not hold channels of two groups.
  bool fitsGroups = conv.groups == 1 || conv.isDepthwise() ||
                    (conv.getGroupInputs() % block == 0 &&
                     conv.getGroupOutputs() % block == 0);
  if (!fitsGroups || !hasBlockableTypes(op))
    return std::nullopt;
  return conv.getCost(Blocked, block);
}

int64_t ConvOp::getFormatCost(DataFormat format, const Devices &devices) {
  return getConvCost(*this, getInput(), getFilter(), getOutput(), format,
                     devices);
}

int64_t FusedConvOp::getFormatCost(DataFormat format, const Devices &devices) {
  int64_t cost =
      getConvCost(*this, getInput(), getFilter(), getOutput(), format, devices);
  // The GEMM family applies post-ops in passes of their own.
  if (format == DataFormat::NCHW && devices.getCpuIsa())
    cost +=
        estimateBytes(getType()) * static_cast<int64_t>(getPostOps().size());
  return cost;
}

int64_t ConvTransposeOp::getFormatCost(DataFormat format,
                                       const Devices &devices) {
  return getConvCost(*this, getOutput(), getFilter(), getInput(), format,
                     devices);
}

int64_t ConvInputGradOp::getFormatCost(DataFormat format,
                                       const Devices &devices) {
  return getConvCost(*this, getOutput(), getFilter(), getGrad(), format,
                     devices);
}

int64_t ConvFilterGradOp::getFormatCost(DataFormat format,
                                        const Devices &devices) {
  return getConvCost(*this, getInput(), getOutput(), getGrad(), format,
                     devices);
}

std::optional<int64_t> ConvOp::getBlockedCost(int64_t block, const Devices &) {
  return getBlockedConvCost(*this, block);
}

std::optional<int64_t> FusedConvOp::getBlockedCost(int64_t block,
                                                   const Devices &) {
  return getBlockedConvCost(*this, block);
}

bool nn::staysPlain(OpOperand &operand, int64_t block) {
  Operation *op = operand.getOwner();
  if (operand.getOperandNumber() != 0)
    return false;
  if (auto conv = dyn_cast<ConvOp>(op))
    return getForward(conv).readsPlanes(block);
  auto fused = dyn_cast<FusedConvOp>(op);
  return fused && getForward(fused).readsPlanes(block);
}

//===----------------------------------------------------------------------===//
// Ops that only stream through memory
//===----------------------------------------------------------------------===//

/// In NCHW, oneDNN transposes a pooling's input and result itself, though in
/// cache-sized pieces and so at a fraction of the cost.
static int64_t getPoolCost(Operation *op, DataFormat format,
                           const Devices &devices) {
  if (format == DataFormat::NHWC || !devices.getCpuIsa())
    return 0;
  return (estimateBytes(getTensorType(op->getOperand(0))) +
          estimateBytes(getTensorType(op->getResult(0)))) /
         2;
}

/// What oneDNN's binary primitive loses per channel, by being called per block.
static constexpr double kChannelCost = 128;
/// What its blocked LRN loses per byte, since windows straddle the blocks.
static constexpr double kLrnByteCost = 2;

/// Blocks cost such an op the padding in the last of them, and any given
/// extras.
template <typename Op>
static std::optional<int64_t> getStreamingCost(Op op, int64_t block,
                                               double perChannel = 0,
                                               double perByte = 0) {
  if (!hasBlockableTypes(op))
    return std::nullopt;
  DataFormat format = op.getDataFormat();
  double bytes = getImageBytes(op.getInput(), format, 1);
  return toCost(getImageBytes(op.getInput(), format, block) - bytes +
                perByte * bytes +
                perChannel * ImageShape(op.getInput(), format).channels);
}

int64_t MaxPoolOp::getFormatCost(DataFormat format, const Devices &devices) {
  return getPoolCost(*this, format, devices);
}

int64_t AvgPoolOp::getFormatCost(DataFormat format, const Devices &devices) {
  return getPoolCost(*this, format, devices);
}

std::optional<int64_t> MaxPoolOp::getBlockedCost(int64_t block,
                                                 const Devices &) {
  return getStreamingCost(*this, block);
}

std::optional<int64_t> AvgPoolOp::getBlockedCost(int64_t block,
                                                 const Devices &) {
  return getStreamingCost(*this, block);
}

std::optional<int64_t> BiasAddOp::getBlockedCost(int64_t block,
                                                 const Devices &) {
  return getStreamingCost(*this, block, kChannelCost);
}

std::optional<int64_t> BatchNormOp::getBlockedCost(int64_t block,
                                                   const Devices &) {
  return isTraining() ? std::nullopt
                      : getStreamingCost(*this, block, kChannelCost);
}

std::optional<int64_t> LrnOp::getBlockedCost(int64_t block, const Devices &) {
  bool hasKernel = getMode() == Mode::Inference && getSize() % 2 == 1;
  return hasKernel
             ? getStreamingCost(*this, block, /*perChannel=*/0, kLrnByteCost)
             : std::nullopt;
}

bool nn::canFollowBlocks(Operation *op, ArrayRef<int64_t> permutation,
                         int64_t block) {
  if (!isa<ElementwiseOpInterface, ConcatOp, ReduceOp>(op) ||
      !hasBlockableTypes(op))
    return false;
  RankedTensorType type = getTensorType(op->getResult(0));
  int64_t channelDim = permutation[1];
  if (auto concat = dyn_cast<ConcatOp>(op))
    return static_cast<int64_t>(concat.getAxis()) == channelDim &&
           llvm::all_of(concat.getInputs(), [&](Value input) {
             return getTensorType(input).getDimSize(channelDim) % block == 0;
           });
  if (auto reduce = dyn_cast<ReduceOp>(op))
    return reduce.getKind() == ReduceKind::Mean &&
           std::is_permutation(permutation.begin() + 2, permutation.end(),
                               reduce.getAxes().begin(),
                               reduce.getAxes().end());

  // Padding would cost time that no interface reports, so allow none.
  if (type.getDimSize(channelDim) % block != 0 ||
      isa<PowOp, MaxOp, MinOp, ReluGradOp, ReciprocalOp, RsqrtOp, ExpOp, LogOp,
          ErfOp>(op))
    return false;
  return llvm::all_of(op->getOperands(), [&](Value operand) {
    RankedTensorType own = getTensorType(operand);
    int64_t dim = channelDim - (type.getRank() - own.getRank());
    return own == type || own.getNumElements() == 1 ||
           (dim >= 0 && own.getDimSize(dim) == own.getNumElements());
  });
}

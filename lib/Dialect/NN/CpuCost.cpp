//===- CpuCost.cpp - What oneDNN's kernels cost in each format ------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// What ops other than convolutions cost in each format. The unit is the time to
// transpose one byte.
//
//===----------------------------------------------------------------------===//

#include "Dialect/NN/CpuCost.h"

#include "Dialect/NN/Blocking.h"
#include "Dialect/NN/Inference.h"
#include "Dialect/NN/NativeKernels.h"
#include "Dialect/NN/Window.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::nn;

int64_t nn::getVectorWidth(Isa isa) {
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

bool nn::hasBlockableTypes(Operation *op) {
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

double nn::getImageBytes(Value image, DataFormat format, int64_t block) {
  auto bytes = static_cast<double>(estimateBytes(getTensorType(image)));
  int64_t channels = ImageShape(image, format).channels;
  return channels > 0 ? bytes * llvm::alignTo(channels, block) / channels
                      : bytes;
}

int64_t nn::toCost(double cost) {
  return static_cast<int64_t>(std::min<double>(cost, kMaxElements));
}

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
      !isPrimitiveStep(cast<ElementwiseOpInterface>(op).getScalarFn()))
    return false;
  return llvm::all_of(op->getOperands(), [&](Value operand) {
    RankedTensorType own = getTensorType(operand);
    int64_t dim = channelDim - (type.getRank() - own.getRank());
    return own == type || own.getNumElements() == 1 ||
           (dim >= 0 && own.getDimSize(dim) == own.getNumElements());
  });
}

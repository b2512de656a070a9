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

#include "Dialect/NN/Inference.h"
#include "Dialect/NN/NativeKernels.h"
#include "Dialect/NN/Window.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::nn;

int64_t nn::getVectorWidth(Isa isa) {
  return isa == Isa::AVX512 ? 16 : isa == Isa::AVX2 ? 8 : 4;
}

bool nn::hasBlockableTypes(Operation *op) {
  int64_t rank = getTensorType(op->getResult(0)).getRank();
  return rank >= 3 && rank <= 5 && hasPlainF32Types(op);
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

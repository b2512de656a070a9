//===- CpuTarget.cpp - oneDNN's kernels and ours, with their costs --------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Dialect/NN/ErrorBound.h"
#include "Dialect/NN/Inference.h"
#include "Dialect/NN/Sizes/SizeAnalysis.h"
#include "Target/CPU/Blocking.h"
#include "Target/CPU/FusionGain.h"
#include "Target/CPU/IntegerLayer.h"
#include "Target/CPU/KernelTimes.h"
#include "Target/CPU/Loops.h"
#include "Target/CPU/NativeKernels.h"
#include "Target/CPU/Rates.h"
#include "Target/Target.h"

using namespace mlir;
using namespace mlir::nn;

/// oneDNN is tuned for far more CPUs than we can measure, so a kernel of ours
/// must be this much faster to be chosen.
static constexpr double kRequiredSpeedup = 1.05;
/// With open sizes it is the other way round. oneDNN generates code for each
/// new size, and may pack the weights again, while our kernels only make a
/// plan.
static constexpr double kOpenPrimitiveFactor = 1.5;
/// What Winograd's algorithm must save to be worth its rounding errors.
static constexpr double kWinogradMargin = 1 << 14;
/// About what is left of a product's time with Strassen's algorithm.
static constexpr double kStrassenShare = 0.92;

namespace {
class CpuTarget : public Target {
public:
  CpuTarget(const Devices &devices, SizeAnalysis *sizes)
      : devices(devices), sizes(sizes),
        vectors(devices.getCpuIsa().value_or(Isa::Generic)) {}

  SmallVector<Kernel> getKernels(Operation *op, int64_t block) const override;
  int64_t getPreferredBlock() const override {
    return vectors == Isa::Generic ? 0 : getVectorWidth(vectors);
  }
  bool choosesNative(const RowPass &pass) const override;

private:
  SmallVector<Kernel> listKernels(Operation *op, const Product &product,
                                  int64_t block) const;
  bool applyTimes(Operation *op, MutableArrayRef<Kernel> kernels) const;

  Devices devices;
  SizeAnalysis *sizes;
  Isa vectors;
};
} // namespace

static int64_t toCost(double cost) {
  return static_cast<int64_t>(std::clamp<double>(cost, 0, kMaxElements));
}

/// Lists the kernels of an op that only streams through its input. Their costs
/// are what they lose against NHWC.
static SmallVector<Kernel> getStreamingKernels(Operation *op, int64_t block,
                                               SizeAnalysis *sizes) {
  if (!isa<AvgPoolOp, BatchNormOp, BiasAddOp, LrnOp, MaxPoolOp>(op))
    return {};
  auto sensitive = cast<LayoutSensitiveOpInterface>(op);
  SmallVector<Kernel> kernels = {{DataFormat::NCHW}, {DataFormat::NHWC}};
  // In NCHW, oneDNN transposes a pooling's input and result itself, though in
  // cache-sized pieces and so at a fraction of the cost.
  if (isa<AvgPoolOp, MaxPoolOp>(op))
    kernels.front().cost = estimateDependentBytes(sensitive, sizes) / 2;

  auto batchNorm = dyn_cast<BatchNormOp>(op);
  auto lrn = dyn_cast<LrnOp>(op);
  if (!block || !hasBlockableTypes(op) ||
      (batchNorm && batchNorm.isTraining()) ||
      (lrn && (lrn.getMode() != Mode::Inference || lrn.getSize() % 2 == 0)))
    return kernels;
  Value input = op->getOperand(0);
  double bytes = estimateBytes(getTensorType(input));
  int64_t channels = ImageShape(input, sensitive.getDataFormat()).channels;
  double padding = bytes * llvm::alignTo(channels, block) / channels - bytes;
  // oneDNN's binary primitive is called once per block, and the windows of its
  // LRN straddle the blocks.
  constexpr double kChannelCost = 128, kLrnByteCost = 2;
  double extra = lrn                               ? kLrnByteCost * bytes
                 : isa<BatchNormOp, BiasAddOp>(op) ? kChannelCost * channels
                                                   : 0;
  kernels.push_back(
      {DataFormat::NCHW, block, std::nullopt, toCost(padding + extra)});
  return kernels;
}

/// With channels first a convolution would run in floats, which costs more than
/// any transposes of its bytes.
static SmallVector<Kernel> getIntegerKernels(Operation *op,
                                             SizeAnalysis *sizes) {
  SmallVector<Kernel> kernels = {{DataFormat::NHWC}};
  if (auto conv = dyn_cast<LayoutSensitiveOpInterface>(op))
    kernels.push_back({DataFormat::NCHW, 0, std::nullopt,
                       toCost(4.0 * estimateDependentBytes(conv, sizes))});
  return kernels;
}

/// Returns whether a dilation takes most taps off the image. The direct kernel
/// skips those, but Winograd's tiles would hold little else.
static bool mostlyMissesImage(const Product &product) {
  return llvm::any_of(llvm::zip(product.window.dilations, product.inputSizes),
                      [](auto pair) {
                        auto [dilation, size] = pair;
                        return dilation > 1 && 2 * dilation > size;
                      });
}

SmallVector<Kernel> CpuTarget::listKernels(Operation *op,
                                           const Product &product,
                                           int64_t block) const {
  SmallVector<Kernel> kernels;
  if (!product.isMatmul)
    kernels.push_back({DataFormat::NCHW});
  kernels.push_back({DataFormat::NHWC});
  if (block && isa<ConvOp, FusedConvOp>(op) && product.fitsBlocks(block) &&
      hasBlockableTypes(op))
    kernels.push_back({DataFormat::NCHW, block});
  if (devices.allowsNativeKernels)
    for (Tile tile : getNativeTiles(
             op, devices.allowsWinograd && !product.isPointwise() &&
                     !needsLocalBound(op) &&
                     (hasOpenSizes(op) || !mostlyMissesImage(product))))
      kernels.push_back({DataFormat::NHWC, 0, tile});
  return kernels;
}

/// Gives the kernels their measured costs, but only if all have one: a
/// measurement and an estimate would not compare.
bool CpuTarget::applyTimes(Operation *op,
                           MutableArrayRef<Kernel> kernels) const {
  const KernelTimes *times = devices.kernelTimes;
  if (!times || !isa<ConvOp, FusedConvOp>(op))
    return false;
  std::string layer = getLayerKey(op, sizes);
  for (Kernel &kernel : kernels) {
    std::optional<double> time = times->lookup(layer, kernel.getName());
    if (!time)
      return false;
    kernel.cost = toCost(*time * times->getThreads() * kCostPerCoreMicrosecond);
  }
  return true;
}

SmallVector<Kernel> CpuTarget::getKernels(Operation *op, int64_t block) const {
  if (IntegerLayer::isOne(op))
    return getIntegerKernels(op, sizes);
  std::optional<Product> product = Product::get(op, sizes);
  if (!product)
    return getStreamingKernels(op, block, sizes);
  SmallVector<Kernel> kernels = listKernels(op, *product, block);
  bool isTimed = applyTimes(op, kernels);
  if (!isTimed)
    for (Kernel &kernel : kernels) {
      int64_t width = kernel.block ? kernel.block : getVectorWidth(vectors);
      bool isWinograd = kernel.tile.value_or(kDirect) != kDirect;
      kernel.cost =
          toCost(estimateCost(product->getWorkload(kernel, width), vectors) +
                 (isWinograd ? kWinogradMargin : 0));
    }
  bool hasNative = kernels.back().tile.has_value();
  bool isOpen = hasOpenSizes(op);
  // The estimates and times are of the plain product.
  if (hasNative && devices.allowsWinograd && suitsStrassen(op))
    kernels.back().cost = toCost(kernels.back().cost * kStrassenShare);
  // An open matmul may have one row or thousands, so no typical size decides.
  if (hasNative &&
      (devices.prefersNativeKernels || (isOpen && product->isMatmul)))
    llvm::erase_if(kernels, [](const Kernel &kernel) {
      return kernel.format == DataFormat::NHWC && !kernel.tile;
    });
  for (Kernel &kernel : kernels) {
    if (kernel.tile)
      kernel.cost =
          toCost((kernel.cost -
                  estimateFusionGain(op, *product, *kernel.tile, sizes)) *
                 kRequiredSpeedup);
    // Blocks also cost the poolings and elementwise ops around the layer their
    // native kernels, which comes to about one more pass over its images.
    else if (kernel.block && hasNative)
      kernel.cost +=
          estimateDependentBytes(cast<LayoutSensitiveOpInterface>(op)) / 2;
    else if (hasNative && isOpen)
      kernel.cost = toCost(kernel.cost * kOpenPrimitiveFactor);
  }
  if (devices.allowsNativeKernels && !isTimed)
    if (std::optional<PlanarConv> planar =
            PlanarConv::get(op, *product, vectors);
        planar && (planar->isLoop || planar->cost > kernels.front().cost))
      kernels.front().cost = toCost(planar->cost);
  return kernels;
}

/// Our kernels start sooner than oneDNN's, and read the rows that the same core
/// has just written. But they spend longer on each row, above all if its last
/// vector is part-filled.
bool CpuTarget::choosesNative(const RowPass &pass) const {
  if (devices.prefersNativeKernels || pass.isOpen)
    return true;
  bool hasManyRaggedRows =
      pass.rowSize % getVectorWidth(vectors) != 0 && pass.rows > 1000;
  bool isSmall = pass.rows <= 64 && pass.rows * pass.rowSize <= 1 << 14;
  switch (pass.kind) {
  case RowPass::Pooling:
    return !hasManyRaggedRows;
  case RowPass::Map:
    return !hasManyRaggedRows || pass.rowSize >= 128;
  case RowPass::Norm:
    return isSmall;
  case RowPass::AddAndNorm:
    return isSmall || pass.rowSize >= 256;
  }
  llvm_unreachable("unknown kind of pass");
}

std::unique_ptr<Target> nn::createCpuTarget(const Devices &devices,
                                            SizeAnalysis *sizes) {
  return std::make_unique<CpuTarget>(devices, sizes);
}

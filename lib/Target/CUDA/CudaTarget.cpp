//===- CudaTarget.cpp - The formats that cuDNN prefers --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Dialect/NN/Inference.h"
#include "Dialect/NN/Window.h"
#include "Target/Target.h"

#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::nn;

namespace {
class CudaTarget : public Target {
public:
  CudaTarget(const Devices &devices, SizeAnalysis *sizes)
      : devices(devices), sizes(sizes) {}

  SmallVector<Kernel> getKernels(Operation *op, int64_t block) const override;
  std::optional<DataFormat> getPreferredFormat(Operation *op) const override;

private:
  DataFormat getFormatFor(Value data) const;
  template <typename Op>
  std::optional<DataFormat> getForwardFormat(Op op) const;

  Devices devices;
  SizeAnalysis *sizes;
};
} // namespace

static bool usesTensorCores(Type type, const Devices &devices) {
  if (type.isF16())
    return devices.hasComputeCapability(70);
  return (type.isBF16() || (type.isF32() && devices.allowsTF32)) &&
         devices.hasComputeCapability(80);
}

/// Tensor cores read channels last, and cuDNN's other kernels channels first.
DataFormat CudaTarget::getFormatFor(Value data) const {
  return usesTensorCores(getElementTypeOrSelf(data), devices)
             ? DataFormat::NHWC
             : DataFormat::NCHW;
}

template <typename Op>
std::optional<DataFormat> CudaTarget::getForwardFormat(Op op) const {
  if (getFormatFor(op.getInput()) == DataFormat::NHWC)
    return DataFormat::NHWC;
  Type type = getElementTypeOrSelf(op.getInput());
  if (!type.isF16() && !type.isF32())
    return std::nullopt;
  // With channels last, a plain 1x1 convolution is a matrix product.
  Window window = Window::getForConv(op);
  bool isPointwise = llvm::all_of(
      llvm::concat<int64_t>(window.kernel, window.strides, window.dilations),
      [](int64_t value) { return value == 1; });
  return isPointwise ? DataFormat::NHWC : DataFormat::NCHW;
}

std::optional<DataFormat> CudaTarget::getPreferredFormat(Operation *op) const {
  return TypeSwitch<Operation *, std::optional<DataFormat>>(op)
      .Case<ConvOp, FusedConvOp>(
          [&](auto conv) { return getForwardFormat(conv); })
      // A transposed convolution runs as the gradient of a convolution's input.
      .Case<ConvTransposeOp, ConvInputGradOp>(
          [&](auto conv) { return getFormatFor(conv.getFilter()); })
      .Case<ConvFilterGradOp, BatchNormGradOp>(
          [&](auto grad) { return getFormatFor(grad.getInput()); })
      .Case([&](BatchNormOp norm) {
        return norm.isTraining() ? std::optional(getFormatFor(norm.getInput()))
                                 : std::nullopt;
      })
      .Default([](auto) { return std::nullopt; });
}

/// In the other format, cuDNN transposes the op's tensors itself.
SmallVector<Kernel> CudaTarget::getKernels(Operation *op, int64_t) const {
  std::optional<DataFormat> preferred = getPreferredFormat(op);
  if (!preferred)
    return {};
  Kernel other{getOtherFormat(*preferred)};
  other.cost =
      estimateDependentBytes(cast<LayoutSensitiveOpInterface>(op), sizes);
  return {Kernel{*preferred}, other};
}

std::unique_ptr<Target> nn::createCudaTarget(const Devices &devices,
                                             SizeAnalysis *sizes) {
  return std::make_unique<CudaTarget>(devices, sizes);
}

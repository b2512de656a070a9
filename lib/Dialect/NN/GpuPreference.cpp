//===- GpuPreference.cpp - The formats that ops prefer on GPUs ------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The rules are TensorFlow's, extended to bf16 and TF32 as NVIDIA advises.
// docs/layout.md has the table, and bench/gpu_layouts.py measures it.
//
//===----------------------------------------------------------------------===//

#include "Dialect/NN/Inference.h"
#include "Dialect/NN/Window.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::nn;

int64_t nn::getDefaultFormatCost(Operation *op, DataFormat format,
                                 const Devices &devices) {
  auto sensitive = cast<LayoutSensitiveOpInterface>(op);
  if (sensitive.getOptimalFormat(devices).value_or(format) == format)
    return 0;
  int64_t bytes = 0;
  for (unsigned number : sensitive.getLayoutDependentOperands())
    bytes += estimateBytes(getTensorType(op->getOperand(number)));
  for (unsigned number : sensitive.getLayoutDependentResults())
    bytes += estimateBytes(getTensorType(op->getResult(number)));
  return bytes;
}

static bool usesTensorCores(Type type, const Devices &devices) {
  if (type.isF16())
    return devices.hasComputeCapability(70);
  return (type.isBF16() || (type.isF32() && devices.allowsTF32)) &&
         devices.hasComputeCapability(80);
}

/// Tensor cores read channels last, and cuDNN's other kernels channels first.
static std::optional<DataFormat> getPreference(Value data,
                                               const Devices &devices) {
  if (!devices.hasGPU())
    return std::nullopt;
  return usesTensorCores(getElementTypeOrSelf(data), devices)
             ? DataFormat::NHWC
             : DataFormat::NCHW;
}

template <typename Op>
static std::optional<DataFormat> getForwardPreference(Op op,
                                                      const Devices &devices) {
  std::optional<DataFormat> format = getPreference(op.getInput(), devices);
  if (format != DataFormat::NCHW)
    return format;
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

std::optional<DataFormat> ConvOp::getOptimalFormat(const Devices &devices) {
  return getForwardPreference(*this, devices);
}

std::optional<DataFormat>
FusedConvOp::getOptimalFormat(const Devices &devices) {
  return getForwardPreference(*this, devices);
}

// A transposed convolution runs as the gradient of a convolution's input.
std::optional<DataFormat>
ConvTransposeOp::getOptimalFormat(const Devices &devices) {
  return getPreference(getFilter(), devices);
}

std::optional<DataFormat>
ConvInputGradOp::getOptimalFormat(const Devices &devices) {
  return getPreference(getFilter(), devices);
}

std::optional<DataFormat>
ConvFilterGradOp::getOptimalFormat(const Devices &devices) {
  return getPreference(getInput(), devices);
}

std::optional<DataFormat>
BatchNormOp::getOptimalFormat(const Devices &devices) {
  return isTraining() ? getPreference(getInput(), devices) : std::nullopt;
}

std::optional<DataFormat>
BatchNormGradOp::getOptimalFormat(const Devices &devices) {
  return getPreference(getInput(), devices);
}

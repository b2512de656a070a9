//===- Target.cpp - What a device can run, and at what cost ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Target/Target.h"

#include "Support/Limits.h"
#include "Target/CPU/Steps.h"

using namespace mlir;
using namespace mlir::nn;

std::unique_ptr<Target> Target::create(const Devices &devices,
                                       SizeAnalysis *sizes) {
  return devices.hasGPU() ? createCudaTarget(devices, sizes)
                          : createCpuTarget(devices, sizes);
}

FailureOr<bool> nn::allowsNativeKernels(StringRef kernels, Location loc) {
  if (kernels != "auto" && kernels != "onednn")
    return emitError(loc) << "unknown kernels '" << kernels
                          << "'; expected auto or onednn";
  return kernels == "auto";
}

Obstacle Target::checkPostOp(ScalarFnAttr fn) const {
  if (std::optional<Step> step = Step::get(fn); step && step->isPostOp)
    return std::nullopt;
  if (fn.getKind() == ScalarKind::Clip)
    return "the lower bound is not at most the upper one";
  return (stringifyScalarKind(fn.getKind()) + " is not a post-op").str();
}

Obstacle Target::checkPostOperand(Variation variation) const {
  // oneDNN leaves every other broadcast to its reference kernels.
  if (variation == Variation::Other)
    return "the other operand is not a scalar, per-channel or of full shape";
  return std::nullopt;
}

Obstacle Target::checkPostOpCount(size_t count) const {
  if (count > ::nnopt::kMaxPostOps)
    return "that would make more than " + std::to_string(::nnopt::kMaxPostOps) +
           " post-ops";
  return std::nullopt;
}

std::optional<Kernel> nn::findCheapest(ArrayRef<Kernel> kernels,
                                       DataFormat format, int64_t block) {
  std::optional<Kernel> cheapest;
  for (const Kernel &kernel : kernels)
    if (kernel.format == format && kernel.block == block &&
        (!cheapest || kernel.cost < cheapest->cost))
      cheapest = kernel;
  return cheapest;
}

std::optional<Kernel> Target::chooseKernel(Operation *op, DataFormat format,
                                           int64_t block) const {
  return findCheapest(getKernels(op, block), format, block);
}

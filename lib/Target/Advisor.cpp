//===- Advisor.cpp - The targets behind the nn ops' layout methods --------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Target/Target.h"

using namespace mlir;
using namespace mlir::nn;

namespace {
/// nnopt's passes ask a target directly. This serves the programs that ask an
/// op, through LayoutSensitiveOpInterface.
struct TargetAdvisor : nn::detail::LayoutAdvisor {
  TargetAdvisor() noexcept { nn::detail::registerAdvisor(*this); }

  std::optional<DataFormat>
  getOptimalFormat(Operation *op, const Devices &devices) const override {
    return Target::create(devices)->getPreferredFormat(op);
  }
  int64_t getFormatCost(Operation *op, DataFormat format,
                        const Devices &devices) const override {
    std::optional<Kernel> kernel =
        Target::create(devices)->chooseKernel(op, format);
    return kernel ? kernel->cost : getDefaultFormatCost(op, format, devices);
  }
  std::optional<int64_t> getBlockedCost(Operation *op, int64_t block,
                                        const Devices &devices) const override {
    std::optional<Kernel> kernel =
        createCpuTarget(devices)->chooseKernel(op, DataFormat::NCHW, block);
    return kernel ? std::optional(kernel->cost) : std::nullopt;
  }
};
} // namespace

static const TargetAdvisor kAdvisor;

/// The build has the linker ask for this symbol, and so for this file.
extern "C" void nnoptLinkLayoutAdvisor() {}

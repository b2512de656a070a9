//===- LayoutAssignment.cpp - Chooses each op's data format ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Support/Orders.h"
#include "Target/CPU/KernelTimes.h"
#include "Target/Target.h"
#include "Transforms/Layout/LayoutGraph.h"
#include "Transforms/Layout/LayoutReport.h"

namespace mlir::nn {
#define GEN_PASS_DEF_LAYOUTASSIGNMENTPASS
#include "nnopt/Transforms/Passes.h.inc"
} // namespace mlir::nn

using namespace mlir;
using namespace mlir::nn;

namespace {
/// The pass's options, checked.
struct Policy {
  Devices devices;
  bool bindsPreferences = false;
  /// With no GPU there are no preferences, so `per-op` goes by cost.
  bool bindsCosts = false;
  bool allowsBlocks = false;
  std::optional<DataFormat> forcedFormat = std::nullopt;
  int64_t forcedBlock = 0;
  /// Owns the measured times that `devices` points to.
  std::shared_ptr<KernelTimes> kernelTimes = nullptr;
};
} // namespace

/// Returns the rank of the values that have `site`'s format, if they are
/// ranked.
static std::optional<int64_t> getRank(const Site &site) {
  SmallVector<Type> types;
  for (unsigned number : site.operands)
    types.push_back(site.op->getOperand(number).getType());
  for (unsigned number : site.results)
    types.push_back(site.op->getResult(number).getType());
  if (types.empty() || !llvm::all_of(types, llvm::IsaPred<RankedTensorType>))
    return std::nullopt;
  return cast<RankedTensorType>(types.front()).getRank();
}

/// Fixes an op to its own cheapest format, whatever its neighbours choose. An
/// op that costs the same in all formats stays free.
static void pinToCheapest(Site &site) {
  int64_t least = std::min(site.keepCost, site.switchCost);
  if (site.switchCost < site.keepCost)
    site.choice = {site.switchPermutation};
  bool prefersBlocks = site.blocked && site.blocked->second < least;
  if (prefersBlocks)
    site.choice = site.blocked->first;
  site.isPinned = prefersBlocks || site.keepCost != site.switchCost;
}

static std::optional<Site> getSensitiveSite(LayoutSensitiveOpInterface op,
                                            const Devices &devices,
                                            const Policy &policy,
                                            SizeAnalysis &sizes) {
  Site site{op, Site::Kind::Sensitive, op.getLayoutDependentOperands(),
            op.getLayoutDependentResults()};
  std::optional<int64_t> rank = getRank(site);
  if (!rank)
    return std::nullopt;
  std::unique_ptr<Target> target = Target::create(devices, &sizes);
  int64_t block = policy.forcedFormat   ? policy.forcedBlock
                  : policy.allowsBlocks ? target->getPreferredBlock()
                                        : 0;
  // An op that the target does not know, such as another dialect's, answers for
  // itself.
  SmallVector<Kernel> kernels = target->getKernels(op, block);
  auto getCost = [&](DataFormat format) {
    std::optional<Kernel> kernel = findCheapest(kernels, format);
    return kernel ? kernel->cost : op.getFormatCost(format, devices);
  };
  std::optional<DataFormat> required = policy.forcedFormat;
  if (!required && policy.bindsPreferences)
    required = kernels.empty() ? op.getOptimalFormat(devices)
                               : target->getPreferredFormat(op);
  // With no spatial dimension, the formats differ in name only.
  if (required && *rank <= 2)
    op.setDataFormat(*required);

  DataFormat format = op.getDataFormat();
  site.switchPermutation = getSwitchPermutation(format, *rank);
  auto getPermutationTo = [&](DataFormat wanted) {
    return wanted == format ? llvm::to_vector<5>(llvm::seq(*rank))
                            : site.switchPermutation;
  };
  site.keepCost = getCost(format);
  site.switchCost = getCost(getOtherFormat(format));
  site.choice = {getPermutationTo(required.value_or(format))};
  site.isPinned = required.has_value();

  std::optional<int64_t> cost;
  if (block) {
    std::optional<Kernel> kernel =
        findCheapest(kernels, DataFormat::NCHW, block);
    cost = kernel ? kernel->cost : op.getBlockedCost(block, devices);
  }
  if (cost) {
    site.blocked = {{getPermutationTo(DataFormat::NCHW), block}, *cost};
    if (policy.forcedBlock)
      site.choice = site.blocked->first;
  } else if (policy.forcedBlock) {
    // The op has no kernel for the forced blocked format. Neither plain format
    // is closer to that request, so the solver may choose.
    site.choice = {getPermutationTo(format)};
    site.isPinned = false;
  }
  if (policy.bindsCosts && !policy.forcedFormat)
    pinToCheapest(site);
  return site;
}

/// Keeps nn-move-transposes from undoing a choice that mattered.
static void markAssigned(const Site &site) {
  if (site.kind == Site::Kind::Sensitive &&
      isa<FoldOperandsTransposeOpInterface>(site.op) &&
      (site.isPinned || site.keepCost != site.switchCost))
    site.op->setDiscardableAttr(kAssignedAttrName,
                                UnitAttr::get(site.op->getContext()));
}

/// Records the tile of a convolution whose format's cheapest kernel is native.
static void chooseTile(Operation *op, const Devices &devices,
                       SizeAnalysis &sizes, Explainer &explainer) {
  DataFormat format = cast<LayoutSensitiveOpInterface>(op).getDataFormat();
  std::optional<Kernel> kernel =
      Target::create(devices, &sizes)->chooseKernel(op, format);
  if (!kernel || !kernel->tile)
    return;
  recordTile(op, *kernel->tile);
  if (kernel->tile != kDirect)
    explainer.count("convolutions given Winograd's algorithm");
}

namespace {
struct LayoutAssignment : nn::impl::LayoutAssignmentPassBase<LayoutAssignment> {
  using Base::Base;

  FailureOr<Policy> getPolicy();
  LogicalResult assign(const Policy &policy);

  void runOnOperation() override {
    FailureOr<Policy> policy = getPolicy();
    if (failed(policy) || failed(assign(*policy)))
      return signalPassFailure();
    if (explain)
      explainTransposes(getOperation());
    if (!graphviz.empty() && failed(writeGraphviz(getOperation(), graphviz)))
      signalPassFailure();
  }
};
} // namespace

FailureOr<Policy> LayoutAssignment::getPolicy() {
  auto reject = [&](StringRef what, StringRef value, StringRef accepted) {
    return emitError(getOperation()->getLoc())
           << "unknown " << what << " '" << value << "'; expected " << accepted;
  };
  FailureOr<Devices> listed = Devices::parseOrInherit(*devices, getOperation());
  if (failed(listed))
    return failure();
  Policy policy{*listed};
  policy.devices.allowsTF32 = allowTF32;

  if (target != "generic" && target != "dnnl")
    return reject("target", target, "generic or dnnl");
  policy.allowsBlocks = target == "dnnl";
  FailureOr<bool> allowsNative =
      allowsNativeKernels(kernels, getOperation()->getLoc());
  if (failed(allowsNative))
    return failure();
  policy.devices.allowsNativeKernels =
      target == "dnnl" && nativeKernels && *allowsNative;
  policy.devices.prefersNativeKernels = !oneDNNFirst;
  policy.devices.allowsWinograd = !strictMath;
  if (!tuning.empty()) {
    llvm::Expected<KernelTimes> times = KernelTimes::read(tuning);
    if (!times)
      return emitError(UnknownLoc::get(&getContext()),
                       toString(times.takeError()));
    policy.kernelTimes = std::make_shared<KernelTimes>(std::move(*times));
    policy.devices.kernelTimes = policy.kernelTimes.get();
  }
  if (!strategy.empty() && strategy != "per-op" && strategy != "global")
    return reject("strategy", strategy, "per-op or global");
  policy.bindsPreferences =
      strategy.empty() ? listed->hasGPU() : strategy == "per-op";

  policy.bindsCosts = policy.bindsPreferences && !listed->hasGPU();

  policy.forcedFormat = symbolizeDataFormat(forceDataFormat);
  if (policy.allowsBlocks &&
      ::nnopt::findFormatBlock(forceDataFormat.getValue())) {
    policy.forcedFormat = DataFormat::NCHW;
    policy.forcedBlock = ::nnopt::findFormatBlock(forceDataFormat.getValue());
  }
  if (!policy.forcedFormat && !forceDataFormat.empty())
    return reject("data format", forceDataFormat,
                  "NCHW or NHWC or, under target=dnnl, nChw8c or nChw16c");
  return policy;
}

LogicalResult LayoutAssignment::assign(const Policy &policy) {
  bool hasBadDevice = false;
  FunctionSizes sizes;
  LayoutGraph graph(
      getOperation(), sizes, [&](Operation *op) -> std::optional<Site> {
        auto sensitive = dyn_cast<LayoutSensitiveOpInterface>(op);
        std::optional<Site> permutable =
            Site::getIfPermutable(op, /*foldInOps=*/true);
        // Another dialect's ops may have their own idea of a device.
        if (!sensitive && !permutable &&
            !isa_and_present<NNDialect>(op->getDialect()))
          return std::nullopt;
        forgetKernelChoice(op);
        op->removeDiscardableAttr(kAssignedAttrName);
        FailureOr<Devices> own = policy.devices.getFor(op);
        hasBadDevice |= failed(own);
        return sensitive && succeeded(own)
                   ? getSensitiveSite(sensitive, *own, policy, sizes.get(op))
                   : permutable;
      });
  if (hasBadDevice)
    return failure();

  Explainer explainer(explain);
  explainer.count("layout cost, in bytes transposed",
                  solveLayouts(graph, MoveDirection::End));
  llvm::for_each(graph.sites, markAssigned);
  graph.apply(explainer);
  // The shapes have been permuted since the first analysis.
  FunctionSizes permuted;
  for (const Site &site : graph.sites)
    if (isa<ConvOp, FusedConvOp>(site.op))
      chooseTile(site.op, *policy.devices.getFor(site.op),
                 permuted.get(site.op), explainer);
  explainer.report(getOperation());
  return success();
}

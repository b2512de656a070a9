//===- Tune.cpp - Fills in a tuning file ----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "nnopt/Compiler/Tune.h"

#include "Execution/KernelTimer.h"
#include "Pipelines/Stages.h"
#include "Target/CPU/Workload.h"
#include "Target/Target.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/TargetParser/Host.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nnopt;

static llvm::Expected<KernelTimes> openTimes(const CompileOptions &options) {
  KernelTimes fresh(llvm::sys::getHostCPUName().str(), options.getThreads());
  if (!llvm::sys::fs::exists(options.tuning))
    return fresh;
  llvm::Expected<KernelTimes> times = KernelTimes::read(options.tuning);
  if (times && (times->getCpu() != fresh.getCpu() ||
                times->getThreads() != fresh.getThreads()))
    return llvm::createFileError(
        options.tuning,
        llvm::createStringError(
            "its times are for " + Twine(times->getThreads()) + " threads of " +
            times->getCpu() + ", not " + Twine(fresh.getThreads()) + " of " +
            fresh.getCpu()));
  return times;
}

LogicalResult
mlir::nnopt::tune(ModuleOp module, const CompileOptions &options,
                  function_ref<void(size_t, size_t)> reportProgress) {
  Location loc = UnknownLoc::get(module.getContext());
  auto isDynamic = [](Type type) {
    auto shaped = dyn_cast<ShapedType>(type);
    return shaped && !shaped.hasStaticShape();
  };
  for (auto function : module.getOps<func::FuncOp>())
    if (llvm::any_of(function.getArgumentTypes(), isDynamic))
      return emitError(loc) << "tuning needs inputs of fixed shapes";

  llvm::Expected<KernelTimes> times = openTimes(options);
  if (!times)
    return emitError(loc, toString(times.takeError()));

  OwningOpRef<ModuleOp> optimized = module.clone();
  PassManager pm(module.getContext());
  addOptimization(pm, Settings());
  FailureOr<Devices> host = Devices::parse(ArrayRef<std::string>(), loc);
  if (failed(host) || failed(pm.run(*optimized)))
    return failure();
  host->allowsNativeKernels = host->allowsWinograd = true;
  std::unique_ptr<Target> target = Target::create(*host);

  PendingKernels pending;
  optimized->walk([&](Operation *op) {
    if (!isa<ConvOp, FusedConvOp>(op))
      return;
    std::string layer = getLayerKey(op);
    pending[layer] = target->getKernels(op, target->getPreferredBlock());
    llvm::erase_if(pending[layer], [&](const Kernel &kernel) {
      return times->lookup(layer, kernel.getName()).has_value();
    });
  });
  // Saving after each trial finds a bad path early, and keeps what an
  // interrupted search has found.
  std::optional<size_t> wanted;
  auto save = [&](size_t left) -> LogicalResult {
    if (llvm::Error error = times->write(options.tuning))
      return emitError(loc, toString(std::move(error)));
    wanted = wanted.value_or(left);
    reportProgress(*wanted - left, *wanted);
    return success();
  };
  return timeKernels(*optimized, std::move(pending), *times, save);
}

//===- KernelTimer.cpp - Times kernels within a model ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Execution/KernelTimer.h"

#include "Target/CPU/Workload.h"
#include "nnopt/Transforms/Passes.h"

#include "mlir/Pass/PassManager.h"
#include "llvm/Support/MemoryBuffer.h"

#include <numeric>

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nnopt;

/// A trial goes on for at least so many runs, and so long.
static constexpr int kMinRuns = 5;
static constexpr double kMinSeconds = 0.5;
static constexpr int kMaxRuns = 200;

namespace {
/// A compiled model, ready to be profiled on inputs of zeros.
class Subject {
public:
  LogicalResult compile(OwningOpRef<ModuleOp> module,
                        const CompileOptions &options);
  /// Returns the seconds that a run took, and keeps each layer's.
  FailureOr<double> run();

  std::unique_ptr<Executable> executable;
  std::vector<double> layerSeconds;

private:
  LogicalResult report(llvm::Error error) const {
    return emitError(UnknownLoc::get(mlirContext), toString(std::move(error)));
  }

  MLIRContext *mlirContext = nullptr;
  std::optional<Executable::Context> context;
  std::vector<std::unique_ptr<llvm::WritableMemoryBuffer>> zeros;
  SmallVector<void *> buffers;
};

/// A machine's speed drifts by more than most kernels differ. So trials take
/// turns with the model as it would be untuned, and are scaled to its first
/// time.
struct Yardstick {
  Subject subject;
  std::optional<double> firstSeconds;
};
} // namespace

LogicalResult Subject::compile(OwningOpRef<ModuleOp> module,
                               const CompileOptions &options) {
  mlirContext = module->getContext();
  executable = Executable::compile(std::move(module), options);
  if (!executable)
    return failure();
  if (llvm::Error error = executable->createContext().moveInto(context))
    return report(std::move(error));
  for (const TensorSpec &spec : llvm::concat<const TensorSpec>(
           executable->getInputs(), executable->getOutputs())) {
    if (!zeros.emplace_back(llvm::WritableMemoryBuffer::getNewMemBuffer(
            spec.getNumElements() * spec.getElementBytes())))
      return report(
          llvm::createStringError("out of memory for '" + spec.name + "'"));
    buffers.push_back(zeros.back()->getBufferStart());
  }
  // The first run touches its memory for the first time.
  return run();
}

FailureOr<double> Subject::run() {
  size_t numInputs = executable->getInputs().size();
  if (llvm::Error error = context
                              ->profile(ArrayRef(buffers).take_front(numInputs),
                                        ArrayRef(buffers).drop_front(numInputs))
                              .moveInto(layerSeconds))
    return report(std::move(error));
  return std::accumulate(layerSeconds.begin(), layerSeconds.end(), 0.0);
}

/// Returns the median of each layer's scaled times.
static FailureOr<std::vector<double>> measure(Subject &trial,
                                              Yardstick &yardstick) {
  std::vector<std::vector<double>> samples(trial.layerSeconds.size());
  double total = 0;
  for (int run = 0; run < kMinRuns || (total < kMinSeconds && run < kMaxRuns);
       ++run) {
    FailureOr<double> usual = yardstick.subject.run(), own = trial.run();
    if (failed(usual) || failed(own))
      return failure();
    yardstick.firstSeconds = yardstick.firstSeconds.value_or(*usual);
    for (auto [times, time] : llvm::zip(samples, trial.layerSeconds))
      times.push_back(time * *yardstick.firstSeconds / *usual);
    total += *usual + *own;
  }
  std::vector<double> medians;
  for (std::vector<double> &times : samples) {
    llvm::sort(times);
    medians.push_back(times[times.size() / 2]);
  }
  return medians;
}

/// Times a pending kernel of each layer that has one in the format of `sample`.
static LogicalResult runTrial(OwningOpRef<ModuleOp> module, Kernel sample,
                              Yardstick &yardstick, PendingKernels &pending,
                              KernelTimes &times) {
  MLIRContext *context = module->getContext();
  sample.tile = std::nullopt;
  LayoutAssignmentPassOptions layout;
  layout.devices = {"cpu"};
  layout.forceDataFormat = sample.getName();
  layout.target = "dnnl";
  layout.nativeKernels = false;
  PassManager pm(context);
  pm.addPass(createLayoutAssignmentPass(layout));
  if (failed(pm.run(*module)))
    return failure();

  std::map<std::string, Kernel> tried;
  for (auto &[layer, kernels] : pending) {
    auto *kernel = llvm::find_if(kernels, [&](const Kernel &candidate) {
      return candidate.format == sample.format &&
             candidate.block == sample.block;
    });
    if (kernel != kernels.end()) {
      tried.emplace(layer, *kernel);
      kernels.erase(kernel);
    }
  }
  module->walk([&](Operation *op) {
    if (!isa<ConvOp, FusedConvOp, FusedMatmulOp, MatmulOp>(op))
      return;
    std::string layer = getLayerKey(op);
    // The profile gives this name back.
    op->setLoc(NameLoc::get(StringAttr::get(context, layer)));
    if (auto found = tried.find(layer);
        found != tried.end() && found->second.tile)
      recordTile(op, *found->second.tile);
  });

  CompileOptions options;
  options.level = CompileOptions::Level::Unoptimized;
  options.threads = static_cast<int>(times.getThreads());
  Subject trial;
  if (failed(trial.compile(std::move(module), options)))
    return failure();
  FailureOr<std::vector<double>> seconds = measure(trial, yardstick);
  if (failed(seconds))
    return failure();
  for (auto [layer, time] :
       llvm::zip(trial.executable->getLayers(), *seconds)) {
    if (layer.flops == 0 || layer.nodes.empty())
      continue;
    if (auto found = tried.find(layer.nodes.front()); found != tried.end())
      times.record(found->first, found->second.getName(), time * 1e6);
  }
  return success();
}

LogicalResult
mlir::nnopt::timeKernels(ModuleOp optimized, PendingKernels pending,
                         KernelTimes &times,
                         function_ref<LogicalResult(size_t)> report) {
  auto countPending = [&] {
    size_t count = 0;
    for (const auto &[layer, kernels] : pending)
      count += kernels.size();
    return count;
  };
  Yardstick yardstick;
  CompileOptions untuned;
  untuned.threads = static_cast<int>(times.getThreads());
  if (countPending() > 0 &&
      failed(yardstick.subject.compile(optimized.clone(), untuned)))
    return failure();
  while (succeeded(report(countPending()))) {
    auto next = llvm::find_if(
        pending, [](auto &entry) { return !entry.second.empty(); });
    if (next == pending.end())
      return success();
    if (failed(runTrial(optimized.clone(), next->second.front(), yardstick,
                        pending, times)))
      break;
  }
  return failure();
}

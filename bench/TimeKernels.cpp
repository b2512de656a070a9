//===- TimeKernels.cpp - Measurements for fit_costs.py --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Execution/KernelTimer.h"
#include "Pipelines/Stages.h"
#include "Target/CPU/Rates.h"
#include "Target/Target.h"
#include "nnopt/Compiler/Model.h"
#include "nnopt/Compiler/Pipelines.h"

#include "llvm/Support/JSON.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nnopt;
namespace json = llvm::json;

/// Prints a line of JSON for each kernel of each convolution and matmul, with
/// the work that the cost model counts and the cost that was measured.
static LogicalResult measure(ModuleOp module, const std::string &device) {
  Settings settings;
  settings.devices = {device};
  PassManager pm(module.getContext());
  addOptimization(pm, settings);
  FailureOr<Devices> devices =
      Devices::parse(settings.devices, module.getLoc());
  if (failed(devices) || !devices->getCpuIsa() || failed(pm.run(module)))
    return failure();
  devices->allowsNativeKernels = devices->allowsWinograd = true;
  std::unique_ptr<Target> target = Target::create(*devices);

  PendingKernels kernels;
  std::map<std::string, Product> products;
  module.walk([&](Operation *op) {
    if (std::optional<Product> product = Product::get(op)) {
      kernels[getLayerKey(op)] =
          target->getKernels(op, target->getPreferredBlock());
      products.emplace(getLayerKey(op), *product);
    }
  });
  KernelTimes times("", settings.getThreads());
  if (failed(timeKernels(module, kernels, times,
                         [](size_t) { return success(); })))
    return failure();

  int64_t width = getVectorWidth(*devices->getCpuIsa());
  for (const auto &[layer, candidates] : kernels)
    for (const Kernel &kernel : candidates)
      if (std::optional<double> time = times.lookup(layer, kernel.getName())) {
        Workload load = products.at(layer).getWorkload(kernel, width);
        llvm::outs() << json::Value(
                            json::Object{{"layer", layer},
                                         {"kernel", kernel.getName()},
                                         {"row", load.row},
                                         {"work", json::Array(load.amounts)},
                                         {"cost", *time * times.getThreads() *
                                                      kCostPerCoreMicrosecond}})
                     << '\n';
      }
  return success();
}

int main(int argc, char **argv) {
  if (argc != 3) {
    llvm::errs() << "usage: nnopt-time-kernels MODEL cpu:ISA\n";
    return 2;
  }
  DialectRegistry registry;
  registerDialects(registry);
  MLIRContext context(registry, MLIRContext::Threading::DISABLED);
  OwningOpRef<ModuleOp> module = loadModel(argv[1], context);
  return module && succeeded(measure(*module, argv[2])) ? 0 : 1;
}

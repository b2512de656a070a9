//===- Pipelines.cpp - The pipelines that have names ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "nnopt/Compiler/Pipelines.h"

#include "Pipelines/Export/ONNXPipeline.h"
#include "Pipelines/ForeignOps.h"
#include "Pipelines/Stages.h"
#include "nnopt/Conversion/Passes.h"
#include "nnopt/Transforms/Passes.h"

#include "mlir/Pass/PassRegistry.h"

#include <mutex>

using namespace mlir;
using namespace mlir::nn;

void mlir::nnopt::buildOptimizePipeline(OpPassManager &pm,
                                        const OptimizeOptions &options) {
  Settings settings;
  settings.devices.assign(options.devices.begin(), options.devices.end());
  settings.forceDataFormat = options.forceDataFormat;
  settings.strategy = options.strategy;
  settings.target = options.target;
  settings.comparesKernels = options.nativeKernels;
  settings.kernels = options.kernels;
  settings.strictMath = options.strictMath;
  settings.tuning = options.tuning;
  settings.allowTF32 = options.allowTF32;
  settings.graphviz = options.graphviz;
  settings.explain = options.explain;
  addOptimization(pm, settings);
}

void mlir::nnopt::buildLowerToLLVMPipeline(OpPassManager &pm,
                                           const LowerOptions &options) {
  Settings settings;
  settings.useDNNL = options.useDNNL;
  settings.vectorize = options.vectorize;
  settings.fuseElementwise = options.fuseElementwise;
  settings.comparesKernels = options.nativeKernels;
  settings.kernels = options.kernels;
  settings.strictMath = options.strictMath;
  settings.explain = options.explain;
  settings.precision = options.precision;
  for (const auto *option :
       {&options.prologues, &options.depthwiseBlocks, &options.concatInPlace})
    if (!*option)
      settings.disabled.push_back(option->ArgStr.str());
  addLowering(pm, settings);
}

void mlir::nnopt::registerPasses() {
  // MLIR aborts if a pipeline is registered twice.
  static std::once_flag once;
  std::call_once(once, [] {
    registerNNTransformsPasses();
    registerNNConversionPasses();
    registerForeignPipeline();
    registerONNXPipeline();
    PassPipelineRegistration<OptimizeOptions>(
        "nn-optimize", "Simplifies, fuses and assigns layouts",
        buildOptimizePipeline);
    PassPipelineRegistration<LowerOptions>(
        "nn-lower-to-llvm", "Lowers nn to the LLVM dialect and runtime calls",
        buildLowerToLLVMPipeline);
  });
}

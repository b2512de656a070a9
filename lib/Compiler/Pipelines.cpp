//===- Pipelines.cpp - Pass pipelines -------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "nnopt/Compiler/Pipelines.h"

#include "nnopt/Conversion/Passes.h"
#include "nnopt/Transforms/Passes.h"

#include "mlir/Conversion/AffineToStandard/AffineToStandard.h"
#include "mlir/Conversion/ArithToLLVM/ArithToLLVM.h"
#include "mlir/Conversion/ControlFlowToLLVM/ControlFlowToLLVM.h"
#include "mlir/Conversion/FuncToLLVM/ConvertFuncToLLVMPass.h"
#include "mlir/Conversion/IndexToLLVM/IndexToLLVM.h"
#include "mlir/Conversion/MathToLLVM/MathToLLVM.h"
#include "mlir/Conversion/MathToLibm/MathToLibm.h"
#include "mlir/Conversion/MemRefToLLVM/MemRefToLLVM.h"
#include "mlir/Conversion/ReconcileUnrealizedCasts/ReconcileUnrealizedCasts.h"
#include "mlir/Conversion/SCFToControlFlow/SCFToControlFlow.h"
#include "mlir/Conversion/UBToLLVM/UBToLLVM.h"
#include "mlir/Dialect/Linalg/Passes.h"
#include "mlir/Dialect/MemRef/Transforms/Passes.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Pass/PassRegistry.h"
#include "mlir/Transforms/Passes.h"

#include <mutex>

using namespace mlir;
using namespace mlir::nn;

void mlir::nnopt::buildOptimizePipeline(OpPassManager &pm,
                                        const OptimizeOptions &options) {
  bool explain = options.explain;
  pm.addPass(
      createWidenFloatsPass({llvm::to_vector(options.devices), explain}));
  pm.addPass(createRemoveIdentitiesPass({explain}));
  // Folding first would leave nothing of a batch norm to recognise.
  pm.addPass(createRaisePass({explain}));
  pm.addPass(createFoldConstantsPass({explain}));
  pm.addPass(createFoldAffinePass({explain}));
  // What a format costs depends on the post-ops, so fusion comes before layout.
  // Only the last attempt knows what has really been declined.
  pm.addPass(createFusePass({/*explainDeclined=*/false, explain}));
  pm.addPass(createLayoutAssignmentPass(
      {llvm::to_vector(options.devices), options.forceDataFormat,
       options.strategy, options.target, options.nativeKernels,
       options.strictMath, options.tuning, options.allowTF32, options.graphviz,
       explain}));
  // Folding transposes into ops could undo the formats just assigned.
  pm.addPass(createMoveTransposesPass(
      {MoveDirection::End, /*foldTransposeInOps=*/false, explain}));
  pm.addPass(createFusePass({/*explainDeclined=*/true, explain}));
}

static void addBufferization(OpPassManager &pm, bool placesConcats) {
  pm.addNestedPass<func::FuncOp>(createHoistBuffersPass());
  pm.addPass(createBufferizePass());
  // Together these remove the copies of a buffer onto itself.
  pm.addPass(createCSEPass());
  pm.addPass(createCanonicalizerPass());
  if (placesConcats)
    pm.addNestedPass<func::FuncOp>(createPlaceConcatsPass());
  pm.addNestedPass<func::FuncOp>(createPlanMemoryPass());
}

static void addUpstreamLowering(OpPassManager &pm) {
  pm.addPass(memref::createExpandStridedMetadataPass());
  pm.addPass(createLowerAffinePass());
  pm.addPass(createSCFToControlFlowPass());
  pm.addPass(createConvertMathToLLVMPass());
  pm.addPass(createConvertMathToLibmPass());
  pm.addPass(createFinalizeMemRefToLLVMConversionPass());
  pm.addPass(createArithToLLVMConversionPass());
  pm.addPass(createConvertIndexToLLVMPass());
  pm.addPass(createConvertFuncToLLVMPass());
  pm.addPass(createConvertControlFlowToLLVMPass());
  pm.addPass(createUBToLLVMConversionPass());
  pm.addPass(createReconcileUnrealizedCastsPass());
  pm.addPass(createWidenBooleansPass());
}

void mlir::nnopt::buildLowerToLLVMPipeline(OpPassManager &pm,
                                           const LowerOptions &options) {
  // Whichever devices the model was optimised for, it now runs on a CPU.
  pm.addPass(createWidenFloatsPass({{"cpu"}, /*explain=*/false}));
  if (options.useDNNL) {
    pm.addPass(createConvertNNToDNNLPass(
        {options.fuseElementwise, options.nativeKernels, options.strictMath}));
    pm.addPass(createFuseNativeKernelsPass(
        {options.prologues, options.depthwiseBlocks}));
    if (!options.strictMath)
      pm.addPass(createFlushDenormalsPass());
  }
  pm.addPass(createConvertNNToLinalgPass());
  pm.addPass(createCanonicalizerPass());
  if (options.fuseElementwise)
    pm.addPass(createFuseLoopsPass());
  addBufferization(pm, options.nativeKernels && options.concatInPlace);

  pm.addPass(createMarkLayersPass());
  if (options.vectorize)
    pm.addPass(createScheduleLoopsPass());
  pm.addPass(createConvertLinalgToParallelLoopsPass());
  pm.addPass(createConvertDNNLToRuntimePass());
  pm.addPass(createConvertParallelToRuntimePass());
  pm.addPass(createLowerMathPass({options.vectorize}));
  pm.addPass(createPackArgumentsPass());
  addUpstreamLowering(pm);
}

void mlir::nnopt::registerPasses() {
  // MLIR aborts if a pipeline is registered twice.
  static std::once_flag once;
  std::call_once(once, [] {
    registerNNTransformsPasses();
    registerNNConversionPasses();
    PassPipelineRegistration<OptimizeOptions>(
        "nn-optimize", "Simplifies, fuses and assigns layouts",
        buildOptimizePipeline);
    PassPipelineRegistration<LowerOptions>(
        "nn-lower-to-llvm", "Lowers nn to the LLVM dialect and runtime calls",
        buildLowerToLLVMPipeline);
  });
}

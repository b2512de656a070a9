//===- Stages.cpp - Pass pipelines ----------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Pipelines/Stages.h"

#include "Target/CPU/Precision.h"
#include "Target/Target.h"
#include "nnopt/Conversion/Passes.h"
#include "nnopt/Dialect/DNNL/DNNLOps.h"
#include "nnopt/Transforms/Passes.h"

#include "mlir/Conversion/AffineToStandard/AffineToStandard.h"
#include "mlir/Conversion/ArithToLLVM/ArithToLLVM.h"
#include "mlir/Conversion/ControlFlowToLLVM/ControlFlowToLLVM.h"
#include "mlir/Conversion/ConvertToLLVM/ToLLVMPass.h"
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
#include "mlir/Transforms/Passes.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace mlir::nn;

using mlir::nnopt::Settings;

static constexpr StringLiteral kOptimizations[] = {
    "native-kernels", "prologues", "depthwise-blocks", "concat-in-place",
    "onednn-first",   "winograd",  "strassen"};

Settings::Settings(const CompileOptions &options)
    : CompileOptions(options), useDNNL(level != Level::Reference),
      vectorize(level != Level::Reference),
      fuseElementwise(level == Level::Optimized),
      comparesKernels(level == Level::Optimized) {
  if (llvm::is_contained(disabled, "native-kernels") && kernels == "auto")
    kernels = "onednn";
}

LogicalResult Settings::verify(MLIRContext *context) const {
  Location loc = UnknownLoc::get(context);
  SmallVector<StringRef> names(ArrayRef<StringLiteral>{kOptimizations});
  context->loadDialect<dnnl::DNNLDialect>();
  // MLIR 21's getRegisteredOperationsByDialect misses some dialects.
  for (RegisteredOperationName op : context->getRegisteredOperations())
    if (isa<native::NativeDialect>(op.getDialect()))
      names.push_back(op.getStringRef());
  for (const std::string &name : disabled)
    if (!llvm::is_contained(names, name))
      return emitError(loc) << "cannot disable '" << name
                            << "'; expected one of " << llvm::join(names, ", ");
  return success(succeeded(allowsNativeKernels(kernels, loc)) &&
                 succeeded(allowsBFloat16(precision, strictMath, loc)));
}

bool Settings::uses(StringRef optimization) const {
  return level == Level::Optimized && kernels != "onednn" &&
         !llvm::is_contained(disabled, optimization);
}

void mlir::nnopt::addOptimization(OpPassManager &pm, const Settings &settings) {
  bool explain = settings.explain;
  auto devices = llvm::to_vector(settings.devices);
  pm.addPass(createResolveSizesPass());
  pm.addPass(createWidenFloatsPass({devices, explain}));
  pm.addPass(createRemoveIdentitiesPass({explain}));
  // Folding first would leave nothing of a batch norm to recognise.
  pm.addPass(createRaisePass({explain}));
  pm.addPass(createFoldConstantsPass({explain}));
  pm.addPass(createSimplifyQuantizationPass({explain}));
  pm.addPass(createFoldAffinePass({explain}));
  // What a format costs depends on the post-ops, so fusion comes before layout.
  // Only the last attempt knows what has really been declined.
  pm.addPass(createFusePass({/*explainDeclined=*/false, explain, devices}));
  pm.addPass(createLayoutAssignmentPass(
      {devices, settings.forceDataFormat, settings.strategy, settings.target,
       settings.comparesKernels && settings.uses("native.convolution"),
       settings.strictMath || !settings.uses("winograd"), settings.tuning,
       settings.allowTF32, settings.graphviz, explain, settings.kernels,
       settings.uses("onednn-first")}));
  // Folding transposes into ops could undo the formats just assigned.
  pm.addPass(createMoveTransposesPass(
      {MoveDirection::End, /*foldTransposeInOps=*/false, explain}));
  pm.addPass(createFusePass({/*explainDeclined=*/true, explain, devices}));
  pm.addPass(createVerifyStagePass({"optimized"}));
}

static void addBufferization(OpPassManager &pm, bool placesConcats) {
  pm.addNestedPass<func::FuncOp>(createHoistBuffersPass());
  pm.addPass(createBufferizePass());
  pm.addPass(createResolveSizesPass());
  // Together these remove the copies of a buffer onto itself.
  pm.addPass(createCSEPass());
  pm.addPass(createCanonicalizerPass());
  if (placesConcats) {
    pm.addNestedPass<func::FuncOp>(createPlaceConcatsPass());
    pm.addNestedPass<func::FuncOp>(createPlaceSlicesPass());
  }
  pm.addNestedPass<func::FuncOp>(createPlanMemoryPass());
  pm.addPass(createVerifyStagePass({"bufferized"}));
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

static void addKernelSelection(OpPassManager &pm, const Settings &settings) {
  pm.addPass(createConvertNNToDNNLPass(
      {settings.fuseElementwise, settings.comparesKernels, settings.strictMath,
       settings.kernels, llvm::to_vector(settings.disabled),
       llvm::to_vector(settings.devices), settings.explain,
       settings.uses("onednn-first"), settings.precision}));
  pm.addPass(createFuseNativeKernelsPass(
      {settings.uses("prologues"),
       settings.uses("depthwise-blocks") &&
           settings.uses("native.depthwise_block")}));
  if (!settings.strictMath)
    pm.addPass(createFlushDenormalsPass());
}

void mlir::nnopt::addLowering(OpPassManager &pm, const Settings &settings) {
  // Whichever devices the model was optimised for, it now runs on a CPU.
  pm.addPass(createWidenFloatsPass({{"cpu"}, /*explain=*/false}));
  pm.addPass(createResolveSizesPass());
  pm.addNestedPass<func::FuncOp>(createPollLoopsPass());
  if (settings.fuseElementwise)
    pm.addNestedPass<func::FuncOp>(createExtendOutputsPass());
  if (settings.useDNNL)
    addKernelSelection(pm, settings);
  pm.addPass(createConvertNNToLinalgPass());
  // A tensor that is asked for its sizes would seem to have another reader.
  pm.addPass(createResolveSizesPass());
  pm.addPass(createCanonicalizerPass());
  pm.addNestedPass<func::FuncOp>(createLowerCarriedTensorsPass());
  if (settings.fuseElementwise)
    pm.addPass(createFuseLoopsPass());
  // This checks the kernels too, now that those in dead code are gone.
  pm.addPass(createVerifyStagePass({"linalg"}));
  addBufferization(pm, settings.comparesKernels &&
                           settings.uses("concat-in-place") &&
                           settings.uses("native.map"));

  pm.addPass(createMarkLayersPass());
  if (settings.vectorize)
    pm.addPass(createScheduleLoopsPass({llvm::to_vector(settings.devices)}));
  pm.addPass(createConvertLinalgToParallelLoopsPass());
  pm.addPass(createConvertDNNLToRuntimePass());
  pm.addNestedPass<func::FuncOp>(createLinearizeAccessesPass());
  pm.addPass(createConvertParallelToRuntimePass());
  pm.addPass(createLowerMathPass({settings.vectorize}));
  pm.addPass(createLowerAllocationsPass());
  pm.addPass(createPackArgumentsPass());
  if (settings.vectorize)
    pm.addPass(createConvertToLLVMPass({{"vector"}}));
  addUpstreamLowering(pm);
  pm.addPass(createVerifyStagePass({"llvm"}));
}

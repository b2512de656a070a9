//===- NNToDNNL.cpp - The convert-nn-to-dnnl pass -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/NNToDNNL/Patterns.h"
#include "Conversion/NNToDNNL/Refusals.h"
#include "nnopt/Conversion/Passes.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

namespace mlir::nn {
#define GEN_PASS_DEF_CONVERTNNTODNNLPASS
#include "nnopt/Conversion/Passes.h.inc"
} // namespace mlir::nn

using namespace mlir;
using namespace mlir::nn;

namespace {
struct ConvertNNToDNNL : nn::impl::ConvertNNToDNNLPassBase<ConvertNNToDNNL> {
  using Base::Base;

  void runOnOperation() override;
};
} // namespace

void ConvertNNToDNNL::runOnOperation() {
  FailureOr<Devices> listed =
      Devices::parse(*devices, getOperation()->getLoc());
  FailureOr<bool> allowsNative =
      allowsNativeKernels(kernels, getOperation()->getLoc());
  if (failed(listed) || failed(allowsNative))
    return signalPassFailure();
  // Whichever devices the formats were chosen for, the kernels run on a CPU.
  if (listed->hasGPU())
    listed = Devices::parse(ArrayRef<std::string>(), getOperation()->getLoc());
  listed->allowsNativeKernels = *allowsNative;
  listed->prefersNativeKernels = !oneDNNFirst;
  std::unique_ptr<Target> target = createCpuTarget(*listed);
  to_dnnl::NativePolicy policy{*target, *allowsNative, nativeKernels, *disable};
  if (strictMath)
    getOperation()->walk([&](FunctionOpInterface function) {
      function->setDiscardableAttr(kKeepNaNAttrName,
                                   UnitAttr::get(&getContext()));
    });

  to_dnnl::Refusals refusals;
  RewriterBase::Listener *listener = explain ? &refusals : nullptr;
  // Attention and norms are converted first. They match neighbouring nn ops,
  // and may expand into elementwise ops that the later patterns can chain.
  PatternRewriter rewriter(&getContext());
  rewriter.setListener(listener);
  SmallVector<Operation *> ops;
  getOperation()->walk([&](Operation *op) {
    if (isa<AttentionOp, BatchNormOp, LayerNormOp, RmsNormOp>(op))
      ops.push_back(op);
  });
  for (Operation *op : ops) {
    refusals.attend(op);
    auto batchNorm = dyn_cast<BatchNormOp>(op);
    if (!batchNorm)
      (void)to_dnnl::convertTransformerOp(op, rewriter, policy);
    else if (!batchNorm.isTraining() && hasF32Types(op))
      to_dnnl::expandBatchNorm(batchNorm, rewriter);
  }
  if (policy.considers<native::MapOp>())
    to_dnnl::shareConcatPrefixes(getOperation());

  RewritePatternSet patterns(&getContext());
  to_dnnl::populateNativePatterns(patterns, policy);
  to_dnnl::populateWeightedPatterns(patterns);
  to_dnnl::populateReductionPatterns(patterns, policy);
  to_dnnl::populateNormalizationPatterns(patterns);
  to_dnnl::populateMovementPatterns(patterns);
  to_dnnl::populateElementwisePatterns(patterns, chainElementwise);
  // Going top down reaches the first op of each elementwise chain first, so
  // that the whole chain becomes one kernel.
  GreedyRewriteConfig config;
  config.setUseTopDownTraversal()
      .setRegionSimplificationLevel(GreedySimplifyRegionLevel::Disabled)
      .enableFolding(false)
      .enableConstantCSE(false)
      .setListener(listener);
  if (failed(
          applyPatternsGreedily(getOperation(), std::move(patterns), config)))
    return signalPassFailure();
  if (explain)
    refusals.report(getOperation());
}

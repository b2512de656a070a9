//===- NNToDNNL.cpp - The convert-nn-to-dnnl pass -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/NNToDNNL/Patterns.h"
#include "Conversion/NNToDNNL/Refusals.h"
#include "Dialect/NN/Sizes/FunctionSizes.h"
#include "nnopt/Conversion/Passes.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

#include <map>

namespace mlir::nn {
#define GEN_PASS_DEF_CONVERTNNTODNNLPASS
#include "nnopt/Conversion/Passes.h.inc"
} // namespace mlir::nn

using namespace mlir;
using namespace mlir::nn;

namespace {
struct ConvertNNToDNNL : nn::impl::ConvertNNToDNNLPassBase<ConvertNNToDNNL> {
  using Base::Base;

  LogicalResult convert(FunctionOpInterface function, const Devices &listed);
  void runOnOperation() override;
};
} // namespace

LogicalResult ConvertNNToDNNL::convert(FunctionOpInterface function,
                                       const Devices &listed) {
  if (strictMath)
    function->setDiscardableAttr(kKeepNaNAttrName,
                                 UnitAttr::get(&getContext()));
  FunctionSizes sizes;
  SmallVector<std::unique_ptr<Target>> targets;
  std::map<SizeAnalysis *, to_dnnl::Context> contexts;
  std::function<const to_dnnl::Context &(Operation *)> getContextAt =
      [&](Operation *op) -> const to_dnnl::Context & {
    SizeAnalysis &own = sizes.get(op);
    if (auto found = contexts.find(&own); found != contexts.end())
      return found->second;
    const Target &target = *targets.emplace_back(createCpuTarget(listed, &own));
    to_dnnl::NativePolicy policy{target, listed.allowsNativeKernels,
                                 nativeKernels, *disable};
    return contexts
        .emplace(&own,
                 to_dnnl::Context{own, policy, getContextAt, strictMath,
                                  explain, precision == "bf16",
                                  listed.getCpuIsa().value_or(Isa::Generic)})
        .first->second;
  };
  const to_dnnl::Context &context = getContextAt(function);
  to_dnnl::Refusals refusals(sizes, explain);
  // Attention and norms are converted first. They match neighbouring nn ops,
  // and may expand into elementwise ops that the later patterns can chain.
  PatternRewriter rewriter(&getContext());
  rewriter.setListener(&refusals);
  to_dnnl::convertIntegerLayers(function, rewriter, context, explain);
  to_dnnl::repeatDequantizations(function, rewriter);
  SmallVector<Operation *> ops;
  function->walk([&](Operation *op) {
    if (isa<AttentionOp, BatchNormOp, LayerNormOp, RmsNormOp>(op))
      ops.push_back(op);
  });
  for (Operation *op : ops) {
    refusals.attend(op);
    auto batchNorm = dyn_cast<BatchNormOp>(op);
    if (!batchNorm)
      (void)to_dnnl::convertTransformerOp(op, rewriter, context.at(op));
    else if (!batchNorm.isTraining() && hasF32Types(op))
      to_dnnl::expandBatchNorm(batchNorm, rewriter);
  }
  if (nativeKernels)
    to_dnnl::separatePoolings(function, rewriter, context);
  if (context.policy.considers<native::MapOp>())
    to_dnnl::shareConcatPrefixes(function);

  RewritePatternSet patterns(&getContext());
  to_dnnl::populateBytePatterns(patterns, context);
  to_dnnl::populateNativePatterns(patterns, context);
  to_dnnl::populateWeightedPatterns(patterns, context);
  to_dnnl::populateRecurrentPatterns(patterns, context);
  to_dnnl::populateWeightsOnlyPatterns(patterns, context);
  to_dnnl::populateReductionPatterns(patterns, context);
  to_dnnl::populateNormalizationPatterns(patterns, context);
  to_dnnl::populateMovementPatterns(patterns, context);
  to_dnnl::populateElementwisePatterns(patterns, context, chainElementwise);
  // Going top down reaches the first op of each elementwise chain first, so
  // that the whole chain becomes one kernel.
  GreedyRewriteConfig config;
  config.setUseTopDownTraversal()
      .setRegionSimplificationLevel(GreedySimplifyRegionLevel::Disabled)
      .enableFolding(false)
      .enableConstantCSE(false)
      .setListener(&refusals);
  if (failed(applyPatternsGreedily(function, std::move(patterns), config)))
    return failure();
  if (explain)
    refusals.report(function);
  return success();
}

void ConvertNNToDNNL::runOnOperation() {
  FailureOr<Devices> listed = parseCpu(*devices, getOperation()->getLoc());
  FailureOr<bool> allowsNative =
      allowsNativeKernels(kernels, getOperation()->getLoc());
  if (failed(listed) || failed(allowsNative) ||
      failed(allowsBFloat16(precision, strictMath, getOperation()->getLoc())))
    return signalPassFailure();
  listed->allowsNativeKernels = *allowsNative;
  listed->allowsWinograd =
      !strictMath && !llvm::is_contained(*disable, "strassen");
  listed->prefersNativeKernels = !oneDNNFirst;
  getOperation()->walk<WalkOrder::PreOrder>([&](FunctionOpInterface function) {
    if (failed(convert(function, *listed)))
      signalPassFailure();
    return WalkResult::skip();
  });
}

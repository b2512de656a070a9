//===- Explainer.cpp - Tells users what a pass did ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Target/Explainer.h"

#include "Dialect/NN/Inference.h"
#include "Dialect/NN/Sizes/FunctionSizes.h"

#include "mlir/Transforms/GreedyPatternRewriteDriver.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace mlir::nn;

void Explainer::count(StringLiteral what, int64_t times) {
  if (enabled && times != 0)
    counts[what] += times;
}

LogicalResult Explainer::decline(Operation *op, const Twine &reason) {
  if (enabled && reportsDeclined)
    reasons[op] = reason.str();
  return failure();
}

/// A missed rewrite mostly costs one more pass over the op's results.
static int64_t estimateTraffic(Operation *op) {
  int64_t bytes = 0;
  for (Type type : op->getResultTypes())
    if (auto tensor = dyn_cast<RankedTensorType>(type))
      bytes += estimateBytes(tensor) / 2;
  return bytes;
}

void Explainer::report(Operation *root) const {
  // Operation::emitRemark would attach the whole op, weights and all.
  if (!reasons.empty())
    root->walk([&](Operation *op) {
      if (auto found = reasons.find(op); found != reasons.end())
        emitRankedRemark(op->getLoc(), {estimateTraffic(op)}) << found->second;
    });
  for (auto [what, times] : counts)
    emitRemark(root->getLoc()) << what << ": " << times;
}

InFlightDiagnostic nn::emitRankedRemark(Location loc, Importance importance) {
  InFlightDiagnostic remark = emitRemark(loc);
  remark.getUnderlyingDiagnostic()->getMetadata().append(
      {DiagnosticArgument(importance.cost),
       DiagnosticArgument(static_cast<int64_t>(importance.isTranspose))});
  return remark;
}

std::optional<Importance> Importance::of(Diagnostic &remark) {
  ArrayRef<DiagnosticArgument> fields = remark.getMetadata();
  if (fields.size() != 2)
    return std::nullopt;
  return Importance{fields[0].getAsInteger(), fields[1].getAsInteger() != 0};
}

std::string nn::getNodeName(Operation *op) {
  std::string name;
  op->getLoc()->walk([&](Location loc) {
    if (auto named = dyn_cast<NameLoc>(loc))
      name = named.getName().str();
    return WalkResult::advance();
  });
  if (!name.empty())
    return name;
  name = op->getName().getStringRef().str();
  if (auto position = op->getLoc()->findInstanceOf<FileLineColLoc>())
    name += " at line " + std::to_string(position.getLine());
  return name;
}

LogicalResult nn::applyAndExplain(Operation *root, RewritePatternSet patterns,
                                  Explainer &explainer) {
  FunctionSizes sizes(&explainer);
  llvm::SaveAndRestore tracking(explainer.sizes, &sizes);
  GreedyRewriteConfig config;
  config.setUseTopDownTraversal()
      .setMaxIterations(GreedyRewriteConfig::kNoLimit)
      .setRegionSimplificationLevel(GreedySimplifyRegionLevel::Disabled)
      .enableFolding(false)
      .enableConstantCSE(false)
      .setListener(&sizes);
  if (failed(applyPatternsGreedily(root, std::move(patterns), config)))
    return failure();
  explainer.report(root);
  return success();
}

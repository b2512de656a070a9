//===- LayoutAssignment.cpp - Chooses each op's data format ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Transforms/Layout/LayoutGraph.h"
#include "nnopt/Dialect/NN/NNInterfaces.h"

namespace mlir::nn {
#define GEN_PASS_DEF_LAYOUTASSIGNMENTPASS
#include "nnopt/Transforms/Passes.h.inc"
} // namespace mlir::nn

using namespace mlir;
using namespace mlir::nn;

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

static std::optional<Site> getSensitiveSite(LayoutSensitiveOpInterface op,
                                            const Devices &devices,
                                            std::optional<DataFormat> forced) {
  Site site{op, Site::Kind::Sensitive, op.getLayoutDependentOperands(),
            op.getLayoutDependentResults()};
  std::optional<int64_t> rank = getRank(site);
  if (!rank)
    return std::nullopt;
  std::optional<DataFormat> required =
      forced ? forced : op.getOptimalFormat(devices);
  // With no spatial dimension, the formats differ in name only.
  if (required && *rank <= 2)
    op.setDataFormat(*required);

  DataFormat format = op.getDataFormat();
  site.switchPermutation = getSwitchPermutation(format, *rank);
  site.keepCost = op.getFormatCost(format, devices);
  site.switchCost = op.getFormatCost(getOtherFormat(format), devices);
  site.isPinned = required.has_value();
  if (required.value_or(format) == format)
    llvm::append_range(site.permutation, llvm::seq(*rank));
  else
    site.permutation = site.switchPermutation;
  return site;
}

namespace {
struct LayoutAssignment : nn::impl::LayoutAssignmentPassBase<LayoutAssignment> {
  using Base::Base;

  void runOnOperation() override {
    std::optional<DataFormat> forced = symbolizeDataFormat(forceDataFormat);
    if (!forced && !forceDataFormat.empty()) {
      emitError(getOperation()->getLoc())
          << "unknown data format '" << forceDataFormat
          << "'; expected NCHW or NHWC";
      return signalPassFailure();
    }
    Devices devices = Devices::getHost();
    LayoutGraph graph(getOperation(), [&](Operation *op) {
      auto sensitive = dyn_cast<LayoutSensitiveOpInterface>(op);
      return sensitive ? getSensitiveSite(sensitive, devices, forced)
                       : Site::getIfPermutable(op, /*foldInOps=*/true);
    });
    solveLayouts(graph, MoveDirection::End);
    Explainer explainer(explain);
    graph.apply(explainer);
    explainer.report(getOperation());
  }
};
} // namespace

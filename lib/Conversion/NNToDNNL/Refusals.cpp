//===- Refusals.cpp - Why ops are left to generated loops -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/NNToDNNL/Refusals.h"

#include "Target/CPU/Rates.h"
#include "Target/Explainer.h"

using namespace mlir;
using namespace mlir::nn;
using to_dnnl::Refusals;

void Refusals::notifyMatchFailure(Location loc,
                                  function_ref<void(Diagnostic &)> explain) {
  if (!keepsReasons)
    return;
  Diagnostic reason(loc, DiagnosticSeverity::Remark);
  explain(reason);
  reasons[current] = reason.str();
}

void Refusals::report(Operation *root) const {
  root->walk([&](Operation *op) {
    if (!isa_and_present<NNDialect>(op->getDialect()) ||
        isa<ConstantOp, IdentityOp, ReshapeOp>(op))
      return;
    auto reason = reasons.find(op);
    emitRankedRemark(op->getLoc(), {estimateLoopCost(op)})
        << getNodeName(op) << " runs as a generated loop: "
        << (reason != reasons.end() ? reason->second
                                    : "there is no kernel for " +
                                          op->getName().getStringRef().str());
  });
}

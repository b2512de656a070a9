//===- RemarkSorter.cpp - Puts the costliest remarks first ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Execution/RemarkSorter.h"

#include "Target/Explainer.h"

#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using mlir::nnopt::RemarkSorter;

RemarkSorter::RemarkSorter(MLIRContext *context)
    : engine(context->getDiagEngine()),
      handler(engine.registerHandler([this](Diagnostic &remark) {
        if (remark.getSeverity() != DiagnosticSeverity::Remark)
          return failure();
        nn::Importance importance =
            nn::Importance::of(remark).value_or(nn::Importance{/*cost=*/-1});
        (importance.isTranspose ? transposes : remarks)
            .push_back({importance.cost, remark.getLocation(), remark.str()});
        return success();
      })) {}

RemarkSorter::~RemarkSorter() {
  engine.eraseHandler(handler);
  auto isCostlier = [](const Remark &lhs, const Remark &rhs) {
    return lhs.cost > rhs.cost;
  };
  if (!transposes.empty()) {
    Remark sum = *llvm::min_element(transposes, isCostlier);
    sum.cost = 0;
    for (const Remark &transpose : transposes)
      sum.cost += transpose.cost;
    if (transposes.size() > 1)
      sum.text = llvm::formatv(
          "{0} transposes stay, with {1} bytes in all; the largest: {2}",
          transposes.size(), sum.cost, sum.text);
    remarks.push_back(sum);
  }
  llvm::stable_sort(remarks, isCostlier);
  for (const Remark &remark : remarks)
    emitRemark(remark.loc, remark.text);
}

//===- RemarkSorter.cpp - Puts the costliest remarks first ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Execution/RemarkSorter.h"

#include "Target/Explainer.h"

using namespace mlir;
using mlir::nnopt::RemarkSorter;

RemarkSorter::RemarkSorter(MLIRContext *context)
    : engine(context->getDiagEngine()),
      handler(engine.registerHandler([this](Diagnostic &remark) {
        if (remark.getSeverity() != DiagnosticSeverity::Remark)
          return failure();
        nn::Importance importance =
            nn::Importance::of(remark).value_or(nn::Importance{/*cost=*/-1});
        if (!importance.isDetail)
          remarks.push_back(
              {importance.cost, remark.getLocation(), remark.str()});
        return success();
      })) {}

RemarkSorter::~RemarkSorter() {
  engine.eraseHandler(handler);
  llvm::stable_sort(remarks, [](const Remark &lhs, const Remark &rhs) {
    return lhs.cost > rhs.cost;
  });
  for (const Remark &remark : remarks)
    emitRemark(remark.loc, remark.text);
}

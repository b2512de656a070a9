//===- FunctionSizes.cpp - A size analysis per function -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Dialect/NN/Sizes/FunctionSizes.h"

#include "mlir/Interfaces/FunctionInterfaces.h"

using namespace mlir;
using namespace mlir::nn;

/// Returns null for an op that is in no function.
static Operation *findEnclosingFunction(Operation *op) {
  while (op && !isa<FunctionOpInterface>(op))
    op = op->getParentOp();
  return op;
}

SizeAnalysis &FunctionSizes::get(Operation *op) {
  std::unique_ptr<SizeAnalysis> &sizes = analyses[findEnclosingFunction(op)];
  if (!sizes)
    sizes = std::make_unique<SizeAnalysis>(op);
  return *sizes;
}

SizeAnalysis *FunctionSizes::find(Operation *op) const {
  auto found = analyses.find(findEnclosingFunction(op));
  return found == analyses.end() ? nullptr : found->second.get();
}

void FunctionSizes::notifyOperationModified(Operation *op) {
  if (SizeAnalysis *sizes = find(op))
    sizes->notifyOperationModified(op);
  ForwardingListener::notifyOperationModified(op);
}

void FunctionSizes::notifyOperationReplaced(Operation *op, ValueRange values) {
  if (SizeAnalysis *sizes = find(op))
    sizes->notifyOperationReplaced(op, values);
  ForwardingListener::notifyOperationReplaced(op, values);
}

void FunctionSizes::notifyOperationErased(Operation *op) {
  if (SizeAnalysis *sizes = find(op))
    sizes->notifyOperationErased(op);
  analyses.erase(op);
  ForwardingListener::notifyOperationErased(op);
}

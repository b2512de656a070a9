//===- FunctionSizes.cpp - A size analysis per scope ----------------------===//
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

SizeAnalysis &FunctionSizes::getFor(Block *scope) {
  Operation *function =
      scope ? findEnclosingFunction(scope->getParentOp()) : nullptr;
  std::unique_ptr<SizeAnalysis> &sizes = analyses[function][scope];
  if (!sizes)
    sizes = scope ? std::make_unique<SizeAnalysis>(*scope)
                  : std::make_unique<SizeAnalysis>();
  return *sizes;
}

void FunctionSizes::forEachAnalysis(Operation *op,
                                    function_ref<void(SizeAnalysis &)> visit) {
  auto found = analyses.find(findEnclosingFunction(op));
  if (found != analyses.end())
    for (auto &sizes : llvm::make_second_range(found->second))
      visit(*sizes);
}

void FunctionSizes::notifyOperationModified(Operation *op) {
  forEachAnalysis(
      op, [&](SizeAnalysis &sizes) { sizes.notifyOperationModified(op); });
  ForwardingListener::notifyOperationModified(op);
}

void FunctionSizes::notifyOperationReplaced(Operation *op, ValueRange values) {
  forEachAnalysis(op, [&](SizeAnalysis &sizes) {
    sizes.notifyOperationReplaced(op, values);
  });
  ForwardingListener::notifyOperationReplaced(op, values);
}

void FunctionSizes::notifyOperationErased(Operation *op) {
  forEachAnalysis(
      op, [&](SizeAnalysis &sizes) { sizes.notifyOperationErased(op); });
  analyses.erase(op);
  ForwardingListener::notifyOperationErased(op);
}

void FunctionSizes::notifyBlockErased(Block *block) {
  auto found = analyses.find(findEnclosingFunction(block->getParentOp()));
  if (found != analyses.end())
    found->second.erase(block);
  ForwardingListener::notifyBlockErased(block);
}

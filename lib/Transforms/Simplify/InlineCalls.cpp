//===- InlineCalls.cpp - Inlines calls, within limits ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "nnopt/Transforms/Passes.h"

#include "mlir/Analysis/CallGraph.h"
#include "mlir/Interfaces/CallInterfaces.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/Passes.h"
#include "llvm/ADT/SCCIterator.h"

namespace mlir::nn {
#define GEN_PASS_DEF_INLINECALLSPASS
#include "nnopt/Transforms/Passes.h.inc"
} // namespace mlir::nn

using namespace mlir;

/// Fails if inlining all calls would never end, or would fill the memory.
static LogicalResult verifyCalls(ModuleOp module) {
  constexpr uint64_t kMaxAddedOps = 1'000'000;
  const CallGraph graph(module);
  SymbolTableCollection symbols;
  DenseMap<Operation *, uint64_t> inlinedSizes;
  // Callees come before their callers.
  for (auto group = llvm::scc_begin(&graph); !group.isAtEnd(); ++group) {
    if (group->front()->isExternal())
      continue;
    Operation *function = group->front()->getCallableRegion()->getParentOp();
    if (group.hasCycle())
      return emitError(function->getLoc())
             << "the function calls itself, directly or through others";
    uint64_t own = 0, added = 0;
    function->walk([&](Operation *op) {
      ++own;
      if (auto call = dyn_cast<CallOpInterface>(op))
        added += inlinedSizes.lookup(call.resolveCallableInTable(&symbols));
    });
    if (added > kMaxAddedOps)
      return emitError(function->getLoc())
             << "inlining the function's calls passes the limit of "
             << kMaxAddedOps << " ops";
    inlinedSizes[function] = own + added;
  }
  return success();
}

namespace {
struct InlineCalls : nn::impl::InlineCallsPassBase<InlineCalls> {
  void runOnOperation() override {
    OpPassManager inliner(ModuleOp::getOperationName());
    // By default the inliner would also canonicalise, which is a rewrite.
    inliner.addPass(createInlinerPass({}, [](OpPassManager &) {}));
    inliner.addPass(createSymbolDCEPass());
    if (failed(verifyCalls(getOperation())) ||
        failed(runPipeline(inliner, getOperation())))
      signalPassFailure();
  }
};
} // namespace

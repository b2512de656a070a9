//===- PollLoops.cpp - Lets a caller end the graph's loops ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "CodeGen/Prepare/InPlace.h"
#include "Dialect/NN/Sizes/SizeRules.h"
#include "nnopt/CodeGen/Passes.h"
#include "nnopt/Dialect/RT/RTOps.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::nn {
#define GEN_PASS_DEF_POLLLOOPSPASS
#include "nnopt/CodeGen/Passes.h.inc"
} // namespace mlir::nn

using namespace mlir;
using namespace mlir::nn;

/// Returns whether `loop` must be part of the graph, though its layers may all
/// have been folded away.
static bool needsScope(scf::ForOp loop) {
  SizeAnalysis sizes;
  auto checksSizes = [&](cf::AssertOp op) {
    return WalkResult(failure(readCondition(op.getArg(), sizes).has_value()));
  };
  return loop.walk(checksSizes).wasInterrupted() ||
         !llvm::all_of(llvm::seq(loop.getNumResults()), [&](unsigned position) {
           return staysInPlace(loop, position);
         });
}

static void addPolls(Block &scope) {
  for (Operation &op : scope) {
    auto counted = dyn_cast<scf::ForOp>(op);
    if (counted ? !isGraphFlow(counted) && !needsScope(counted)
                : !isa<scf::WhileOp>(op))
      continue;
    Block &body = op.getRegions().back().front();
    auto builder = OpBuilder::atBlockTerminator(&body);
    if (body.getOps<rt::PollOp>().empty())
      rt::PollOp::create(builder, op.getLoc());
  }
}

namespace {
struct PollLoops : nn::impl::PollLoopsPassBase<PollLoops> {
  void runOnOperation() override {
    if (getOperation().isPublic())
      forEachScope(getOperation(), addPolls);
  }
};
} // namespace

//===- Bufferize.cpp - From tensors to memrefs ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "nnopt/CodeGen/Passes.h"

#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Bufferization/Transforms/OneShotAnalysis.h"
#include "mlir/Dialect/Bufferization/Transforms/OneShotModuleBufferize.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::nn {
#define GEN_PASS_DEF_BUFFERIZEPASS
#include "nnopt/CodeGen/Passes.h.inc"
} // namespace mlir::nn

using namespace mlir;
using namespace mlir::bufferization;

/// Moves `alloc` out of branches and sequential loops, so that it can be
/// planned. Bufferization lets no loop yield a buffer that it allocates.
static void hoist(memref::AllocOp alloc) {
  Operation *outermost = alloc;
  while (isa<scf::ForOp, scf::IfOp, scf::IndexSwitchOp, scf::WhileOp>(
      outermost->getParentOp()))
    outermost = outermost->getParentOp();
  if (outermost != alloc && alloc->getNumOperands() == 0)
    alloc->moveBefore(outermost);
}

/// A result may have been computed in the buffer of another, which that one's
/// store overwrites unseen by the analysis. It is copied aside before the
/// stores that `terminator` follows.
static void saveDisplacedResults(func::ReturnOp terminator,
                                 const AnalysisState &state) {
  SmallVector<MaterializeInDestinationOp> stores;
  for (Operation *op = terminator->getPrevNode();
       isa_and_present<MaterializeInDestinationOp>(op) &&
       op->getNumResults() == 0;
       op = op->getPrevNode())
    stores.push_back(cast<MaterializeInDestinationOp>(op));
  if (stores.size() < 2)
    return;

  OpBuilder builder(stores.back());
  TraversalConfig onlyMatches;
  onlyMatches.alwaysIncludeLeaves = false;
  for (MaterializeInDestinationOp store : stores) {
    auto isAnotherOutput = [&](Value value) {
      auto view = value.getDefiningOp<ToTensorOp>();
      return view && view.getWritable() && view.getBuffer() != store.getDest();
    };
    OpOperand &source = store.getSourceMutable();
    if (state
            .findValueInReverseUseDefChain(&source, isAnotherOutput,
                                           onlyMatches)
            .empty())
      continue;
    source.set(AllocTensorOp::create(
        builder, store.getLoc(), cast<RankedTensorType>(source.get().getType()),
        /*dynamicSizes=*/{}, /*copy=*/source.get()));
  }
}

namespace {
struct Bufferize : nn::impl::BufferizePassBase<Bufferize> {
  void runOnOperation() override {
    OneShotBufferizationOptions options;
    options.bufferizeFunctionBoundaries = true;
    options.setFunctionBoundaryTypeConversion(
        LayoutMapOption::IdentityLayoutMap);
    options.memCpyFn = [](OpBuilder &builder, Location loc, Value from,
                          Value to) {
      linalg::CopyOp::create(builder, loc, from, to);
      return success();
    };
    AnalysisState analysis(options);
    getOperation()->walk(
        [&](func::ReturnOp op) { saveDisplacedResults(op, analysis); });
    DenseSet<Operation *> given;
    getOperation()->walk([&](memref::AllocOp alloc) { given.insert(alloc); });
    BufferizationState state;
    if (failed(runOneShotModuleBufferize(getOperation(), options, state)))
      return signalPassFailure();
    getOperation()->walk([&](memref::AllocOp alloc) {
      if (!given.contains(alloc))
        hoist(alloc);
    });
  }
};
} // namespace

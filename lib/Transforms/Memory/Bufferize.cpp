//===- Bufferize.cpp - From tensors to memrefs ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "nnopt/Transforms/Passes.h"

#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Bufferization/Transforms/OneShotAnalysis.h"
#include "mlir/Dialect/Bufferization/Transforms/OneShotModuleBufferize.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::nn {
#define GEN_PASS_DEF_BUFFERIZEPASS
#include "nnopt/Transforms/Passes.h.inc"
} // namespace mlir::nn

using namespace mlir;

/// Moves `alloc` out of branches and sequential loops, so that it can be
/// planned. Bufferization lets no loop yield a buffer that it allocates.
static void hoist(memref::AllocOp alloc) {
  Operation *outermost = alloc;
  while (isa<scf::ForOp, scf::IfOp, scf::WhileOp>(outermost->getParentOp()))
    outermost = outermost->getParentOp();
  if (outermost != alloc && alloc->getNumOperands() == 0)
    alloc->moveBefore(outermost);
}

namespace {
struct Bufferize : nn::impl::BufferizePassBase<Bufferize> {
  void runOnOperation() override {
    bufferization::OneShotBufferizationOptions options;
    options.bufferizeFunctionBoundaries = true;
    options.setFunctionBoundaryTypeConversion(
        bufferization::LayoutMapOption::IdentityLayoutMap);
    options.memCpyFn = [](OpBuilder &builder, Location loc, Value from,
                          Value to) {
      linalg::CopyOp::create(builder, loc, from, to);
      return success();
    };
    DenseSet<Operation *> given;
    getOperation()->walk([&](memref::AllocOp alloc) { given.insert(alloc); });
    bufferization::BufferizationState state;
    if (failed(runOneShotModuleBufferize(getOperation(), options, state)))
      return signalPassFailure();
    getOperation()->walk([&](memref::AllocOp alloc) {
      if (!given.contains(alloc))
        hoist(alloc);
    });
  }
};
} // namespace

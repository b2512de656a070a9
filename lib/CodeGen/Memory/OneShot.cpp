//===- OneShot.cpp - Bufferization of any control flow --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "CodeGen/Memory/OneShot.h"

#include "CodeGen/Memory/Overwrites.h"
#include "Dialect/NN/Sizes/Scopes.h"

#include "mlir/Dialect/Bufferization/Transforms/OneShotModuleBufferize.h"
#include "mlir/Dialect/Bufferization/Transforms/Transforms.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

using namespace mlir;
using namespace mlir::bufferization;

/// Gives each group of `argument`'s readers a tensor of its own, because the
/// analysis takes time quadratic in a tensor's readers. That is safe since no
/// op can write `argument`.
static void splitReaders(BlockArgument argument) {
  constexpr size_t kGroupSize = 32;
  auto type = dyn_cast<RankedTensorType>(argument.getType());
  SmallVector<OpOperand *> uses(llvm::make_pointer_range(argument.getUses()));
  if (!type || uses.size() <= kGroupSize)
    return;
  auto builder = OpBuilder::atBlockBegin(argument.getOwner());
  Value buffer = ToBufferOp::create(
      builder, argument.getLoc(),
      Type(MemRefType::get(type.getShape(), type.getElementType())), argument,
      /*read_only=*/true);
  Value tensor;
  for (auto [number, use] : llvm::enumerate(uses)) {
    if (number % kGroupSize == 0)
      tensor = ToTensorOp::create(builder, argument.getLoc(), Type(type),
                                  buffer, /*restrict=*/true,
                                  /*writable=*/false);
    use->set(tensor);
  }
}

/// One result may have been computed in another result's output buffer. The
/// analysis does not see that the other's store overwrites it, so this copies
/// it aside before the stores that precede `terminator`.
static void saveDisplacedResults(Operation *terminator,
                                 const AnalysisState &state) {
  auto stores = nn::getFinalStores(terminator);
  if (stores.size() < 2)
    return;

  OpBuilder builder(stores.front());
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

LogicalResult
nn::bufferizeByOneShot(ModuleOp module,
                       const OneShotBufferizationOptions &options) {
  for (auto func : module.getOps<func::FuncOp>()) {
    for (BlockArgument argument : func.getArguments()) {
      auto writable = func.getArgAttrOfType<BoolAttr>(
          argument.getArgNumber(), BufferizationDialect::kWritableAttrName);
      if (writable && !writable.getValue())
        splitReaders(argument);
    }
  }
  // Has the op that computes a result write it straight to the caller's buffer.
  IRRewriter rewriter(module.getContext());
  if (failed(eliminateEmptyTensors(rewriter, module)))
    return failure();
  AnalysisState analysis(options);
  module.walk([&](Operation *op) {
    if (isa<func::ReturnOp>(op) ||
        (op->hasTrait<OpTrait::IsTerminator>() && nn::isScope(op->getBlock())))
      saveDisplacedResults(op, analysis);
  });
  BufferizationState state;
  return runOneShotModuleBufferize(module, options, state);
}

//===- PlaceSlices.cpp - Have kernels read slices where they lie ----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Bufferization gives each kernel contiguous copies of the slices that it
// reads. A native kernel can do without, if the slice's rows are evenly spaced.
//
//===----------------------------------------------------------------------===//

#include "CodeGen/Memory/BufferLayout.h"
#include "nnopt/CodeGen/Passes.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Interfaces/DestinationStyleOpInterface.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

namespace mlir::nn {
#define GEN_PASS_DEF_PLACESLICESPASS
#include "nnopt/CodeGen/Passes.h.inc"
} // namespace mlir::nn

using namespace mlir;
using namespace mlir::nn;

/// Returns whether the rows are contiguous, and all lie one pitch apart.
static bool hasEvenRows(memref::SubViewOp slice, SizeAnalysis &sizes) {
  FailureOr<BufferLayout> layout = BufferLayout::get(slice, sizes);
  if (failed(layout) || slice.getType().getRank() < 2 ||
      slice.getType().getStridesAndOffset().first.back() != 1)
    return false;
  SizeVector shape = sizes.getShape(slice);
  std::optional<Size> expected;
  for (size_t dim : llvm::reverse(llvm::seq(shape.size() - 1))) {
    if (slice.getType().getDimSize(dim) == 1)
      continue;
    if (expected && *expected != layout->strides[dim])
      return false;
    expected = shape[dim] * layout->strides[dim];
  }
  return true;
}

/// Returns whether `op` may change what the allocation `source` holds.
static bool mayOverwrite(Operation *op, Value source) {
  auto effects = getEffectsRecursively(op);
  return !effects || llvm::any_of(*effects, [&](const auto &effect) {
    if (isa<MemoryEffects::Read, MemoryEffects::Allocate>(effect.getEffect()))
      return false;
    if (!effect.getValue())
      return true;
    Value target = getUnderlyingBuffer(effect.getValue());
    auto argument = dyn_cast<BlockArgument>(target);
    // What a loop carries or a branch gives could be any buffer.
    return argument
               ? !isa<FunctionOpInterface>(
                     argument.getOwner()->getParentOp()) ||
                     !argument.getOwner()->isEntryBlock()
               : target == source || !target.getDefiningOp<memref::AllocOp>();
  });
}

static void bypass(linalg::CopyOp copy, SizeAnalysis &sizes,
                   RewriterBase &rewriter) {
  auto slice = copy.getInputs().front().getDefiningOp<memref::SubViewOp>();
  auto alloc = copy.getOutputs().front().getDefiningOp<memref::AllocOp>();
  if (!slice || !alloc || !slice.getType().getElementType().isF32() ||
      !alloc.getType().getElementType().isF32() ||
      !alloc.getResult().hasNUses(2))
    return;
  OpOperand &use = *llvm::find_if(alloc->getUses(), [&](OpOperand &each) {
    return each.getOwner() != copy;
  });
  Operation *kernel = use.getOwner();
  Value source = getUnderlyingBuffer(slice);
  if (!takesSlice(use) ||
      cast<DestinationStyleOpInterface>(kernel).isDpsInit(&use) ||
      !source.getDefiningOp<memref::AllocOp>() || !hasEvenRows(slice, sizes))
    return;
  for (Operation *op = copy; op != kernel;) {
    op = op->getNextNode();
    if (!op || mayOverwrite(op, source))
      return;
  }
  rewriter.modifyOpInPlace(kernel, [&] { use.set(slice); });
  rewriter.eraseOp(copy);
  rewriter.eraseOp(alloc);
}

namespace {
struct PlaceSlices : nn::impl::PlaceSlicesPassBase<PlaceSlices> {
  void runOnOperation() override {
    forEachScope(getOperation(), [](Block &scope) {
      SizeAnalysis sizes(scope);
      IRRewriter rewriter(scope.getParentOp(), &sizes);
      for (auto copy : llvm::to_vector(scope.getOps<linalg::CopyOp>()))
        bypass(copy, sizes, rewriter);
    });
  }
};
} // namespace

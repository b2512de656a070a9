//===- ExtendOutputs.cpp - Caches that grow in place ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "CodeGen/Memory/BufferLayout.h"
#include "nnopt/CodeGen/Passes.h"
#include "nnopt/Dialect/NN/NNOps.h"
#include "nnopt/Dialect/RT/RTOps.h"
#include "nnopt/Transforms/ArgumentRoles.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace mlir::nn {
#define GEN_PASS_DEF_EXTENDOUTPUTSPASS
#include "nnopt/CodeGen/Passes.h.inc"
} // namespace mlir::nn

using namespace mlir;
using namespace mlir::nn;

/// Returns the argument that `concat` extends, or null. A caller may leave that
/// argument in a buffer with another pitch, so nothing else may read it.
static BlockArgument findPast(ConcatOp concat, SizeAnalysis &sizes) {
  Value first = concat.getInputs().front();
  // A reshape may only state a size that the argument's type leaves open.
  if (auto reshape = first.getDefiningOp<ReshapeOp>();
      reshape && reshape->hasOneUse() &&
      sizes.getShape(reshape.getInput()) == sizes.getShape(first))
    first = reshape.getInput();
  auto past = dyn_cast<BlockArgument>(first);
  if (!past || concat.getInputs().size() < 2 ||
      !concat.getType().getElementType().isSignlessIntOrFloat() ||
      !cast<ShapedType>(past.getType()).isDynamicDim(concat.getAxis()))
    return {};
  // An output of a fixed length has no room to spare.
  if (sizes.getSize(concat, concat.getAxisAttr().getInt()).isStatic())
    return {};
  auto isRead = [](Operation *user) { return !isa<tensor::DimOp>(user); };
  return llvm::count_if(past.getUsers(), isRead) == 1 ? past : BlockArgument();
}

static void extendOutput(ConcatOp concat, int64_t number,
                         RewriterBase &rewriter, SizeAnalysis &sizes) {
  Location loc = concat.getLoc();
  int64_t axis = concat.getAxisAttr().getInt();
  SizeVector shape = sizes.getShape(concat);
  RankedTensorType type = concat.getType();
  MemRefType bufferType = getPlainBufferType(type);
  rewriter.setInsertionPoint(concat);
  Value buffer = rt::AllocateOutputOp::create(
      rewriter, loc, bufferType, number,
      getDynamicSizes(rewriter, loc, type, shape, sizes));

  // The maximum changes nothing, but proves that the slices are within bounds.
  SizeVector room = shape;
  room[axis] = Size::max(
      shape[axis], sizes.get(rt::CapacityOp::create(
                                 rewriter, loc, rewriter.getIndexType(), number)
                                 .getResult()));
  buffer = reshapeBuffer(rewriter, loc, buffer, bufferType, room, sizes);

  SizeVector starts(shape.size(), 0), steps(shape.size(), 1);
  starts[axis] = sizes.getSize(concat.getInputs().front(), axis);
  for (Value part : concat.getInputs().drop_front()) {
    SizeVector counts = sizes.getShape(part);
    SmallVector<OpFoldResult> offsets = sizes.getMixed(rewriter, loc, starts);
    Value tail = memref::SubViewOp::create(
        rewriter, loc, buffer, offsets, sizes.getMixed(rewriter, loc, counts),
        sizes.getMixed(rewriter, loc, steps));
    bufferization::MaterializeInDestinationOp::create(
        rewriter, loc, /*result=*/Type(), part, tail, /*restrict=*/true,
        /*writable=*/true);
    starts[axis] += counts[axis];
  }

  Value whole = bufferization::ToTensorOp::create(
      rewriter, loc, Type(type), buffer, /*restrict=*/true, /*writable=*/false);
  SmallVector<int64_t> taken(shape.size(), SliceOp::kWhole);
  taken[axis] = ShapedType::kDynamic;
  Value length = sizes.materialize(rewriter, loc, shape[axis]);
  rewriter.replaceOpWithNewOp<SliceOp>(concat, type, whole, ValueRange(length),
                                       SmallVector<int64_t>(shape.size(), 0),
                                       taken, getStaticShape(steps));
}

namespace {
struct ExtendOutputs : nn::impl::ExtendOutputsPassBase<ExtendOutputs> {
  void runOnOperation() override {
    func::FuncOp func = getOperation();
    if (!func.isPublic() || !func.getBody().hasOneBlock())
      return;
    SizeAnalysis sizes(func);
    IRRewriter rewriter(&getContext(), &sizes);
    SmallVector<Attribute> extensions;
    Operation *lastAssumption = findLastAssumption(func.front());
    for (OpOperand &result : func.front().getTerminator()->getOpOperands()) {
      auto concat = result.get().getDefiningOp<ConcatOp>();
      BlockArgument past = concat ? findPast(concat, sizes) : BlockArgument();
      // The allocator must not be asked before the variant is certain.
      if (!past || (lastAssumption && concat->isBeforeInBlock(lastAssumption)))
        continue;
      NamedAttrList entry;
      entry.set(kExtensionOutputKey,
                rewriter.getI64IntegerAttr(result.getOperandNumber()));
      entry.set(kExtensionInputKey,
                rewriter.getI64IntegerAttr(past.getArgNumber()));
      entry.set(kExtensionAxisKey, concat.getAxisAttr());
      extensions.push_back(entry.getDictionary(&getContext()));
      extendOutput(concat, result.getOperandNumber(), rewriter, sizes);
    }
    if (!extensions.empty())
      func->setAttr(kExtensionsAttrName, rewriter.getArrayAttr(extensions));
  }
};
} // namespace

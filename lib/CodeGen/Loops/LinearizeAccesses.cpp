//===- LinearizeAccesses.cpp - Dynamic memrefs as addresses ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "CodeGen/Memory/BufferLayout.h"
#include "nnopt/CodeGen/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::nn {
#define GEN_PASS_DEF_LINEARIZEACCESSESPASS
#include "nnopt/CodeGen/Passes.h.inc"
} // namespace mlir::nn

using namespace mlir;
using namespace mlir::nn;

/// Returns whether `type` is a memref with a dynamic size or stride.
static bool needsDescriptor(Type type) {
  auto buffer = dyn_cast<MemRefType>(type);
  if (!buffer)
    return false;
  auto strided = dyn_cast<StridedLayoutAttr>(buffer.getLayout());
  return !buffer.hasStaticShape() ||
         (strided && ShapedType::isDynamicShape(strided.getStrides()));
}

namespace {
class Linearizer {
public:
  explicit Linearizer(Block &scope) : scope(scope), sizes(scope) {}

  void run();

private:
  /// Returns a builder that stands outside the loops around `user`, unless
  /// `buffer` is made within them.
  OpBuilder getOuterBuilder(Operation *user, Value buffer);
  void linearize(OpOperand &buffer, MutableOperandRange indices);
  void resolve(memref::DimOp op);
  void resolve(memref::ExtractStridedMetadataOp op);

  struct FlatView {
    Size offset;
    Value view;
  };

  Block &scope;
  SizeAnalysis sizes;
  /// By the op that they precede, and the buffer that they view. Accesses to
  /// the same elements must share a view, or they would seem to be aliases.
  DenseMap<std::pair<Operation *, Value>, SmallVector<FlatView, 1>> views;
};
} // namespace

OpBuilder Linearizer::getOuterBuilder(Operation *user, Value buffer) {
  Region &region = *scope.getParent();
  return OpBuilder(buffer.getParentRegion()->isAncestor(&region)
                       ? region.findAncestorOpInRegion(*user)
                       : user);
}

void Linearizer::linearize(OpOperand &buffer, MutableOperandRange indices) {
  Operation *op = buffer.getOwner();
  if (!needsDescriptor(buffer.get().getType()))
    return;
  FailureOr<BufferLayout> layout = BufferLayout::get(buffer.get(), sizes);
  if (failed(layout))
    return;

  Location loc = op->getLoc();
  OpBuilder outer = getOuterBuilder(op, buffer.get()), inner(op);
  Value position;
  for (auto [index, stride] :
       llvm::zip(OperandRange(indices), layout->strides)) {
    Value term = index;
    if (stride != 1)
      term = arith::MulIOp::create(inner, loc, index,
                                   sizes.materialize(outer, loc, stride));
    position =
        position ? arith::AddIOp::create(inner, loc, position, term) : term;
  }

  Value underlying = getUnderlyingBuffer(buffer.get());
  SmallVector<FlatView, 1> &known =
      views[{&*outer.getInsertionPoint(), underlying}];
  FlatView *flat = llvm::find_if(known, [&](const FlatView &view) {
    return view.offset == layout->offset;
  });
  if (flat == known.end()) {
    Value view = createFlatView(outer, loc, underlying, layout->offset, sizes);
    flat = &known.emplace_back(FlatView{layout->offset, view});
  }
  buffer.set(flat->view);
  indices.assign(position);
}

void Linearizer::resolve(memref::DimOp op) {
  if (isa<BlockArgument>(op.getSource()) || sizes.isInPrologue(op))
    return;
  Size size = sizes.get(op.getResult());
  if (SizeAtom *atom = size.getAtom(); atom && atom->value == op.getResult())
    return;
  OpBuilder builder = getOuterBuilder(op, op.getSource());
  op.replaceAllUsesWith(sizes.materialize(builder, op.getLoc(), size));
}

void Linearizer::resolve(memref::ExtractStridedMetadataOp op) {
  FailureOr<BufferLayout> layout = BufferLayout::get(op.getSource(), sizes);
  if (failed(layout))
    return;
  SizeVector numbers = {layout->offset};
  numbers.append(sizes.getShape(op.getSource()));
  numbers.append(layout->strides);
  OpBuilder builder(op);
  for (auto [result, number] :
       llvm::zip(op->getResults().drop_front(), numbers))
    if (!result.use_empty())
      result.replaceAllUsesWith(
          sizes.materialize(builder, op.getLoc(), number));
}

void Linearizer::run() {
  SmallVector<Operation *> ops;
  bool isDynamic = false;
  for (Operation *op : getOpsInScope(scope)) {
    isDynamic |= llvm::any_of(op->getOperandTypes(), needsDescriptor);
    if (isa_and_present<memref::MemRefDialect>(op->getDialect()))
      ops.push_back(op);
  }
  if (!isDynamic)
    return;
  for (Operation *op : ops) {
    TypeSwitch<Operation *>(op)
        .Case<memref::LoadOp, memref::StoreOp>([&](auto access) {
          linearize(access.getMemrefMutable(), access.getIndicesMutable());
        })
        .Case<memref::DimOp, memref::ExtractStridedMetadataOp>(
            [&](auto query) { resolve(query); });
  }
  for (Operation *op : llvm::reverse(ops))
    if (isOpTriviallyDead(op))
      op->erase();
}

namespace {
struct LinearizeAccesses
    : nn::impl::LinearizeAccessesPassBase<LinearizeAccesses> {
  void runOnOperation() override {
    forEachScope(getOperation(), [](Block &scope) { Linearizer(scope).run(); });
  }
};
} // namespace

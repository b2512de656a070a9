//===- ScheduleLoops.cpp - linalg ops to scf loops ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// An op becomes an scf.parallel over tiles, with scf.for loops inside. The
// innermost runs along memory, and LLVM vectorises it: that copes with any
// trip count and any body, gathers and library calls included.
//
//===----------------------------------------------------------------------===//

#include "CodeGen/Loops/LoopNest.h"
#include "CodeGen/Memory/BufferLayout.h"
#include "Dialect/NN/Sizes/FunctionSizes.h"
#include "nnopt/CodeGen/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/ImplicitLocOpBuilder.h"

namespace mlir::nn {
#define GEN_PASS_DEF_SCHEDULELOOPSPASS
#include "nnopt/CodeGen/Passes.h.inc"
} // namespace mlir::nn

using namespace mlir;
using namespace mlir::nn;

namespace {
class NestBuilder {
public:
  NestBuilder(linalg::LinalgOp op, const LoopNest &nest, SizeAnalysis &sizes)
      : op(op), nest(nest), sizes(sizes), builder(op.getLoc(), op) {
    for (const Loop &loop :
         llvm::concat<const Loop>(nest.parallel, nest.reductions))
      loops.push_back(&loop);
  }

  void build();

private:
  Value constant(int64_t value) {
    return arith::ConstantOp::create(builder, builder.getIndexAttr(value));
  }
  Value getNumber(const Size &size);
  void createViews();
  void enterTiles();
  void enterTile(const Loop &loop);
  SmallVector<Value> getIndices(OpOperand &operand);
  Value load(OpOperand &operand);
  SmallVector<Value> buildReductions(ArrayRef<Loop> rest, ValueRange results);
  SmallVector<Value> buildBody(ValueRange results);

  linalg::LinalgOp op;
  const LoopNest &nest;
  SizeAnalysis &sizes;
  ImplicitLocOpBuilder builder;
  SmallVector<const Loop *> loops;
  /// The outermost loop, once it exists.
  Operation *tiles = nullptr;
  /// For each operand, a memref with a dimension per loop that moves in it.
  SmallVector<Value> views;
  /// The number of a loop's tile, until that tile is entered; then the index.
  DenseMap<const Loop *, Value> indices;
};
} // namespace

/// Returns `size`, which is computed outside the loops if it is dynamic.
Value NestBuilder::getNumber(const Size &size) {
  if (size.isStatic())
    return constant(size.getStatic());
  OpBuilder outside(tiles ? tiles : op.getOperation());
  return sizes.materialize(outside, op.getLoc(), size);
}

void NestBuilder::createViews() {
  for (auto [number, operand] : llvm::enumerate(op->getOperands())) {
    if (!isa<MemRefType>(operand.getType())) {
      views.push_back(operand);
      continue;
    }
    // An input that is updated in place must share the output's view, or the
    // two would seem to be aliases.
    auto isTwin = [&, number = number](size_t other) {
      return op->getOperand(other) == op->getOperand(number) &&
             nest.offsets[other] == nest.offsets[number] &&
             llvm::all_of(loops, [&](const Loop *loop) {
               return loop->strides[other] == loop->strides[number];
             });
    };
    auto earlier = llvm::seq(number);
    if (auto twin = llvm::find_if(earlier, isTwin); twin != earlier.end()) {
      views.push_back(Value(views[*twin]));
      continue;
    }
    SizeVector shape;
    BufferLayout layout{nest.offsets[number], {}};
    for (const Loop *loop : loops) {
      if (loop->strides[number] != 0) {
        shape.push_back(loop->size);
        layout.strides.push_back(loop->strides[number]);
      }
    }
    views.push_back(
        layout.createView(builder, op.getLoc(), operand, shape, sizes));
  }
}

void NestBuilder::enterTiles() {
  SmallVector<const Loop *> tiled;
  SmallVector<Value> counts;
  for (const Loop &loop : nest.parallel) {
    if (loop.isTiled()) {
      tiled.push_back(&loop);
      counts.push_back(getNumber(loop.size.ceilDiv(loop.tile)));
    }
  }
  if (counts.empty())
    counts.push_back(constant(1));
  SmallVector<Value> zeros(counts.size(), constant(0));
  SmallVector<Value> ones(counts.size(), constant(1));
  auto parallel = scf::ParallelOp::create(builder, zeros, counts, ones);
  for (auto [loop, index] : llvm::zip(tiled, parallel.getInductionVars()))
    indices[loop] = index;
  builder.setInsertionPointToStart(parallel.getBody());
  tiles = parallel;
}

/// Enters the loop over the current tile, or over all of `loop` if it has none.
void NestBuilder::enterTile(const Loop &loop) {
  Value &index = indices[&loop];
  if (index && loop.tile == 1)
    return;
  Value count = getNumber(index ? loop.tile : loop.size), start;
  if (index) {
    start = arith::MulIOp::create(builder, index, count);
    if (!loop.size.divideExactly(loop.tile))
      count = arith::MinSIOp::create(
          builder, arith::SubIOp::create(builder, getNumber(loop.size), start),
          count);
  }
  Value zero = constant(0);
  auto inner = scf::ForOp::create(builder, zero, count, constant(1));
  builder.setInsertionPointToStart(inner.getBody());
  index = inner.getInductionVar();
  if (start)
    index = arith::AddIOp::create(builder, start, index);
}

SmallVector<Value> NestBuilder::getIndices(OpOperand &operand) {
  SmallVector<Value> list;
  for (const Loop *loop : loops)
    if (loop->strides[operand.getOperandNumber()] != 0)
      list.push_back(indices.lookup(loop));
  return list;
}

Value NestBuilder::load(OpOperand &operand) {
  Value view = views[operand.getOperandNumber()];
  if (!isa<MemRefType>(view.getType()))
    return view;
  return memref::LoadOp::create(builder, view, getIndices(operand));
}

/// Runs the op's body once. `results` are the outputs' elements so far.
SmallVector<Value> NestBuilder::buildBody(ValueRange results) {
  Block *body = op.getBlock();
  IRMapping mapping;
  for (OpOperand *input : op.getDpsInputOperands())
    if (isRead(op, *input))
      mapping.map(op.getMatchingBlockArgument(input), load(*input));
  mapping.map(body->getArguments().drop_front(op.getNumDpsInputs()), results);

  for (Operation &source : body->without_terminator()) {
    Operation *copy = builder.clone(source, mapping);
    // This lets each lane of a vector keep a total of its own.
    if (!nest.reductions.empty() && nest.reducesInnermost &&
        isa<arith::AddFOp, arith::MulFOp>(copy) &&
        llvm::any_of(copy->getOperands(), [&](Value operand) {
          return llvm::is_contained(results, operand);
        }))
      copy->setAttr(
          cast<arith::ArithFastMathInterface>(copy).getFastMathAttrName(),
          builder.getAttr<arith::FastMathFlagsAttr>(
              arith::FastMathFlags::reassoc));
  }
  return llvm::map_to_vector(
      body->getTerminator()->getOperands(),
      [&](Value value) { return mapping.lookupOrDefault(value); });
}

/// Carries `results` through the loops `rest`, around the body.
SmallVector<Value> NestBuilder::buildReductions(ArrayRef<Loop> rest,
                                                ValueRange results) {
  if (rest.empty())
    return buildBody(results);
  Value zero = constant(0), size = getNumber(rest.front().size);
  auto loop = scf::ForOp::create(builder, zero, size, constant(1), results);
  OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPointToStart(loop.getBody());
  indices[&rest.front()] = loop.getInductionVar();
  scf::YieldOp::create(
      builder, buildReductions(rest.drop_front(), loop.getRegionIterArgs()));
  return loop.getResults();
}

void NestBuilder::build() {
  createViews();
  enterTiles();

  ArrayRef<Loop> carried = nest.reductions;
  for (const Loop &loop : nest.parallel) {
    if (!nest.reducesInnermost && &loop == &nest.parallel.back())
      for (const Loop &reduction : std::exchange(carried, {}))
        enterTile(reduction);
    enterTile(loop);
  }

  SmallVector<Value> results;
  for (OpOperand &output : op.getDpsInitsMutable())
    results.push_back(load(output));
  SmallVector<Value> initial = results;
  results = buildReductions(carried, results);
  for (auto [output, result] : llvm::zip(op.getDpsInitsMutable(), results))
    memref::StoreOp::create(builder, result, views[output.getOperandNumber()],
                            getIndices(output));
  for (Value value : initial)
    if (value.use_empty())
      value.getDefiningOp()->erase();

  tiles->walk([&](linalg::IndexOp index) {
    const auto *loop = llvm::find_if(loops, [&](const Loop *loop) {
      return loop->indexedDim == index.getDim();
    });
    builder.setInsertionPoint(index);
    index.replaceAllUsesWith(loop == loops.end() ? constant(0)
                                                 : indices.lookup(*loop));
    index.erase();
  });
  op.erase();
}

namespace {
struct ScheduleLoops : nn::impl::ScheduleLoopsPassBase<ScheduleLoops> {
  void runOnOperation() override {
    FunctionSizes scopes;
    getOperation()->walk([&](linalg::LinalgOp op) {
      SizeAnalysis &sizes = scopes.get(op);
      FailureOr<LoopNest> nest = LoopNest::get(op, sizes);
      if (succeeded(nest))
        NestBuilder(op, *nest, sizes).build();
    });
  }
};
} // namespace

//===- ScheduleLoops.cpp - linalg ops to scf loops ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// An op becomes an scf.parallel over tiles, with scf.for loops inside. The
// innermost runs along memory, and LLVM vectorises it: that copes with any
// trip count and any body, gathers and library calls included. Where that is
// not enough, RegisterBlocks.cpp builds the vectors itself.
//
//===----------------------------------------------------------------------===//

#include "CodeGen/Loops/LoopNest.h"
#include "CodeGen/Loops/RegisterBlocks.h"
#include "CodeGen/Memory/BufferLayout.h"
#include "Dialect/NN/Sizes/FunctionSizes.h"
#include "Target/CPU/Loops.h"
#include "nnopt/CodeGen/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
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
  NestBuilder(linalg::LinalgOp op, const LoopNest &nest, SizeAnalysis &sizes,
              Isa vectors)
      : op(op), nest(nest), sizes(sizes), vectors(vectors),
        builder(op.getLoc(), op) {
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
  void buildLoops(ArrayRef<const Loop *> rest);
  void buildElement();
  void adviseVectorizer(scf::ForOp innermost, const Loop &loop);
  Value getIndex(linalg::IndexOp index);
  SmallVector<Value> getIndices(OpOperand &operand);
  Value load(OpOperand &operand);
  SmallVector<Value> buildReductions(ArrayRef<Loop> rest, ValueRange results);
  SmallVector<Value> buildBody(ValueRange results);

  linalg::LinalgOp op;
  const LoopNest &nest;
  SizeAnalysis &sizes;
  Isa vectors;
  ImplicitLocOpBuilder builder;
  SmallVector<const Loop *> loops;
  /// The outermost loop, once it exists.
  Operation *tiles = nullptr;
  /// For each operand, a memref with a dimension per loop that moves in it.
  SmallVector<Value> views;
  /// The number of a loop's tile, until that tile is entered; then the index.
  DenseMap<const Loop *, Value> indices;
  /// The result of each comparison at which a loop is cut, in the current part.
  DenseMap<Operation *, bool> decided;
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

/// LLVM's defaults suit long loops. They would leave a short one mostly to its
/// scalar remainder, or unroll it and gather across the loop around it.
void NestBuilder::adviseVectorizer(scf::ForOp innermost, const Loop &loop) {
  constexpr int64_t kMaxShort = 256, kLanes = 16;
  std::optional<int64_t> lower = getConstantIntValue(innermost.getLowerBound());
  std::optional<int64_t> upper = getConstantIntValue(innermost.getUpperBound());
  int64_t count = lower && upper ? *upper - *lower : INT64_MAX;
  MLIRContext *context = builder.getContext();
  BoolAttr yes = builder.getBoolAttr(true), unset;
  LLVM::LoopUnrollAttr unroll;
  LLVM::LoopVectorizeAttr vectorize;
  int32_t interleaving = 0;
  if (count <= kMaxUnrolled) {
    unroll = LLVM::LoopUnrollAttr::get(context, unset, {}, unset, /*full=*/yes,
                                       {}, {}, {});
  } else if (count <= kMaxShort) {
    unroll = LLVM::LoopUnrollAttr::get(context, /*disable=*/yes, {}, unset,
                                       unset, {}, {}, {});
    interleaving = 1;
    if (vectors == Isa::AVX512 && count % kLanes != 0 &&
        llvm::all_of(loop.strides, staysClose))
      vectorize = LLVM::LoopVectorizeAttr::get(
          context, unset, /*predicateEnable=*/yes, unset, {}, {}, {}, {});
  } else if (!op.getBlock()->getOps<math::ExpOp>().empty()) {
    // Each step of its polynomial waits for the one before.
    interleaving = 4;
  } else {
    return;
  }
  auto interleave = interleaving == 0
                        ? nullptr
                        : LLVM::LoopInterleaveAttr::get(
                              context, builder.getI32IntegerAttr(interleaving));
  innermost->setAttr("loop_annotation",
                     LLVM::LoopAnnotationAttr::get(
                         context, unset, vectorize, interleave, unroll, {}, {},
                         {}, {}, {}, {}, unset, unset, {}, {}, {}));
}

/// Builds `rest` around one element. Each runs over its current tile, if it has
/// tiles.
void NestBuilder::buildLoops(ArrayRef<const Loop *> rest) {
  if (rest.empty())
    return buildElement();
  const Loop &loop = *rest.front();
  Value tile = indices.lookup(&loop);
  if (tile && loop.tile == 1)
    return buildLoops(rest.drop_front());
  Value count = getNumber(tile ? loop.tile : loop.size), start;
  if (tile) {
    start = arith::MulIOp::create(builder, tile, count);
    if (!loop.size.divideExactly(loop.tile))
      count = arith::MinSIOp::create(
          builder, arith::SubIOp::create(builder, getNumber(loop.size), start),
          count);
  }
  Value lower = constant(0);
  for (size_t part = 0; part <= loop.cuts.size(); ++part) {
    Value upper = count;
    if (part < loop.cuts.size()) {
      upper = getNumber(loop.cuts[part].index);
      if (start)
        upper = arith::SubIOp::create(builder, upper, start);
      upper = builder.createOrFold<arith::MaxSIOp>(
          builder.createOrFold<arith::MinSIOp>(upper, count), lower);
    }
    for (auto [number, cut] : llvm::enumerate(loop.cuts))
      decided[cut.comparison] = (part <= number) == cut.holdsBelow;
    auto inner = scf::ForOp::create(builder, std::exchange(lower, upper), upper,
                                    constant(1));
    if (rest.size() == 1 && (nest.reductions.empty() || !nest.reducesInnermost))
      adviseVectorizer(inner, loop);
    OpBuilder::InsertionGuard guard(builder);
    builder.setInsertionPointToStart(inner.getBody());
    Value index = inner.getInductionVar();
    indices[&loop] =
        start ? arith::AddIOp::create(builder, start, index) : index;
    buildLoops(rest.drop_front());
  }
  indices[&loop] = tile;
}

Value NestBuilder::getIndex(linalg::IndexOp index) {
  const auto *loop = llvm::find_if(loops, [&](const Loop *loop) {
    return loop->indexedDim == index.getDim();
  });
  return loop == loops.end() ? constant(0) : indices.lookup(*loop);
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
    if (auto found = decided.find(&source); found != decided.end()) {
      mapping.map(
          source.getResult(0),
          arith::ConstantOp::create(builder, builder.getBoolAttr(found->second))
              .getResult());
      continue;
    }
    if (auto index = dyn_cast<linalg::IndexOp>(source)) {
      mapping.map(index.getResult(), getIndex(index));
      continue;
    }
    Operation *copy = builder.clone(source, mapping);
    copy->walk([&](linalg::IndexOp index) {
      OpBuilder::InsertionGuard guard(builder);
      builder.setInsertionPoint(index);
      index.replaceAllUsesWith(getIndex(index));
      index.erase();
    });
    // This lets each lane of a vector keep a total of its own.
    if (!nest.reductions.empty() && nest.reducesInnermost &&
        isa<arith::AddFOp, arith::MulFOp>(copy) &&
        llvm::any_of(copy->getOperands(), [&](Value operand) {
          return llvm::is_contained(results, operand);
        }))
      addFastMath(copy, arith::FastMathFlags::reassoc);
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
  if (rest.size() == 1)
    adviseVectorizer(loop, rest.front());
  OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPointToStart(loop.getBody());
  indices[&rest.front()] = loop.getInductionVar();
  scf::YieldOp::create(
      builder, buildReductions(rest.drop_front(), loop.getRegionIterArgs()));
  return loop.getResults();
}

void NestBuilder::buildElement() {
  SmallVector<Value> results;
  for (OpOperand &output : op.getDpsInitsMutable())
    results.push_back(nest.initial ? nest.initial : load(output));
  SmallVector<Value> initial = results;
  results = buildReductions(nest.reducesInnermost ? ArrayRef(nest.reductions)
                                                  : ArrayRef<Loop>(),
                            results);
  for (auto [output, result] : llvm::zip(op.getDpsInitsMutable(), results))
    memref::StoreOp::create(builder, result, views[output.getOperandNumber()],
                            getIndices(output));
  for (Value value : initial)
    if (value != nest.initial && value.use_empty())
      value.getDefiningOp()->erase();
}

void NestBuilder::build() {
  createViews();
  enterTiles();
  SmallVector<const Loop *> order(
      ArrayRef(loops).take_front(nest.parallel.size()));
  if (!nest.reducesInnermost)
    order.insert(order.end() - 1, loops.begin() + nest.parallel.size(),
                 loops.end());
  buildLoops(order);
  op.erase();
}

/// `fill` is null, or gives `op` its start.
static void schedule(linalg::LinalgOp op, linalg::FillOp fill,
                     SizeAnalysis &sizes, Isa vectors) {
  FailureOr<LoopNest> nest = LoopNest::get(op, sizes);
  std::optional<BlockShape> block;
  if (succeeded(nest)) {
    nest->initial = fill ? fill.value() : Value();
    block = BlockShape::choose(op, *nest, vectors);
  }
  if (fill && succeeded(nest) && (block || nest->reducesInnermost)) {
    fill.erase();
  } else if (fill) {
    if (succeeded(nest))
      nest->initial = nullptr;
    schedule(fill, nullptr, sizes, vectors);
  }
  if (block)
    buildRegisterBlocks(op, *nest, *block, sizes);
  else if (succeeded(nest))
    NestBuilder(op, *nest, sizes, vectors).build();
}

namespace {
struct ScheduleLoops : nn::impl::ScheduleLoopsPassBase<ScheduleLoops> {
  using Base::Base;

  void runOnOperation() override {
    FailureOr<Devices> listed = parseCpu(*devices, getOperation()->getLoc());
    if (failed(listed))
      return signalPassFailure();
    Isa vectors = listed->getCpuIsa().value_or(Isa::Generic);
    FunctionSizes scopes;
    linalg::FillOp fill;
    getOperation()->walk([&](linalg::LinalgOp op) {
      if (findFilledReduction(op))
        fill = cast<linalg::FillOp>(op);
      else
        schedule(op, std::exchange(fill, nullptr), scopes.get(op), vectors);
    });
  }
};
} // namespace

//===- RegisterBlocks.cpp - Keeps blocks of sums in registers -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// LLVM vectorises only innermost loops, so it would load and store a window's
// sum for each tap. Here a block of results, of a few rows by a few vectors,
// stays in registers through all the reductions. The
// rows share what they can of the operands, as the filters of a convolution
// share its image. Masks cover the end of a row.
// If the reductions themselves run along memory, so do the vectors, and a block
// ends by folding the lanes of all its rows at once.
//
//===----------------------------------------------------------------------===//

#include "CodeGen/Loops/RegisterBlocks.h"

#include "CodeGen/Memory/BufferLayout.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/ImplicitLocOpBuilder.h"

#include <map>

using namespace mlir;
using namespace mlir::nn;

namespace {
class BlockBuilder {
public:
  BlockBuilder(linalg::LinalgOp op, const LoopNest &nest, SizeAnalysis &sizes,
               const BlockShape &shape)
      : op(op), nest(nest), sizes(sizes), shape(shape),
        builder(op.getLoc(), op) {}

  void build();

private:
  /// A buffer that the body reads or writes.
  struct Stream {
    OpOperand *operand;
    Value view;
    /// The distance between the elements of a vector, or 0 for a scalar.
    int64_t step;
    /// Where each row of the block starts. There is just one if they share it.
    SmallVector<Value> starts = {};
    /// For each run of `lanes` in such a row, null if it is always whole.
    SmallVector<Value> masks = {};
  };

  Value getIndex(const Size &size);
  Value advance(Value position, Value index, const Size &stride);
  Value splat(Value scalar);
  SmallVector<const Loop *> orderLoops() const;
  DenseMap<const Loop *, Value> enterBlock();
  void locate(Stream &stream, const DenseMap<const Loop *, Value> &starts);
  void createMasks(Stream &stream, const Size &size, Value start);
  Value load(const Stream &stream, Value position, int64_t vector);
  void store(const Stream &stream, Value position, int64_t vector, Value value);
  Value applyBody(IRMapping &mapping);
  SmallVector<Value> accumulate(ValueRange offsets, ValueRange results);
  SmallVector<Value> reduce(ArrayRef<Loop> rest, ValueRange offsets,
                            ValueRange results);
  void buildRows(Value start);
  Value combine(Value lhs, Value rhs);
  void buildFolded(Value start);

  linalg::LinalgOp op;
  const LoopNest &nest;
  SizeAnalysis &sizes;
  BlockShape shape;
  ImplicitLocOpBuilder builder;
  /// The outermost loop, once it exists.
  Operation *blocks = nullptr;
  /// The last is the result.
  SmallVector<Stream, 3> streams;
};
} // namespace

Value BlockBuilder::getIndex(const Size &size) {
  if (size.isStatic())
    return arith::ConstantOp::create(builder,
                                     builder.getIndexAttr(size.getStatic()));
  OpBuilder outside(blocks ? blocks : op.getOperation());
  return sizes.materialize(outside, op.getLoc(), size);
}

Value BlockBuilder::advance(Value position, Value index, const Size &stride) {
  if (stride == 0)
    return position;
  return builder.createOrFold<arith::AddIOp>(
      position, builder.createOrFold<arith::MulIOp>(index, getIndex(stride)));
}

/// MLIR 21 lowers `vector.broadcast` only after further rewrites.
Value BlockBuilder::splat(Value scalar) {
  if (isa<VectorType>(scalar.getType()))
    return scalar;
  Value one = vector::FromElementsOp::create(
      builder, VectorType::get(1, scalar.getType()), scalar);
  return vector::ShuffleOp::create(builder, one, one,
                                   SmallVector<int64_t>(shape.lanes, 0));
}

/// Lists the parallel loops from the outermost. What the rows share is used up
/// while it is in the cache: for a whole row of results if that fits.
SmallVector<const Loop *> BlockBuilder::orderLoops() const {
  constexpr double kCachedElements = 1 << 16;
  SmallVector<const Loop *> loops;
  for (const Loop &loop : nest.parallel)
    if (&loop != shape.across)
      loops.push_back(&loop);
  auto shared = static_cast<double>(shape.along->typical);
  for (const Loop &loop : nest.reductions)
    shared *= static_cast<double>(loop.typical);
  // Folded rows are kept while the loop around them passes other operands by.
  bool goesOutside =
      shape.combiner
          ? !loops.empty() && llvm::is_contained(loops.back()->strides, 0)
          : shared < kCachedElements;
  if (shape.across)
    loops.insert(loops.end() - (goesOutside ? 1 : 0), shape.across);
  return loops;
}

/// Returns the index at which the block starts in each parallel loop.
DenseMap<const Loop *, Value> BlockBuilder::enterBlock() {
  auto getExtent = [&](const Loop *loop) -> int64_t {
    if (loop == shape.along)
      return shape.lanes * shape.vectors;
    return loop == shape.across ? shape.rows : 1;
  };
  SmallVector<const Loop *> loops = orderLoops();
  SmallVector<Value> counts;
  for (const Loop *loop : loops)
    counts.push_back(getIndex(loop->size.ceilDiv(getExtent(loop))));
  SmallVector<Value> zeros(counts.size(), getIndex(0));
  SmallVector<Value> ones(counts.size(), getIndex(1));
  auto parallel = scf::ParallelOp::create(builder, zeros, counts, ones);
  blocks = parallel;
  builder.setInsertionPointToStart(parallel.getBody());
  DenseMap<const Loop *, Value> starts;
  for (auto [loop, number] : llvm::zip(loops, parallel.getInductionVars()))
    starts[loop] = advance(zeros.front(), number, getExtent(loop));
  // The last block may overlap the one before, if it ignores what that stores.
  if (shape.sliding)
    starts[shape.across] =
        arith::MinSIOp::create(builder, starts[shape.across],
                               getIndex(shape.across->size - shape.rows));
  return starts;
}

void BlockBuilder::locate(Stream &stream,
                          const DenseMap<const Loop *, Value> &starts) {
  unsigned number = stream.operand->getOperandNumber();
  Value corner = getIndex(0);
  for (const Loop &loop : nest.parallel)
    if (&loop != shape.across)
      corner = advance(corner, starts.at(&loop), loop.strides[number]);
  if (!shape.across || shape.across->strides[number] == 0) {
    stream.starts = {corner};
    return;
  }
  for (int64_t row : llvm::seq(shape.rows)) {
    Value index = builder.createOrFold<arith::AddIOp>(starts.at(shape.across),
                                                      getIndex(row));
    // A row beyond the end repeats the last one, and stores the same results.
    if (!shape.sliding && !shape.across->size.divideExactly(shape.rows))
      index = arith::MinSIOp::create(builder, index,
                                     getIndex(shape.across->size - 1));
    stream.starts.push_back(
        advance(corner, index, shape.across->strides[number]));
  }
}

/// The vectors begin at the index `start` of a loop of `size`.
void BlockBuilder::createMasks(Stream &stream, const Size &size, Value start) {
  int64_t width = shape.lanes * shape.vectors, span = width * stream.step;
  // So many elements exist from the start of a row, even in the last block.
  int64_t certain =
      size.isStatic() ? (size.getStatic() - 1) % width * stream.step + 1 : 0;
  Value limit;
  for (int64_t first = 0; first < span; first += shape.lanes) {
    Value &mask = stream.masks.emplace_back();
    if (first + shape.lanes <= certain)
      continue;
    if (!limit) {
      limit =
          advance(getIndex((size - 1) * stream.step + 1), start, -stream.step);
      limit = arith::MinSIOp::create(builder, limit, getIndex(span));
      limit = splat(
          arith::IndexCastOp::create(builder, builder.getI32Type(), limit));
    }
    auto positions =
        llvm::to_vector_of<int32_t>(llvm::seq(first, first + shape.lanes));
    mask = arith::CmpIOp::create(
        builder, arith::CmpIPredicate::slt,
        arith::ConstantOp::create(builder, builder.getI32VectorAttr(positions)),
        limit);
  }
}

/// Reads one vector of the row at `position`. If its elements are apart, they
/// are picked from as many whole vectors.
Value BlockBuilder::load(const Stream &stream, Value position, int64_t vector) {
  if (stream.step == 0)
    return memref::LoadOp::create(builder, stream.view, position);
  auto type = VectorType::get(shape.lanes, getElementTypeOrSelf(stream.view));
  Value result;
  for (int64_t part : llvm::seq(stream.step)) {
    int64_t run = vector * stream.step + part;
    Value at = builder.createOrFold<arith::AddIOp>(position,
                                                   getIndex(run * shape.lanes));
    Value loaded;
    if (Value mask = stream.masks[run])
      loaded = vector::MaskedLoadOp::create(
          builder, type, stream.view, at, mask,
          arith::ConstantOp::create(builder, builder.getZeroAttr(type)));
    else
      loaded = vector::LoadOp::create(builder, type, stream.view, at);
    if (part == 0) {
      result = loaded;
      continue;
    }
    SmallVector<int64_t> picks;
    for (int64_t lane : llvm::seq(shape.lanes)) {
      int64_t source = lane * stream.step;
      if (source / shape.lanes == part)
        picks.push_back(shape.lanes + source % shape.lanes);
      else
        picks.push_back(part == 1 && source < shape.lanes ? source : lane);
    }
    result = vector::ShuffleOp::create(builder, result, loaded, picks);
  }
  return result;
}

void BlockBuilder::store(const Stream &stream, Value position, int64_t vector,
                         Value value) {
  Value at = builder.createOrFold<arith::AddIOp>(
      position, getIndex(vector * shape.lanes));
  if (Value mask = stream.masks[vector])
    vector::MaskedStoreOp::create(builder, stream.view, at, mask, value);
  else
    vector::StoreOp::create(builder, value, stream.view, at);
}

/// Runs the body on the scalars and vectors that `mapping` has for its
/// arguments.
Value BlockBuilder::applyBody(IRMapping &mapping) {
  for (Operation &source : op.getBlock()->without_terminator()) {
    Operation *copy = builder.clone(source, mapping);
    if (isa<arith::AddFOp, arith::MulFOp>(copy))
      addFastMath(copy, arith::FastMathFlags::contract);
    if (llvm::none_of(copy->getOperandTypes(), llvm::IsaPred<VectorType>))
      continue;
    OpBuilder::InsertionGuard guard(builder);
    builder.setInsertionPoint(copy);
    for (OpOperand &operand : copy->getOpOperands())
      operand.set(splat(operand.get()));
    for (Value result : copy->getResults())
      result.setType(VectorType::get(shape.lanes, result.getType()));
  }
  return splat(
      mapping.lookupOrDefault(op.getBlock()->getTerminator()->getOperand(0)));
}

/// Does one step of the reductions, and all of a sliding one, for the whole
/// block. The inputs have moved on by `offsets`.
SmallVector<Value> BlockBuilder::accumulate(ValueRange offsets,
                                            ValueRange results) {
  // Going down the input keeps few of its vectors in registers.
  SmallVector<std::pair<int64_t, int64_t>> steps;
  for (int64_t row : llvm::seq(shape.rows))
    for (int64_t tap : llvm::seq(shape.sliding ? shape.sliding->typical : 1))
      steps.emplace_back(row, tap);
  llvm::stable_sort(steps, [](auto a, auto b) {
    return a.first + a.second < b.first + b.second;
  });

  using Row = SmallVector<Value>;
  SmallVector<std::map<Size, Row, Size::Order>> loaded(offsets.size());
  auto getRow = [&](size_t input, int64_t row, int64_t tap) -> const Row & {
    const Stream &stream = streams[input];
    unsigned number = stream.operand->getOperandNumber();
    Size slide = shape.sliding ? shape.sliding->strides[number] * tap : 0;
    Row &vectors =
        loaded[input]
              [shape.across ? shape.across->strides[number] * row + slide : 0];
    if (vectors.empty()) {
      Value start = stream.starts[row % stream.starts.size()];
      start = builder.createOrFold<arith::AddIOp>(start, getIndex(slide));
      start = builder.createOrFold<arith::AddIOp>(start, offsets[input]);
      for (int64_t vector : llvm::seq(stream.step == 0 ? 1 : shape.vectors))
        vectors.push_back(load(stream, start, vector));
    }
    return vectors;
  };

  SmallVector<Value> updated(results);
  for (auto [row, tap] : steps) {
    for (int64_t vector : llvm::seq(shape.vectors)) {
      IRMapping mapping;
      for (OpOperand *input : op.getDpsInputOperands())
        if (!isa<MemRefType>(input->get().getType()))
          mapping.map(op.getMatchingBlockArgument(input), input->get());
      for (size_t input : llvm::seq(offsets.size())) {
        const Row &vectors = getRow(input, row, tap);
        mapping.map(op.getMatchingBlockArgument(streams[input].operand),
                    vectors[vector % vectors.size()]);
      }
      Value &result = updated[row * shape.vectors + vector];
      mapping.map(op.getBlock()->getArguments().back(), result);
      result = applyBody(mapping);
    }
  }
  return updated;
}

/// Carries `results` through the loops `rest`.
SmallVector<Value> BlockBuilder::reduce(ArrayRef<Loop> rest, ValueRange offsets,
                                        ValueRange results) {
  if (rest.empty())
    return accumulate(offsets, results);
  if (&rest.front() == shape.sliding)
    return reduce(rest.drop_front(), offsets, results);
  const Loop &current = rest.front();
  int64_t step = &current == shape.along ? shape.lanes : 1;
  Value zero = getIndex(0), count = getIndex(current.size.ceilDiv(step));
  auto loop = scf::ForOp::create(builder, zero, count, getIndex(1), results);
  OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPointToStart(loop.getBody());
  Value index = advance(zero, loop.getInductionVar(), step), mask;
  SmallVector<Value> moved;
  for (auto [stream, offset] : llvm::zip(streams, offsets)) {
    moved.push_back(advance(
        offset, index, current.strides[stream.operand->getOperandNumber()]));
    if (&current == shape.along && stream.step != 0) {
      createMasks(stream, current.size, index);
      mask = stream.masks.front();
    }
  }
  SmallVector<Value> updated =
      reduce(rest.drop_front(), moved, loop.getRegionIterArgs());
  if (mask)
    for (auto [next, old] : llvm::zip(updated, loop.getRegionIterArgs()))
      next = arith::SelectOp::create(builder, mask, next, old);
  scf::YieldOp::create(builder, updated);
  return loop.getResults();
}

/// Builds a block whose vectors run along its results, from the index `start`.
void BlockBuilder::buildRows(Value start) {
  for (Stream &stream : streams)
    createMasks(stream, shape.along->size, start);
  const Stream &output = streams.back();
  SmallVector<Value> results;
  for (Value row : output.starts)
    for (int64_t vector : llvm::seq(shape.vectors))
      results.push_back(nest.initial ? splat(nest.initial)
                                     : load(output, row, vector));
  results =
      reduce(nest.reductions,
             SmallVector<Value>(streams.size() - 1, getIndex(0)), results);
  const Value *result = results.begin();
  for (Value row : output.starts)
    for (int64_t vector : llvm::seq(shape.vectors))
      store(output, row, vector, *result++);
}

Value BlockBuilder::combine(Value lhs, Value rhs) {
  Operation *copy = builder.clone(*shape.combiner);
  copy->setOperands({lhs, rhs});
  copy->getResult(0).setType(lhs.getType());
  return copy->getResult(0);
}

/// Builds a block that folds into one vector of results, from the index
/// `start`.
void BlockBuilder::buildFolded(Value start) {
  Stream &output = streams.back();
  output.step = 1;
  createMasks(output, shape.across->size, start);
  Value neutral = splat(arith::ConstantOp::create(
      builder, *arith::getNeutralElement(shape.combiner)));
  SmallVector<Value> rows = reduce(
      nest.reductions, SmallVector<Value>(streams.size() - 1, getIndex(0)),
      SmallVector<Value>(shape.rows, neutral));
  // Each round halves the rows, and the lanes that each one has.
  for (int64_t half = shape.lanes / 2; half > 0; half /= 2) {
    SmallVector<int64_t> lower, upper;
    for (int64_t lane : llvm::seq(shape.lanes)) {
      lower.push_back(lane & half ? shape.lanes + lane - half : lane);
      upper.push_back(lower.back() + half);
    }
    for (int64_t row : llvm::seq(half)) {
      Value first = vector::ShuffleOp::create(builder, rows[row],
                                              rows[row + half], lower);
      rows[row] =
          combine(first, vector::ShuffleOp::create(builder, rows[row],
                                                   rows[row + half], upper));
    }
  }
  Value position = output.starts.front();
  Value initial =
      nest.initial ? splat(nest.initial) : load(output, position, 0);
  store(output, position, 0, combine(initial, rows.front()));
}

void BlockBuilder::build() {
  for (OpOperand &operand : op->getOpOperands()) {
    if (!isa<MemRefType>(operand.get().getType()) ||
        (op.isDpsInput(&operand) && !isRead(op, operand)))
      continue;
    unsigned number = operand.getOperandNumber();
    streams.push_back({&operand,
                       createFlatView(builder, op.getLoc(), operand.get(),
                                      nest.offsets[number], sizes),
                       shape.along->strides[number].getStatic()});
  }
  DenseMap<const Loop *, Value> starts = enterBlock();
  for (Stream &stream : streams)
    locate(stream, starts);
  if (shape.combiner)
    buildFolded(starts.at(shape.across));
  else
    buildRows(starts.at(shape.along));
  op.erase();
}

void nn::buildRegisterBlocks(linalg::LinalgOp op, const LoopNest &nest,
                             const BlockShape &shape, SizeAnalysis &sizes) {
  BlockBuilder(op, nest, sizes, shape).build();
}

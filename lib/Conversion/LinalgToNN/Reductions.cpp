//===- Reductions.cpp - Reductions and matmuls ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A linalg reduction starts from the elements of its destination, and nn's
// start from nothing. So the destination is combined with the result
// afterwards, unless it is known to have no effect.
//
//===----------------------------------------------------------------------===//

#include "Conversion/LinalgToNN/Conversions.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "llvm/ADT/TypeSwitch.h"

#include <limits>

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::from_linalg;

Value Accumulation::getInput(NNBuilder &b, size_t index) const {
  Value value = inputs[index]->get();
  Type element = getElementTypeOrSelf(init);
  return getElementTypeOrSelf(value) == element
             ? value
             : b.make<CastOp>(value, element);
}

bool Accumulation::startsNeutral() const {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  double neutral = kind == ReduceKind::Max    ? -kInfinity
                   : kind == ReduceKind::Min  ? kInfinity
                   : kind == ReduceKind::Prod ? 1
                                              : 0;
  auto broadcast = init.getDefiningOp<BroadcastOp>();
  return matchUniform(broadcast ? Value(broadcast.getInput()) : init) ==
         neutral;
}

Value Accumulation::combine(NNBuilder &b, Value lhs, Value rhs) const {
  switch (kind) {
  case ReduceKind::Max:
    return createMax(b, lhs, rhs);
  case ReduceKind::Min:
    return createMin(b, lhs, rhs);
  case ReduceKind::Prod:
    return b.make<MulOp>(lhs, rhs);
  default:
    return b.make<AddOp>(lhs, rhs);
  }
}

static std::optional<ReduceKind> getKind(Operation *combiner) {
  return TypeSwitch<Operation *, std::optional<ReduceKind>>(combiner)
      .Case([](arith::AddFOp) { return ReduceKind::Sum; })
      .Case([](arith::MulFOp) { return ReduceKind::Prod; })
      .Case([](arith::MaximumFOp) { return ReduceKind::Max; })
      .Case([](arith::MinimumFOp) { return ReduceKind::Min; })
      .Default([](Operation *) { return std::optional<ReduceKind>(); });
}

/// Returns the input tensor of which `scalar` is an element, perhaps widened.
static OpOperand *matchInput(linalg::LinalgOp op, Value scalar) {
  if (auto widening = scalar.getDefiningOp<arith::ExtFOp>())
    scalar = widening.getIn();
  auto argument = dyn_cast<BlockArgument>(scalar);
  if (!argument || argument.getOwner() != op.getBlock())
    return nullptr;
  OpOperand *operand = op.getMatchingOpOperand(argument);
  bool isTensor = isa<RankedTensorType>(operand->get().getType());
  return isTensor && op.isDpsInput(operand) ? operand : nullptr;
}

static std::optional<Accumulation> matchBody(const Structured &source) {
  linalg::LinalgOp op = source.op;
  Operation *combiner = source.yielded.getDefiningOp();
  std::optional<ReduceKind> kind = combiner ? getKind(combiner) : std::nullopt;
  Value soFar = op.getMatchingBlockArgument(&source.init);
  if (!kind || !llvm::is_contained(combiner->getOperands(), soFar) ||
      !isMemoryEffectFree(op))
    return std::nullopt;
  Value term = combiner->getOperand(combiner->getOperand(0) == soFar ? 1 : 0);
  Accumulation body{*kind, {matchInput(op, term)}, source.init.get()};
  if (auto product = term.getDefiningOp<arith::MulFOp>();
      product && kind == ReduceKind::Sum)
    body.inputs = {matchInput(op, product.getLhs()),
                   matchInput(op, product.getRhs())};
  if (llvm::is_contained(body.inputs, nullptr))
    return std::nullopt;
  llvm::sort(body.inputs, [](OpOperand *lhs, OpOperand *rhs) {
    return lhs->getOperandNumber() < rhs->getOperandNumber();
  });
  return body;
}

static Value convertReduce(NNBuilder &b, const Structured &source,
                           const Accumulation &body, Loops loops) {
  linalg::LinalgOp op = source.op;
  if (!haveSameLoops(loops,
                     llvm::to_vector(llvm::seq<int64_t>(op.getNumLoops()))))
    return b.refuse("it repeats its input");
  SmallVector<int64_t> axes;
  for (auto [dim, loop] : llvm::enumerate(loops)) {
    if (loop != kNoLoop && !llvm::is_contained(source.loops, loop)) {
      axes.push_back(dim);
      loop = kNoLoop;
    }
  }
  return arrange(b, createReduce(b, body.getInput(b, 0), body.kind, axes),
                 loops, source.loops);
}

static Value convertMatmul(NNBuilder &b, const Structured &source,
                           const Accumulation &body, ArrayRef<int64_t> lhs,
                           ArrayRef<int64_t> rhs) {
  linalg::LinalgOp op = source.op;
  SmallVector<unsigned> reduced;
  op.getReductionDims(reduced);
  int64_t inner = reduced.front(), row = kNoLoop, column = kNoLoop;
  bool isProduct = reduced.size() == 1 && llvm::is_contained(lhs, inner) &&
                   llvm::is_contained(rhs, inner);
  Loops batch = source.loops;
  llvm::erase(batch, kNoLoop);
  for (int64_t loop : batch) {
    bool isInLhs = llvm::is_contained(lhs, loop);
    bool isInRhs = llvm::is_contained(rhs, loop);
    isProduct &= isInLhs || isInRhs;
    if (isInLhs != isInRhs)
      (isInLhs ? row : column) = loop;
  }
  if (!isProduct)
    return b.refuse("it is not a product of matrices");
  llvm::erase(batch, row);
  llvm::erase(batch, column);

  auto getMatrices = [&](int64_t rows, int64_t columns) {
    Loops loops = batch;
    loops.append({rows, columns});
    return loops;
  };
  // A shared matrix keeps its rank, since layers expect that of their weights.
  auto getOperand = [&](size_t index, ArrayRef<int64_t> from, Loops to) {
    while (to.size() > 2 && !llvm::is_contained(from, to.front()))
      to.erase(to.begin());
    return arrange(b, body.getInput(b, index), from, to);
  };
  Value left = getOperand(0, lhs, getMatrices(row, inner));
  Value right = getOperand(1, rhs, getMatrices(inner, column));
  return arrange(b, b.make<MatmulOp>(left, right), getMatrices(row, column),
                 source.loops);
}

Value from_linalg::convertReduction(NNBuilder &b, const Structured &source) {
  std::optional<Accumulation> body = matchBody(source);
  if (!body)
    return b.refuse("it is not a sum, product or extremum of floats");
  if (body->kind != ReduceKind::Max && body->kind != ReduceKind::Min &&
      !isWideFloat(getElementTypeOrSelf(body->init)))
    return b.refuse("it accumulates in another type than nn does");
  std::optional<Loops> first = getLoops(source.op, *body->inputs.front());
  std::optional<Loops> last = getLoops(source.op, *body->inputs.back());
  if (!first || !last)
    return convertWindows(b, source, *body);

  Value value = body->inputs.size() == 1
                    ? convertReduce(b, source, *body, *first)
                    : convertMatmul(b, source, *body, *first, *last);
  if (!value || body->startsNeutral())
    return value;
  return body->combine(b, value, skipBroadcast(b, body->init));
}

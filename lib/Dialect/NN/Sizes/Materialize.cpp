//===- Materialize.cpp - Sizes and demands as ops -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Dialect/NN/Sizes/SizeAnalysis.h"
#include "nnopt/Dialect/NN/NNDialect.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

using namespace mlir;
using namespace mlir::nn;

void SizeAnalysis::enterPrologue(OpBuilder &builder) {
  if (Operation *end = getPrologueEnd()) {
    builder.setInsertionPointAfter(end);
    return;
  }
  builder.setInsertionPoint(body, llvm::find_if_not(*body, [](Operation &op) {
                              return op.hasTrait<OpTrait::ConstantLike>();
                            }));
}

Value SizeAnalysis::buildAtom(OpBuilder &builder, Location loc,
                              const SizeAtom &atom, Materialized &local) {
  auto get = [&](const Size &size) { return build(builder, loc, size, local); };
  auto choose = [&](arith::CmpIPredicate predicate, Value test, Value bound,
                    Value then, Value otherwise) -> Value {
    return arith::SelectOp::create(
        builder, loc,
        arith::CmpIOp::create(builder, loc, predicate, test, bound), then,
        otherwise);
  };
  SmallVector<Value> operands = llvm::map_to_vector(atom.operands, get);
  switch (atom.kind) {
  case SizeAtom::Kind::Symbol: {
    Value dim = get(atom.dim);
    if (isa<MemRefType>(atom.value.getType()))
      return memref::DimOp::create(builder, loc, atom.value, dim);
    return tensor::DimOp::create(builder, loc, atom.value, dim);
  }
  case SizeAtom::Kind::Broadcast: {
    Value one = get(1), size = operands.pop_back_val();
    for (Value first : llvm::reverse(operands))
      size = choose(arith::CmpIPredicate::eq, first, one, size, first);
    return size;
  }
  case SizeAtom::Kind::Product:
    return arith::MulIOp::create(builder, loc, operands[0], operands[1]);
  case SizeAtom::Kind::FloorDiv:
    // Only a branch may assert that the divisor is not 0, and the prologue runs
    // before it.
    if (body && !atom.dependsOnData && !atom.operands[1].cannotBe(0))
      operands[1] = choose(arith::CmpIPredicate::eq, operands[1], get(0),
                           get(1), operands[1]);
    if (atom.operands[0].getRange().min >= 0 &&
        atom.operands[1].getRange().min >= 0)
      return arith::DivUIOp::create(builder, loc, operands[0], operands[1]);
    return arith::FloorDivSIOp::create(builder, loc, operands[0], operands[1]);
  case SizeAtom::Kind::IfNegative:
    return choose(arith::CmpIPredicate::slt, operands[0], get(0), operands[1],
                  operands[2]);
  case SizeAtom::Kind::IfZero:
    return choose(arith::CmpIPredicate::eq, operands[0], get(0), operands[1],
                  operands[2]);
  case SizeAtom::Kind::Max:
    return arith::MaxSIOp::create(builder, loc, operands[0], operands[1]);
  case SizeAtom::Kind::Min:
    return arith::MinSIOp::create(builder, loc, operands[0], operands[1]);
  }
  llvm_unreachable("unknown atom");
}

/// Builds one op, from two simpler sizes.
Value SizeAnalysis::buildSum(OpBuilder &builder, Location loc, const Size &size,
                             Materialized &local) {
  auto combine = [&](auto op, const Size &lhs, const Size &rhs) -> Value {
    Value left = build(builder, loc, lhs, local);
    Value right = build(builder, loc, rhs, local);
    return decltype(op)::create(builder, loc, left, right);
  };
  if (size.isStatic())
    return arith::ConstantOp::create(
        builder, loc, builder.getIndexAttr(size.getConstantTerm()));
  if (int64_t constant = size.getConstantTerm())
    return combine(arith::AddIOp(), size - constant, constant);

  ArrayRef<Size::Term> terms = size.getTerms();
  if (terms.size() > 1) {
    const auto *negative = llvm::find_if(
        terms, [](const Size::Term &term) { return term.coefficient < 0; });
    bool subtracts = negative != terms.end();
    Size part = Size::get(subtracts ? *negative : terms.front());
    return subtracts ? combine(arith::SubIOp(), size - part, 0 - part)
                     : combine(arith::AddIOp(), size - part, part);
  }
  const auto &[coefficient, factors] = terms.front();
  if (coefficient != 1)
    return combine(arith::MulIOp(), Size::get({1, factors}), coefficient);
  return combine(arith::MulIOp(),
                 Size::get({1, {factors.begin() + 1, factors.end()}}),
                 Size(*factors.front()));
}

/// A concatenation of many selections has a long sum as its size, and each of
/// the partial sums as an offset. Those are worth building only once.
static bool isLongSum(const Size &size) {
  constexpr size_t kMaxRebuiltTerms = 8;
  return size.getTerms().size() > kMaxRebuiltTerms;
}

/// Returns whether `value`, which is in the block of `builder`, comes before
/// it.
static bool comesBefore(Value value, OpBuilder &builder) {
  return builder.getInsertionPoint() == builder.getBlock()->end() ||
         value.getDefiningOp()->isBeforeInBlock(&*builder.getInsertionPoint());
}

/// `local` holds the sizes that have been built outside the prologue.
Value SizeAnalysis::build(OpBuilder &builder, Location loc, const Size &size,
                          Materialized &local) {
  SizeAtom *atom = size.getAtom();
  if (atom && atom->kind == SizeAtom::Kind::Symbol &&
      atom->value.getType().isIndex())
    return atom->value;
  bool isShared = body && !size.dependsOnData();
  Materialized &known = isShared ? materialized : local;
  if (auto found = known.find(size); found != known.end())
    return found->second;
  bool isKept =
      !isShared && body && builder.getBlock() == body && isLongSum(size);
  if (auto found = isKept ? materialized.find(size) : materialized.end();
      found != materialized.end() && comesBefore(found->second, builder))
    return found->second;

  OpBuilder inner = builder;
  // A constant goes where a folder would put it.
  if (isShared && size.isStatic())
    inner.setInsertionPointToStart(body);
  else if (isShared)
    enterPrologue(inner);
  // Many nodes may share a size, so it bears the name of none.
  Location own = isShared ? builder.getUnknownLoc() : loc;
  Value value = atom ? buildAtom(inner, own, *atom, local)
                     : buildSum(inner, own, size, local);
  known.emplace(size, value);
  if (isKept) {
    materialized[size] = value;
    materializedAs[value].push_back(size);
  }
  if (isShared) {
    if (!size.isStatic())
      prologueEnd = value.getDefiningOp();
    materializedAs[value].push_back(size);
    record(value, SizeVector{size});
  }
  return value;
}

Value SizeAnalysis::materialize(OpBuilder &builder, Location loc,
                                const Size &size) {
  readPrologue();
  Materialized local;
  return build(builder, loc, size.simplify(), local);
}

OpFoldResult SizeAnalysis::getMixed(OpBuilder &builder, Location loc,
                                    const Size &size) {
  if (Size simple = size.simplify(); simple.isStatic())
    return builder.getIndexAttr(simple.getStatic());
  return materialize(builder, loc, size);
}

SmallVector<OpFoldResult>
SizeAnalysis::getMixed(OpBuilder &builder, Location loc, ArrayRef<Size> sizes) {
  return llvm::to_vector_of<OpFoldResult>(llvm::map_range(
      sizes, [&](const Size &size) { return getMixed(builder, loc, size); }));
}

MixedSizes SizeAnalysis::split(OpBuilder &builder, Location loc,
                               ArrayRef<Size> sizes) {
  MixedSizes mixed;
  for (const Size &size : sizes) {
    Size simple = size.simplify();
    mixed.entries.push_back(simple.getStatic());
    if (ShapedType::isDynamic(mixed.entries.back()))
      mixed.values.push_back(materialize(builder, loc, simple));
  }
  return mixed;
}

/// Returns `demand` as an equation or an inequality, in the simplest sizes.
static Demand normalize(const Demand &demand) {
  Size lhs = demand.lhs.simplify(), rhs = demand.rhs.simplify();
  if (demand.kind == Demand::Kind::OneOrEqual)
    return Demand::equal(Size::broadcast(lhs, rhs), rhs);
  return {demand.kind, lhs, rhs};
}

bool SizeAnalysis::isMet(const Demand &demand) const {
  auto [kind, lhs, rhs] = normalize(demand);
  return lhs == rhs || (lhs.isAtMost(rhs) &&
                        (kind == Demand::Kind::AtMost || rhs.isAtMost(lhs)));
}

bool SizeAnalysis::isImpossible(const Demand &demand) {
  auto [kind, lhs, rhs] = normalize(demand);
  return kind == Demand::Kind::Equal ? (lhs - rhs).cannotBe(0)
                                     : (rhs + 1).isAtMost(lhs);
}

static std::string describe(const Demand &demand) {
  Size lhs = demand.lhs.simplify(), rhs = demand.rhs.simplify();
  StringRef relation = "be at most";
  if (demand.kind != Demand::Kind::AtMost)
    relation = demand.kind == Demand::Kind::Equal ? "equal" : "be 1 or equal";
  if (lhs.isStatic() && demand.kind != Demand::Kind::OneOrEqual) {
    std::swap(lhs, rhs);
    relation = demand.kind == Demand::Kind::Equal ? "equal" : "be at least";
  }
  return ("the sizes do not fit: " + lhs.str() + " must " + relation + " " +
          rhs.str())
      .str();
}

Operation *SizeAnalysis::createAssertion(OpBuilder &builder, Location loc,
                                         const Demand &demand) {
  auto [kind, lhs, rhs] = normalize(demand);
  Value left = materialize(builder, loc, lhs);
  Value right = materialize(builder, loc, rhs);
  // An op in a nested block may never run, so its demands hold only there.
  bool isCertain = builder.getBlock() == body;
  bool isShared = isCertain && !lhs.dependsOnData() && !rhs.dependsOnData();
  OpBuilder inner = builder;
  if (isShared)
    enterPrologue(inner);
  Value holds = arith::CmpIOp::create(inner, loc,
                                      kind == Demand::Kind::Equal
                                          ? arith::CmpIPredicate::eq
                                          : arith::CmpIPredicate::sle,
                                      left, right);
  auto assertion = cf::AssertOp::create(inner, loc, holds, describe(demand));
  if (isShared)
    prologueEnd = assertion;
  if (isCertain)
    learn({kind, lhs, rhs}, isShared);
  return assertion;
}

LogicalResult SizeAnalysis::require(OpBuilder &builder, Location loc,
                                    const Demand &demand) {
  if (isMet(demand))
    return success();
  if (builder.getBlock() == body && isImpossible(demand))
    return emitError(loc, describe(demand));
  createAssertion(builder, loc, demand);
  return success();
}

LogicalResult SizeAnalysis::requireDemands(OpBuilder &builder, Operation *op) {
  OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPoint(op);
  // A branch that no sizes fit is at fault only if it is taken.
  bool mayNotRun = body && !isa<FunctionOpInterface>(body->getParentOp());
  return success(llvm::all_of(getDemands(op), [&](const Demand &demand) {
    if (mayNotRun && isImpossible(demand))
      return createAssertion(builder, op->getLoc(), demand) != nullptr;
    return succeeded(require(builder, op->getLoc(), demand));
  }));
}

bool SizeAnalysis::assume(OpBuilder &builder, Location loc,
                          const Demand &demand) {
  if (isMet(demand))
    return true;
  if (builder.getBlock() != body || isImpossible(demand) ||
      demand.lhs.dependsOnData() || demand.rhs.dependsOnData())
    return false;
  createAssertion(builder, loc, demand)
      ->setDiscardableAttr(kAssumptionAttrName, builder.getUnitAttr());
  return true;
}

static LogicalResult checkScope(Block &scope) {
  SizeAnalysis sizes(scope);
  OpBuilder builder(scope.getParentOp());
  for (Operation *op : getOpsInScope(scope)) {
    if (op->getBlock() == &scope)
      sizes.learnFrom(op);
    if (failed(sizes.requireDemands(builder, op)))
      return failure();
  }
  return success();
}

LogicalResult nn::checkSizes(Operation *function) {
  bool fits = true;
  forEachScope(function, [&](Block &scope) {
    fits = fits && succeeded(checkScope(scope));
  });
  return success(fits);
}

//===- Formula.cpp - Reads arithmetic as algebra --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Transforms/Raise/Formula.h"

#include "Dialect/NN/Inference.h"

#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/TypeSwitch.h"

#include <cmath>

using namespace mlir;
using namespace mlir::nn;

/// How many ops deep an expansion looks, and how many a search returns. Both
/// exceed what the longest spelling needs, and keep the pass linear.
static constexpr int kMaxDepth = 16;
static constexpr size_t kMaxNeighbours = 16;

/// Returns whether `op` can be part of a formula without an extension.
static bool isArithmetic(Operation *op) {
  return isa_and_present<AddOp, BroadcastOp, DivOp, MulOp, NegOp, PowOp,
                         ReciprocalOp, ReshapeOp, SubOp>(op);
}

static Polynomial raiseTo(const Polynomial &base, const Polynomial &exponent) {
  constexpr int kMaxExponent = 3;
  std::optional<double> number = exponent.getNumber();
  if (!number || std::abs(*number) > kMaxExponent ||
      *number != std::trunc(*number))
    return Polynomial::getUnknown();
  return base.pow(static_cast<int>(*number));
}

/// Returns a float constant as it was before it was widened, if it was.
static Value findOrigin(Value constant) {
  while (isa_and_present<BroadcastOp, ReshapeOp>(constant.getDefiningOp()))
    constant = constant.getDefiningOp()->getOperand(0);
  auto cast = constant.getDefiningOp<CastOp>();
  return cast && isNarrowFloat(getElementTypeOrSelf(cast.getInput()))
             ? cast.getInput()
             : constant;
}

Formula::Formula(Value input, SizeAnalysis &sizes, Extension extension)
    : input(input), sizes(sizes), extension(std::move(extension)),
      tolerance(getRoundingTolerance(input)) {
  define(input, Symbol::Input);
}

void Formula::define(Value value, const Polynomial &polynomial) {
  expansions[value] = polynomial;
  dependents.insert(value);
}

Polynomial Formula::expand(Value value) { return expand(value, kMaxDepth); }

Polynomial Formula::expand(Value value, int depth) {
  if (auto found = expansions.find(value); found != expansions.end())
    return found->second;
  if (std::optional<double> number = matchUniformConstant(value);
      number && std::isfinite(*number)) {
    tolerance = std::max(tolerance, getRoundingTolerance(findOrigin(value)));
    return expansions[value] = *number;
  }

  Operation *op = value.getDefiningOp();
  bool isExtended = extension && isa_and_present<MaxOp, ReduceOp, ReluOp>(op);
  if (depth > 0 && (isArithmetic(op) || isExtended)) {
    Polynomial lhs = expand(op->getOperands().front(), depth - 1);
    Polynomial rhs = expand(op->getOperands().back(), depth - 1);
    if (llvm::any_of(op->getOperands(), [&](Value operand) {
          return dependents.contains(operand);
        })) {
      define(value, apply(op, lhs, rhs));
      return expansions[value];
    }
  }
  return expansions[value] = Polynomial::getParameter(value);
}

/// A reduction that drops its axes, and the reshape that puts them back, make a
/// round trip. Any other reshape could move elements out of line.
Polynomial Formula::applyReshape(ReshapeOp op) const {
  Value source = op.getInput();
  while (source != input && source.getDefiningOp<ReshapeOp>())
    source = source.getDefiningOp<ReshapeOp>().getInput();
  if (source.getType() != op.getType() ||
      (op.getType().getNumDynamicDims() > 1 &&
       !sizes.haveSameShape(source, op)))
    return Polynomial::getUnknown();
  return expansions.at(source);
}

Polynomial Formula::apply(Operation *op, const Polynomial &lhs,
                          const Polynomial &rhs) const {
  return TypeSwitch<Operation *, Polynomial>(op)
      .Case([&](AddOp) { return lhs + rhs; })
      .Case([&](SubOp) { return lhs - rhs; })
      .Case([&](MulOp) { return lhs * rhs; })
      .Case([&](DivOp) { return lhs / rhs; })
      .Case([&](PowOp) { return raiseTo(lhs, rhs); })
      .Case([&](NegOp) { return 0.0 - lhs; })
      .Case([&](ReciprocalOp) { return 1.0 / lhs; })
      .Case([&](BroadcastOp) { return lhs; })
      .Case([&](ReshapeOp reshape) { return applyReshape(reshape); })
      .Default([&](Operation *) {
        return extension(op,
                         dependents.contains(op->getOperand(0)) ? lhs : rhs);
      });
}

bool Formula::areClose(const Polynomial &lhs, const Polynomial &rhs) const {
  return lhs.isCloseTo(rhs, tolerance);
}

SmallVector<Operation *> Formula::getPieces(Operation *root) const {
  SetVector<Operation *> pieces;
  SmallVector<Operation *> path = {root};
  while (!path.empty()) {
    OperandRange operands = path.back()->getOperands();
    auto next = llvm::find_if(operands, [&](Value operand) {
      return operand != input && dependents.contains(operand) &&
             !pieces.contains(operand.getDefiningOp());
    });
    if (next == operands.end())
      pieces.insert(path.pop_back_val());
    else
      path.push_back((*next).getDefiningOp());
  }
  return llvm::to_vector(pieces);
}

Obstacle Formula::checkReplaceable(Operation *root) const {
  if (root->getResult(0).getType() != input.getType())
    return "its result has another shape than its input";
  // Only a broadcast can enlarge a dynamic size, which the types do not show.
  SmallVector<Operation *> pieces = getPieces(root);
  if (llvm::any_of(pieces, llvm::IsaPred<BroadcastOp>) &&
      !sizes.haveSameShape(root->getResult(0), input))
    return "it may broadcast its input to a larger shape";
  return checkPieces(pieces);
}

SmallVector<Operation *> nn::getArithmeticAfter(Operation *op) {
  SetVector<Operation *> found;
  found.insert(op);
  for (size_t next = 0; next < found.size(); ++next)
    for (Operation *user : found[next]->getUsers())
      if (found.size() <= kMaxNeighbours && isArithmetic(user))
        found.insert(user);
  return llvm::to_vector(llvm::drop_begin(found));
}

SmallVector<Value>
nn::getArithmeticBefore(Value value,
                        function_ref<bool(Operation *)> alsoThrough) {
  SetVector<Value> found;
  found.insert(value);
  for (size_t next = 0; next < found.size(); ++next) {
    Operation *op = found[next].getDefiningOp();
    if (!isArithmetic(op) && !(op && alsoThrough && alsoThrough(op)))
      continue;
    for (Value operand : op->getOperands())
      if (found.size() < kMaxNeighbours && !operand.getType().isIndex() &&
          !matchUniformConstant(operand))
        found.insert(operand);
  }
  return llvm::to_vector(found);
}

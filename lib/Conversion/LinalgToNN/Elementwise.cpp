//===- Elementwise.cpp - Ops with only parallel loops ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Each input is laid out like the result, and each scalar op of the body then
// becomes an op on tensors. A transpose or a broadcast has an empty body.
//
//===----------------------------------------------------------------------===//

#include "Conversion/LinalgToNN/Conversions.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/ADT/TypeSwitch.h"

#include <cmath>

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::from_linalg;
using arith::CmpFPredicate;

namespace {
class BodyConverter {
public:
  BodyConverter(NNBuilder &b, const Structured &source)
      : b(b), source(source) {}

  Value convertBody();

private:
  Value getTensor(Value scalar);
  Value getInput(OpOperand &operand);
  Value convert(Operation *op);
  Value convertCast(Operation *op);
  Value convertLimit(arith::SelectOp op);
  Value compare(CmpFPredicate predicate, Value lhs, Value rhs);

  NNBuilder &b;
  const Structured &source;
  DenseMap<Value, Value> tensors;
};
} // namespace

/// Returns the nn op that means the same as `op`, if neither has attributes.
static StringRef getCounterpart(Operation *op) {
  StringRef name = op->getName().getStringRef();
  if (op->getResult(0).getType().isInteger(1))
    return llvm::StringSwitch<StringRef>(name)
        .Case("arith.andi", MinOp::getOperationName())
        .Case("arith.ori", MaxOp::getOperationName())
        .Default("");
  return llvm::StringSwitch<StringRef>(name)
      .Case("arith.addf", AddOp::getOperationName())
      .Case("arith.addi", AddOp::getOperationName())
      .Case("arith.maxsi", MaxOp::getOperationName())
      .Case("arith.minsi", MinOp::getOperationName())
      .Case("arith.muli", MulOp::getOperationName())
      .Case("arith.negf", NegOp::getOperationName())
      .Case("arith.remf", RemOp::getOperationName())
      .Case("arith.subf", SubOp::getOperationName())
      .Case("arith.subi", SubOp::getOperationName())
      .Case("math.absf", AbsOp::getOperationName())
      .Case("math.ceil", CeilOp::getOperationName())
      .Case("math.cos", CosOp::getOperationName())
      .Case("math.erf", ErfOp::getOperationName())
      .Case("math.exp", ExpOp::getOperationName())
      .Case("math.floor", FloorOp::getOperationName())
      .Case("math.log", LogOp::getOperationName())
      .Case("math.powf", PowOp::getOperationName())
      .Case("math.roundeven", RoundOp::getOperationName())
      .Case("math.rsqrt", RsqrtOp::getOperationName())
      .Case("math.sin", SinOp::getOperationName())
      .Case("math.sqrt", SqrtOp::getOperationName())
      .Case("math.tanh", TanhOp::getOperationName())
      .Default("");
}

Value BodyConverter::getInput(OpOperand &operand) {
  if (!isa<RankedTensorType>(operand.get().getType()))
    return getTensor(operand.get());
  std::optional<Loops> loops = getLoops(source.op, operand);
  if (!loops)
    return b.refuse("an input is not indexed by plain loops");
  Value value = skipBroadcast(b, operand.get());
  return loops->empty() ? value : arrange(b, value, *loops, source.loops);
}

Value BodyConverter::getTensor(Value scalar) {
  if (Value known = tensors.lookup(scalar))
    return known;
  linalg::LinalgOp op = source.op;
  auto argument = dyn_cast<BlockArgument>(scalar);
  TypedAttr constant;
  Value tensor;
  if (argument && argument.getOwner() == op.getBlock())
    tensor = getInput(*op.getMatchingOpOperand(argument));
  else if (matchPattern(scalar, m_Constant(&constant)))
    tensor = b.scalar(constant);
  else
    tensor = b.refuse("it reads a scalar that is not a constant");
  tensors[scalar] = tensor;
  return tensor;
}

Value BodyConverter::compare(CmpFPredicate predicate, Value lhs, Value rhs) {
  auto holds = [&](Predicate kind) {
    return b.make<CompareOp>(lhs, rhs, kind);
  };
  auto fails = [&](CmpFPredicate opposite) {
    Value result = compare(opposite, lhs, rhs);
    return b.make<CompareOp>(result, b.scalar(b.getBoolAttr(false)),
                             Predicate::Eq);
  };
  switch (predicate) {
  case CmpFPredicate::OEQ:
    return holds(Predicate::Eq);
  case CmpFPredicate::UNE:
    return holds(Predicate::Ne);
  case CmpFPredicate::OLT:
    return holds(Predicate::Lt);
  case CmpFPredicate::OLE:
    return holds(Predicate::Le);
  case CmpFPredicate::OGT:
    return holds(Predicate::Gt);
  case CmpFPredicate::OGE:
    return holds(Predicate::Ge);
  case CmpFPredicate::ONE:
  case CmpFPredicate::ORD: {
    Value isLess =
        holds(predicate == CmpFPredicate::ONE ? Predicate::Lt : Predicate::Le);
    return b.make<MaxOp>(isLess, holds(Predicate::Gt));
  }
  case CmpFPredicate::UEQ:
    return fails(CmpFPredicate::ONE);
  case CmpFPredicate::ULT:
    return fails(CmpFPredicate::OGE);
  case CmpFPredicate::ULE:
    return fails(CmpFPredicate::OGT);
  case CmpFPredicate::UGT:
    return fails(CmpFPredicate::OLE);
  case CmpFPredicate::UGE:
    return fails(CmpFPredicate::OLT);
  case CmpFPredicate::UNO:
    return fails(CmpFPredicate::ORD);
  default:
    return b.scalar(b.getBoolAttr(predicate == CmpFPredicate::AlwaysTrue));
  }
}

/// Converts a select between a tensor and a constant by which is larger.
/// Returns null for any other select.
Value BodyConverter::convertLimit(arith::SelectOp op) {
  auto test = op.getCondition().getDefiningOp<arith::CmpFOp>();
  if (!test || !std::is_permutation(test->operand_begin(), test->operand_end(),
                                    op->operand_begin() + 1))
    return {};
  auto isAny = [&](std::initializer_list<CmpFPredicate> predicates) {
    return llvm::is_contained(predicates, test.getPredicate());
  };
  using P = CmpFPredicate;
  bool isGreater = isAny({P::OGT, P::OGE, P::UGT, P::UGE});
  if (!isGreater && !isAny({P::OLT, P::OLE, P::ULT, P::ULE}))
    return {};
  bool isMax = isGreater == (op.getTrueValue() == test.getLhs());
  bool holdsForNaN = isAny({P::UGT, P::UGE, P::ULT, P::ULE});

  Value onNaN = getTensor(holdsForNaN ? op.getTrueValue() : op.getFalseValue());
  Value other = getTensor(holdsForNaN ? op.getFalseValue() : op.getTrueValue());
  auto isNumber = [](Value value) {
    return !std::isnan(matchUniform(value).value_or(NAN));
  };
  if (isNumber(other) ||
      arith::bitEnumContainsAll(test.getFastmath(), arith::FastMathFlags::nnan))
    return isMax ? createMax(b, onNaN, other) : createMin(b, onNaN, other);
  return isNumber(onNaN) ? createLimitOfNaN(b, other, onNaN, isMax) : Value();
}

Value BodyConverter::convertCast(Operation *op) {
  // nn reads i1 as unsigned and the other integers as signed, and makes a
  // boolean by comparing with 0.
  bool isUnsigned = isa<arith::ExtUIOp, arith::UIToFPOp>(op);
  Type to = op->getResult(0).getType();
  auto truncation = dyn_cast<arith::TruncFOp>(op);
  if (isUnsigned != op->getOperand(0).getType().isInteger(1) ||
      to.isInteger(1) || !to.isIntOrFloat() ||
      (truncation && truncation.getRoundingmode()))
    return b.refuse("nn has no cast like " + op->getName().getStringRef());
  return b.make<CastOp>(getTensor(op->getOperand(0)), to);
}

Value BodyConverter::convert(Operation *op) {
  auto operand = [&](unsigned index) {
    return getTensor(op->getOperand(index));
  };
  auto binary = [&](auto create) {
    Value lhs = operand(0);
    return create(b, lhs, operand(1));
  };
  return TypeSwitch<Operation *, Value>(op)
      .Case([&](arith::ConstantOp op) { return getTensor(op); })
      .Case([&](arith::MulFOp) { return binary(createMul); })
      .Case([&](arith::DivFOp) { return binary(createDiv); })
      .Case([&](arith::MaximumFOp) { return binary(createMax); })
      .Case([&](arith::MinimumFOp) { return binary(createMin); })
      .Case<arith::ExtFOp, arith::ExtSIOp, arith::ExtUIOp, arith::SIToFPOp,
            arith::TruncFOp, arith::TruncIOp, arith::UIToFPOp>(
          [&](Operation *op) { return convertCast(op); })
      .Case([&](arith::CmpFOp op) {
        Value lhs = operand(0);
        return compare(op.getPredicate(), lhs, operand(1));
      })
      .Case([&](arith::SelectOp op) {
        if (Value limit = convertLimit(op))
          return limit;
        return b.make(SelectOp::getOperationName(),
                      {operand(0), operand(1), operand(2)});
      })
      .Default([&](Operation *) {
        StringRef name = op->getNumResults() == 1 ? getCounterpart(op) : "";
        if (name.empty())
          return b.refuse("nn has no op for " + op->getName().getStringRef());
        return b.make(name, llvm::map_to_vector(llvm::seq(op->getNumOperands()),
                                                operand));
      });
}

/// Returns whether `condition` is a constant whose elements are all true.
static bool alwaysHolds(Value condition) {
  std::optional<ConstantData> data =
      condition ? ConstantData::match(condition) : std::nullopt;
  return data && !llvm::is_contained(data->getBytes(), 0);
}

Value BodyConverter::convertBody() {
  linalg::LinalgOp structured = source.op;
  for (Operation &op : structured.getBlock()->without_terminator()) {
    if (auto assertion = dyn_cast<cf::AssertOp>(op)) {
      if (!alwaysHolds(getTensor(assertion.getArg())))
        return b.refuse("it has an assertion that may fail");
      continue;
    }
    Value tensor = convert(&op);
    if (!tensor)
      return {};
    tensors[op.getResult(0)] = tensor;
  }
  return getTensor(source.yielded);
}

Value from_linalg::convertElementwise(NNBuilder &b, const Structured &source) {
  Value value = BodyConverter(b, source).convertBody();
  if (value && getTensorType(value).getRank() == 0)
    value = arrange(b, value, {}, source.loops);
  if (!value)
    return {};
  SmallVector<int64_t> shape;
  bool repeats = false;
  for (auto [size, wanted] :
       llvm::zip_equal(getTensorType(value).getShape(),
                       getTensorType(source.init.get()).getShape())) {
    if (size == 1 && ShapedType::isDynamic(wanted))
      return b.refuse("it broadcasts to a dynamic size");
    shape.push_back(size == 1 ? wanted : BroadcastOp::kUnchanged);
    repeats |= size == 1 && wanted != 1;
  }
  return repeats ? b.make<BroadcastOp>(value, ArrayRef(shape)) : value;
}

//===- UpstreamRules.cpp - The sizes of other dialects' ops ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Dialect/NN/Sizes/SizeRules.h"

#include "nnopt/Dialect/Kept/KeptOps.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::nn;

std::optional<Demand> nn::readCondition(Value condition, SizeAnalysis &sizes) {
  auto op = condition.getDefiningOp<arith::CmpIOp>();
  if (!op || !op.getLhs().getType().isIndex())
    return std::nullopt;
  Size lhs = sizes.get(op.getLhs()), rhs = sizes.get(op.getRhs());
  // The difference of the two must not wrap around.
  if (!llvm::isInt<62>(lhs.getConstantTerm()) ||
      !llvm::isInt<62>(rhs.getConstantTerm()))
    return std::nullopt;
  switch (op.getPredicate()) {
  case arith::CmpIPredicate::eq:
    return Demand::equal(lhs, rhs);
  case arith::CmpIPredicate::sle:
    return Demand::atMost(lhs, rhs);
  case arith::CmpIPredicate::slt:
    return Demand::atMost(lhs + 1, rhs);
  case arith::CmpIPredicate::sge:
    return Demand::atMost(rhs, lhs);
  case arith::CmpIPredicate::sgt:
    return Demand::atMost(rhs + 1, lhs);
  default:
    return std::nullopt;
  }
}

Size nn::readAffineExpr(AffineExpr expr, ArrayRef<Size> dims,
                        ArrayRef<Size> symbols) {
  if (auto constant = dyn_cast<AffineConstantExpr>(expr))
    return constant.getValue();
  if (auto dim = dyn_cast<AffineDimExpr>(expr))
    return dims[dim.getPosition()];
  if (auto symbol = dyn_cast<AffineSymbolExpr>(expr))
    return symbols[symbol.getPosition()];
  auto binary = cast<AffineBinaryOpExpr>(expr);
  Size lhs = readAffineExpr(binary.getLHS(), dims, symbols);
  Size rhs = readAffineExpr(binary.getRHS(), dims, symbols);
  switch (expr.getKind()) {
  case AffineExprKind::Add:
    return lhs + rhs;
  case AffineExprKind::Mul:
    return lhs * rhs;
  case AffineExprKind::FloorDiv:
    return lhs.floorDiv(rhs);
  case AffineExprKind::CeilDiv:
    return lhs.ceilDiv(rhs);
  default:
    return lhs - lhs.floorDiv(rhs) * rhs;
  }
}

static std::optional<Size> readNumber(Operation *op, SizeAnalysis &sizes) {
  using Result = std::optional<Size>;
  auto get = [&](unsigned number) { return sizes.get(op->getOperand(number)); };
  return TypeSwitch<Operation *, Result>(op)
      .Case([&](arith::AddIOp) { return get(0) + get(1); })
      .Case([&](arith::SubIOp) { return get(0) - get(1); })
      .Case([&](arith::MulIOp) { return get(0) * get(1); })
      .Case([&](arith::MaxSIOp) { return Size::max(get(0), get(1)); })
      .Case([&](arith::MinSIOp) { return Size::min(get(0), get(1)); })
      .Case([&](arith::FloorDivSIOp) { return get(0).floorDiv(get(1)); })
      .Case<arith::DivSIOp, arith::DivUIOp>([&](auto) -> Result {
        if (!Size(0).isAtMost(get(0)) || !Size(0).isAtMost(get(1)))
          return std::nullopt;
        return get(0).floorDiv(get(1));
      })
      .Case([&](arith::SelectOp select) -> Result {
        std::optional<Demand> test =
            readCondition(select.getCondition(), sizes);
        if (!test)
          return std::nullopt;
        if (test->kind == Demand::Kind::Equal)
          return Size::ifZero(test->lhs - test->rhs, get(1), get(2));
        return Size::ifNegative(test->lhs - test->rhs - 1, get(1), get(2));
      })
      .Case<affine::AffineApplyOp, affine::AffineMinOp>([&](auto affineOp) {
        SizeVector operands = sizes.get(getAsOpFoldResult(op->getOperands()));
        AffineMap map = affineOp.getAffineMap();
        Result least;
        for (AffineExpr expr : map.getResults()) {
          Size size = readAffineExpr(
              expr, operands, ArrayRef(operands).drop_front(map.getNumDims()));
          least = least ? Size::min(*least, size) : size;
        }
        return least;
      })
      .Case<memref::DimOp, tensor::DimOp>([&](auto dimOp) -> Result {
        std::optional<int64_t> dim = dimOp.getConstantIndex();
        auto type = cast<ShapedType>(dimOp.getSource().getType());
        if (!dim || !type.hasRank() || *dim < 0 || *dim >= type.getRank())
          return std::nullopt;
        return sizes.getSize(dimOp.getSource(), *dim);
      })
      .Default([](Operation *) { return std::nullopt; });
}

/// Returns the shape of `result`, whose dynamic sizes are `values` in order.
static SizeVector fillIn(Value result, ValueRange values, SizeAnalysis &sizes) {
  Builder builder(result.getContext());
  return sizes.get(getMixedValues(cast<ShapedType>(result.getType()).getShape(),
                                  values, builder));
}

/// A branch's result has the sizes on which its two sides agree.
static SizeVector joinBranches(scf::IfOp op, unsigned number,
                               SizeAnalysis &sizes) {
  auto getSizes = [&](scf::YieldOp yield) {
    Value value = yield.getOperand(number);
    return value.getType().isIndex() ? SizeVector{sizes.get(value)}
                                     : sizes.getShape(value);
  };
  SizeVector shape = getSizes(op.thenYield());
  for (auto [size, other] : llvm::zip(shape, getSizes(op.elseYield())))
    if (size != other || !sizes.adopt(size, op))
      size = ShapedType::kDynamic;
  return shape;
}

std::optional<SizeVector> nn::applyUpstreamRule(OpResult result,
                                                SizeAnalysis &sizes) {
  using Result = std::optional<SizeVector>;
  Operation *op = result.getOwner();
  if (auto branch = dyn_cast<scf::IfOp>(op))
    return joinBranches(branch, result.getResultNumber(), sizes);
  if (result.getType().isIndex()) {
    std::optional<Size> number = readNumber(op, sizes);
    return number ? Result({*number}) : std::nullopt;
  }
  auto getSource = [&] { return sizes.getShape(op->getOperand(0)); };
  return TypeSwitch<Operation *, Result>(op)
      .Case<memref::AllocOp, tensor::EmptyOp, tensor::SplatOp>(
          [&](auto source) {
            return fillIn(result, source.getDynamicSizes(), sizes);
          })
      .Case([&](kept::NodeOp node) {
        return sizes.get(node.getMixedShape(result.getResultNumber()));
      })
      .Case([&](bufferization::AllocTensorOp alloc) {
        return alloc.getCopy() ? sizes.getShape(alloc.getCopy())
                               : fillIn(result, alloc.getDynamicSizes(), sizes);
      })
      .Case<memref::CastOp, tensor::BitcastOp, tensor::CastOp,
            bufferization::ToBufferOp, bufferization::ToTensorOp>(
          [&](auto) -> Result {
            if (!cast<ShapedType>(op->getOperand(0).getType()).hasRank())
              return std::nullopt;
            return getSource();
          })
      .Case<memref::ExpandShapeOp, tensor::ExpandShapeOp>([&](auto expand) {
        Builder builder(op);
        return sizes.get(getMixedValues(expand.getStaticOutputShape(),
                                        expand.getOutputShape(), builder));
      })
      .Case<memref::CollapseShapeOp, tensor::CollapseShapeOp>([&](auto merge) {
        SizeVector source = getSource(), shape;
        for (const ReassociationIndices &group :
             merge.getReassociationIndices())
          shape.push_back(Size::product(
              ArrayRef(source).slice(group.front(), group.size())));
        return shape;
      })
      .Case<memref::SubViewOp, tensor::ExtractSliceOp>([&](auto slice) {
        llvm::SmallBitVector dropped = slice.getDroppedDims();
        SizeVector shape;
        for (auto [dim, size] : llvm::enumerate(slice.getMixedSizes()))
          if (!dropped.test(dim))
            shape.push_back(sizes.get(size));
        return shape;
      })
      .Case([&](memref::ReinterpretCastOp view) {
        return sizes.get(view.getMixedSizes());
      })
      .Case([&](memref::ViewOp view) {
        return fillIn(result, view.getSizes(), sizes);
      })
      .Case([&](tensor::PadOp pad) {
        SizeVector shape = getSource();
        for (auto [size, low, high] :
             llvm::zip(shape, pad.getMixedLowPad(), pad.getMixedHighPad()))
          size += sizes.get(low) + sizes.get(high);
        return shape;
      })
      .Case([&](tensor::ConcatOp concat) {
        SizeVector shape = getSource();
        auto axis = static_cast<int64_t>(concat.getDim());
        for (Value input : concat.getInputs().drop_front())
          shape[axis] += sizes.getSize(input, axis);
        return shape;
      })
      .Case([&](tensor::ReshapeOp reshape) -> Result {
        auto list = reshape.getShape().getDefiningOp<tensor::FromElementsOp>();
        if (!list || !list.getType().getElementType().isIndex())
          return std::nullopt;
        return sizes.get(getAsOpFoldResult(list.getElements()));
      })
      .Case([&](DestinationStyleOpInterface filled) {
        return sizes.getShape(filled.getTiedOpOperand(result)->get());
      })
      .Default([](Operation *) { return std::nullopt; });
}

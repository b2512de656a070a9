//===- CheckOperands.cpp - Guards on upstream ops' operands ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "CodeGen/Prepare/UpstreamDemands.h"
#include "Dialect/NN/Sizes/FunctionSizes.h"
#include "nnopt/CodeGen/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/CheckedArithmetic.h"

namespace mlir::nn {
#define GEN_PASS_DEF_CHECKOPERANDSPASS
#include "nnopt/CodeGen/Passes.h.inc"
} // namespace mlir::nn

using namespace mlir;

namespace {
/// An assertion that fails within a loop does not end the run, so each operand
/// is also replaced by one that is safe.
class OperandChecker {
public:
  explicit OperandChecker(MLIRContext *context) : builder(context) {}

  LogicalResult check(Operation *op);
  LogicalResult checkSizes(Operation *op);

private:
  LogicalResult checkElement(MutableOperandRange indices, ShapedType type);
  /// The interface would miscount the operands of a parallel insertion.
  LogicalResult checkSlice(OffsetSizeAndStrideOpInterface op,
                           MutableOperandRange offsets, ShapedType whole);
  LogicalResult checkIndex(OpOperand &index, ShapedType type, int64_t axis,
                           int64_t count, int64_t stride);
  LogicalResult checkDivisor(Operation *op, bool isSigned);

  OpBuilder builder;
  nn::FunctionSizes functions;
  /// Caches the clamped indices by index, block and bounds. A slice is updated
  /// in place only if it is read and written through the same SSA offsets.
  DenseMap<std::tuple<Value, Block *, int64_t, int64_t>, Value> safeIndices;
};
} // namespace

/// Returns `tensor`'s type, looking through a cast that hides static sizes.
/// Such a cast survives folding if its user is invalid for those sizes.
static ShapedType getActualType(Value tensor) {
  auto hiding = tensor.getDefiningOp<tensor::CastOp>();
  if (tensor::canFoldIntoConsumerOp(hiding))
    tensor = hiding.getSource();
  return cast<ShapedType>(tensor.getType());
}

/// Returns whether a failed assertion before `op` would keep it from running.
static bool endsRunOnFailure(Operation *op) {
  return isa_and_present<FunctionOpInterface>(op->getParentOp()) ||
         nn::isScope(op->getBlock());
}

static bool isKnownWithin(Value index, int64_t first, int64_t last) {
  if (std::optional<int64_t> constant = getConstantIntValue(index))
    return first <= *constant && *constant <= last;
  auto loop = index.getDefiningOp<linalg::IndexOp>();
  if (!loop)
    return false;
  int64_t size = loop->getParentOfType<linalg::LinalgOp>()
                     .getStaticLoopRanges()[loop.getDim()];
  return ShapedType::isStatic(size) && first == 0 && size - 1 <= last;
}

/// The op takes `count` elements along `axis`, from `index` on.
LogicalResult OperandChecker::checkIndex(OpOperand &index, ShapedType type,
                                         int64_t axis, int64_t count,
                                         int64_t stride) {
  int64_t size = type.getDimSize(axis);
  if (count == 0 || ShapedType::isDynamicShape({size, count, stride}))
    return success();
  int64_t span =
      llvm::checkedMul(count - 1, std::abs(stride)).value_or(INT64_MAX);
  int64_t first = stride < 0 ? span : 0;
  int64_t last = size - 1 - (stride < 0 ? 0 : span);
  Value given = index.get();
  if (isKnownWithin(given, first, last))
    return success();
  Location loc = index.getOwner()->getLoc();
  std::string message = ("an index is out of range for axis " + Twine(axis) +
                         " of size " + Twine(size))
                            .str();
  if (first > last)
    return emitError(loc, message);

  Value &safe = safeIndices[{given, builder.getBlock(), first, last}];
  if (!safe) {
    // The clamp goes as early as possible, so that bufferization can still
    // compute a slice directly in its destination.
    if (given.getParentBlock() == builder.getBlock())
      builder.setInsertionPointAfterValue(given);
    else
      builder.setInsertionPointToStart(builder.getBlock());
    Value low =
        arith::ConstantOp::create(builder, loc, builder.getIndexAttr(first));
    Value width = arith::ConstantOp::create(builder, loc,
                                            builder.getIndexAttr(last - first));
    // As an unsigned number, a negative distance is too large.
    Value isInside = arith::CmpIOp::create(
        builder, loc, arith::CmpIPredicate::ule,
        builder.createOrFold<arith::SubIOp>(loc, given, low), width);
    cf::AssertOp::create(builder, loc, isInside, message);
    safe = arith::SelectOp::create(builder, loc, isInside, given, low);
  }
  index.set(safe);
  return success();
}

LogicalResult OperandChecker::checkElement(MutableOperandRange indices,
                                           ShapedType type) {
  for (unsigned axis = 0; axis < indices.size(); ++axis)
    if (failed(checkIndex(indices[axis], type, axis, /*count=*/1,
                          /*stride=*/1)))
      return failure();
  return success();
}

LogicalResult OperandChecker::checkSlice(OffsetSizeAndStrideOpInterface op,
                                         MutableOperandRange offsets,
                                         ShapedType whole) {
  SliceBoundsVerificationResult bounds = verifyInBoundsSlice(
      whole.getShape(), op.getStaticOffsets(), op.getStaticSizes(),
      op.getStaticStrides(), /*generateErrorMessage=*/true);
  if (!bounds.isValid)
    return emitError(op.getLoc(), bounds.errorMessage);
  for (unsigned axis = 0, next = 0; axis < whole.getRank(); ++axis)
    if (op.isDynamicOffset(axis) &&
        failed(checkIndex(offsets[next++], whole, axis,
                          op.getStaticSizes()[axis],
                          op.getStaticStrides()[axis])))
      return failure();
  return success();
}

LogicalResult OperandChecker::checkDivisor(Operation *op, bool isSigned) {
  Value dividend = op->getOperand(0), divisor = op->getOperand(1);
  Type type = divisor.getType();
  APInt known;
  if (!type.isIntOrIndex() || (matchPattern(divisor, m_ConstantInt(&known)) &&
                               !known.isZero() && !known.isAllOnes()))
    return success();
  // A guard would hide from the analysis what the quotient of two sizes is.
  if (type.isIndex() && endsRunOnFailure(op) &&
      nn::Size(1).isAtMost(functions.get(op).get(divisor)))
    return success();
  Location loc = op->getLoc();
  unsigned bits = type.isIndex() ? IndexType::kInternalStorageBitWidth
                                 : type.getIntOrFloatBitWidth();
  auto constant = [&](const APInt &number) -> Value {
    return arith::ConstantOp::create(builder, loc,
                                     builder.getIntegerAttr(type, number));
  };
  auto differs = [&](Value value, const APInt &number) -> Value {
    return arith::CmpIOp::create(builder, loc, arith::CmpIPredicate::ne, value,
                                 constant(number));
  };
  Value isSafe = differs(divisor, APInt::getZero(bits));
  cf::AssertOp::create(builder, loc, isSafe, "an integer is divided by zero");
  if (isSigned) {
    // Dividing the lowest integer by -1 traps too. Dividing it by 1 instead
    // gives the result that wrapping around would.
    Value isNotLowest = differs(dividend, APInt::getSignedMinValue(bits));
    Value fits = arith::OrIOp::create(
        builder, loc, isNotLowest, differs(divisor, APInt::getAllOnes(bits)));
    isSafe = arith::AndIOp::create(builder, loc, isSafe, fits);
  }
  op->setOperand(1, arith::SelectOp::create(builder, loc, isSafe, divisor,
                                            constant(APInt(bits, 1))));
  return success();
}

static LogicalResult verifyCast(tensor::CastOp op) {
  ShapedType given = getActualType(op.getSource());
  if (tensor::CastOp::areCastCompatible(Type(given), op.getType()))
    return success();
  return op.emitOpError("expects ")
         << op.getType() << ", but is given " << given;
}

static LogicalResult verifyPad(tensor::PadOp op) {
  auto isNegative = [](OpFoldResult amount) {
    return getConstantIntValue(amount).value_or(0) < 0;
  };
  if (llvm::any_of(op.getMixedLowPad(), isNegative) ||
      llvm::any_of(op.getMixedHighPad(), isNegative))
    return op.emitOpError("cannot pad by a negative amount");
  return success();
}

/// No safe operand could make up for a wrong size, so this checks only where an
/// assertion ends the run.
LogicalResult OperandChecker::checkSizes(Operation *op) {
  if (!endsRunOnFailure(op))
    return success();
  nn::SizeAnalysis &sizes = functions.get(op);
  if (op->getBlock()->isEntryBlock())
    sizes.learnFrom(op);
  builder.setInsertionPoint(op);
  return success(llvm::all_of(
      nn::getUpstreamDemands(op, sizes), [&](const nn::Demand &demand) {
        return succeeded(sizes.require(builder, op->getLoc(), demand));
      }));
}

LogicalResult OperandChecker::check(Operation *op) {

  // Nothing else may be in the region that holds parallel insertions.
  builder.setInsertionPoint(
      isa<tensor::ParallelInsertSliceOp>(op) ? op->getParentOp() : op);
  return TypeSwitch<Operation *, LogicalResult>(op)
      .Case([&](tensor::ExtractOp op) {
        return checkElement(op.getIndicesMutable(),
                            getActualType(op.getTensor()));
      })
      .Case([&](tensor::InsertOp op) {
        return checkElement(op.getIndicesMutable(),
                            getActualType(op.getDest()));
      })
      .Case([&](tensor::ExtractSliceOp op) {
        return checkSlice(op, op.getOffsetsMutable(),
                          getActualType(op.getSource()));
      })
      .Case<tensor::InsertSliceOp, tensor::ParallelInsertSliceOp>([&](auto op) {
        return checkSlice(op, op.getOffsetsMutable(),
                          getActualType(op.getDest()));
      })
      .Case<arith::CeilDivSIOp, arith::DivSIOp, arith::FloorDivSIOp,
            arith::RemSIOp>(
          [&](Operation *op) { return checkDivisor(op, /*isSigned=*/true); })
      .Case<arith::CeilDivUIOp, arith::DivUIOp, arith::RemUIOp>(
          [&](Operation *op) { return checkDivisor(op, /*isSigned=*/false); })
      .Case<tensor::CastOp>(verifyCast)
      .Case<tensor::PadOp>(verifyPad)
      .Default([](Operation *) { return success(); });
}

/// No index into an empty tensor is safe, yet the branch that reads one need
/// not be taken. StableHLO spells a concatenation with an empty part so.
static bool replaceEmptyRead(Operation *op) {
  auto read = dyn_cast<tensor::ExtractOp>(op);
  if (!read || !isa<scf::IfOp>(op->getParentOp()) ||
      !read.getType().isSignlessIntOrIndexOrFloat() ||
      !llvm::is_contained(getActualType(read.getTensor()).getShape(), 0))
    return false;
  IRRewriter rewriter(op);
  Location loc = op->getLoc();
  Value never =
      arith::ConstantOp::create(rewriter, loc, rewriter.getBoolAttr(false));
  cf::AssertOp::create(rewriter, loc, never,
                       "an index is out of range for an empty tensor");
  rewriter.replaceOpWithNewOp<arith::ConstantOp>(
      op, rewriter.getZeroAttr(read.getType()));
  return true;
}

namespace {
struct CheckOperands : nn::impl::CheckOperandsPassBase<CheckOperands> {
  void runOnOperation() override {
    OperandChecker checker(&getContext());
    WalkResult result = getOperation()->walk([&](Operation *op) {
      if (replaceEmptyRead(op))
        return WalkResult::advance();
      return WalkResult(
          failure(failed(checker.check(op)) || failed(checker.checkSizes(op))));
    });
    if (result.wasInterrupted())
      signalPassFailure();
  }
};
} // namespace

//===- ForeignOps.cpp - Prepares TOSA and linalg for running --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Compiler/ForeignOps.h"

#include "nnopt/Conversion/Passes.h"
#include "nnopt/Dialect/NN/NNDialect.h"
#include "nnopt/Transforms/Passes.h"

#include "mlir/Conversion/TosaToArith/TosaToArith.h"
#include "mlir/Conversion/TosaToLinalg/TosaToLinalg.h"
#include "mlir/Conversion/TosaToSCF/TosaToSCF.h"
#include "mlir/Conversion/TosaToTensor/TosaToTensor.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Linalg/Passes.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Tosa/Transforms/Passes.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/Passes.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/CheckedArithmetic.h"

using namespace mlir;
using namespace mlir::nnopt;

static Operation *findOp(ModuleOp module,
                         function_ref<bool(Operation *)> matches) {
  Operation *found = nullptr;
  module.walk([&](Operation *op) {
    found = matches(op) ? op : nullptr;
    return found ? WalkResult::interrupt() : WalkResult::advance();
  });
  return found;
}

static bool isTosa(Operation *op) {
  return isa_and_present<tosa::TosaDialect>(op->getDialect());
}

bool nnopt::hasForeignOps(ModuleOp module) {
  return findOp(module, [](Operation *op) {
    return !isa_and_present<nn::NNDialect>(op->getDialect()) &&
           !isa<ModuleOp, func::FuncOp, func::ReturnOp>(op);
  });
}

/// Runs the passes that `add` gives on each function.
static LogicalResult run(ModuleOp module,
                         function_ref<void(OpPassManager &)> add) {
  PassManager pm(module.getContext());
  add(pm.nest<func::FuncOp>());
  return pm.run(module);
}

static LogicalResult run(ModuleOp module, std::unique_ptr<Pass> pass) {
  PassManager pm(module.getContext());
  pm.addPass(std::move(pass));
  return pm.run(module);
}

/// MLIR's lowering of TOSA assumes ranks, and plain numbers as elements.
static LogicalResult verifyTosaTypes(Operation *op) {
  for (TypeRange types :
       {TypeRange(op->getOperandTypes()), TypeRange(op->getResultTypes())})
    for (Type type : types)
      if (auto tensor = dyn_cast<TensorType>(type);
          tensor &&
          (!tensor.hasStaticShape() || !tensor.getElementType().isIntOrFloat()))
        return op->emitOpError("cannot run on ")
               << type << "; expected a static shape, and integers or floats";
  return success();
}

static LogicalResult lowerTosa(ModuleOp module, const LoadOptions &options) {
  auto inferShapes = [](OpPassManager &pm) {
    pm.addPass(tosa::createTosaInferShapesPass());
  };
  if (failed(run(module, inferShapes)) ||
      (options.convertToNN &&
       failed(run(module, nn::createConvertTosaToNNPass({options.explain})))))
    return failure();
  if (!findOp(module, isTosa))
    return success();
  if (findOp(module, [](Operation *op) {
        return isTosa(op) && failed(verifyTosaTypes(op));
      }))
    return failure();
  // MLIR's own pipeline would canonicalise TOSA first, which is a rewrite.
  if (failed(run(module, [](OpPassManager &pm) {
        pm.addPass(createTosaToSCFPass());
        pm.addPass(tosa::createTosaOptionalDecompositionsPass());
        pm.addPass(tosa::createTosaToLinalgNamed());
        pm.addPass(tosa::createTosaToLinalg());
        pm.addPass(createTosaToTensorPass());
        pm.addPass(createTosaToArithPass({/*includeApplyRescale=*/true}));
        pm.addPass(createCanonicalizerPass());
      })))
    return failure();
  if (Operation *op = findOp(module, isTosa))
    return op->emitOpError("has no lowering");
  return success();
}

static int64_t countDynamicResults(ModuleOp module) {
  int64_t count = 0;
  module.walk([&](Operation *op) {
    count += llvm::count_if(op->getResultTypes(), [](Type type) {
      return isa<TensorType>(type) && !cast<TensorType>(type).hasStaticShape();
    });
  });
  return count;
}

/// Sizes pass through upstream ops by canonicalisation, and through nn's by
/// inference, so the two take turns.
static LogicalResult propagateShapes(ModuleOp module) {
  int64_t before = INT64_MAX, left = countDynamicResults(module);
  while (left > 0 && left < before) {
    if (failed(run(module, createCanonicalizerPass())) ||
        failed(run(module, nn::createInferShapesPass())))
      return failure();
    before = std::exchange(left, countDynamicResults(module));
  }
  return success();
}

/// Rewrites the linalg ops that cannot be bufferized as they are.
static LogicalResult decomposeLinalg(ModuleOp module) {
  IRRewriter rewriter(module.getContext());
  auto decompose = [&](Operation *op) -> LogicalResult {
    rewriter.setInsertionPoint(op);
    if (auto pack = dyn_cast<linalg::PackOp>(op))
      return linalg::lowerPack(rewriter, pack);
    if (auto unpack = dyn_cast<linalg::UnPackOp>(op))
      return linalg::lowerUnPack(rewriter, unpack);
    auto softmax = dyn_cast<linalg::SoftmaxOp>(op);
    if (!softmax || !softmax.hasPureTensorSemantics())
      return success();
    FailureOr<SmallVector<Value>> values = softmax.decomposeOperation(rewriter);
    if (succeeded(values))
      rewriter.replaceOp(op, *values);
    return values;
  };
  Operation *op =
      findOp(module, [&](Operation *op) { return failed(decompose(op)); });
  return op ? op->emitOpError("has no lowering") : success();
}

/// Returns whether `value` is `carried` with some elements written.
static bool updatesInPlace(Value value, Value carried) {
  while (auto result = dyn_cast<OpResult>(value)) {
    Operation *op = result.getOwner();
    if (auto writer = dyn_cast<DestinationStyleOpInterface>(op))
      value = writer.getTiedOpOperand(result)->get();
    else if (auto loop = dyn_cast<scf::ForOp>(op))
      value = loop.getTiedLoopInit(result)->get();
    else
      return false;
  }
  return value == carried;
}

/// A run allocates nothing, so a loop must keep each tensor that it carries in
/// one buffer. Has `yielded` copied to those of the block's `carried` values.
static void yieldInPlace(MutableOperandRange yielded, ValueRange carried) {
  OpBuilder builder(yielded.getOwner());
  Location loc = yielded.getOwner()->getLoc();
  SmallVector<std::pair<OpOperand *, Value>> moves;
  for (auto [operand, target] : llvm::zip(yielded, carried)) {
    auto type = dyn_cast<RankedTensorType>(target.getType());
    if (!type || type != operand.get().getType() ||
        updatesInPlace(operand.get(), target))
      continue;
    // All are read before any is written, since the loop may swap them.
    operand.set(bufferization::AllocTensorOp::create(
        builder, loc, type, ValueRange(), operand.get()));
    moves.emplace_back(&operand, target);
  }
  for (auto [operand, target] : moves)
    operand->set(bufferization::MaterializeInDestinationOp::create(
                     builder, loc, operand->get(), target)
                     .getResult());
}

static void carryInPlace(ModuleOp module) {
  module.getContext()->loadDialect<bufferization::BufferizationDialect>();
  module.walk([](Operation *op) {
    if (auto loop = dyn_cast<scf::ForOp>(op)) {
      yieldInPlace(
          cast<scf::YieldOp>(loop.getBody()->back()).getResultsMutable(),
          loop.getRegionIterArgs());
    } else if (auto loop = dyn_cast<scf::WhileOp>(op)) {
      yieldInPlace(loop.getConditionOp().getArgsMutable(),
                   loop.getBeforeArguments());
      yieldInPlace(loop.getYieldOp().getResultsMutable(),
                   loop.getAfterArguments());
    }
  });
}

namespace {
/// Upstream ops leave bad operands undefined, which would be a stray access or
/// a trap. This makes them errors. A failed assertion does not end the run, so
/// each operand is also replaced by one that is safe.
class OperandChecker {
public:
  explicit OperandChecker(MLIRContext *context) : builder(context) {}

  LogicalResult check(Operation *op);

private:
  LogicalResult checkElement(MutableOperandRange indices, ShapedType type);
  LogicalResult checkSlice(OffsetSizeAndStrideOpInterface op, ShapedType whole);
  LogicalResult checkIndex(OpOperand &index, ShapedType type, int64_t axis,
                           int64_t count, int64_t stride);
  LogicalResult checkDivisor(Operation *op, bool isSigned);

  OpBuilder builder;
  /// By index, block and bounds. A slice is updated in place only if it is read
  /// and written at the very same offsets.
  DenseMap<std::tuple<Value, Block *, int64_t, int64_t>, Value> safeIndices;
};
} // namespace

/// A cast that hides sizes stays if its user does not fit them.
static ShapedType getActualType(Value tensor) {
  auto hiding = tensor.getDefiningOp<tensor::CastOp>();
  if (tensor::canFoldIntoConsumerOp(hiding))
    tensor = hiding.getSource();
  return cast<ShapedType>(tensor.getType());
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
    // Early, so that a slice can still be computed straight into its place.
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
                                         ShapedType whole) {
  SliceBoundsVerificationResult bounds = verifyInBoundsSlice(
      whole.getShape(), op.getStaticOffsets(), op.getStaticSizes(),
      op.getStaticStrides(), /*generateErrorMessage=*/true);
  if (!bounds.isValid)
    return emitError(op.getLoc(), bounds.errorMessage);
  for (unsigned axis = 0; axis < whole.getRank(); ++axis)
    if (op.isDynamicOffset(axis) &&
        failed(checkIndex(op->getOpOperand(op.getIndexOfDynamicOffset(axis)),
                          whole, axis, op.getStaticSizes()[axis],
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
    // The lowest integer over -1 traps too. Over 1, it gives the wrapped
    // result.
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
        return checkSlice(op, getActualType(op.getSource()));
      })
      .Case<tensor::InsertSliceOp, tensor::ParallelInsertSliceOp>(
          [&](auto op) { return checkSlice(op, getActualType(op.getDest())); })
      .Case<arith::CeilDivSIOp, arith::DivSIOp, arith::FloorDivSIOp,
            arith::RemSIOp>(
          [&](Operation *op) { return checkDivisor(op, /*isSigned=*/true); })
      .Case<arith::CeilDivUIOp, arith::DivUIOp, arith::RemUIOp>(
          [&](Operation *op) { return checkDivisor(op, /*isSigned=*/false); })
      .Case<tensor::CastOp>(verifyCast)
      .Case<tensor::PadOp>(verifyPad)
      .Default([](Operation *) { return success(); });
}

static LogicalResult checkOperands(ModuleOp module) {
  module.getContext()
      ->loadDialect<arith::ArithDialect, cf::ControlFlowDialect>();
  OperandChecker checker(module.getContext());
  return success(!findOp(
      module, [&](Operation *op) { return failed(checker.check(op)); }));
}

LogicalResult nnopt::lowerForeignOps(ModuleOp module,
                                     const LoadOptions &options) {
  if ((findOp(module, isTosa) && failed(lowerTosa(module, options))) ||
      failed(propagateShapes(module)) ||
      failed(run(module, createConvertElementwiseToLinalgPass())) ||
      (options.convertToNN &&
       failed(
           run(module, nn::createConvertLinalgToNNPass({options.explain})))) ||
      failed(decomposeLinalg(module)))
    return failure();
  carryInPlace(module);
  if (failed(run(module, nn::createInferShapesPass())))
    return failure();
  return checkOperands(module);
}

//===- WidenFloats.cpp - Computes f16 and bf16 in f32 ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// CPUs have little or no arithmetic on f16 and bf16, and models that were
// converted to them rely on wider intermediates: a sum of squares soon passes
// 65504. So the narrow types only store data.
//
// The pass visits the ops in order, and gives each narrow value that it can an
// f32 twin. An op that computes is replaced by one on the twins, followed by a
// cast for whatever still needs the narrow value. Casts and narrow ops that
// nothing needs in the end are erased.
//
//===----------------------------------------------------------------------===//

#include "Dialect/NN/Builders.h"
#include "Dialect/NN/Inference.h"
#include "Dialect/NN/Sizes/FunctionSizes.h"
#include "Target/Explainer.h"
#include "nnopt/Transforms/Passes.h"

#include "mlir/IR/Iterators.h"
#include "mlir/IR/TypeUtilities.h"

namespace mlir::nn {
#define GEN_PASS_DEF_WIDENFLOATSPASS
#include "nnopt/Transforms/Passes.h.inc"
} // namespace mlir::nn

using namespace mlir;
using namespace mlir::nn;

static bool isNarrow(Value value) {
  return isNarrowFloat(getElementTypeOrSelf(value));
}

static bool isGather(Operation *op) {
  return isa<GatherOp, GatherElementsOp, GatherNDOp>(op);
}

/// Returns whether `op` only moves elements, or changes their signs.
static bool isExact(Operation *op) {
  if (auto cast = dyn_cast<CastOp>(op))
    return getElementTypeOrSelf(cast.getInput()) == cast.getTo();
  if (auto scatter = dyn_cast<ScatterNDOp>(op))
    return !scatter.getReduction();
  return isGather(op) ||
         isa<AbsOp, BroadcastOp, ConcatOp, IdentityOp, NegOp, PadOp, ReshapeOp,
             SelectOp, SliceOp, SplitOp, TransposeOp>(op);
}

/// Returns whether `op` extends an argument of an open length into a result.
static bool extendsCache(Operation *op) {
  auto concat = dyn_cast<ConcatOp>(op);
  return concat && isa<BlockArgument>(op->getOperand(0)) &&
         getTensorType(op->getOperand(0)).isDynamicDim(concat.getAxis()) &&
         llvm::any_of(op->getUsers(), [](Operation *user) {
           return user->hasTrait<OpTrait::ReturnLike>();
         });
}

namespace {
class Widener {
public:
  explicit Widener(MLIRContext *context) : rewriter(context) {}

  /// Returns whether the op now computes in f32.
  bool visit(Operation *op);
  void eraseUnneeded(Operation *root);

private:
  Value createCast(Location loc, Value value, Type element);
  Value getStored(Value narrow);
  Value getTwin(Value narrow);
  ValueRange createTwin(Operation *op);
  void replace(Operation *op);
  void visitCast(CastOp op);

  IRRewriter rewriter;
  /// It is asked only where the prologues end, which widening does not change.
  FunctionSizes prologues;
  /// The f32 form of a narrow value, before it was rounded.
  DenseMap<Value, Value> twins;
  /// The f32 form of a narrow value as it is stored.
  DenseMap<Value, Value> stored;
  /// The narrow values that the model never asked to have rounded.
  DenseSet<Value> computed;
  DenseSet<Operation *> mayBeUnneeded;
};
} // namespace

Value Widener::createCast(Location loc, Value value, Type element) {
  if (getElementTypeOrSelf(value) == element)
    return value;
  auto cast = CastOp::create(rewriter, loc, value, element);
  mayBeUnneeded.insert(cast);
  return cast;
}

Value Widener::getStored(Value narrow) {
  Value &wide = stored[narrow];
  if (wide)
    return wide;
  OpBuilder::InsertionGuard guard(rewriter);
  prologues.get(narrow).setInsertionPointAfter(rewriter, narrow);
  auto cast =
      CastOp::create(rewriter, narrow.getLoc(), narrow, rewriter.getF32Type());
  // A lone number keeps its cast, which tells nn-raise how coarse it is.
  std::optional<ConstantData> data = ConstantData::match(narrow);
  wide = data && data->size() > 1 ? foldNewOp(rewriter, cast) : cast;
  mayBeUnneeded.insert(wide.getDefiningOp());
  if (data)
    mayBeUnneeded.insert(narrow.getDefiningOp());
  return wide;
}

Value Widener::getTwin(Value narrow) {
  Value twin = twins.lookup(narrow);
  return twin ? twin : getStored(narrow);
}

/// Copies `op` with f32 for its narrow types, and returns the results.
ValueRange Widener::createTwin(Operation *op) {
  rewriter.setInsertionPoint(op);
  Operation *twin = rewriter.clone(*op);
  // Rounding decides whether two numbers are equal, so a comparison sees it.
  // But beside a value that was computed unrounded, as in `relu(x) == x`, the
  // other must be unrounded too.
  bool seesRounding =
      isa<CompareOp>(op) && llvm::none_of(op->getOperands(), [&](Value value) {
        return computed.contains(value);
      });
  for (OpOperand &operand : twin->getOpOperands())
    if (Value value = operand.get(); isNarrow(value))
      operand.set(seesRounding ? getStored(value) : getTwin(value));
  for (Value result : twin->getResults())
    if (isNarrow(result))
      result.setType(getTensorType(result).clone(rewriter.getF32Type()));
  if (auto cast = dyn_cast<CastOp>(twin); cast && isNarrowFloat(cast.getTo()))
    cast.setTo(rewriter.getF32Type());
  if (auto pad = dyn_cast<PadOp>(twin); pad && pad.getValueAttr())
    pad.setValueAttr(rewriter.getFloatAttr(
        rewriter.getF32Type(),
        cast<FloatAttr>(pad.getValueAttr()).getValueAsDouble()));
  mayBeUnneeded.insert(twin);
  return twin->getResults();
}

void Widener::replace(Operation *op) {
  for (auto [result, twin] : llvm::zip(op->getResults(), createTwin(op))) {
    Value narrow = createCast(op->getLoc(), twin, getElementTypeOrSelf(result));
    if (narrow != twin) {
      twins[narrow] = twin;
      computed.insert(narrow);
    }
    result.replaceAllUsesWith(narrow);
  }
  op->erase();
}

void Widener::visitCast(CastOp op) {
  Value input = op.getInput();
  bool isImplicit = op->hasAttr(kImplicitAttrName);
  Value source = isNarrow(input) && (isImplicit || computed.contains(input))
                     ? getTwin(input)
                     : input;
  if (source.getType() == op.getType()) {
    op.replaceAllUsesWith(source);
    return op.erase();
  }
  op.getInputMutable().set(source);
  if (!isNarrow(op))
    return;
  rewriter.setInsertionPoint(op);
  twins[op] = createCast(op.getLoc(), source, rewriter.getF32Type());
  mayBeUnneeded.insert(op);
  if (isImplicit)
    computed.insert(op);
}

bool Widener::visit(Operation *op) {
  if (auto cast = dyn_cast<CastOp>(op); cast && !isExact(op)) {
    visitCast(cast);
    return false;
  }
  // A cache stays as it is stored, so that it can grow in place.
  if (extendsCache(op)) {
    Value wide = getStored(op->getResult(0));
    twins[op->getResult(0)] = wide;
    return false;
  }

  auto narrow = llvm::filter_to_vector(op->getOperands(), isNarrow);
  if (!isExact(op) || llvm::any_of(narrow, [&](Value value) {
        return computed.contains(value);
      })) {
    replace(op);
    return true;
  }
  // The narrow op stays for those who need what was stored. Weights get a twin
  // so that they fold, but a table that is only looked up stays small.
  auto hasTwin = [&](Value value) { return twins.contains(value); };
  bool isOnWeights = !isGather(op) && llvm::all_of(narrow, [](Value value) {
    return value.getDefiningOp<ConstantOp>();
  });
  if (isOnWeights || llvm::any_of(narrow, hasTwin)) {
    for (auto [result, twin] : llvm::zip(op->getResults(), createTwin(op)))
      twins[result] = twin;
    mayBeUnneeded.insert(op);
  }
  return false;
}

void Widener::eraseUnneeded(Operation *root) {
  root->walk<WalkOrder::PostOrder, ReverseIterator>([&](Operation *op) {
    if (op->use_empty() && mayBeUnneeded.contains(op))
      op->erase();
  });
}

namespace {
struct WidenFloatsPass : nn::impl::WidenFloatsPassBase<WidenFloatsPass> {
  using Base::Base;

  void runOnOperation() override {
    Operation *root = getOperation();
    SmallVector<Operation *> ops;
    root->walk([&](Operation *op) {
      if (isa_and_present<NNDialect>(op->getDialect()) &&
          !isa<BitcastOp, ConstantOp>(op) &&
          (llvm::any_of(op->getOperands(), isNarrow) ||
           llvm::any_of(op->getResults(), isNarrow)))
        ops.push_back(op);
    });
    if (ops.empty())
      return markAllAnalysesPreserved();
    FailureOr<Devices> listed = Devices::parseOrInherit(*devices, root);
    if (failed(listed))
      return signalPassFailure();

    Explainer explainer(explain);
    Widener widener(&getContext());
    for (Operation *op : ops) {
      FailureOr<Devices> own = listed->getFor(op);
      if (failed(own))
        return signalPassFailure();
      if (own->getCpuIsa() && widener.visit(op))
        explainer.count("ops widened to f32");
    }
    widener.eraseUnneeded(root);
    explainer.report(root);
  }
};
} // namespace

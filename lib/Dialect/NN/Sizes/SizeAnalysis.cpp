//===- SizeAnalysis.cpp - The sizes of a function's tensors ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Dialect/NN/Sizes/SizeAnalysis.h"

#include "Dialect/NN/Inference.h"
#include "Dialect/NN/Sizes/SizeRules.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

using namespace mlir;
using namespace mlir::nn;

bool nn::isSizeOp(Operation *op) {
  if (isa<cf::AssertOp, memref::DimOp, tensor::DimOp, affine::AffineApplyOp,
          affine::AffineMinOp>(op))
    return true;
  return isa_and_present<arith::ArithDialect>(op->getDialect()) &&
         llvm::all_of(op->getOperandTypes(),
                      std::mem_fn(&Type::isIntOrIndex)) &&
         llvm::all_of(op->getResultTypes(), std::mem_fn(&Type::isIntOrIndex));
}

/// Returns whether `op` only names a constant or some storage of a static size.
/// Passes put those at the very start of a function, before its prologue.
static bool isStaticValue(Operation *op) {
  if (op->hasTrait<OpTrait::ConstantLike>())
    return true;
  auto isStatic = [](Value value) {
    auto shaped = dyn_cast<ShapedType>(value.getType());
    return shaped ? shaped.hasStaticShape()
                  : !value.getType().isIntOrIndexOrFloat() ||
                        matchPattern(value, m_Constant());
  };
  return !isa_and_present<NNDialect>(op->getDialect()) &&
         op->getNumRegions() == 0 && op->getNumResults() == 1 &&
         llvm::all_of(op->getOperands(), isStatic) &&
         isStatic(op->getResult(0));
}

Operation *SizeAnalysis::getPrologueEnd() {
  if (prologueEnd)
    return *prologueEnd;
  prologueEnd = nullptr;
  if (!body)
    return nullptr;
  for (Operation &op : *body) {
    if (isStaticValue(&op))
      continue;
    if (!isSizeOp(&op))
      break;
    prologueEnd = &op;
  }
  return *prologueEnd;
}

bool SizeAnalysis::isInPrologue(Operation *op) {
  Operation *end = op->getBlock() == body ? getPrologueEnd() : nullptr;
  return end && !end->isBeforeInBlock(op);
}

void SizeAnalysis::setInsertionPointAfter(OpBuilder &builder, Value value) {
  Operation *end = value.getParentBlock() == body ? getPrologueEnd() : nullptr;
  Operation *op = value.getDefiningOp();
  if (end && (!op || (op->hasTrait<OpTrait::ConstantLike>() &&
                      op->isBeforeInBlock(end))))
    builder.setInsertionPointAfter(end);
  else
    builder.setInsertionPointAfterValue(value);
}

/// Learns what holds whenever `inner` is entered.
void SizeAnalysis::readOuterScopes(Block &inner) {
  Operation *parent = inner.getParentOp();
  if (!isa<FunctionOpInterface>(parent)) {
    Block &outer = *parent->getBlock();
    readOuterScopes(outer);
    for (Operation &op : llvm::make_range(outer.begin(), parent->getIterator()))
      readAssertion(&op, /*isInPrologue=*/true);
    // A carried size that never changes is simplest as the one that it started
    // with, so that one's symbols must come first.
    for (Value operand : parent->getOperands())
      if (isa<RankedTensorType, IndexType>(operand.getType()))
        compute(operand);
  }
  // Making the symbols in order makes the first argument's the simplest.
  for (Value argument : inner.getArguments())
    if (isa<RankedTensorType, MemRefType>(argument.getType()))
      record(argument, std::nullopt);
}

void SizeAnalysis::readPrologue() {
  if (std::exchange(hasReadPrologue, true) || !body)
    return;
  readOuterScopes(*body);
  Operation *end = getPrologueEnd();
  if (!end)
    return;
  for (Operation &op : llvm::make_range(body->begin(), ++end->getIterator())) {
    readAssertion(&op, /*isInPrologue=*/true);
    for (Value result : op.getResults()) {
      if (!result.getType().isIndex())
        continue;
      if (Size size = get(result);
          !size.dependsOnData() && materialized.emplace(size, result).second)
        materializedAs[result].push_back(size);
    }
  }
}

void SizeAnalysis::learn(const Demand &demand, bool isInPrologue) {
  // The prologue may divide by whatever is known not to be 0, so a later
  // assertion must teach nothing of the arguments' sizes.
  Size room = (demand.rhs - demand.lhs).simplify();
  if ((!isInPrologue && !room.dependsOnData()) || isImpossible(demand))
    return;
  if (demand.kind == Demand::Kind::Equal)
    facts.learnZero(room);
  else
    facts.learnNonNegative(room);
}

void SizeAnalysis::readAssertion(Operation *op, bool isInPrologue) {
  if (auto assertion = dyn_cast<cf::AssertOp>(op))
    if (std::optional<Demand> demand = readCondition(assertion.getArg(), *this))
      learn(*demand, isInPrologue);
}

/// Returns whether the analysis has nothing to work out for a value of `type`.
static bool isPlainType(Type type) {
  if (isa<RankedTensorType, MemRefType>(type))
    return cast<ShapedType>(type).hasStaticShape();
  return !type.isIndex();
}

bool SizeAnalysis::isKnown(Value value) const {
  if (isPlainType(value.getType()))
    return true;
  auto found = entries.find(value);
  return found != entries.end() && found->second.type == value.getType();
}

/// Returns whether `value` exists when `scope` is entered.
static bool isKnownAtEntry(Value value, Block *scope) {
  if (!scope)
    return false;
  if (isa<FunctionOpInterface>(scope->getParentOp()) &&
      !isa<ShapedType>(value.getType()))
    return false;
  if (isa<BlockArgument>(value) && value.getParentBlock() == scope)
    return true;
  return value.getParentRegion()->isProperAncestor(scope->getParent());
}

/// The type's static sizes count for more than `sizes`. A size that neither
/// gives is a symbol.
void SizeAnalysis::record(Value value, std::optional<SizeVector> sizes) {
  auto shaped = dyn_cast<ShapedType>(value.getType());
  ArrayRef<int64_t> shape =
      shaped ? shaped.getShape() : ArrayRef(ShapedType::kDynamic);
  SizeVector known = toSizes(shape);
  for (auto [dim, size] : llvm::enumerate(known)) {
    if (ShapedType::isStatic(shape[dim]))
      continue;
    if (sizes && (*sizes)[dim] != ShapedType::kDynamic) {
      size = (*sizes)[dim];
      continue;
    }
    SizeAtom *&symbol = symbols[{value, dim}];
    if (!symbol)
      symbol = facts.createSymbol(value, static_cast<int64_t>(dim),
                                  !isKnownAtEntry(value, body));
    size = symbol->simplify();
  }
  entries[value] = {value.getType(), std::move(known), facts.getVersion()};
}

/// Returns the values whose sizes the rule for `result` may ask for.
static SmallVector<Value> getRuleInputs(OpResult result) {
  Operation *op = result.getOwner();
  if (auto branch = dyn_cast<scf::IfOp>(op))
    return {branch.thenYield().getOperand(result.getResultNumber()),
            branch.elseYield().getOperand(result.getResultNumber())};
  SmallVector<Value> inputs = op->getOperands();
  if (auto select = dyn_cast<arith::SelectOp>(op))
    if (auto comparison = select.getCondition().getDefiningOp<arith::CmpIOp>())
      llvm::append_range(inputs, comparison->getOperands());
  return inputs;
}

/// A graph may be far deeper than the stack, so this does not recurse.
void SizeAnalysis::compute(Value value) {
  SmallVector<Value> pending = {value};
  while (!pending.empty()) {
    Value next = pending.back();
    auto result = dyn_cast<OpResult>(next);
    if (isKnown(next)) {
      pending.pop_back();
    } else if (!result || !body) {
      record(next, std::nullopt);
    } else {
      size_t depth = pending.size();
      llvm::copy_if(getRuleInputs(result), std::back_inserter(pending),
                    [&](Value input) { return !isKnown(input); });
      if (pending.size() > depth)
        continue;
      SmallVector<Demand> demands;
      record(next, isa_and_present<NNDialect>(result.getOwner()->getDialect())
                       ? applyNNRule(result, *this, demands)
                       : applyUpstreamRule(result, *this));
    }
  }
}

const SizeVector &SizeAnalysis::lookUp(Value value) {
  readPrologue();
  compute(value);
  Entry &entry = entries.find(value)->second;
  if (std::exchange(entry.version, facts.getVersion()) != facts.getVersion())
    for (Size &size : entry.sizes)
      size = size.simplify();
  return entry.sizes;
}

SizeVector SizeAnalysis::getShape(Value shaped) {
  auto type = cast<ShapedType>(shaped.getType());
  return type.hasStaticShape() ? toSizes(type.getShape()) : lookUp(shaped);
}

Size SizeAnalysis::getSize(Value shaped, int64_t dim) {
  int64_t size = cast<ShapedType>(shaped.getType()).getDimSize(dim);
  return ShapedType::isStatic(size) ? size : lookUp(shaped)[dim];
}

Size SizeAnalysis::get(OpFoldResult number) {
  if (std::optional<int64_t> constant = getConstantIntValue(number))
    return *constant;
  return lookUp(cast<Value>(number)).front();
}

SizeVector SizeAnalysis::get(ArrayRef<OpFoldResult> numbers) {
  return llvm::map_to_vector<4>(
      numbers, [&](OpFoldResult number) { return get(number); });
}

std::optional<Size> SizeAnalysis::adopt(const Size &size, Operation *hidden) {
  bool isVisible = true;
  Size own = size.replaceSymbols([&](const SizeAtom &symbol) -> Size {
    Value value = symbol.value;
    if (hidden && hidden->isAncestor(value.getParentBlock()->getParentOp())) {
      isVisible = false;
      return 1;
    }
    return value.getType().isIndex() ? get(value) : getSize(value, symbol.dim);
  });
  return isVisible ? std::optional(own) : std::nullopt;
}

/// An argument's `nn.typical_shape` is only a hint, and may be malformed.
static int64_t getTypicalSymbol(const SizeAtom &symbol) {
  auto argument = dyn_cast<BlockArgument>(symbol.value);
  auto function =
      argument
          ? dyn_cast<FunctionOpInterface>(argument.getOwner()->getParentOp())
          : nullptr;
  if (symbol.dependsOnData || !function)
    return kTypicalSize;
  auto shape = function.getArgAttrOfType<DenseI64ArrayAttr>(
      argument.getArgNumber(), kTypicalShapeAttrName);
  return shape && symbol.dim < shape.size() ? shape[symbol.dim] : kTypicalSize;
}

int64_t SizeAnalysis::getTypical(const Size &size) {
  if (size.isStatic())
    return size.getStatic();
  return std::clamp<int64_t>(size.evaluate(getTypicalSymbol), 1, kMaxElements);
}

SmallVector<int64_t> SizeAnalysis::getTypicalShape(Value shaped) {
  return llvm::to_vector_of<int64_t>(llvm::map_range(
      getShape(shaped), [&](const Size &size) { return getTypical(size); }));
}

RankedTensorType nn::getTypicalType(Value tensor, SizeAnalysis *sizes) {
  RankedTensorType type = getTensorType(tensor);
  return !sizes || type.hasStaticShape()
             ? type
             : type.clone(sizes->getTypicalShape(tensor));
}

SmallVector<Demand> SizeAnalysis::getDemands(Operation *op) {
  SmallVector<Demand> demands;
  if (!isa_and_present<NNDialect>(op->getDialect()) ||
      llvm::all_of(op->getOperandTypes(), isPlainType))
    return demands;
  for (OpResult result : op->getResults()) {
    // A result's type may claim more than its operands give.
    for (auto [size, claimed] : llvm::zip(applyNNRule(result, *this, demands),
                                          getTensorType(result).getShape()))
      if (ShapedType::isStatic(claimed))
        demands.push_back(Demand::equal(size, claimed));
  }
  return demands;
}

void SizeAnalysis::notifyOperationModified(Operation *op) {
  for (Value result : op->getResults())
    entries.erase(result);
}

void SizeAnalysis::notifyOperationReplaced(Operation *op, ValueRange values) {
  if (symbols.empty())
    return;
  for (auto [result, value] : llvm::zip(op->getResults(), values)) {
    auto shaped = dyn_cast<ShapedType>(result.getType());
    for (int64_t dim : llvm::seq<int64_t>(
             shaped && shaped.hasRank() ? shaped.getRank() : 1)) {
      if (SizeAtom *symbol = value ? symbols.lookup({result, dim}) : nullptr) {
        symbol->value = value;
        symbols.try_emplace({value, dim}, symbol);
      }
    }
  }
}

void SizeAnalysis::notifyOperationErased(Operation *op) {
  // A folder may move a constant, so none can mark the end.
  if (prologueEnd == op) {
    do
      prologueEnd = (*prologueEnd)->getPrevNode();
    while (*prologueEnd && (*prologueEnd)->hasTrait<OpTrait::ConstantLike>());
  }
  SmallVector<Value> values = op->getResults();
  for (Region &region : op->getRegions())
    for (Block &block : region)
      llvm::append_range(values, block.getArguments());
  for (Value value : values) {
    if (auto found = entries.find(value); found != entries.end()) {
      bool losesSymbol = false;
      for (size_t dim : llvm::seq(found->second.sizes.size())) {
        SizeAtom *symbol = symbols.lookup({value, dim});
        losesSymbol |= symbol && symbol->value == value;
        symbols.erase({value, dim});
      }
      // Other values' sizes may be in terms of that symbol.
      if (losesSymbol)
        entries.clear();
      else
        entries.erase(found);
    }
    for (const Size &size : materializedAs.lookup(value))
      materialized.erase(size);
    materializedAs.erase(value);
  }
}

void SizeAnalysis::reify(OpBuilder &builder, Operation *op,
                         SmallVectorImpl<SmallVector<OpFoldResult>> &shapes) {
  SizeAnalysis local;
  for (OpResult result : op->getResults()) {
    SmallVector<Demand> demands;
    SmallVector<OpFoldResult> &shape = shapes.emplace_back();
    for (auto [size, declared] : llvm::zip(applyNNRule(result, local, demands),
                                           getTensorType(result).getShape()))
      shape.push_back(
          ShapedType::isStatic(declared)
              ? OpFoldResult(builder.getIndexAttr(declared))
              : OpFoldResult(local.materialize(builder, op->getLoc(), size)));
  }
}

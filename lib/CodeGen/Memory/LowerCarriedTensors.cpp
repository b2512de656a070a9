//===- LowerCarriedTensors.cpp - Tensors in branches and loops ------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Bufferization needs a loop to keep each tensor in one buffer, whose size then
// cannot change, and cannot plan a buffer that either side of a branch may
// give. So such a tensor is stored in a *variable* where it is passed on, and
// loaded where it arrives. The store is mostly free, because bufferization has
// the tensor computed in the variable.
//
//===----------------------------------------------------------------------===//

#include "CodeGen/Memory/BufferLayout.h"
#include "CodeGen/Prepare/InPlace.h"
#include "Transforms/Simplify/ResolveSizes.h"
#include "nnopt/CodeGen/Passes.h"
#include "nnopt/Dialect/RT/RTOps.h"

#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Tensor/Utils/Utils.h"

namespace mlir::nn {
#define GEN_PASS_DEF_LOWERCARRIEDTENSORSPASS
#include "nnopt/CodeGen/Passes.h.inc"
} // namespace mlir::nn

using namespace mlir;
using namespace mlir::nn;

namespace {
/// Where a tensor is kept: in `buffer`, or else in one of two slots.
struct Variable {
  RankedTensorType type;
  int64_t slot = 0;
  Value buffer = {};
};

/// For each target of a junction, some of the values that it gets.
using Received = SmallVector<SmallVector<Value>, 2>;

class FlowLowering {
public:
  FlowLowering(Operation *op, int64_t &numSlots)
      : op(op), junctions(Junction::getAll(op)), numSlots(numSlots),
        builder(op->getLoc(), op), dropped(junctions.size()) {}

  void run();

private:
  Value createIndex(int64_t value) {
    return arith::ConstantOp::create(builder, builder.getIndexAttr(value));
  }
  Variable createVariable(Type type) {
    return {cast<RankedTensorType>(type),
            std::exchange(numSlots, numSlots + 2)};
  }
  SmallVector<Value> getSizes(OpOperand &source);
  Value view(const Variable &variable, Value shift, ValueRange sizes);
  void store(Value tensor, Value buffer, bool isFinal);
  void load(Value target, const Variable &variable, Value shift,
            ValueRange sizes);
  Received pass(size_t junction, ArrayRef<SmallVector<Value>> sent);

  bool storeInOutput(unsigned position);
  void lowerOneWay(size_t junction, unsigned position);
  void addTurns();
  SmallVector<unsigned> findForwards(unsigned position);
  tensor::ConcatOp findAppend(unsigned position, ArrayRef<unsigned> forwards);
  void append(tensor::ConcatOp concat, const Variable &variable,
              ValueRange sizes);
  void lowerCarried(unsigned position);
  void rebuild();

  Operation *op;
  SmallVector<Junction, 2> junctions;
  int64_t &numSlots;
  ImplicitLocOpBuilder builder;
  /// For each junction, the positions that are no longer needed.
  SmallVector<SetVector<unsigned>, 2> dropped;
  /// Placeholders for the results that `op` will gain.
  SmallVector<Value> addedResults;
  /// For each junction and its targets, which slot of two has the tensors.
  SmallVector<Received, 2> turns;
  /// The slot that an iteration writes.
  Value nextTurn;
};
} // namespace

/// Leaves `builder` before the op that passes `source` on.
SmallVector<Value> FlowLowering::getSizes(OpOperand &source) {
  builder.setInsertionPoint(source.getOwner());
  return tensor::createDynamicDimValues(builder, builder.getLoc(),
                                        source.get());
}

Value FlowLowering::view(const Variable &variable, Value shift,
                         ValueRange sizes) {
  if (variable.buffer)
    return variable.buffer;
  MemRefType type = getPlainBufferType(variable.type);
  Value bytes = rt::ReserveOp::create(
      builder, MemRefType::get(ShapedType::kDynamic, builder.getI8Type()),
      variable.slot, shift, type, sizes);
  return memref::ViewOp::create(builder, type, bytes, createIndex(0), sizes);
}

/// Only a store that ends its block may have its tensor computed in `buffer`:
/// any other tensor could be read after the buffer has changed.
void FlowLowering::store(Value tensor, Value buffer, bool isFinal) {
  bufferization::MaterializeInDestinationOp::create(
      builder, /*result=*/Type(), tensor, buffer, /*restrict=*/isFinal,
      /*writable=*/true);
}

/// Replaces `target`, an argument or a result, by what `variable` holds.
void FlowLowering::load(Value target, const Variable &variable, Value shift,
                        ValueRange sizes) {
  for (Operation *user : llvm::make_early_inc_range(target.getUsers())) {
    auto query = dyn_cast<tensor::DimOp>(user);
    std::optional<int64_t> dim =
        query ? query.getConstantIndex() : std::nullopt;
    if (dim && *dim >= 0 && *dim < variable.type.getRank() &&
        variable.type.isDynamicDim(*dim)) {
      query.replaceAllUsesWith(sizes[variable.type.getDynamicDimIndex(*dim)]);
      query.erase();
    }
  }
  if (target.use_empty())
    return;
  if (isa<OpResult>(target)) {
    builder.setInsertionPointAfter(
        addedResults.empty() ? op : addedResults.back().getDefiningOp());
  } else {
    SizeAnalysis analysis(*target.getParentBlock());
    analysis.enterPrologue(builder);
    if (llvm::any_of(target.getUsers(), [&](Operation *user) {
          return analysis.isInPrologue(user);
        }))
      builder.setInsertionPointToStart(target.getParentBlock());
  }
  target.replaceAllUsesWith(bufferization::ToTensorOp::create(
      builder, Type(variable.type), view(variable, shift, sizes),
      /*restrict=*/true, /*writable=*/false));
}

/// Has each sender of a junction pass its list of indices too.
Received FlowLowering::pass(size_t junction,
                            ArrayRef<SmallVector<Value>> sent) {
  Junction &at = junctions[junction];
  for (auto [sender, values] :
       llvm::zip_equal(llvm::make_first_range(at.senders), sent))
    sender->insertOperands(sender->getNumOperands(), values);
  Received received(bool(at.receiver) + bool(at.owner));
  for (Value value : sent.front()) {
    if (at.receiver)
      received.front().push_back(
          at.receiver->addArgument(value.getType(), op->getLoc()));
    if (!at.owner)
      continue;
    builder.setInsertionPointAfter(
        addedResults.empty() ? op : addedResults.back().getDefiningOp());
    addedResults.push_back(UnrealizedConversionCastOp::create(
                               builder, value.getType(), ValueRange())
                               .getResult(0));
    received.back().push_back(addedResults.back());
  }
  return received;
}

/// Has each side of a branch allocate the output that its result is.
bool FlowLowering::storeInOutput(unsigned position) {
  Value result = op->getResult(position);
  auto type = cast<RankedTensorType>(result.getType());
  if (!isa<scf::IfOp>(op) || type.hasStaticShape() || !result.hasOneUse() ||
      !isa<func::ReturnOp>(*result.user_begin()))
    return false;
  // The allocator must not be asked before the variant is certain.
  Operation *last = findLastAssumption(*op->getBlock());
  if (last && op->isBeforeInBlock(last))
    return false;
  for (Region &side : op->getRegions())
    if (last = findLastAssumption(side.front());
        last && !SizeAnalysis(side.front()).isInPrologue(last))
      return false;

  OpOperand &returned = *result.use_begin();
  for (OpOperand *source : junctions.front().getSources(position)) {
    SmallVector<Value> sizes = getSizes(*source);
    MemRefType bufferType = getPlainBufferType(type);
    Value output = rt::AllocateOutputOp::create(
        builder, bufferType, returned.getOperandNumber(), sizes);
    // The view shows the sizes to analyses, which do not know rt's ops.
    SizeAnalysis analysis(*builder.getBlock());
    store(source->get(),
          reshapeBuffer(builder, op->getLoc(), output, bufferType,
                        analysis.getShape(source->get()), analysis),
          /*isFinal=*/true);
  }
  builder.setInsertionPoint(returned.getOwner());
  SmallVector<Value> zeros(type.getNumDynamicDims(), createIndex(0));
  returned.set(tensor::EmptyOp::create(builder, type, zeros));
  return true;
}

/// Lowers a tensor that never comes back to the ops that pass it on.
void FlowLowering::lowerOneWay(size_t junction, unsigned position) {
  SmallVector<Value, 2> targets = junctions[junction].getTargets(position);
  dropped[junction].insert(position);
  if (llvm::all_of(targets, std::mem_fn(&Value::use_empty)) ||
      storeInOutput(position))
    return;
  Variable variable = createVariable(targets.front().getType());
  if (variable.type.hasStaticShape()) {
    builder.setInsertionPoint(op);
    variable.buffer =
        memref::AllocOp::create(builder, getPlainBufferType(variable.type));
  }
  SmallVector<SmallVector<Value>, 2> sent;
  for (OpOperand *source : junctions[junction].getSources(position)) {
    sent.push_back(getSizes(*source));
    store(source->get(), view(variable, {}, sent.back()), /*isFinal=*/true);
  }
  for (auto [target, sizes] : llvm::zip(targets, pass(junction, sent)))
    load(target, variable, {}, sizes);
}

void FlowLowering::addTurns() {
  if (nextTurn)
    return;
  builder.setInsertionPoint(op);
  Value zero = createIndex(0), one = createIndex(1);
  turns.push_back(pass(0, {{zero}, {zero}}));
  if (junctions.size() > 1)
    turns.push_back(pass(1, turns.front()));
  Operation *yield = junctions.front().senders.back().first;
  builder.setInsertionPointToStart(yield->getBlock());
  nextTurn = arith::SubIOp::create(builder, one, turns.back().front().front());
  yield->setOperand(yield->getNumOperands() - 1, nextTurn);
}

/// Returns the positions at which a while loop's condition passes on, as it is,
/// what the loop carries at `position`.
SmallVector<unsigned> FlowLowering::findForwards(unsigned position) {
  if (junctions.size() == 1)
    return {};
  Value carried = junctions.front().getTargets(position).front();
  return llvm::filter_to_vector(
      llvm::seq(junctions.back().size()), [&](unsigned other) {
        return junctions.back().getSources(other).front()->get() == carried;
      });
}

/// Returns the op that extends a carried tensor, if the loop does nothing else
/// with its elements. They may then move while it grows.
tensor::ConcatOp FlowLowering::findAppend(unsigned position,
                                          ArrayRef<unsigned> forwards) {
  auto isReadOnce = [](Value value) {
    return llvm::count_if(value.getUsers(), [](Operation *user) {
             return !isa<tensor::DimOp>(user);
           }) == 1;
  };
  Value carried = junctions.front().getTargets(position).front();
  if (junctions.size() > 1) {
    if (forwards.size() != 1 || !isReadOnce(carried))
      return {};
    carried = junctions.back().getTargets(forwards.front()).front();
  }
  Value yielded = junctions.front().getSources(position).back()->get();
  auto concat = yielded.getDefiningOp<tensor::ConcatOp>();
  bool appends = concat && concat.getDim() == 0 && concat->hasOneUse() &&
                 concat->getOperand(0) == carried && isReadOnce(carried) &&
                 concat.getType().isDynamicDim(0);
  return appends ? concat : nullptr;
}

/// Writes all but the first operand of `concat` behind what `variable` holds.
void FlowLowering::append(tensor::ConcatOp concat, const Variable &variable,
                          ValueRange sizes) {
  Value buffer = view(variable, {}, sizes);
  Location loc = concat.getLoc();
  size_t rank = variable.type.getRank();
  SmallVector<OpFoldResult> starts(rank, builder.getIndexAttr(0));
  SmallVector<OpFoldResult> steps(rank, builder.getIndexAttr(1));
  Value end = sizes.front();
  for (Value part : llvm::reverse(concat.getInputs().drop_front())) {
    end = arith::SubIOp::create(builder, end,
                                tensor::DimOp::create(builder, part, 0));
    starts.front() = end;
    store(part,
          memref::SubViewOp::create(builder, buffer, starts,
                                    tensor::getMixedSizes(builder, loc, part),
                                    steps),
          /*isFinal=*/false);
  }
}

void FlowLowering::lowerCarried(unsigned position) {
  SmallVector<Value, 2> targets = junctions.front().getTargets(position);
  SmallVector<unsigned> forwards = findForwards(position);
  tensor::ConcatOp concat = findAppend(position, forwards);
  if (!concat)
    addTurns();
  auto getTurn = [&](size_t junction, size_t target) {
    return concat ? Value() : turns[junction][target].front();
  };

  Variable variable = createVariable(targets.front().getType());
  SmallVector<OpOperand *, 2> sources = junctions.front().getSources(position);
  SmallVector<Value> first = getSizes(*sources.front());
  store(sources.front()->get(), view(variable, {}, first), /*isFinal=*/false);
  SmallVector<Value> next;
  if (concat) {
    builder.setInsertionPoint(sources.back()->getOwner());
    ReifiedRankedShapedTypeDims shapes;
    (void)concat.reifyResultShapes(builder, shapes);
    for (auto [dim, size] : llvm::enumerate(shapes.front()))
      if (variable.type.isDynamicDim(dim))
        next.push_back(
            getValueOrCreateConstantIndexOp(builder, op->getLoc(), size));
    append(concat, variable, next);
    sources.back()->drop();
    concat.erase();
  } else {
    next = getSizes(*sources.back());
    store(sources.back()->get(), view(variable, nextTurn, next),
          /*isFinal=*/true);
  }
  dropped.front().insert(position);

  Received sizes = pass(0, {first, next});
  for (unsigned other : forwards) {
    junctions.back().getSources(other).front()->drop();
    dropped.back().insert(other);
    Received passed = pass(1, sizes);
    for (auto [number, target] :
         llvm::enumerate(junctions.back().getTargets(other)))
      load(target, variable, getTurn(1, number), passed[number]);
  }
  for (auto [number, target] : llvm::enumerate(targets))
    load(target, variable, getTurn(0, number), sizes[number]);
}

/// Removes what has been dropped, and gives `op` the results that it now has.
void FlowLowering::rebuild() {
  SmallVector<Value> results;
  for (OpResult result : op->getResults())
    if (!dropped.back().contains(result.getResultNumber()))
      results.push_back(result);
  results.append(addedResults);
  for (auto [junction, positions] : llvm::zip(junctions, dropped)) {
    for (auto [sender, first] : junction.senders) {
      BitVector erased(sender->getNumOperands());
      for (unsigned position : positions)
        erased.set(first + position);
      sender->eraseOperands(erased);
    }
  }
  for (auto [junction, positions] : llvm::zip(junctions, dropped)) {
    if (!junction.receiver)
      continue;
    BitVector erased(junction.receiver->getNumArguments());
    for (unsigned position : positions)
      erased.set(junction.firstArgument + position);
    junction.receiver->eraseArguments(erased);
  }

  OperationState state(op->getLoc(), op->getName(), op->getOperands(),
                       ValueRange(results).getTypes(), op->getAttrs());
  for (Region &region : op->getRegions())
    state.addRegion()->takeBody(region);
  builder.setInsertionPoint(op);
  ValueRange replacements = builder.create(state)->getResults();
  for (auto [result, replacement] : llvm::zip_equal(results, replacements))
    result.replaceAllUsesWith(replacement);
  for (Value placeholder : addedResults)
    placeholder.getDefiningOp()->erase();
  op->erase();
}

void FlowLowering::run() {
  if (junctions.empty())
    return;
  bool isLoop = !isa<scf::IfOp>(op);
  unsigned numCarried = isLoop ? junctions.front().size() : 0;
  BitVector staying(std::max(numCarried, op->getNumResults()));
  for (unsigned position : llvm::seq(numCarried))
    staying[position] = staysInPlace(op, position);
  auto isTensorAt = [&](size_t junction, unsigned position) {
    return isa<RankedTensorType>(
        junctions[junction].getTargets(position).front().getType());
  };
  // What stays at the start of an iteration stays at its end too.
  auto moves = [&](unsigned position) {
    return isTensorAt(junctions.size() - 1, position) &&
           !(staying[position] && isTensorAt(0, position));
  };
  SmallVector<unsigned> leaving =
      llvm::filter_to_vector(llvm::seq(op->getNumResults()), moves);

  for (unsigned position : llvm::seq(numCarried))
    if (!staying[position])
      lowerCarried(position);
  for (unsigned position : leaving)
    if (!dropped.back().contains(position))
      lowerOneWay(junctions.size() - 1, position);
  if (!dropped.front().empty() || !dropped.back().empty())
    rebuild();
}

/// Canonicalisation makes a select of a branch that only yields. Its result
/// would be either of two buffers.
static void restoreBranch(arith::SelectOp select) {
  if (!isa<RankedTensorType>(select.getType()) ||
      !select.getCondition().getType().isInteger(1))
    return;
  OpBuilder builder(select);
  auto yield = [](Value value) {
    return [value](OpBuilder &builder, Location loc) {
      scf::YieldOp::create(builder, loc, value);
    };
  };
  select->replaceAllUsesWith(scf::IfOp::create(
      builder, select.getLoc(), select.getCondition(),
      yield(select.getTrueValue()), yield(select.getFalseValue())));
  select.erase();
}

namespace {
struct LowerCarriedTensors
    : nn::impl::LowerCarriedTensorsPassBase<LowerCarriedTensors> {
  void runOnOperation() override {
    func::FuncOp func = getOperation();
    if (!func.isPublic())
      return;
    int64_t numSlots = 0;
    bool hasFlow = false;
    forEachScope(func, [&](Block &scope) {
      llvm::for_each(llvm::to_vector(scope.getOps<arith::SelectOp>()),
                     restoreBranch);
      for (Operation *op : llvm::filter_to_vector(
               llvm::make_pointer_range(scope), isGraphFlow)) {
        FlowLowering(op, numSlots).run();
        hasFlow = true;
      }
    });
    if (hasFlow && failed(resolveSizes(func)))
      signalPassFailure();
  }
};
} // namespace

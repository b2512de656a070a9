//===- ParallelToRuntime.cpp - Threads for generated loops ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The omp dialect would bring a second pool of threads beside oneDNN's, so a
// loop is outlined into a task that the runtime calls. Small loops are outlined
// too, and called directly: LLVM takes minutes over one function with
// thousands.
//
// A task only unpacks its captures. The loop is in a second function, which is
// inlined into it, since only an argument can tell LLVM that it has no alias.
//
//===----------------------------------------------------------------------===//

#include "Conversion/DNNLToRuntime/RuntimeCalls.h"
#include "Conversion/ParallelToRuntime/Captures.h"
#include "Conversion/ParallelToRuntime/Sharing.h"
#include "Support/Limits.h"
#include "nnopt/Conversion/Passes.h"
#include "nnopt/Dialect/NN/NNDialect.h"
#include "nnopt/Transforms/ArgumentRoles.h"

#include "mlir/Conversion/LLVMCommon/TypeConverter.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Transforms/RegionUtils.h"

namespace mlir::nn {
#define GEN_PASS_DEF_CONVERTPARALLELTORUNTIMEPASS
#include "nnopt/Conversion/Passes.h.inc"
} // namespace mlir::nn

using namespace mlir;
using namespace mlir::nn;

namespace {
class Outliner {
public:
  explicit Outliner(ModuleOp module)
      : symbols(module), converter(module.getContext()) {}

  void convert(func::FuncOp func);

private:
  void outline(Operation *loop, func::FuncOp func, SizeAnalysis &sizes);
  void callTask(ImplicitLocOpBuilder &builder, func::FuncOp task,
                Value captures, Value context, const Size &pieces,
                const Size &work, SizeAnalysis &sizes);
  void reportAssertions(func::FuncOp func, Value context, bool isTask);
  func::FuncOp getTask(func::FuncOp body, const Twine &name, Type record);

  SymbolTable symbols;
  LLVMTypeConverter converter;
  /// Each loop's function and its task, by the function's hash.
  DenseMap<size_t, SmallVector<std::pair<func::FuncOp, func::FuncOp>, 1>> tasks;
  /// The current function's slot for each type of record. A task has ended when
  /// the next starts, so the stack need not grow with the number of loops.
  DenseMap<Type, Value> slots;
};
} // namespace

static Value createIndex(ImplicitLocOpBuilder &builder, int64_t value) {
  return arith::ConstantOp::create(builder, builder.getIndexAttr(value));
}

/// Runs `loop`'s body for the pieces from `begin` to `end`.
static void buildPieces(ImplicitLocOpBuilder &builder, scf::ParallelOp loop,
                        size_t numShared, ArrayRef<OpFoldResult> counts,
                        Value begin, Value end, IRMapping &mapping) {
  auto constant = [&](int64_t value) { return createIndex(builder, value); };
  auto getCount = [&](size_t dim) {
    auto count = dyn_cast<Value>(counts[dim]);
    return count ? mapping.lookup(count)
                 : constant(*getConstantIntValue(counts[dim]));
  };
  auto enterLoop = [&](Value lower, Value upper) {
    auto inner = scf::ForOp::create(builder, lower, upper, constant(1));
    builder.setInsertionPointToStart(inner.getBody());
    return inner.getInductionVar();
  };
  SmallVector<Value> indices = loop.getInductionVars();
  Value piece = enterLoop(begin, end);
  for (size_t dim = numShared - 1; dim > 0; --dim) {
    Value count = getCount(dim);
    mapping.map(indices[dim], arith::RemUIOp::create(builder, piece, count));
    piece = arith::DivUIOp::create(builder, piece, count);
  }
  mapping.map(indices.front(), piece);
  for (size_t dim = numShared; dim < indices.size(); ++dim) {
    Value zero = constant(0);
    mapping.map(indices[dim], enterLoop(zero, getCount(dim)));
  }
  for (Operation &op : loop.getBody()->without_terminator())
    builder.clone(op, mapping);
}

/// Creates a function of a range of pieces and `rest`, and moves `builder` to
/// before its return.
static func::FuncOp createFunction(ImplicitLocOpBuilder &builder,
                                   const Twine &name, TypeRange rest,
                                   StringRef inlining) {
  SmallVector<Type> types(2, builder.getIndexType());
  llvm::append_range(types, rest);
  auto func = func::FuncOp::create(builder.getLoc(), name.str(),
                                   builder.getFunctionType(types, {}));
  func.setPrivate();
  func->setAttr("llvm.linkage",
                builder.getAttr<LLVM::LinkageAttr>(LLVM::Linkage::Internal));
  // func.func's own no_inline does not reach LLVM.
  func->setAttr("passthrough", builder.getStrArrayAttr(inlining));
  builder.setInsertionPointToStart(func.addEntryBlock());
  builder.setInsertionPoint(func::ReturnOp::create(builder));
  return func;
}

static Value getField(ImplicitLocOpBuilder &builder, Type record, Value address,
                      size_t field) {
  return LLVM::GEPOp::create(
      builder, address.getType(), record, address,
      ArrayRef<LLVM::GEPArg>{0, static_cast<int32_t>(field)});
}

/// A branch would keep LLVM from vectorising, so a loop only gathers whether
/// each assertion held. What follows an assertion must be safe if it did not.
void Outliner::reportAssertions(func::FuncOp func, Value context, bool isTask) {
  func.walk([&](cf::AssertOp op) {
    Operation *outermost =
        isTask ? func.getBody().findAncestorOpInRegion(*op)
               : getScope(op)->getParent()->findAncestorOpInRegion(*op);
    ImplicitLocOpBuilder builder(op.getLoc(), outermost);
    auto report = [&](StringRef function, Value condition) {
      SmallVector<Value> arguments = {
          context,
          arith::ExtUIOp::create(builder, builder.getI32Type(), condition)};
      if (op->hasAttr(kAssumptionAttrName))
        function = "nnoptRtAssume";
      else
        arguments.push_back(createMessage(builder, symbols, op, op.getMsg()));
      callRuntime(builder, symbols, function, arguments);
      op.erase();
    };
    if (outermost == op)
      return report("nnoptRtRequire", op.getArg());

    Type boolean = builder.getI1Type();
    Value slot = createStackSlot(func, boolean);
    auto load = [&] { return LLVM::LoadOp::create(builder, boolean, slot); };
    LLVM::StoreOp::create(
        builder, arith::ConstantOp::create(builder, builder.getBoolAttr(true)),
        slot);
    builder.setInsertionPoint(op);
    LLVM::StoreOp::create(
        builder, arith::AndIOp::create(builder, load(), op.getArg()), slot);

    builder.setInsertionPointAfter(outermost);
    report("nnoptRtCheck", load());
  });
}

/// Returns the task that calls `body`, or that calls an identical function.
func::FuncOp Outliner::getTask(func::FuncOp body, const Twine &name,
                               Type record) {
  llvm::hash_code hash = hash_value(record);
  body.getBody().walk([&](Operation *op) {
    hash =
        llvm::hash_combine(hash, OperationEquivalence::computeHash(
                                     op, OperationEquivalence::ignoreHashValue,
                                     OperationEquivalence::ignoreHashValue,
                                     OperationEquivalence::IgnoreLocations));
  });
  // The two largest keys are DenseMap's own.
  auto &candidates = tasks[static_cast<size_t>(hash) / 2];
  for (auto [known, task] : candidates) {
    if (known.getArgAttrsAttr() == body.getArgAttrsAttr() &&
        OperationEquivalence::isRegionEquivalentTo(
            &known.getBody(), &body.getBody(),
            OperationEquivalence::IgnoreLocations)) {
      symbols.erase(body);
      return task;
    }
  }

  ImplicitLocOpBuilder builder(body.getLoc(), body.getContext());
  func::FuncOp task = createFunction(
      builder, name, builder.getType<LLVM::LLVMPointerType>(), "noinline");
  symbols.insert(task, body->getIterator());
  SmallVector<Value> arguments(task.getArguments().drop_back());
  for (auto [field, type] :
       llvm::enumerate(body.getArgumentTypes().drop_front(2)))
    arguments.push_back(LLVM::LoadOp::create(
        builder, type, getField(builder, record, task.getArgument(2), field)));
  func::CallOp::create(builder, body, arguments);
  candidates.emplace_back(body, task);
  return task;
}

void Outliner::callTask(ImplicitLocOpBuilder &builder, func::FuncOp task,
                        Value captures, Value context, const Size &pieces,
                        const Size &work, SizeAnalysis &sizes) {
  bool isStatic = pieces.isStatic() && work.isStatic();
  if (isStatic && work.getStatic() < ::nnopt::kMinParallelWork) {
    Value begin = createIndex(builder, 0);
    Value end = createIndex(builder, pieces.getStatic());
    func::CallOp::create(builder, task, ValueRange{begin, end, captures});
    return;
  }
  auto createNumber = [&](const Size &size) -> Value {
    if (size.isStatic())
      return createI64(builder, size.getStatic());
    return arith::IndexCastOp::create(
        builder, builder.getI64Type(),
        sizes.materialize(builder, builder.getLoc(), size));
  };
  Value address = func::ConstantOp::create(builder, task.getFunctionType(),
                                           SymbolRefAttr::get(task));
  SmallVector<Value> arguments = {context, createNumber(pieces)};
  if (!isStatic)
    arguments.push_back(createNumber(work));
  arguments.append({castValue(builder, address, captures.getType()), captures});
  callRuntime(builder, symbols,
              isStatic ? "nnoptRtParallelFor" : "nnoptRtSizedFor", arguments);
}

/// Returns whether `loop` only fills memory with `constant`. Loops that fill it
/// with different numbers can then share a function. Zeros have a faster one.
static bool isOnlyStored(Value constant, Operation *loop) {
  if (constant.getType().isIndex() || matchPattern(constant, m_Zero()) ||
      matchPattern(constant, m_PosZeroFloat()))
    return false;
  auto findOtherUse = [&](Operation *op) {
    return WalkResult(failure(!isa<memref::StoreOp>(op) &&
                              llvm::is_contained(op->getOperands(), constant)));
  };
  return !loop->walk(findOtherUse).wasInterrupted();
}

void Outliner::outline(Operation *loop, func::FuncOp func,
                       SizeAnalysis &sizes) {
  Value context = func.getArgument(0);
  ImplicitLocOpBuilder builder(loop->getLoc(), loop);
  Sharing sharing = Sharing::get(loop, sizes);
  SmallVector<OpFoldResult> counts =
      sizes.getMixed(builder, loop->getLoc(), sharing.counts);
  SetVector<Value> used;
  if (counts.empty())
    used.insert_range(loop->getOperands());
  else
    used.insert_range(
        decomposeMixedValues(llvm::to_vector(llvm::drop_begin(counts))).second);
  getUsedValuesDefinedAbove(loop->getRegions(), used);
  if (loop->walk([](cf::AssertOp) { return WalkResult::interrupt(); })
          .wasInterrupted())
    used.insert(context);
  SmallVector<Value> constants, variables;
  for (Value value : used) {
    Operation *producer = value.getDefiningOp();
    bool isConstant = producer && producer->hasTrait<OpTrait::ConstantLike>();
    (isConstant && !isOnlyStored(value, loop) ? constants : variables)
        .push_back(value);
  }
  SmallVector<Capture> captures = getCaptures(variables, loop, converter);
  SmallVector<Type> fields = llvm::map_to_vector(
      captures, [](const Capture &capture) { return capture.argumentType; });
  if (llvm::is_contained(fields, Type()))
    return;

  func::FuncOp body =
      createFunction(builder, func.getName() + ".loop" + Twine(tasks.size()),
                     fields, "alwaysinline");
  symbols.insert(body);
  IRMapping mapping;
  for (Value constant : constants)
    builder.clone(*constant.getDefiningOp(), mapping);
  for (auto [capture, argument] :
       llvm::zip(captures, body.getArguments().drop_front(2))) {
    mapping.map(capture.value, capture.unpack(builder, converter, argument));
    if (capture.isNoAlias)
      body.setArgAttr(argument.getArgNumber(),
                      LLVM::LLVMDialect::getNoAliasAttrName(),
                      builder.getUnitAttr());
  }
  if (counts.empty())
    builder.clone(*loop, mapping);
  else
    buildPieces(builder, cast<scf::ParallelOp>(loop), sharing.numShared, counts,
                body.getArgument(0), body.getArgument(1), mapping);
  reportAssertions(body, mapping.lookupOrNull(context), /*isTask=*/true);
  auto record = LLVM::LLVMStructType::getLiteral(func.getContext(), fields);
  func::FuncOp task = getTask(body, func.getName() + ".task", record);

  builder.setInsertionPoint(loop);
  Value &slot = slots[record];
  if (!slot)
    slot = createStackSlot(func, record);
  for (auto [field, capture] : llvm::enumerate(captures)) {
    Value argument = capture.pack(builder);
    LLVM::StoreOp::create(builder, argument,
                          getField(builder, record, slot, field));
  }
  callTask(builder, task, slot, context, sharing.pieces,
           sharing.pieces == 1 ? 0 : estimateWork(loop, sizes), sizes);
  loop->erase();
}

void Outliner::convert(func::FuncOp func) {
  slots.clear();
  forEachScope(func, [&](Block &scope) {
    SizeAnalysis sizes(scope);
    for (Operation &op :
         llvm::make_early_inc_range(scope.getParent()->getOps()))
      if (isa<LoopLikeOpInterface>(op) && op.use_empty() && !isGraphFlow(&op))
        outline(&op, func, sizes);
  });
  reportAssertions(func, func.getArgument(0), /*isTask=*/false);
}

namespace {
struct ConvertParallelToRuntime
    : nn::impl::ConvertParallelToRuntimePassBase<ConvertParallelToRuntime> {
  void runOnOperation() override {
    Outliner outliner(getOperation());
    for (auto func : llvm::to_vector(getOperation().getOps<func::FuncOp>()))
      if (hasContext(func))
        outliner.convert(func);
  }
};
} // namespace

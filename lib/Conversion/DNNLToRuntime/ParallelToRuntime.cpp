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
//===----------------------------------------------------------------------===//

#include "Conversion/DNNLToRuntime/RuntimeCalls.h"
#include "nnopt/Conversion/Passes.h"
#include "nnopt/Transforms/ArgumentRoles.h"

#include "mlir/Conversion/LLVMCommon/TypeConverter.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/Transforms/RegionUtils.h"

namespace mlir::nn {
#define GEN_PASS_DEF_CONVERTPARALLELTORUNTIMEPASS
#include "nnopt/Conversion/Passes.h.inc"
} // namespace mlir::nn

using namespace mlir;
using namespace mlir::nn;

/// Waking the threads costs about as much as this many iterations.
static constexpr uint64_t kMinWork = 1 << 15;
/// Enough pieces to share evenly among many threads.
static constexpr int64_t kEnoughPieces = 256;

/// Returns the upper bounds of a loop that counts from 0 by 1 to constants.
static std::optional<SmallVector<int64_t>> getCounts(LoopLikeOpInterface loop) {
  auto lower = loop.getLoopLowerBounds(), upper = loop.getLoopUpperBounds();
  auto steps = loop.getLoopSteps();
  if (!lower || !upper || !steps || !areAllConstantIntValue(*lower, 0) ||
      !areAllConstantIntValue(*steps, 1))
    return std::nullopt;
  return getConstantIntValues(*upper);
}

/// Returns how often the innermost loop's body runs.
static uint64_t estimateWork(Operation *outermost) {
  uint64_t work = 1;
  outermost->walk([&](LoopLikeOpInterface loop) {
    for (int64_t count : getCounts(loop).value_or(SmallVector<int64_t>()))
      work =
          llvm::SaturatingMultiply<uint64_t>(work, std::max<int64_t>(count, 0));
  });
  return work;
}

static Value createIndex(ImplicitLocOpBuilder &builder, int64_t value) {
  return arith::ConstantOp::create(builder, builder.getIndexAttr(value));
}

static Value castValue(ImplicitLocOpBuilder &builder, Value value, Type type) {
  if (value.getType() == type)
    return value;
  return UnrealizedConversionCastOp::create(builder, type, value).getResult(0);
}

/// Runs `loop`'s body for the pieces from `begin` to `end`. A piece is one
/// index of the first `numShared` dimensions.
static void buildTaskLoops(ImplicitLocOpBuilder &builder, scf::ParallelOp loop,
                           ArrayRef<int64_t> counts, size_t numShared,
                           Value begin, Value end, IRMapping &mapping) {
  auto constant = [&](int64_t value) { return createIndex(builder, value); };
  auto enterLoop = [&](Value lower, Value upper) {
    auto inner = scf::ForOp::create(builder, lower, upper, constant(1));
    builder.setInsertionPointToStart(inner.getBody());
    return inner.getInductionVar();
  };
  SmallVector<Value> indices = loop.getInductionVars();
  Value piece = enterLoop(begin, end);
  for (size_t dim = numShared - 1; dim > 0; --dim) {
    Value count = constant(counts[dim]);
    mapping.map(indices[dim], arith::RemUIOp::create(builder, piece, count));
    piece = arith::DivUIOp::create(builder, piece, count);
  }
  mapping.map(indices.front(), piece);
  for (size_t dim = numShared; dim < counts.size(); ++dim) {
    Value zero = constant(0);
    mapping.map(indices[dim], enterLoop(zero, constant(counts[dim])));
  }
  for (Operation &op : loop.getBody()->without_terminator())
    builder.clone(op, mapping);
}

static void outline(scf::ParallelOp loop, ArrayRef<int64_t> counts,
                    func::FuncOp func, const LLVMTypeConverter &converter,
                    SymbolTable &symbols) {
  SetVector<Value> used;
  getUsedValuesDefinedAbove(loop.getRegion(), used);
  SmallVector<Value> constants, captures;
  SmallVector<Type> fields;
  for (Value value : used) {
    Operation *producer = value.getDefiningOp();
    bool isConstant = producer && producer->hasTrait<OpTrait::ConstantLike>();
    (isConstant ? constants : captures).push_back(value);
    if (!isConstant)
      fields.push_back(converter.convertType(value.getType()));
  }
  if (llvm::is_contained(fields, Type()))
    return;
  auto record = LLVM::LLVMStructType::getLiteral(func.getContext(), fields);

  // The innermost dimension stays whole, for LLVM to vectorise.
  size_t numShared = 1;
  int64_t pieces = counts.front();
  while (numShared + 1 < counts.size() && pieces < kEnoughPieces)
    pieces *= counts[numShared++];

  ImplicitLocOpBuilder builder(loop.getLoc(), loop);
  Type pointer = builder.getType<LLVM::LLVMPointerType>();
  Type index = builder.getIndexType();
  auto task = func::FuncOp::create(
      loop.getLoc(), (func.getName() + ".task").str(),
      builder.getFunctionType({index, index, pointer}, {}));
  task.setPrivate();
  // func.func's own no_inline does not reach LLVM.
  task->setAttr("passthrough", builder.getStrArrayAttr({"noinline"}));
  symbols.insert(task);

  Value packed = LLVM::PoisonOp::create(builder, record);
  for (auto [field, value] : llvm::enumerate(captures))
    packed = LLVM::InsertValueOp::create(
        builder, packed, castValue(builder, value, fields[field]), field);
  Value slot = createStackSlot(func, record);
  LLVM::StoreOp::create(builder, packed, slot);
  if (estimateWork(loop) < kMinWork) {
    Value begin = createIndex(builder, 0);
    func::CallOp::create(builder, task,
                         ValueRange{begin, createIndex(builder, pieces), slot});
  } else {
    Value address = func::ConstantOp::create(builder, task.getFunctionType(),
                                             SymbolRefAttr::get(task));
    callRuntime(builder, symbols, "nnoptRtParallelFor",
                {func.getArgument(0), createI64(builder, pieces),
                 castValue(builder, address, pointer), slot});
  }

  builder.setInsertionPointToStart(task.addEntryBlock());
  builder.setInsertionPoint(func::ReturnOp::create(builder));
  IRMapping mapping;
  for (Value constant : constants)
    builder.clone(*constant.getDefiningOp(), mapping);
  Value loaded = LLVM::LoadOp::create(builder, record, task.getArgument(2));
  for (auto [field, value] : llvm::enumerate(captures))
    mapping.map(value,
                castValue(builder,
                          LLVM::ExtractValueOp::create(builder, loaded, field),
                          value.getType()));
  buildTaskLoops(builder, loop, counts, numShared, task.getArgument(0),
                 task.getArgument(1), mapping);
  loop.erase();
}

namespace {
struct ConvertParallelToRuntime
    : nn::impl::ConvertParallelToRuntimePassBase<ConvertParallelToRuntime> {
  void runOnOperation() override {
    SymbolTable symbols(getOperation());
    LLVMTypeConverter converter(&getContext());
    for (auto func : llvm::to_vector(getOperation().getOps<func::FuncOp>())) {
      if (func.getNumArguments() == 0 || !func.getArgAttr(0, kContextAttrName))
        continue;
      for (auto loop : llvm::to_vector(func.getOps<scf::ParallelOp>())) {
        std::optional<SmallVector<int64_t>> counts = getCounts(loop);
        if (counts && loop.getNumResults() == 0)
          outline(loop, *counts, func, converter, symbols);
      }
    }
  }
};
} // namespace

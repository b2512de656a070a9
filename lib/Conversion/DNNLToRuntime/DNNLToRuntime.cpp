//===- DNNLToRuntime.cpp - dnnl ops to runtime calls ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/DNNLToRuntime/Description.h"
#include "Conversion/DNNLToRuntime/RuntimeCalls.h"
#include "nnopt/Conversion/Passes.h"
#include "nnopt/Dialect/DNNL/DNNLOps.h"
#include "nnopt/Transforms/ArgumentRoles.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/MapVector.h"

namespace mlir::nn {
#define GEN_PASS_DEF_CONVERTDNNLTORUNTIMEPASS
#include "nnopt/Conversion/Passes.h.inc"
} // namespace mlir::nn

using namespace mlir;
using namespace mlir::nn;

static void storeAt(ImplicitLocOpBuilder &builder, Value value, Value array,
                    size_t index) {
  Value slot =
      LLVM::GEPOp::create(builder, array.getType(), value.getType(), array,
                          LLVM::GEPArg(static_cast<int32_t>(index)));
  // LLVM's SLP vectoriser would take quadratic time over ordinary stores.
  LLVM::StoreOp::create(builder, value, slot).setVolatile_(true);
}

static void fillTable(ImplicitLocOpBuilder &builder, Value table,
                      ArrayRef<Value> buffers) {
  for (auto [index, buffer] : llvm::enumerate(buffers))
    storeAt(builder, getAddress(builder, buffer), table, index);
}

namespace {
/// Puts lists of sizes on a function's stack. Many layers have the same list,
/// and share it, so that their calls are as short as those at fixed sizes.
class SizeArrays {
public:
  explicit SizeArrays(func::FuncOp func) : func(func) {}

  /// Within a block, `builder` must only move forwards from call to call.
  Value get(ImplicitLocOpBuilder &builder, ArrayRef<Value> sizes) {
    auto [entry, isNew] =
        arrays.try_emplace({builder.getBlock(), SmallVector<Value>(sizes)});
    if (!isNew)
      return entry->second;
    Type integer = builder.getI64Type();
    entry->second =
        createStackSlot(func, integer, static_cast<int64_t>(sizes.size()));
    for (auto [index, size] : llvm::enumerate(sizes))
      storeAt(builder, arith::IndexCastOp::create(builder, integer, size),
              entry->second, index);
    return entry->second;
  }

private:
  func::FuncOp func;
  DenseMap<std::pair<Block *, SmallVector<Value>>, Value> arrays;
};
} // namespace

/// Returns the weight argument or constant global whose bytes `buffer` is, or
/// null. The runtime can pack only what has a static `view`.
static Value findWeight(func::FuncOp func, Value buffer, dnnl::ViewAttr view,
                        SymbolTable &symbols) {
  if (ShapedType::isDynamicShape(view.getDims()))
    return {};
  while (isa_and_present<memref::CollapseShapeOp, memref::ExpandShapeOp>(
      buffer.getDefiningOp()))
    buffer = buffer.getDefiningOp()->getOperand(0);
  if (auto read = buffer.getDefiningOp<memref::GetGlobalOp>()) {
    auto global = symbols.lookup<memref::GlobalOp>(read.getName());
    return global && global.getConstant() ? buffer : Value();
  }
  auto argument = dyn_cast<BlockArgument>(buffer);
  if (argument && argument.getOwner() == &func.front() &&
      func.getArgAttr(argument.getArgNumber(), kWeightAttrName))
    return argument;
  return {};
}

/// Creates `func`'s load function, whose arguments are the runtime's model and
/// then the weight arguments that `ops` read. Maps each weight to its value
/// there.
static func::FuncOp createLoadFunction(func::FuncOp func,
                                       ArrayRef<dnnl::PrimitiveOpInterface> ops,
                                       SymbolTable &symbols,
                                       DenseMap<Value, Value> &loaded) {
  OpBuilder builder(func);
  SetVector<BlockArgument> weights;
  SetVector<Value> globals;
  for (dnnl::PrimitiveOpInterface op : ops) {
    for (auto [input, view] : llvm::zip(op.getInputs(), op.getViews())) {
      Value weight = findWeight(func, input, view, symbols);
      if (auto argument = dyn_cast_if_present<BlockArgument>(weight))
        weights.insert(argument);
      else if (weight)
        globals.insert(weight);
    }
  }
  SmallVector<Type> types = {builder.getType<LLVM::LLVMPointerType>()};
  SmallVector<DictionaryAttr> attributes = {builder.getDictionaryAttr({})};
  for (BlockArgument weight : weights) {
    types.push_back(weight.getType());
    attributes.push_back(func.getArgAttrDict(weight.getArgNumber()));
  }
  auto load = func::FuncOp::create(
      func.getLoc(), (func.getName() + kLoadSuffix).str(),
      builder.getFunctionType(types, builder.getI32Type()), {}, attributes);
  for (auto [weight, argument] :
       llvm::zip(weights, load.addEntryBlock()->getArguments().drop_front()))
    loaded[weight] = argument;
  builder.setInsertionPointToEnd(&load.front());
  for (Value global : globals)
    loaded[global] = builder.clone(*global.getDefiningOp())->getResult(0);
  return load;
}

/// Gives `func` a leading context argument and a trailing status result.
static Value addContextAndStatus(func::FuncOp func, SymbolTable &symbols) {
  ImplicitLocOpBuilder builder(func.getLoc(), func);
  Value context = getOrAddContext(func);
  // This fails only for function types that cannot hold results.
  (void)func.insertResult(func.getNumResults(), builder.getI32Type(), {});
  for (auto terminator : func.getOps<func::ReturnOp>()) {
    builder.setInsertionPoint(terminator);
    terminator.getOperandsMutable().append(
        callRuntime(builder, symbols, "nnoptRtFinishRun", context,
                    builder.getI32Type())
            .getResults());
  }
  return context;
}

static LogicalResult convertFunction(func::FuncOp func, SymbolTable &symbols) {
  SmallVector<dnnl::PrimitiveOpInterface> ops;
  func.walk([&](dnnl::PrimitiveOpInterface op) { ops.push_back(op); });
  unsigned tableSize = 1;
  for (dnnl::PrimitiveOpInterface op : ops) {
    if (!func.isPublic() ||
        !llvm::all_of(op.getBuffers().getTypes(), llvm::IsaPred<MemRefType>))
      return op.emitOpError("must be bufferized, and in a public function");
    tableSize = std::max<unsigned>(tableSize, op.getBuffers().size());
  }
  if (!func.isPublic() || (ops.empty() && !hasContext(func)))
    return success();
  if (!hasContext(func) && !func.symbolKnownUseEmpty(func->getParentOp()))
    return emitError(func.getLoc())
           << "a function with dnnl ops gains a context argument, so its "
              "calls must be inlined";

  DenseMap<Value, Value> loaded;
  func::FuncOp load = createLoadFunction(func, ops, symbols, loaded);
  symbols.insert(load, func->getIterator());
  Value model = load.getArgument(0);
  Value context = addContextAndStatus(func, symbols);
  Value constantTable = createStackSlot(load, model.getType(), tableSize);
  Value bufferTable = createStackSlot(func, context.getType(), tableSize);

  SizeArrays sizeArrays(func);
  auto loader = ImplicitLocOpBuilder::atBlockEnd(func.getLoc(), &load.front());
  for (auto [kernel, op] : llvm::enumerate(ops)) {
    SmallVector<Value> constants, buffers;
    for (auto [operand, view] : llvm::zip(op.getBuffers(), op.getViews())) {
      constants.push_back(
          loaded.lookup(findWeight(func, operand, view, symbols)));
      buffers.push_back(constants.back() ? Value() : operand);
    }
    ImplicitLocOpBuilder runner(op.getLoc(), op);
    auto [text, sizes] = describeKernel(runner, op);
    loader.setLoc(op.getLoc());
    fillTable(loader, constantTable, constants);
    Value description = LLVM::createGlobalString(
        op.getLoc(), loader, (func.getName() + ".kernel" + Twine(kernel)).str(),
        text + '\0', LLVM::Linkage::Private);
    callRuntime(loader, symbols, "nnoptRtAddKernel",
                {model, description, constantTable});

    fillTable(runner, bufferTable, buffers);
    SmallVector<Value> arguments = {
        context, createI64(runner, static_cast<int64_t>(kernel)), bufferTable};
    if (!sizes.empty())
      arguments.push_back(sizeArrays.get(runner, sizes));
    callRuntime(runner, symbols,
                sizes.empty() ? "nnoptRtExecute" : "nnoptRtExecuteSized",
                arguments);
    op.erase();
  }
  loader.setLoc(func.getLoc());
  func::ReturnOp::create(loader,
                         callRuntime(loader, symbols, "nnoptRtFinishLoad",
                                     model, loader.getI32Type())
                             .getResults());
  return success();
}

namespace {
struct ConvertDNNLToRuntime
    : nn::impl::ConvertDNNLToRuntimePassBase<ConvertDNNLToRuntime> {
  void runOnOperation() override {
    SymbolTable symbols(getOperation());
    for (auto func : llvm::to_vector(getOperation().getOps<func::FuncOp>()))
      if (failed(convertFunction(func, symbols)))
        return signalPassFailure();
  }
};
} // namespace

//===- DNNLToRuntime.cpp - dnnl ops to runtime calls ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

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

static void printOption(raw_ostream &os, Attribute value) {
  if (auto number = dyn_cast<FloatAttr>(value)) {
    SmallString<16> digits;
    number.getValue().toString(digits);
    os << StringRef(digits).ltrim('+');
  } else if (auto integer = dyn_cast<IntegerAttr>(value)) {
    os << integer.getInt();
  } else if (auto list = dyn_cast<DenseI64ArrayAttr>(value)) {
    llvm::interleave(list.asArrayRef(), os, ",");
  } else {
    os << stringifyEnum(cast<dnnl::AlgorithmAttr>(value).getValue());
  }
}

/// Returns the text from which the runtime builds `op`'s kernel.
static std::string describe(dnnl::PrimitiveOpInterface op) {
  std::string text = op->getName().stripDialect().str();
  llvm::raw_string_ostream os(text);
  for (auto [view, operand] : llvm::zip(op.getViews(), op->getOperands())) {
    os << " %" << view.getRole() << '=' << getElementTypeOrSelf(operand) << ':';
    llvm::interleave(view.getDims(), os, "x");
    os << ':' << view.getOrder();
  }
  for (StringAttr name : op->getName().getAttributeNames()) {
    Attribute value = op->getAttr(name);
    if (value && !isa<ArrayAttr, DenseI32ArrayAttr>(value))
      printOption(os << ' ' << name.getValue() << '=', value);
  }
  for (auto [position, postOp] : llvm::enumerate(op.getPostOpChain())) {
    os << (position == 0 ? " post_ops=" : ",")
       << stringifyEnum(postOp.getAlgorithm());
    if (postOp.isBinary()) {
      os << ':' << dnnl::PostOpAttr::getOperandRole(position);
    } else if (!postOp.isSum()) {
      printOption(os << ':', postOp.getAlpha());
      printOption(os << ':', postOp.getBeta());
    }
  }
  return text;
}

/// Returns the address of a memref's first element, or null for no memref.
static Value getAddress(ImplicitLocOpBuilder &builder, Value buffer) {
  auto pointer = builder.getType<LLVM::LLVMPointerType>();
  if (!buffer)
    return LLVM::ZeroOp::create(builder, pointer);
  auto toInteger = [&](Value index) -> Value {
    return arith::IndexCastOp::create(builder, builder.getI64Type(), index);
  };
  // expand-strided-metadata takes the pointer of a memref.view from its source
  // and drops the byte shift. So start from the source, and add the shifts.
  Value root = buffer;
  SmallVector<Value> shifts;
  while (auto viewLike = root.getDefiningOp<ViewLikeOpInterface>()) {
    if (auto view = root.getDefiningOp<memref::ViewOp>())
      shifts.push_back(view.getByteShift());
    root = viewLike.getViewSource();
  }
  Value base = LLVM::IntToPtrOp::create(
      builder, pointer,
      toInteger(memref::ExtractAlignedPointerAsIndexOp::create(builder, root)));
  for (Value shift : shifts)
    base = LLVM::GEPOp::create(builder, pointer, builder.getI8Type(), base,
                               toInteger(shift));
  auto type = cast<MemRefType>(buffer.getType());
  if (type.getLayout().isIdentity())
    return base;
  Value offset =
      memref::ExtractStridedMetadataOp::create(builder, buffer).getOffset();
  return LLVM::GEPOp::create(builder, pointer, type.getElementType(), base,
                             toInteger(offset));
}

static void fillTable(ImplicitLocOpBuilder &builder, Value table,
                      ArrayRef<Value> buffers) {
  Type pointer = table.getType();
  for (auto [index, buffer] : llvm::enumerate(buffers)) {
    Value address = getAddress(builder, buffer);
    Value slot = LLVM::GEPOp::create(builder, pointer, pointer, table,
                                     LLVM::GEPArg(static_cast<int32_t>(index)));
    // LLVM's SLP vectoriser would take quadratic time over ordinary stores.
    LLVM::StoreOp::create(builder, address, slot).setVolatile_(true);
  }
}

/// Returns the weight argument whose bytes `buffer` is, or null.
static BlockArgument findWeight(func::FuncOp func, Value buffer) {
  while (isa_and_present<memref::CollapseShapeOp, memref::ExpandShapeOp>(
      buffer.getDefiningOp()))
    buffer = buffer.getDefiningOp()->getOperand(0);
  auto argument = dyn_cast<BlockArgument>(buffer);
  if (argument && argument.getOwner() == &func.front() &&
      func.getArgAttr(argument.getArgNumber(), kWeightAttrName))
    return argument;
  return {};
}

/// Creates `func`'s load function, whose arguments are the runtime's model and
/// then the weights that `ops` read, and maps those weights to them.
static func::FuncOp
createLoadFunction(func::FuncOp func, ArrayRef<dnnl::PrimitiveOpInterface> ops,
                   DenseMap<Value, Value> &weightArguments) {
  Builder builder(func);
  SetVector<BlockArgument> weights;
  for (dnnl::PrimitiveOpInterface op : ops)
    for (Value input : op.getInputs())
      if (BlockArgument weight = findWeight(func, input))
        weights.insert(weight);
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
    weightArguments[weight] = argument;
  return load;
}

/// Gives `func` a leading context argument and a trailing status result.
static Value addContextAndStatus(func::FuncOp func, SymbolTable &symbols) {
  ImplicitLocOpBuilder builder(func.getLoc(), func);
  // These fail only for function types that cannot hold arguments or results.
  (void)func.insertArgument(0, builder.getType<LLVM::LLVMPointerType>(),
                            builder.getDictionaryAttr(builder.getNamedAttr(
                                kContextAttrName, builder.getUnitAttr())),
                            func.getLoc());
  (void)func.insertResult(func.getNumResults(), builder.getI32Type(), {});
  Value context = func.getArgument(0);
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
        !llvm::all_of(op->getOperandTypes(), llvm::IsaPred<MemRefType>))
      return op.emitOpError("must be bufferized, and in a public function");
    tableSize = std::max(tableSize, op->getNumOperands());
  }
  if (!func.isPublic())
    return success();

  DenseMap<Value, Value> weightArguments;
  func::FuncOp load = createLoadFunction(func, ops, weightArguments);
  symbols.insert(load, func->getIterator());
  Value model = load.getArgument(0);
  Value context = addContextAndStatus(func, symbols);
  Value constantTable = createStackSlot(load, model.getType(), tableSize);
  Value bufferTable = createStackSlot(func, context.getType(), tableSize);

  auto loader = ImplicitLocOpBuilder::atBlockEnd(func.getLoc(), &load.front());
  for (auto [kernel, op] : llvm::enumerate(ops)) {
    SmallVector<Value> constants, buffers;
    for (Value operand : op->getOperands()) {
      constants.push_back(weightArguments.lookup(findWeight(func, operand)));
      buffers.push_back(constants.back() ? Value() : operand);
    }
    loader.setLoc(op.getLoc());
    fillTable(loader, constantTable, constants);
    Value description = LLVM::createGlobalString(
        op.getLoc(), loader, (func.getName() + ".kernel" + Twine(kernel)).str(),
        describe(op) + '\0', LLVM::Linkage::Private);
    callRuntime(loader, symbols, "nnoptRtAddKernel",
                {model, description, constantTable});

    ImplicitLocOpBuilder runner(op.getLoc(), op);
    fillTable(runner, bufferTable, buffers);
    callRuntime(runner, symbols, "nnoptRtExecute",
                {context, createI64(runner, static_cast<int64_t>(kernel)),
                 bufferTable});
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

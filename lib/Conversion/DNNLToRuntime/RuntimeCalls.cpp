//===- RuntimeCalls.cpp - Calls into the runtime's C ABI ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/DNNLToRuntime/RuntimeCalls.h"

#include "nnopt/Transforms/ArgumentRoles.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/xxhash.h"

using namespace mlir;

func::CallOp nn::callRuntime(ImplicitLocOpBuilder &builder,
                             SymbolTable &symbols, StringRef name,
                             ValueRange arguments, TypeRange results) {
  if (!symbols.lookup(name)) {
    auto declaration = func::FuncOp::create(
        builder.getUnknownLoc(), name,
        builder.getFunctionType(arguments.getTypes(), results));
    declaration.setPrivate();
    symbols.insert(declaration);
  }
  return func::CallOp::create(builder, name, results, arguments);
}

Value nn::createI64(ImplicitLocOpBuilder &builder, int64_t value) {
  return arith::ConstantOp::create(builder, builder.getI64IntegerAttr(value));
}

Value nn::createStackSlot(func::FuncOp func, Type type, int64_t count) {
  auto builder =
      ImplicitLocOpBuilder::atBlockBegin(func.getLoc(), &func.front());
  return LLVM::AllocaOp::create(builder,
                                builder.getType<LLVM::LLVMPointerType>(), type,
                                createI64(builder, count));
}

Value nn::getAddress(ImplicitLocOpBuilder &builder, Value buffer) {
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
  for (Value shift : shifts) {
    std::optional<int64_t> bytes = getConstantIntValue(shift);
    LLVM::GEPArg step = bytes && llvm::isInt<LLVM::kGEPConstantBitWidth>(*bytes)
                            ? LLVM::GEPArg(static_cast<int32_t>(*bytes))
                            : LLVM::GEPArg(toInteger(shift));
    base =
        LLVM::GEPOp::create(builder, pointer, builder.getI8Type(), base, step);
  }
  auto type = cast<MemRefType>(buffer.getType());
  SmallVector<int64_t> strides;
  int64_t known = 0;
  if (succeeded(type.getStridesAndOffset(strides, known)) && known == 0)
    return base;
  Value offset =
      memref::ExtractStridedMetadataOp::create(builder, buffer).getOffset();
  return LLVM::GEPOp::create(builder, pointer, type.getElementType(), base,
                             toInteger(offset));
}

bool nn::hasContext(func::FuncOp func) {
  return func.getNumArguments() > 0 && func.getArgAttr(0, kContextAttrName);
}

Value nn::getOrAddContext(func::FuncOp func) {
  Builder builder(func);
  // This fails only for function types that cannot hold arguments.
  if (!hasContext(func))
    (void)func.insertArgument(0, builder.getType<LLVM::LLVMPointerType>(),
                              builder.getDictionaryAttr(builder.getNamedAttr(
                                  kContextAttrName, builder.getUnitAttr())),
                              func.getLoc());
  return func.getArgument(0);
}

SmallVector<Attribute> nn::getNodeNames(Operation *op) {
  SetVector<Attribute> names;
  op->walk([&](Operation *nested) {
    nested->getLoc()->walk([&](Location loc) {
      if (auto named = dyn_cast<NameLoc>(loc))
        names.insert(named.getName());
      return WalkResult::advance();
    });
  });
  auto position = op->getLoc()->findInstanceOf<FileLineColLoc>();
  if (names.empty() && position)
    names.insert(
        StringAttr::get(op->getContext(), "line " + Twine(position.getLine())));
  return llvm::to_vector(names);
}

Value nn::createMessage(ImplicitLocOpBuilder &builder, SymbolTable &symbols,
                        Operation *op, StringRef text) {
  std::string message;
  for (Attribute name : getNodeNames(op))
    message += "'" + cast<StringAttr>(name).str() + "': ";
  message += text.str() + '\0';
  OpBuilder detached(builder.getContext());
  auto global = LLVM::GlobalOp::create(
      detached, op->getLoc(),
      LLVM::LLVMArrayType::get(builder.getI8Type(), message.size()),
      /*isConstant=*/true, LLVM::Linkage::Private,
      "nnopt.failure" + llvm::utohexstr(llvm::xxh3_64bits(message)),
      builder.getStringAttr(message));
  auto known = symbols.lookup<LLVM::GlobalOp>(global.getSymName());
  if (known && known.getValueAttr() == global.getValueAttr())
    std::exchange(global, known).erase();
  else
    symbols.insert(global, symbols.getOp()->getRegion(0).front().begin());
  return LLVM::AddressOfOp::create(builder, global);
}

//===- RuntimeCalls.cpp - Calls into the runtime's C ABI ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/DNNLToRuntime/RuntimeCalls.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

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

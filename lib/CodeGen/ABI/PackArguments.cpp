//===- PackArguments.cpp - One C signature for all ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "CodeGen/ABI/Addresses.h"
#include "Conversion/DNNLToRuntime/RuntimeCalls.h"
#include "nnopt/CodeGen/Passes.h"
#include "nnopt/Transforms/ArgumentRoles.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/IR/ImplicitLocOpBuilder.h"

namespace mlir::nn {
#define GEN_PASS_DEF_PACKARGUMENTSPASS
#include "nnopt/CodeGen/Passes.h.inc"
} // namespace mlir::nn

using namespace mlir;
using namespace mlir::nn;

static LogicalResult packArguments(func::FuncOp func, SymbolTable &symbols,
                                   const LLVMTypeConverter &converter) {
  for (Type argumentType : func.getArgumentTypes()) {
    auto type = dyn_cast<MemRefType>(argumentType);
    if (type &&
        ((!type.hasStaticShape() && !hasContext(func)) ||
         !type.getLayout().isIdentity() || !converter.convertType(type)))
      return emitError(func.getLoc())
             << "cannot pass a " << type << " by address";
  }
  eraseDeadOps(func.front());
  // The new ops go into a separate block at first, because any op of the body
  // may be erased, and so none is a safe insertion point.
  Block prologue;
  ImplicitLocOpBuilder builder(func.getLoc(), func.getContext());
  builder.setInsertionPointToEnd(&prologue);
  Type pointer = builder.getType<LLVM::LLVMPointerType>();
  if (failed(func.insertArgument(func.getNumArguments(), pointer, {},
                                 func.getLoc())))
    return failure();
  Value table = func.getArguments().back();

  SmallVector<Attribute> entries;
  BitVector packed(func.getNumArguments());
  for (BlockArgument argument : func.getArguments()) {
    auto type = dyn_cast<MemRefType>(argument.getType());
    if (!type) {
      // LLVM would warn of an attribute that it does not know.
      func.removeArgAttr(argument.getArgNumber(), kContextAttrName);
      continue;
    }
    packed.set(argument.getArgNumber());
    NamedAttrList entry(func.getArgAttrDict(argument.getArgNumber()));
    // A weight that was packed at load need not be kept.
    if (argument.use_empty() && entry.get(kWeightAttrName))
      continue;

    Value slot =
        LLVM::GEPOp::create(builder, pointer, pointer, table,
                            LLVM::GEPArg(static_cast<int32_t>(entries.size())));
    Value address = LLVM::LoadOp::create(builder, pointer, slot);
    // The inputs come first in the table.
    auto input = static_cast<int64_t>(entries.size());
    replaceWithAddress(builder, converter, argument, address, [&](int64_t dim) {
      return callRuntime(builder, symbols, "nnoptRtGetSize",
                         {func.getArgument(0), createI64(builder, input),
                          createI64(builder, dim)},
                         builder.getI64Type())
          .getResult(0);
    });
    entry.set(kBufferTypeKey, TypeAttr::get(type));
    entries.push_back(entry.getDictionary(func.getContext()));
  }
  func.front().getOperations().splice(func.front().begin(),
                                      prologue.getOperations());
  func->setAttr(kBuffersAttrName, builder.getArrayAttr(entries));
  return func.eraseArguments(packed);
}

namespace {
struct PackArguments : nn::impl::PackArgumentsPassBase<PackArguments> {
  void runOnOperation() override {
    LLVMTypeConverter converter(&getContext());
    SymbolTable symbols(getOperation());
    for (auto func : llvm::to_vector(getOperation().getOps<func::FuncOp>()))
      if (func.isPublic() && failed(packArguments(func, symbols, converter)))
        return signalPassFailure();
  }
};
} // namespace

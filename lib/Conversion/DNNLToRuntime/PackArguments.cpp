//===- PackArguments.cpp - One C signature for all ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "nnopt/Conversion/Passes.h"
#include "nnopt/Transforms/ArgumentRoles.h"

#include "mlir/Conversion/LLVMCommon/MemRefBuilder.h"
#include "mlir/Conversion/LLVMCommon/TypeConverter.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/IR/ImplicitLocOpBuilder.h"

namespace mlir::nn {
#define GEN_PASS_DEF_PACKARGUMENTSPASS
#include "nnopt/Conversion/Passes.h.inc"
} // namespace mlir::nn

using namespace mlir;
using namespace mlir::nn;

static LogicalResult packArguments(func::FuncOp func,
                                   const LLVMTypeConverter &converter) {
  auto builder =
      ImplicitLocOpBuilder::atBlockBegin(func.getLoc(), &func.front());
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
    if (!type.hasStaticShape() || !type.getLayout().isIdentity() ||
        !converter.convertType(type))
      return emitError(func.getLoc())
             << "cannot pass a " << type << " by address";
    packed.set(argument.getArgNumber());
    NamedAttrList entry(func.getArgAttrDict(argument.getArgNumber()));
    // A weight that was packed at load need not be kept.
    if (argument.use_empty() && entry.get(kWeightAttrName))
      continue;

    Value slot =
        LLVM::GEPOp::create(builder, pointer, pointer, table,
                            LLVM::GEPArg(static_cast<int32_t>(entries.size())));
    Value descriptor = MemRefDescriptor::fromStaticShape(
        builder, func.getLoc(), converter, type,
        LLVM::LoadOp::create(builder, pointer, slot));
    argument.replaceAllUsesWith(
        UnrealizedConversionCastOp::create(builder, type, descriptor)
            .getResult(0));
    entry.set(kBufferTypeKey, TypeAttr::get(type));
    entries.push_back(entry.getDictionary(func.getContext()));
  }
  func->setAttr(kBuffersAttrName, builder.getArrayAttr(entries));
  return func.eraseArguments(packed);
}

namespace {
struct PackArguments : nn::impl::PackArgumentsPassBase<PackArguments> {
  void runOnOperation() override {
    LLVMTypeConverter converter(&getContext());
    for (auto func : getOperation().getOps<func::FuncOp>())
      if (func.isPublic() && failed(packArguments(func, converter)))
        return signalPassFailure();
  }
};
} // namespace

//===- PackArguments.cpp - One C signature for all ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/ParallelToRuntime/Captures.h"
#include "nnopt/CodeGen/Passes.h"
#include "nnopt/Transforms/ArgumentRoles.h"

#include "mlir/Conversion/LLVMCommon/MemRefBuilder.h"
#include "mlir/Conversion/LLVMCommon/TypeConverter.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/ImplicitLocOpBuilder.h"

namespace mlir::nn {
#define GEN_PASS_DEF_PACKARGUMENTSPASS
#include "nnopt/CodeGen/Passes.h.inc"
} // namespace mlir::nn

using namespace mlir;
using namespace mlir::nn;

/// Erases the ops whose results nothing uses, such as views that only gave an
/// address.
static void eraseDeadOps(Block &block) {
  for (Operation &op : llvm::make_early_inc_range(llvm::reverse(block)))
    if (isOpTriviallyDead(&op))
      op.erase();
}

/// Gives `address` directly to each use that only needs `buffer`'s address.
/// Most uses are of that kind, and building a memref descriptor takes many ops.
static void forwardAddress(Value buffer, Value address) {
  for (Operation *extract : llvm::make_early_inc_range(buffer.getUsers())) {
    if (!isa<memref::ExtractAlignedPointerAsIndexOp>(extract) ||
        !extract->hasOneUse())
      continue;
    auto cast = dyn_cast<arith::IndexCastOp>(*extract->user_begin());
    if (!cast || !cast->hasOneUse())
      continue;
    if (auto pointer = dyn_cast<LLVM::IntToPtrOp>(*cast->user_begin())) {
      pointer.replaceAllUsesWith(address);
      pointer.erase();
      cast.erase();
      extract->erase();
    }
  }
}

static LogicalResult packArguments(func::FuncOp func,
                                   const LLVMTypeConverter &converter) {
  for (Type argumentType : func.getArgumentTypes()) {
    auto type = dyn_cast<MemRefType>(argumentType);
    if (type && (!type.hasStaticShape() || !type.getLayout().isIdentity() ||
                 !converter.convertType(type)))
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
    forwardAddress(argument, address);
    if (!argument.use_empty()) {
      Value descriptor = MemRefDescriptor::fromStaticShape(
          builder, func.getLoc(), converter, type, address);
      argument.replaceAllUsesWith(castValue(builder, descriptor, type));
    }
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
    for (auto func : getOperation().getOps<func::FuncOp>())
      if (func.isPublic() && failed(packArguments(func, converter)))
        return signalPassFailure();
  }
};
} // namespace

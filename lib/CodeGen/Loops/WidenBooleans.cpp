//===- WidenBooleans.cpp - Booleans in memory as bytes --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "nnopt/CodeGen/Passes.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

namespace mlir::nn {
#define GEN_PASS_DEF_WIDENBOOLEANSPASS
#include "nnopt/CodeGen/Passes.h.inc"
} // namespace mlir::nn

using namespace mlir;

static void widen(LLVM::LoadOp load) {
  OpBuilder builder(load);
  builder.setInsertionPointAfter(load);
  Value byte = load.getResult();
  byte.setType(builder.getI8Type());
  Value zero = LLVM::ZeroOp::create(builder, load.getLoc(), byte.getType());
  auto isSet = LLVM::ICmpOp::create(builder, load.getLoc(),
                                    LLVM::ICmpPredicate::ne, byte, zero);
  byte.replaceAllUsesExcept(isSet, isSet);
}

static void widen(LLVM::StoreOp store) {
  OpBuilder builder(store);
  store.getValueMutable().assign(LLVM::ZExtOp::create(
      builder, store.getLoc(), builder.getI8Type(), store.getValue()));
}

namespace {
struct WidenBooleans : nn::impl::WidenBooleansPassBase<WidenBooleans> {
  void runOnOperation() override {
    getOperation()->walk([](Operation *op) {
      auto load = dyn_cast<LLVM::LoadOp>(op);
      if (load && load.getType().isInteger(1))
        widen(load);
      auto store = dyn_cast<LLVM::StoreOp>(op);
      if (store && store.getValue().getType().isInteger(1))
        widen(store);
    });
  }
};
} // namespace

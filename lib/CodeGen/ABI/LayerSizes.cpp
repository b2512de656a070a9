//===- LayerSizes.cpp - The sizes in a profile ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "CodeGen/ABI/LayerSizes.h"

#include "Conversion/DNNLToRuntime/RuntimeCalls.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;
using namespace mlir::nn;

int64_t LayerSizes::getNumber(const Size &size) {
  if (!llvm::is_contained(sizes, size))
    sizes.push_back(size);
  return static_cast<int64_t>(firstNumber) +
         (llvm::find(sizes, size) - sizes.begin());
}

SmallVector<int64_t> LayerSizes::finish(Value context, size_t numLayers,
                                        SymbolTable &symbols) {
  ImplicitLocOpBuilder builder(scope.getParentOp()->getLoc(), &scope.back());
  SmallVector<int64_t> typical;
  for (const Size &size : sizes) {
    Value value = arith::IndexCastOp::create(
        builder, builder.getI64Type(),
        analysis.materialize(builder, builder.getLoc(), size));
    auto position =
        static_cast<int64_t>(numLayers + firstNumber + typical.size());
    callRuntime(builder, symbols, "nnoptRtNoteSize",
                {context, createI64(builder, position), value});
    typical.push_back(analysis.getTypical(size));
  }
  return typical;
}

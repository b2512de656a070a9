//===- Signedness.cpp - Makes unsigned integers signless ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Upstream ops take only signless integers. The lowerings keep the unsigned
// types for as long as they build, since the types tell them which op to use.
// This step then drops the sign from the types alone.
//
//===----------------------------------------------------------------------===//

#include "Conversion/NNToLinalg/Lowering.h"
#include "nnopt/Conversion/Patterns.h"

#include "mlir/IR/AttrTypeSubElements.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

using namespace mlir;
using namespace mlir::nn;

/// Returns whether `op` means the same on signless integers.
static bool ignoresSigns(Operation *op) {
  return llvm::is_contained({"affine", "arith", "cf", "dnnl", "func", "linalg",
                             "math", "native", "scf", "tensor"},
                            op->getName().getDialectNamespace());
}

/// Returns `value` with the same bits and another `type`.
static TypedAttr reinterpret(TypedAttr value, Type type) {
  if (auto integer = dyn_cast<IntegerAttr>(value))
    return IntegerAttr::get(type, integer.getValue());
  auto shaped = cast<ShapedType>(type);
  if (auto blob = dyn_cast<DenseResourceElementsAttr>(value))
    return cast<TypedAttr>(
        DenseResourceElementsAttr::get(shaped, blob.getRawHandle()));
  return cast<TypedAttr>(
      cast<DenseElementsAttr>(value).bitcast(shaped.getElementType()));
}

void nn::makeSignless(Operation *root) {
  AttrTypeReplacer signless;
  signless.addReplacement([](IntegerType type) -> Type {
    return type.isUnsigned()
               ? IntegerType::get(type.getContext(), type.getWidth())
               : type;
  });

  DenseMap<Value, Type> oldTypes;
  auto retype = [&](ValueRange values) {
    for (Value value : values) {
      Type type = signless.replace(value.getType());
      if (type == value.getType())
        continue;
      oldTypes[value] = value.getType();
      value.setType(type);
    }
  };
  root->walk([&](Operation *op) {
    if (!ignoresSigns(op))
      return;
    retype(op->getResults());
    for (Region &region : op->getRegions())
      for (Block &block : region)
        retype(block.getArguments());
    if (auto function = dyn_cast<FunctionOpInterface>(op))
      function.setType(signless.replace(function.getFunctionType()));
    auto constant = dyn_cast<arith::ConstantOp>(op);
    if (constant && oldTypes.contains(constant))
      constant.setValueAttr(
          reinterpret(constant.getValue(), constant.getType()));
  });

  // The ops of other dialects keep their types, behind casts.
  root->walk([&](Operation *op) {
    for (OpOperand &operand : op->getOpOperands()) {
      Value value = operand.get();
      Type wanted = ignoresSigns(op) ? signless.replace(value.getType())
                                     : oldTypes.lookup(value);
      if (!wanted || wanted == value.getType())
        continue;
      OpBuilder builder(op);
      operand.set(UnrealizedConversionCastOp::create(builder, op->getLoc(),
                                                     wanted, value)
                      .getResult(0));
    }
  });
}

//===- KeptOps.cpp - The kept dialect -------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "nnopt/Dialect/Kept/KeptOps.h"

#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::kept;

#include "nnopt/Dialect/Kept/KeptDialect.cpp.inc"

#define GET_TYPEDEF_CLASSES
#include "nnopt/Dialect/Kept/KeptTypes.cpp.inc"

#define GET_OP_CLASSES
#include "nnopt/Dialect/Kept/KeptOps.cpp.inc"

void KeptDialect::initialize() {
  addOperations<NodeOp, YieldOp>();
  addTypes<UnknownType>();
}

static size_t countDynamicDims(TypeRange types) {
  size_t count = 0;
  for (Type type : types)
    if (auto shaped = dyn_cast<ShapedType>(type))
      count += shaped.getNumDynamicDims();
  return count;
}

LogicalResult NodeOp::verify() {
  auto matches = [](ArrayRef<bool> flags, ValueRange values) {
    return size_t(llvm::count(flags, true)) == values.size();
  };
  if (!matches(getHasInput(), getInputs()) ||
      !matches(getHasOutput(), getOutputs()) ||
      !matches(getHasSize(), getSizes()))
    return emitOpError("expects a true entry for each input, output and size");
  if (getHasSize().size() != countDynamicDims(getResultTypes()))
    return emitOpError("expects an entry for each dynamic dimension");
  if (getSignatures().size() != getGraphs().size())
    return emitOpError("expects a signature for each subgraph");
  return success();
}

SmallVector<OpFoldResult> NodeOp::getMixedShape(unsigned number) {
  size_t position =
      countDynamicDims(TypeRange(getResultTypes()).take_front(number));
  size_t next = llvm::count(getHasSize().take_front(position), true);
  SmallVector<OpFoldResult> shape;
  for (int64_t size : cast<ShapedType>(getType(number)).getShape()) {
    if (ShapedType::isDynamic(size) && getHasSize()[position++])
      shape.push_back(getSizes()[next++]);
    else
      shape.push_back(Builder(getContext()).getIndexAttr(size));
  }
  return shape;
}

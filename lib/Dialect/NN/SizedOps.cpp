//===- SizedOps.cpp - Lists with static and dynamic entries ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "nnopt/Dialect/NN/NNOps.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;
using namespace mlir::nn;

static SmallVector<int64_t> getEntries(Operation *op, StringRef name) {
  Attribute list = op->getAttr(name);
  if (auto single = dyn_cast<IntegerAttr>(list))
    return {single.getInt()};
  return llvm::to_vector(cast<DenseI64ArrayAttr>(list).asArrayRef());
}

static unsigned countDynamicEntries(Operation *op, ArrayRef<StringRef> names) {
  unsigned count = 0;
  for (StringRef name : names)
    count += llvm::count(getEntries(op, name), ShapedType::kDynamic);
  return count;
}

static MutableOperandRange getListOperands(SizedOpInterface op,
                                           StringRef name) {
  SmallVector<StringRef, 4> names = op.getListNames();
  names.erase(llvm::find(names, name), names.end());
  return op.getSizeOperandsMutable().slice(countDynamicEntries(op, names),
                                           countDynamicEntries(op, name));
}

SmallVector<OpFoldResult> SizedOpInterface::getList(StringRef name) {
  Builder builder(getContext());
  return getMixedValues(getEntries(*this, name),
                        getListOperands(*this, name).getAsOperandRange(),
                        builder);
}

void SizedOpInterface::setList(StringRef name, ArrayRef<OpFoldResult> entries) {
  auto [numbers, values] = decomposeMixedValues(llvm::to_vector(entries));
  getListOperands(*this, name).assign(values);
  Builder builder(getContext());
  Operation *op = getOperation();
  if (isa<IntegerAttr>(op->getAttr(name)))
    op->setAttr(name, builder.getI64IntegerAttr(numbers.front()));
  else
    op->setAttr(name, builder.getDenseI64ArrayAttr(numbers));
}

void SizedOpInterface::permuteLists(ArrayRef<int64_t> permutation) {
  for (StringRef name : getListNames())
    setList(name, applyPermutation(getList(name), permutation));
}

LogicalResult SizedOpInterface::verifySizeOperands() {
  unsigned needed = countDynamicEntries(*this, getListNames());
  unsigned given = getSizeOperandsMutable().size();
  if (needed != given)
    return emitOpError("has ")
           << needed << " dynamic entries, but " << given << " size operands";
  return success();
}

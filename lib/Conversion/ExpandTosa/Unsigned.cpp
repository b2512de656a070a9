//===- Unsigned.cpp - TOSA ops on unsigned types --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// TOSA has no unsigned types, but exporters use them for images. MLIR clamps
// them as if they were signed, and joins and slices them into invalid IR.
//
//===----------------------------------------------------------------------===//

#include "Conversion/ExpandTosa/Expansions.h"

#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::from_tosa;

static Value expandClamp(TosaBuilder &b, tosa::ClampOp op) {
  auto getBound = [&](Attribute bound) {
    return b.constant(b.getRewriter().getI64Type(),
                      cast<IntegerAttr>(bound).getValue().zextOrTrunc(64));
  };
  return b.mapResult(Access(op.getInput()), [&](ValueRange args) {
    Value value = b.extend(args[0], /*isUnsigned=*/true);
    value = b.create<arith::MaxUIOp>(value, getBound(op.getMinVal()));
    value = b.create<arith::MinUIOp>(value, getBound(op.getMaxVal()));
    return b.truncate(value, b.getResultElement());
  });
}

static Value expandSlice(TosaBuilder &b, tosa::SliceOp op) {
  DenseIntElementsAttr starts;
  if (!matchPattern(op.getStart(), m_Constant(&starts)))
    return {};
  SmallVector<int64_t> offsets(starts.getValues<int64_t>());
  SmallVector<int64_t> steps(offsets.size(), 1);
  return b.create<tensor::ExtractSliceOp>(op.getInput1(), b.getSizes(offsets),
                                          b.getSizes(b.getResultShape()),
                                          b.getSizes(steps));
}

Value from_tosa::expandUnsigned(TosaBuilder &b, Operation *op) {
  if (!b.getResultElement().isUnsignedInteger())
    return {};
  return TypeSwitch<Operation *, Value>(op)
      .Case([&](tosa::ClampOp op) { return expandClamp(b, op); })
      .Case([&](tosa::SliceOp op) { return expandSlice(b, op); })
      .Case([&](tosa::ConcatOp op) -> Value {
        return b.create<tensor::ConcatOp>(op.getAxis(), op.getInput1());
      })
      .Default([](Operation *) { return Value(); });
}

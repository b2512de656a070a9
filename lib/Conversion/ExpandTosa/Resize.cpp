//===- Resize.cpp - TOSA's resize -----------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/ExpandTosa/Expansions.h"

#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::from_tosa;

namespace {
/// Where an output falls along one axis: `rest / unit` of the way from input
/// `low` to input `high`.
struct Neighbours {
  Neighbours(TosaBuilder &b, Value position, int64_t unit, int64_t size)
      : unit(unit) {
    // The position is negative before the first input.
    Value index =
        b.create<arith::FloorDivSIOp>(position, b.indexConstant(unit));
    rest = b.sub(position, b.mul(index, unit));
    low = b.min(b.max(index, 0), size - 1);
    high = b.min(b.max(b.add(index, 1), 0), size - 1);
  }

  Value getNearest(TosaBuilder &b) const {
    return b.select(b.isLess(b.mul(rest, 2), unit), low, high);
  }

  /// Integers are not divided by the unit.
  Value blend(TosaBuilder &b, Type type,
              function_ref<Value(Value index)> read) const {
    Value weight = b.convert(rest, type);
    bool isFloat = isa<FloatType>(type);
    if (isFloat)
      weight = b.div(weight, unit);
    Value other = b.sub(isFloat ? 1 : unit, weight);
    Value first = b.mul(read(low), other);
    return b.add(first, b.mul(read(high), weight));
  }

  int64_t unit;
  Value rest, low, high;
};
} // namespace

Value from_tosa::expandResize(TosaBuilder &b, Operation *op) {
  auto resize = dyn_cast<tosa::ResizeOp>(op);
  DenseIntElementsAttr scale, offset;
  if (!resize || !matchPattern(resize.getScale(), m_Constant(&scale)) ||
      !matchPattern(resize.getOffset(), m_Constant(&offset)))
    return {};
  Value input = resize.getInput();
  auto locate = [&](int64_t axis) {
    auto ratios = scale.getValues<int64_t>();
    Value position = b.add(b.mul(b.index(1 + axis), ratios[2 * axis + 1]),
                           offset.getValues<int64_t>()[axis]);
    return Neighbours(b, position, ratios[2 * axis],
                      getTensorType(input).getDimSize(1 + axis));
  };
  Type type = getComputeType(b.getResultElement());
  return b.mapResult({}, [&](ValueRange) {
    Neighbours rows = locate(0), columns = locate(1);
    Value batch = b.index(0), channel = b.index(3);
    auto read = [&](Value y, Value x) {
      return b.convert(b.extract(input, {batch, y, x, channel}), type);
    };
    if (getModeName(resize.getMode()) != "BILINEAR") {
      Value y = rows.getNearest(b);
      return read(y, columns.getNearest(b));
    }
    return rows.blend(b, type, [&](Value y) {
      return columns.blend(b, type, [&](Value x) { return read(y, x); });
    });
  });
}

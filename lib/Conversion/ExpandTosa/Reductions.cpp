//===- Reductions.cpp - TOSA's pooling and reductions ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/ExpandTosa/Expansions.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "llvm/ADT/TypeSwitch.h"

#include <limits>

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::from_tosa;

namespace {
/// A maximum or minimum. MLIR starts one from the largest finite float, which
/// then hides an infinity.
struct Extremum {
  template <typename Op>
  Extremum(TosaBuilder &b, Op op)
      : b(b), isMax(!std::is_same_v<Op, tosa::ReduceMinOp>) {
    Type type = getElementType(op.getInput());
    ignoresNaN =
        isa<FloatType>(type) && getModeName(op.getNanMode()) == "IGNORE";
    if (ignoresNaN)
      identity = b.constant(type, std::numeric_limits<double>::quiet_NaN());
    else
      identity = isMax ? b.lowest(type) : b.highest(type);
  }

  /// Reduces the first of `inputs`.
  Value find(ArrayRef<OpFoldResult> sizes, ArrayRef<Access> inputs) const {
    Value init = b.fill(sizes, identity);
    return b.reduce(init, inputs, [&](ValueRange args) -> Value {
      Value best = args.back(), x = args.front();
      if (!ignoresNaN)
        return isMax ? b.max(best, x) : b.min(best, x);
      if (isMax)
        return b.create<arith::MaxNumFOp>(best, x);
      return b.create<arith::MinNumFOp>(best, x);
    });
  }

  TosaBuilder &b;
  bool isMax, ignoresNaN;
  Value identity;
};
} // namespace

/// Returns the inputs of a reduction over each window.
template <typename Op>
static SmallVector<Access> getWindows(TosaBuilder &b, Op op, Value padding) {
  Value padded = b.padImage(op.getInput(), op.getPad(), padding);
  Indices at = b.slide(4, op.getStride(), {1, 1});
  return {{padded, {b.loop(0), at[0], at[1], b.loop(3)}},
          b.getLoopRanges(4, op.getKernel(), padding.getType())};
}

static Value expandMaxPool(TosaBuilder &b, tosa::MaxPool2dOp op) {
  if (!isa<FloatType>(b.getResultElement()))
    return {};
  Extremum max(b, op);
  return max.find(b.getSizes(b.getResultShape()),
                  getWindows(b, op, max.identity));
}

/// Returns, in a body, how many elements of the window are not padding.
static Value countInWindow(TosaBuilder &b, tosa::AvgPool2dOp op) {
  auto along = [&](int64_t axis) {
    Value start = b.mul(b.index(1 + axis), op.getStride()[axis]);
    start = b.sub(start, op.getPad()[2 * axis]);
    Value end = b.min(b.add(start, op.getKernel()[axis]),
                      getTensorType(op.getInput()).getDimSize(1 + axis));
    return b.sub(end, b.max(start, 0));
  };
  Value rows = along(0);
  return b.convert(b.mul(rows, along(1)), b.getRewriter().getI64Type());
}

/// TOSA multiplies by a reciprocal of 31 bits, which decides how ties round.
static Value divideByCount(TosaBuilder &b, Value sum, Value count) {
  Value bits = b.sub(
      64, b.create<math::CountLeadingZerosOp>(b.sub(count, 1)).getResult());
  Value numerator =
      b.create<arith::ShLIOp>(b.constant(sum.getType(), (1 << 30) + 1), bits);
  Value product = b.mul(sum, b.div(numerator, count));
  return b.shiftRounding(product, b.add(bits, 30));
}

static Value expandAvgPool(TosaBuilder &b, tosa::AvgPool2dOp op) {
  Type type = getComputeType(op.getAccType());
  Value inputZero = b.getZeroPoint(op.getInputZp());
  Value outputZero = b.getZeroPoint(op.getOutputZp());
  Value init = b.zeros(b.getSizes(b.getResultShape()), type);
  Value sums =
      b.reduce(init, getWindows(b, op, inputZero), [&](ValueRange args) {
        return b.add(args.back(), b.center(args[0], inputZero, type));
      });
  return b.mapResult({sums}, [&](ValueRange args) {
    Value count = countInWindow(b, op);
    if (isa<FloatType>(type))
      return b.div(args[0], b.convert(count, type));
    Value mean = divideByCount(b, b.convert(args[0], count.getType()), count);
    mean = b.add(mean, b.convert(outputZero, mean.getType()));
    return b.clip(mean, b.getResultElement(), /*isUnsigned=*/false);
  });
}

template <typename Op>
static Value expandAlongAxis(TosaBuilder &b, Op op) {
  constexpr bool kIsSum = std::is_same_v<Op, tosa::ReduceSumOp>;
  Type type = b.getResultElement();
  Value input = op.getInput();
  if (kIsSum ? getComputeType(type) == type : !isa<FloatType>(type))
    return {};
  Reduction loops(b, input, {op.getAxisAttr().getInt()});
  Access elements(input, loops.indices);
  Value reduced;
  if constexpr (kIsSum)
    reduced = b.sum(loops.keptSizes, elements,
                    [](ValueRange args) { return args[0]; });
  else
    reduced = Extremum(b, op).find(loops.keptSizes, elements);
  return b.mapResult(Access(reduced, loops.keptLoops),
                     [](ValueRange args) { return args[0]; });
}

/// Finds the maximum, and then the first element that equals it.
static Value expandArgMax(TosaBuilder &b, tosa::ArgMaxOp op) {
  int64_t axis = op.getAxisAttr().getInt();
  Reduction loops(b, op.getInput(), {axis});
  Access elements(op.getInput(), loops.indices);
  Extremum max(b, op);
  Value best = max.find(loops.keptSizes, elements);
  Value none = b.highest(b.getResultElement());
  Value init = b.fill(loops.keptSizes, none);
  return b.reduce(init, {elements, best}, [&](ValueRange args) {
    Value index = b.convert(b.index(getRank(best)), none.getType());
    // An ignored NaN wins only if there is nothing else.
    Value wins = max.ignoresNaN ? b.isWinner(args[1], args[0])
                                : b.isWinner(args[0], args[1]);
    return b.min(args[2], b.select(wins, index, none));
  });
}

Value from_tosa::expandReduction(TosaBuilder &b, Operation *op) {
  return TypeSwitch<Operation *, Value>(op)
      .Case([&](tosa::MaxPool2dOp op) { return expandMaxPool(b, op); })
      .Case([&](tosa::AvgPool2dOp op) { return expandAvgPool(b, op); })
      .Case<tosa::ReduceMaxOp, tosa::ReduceMinOp, tosa::ReduceSumOp>(
          [&](auto op) { return expandAlongAxis(b, op); })
      .Case([&](tosa::ArgMaxOp op) { return expandArgMax(b, op); })
      .Default([](Operation *) { return Value(); });
}

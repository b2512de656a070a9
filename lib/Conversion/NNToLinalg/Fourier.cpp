//===- Fourier.cpp - Lowers nn.dft ----------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A signal whose length is a power of two is transformed directly, by
// butterflies of radix 2. For any other length, Bluestein's algorithm turns the
// transform into a convolution, which two such transforms compute. The same
// loops serve both cases, since the length may be known only at run time.
//
//===----------------------------------------------------------------------===//

#include "Conversion/NNToLinalg/Lowering.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "llvm/Support/MathExtras.h"

using namespace mlir;
using namespace mlir::nn;

namespace {
struct Complex {
  Value real, imaginary;
};

/// A list of complex numbers is an f64 matrix, whose two rows are the real and
/// the imaginary parts.
class FourierBuilder {
public:
  FourierBuilder(LinalgBuilder &b, DftOp op);
  Value build();

private:
  Complex load(Value list, Value index) {
    Value real = b.extract(list, {zero, index});
    return {real, b.extract(list, {one, index})};
  }
  Value store(const Complex &number, Value list, Value index) {
    list = b.insert(number.real, list, {zero, index});
    return b.insert(number.imaginary, list, {one, index});
  }
  Complex add(const Complex &x, const Complex &y) {
    return {b.add(x.real, y.real), b.add(x.imaginary, y.imaginary)};
  }
  Complex subtract(const Complex &x, const Complex &y) {
    return {b.sub(x.real, y.real), b.sub(x.imaginary, y.imaginary)};
  }
  Complex conjugate(const Complex &x) {
    return {x.real, b.create<arith::NegFOp>(x.imaginary)};
  }
  Complex multiply(const Complex &x, const Complex &y);
  /// Returns the number of bits that `index` needs.
  Value countBits(Value index);
  /// Creates `count` points on the unit circle. `getAngle` gives each one's
  /// angle, as a multiple of pi, in the form of a numerator and a denominator.
  Value createPoints(OpFoldResult count,
                     function_ref<std::pair<Value, Value>(Value)> getAngle);
  /// With `toReversed`, transforms `list` against the op's direction and leaves
  /// the bits of its positions reversed. Without, undoes that but for a factor.
  Value transform(Value list, Value stages, bool toReversed);
  Value createSlots();
  Value createFilter();

  LinalgBuilder &b;
  DftOp op;
  Type i64, f64;
  Value zero, one;
  Sizes sizes;
  /// The signal's length, and the power of two that the lists have.
  OpFoldResult length, padded;
  /// That power's exponent.
  Value numStages;
  Value isDirect;
  /// The elements from `h` to `2h` are the factors for butterflies of span `h`.
  Value twiddles;
  /// Bluestein's factors, or ones if the transform is direct.
  Value chirp;
};
} // namespace

Complex FourierBuilder::multiply(const Complex &x, const Complex &y) {
  Value real = b.mul(x.real, y.real), imaginary = b.mul(x.real, y.imaginary);
  return {b.sub(real, b.mul(x.imaginary, y.imaginary)),
          b.add(imaginary, b.mul(x.imaginary, y.real))};
}

Value FourierBuilder::countBits(Value index) {
  Value zeros = b.create<math::CountLeadingZerosOp>(b.convert(index, i64));
  return b.toIndex(b.sub(64, zeros));
}

FourierBuilder::FourierBuilder(LinalgBuilder &b, DftOp op)
    : b(b), op(op), i64(b.getRewriter().getI64Type()),
      f64(b.getRewriter().getF64Type()), zero(b.indexConstant(0)),
      one(b.indexConstant(1)), sizes(b.getSizes(op.getInput())),
      length(sizes.end()[-2]) {
  // Canonicalization makes all this static if the length is.
  Value last = b.max(b.sub(b.materialize(length), 1), 0);
  Value lowBits = b.create<arith::AndIOp>(last, b.add(last, 1));
  isDirect = b.isEqual(lowBits, 0);
  numStages = countBits(b.select(isDirect, last, b.mul(last, 2)));
  padded = b.create<arith::ShLIOp>(one, numStages).getResult();

  twiddles = createPoints(padded, [&](Value index) {
    Value exponent = b.sub(countBits(b.max(index, 1)), 1);
    Value span = b.create<arith::ShLIOp>(one, exponent);
    return std::pair(b.sub(index, span), span);
  });
  chirp = createPoints(length, [&](Value index) {
    Value count = b.materialize(length), square = b.mul(index, index);
    return std::pair(b.select(isDirect, 0, b.rem(square, b.mul(count, 2))),
                     count);
  });
}

Value FourierBuilder::createPoints(
    OpFoldResult count, function_ref<std::pair<Value, Value>(Value)> getAngle) {
  return b.map({sizes.back(), count}, f64, {}, [&](ValueRange) -> Value {
    auto [numerator, denominator] = getAngle(b.index(1));
    Value angle = b.mul(b.convert(numerator, f64), op.getInverse() ? 1 : -1);
    angle = b.div(angle, b.convert(denominator, f64));
    // The first row holds cosines, which are the sines of the complements.
    Value complement = b.sub(0.5, angle);
    angle = b.select(b.isEqual(b.index(0), 0), complement, angle);
    return b.create<math::SinOp>(b.mul(angle, llvm::numbers::pi));
  });
}

Value FourierBuilder::transform(Value list, Value stages, bool toReversed) {
  return b.iterate(
      OpFoldResult(stages), list, [&](ValueRange stage, Value list) {
        Value exponent =
            toReversed ? b.sub(b.sub(numStages, 1), stage[0]) : stage[0];
        Value span = b.create<arith::ShLIOp>(one, exponent);
        Value blocks =
            b.create<arith::ShRUIOp>(b.materialize(padded), b.add(exponent, 1));
        return b.iterate({blocks, span}, list, [&](ValueRange at, Value list) {
          Value low = b.add(b.mul(b.mul(at[0], 2), span), at[1]),
                high = b.add(low, span);
          Complex twiddle = load(twiddles, b.add(span, at[1]));
          Complex x = load(list, low), y = load(list, high);
          if (!toReversed)
            y = multiply(y, twiddle);
          Complex sum = add(x, y), difference = subtract(x, y);
          if (toReversed)
            difference = multiply(difference, conjugate(twiddle));
          return store(difference, store(sum, list, low), high);
        });
      });
}

/// Returns where in a list each element of a signal starts.
Value FourierBuilder::createSlots() {
  return b.map(length, i64, {}, [&](ValueRange) {
    Value index = b.index(0);
    Value reversed = b.iterate(
        OpFoldResult(numStages), zero, [&](ValueRange bit, Value soFar) {
          Value shifted = b.create<arith::ShRUIOp>(index, bit[0]);
          Value lowest = b.create<arith::AndIOp>(shifted, one);
          return b.add(b.mul(soFar, 2), lowest);
        });
    return b.select(isDirect, reversed, index);
  });
}

/// Returns the transform of what Bluestein's algorithm convolves with.
Value FourierBuilder::createFilter() {
  Value filter = b.zeros({sizes.back(), padded}, f64),
        size = b.materialize(padded);
  filter = b.iterate(length, filter, [&](ValueRange at, Value filter) {
    Complex tap = conjugate(load(chirp, at[0]));
    Value mirrored = b.rem(b.sub(size, at[0]), size);
    return store(tap, store(tap, filter, at[0]), mirrored);
  });
  return transform(filter, b.select(isDirect, 0, numStages),
                   /*toReversed=*/true);
}

Value FourierBuilder::build() {
  Value input = op.getInput(), slots = createSlots(), filter = createFilter();
  Value size = b.materialize(padded);
  // For a direct transform, the loops of the convolution are empty.
  Value extraStages = b.select(isDirect, 0, numStages);
  OpFoldResult numProducts = b.select(isDirect, 0, size);
  Value divisor = b.convert(b.select(isDirect, 1, size), f64);
  if (op.getInverse())
    divisor = b.mul(divisor, b.countElements(length, f64));
  Value scale = b.div(1, divisor);

  auto step = [&](ValueRange row, ValueRange state) -> SmallVector<Value> {
    Value list =
        b.iterate(numProducts, state[1], [&](ValueRange at, Value list) {
          return store({b.constant(f64, 0), b.constant(f64, 0)}, list, at[0]);
        });
    list = b.iterate(length, list, [&](ValueRange at, Value list) {
      auto read = [&](Value part) {
        return b.convert(b.extract(input, join(row, {at[0], part})), f64);
      };
      Complex element = {read(zero), read(one)};
      element = multiply(element, load(chirp, at[0]));
      return store(element, list, b.toIndex(b.extract(slots, at)));
    });
    list = transform(list, extraStages, /*toReversed=*/true);
    list = b.iterate(numProducts, list, [&](ValueRange at, Value list) {
      Complex element = load(list, at[0]);
      return store(multiply(element, load(filter, at[0])), list, at[0]);
    });
    list = transform(list, numStages, /*toReversed=*/false);
    Value output =
        b.iterate(length, state[0], [&](ValueRange at, Value output) {
          Complex element = load(list, at[0]);
          element = multiply(element, load(chirp, at[0]));
          output = b.insert(b.mul(element.real, scale), output,
                            join(row, {at[0], zero}));
          return b.insert(b.mul(element.imaginary, scale), output,
                          join(row, {at[0], one}));
        });
    return {output, list};
  };
  Value output = b.empty(sizes, getElementType(input));
  Value list = b.empty({sizes.back(), padded}, f64);
  return b.iterateMany(ArrayRef(sizes).drop_back(2), {output, list}, step)
      .front();
}

static Value lowerDft(LinalgBuilder &b, DftOp op) {
  return FourierBuilder(b, op).build();
}

void nn::populateFourierLowerings(RewritePatternSet &patterns) {
  addLowerings(patterns, lowerDft);
}

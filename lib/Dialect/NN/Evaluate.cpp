//===- Evaluate.cpp - Runs ops on constants -------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Floats are computed in f64 and rounded once, and integers wrap around.
//
//===----------------------------------------------------------------------===//

#include "Dialect/NN/Evaluate.h"

#include "Dialect/NN/Inference.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "llvm/ADT/APSInt.h"
#include "llvm/ADT/TypeSwitch.h"

#include <cmath>

using namespace mlir;
using namespace mlir::nn;

/// A result may be this much larger than the operands that it replaces.
static constexpr size_t kGrowthFactor = 2;
/// A matmul that needs more multiplications is left to oneDNN.
static constexpr int64_t kMaxMultiplications = 1 << 26;

//===----------------------------------------------------------------------===//
// Scalars
//===----------------------------------------------------------------------===//

static double maximum(double lhs, double rhs) {
  return std::isnan(lhs) || lhs > rhs ? lhs : rhs;
}

static double minimum(double lhs, double rhs) { return -maximum(-lhs, -rhs); }

static double apply(ScalarFnAttr fn, double x, double y) {
  auto clip = [](double value, double low, double high) {
    return minimum(maximum(value, low), high);
  };
  switch (fn.getKind()) {
  case ScalarKind::Add:
    return x + y;
  case ScalarKind::Sub:
    return x - y;
  case ScalarKind::Mul:
    return x * y;
  case ScalarKind::Div:
    return x / y;
  case ScalarKind::Pow:
    return std::pow(x, y);
  case ScalarKind::Max:
    return maximum(x, y);
  case ScalarKind::Min:
    return minimum(x, y);
  case ScalarKind::ReluGrad:
    return x > 0 ? y : 0;
  case ScalarKind::Abs:
    return std::abs(x);
  case ScalarKind::Neg:
    return -x;
  case ScalarKind::Reciprocal:
    return 1 / x;
  case ScalarKind::Sqrt:
    return std::sqrt(x);
  case ScalarKind::Rsqrt:
    return 1 / std::sqrt(x);
  case ScalarKind::Exp:
    return std::exp(x);
  case ScalarKind::Log:
    return std::log(x);
  case ScalarKind::Erf:
    return std::erf(x);
  case ScalarKind::Tanh:
    return std::tanh(x);
  case ScalarKind::Sigmoid:
    return 1 / (1 + std::exp(-x));
  case ScalarKind::Relu:
    return maximum(x, 0);
  case ScalarKind::LeakyRelu:
    return x > 0 ? x : fn.getParameter(0) * x;
  case ScalarKind::Elu:
    return x > 0 ? x : fn.getParameter(0) * std::expm1(x);
  case ScalarKind::Clip:
    return clip(x, fn.getParameter(0), fn.getParameter(1));
  case ScalarKind::HardSigmoid:
    return clip(fn.getParameter(0) * x + fn.getParameter(1), 0, 1);
  case ScalarKind::HardSwish:
    return x * clip(x / 6 + 0.5, 0, 1);
  case ScalarKind::Gelu:
    return x / 2 * (1 + std::erf(x * llvm::numbers::inv_sqrt2));
  case ScalarKind::GeluTanh:
    return x / 2 *
           (1 + std::tanh(std::sqrt(2 * llvm::numbers::inv_pi) *
                          (x + 0.044715 * x * x * x)));
  }
  llvm_unreachable("unknown scalar function");
}

static int64_t apply(ScalarKind kind, int64_t x, int64_t y) {
  auto wrap = [](uint64_t value) { return static_cast<int64_t>(value); };
  switch (kind) {
  case ScalarKind::Add:
    return wrap(uint64_t(x) + y);
  case ScalarKind::Sub:
    return wrap(uint64_t(x) - y);
  case ScalarKind::Mul:
    return wrap(uint64_t(x) * y);
  case ScalarKind::Div:
    return y == 0 || y == -1 ? wrap(uint64_t(x) * y) : x / y;
  case ScalarKind::Max:
    return std::max(x, y);
  case ScalarKind::Min:
    return std::min(x, y);
  case ScalarKind::Abs:
    return x < 0 ? wrap(-uint64_t(x)) : x;
  case ScalarKind::Neg:
    return wrap(-uint64_t(x));
  case ScalarKind::Relu:
    return std::max<int64_t>(x, 0);
  default:
    llvm_unreachable("the op's verifier allows only floats");
  }
}

//===----------------------------------------------------------------------===//
// Tensors
//===----------------------------------------------------------------------===//

namespace {
/// Maps an index to a position among a tensor's elements.
struct Layout {
  SmallVector<int64_t> strides;
  int64_t offset = 0;
};
} // namespace

/// The layout of `shape` once broadcast to `rank` dimensions.
static Layout getLayout(ArrayRef<int64_t> shape, size_t rank) {
  Layout layout{SmallVector<int64_t>(rank, 0)};
  int64_t stride = 1;
  for (auto [entry, size] :
       llvm::zip(llvm::reverse(layout.strides), llvm::reverse(shape))) {
    entry = size == 1 ? 0 : stride;
    stride *= size;
  }
  return layout;
}

static Layout getLayout(RankedTensorType type) {
  return getLayout(type.getShape(), type.getRank());
}

/// Calls `visit` with each index of `shape` as a position in all three layouts.
template <typename Visit>
static void walk(ArrayRef<int64_t> shape, const Layout &a, const Layout &b,
                 const Layout &c, Visit visit) {
  SmallVector<int64_t> index(shape.size(), 0);
  int64_t i = a.offset, j = b.offset, k = c.offset;
  for (int64_t left = ShapedType::getNumElements(shape); left > 0; --left) {
    visit(i, j, k);
    for (size_t dim = shape.size(); dim-- > 0;) {
      bool carries = ++index[dim] == shape[dim];
      int64_t step = carries ? 1 - std::exchange(index[dim], 0) : 1;
      i += step * a.strides[dim];
      j += step * b.strides[dim];
      k += step * c.strides[dim];
      if (!carries)
        break;
    }
  }
}

static void copy(ArrayRef<int64_t> shape, const ConstantData &from,
                 const Layout &fromLayout, ConstantBuilder &to,
                 const Layout &toLayout) {
  walk(shape, toLayout, fromLayout, fromLayout,
       [&](int64_t i, int64_t j, int64_t) { to.copy(i, from, j); });
}

static ElementsAttr gather(RankedTensorType type, const ConstantData &from,
                           const Layout &layout) {
  ConstantBuilder result(type);
  copy(type.getShape(), from, layout, result, getLayout(type));
  return result.finish();
}

static bool isFloat(RankedTensorType type) {
  return isa<FloatType>(type.getElementType());
}

static ElementsAttr map(ScalarFnAttr fn, RankedTensorType type,
                        const ConstantData &lhs, const Layout &lhsLayout,
                        const ConstantData &rhs, const Layout &rhsLayout) {
  ConstantBuilder result(type);
  bool onFloats = isFloat(type);
  walk(type.getShape(), getLayout(type), lhsLayout, rhsLayout,
       [&](int64_t i, int64_t j, int64_t k) {
         if (onFloats)
           result.setFloat(i, apply(fn, lhs.getFloat(j), rhs.getFloat(k)));
         else
           result.setInteger(
               i, apply(fn.getKind(), lhs.getInteger(j), rhs.getInteger(k)));
       });
  return result.finish();
}

static ElementsAttr evaluateCast(RankedTensorType type,
                                 const ConstantData &input) {
  ConstantBuilder result(type);
  unsigned width = type.getElementTypeBitWidth();
  bool fromFloat = isFloat(input.getType());
  for (int64_t i = 0, end = type.getNumElements(); i < end; ++i) {
    if (width == 1) {
      result.setInteger(i, fromFloat ? input.getFloat(i) != 0
                                     : input.getInteger(i) != 0);
    } else if (isFloat(type)) {
      result.setFloat(i, fromFloat ? input.getFloat(i)
                                   : static_cast<double>(input.getInteger(i)));
    } else if (fromFloat) {
      llvm::APSInt saturated(width, /*isUnsigned=*/false);
      bool isExact = false;
      APFloat(input.getFloat(i))
          .convertToInteger(saturated, APFloat::rmTowardZero, &isExact);
      result.setInteger(i, saturated.getExtValue());
    } else {
      result.setInteger(i, input.getInteger(i));
    }
  }
  return result.finish();
}

/// Combines the products of `lhs` and `rhs`, or else the elements of `lhs`,
/// over `space` into the positions `target`. `count` of them go to each
/// position.
static ElementsAttr accumulate(RankedTensorType type, ReduceKind kind,
                               int64_t count, ArrayRef<int64_t> space,
                               const Layout &target, const ConstantData &lhs,
                               const Layout &lhsLayout,
                               const ConstantData *rhs = nullptr,
                               const Layout *rhsLayout = nullptr) {
  ConstantBuilder result(type);
  bool isMax = kind == ReduceKind::Max;
  int64_t divisor = kind == ReduceKind::Mean ? count : 1;
  const Layout &other = rhs ? *rhsLayout : lhsLayout;
  if (isFloat(type)) {
    SmallVector<double> totals(type.getNumElements(), isMax ? -HUGE_VAL : 0);
    walk(space, target, lhsLayout, other, [&](int64_t i, int64_t j, int64_t k) {
      double term = lhs.getFloat(j) * (rhs ? rhs->getFloat(k) : 1);
      totals[i] = isMax ? maximum(totals[i], term) : totals[i] + term;
    });
    for (int64_t i = 0; i < type.getNumElements(); ++i)
      result.setFloat(i, totals[i] / static_cast<double>(divisor));
    return result.finish();
  }
  unsigned width = type.getElementTypeBitWidth();
  SmallVector<int64_t> totals(type.getNumElements(),
                              isMax ? llvm::minIntN(width) : 0);
  walk(space, target, lhsLayout, other, [&](int64_t i, int64_t j, int64_t k) {
    int64_t term =
        apply(ScalarKind::Mul, lhs.getInteger(j), rhs ? rhs->getInteger(k) : 1);
    totals[i] =
        apply(isMax ? ScalarKind::Max : ScalarKind::Add, totals[i], term);
  });
  for (int64_t i = 0; i < type.getNumElements(); ++i)
    result.setInteger(i, apply(ScalarKind::Div, totals[i], divisor));
  return result.finish();
}

static ElementsAttr evaluateMatmul(MatmulOp op, RankedTensorType type,
                                   const ConstantData &lhs,
                                   const ConstantData &rhs) {
  size_t rank = type.getRank();
  ArrayRef<int64_t> lhsShape = lhs.getType().getShape();
  int64_t inner = lhsShape.drop_back(op.getTransposeLhs() ? 1 : 0).back();
  if (inner > 0 && type.getNumElements() > kMaxMultiplications / inner)
    return {};
  // Walk [batch..., row, column, inner]. Each layout ignores one of the three.
  auto getOperandLayout = [&](const ConstantData &data, bool swap,
                              size_t ignored) {
    Layout layout = getLayout(data.getType().getShape(), rank);
    if (swap)
      std::swap(layout.strides[rank - 2], layout.strides[rank - 1]);
    layout.strides.insert(layout.strides.begin() + ignored, 0);
    return layout;
  };
  Layout rhsLayout = getOperandLayout(rhs, !op.getTransposeRhs(), rank - 2);
  Layout target = getLayout(type);
  target.strides.push_back(0);
  SmallVector<int64_t> space(type.getShape());
  space.push_back(inner);
  return accumulate(type, ReduceKind::Sum, inner, space, target, lhs,
                    getOperandLayout(lhs, op.getTransposeLhs(), rank - 1), &rhs,
                    &rhsLayout);
}

static ElementsAttr evaluatePad(PadOp op, RankedTensorType type,
                                const ConstantData &input) {
  ConstantBuilder result(type);
  for (int64_t i = 0, end = type.getNumElements(); i < end; ++i) {
    if (auto value = dyn_cast<FloatAttr>(op.getValue()))
      result.setFloat(i, value.getValueAsDouble());
    else
      result.setInteger(
          i, static_cast<int64_t>(
                 cast<IntegerAttr>(op.getValue()).getValue().getZExtValue()));
  }
  Layout interior = getLayout(type);
  interior.offset = linearize(op.getLow(), interior.strides);
  copy(input.getType().getShape(), input, getLayout(input.getType()), result,
       interior);
  return result.finish();
}

static ElementsAttr evaluateConcat(ConcatOp op, RankedTensorType type,
                                   ArrayRef<ConstantData> inputs) {
  ConstantBuilder result(type);
  Layout part = getLayout(type);
  for (const ConstantData &input : inputs) {
    ArrayRef<int64_t> shape = input.getType().getShape();
    copy(shape, input, getLayout(input.getType()), result, part);
    part.offset += shape[op.getAxis()] * part.strides[op.getAxis()];
  }
  return result.finish();
}

static ElementsAttr reshape(RankedTensorType type, const ConstantData &input) {
  if (auto blob = dyn_cast<DenseResourceElementsAttr>(input.getAttribute()))
    return DenseResourceElementsAttr::get(type, blob.getRawHandle());
  return cast<DenseElementsAttr>(input.getAttribute()).reshape(type);
}

/// Computes the result number `number` of `op`, or returns null.
static ElementsAttr evaluateResult(Operation *op, unsigned number,
                                   RankedTensorType type,
                                   ArrayRef<ConstantData> operands) {
  const ConstantData &input = operands.front();
  const ConstantData &other = operands.back();
  Layout layout = getLayout(input.getType());
  size_t rank = type.getRank();
  return TypeSwitch<Operation *, ElementsAttr>(op)
      .Case([&](ElementwiseOpInterface op) {
        return map(op.getScalarFn(), type, input,
                   getLayout(input.getType().getShape(), rank), other,
                   getLayout(other.getType().getShape(), rank));
      })
      .Case([&](BiasAddOp op) {
        Layout bias{SmallVector<int64_t>(rank, 0)};
        bias.strides[getChannelDim(op.getDataFormat(), type.getRank())] = 1;
        return map(ScalarFnAttr::get(op.getContext(), ScalarKind::Add, {}),
                   type, input, layout, other, bias);
      })
      .Case([&](CastOp) { return evaluateCast(type, input); })
      .Case([&](MatmulOp op) { return evaluateMatmul(op, type, input, other); })
      .Case([&](ReduceOp op) {
        int64_t count =
            input.size() / std::max<int64_t>(type.getNumElements(), 1);
        return accumulate(type, op.getKind(), count, input.getType().getShape(),
                          getLayout(type), input, layout);
      })
      .Case([&](TransposeOp op) {
        applyPermutationToVector(layout.strides, op.getPermutation());
        return gather(type, input, layout);
      })
      .Case([&](SliceOp op) {
        for (auto [stride, start, step] :
             llvm::zip(layout.strides, op.getStarts(), op.getSteps())) {
          layout.offset += stride * start;
          stride *= step;
        }
        return gather(type, input, layout);
      })
      .Case([&](SplitOp op) {
        for (int64_t size : op.getSizes().take_front(number))
          layout.offset += size * layout.strides[op.getAxis()];
        return gather(type, input, layout);
      })
      .Case([&](PadOp op) { return evaluatePad(op, type, input); })
      .Case([&](ConcatOp op) { return evaluateConcat(op, type, operands); })
      .Default(ElementsAttr());
}

/// Returns the result of an op that keeps a splat a splat, or null.
static ElementsAttr evaluateSplat(Operation *op, RankedTensorType type,
                                  ArrayRef<ConstantData> operands) {
  if (!isa<ElementwiseOpInterface, CastOp, TransposeOp, SliceOp, SplitOp>(op) ||
      type.getNumElements() == 0 ||
      !llvm::all_of(operands, std::mem_fn(&ConstantData::isSplat)))
    return {};
  RankedTensorType single = type.clone(SmallVector<int64_t>(type.getRank(), 1));
  return cast<DenseElementsAttr>(evaluateResult(op, 0, single, operands))
      .resizeSplat(type);
}

FailureOr<SmallVector<ElementsAttr>>
nn::evaluate(Operation *op, ArrayRef<ConstantData> operands) {
  if (operands.empty() || !isa<NNDialect>(op->getDialect()))
    return failure();
  size_t storedBytes = 0;
  for (const ConstantData &operand : operands)
    storedBytes += operand.getBytes().size();
  // Widening the elements of a weight does not count as blowing it up.
  size_t growth = isa<CastOp>(op) ? sizeof(double) : kGrowthFactor;
  size_t budget = std::max(kMinBlobBytes, growth * storedBytes);

  SmallVector<ElementsAttr> results;
  for (OpResult result : op->getResults()) {
    RankedTensorType type = getTensorType(result);
    if (!type.hasStaticShape())
      return failure();
    ElementsAttr value = isa<ReshapeOp, IdentityOp>(op)
                             ? reshape(type, operands.front())
                             : evaluateSplat(op, type, operands);
    // A huge splat is cheap to store, but not to read element by element.
    bool isAffordable = getSizeInBytes(type) <= budget &&
                        operands.front().size() <=
                            std::max<int64_t>(kMaxMultiplications, budget);
    if (!value && isAffordable)
      value = evaluateResult(op, result.getResultNumber(), type, operands);
    if (!value)
      return failure();
    results.push_back(value);
  }
  return results;
}

FailureOr<SmallVector<ElementsAttr>> nn::evaluate(Operation *op) {
  SmallVector<ConstantData, 2> operands;
  for (Value operand : op->getOperands()) {
    std::optional<ConstantData> data = ConstantData::match(operand);
    if (!data)
      return failure();
    operands.push_back(*data);
  }
  return evaluate(op, operands);
}

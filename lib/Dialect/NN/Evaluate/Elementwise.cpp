//===- Elementwise.cpp - Evaluates the ops that map elements --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Dialect/NN/Evaluate/Evaluator.h"

#include "llvm/ADT/APSInt.h"
#include "llvm/ADT/TypeSwitch.h"

#include <cmath>

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::evaluator;

static double maximum(double lhs, double rhs) {
  return std::isnan(lhs) || lhs > rhs ? lhs : rhs;
}

static double minimum(double lhs, double rhs) { return -maximum(-lhs, -rhs); }

double evaluator::apply(ScalarFnAttr fn, double x, double y) {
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
  case ScalarKind::Rem:
    return std::fmod(x, y);
  case ScalarKind::Floor:
    return std::floor(x);
  case ScalarKind::Ceil:
    return std::ceil(x);
  case ScalarKind::Round:
    return std::nearbyint(x);
  case ScalarKind::Sin:
    return std::sin(x);
  case ScalarKind::Cos:
    return std::cos(x);
  case ScalarKind::Softplus:
    return maximum(x, 0) + std::log1p(std::exp(-std::abs(x)));
  case ScalarKind::Mish:
    return x * std::tanh(std::log1p(std::exp(x)));
  case ScalarKind::Silu:
    return x / (1 + std::exp(-x));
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
  case ScalarKind::Tan:
    return std::tan(x);
  case ScalarKind::Asin:
    return std::asin(x);
  case ScalarKind::Acos:
    return std::acos(x);
  case ScalarKind::Atan:
    return std::atan(x);
  case ScalarKind::Sinh:
    return std::sinh(x);
  case ScalarKind::Cosh:
    return std::cosh(x);
  case ScalarKind::Asinh:
    return std::asinh(x);
  case ScalarKind::Acosh:
    return std::acosh(x);
  case ScalarKind::Atanh:
    return std::atanh(x);
  case ScalarKind::Expm1:
    return std::expm1(x);
  case ScalarKind::Log1p:
    return std::log1p(x);
  case ScalarKind::BitwiseAnd:
  case ScalarKind::BitwiseOr:
  case ScalarKind::BitwiseXor:
  case ScalarKind::ShiftLeft:
  case ScalarKind::ShiftRight:
  case ScalarKind::SplitMix:
    llvm_unreachable("the op's verifier allows only integers");
  }
  llvm_unreachable("unknown scalar function");
}

uint64_t evaluator::apply(ScalarFnAttr fn, uint64_t x, uint64_t y) {
  switch (fn.getKind()) {
  case ScalarKind::Add:
    return x + y;
  case ScalarKind::Sub:
    return x - y;
  case ScalarKind::Mul:
    return x * y;
  case ScalarKind::Div:
    return y == 0 ? 0 : x / y;
  case ScalarKind::Rem:
    return y == 0 ? 0 : x % y;
  case ScalarKind::Pow: {
    uint64_t power = 1;
    for (; y != 0; y /= 2, x *= x)
      power *= y % 2 == 0 ? 1 : x;
    return power;
  }
  case ScalarKind::Max:
    return std::max(x, y);
  case ScalarKind::Min:
    return std::min(x, y);
  case ScalarKind::Neg:
    return -x;
  case ScalarKind::BitwiseAnd:
    return x & y;
  case ScalarKind::BitwiseOr:
    return x | y;
  case ScalarKind::BitwiseXor:
    return x ^ y;
  case ScalarKind::ShiftLeft:
    return y < 64 ? x << y : 0;
  case ScalarKind::ShiftRight:
    return y < 64 ? x >> y : 0;
  case ScalarKind::SplitMix:
    x += (y + 1) * 0x9e3779b97f4a7c15;
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
    x = (x ^ x >> 27) * 0x94d049bb133111eb;
    return x ^ x >> 31;
  case ScalarKind::Abs:
  case ScalarKind::Relu:
    return x;
  default:
    llvm_unreachable("the op's verifier allows only floats");
  }
}

int64_t evaluator::apply(ScalarFnAttr fn, int64_t x, int64_t y) {
  auto negated = static_cast<int64_t>(-static_cast<uint64_t>(x));
  switch (fn.getKind()) {
  case ScalarKind::Div:
    if (y == -1)
      return negated;
    return y == 0 ? 0 : x / y;
  case ScalarKind::Rem:
    return y == 0 || y == -1 ? 0 : x % y;
  case ScalarKind::Max:
    return std::max(x, y);
  case ScalarKind::Min:
    return std::min(x, y);
  case ScalarKind::Abs:
    return x < 0 ? negated : x;
  case ScalarKind::Relu:
    return std::max<int64_t>(x, 0);
  case ScalarKind::ShiftRight:
    return x >> std::min<uint64_t>(y, 63);
  case ScalarKind::Pow:
    if (y < 0 && x != 1 && x != -1)
      return 0;
    [[fallthrough]];
  default:
    // The other functions give the same bits whether or not there is a sign.
    return static_cast<int64_t>(
        apply(fn, static_cast<uint64_t>(x), static_cast<uint64_t>(y)));
  }
}

template <typename Number>
static bool compare(Predicate predicate, Number x, Number y) {
  switch (predicate) {
  case Predicate::Eq:
    return x == y;
  case Predicate::Ne:
    return x != y;
  case Predicate::Lt:
    return x < y;
  case Predicate::Le:
    return x <= y;
  case Predicate::Gt:
    return x > y;
  case Predicate::Ge:
    return x >= y;
  }
  llvm_unreachable("unknown predicate");
}

/// Calls `function` on the first operand and the last, which may be the same.
template <typename Function>
static ElementsAttr map(const Request &request, const Layout &rhsLayout,
                        Function function) {
  const ConstantData &lhs = request.operands.front();
  const ConstantData &rhs = request.operands.back();
  RankedTensorType type = request.type;
  return withNumberType(lhs.getType(), [&](auto zero) {
    using Number = decltype(zero);
    ConstantBuilder result(type);
    walk(type.getShape(), type, Layout(lhs, type.getRank()), rhsLayout,
         [&](int64_t i, int64_t j, int64_t k) {
           store(result, i,
                 function(load<Number>(lhs, j), load<Number>(rhs, k)));
         });
    return result.finish();
  });
}

static ElementsAttr evaluateSelect(RankedTensorType type,
                                   ArrayRef<ConstantData> operands) {
  ConstantBuilder result(type);
  size_t rank = type.getRank();
  int64_t next = 0;
  walk(type.getShape(), Layout(operands[0], rank), Layout(operands[1], rank),
       Layout(operands[2], rank), [&](int64_t i, int64_t j, int64_t k) {
         bool holds = operands[0].getInteger(i) != 0;
         result.copy(next++, operands[holds ? 1 : 2], holds ? j : k);
       });
  return result.finish();
}

static uint64_t saturate(double number, Type type) {
  llvm::APSInt integer(type.getIntOrFloatBitWidth(), type.isUnsignedInteger());
  bool isExact = false;
  APFloat(number).convertToInteger(integer, APFloat::rmTowardZero, &isExact);
  return integer.getZExtValue();
}

static ElementsAttr evaluateCast(RankedTensorType type,
                                 const ConstantData &input) {
  // All the weights of a model in f16 come this way.
  if (type.getElementType().isF32() &&
      isNarrowFloat(input.getType().getElementType())) {
    ConstantBuilder result(type);
    result.widen(input);
    return result.finish();
  }
  return withNumberType(input.getType(), [&](auto zero) {
    using Number = decltype(zero);
    ConstantBuilder result(type);
    Type element = type.getElementType();
    for (int64_t i : llvm::seq(type.getNumElements())) {
      auto number = load<Number>(input, i);
      if (element.isInteger(1))
        store(result, i, number != 0);
      else if (isa<FloatType>(element))
        store(result, i, static_cast<double>(number));
      else if constexpr (std::is_floating_point_v<Number>)
        store(result, i, saturate(number, element));
      else
        store(result, i, number);
    }
    return result.finish();
  });
}

ElementsAttr evaluator::evaluateElementwise(const Request &request) {
  RankedTensorType type = request.type;
  ArrayRef<ConstantData> operands = request.operands;
  size_t rank = type.getRank();
  auto applying = [](ScalarFnAttr fn) {
    return [fn](auto x, auto y) { return apply(fn, x, y); };
  };
  return TypeSwitch<Operation *, ElementsAttr>(request.op)
      .Case([&](ElementwiseOpInterface op) {
        return map(request, Layout(operands.back(), rank),
                   applying(op.getScalarFn()));
      })
      .Case([&](BiasAddOp op) {
        Layout bias(ArrayRef<int64_t>(), rank);
        bias.strides[getChannelDim(op.getDataFormat(), type.getRank())] = 1;
        return map(
            request, bias,
            applying(ScalarFnAttr::get(op.getContext(), ScalarKind::Add, {})));
      })
      .Case([&](CompareOp op) {
        Predicate predicate = op.getPredicate();
        return map(request, Layout(operands.back(), rank),
                   [&](auto x, auto y) { return compare(predicate, x, y); });
      })
      .Case([&](SelectOp) { return evaluateSelect(type, operands); })
      .Case([&](BitcastOp) {
        ConstantBuilder result(type);
        for (int64_t i : llvm::seq(type.getNumElements()))
          result.copy(i, operands.front(), i);
        return result.finish();
      })
      .Case([&](CastOp) { return evaluateCast(type, operands.front()); })
      .Default(ElementsAttr());
}

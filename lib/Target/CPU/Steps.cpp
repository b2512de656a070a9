//===- Steps.cpp - The elementwise functions that kernels have ------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Target/CPU/Steps.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::nn;

namespace {
enum Property : unsigned { Native = 1, NoPostOp = 2, DropsNaN = 4, Costly = 8 };

struct Row {
  ScalarKind kind;
  const char *algorithm;
  unsigned properties;
  /// The function's own parameters, if it has any, take the place of these.
  double alpha = 0, beta = 0;
};
} // namespace

// Fusion, costs and the lowering all read this table.
static constexpr Row kSteps[] = {
    {ScalarKind::Add, "binary_add", Native},
    {ScalarKind::Sub, "binary_sub", 0},
    {ScalarKind::Mul, "binary_mul", Native},
    {ScalarKind::Div, "binary_div", Native},
    {ScalarKind::Abs, "eltwise_abs", Native},
    {ScalarKind::Clip, "eltwise_clip_v2", Native | DropsNaN},
    {ScalarKind::Elu, "eltwise_elu", Native | Costly},
    {ScalarKind::Gelu, "eltwise_gelu_erf", Native | DropsNaN | Costly},
    {ScalarKind::GeluTanh, "eltwise_gelu_tanh", Native | Costly},
    {ScalarKind::HardSigmoid, "eltwise_hardsigmoid", Native | DropsNaN},
    {ScalarKind::HardSwish, "eltwise_hardswish", Native, 1.0 / 6, 0.5},
    {ScalarKind::LeakyRelu, "eltwise_relu", Native},
    {ScalarKind::Mish, "eltwise_mish", Native | Costly},
    {ScalarKind::Neg, "eltwise_linear", Native, -1, -0.0},
    {ScalarKind::Relu, "eltwise_relu", Native},
    {ScalarKind::Sigmoid, "eltwise_logistic", Native | DropsNaN | Costly},
    {ScalarKind::Silu, "eltwise_swish", Native | Costly, 1},
    {ScalarKind::Sqrt, "eltwise_sqrt", NoPostOp},
    {ScalarKind::Tanh, "eltwise_tanh", Native | Costly},
};

std::optional<Step> Step::get(ScalarFnAttr fn) {
  const Row *row = llvm::find_if(
      kSteps, [&](const Row &other) { return other.kind == fn.getKind(); });
  if (row == std::end(kSteps))
    return std::nullopt;
  size_t numParameters = fn.getParameters().size();
  auto has = [&](Property flag) { return (row->properties & flag) != 0; };
  Step step{row->algorithm,
            numParameters > 0 ? fn.getParameter(0) : row->alpha,
            numParameters > 1 ? fn.getParameter(1) : row->beta,
            has(Native),
            !has(NoPostOp),
            has(DropsNaN),
            has(Costly)};
  // With no slope, oneDNN takes a maximum.
  step.dropsNaN |= step.algorithm == "eltwise_relu" && step.alpha == 0;
  // oneDNN refuses bounds that are crossed, or NaN.
  if (fn.getKind() == ScalarKind::Clip && !(step.alpha <= step.beta))
    return std::nullopt;
  return step;
}

bool nn::isNativeStep(ScalarFnAttr fn) {
  std::optional<Step> step = Step::get(fn);
  return step && step->isNative;
}

bool nn::primitiveDropsNaN(ScalarFnAttr fn) {
  std::optional<Step> step = Step::get(fn);
  return step && step->dropsNaN;
}

bool nn::primitiveDropsNaN(Operation *op) {
  auto elementwise = dyn_cast<ElementwiseOpInterface>(op);
  return isa<FloatType>(getElementTypeOrSelf(op->getResult(0))) &&
         (isa<MaxPoolGradOp, MaxPoolOp, RecurrentOp, ReluGradOp, SoftmaxOp>(
              op) ||
          (elementwise && primitiveDropsNaN(elementwise.getScalarFn())));
}

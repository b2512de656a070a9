//===- Formulas.h - The activations that native kernels have --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_RUNTIME_NATIVE_VECTOR_FORMULAS_H
#define NNOPT_RUNTIME_NATIVE_VECTOR_FORMULAS_H

#include "Native/Vector/Normal.h"

namespace nnopt::runtime::NNOPT_ISA {

/// Calls `add` with oneDNN's name for each function, and its formula for a
/// vector. `alpha` and `beta` mean what they do in oneDNN.
template <typename Add>
NNOPT_INLINE inline void listFormulas(float alpha, float beta, Add add) {
  // This one comes first, as kIdentity says.
  add("", [](auto x) NNOPT_INLINE { return x; });
  add("eltwise_abs", [](auto x) NNOPT_INLINE { return abs(x); });
  add("eltwise_clip_v2",
      [=](auto x) NNOPT_INLINE { return clamp(x, alpha, beta); });
  add("eltwise_elu", [=](auto x) NNOPT_INLINE {
    return x > 0.0F ? x : alpha * (exp(x) - 1.0F);
  });
  add("eltwise_gelu_erf",
      [](auto x) NNOPT_INLINE { return x * normalDistribution(x); });
  // (1 + tanh(u)) / 2 is the logistic function of 2u.
  add("eltwise_gelu_tanh", [](auto x) NNOPT_INLINE {
    return gate(x, 1.59576912F, x + 0.044715F * x * x * x);
  });
  add("eltwise_hardsigmoid",
      [=](auto x) NNOPT_INLINE { return clamp(alpha * x + beta, 0, 1); });
  add("eltwise_hardswish",
      [=](auto x) NNOPT_INLINE { return x * clamp(alpha * x + beta, 0, 1); });
  add("eltwise_linear", [=](auto x) NNOPT_INLINE { return alpha * x + beta; });
  add("eltwise_logistic",
      [](auto x) NNOPT_INLINE { return gate(splat<decltype(x)>(1), 1, x); });
  // With e = exp(x), tanh(log(1 + e)) is n / (n + 2) for n = e * (e + 2). That
  // has reached 1 long before n overflows.
  add("eltwise_mish", [](auto x) NNOPT_INLINE {
    auto e = exp(clamp(x, -100, 20));
    auto n = e * (e + 2.0F);
    return x * (n / (n + 2.0F));
  });
  add("eltwise_relu",
      [=](auto x) NNOPT_INLINE { return x > 0.0F ? x : alpha * x; });
  add("eltwise_swish", [=](auto x) NNOPT_INLINE { return gate(x, alpha, x); });
  add("eltwise_tanh", [](auto x) NNOPT_INLINE { return tanh(x); });
}

} // namespace nnopt::runtime::NNOPT_ISA

#endif // NNOPT_RUNTIME_NATIVE_VECTOR_FORMULAS_H

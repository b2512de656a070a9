//===- Translation.h - From the runtime's terms to oneDNN's and back ------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_RUNTIME_ONEDNN_TRANSLATION_H
#define NNOPT_RUNTIME_ONEDNN_TRANSLATION_H

#include "Core/Description.h"

#include "oneapi/dnnl/dnnl.hpp"

namespace nnopt::runtime {

dnnl::algorithm findAlgorithm(const std::string &name);

/// Returns the tensor as the caller has it.
dnnl::memory::desc getGivenDesc(const Description::Tensor &tensor);
/// Returns the same tensor in f32, with channels last in place of any blocks.
dnnl::memory::desc getOrdinaryDesc(const Description::Tensor &tensor);

[[noreturn]] void throwAsFailure(const dnnl::error &error);

/// Returns what `action` does, and turns oneDNN's exceptions into the
/// runtime's.
template <typename Action>
auto translateErrors(Action action) {
  try {
    return action();
  } catch (const dnnl::error &error) {
    throwAsFailure(error);
  }
}

} // namespace nnopt::runtime

#endif // NNOPT_RUNTIME_ONEDNN_TRANSLATION_H
